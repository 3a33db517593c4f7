"""What can be said of a step in which a student's work differs from a right solution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checker.causes import table as causes
from checker.causes.edits.library_tables import OPTIONS, SIMILAR
from checker.causes.trace import FIRST, Apart, Step, behind, is_alike, is_long, values_in
from checker.judge.diagnoses import Diagnosis
from checker.kernel.steps.fingerprints import digest
from checker.kernel.steps.tracing import SELECTS
from checker.kernel.trace import Fingerprint

SURE, LIKELY, POSSIBLE, DOUBTFUL = range(4)
MAX_OPTIONS = 3  # that a message names

# These seldom change a result, so any other difference is the likelier cause.
_MINOR_OPTIONS = (
    "max_iter",
    "n_jobs",
    "verbose",
    "dtype",
    "copy",
    "inplace",
    "as_index",
    "observed",
    "sort",
    "name",
    "na",
)
# What a step of cleaning takes away.
LEFT_IN = {
    "repeats": causes.STILL_REPEATS,
    "spaces": causes.STILL_SPACES,
    "cases": causes.STILL_CASES,
    "missing": causes.STILL_MISSING,
}
COUNTS_COLUMNS = frozenset(map(digest, ["shape", "columns"]))


@dataclass(frozen=True)
class Difference:
    step: Step  # the student's
    cause: Diagnosis
    facts: dict[str, object]
    doubt: int


def other_options(step: Step, slots: Sequence[str]) -> Iterator[Difference]:
    """The step gets the right data. An option is named only by the parameter of the student's own function."""
    traced = step.traced
    names = [name for name in traced.parameters if digest(name) in slots]
    if len(slots) == 1 and slots[0] in traced.inputs and names in ([], list(traced.parameters[:1])):
        code = traced.inputs[slots[0]].code if step.is_call else step.name
        yield Difference(step, causes.OTHER_CONSTANT, {"code": code}, LIKELY)
    elif major := [name for name in names if name not in _MINOR_OPTIONS]:
        facts: dict[str, object] = {"code": traced.name, "options": " or ".join(f"`{n}`" for n in major[:MAX_OPTIONS])}
        if row := next((row for row in OPTIONS if [row.name] == major and traced.name in row.functions.split()), None):
            facts["question"] = row.question
        yield Difference(step, causes.OTHER_OPTION, facts, SURE)


def other_function(own: Step, right: Step) -> Difference:
    """The step does something else with the right input."""
    question = question_between(own, right)
    return Difference(own, causes.OTHER_STEP, {"code": own.name} | ({"question": question} if question else {}), LIKELY)


def question_between(own: Step, right: Step) -> str | None:
    """What a tutor would ask, if the one function is easily taken for the other."""
    rows = (row for row in SIMILAR if own.name in row.members.split() and own.action != right.action)
    return next((row.question for row in rows if right.action in map(digest, row.members.split())), None)


def other_input(own: Step, right: Step, slot: str, apart: Apart, is_alone: bool) -> Iterator[Difference]:
    """The step gets other data. `is_alone` if its options are right."""
    given, needed, maker = own.inputs[slot], right.inputs[slot], own.makers.get(slot)
    facts: dict[str, object] = {"code": own.traced.inputs[slot].code}
    is_earlier = any(apart.is_alike(given, value) for value in _earlier_stages(right, slot))
    cause = _cleaning_between(given, needed, right.makers.get(slot)) or _what_differs(given, needed, is_earlier)
    if cause is causes.OTHER_ROWS and own.action == digest("fit"):
        cause = causes.FITTED_ON_OTHER_ROWS
    lacks_the_rows = cause is causes.OTHER_ROWS and needed.rows not in apart.all_rows
    if cause is causes.OTHER_ROWS and _counts_other_columns(own, given, needed):
        return
    if lacks_the_rows and (given.kind != "table" or not is_alone or _selects_rows(apart.steps)):
        return  # the student's own selection may come later, or the right solution's may change nothing
    if cause not in (causes.OTHER_VALUE, causes.STEP_BEFORE):
        yield Difference(own, cause, facts, SURE if apart.is_shared(given) and is_alone else POSSIBLE)
    elif given.kind != needed.kind or given.kind in ("model", "pipeline"):
        return
    elif apart.is_shared(given):
        yield Difference(own, cause, facts, LIKELY if is_alone else POSSIBLE)
    elif maker is None:
        yield Difference(own, causes.MADE_OTHERWISE, facts, DOUBTFUL)
    elif maker.is_call and is_long(given) and maker.inputs.get(FIRST) == needed:
        yield Difference(maker, causes.STEP_TOO_MANY, {"code": maker.name}, LIKELY)


