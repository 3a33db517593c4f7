"""What grading a class adds in a course with variants: whose kernels to use, common groups, and notes."""

from collections.abc import Iterator, Mapping

from checker.grade.grader import Graded
from checker.gradebook.groups import GivenValue
from checker.gradebook.tables import Note
from checker.judge import diagnoses
from checker.judge.verdict import AnswerId
from checker.notebooks.cells import Submission
from checker.notebooks.file_names import VARIANT_LIST
from checker.notebooks.handin import HandIn
from checker.teacher.given_values import given_values
from checker.teacher.kernels import Kernels

_Values = dict[AnswerId, GivenValue | None]
_COMMON = 1  # the variant in which wrong answers are compared
_ON_COMMON_DATA = f"\n(in variant {_COMMON})"


def for_own_variant(kernels: Kernels, variant: int | None, work: HandIn) -> Kernels:
    """Those of the student's variant. If no list has the student, their notebook has to say which that is."""
    return kernels.of_variant(variant or _named_in(work, kernels)) if kernels.of_variant else kernels


def _named_in(work: HandIn, kernels: Kernels) -> int | None:
    variants = kernels.grader.course.catalogue.variants
    notebooks = [each.notebook for each in work.notebooks.values() if isinstance(each, Submission)]
    return variants.named_by(notebooks) if variants else None


def values_across_variants(values: Mapping[AnswerId, GivenValue | None], kernels: Kernels, work: HandIn) -> _Values:
    """Groups the wrong answers by what they give on the same parameters and data, as one slip has many values.

    One that is not wrong there is grouped only within its variant.
    """
    variant = kernels.grader.course.variant
    if variant is None or kernels.of_variant is None or not any(values.values()):
        return dict(values)
    common = kernels.of_variant(_COMMON)
    there = values
    if variant.number != _COMMON:
        there = given_values(common.grader, common.grader.grade(work.notebooks, common.runner, (), common.openings))
    grouped: _Values = {}
    for id, own in values.items():
        if own and (other := there.get(id)) and own.waits == other.waits:
            remark = "" if (other.text, other.key_text) == (own.text, own.key_text) else _ON_COMMON_DATA
            own = own._replace(text=other.text + remark, key_text=other.key_text + remark)
            grouped[id] = own._replace(exact=other.exact, sums=other.sums, lists=())
        else:
            grouped[id] = own and own._replace(exact=f"{own.exact} in variant {variant.number}", lists=())
    return grouped


def notes_on_variants(kernels: Kernels, listed: int | None, work: HandIn, graded: Graded) -> Iterator[Note]:
    """`listed` is the student's variant by the list, and `kernels` are those that they were graded with."""
    own, named = kernels.grader.course.variant, _named_in(work, kernels)
    findings = [verdict.finding for its in graded.verdicts.values() for verdict in its.values() if verdict.finding]
    fitting = {finding.facts["variant"] for finding in findings if finding.diagnosis is diagnoses.OTHER_VARIANT}
    whose = (
        f"This student has variant {own.number} ({own})." if own else "It is not known which variant is this student's."
    )
    if own and named and named != own.number:
        yield Note(
            kind="attention", reason="other_variant", message=f"{whose} Their notebook was made for variant {named}."
        )
        yield Note(
            kind="feedback", message=f"this notebook is not the one that you were given, and was run with {own}."
        )
    elif fitting:
        message = f"{whose} Some of their answers are right for variant {min(map(str, fitting))}, and wait for you."
        yield Note(kind="attention", reason="other_variant", message=message)
    elif own is None:
        message = f"{whose} They were graded on the reference's own parameters and data. Add them to {VARIANT_LIST}."
        yield from (Note(kind="attention", notebook=name, reason="no_variant", message=message) for name in graded.runs)
    elif listed is None:
        yield Note(
            kind="look",
            message=f"Not in {VARIANT_LIST} under this name, so graded as variant {own.number}, as their notebook says",
        )