def classes_for_scores(own: Step, right: Step, slot: str) -> Iterator[Difference]:
    """This much can be said of an input however it was made."""
    if _has_only_two_values(own.inputs[slot], right.inputs[slot]) and own.name.endswith(("_score", "_curve", "_loss")):
        yield Difference(own, causes.ONLY_TWO_VALUES, {"code": own.traced.inputs[slot].code}, POSSIBLE)


def _has_only_two_values(given: Fingerprint, needed: Fingerprint) -> bool:
    return is_long(given) and "two_values" in given.traits and "two_values" not in needed.traits


def _counts_other_columns(step: Step, given: Fingerprint, needed: Fingerprint) -> bool:
    """Whether the step may be there to count the columns, for which the rows make no difference."""
    return step.action in COUNTS_COLUMNS and len(given.columns) != len(needed.columns)


def _earlier_stages(step: Step, slot: str) -> Iterator[Fingerprint]:
    """The values from which this input was made. The table that a column was taken from is no stage of it."""
    is_column = step.inputs[slot].kind == "column"
    return values_in(behind(step.makers.get(slot), lambda value: is_column and value.kind == "table"))


def _cleaning_between(given: Fingerprint, needed: Fingerprint, maker: Step | None) -> Diagnosis | None:
    """What the right solution takes out of this very data, on the way to the value that is needed in its place."""
    for step in behind(maker):
        for trait, cause in LEFT_IN.items():
            # To fill in missing values often changes nothing, so that counts only if it is the one step between.
            counts = trait in given.traits and (trait != "missing" or holds(needed, step.result))
            if counts and removes(step, trait) and holds(given, step.inputs[FIRST]):
                return cause
    return None


def _what_differs(given: Fingerprint, needed: Fingerprint, is_earlier: bool) -> Diagnosis:
    """`is_earlier` if the right solution has the given value too, and makes the needed one from it."""
    if given.kind == needed.kind and given.rows:
        if given.rows != needed.rows and is_long(given) and is_long(needed):
            return causes.OTHER_ROWS
        if _has_only_two_values(given, needed):
            return causes.ONLY_TWO_VALUES
    if given.any_order and given.any_order == needed.any_order:
        return causes.OTHER_ORDER
    return causes.STEP_BEFORE if is_earlier else causes.OTHER_VALUE


def _selects_rows(steps: Sequence[Step]) -> bool:
    selections = (step for step in steps if step.action in (digest(SELECTS), digest("query")) and FIRST in step.inputs)
    return any(step.inputs[FIRST].rows not in ("", step.result.rows) for step in selections)


def holds(value: Fingerprint, data: Fingerprint) -> bool:
    """Whether the value is this data, or a table with it as a column."""
    return is_alike(value, data) or data.any_order in value.columns.values()


def removes(step: Step, trait: str) -> bool:
    """Whether the step rids its data of something, such as missing values."""
    given, result = step.inputs.get(FIRST), step.result
    if given is None or given.kind != result.kind or given.columns.keys() != result.columns.keys():
        return False
    return is_long(result) and trait in given.traits and trait not in result.traits and step.action != digest(SELECTS)
