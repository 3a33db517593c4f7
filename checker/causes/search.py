"""The search for one small edit: a run that tries many on each subject, and one that confirms the few that worked.

Judges what a search's tries gave, and tells a real mend from a lucky one.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from checker.catalogue.answers.bounded import BoundedAnswer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.test import TestAnswer
from checker.catalogue.answers.value import ValueAnswer
from checker.causes.edits.site import FAR_FETCHED, LIKELY, POSSIBLE
from checker.causes.flow import Flow, Judged, Subject
from checker.causes.search_plan import Candidate, PlannedSearch, Vocabularies, plan_confirmation, plan_search
from checker.causes.suspects import Suspects
from checker.judge import diagnoses
from checker.judge.verdict import AnswerId
from checker.kernel.observation import Reading
from checker.kernel.question import Question
from checker.run.job import Job
from checker.values import Value, is_number, leaves
from checker.values.sketch import fits_sketch, is_sketch

MAX_RIVALS = 4
# Evidence is counted in bits: with n of them, about one edit in 2**n would pass by chance.
_NEEDED_BITS = {LIKELY: 4, POSSIBLE: 7, FAR_FETCHED: 14}
_BEYOND_DOUBT = 14
_NEAR = 3  # whole numbers within this distance of the right one show how easily it is hit
_ASKS_FOR_ONE_VALUE = re.compile(r"==|close|equal|approx|matches_solution|abs\(|>>>", re.IGNORECASE)
_OF_ANOTHER_KIND = (diagnoses.KIND, diagnoses.WRAPPED, diagnoses.NO_RETURN, diagnoses.PRINTS, diagnoses.CALL_FAILED)


@dataclass(frozen=True)
class Hit:
    """An edit with which the answers of its subject pass."""

    candidate: Candidate
    bits: float
    left: frozenset[AnswerId] = frozenset()  # the calls on an empty input that still fail
    mended: frozenset[AnswerId] = frozenset()  # the answers of other subjects that pass with it, and did not before
    untouched: frozenset[AnswerId] = frozenset()  # and those that stay as wrong as they were


def hits_in(planned: PlannedSearch, reading: Reading | None) -> list[Hit]:
    """The likeliest hit in each of a few lines."""
    outcomes = _outcomes(planned, reading)
    by_line: dict[object, Hit] = {}
    for candidate, replies in zip(planned.candidates, outcomes[1:], strict=False):
        pairs = list(zip(planned.asked, replies, strict=False))
        if pairs and all(judged in planned.optional or _passes(judged, reply) for judged, reply in pairs):
            passing = {judged.id: _bits(judged, reply) for judged, reply in pairs if _passes(judged, reply)}
            bits = sum(passing.values()) + _bonus(planned.asked) - _crowding(replies, outcomes)
            hit = Hit(candidate, bits, left=frozenset(judged.id for judged in planned.optional) - passing.keys())
            other = by_line.setdefault(candidate.cause.place, hit)
            by_line[candidate.cause.place] = hit if len(hit.left) < len(other.left) else other
    return list(by_line.values())[:MAX_RIVALS]


def sure_hits_in(planned: PlannedSearch, reading: Reading | None) -> list[Hit]:
    """The hits among the likely edits, if one of them is beyond doubt. The other edits need not be tried then."""
    likeliest = planned.likeliest()
    theirs = reading and reading.model_copy(update={"parts": reading.parts[: 1 + len(likeliest.candidates)]})
    hits = hits_in(likeliest, theirs)
    return hits if any(hit.bits >= _BEYOND_DOUBT and not hit.left for hit in hits) else []


def confirmed(
    hits: Sequence[Hit], own: Collection[AnswerId], planned: PlannedSearch, reading: Reading | None
) -> list[Hit]:
    """Without those that spoil a right answer. The others gain from each further answer that they mend."""
    outcomes, kept = _outcomes(planned, reading), []
    for hit, replies in zip(hits, outcomes[1:], strict=False):
        others = [trio for trio in zip(planned.asked, outcomes[0], replies, strict=False) if trio[0].id not in own]
        if not any(judged.verdict.status == "passed" and not _passes(judged, new) for judged, _, new in others):
            kept.append(_with_evidence_from(hit, [trio for trio in others if trio[0].fails]))
    return kept if outcomes else list(hits)


def _with_evidence_from(hit: Hit, failing: Sequence[tuple[Judged, Reading, Reading]]) -> Hit:
    mended = {judged.id: _bits(judged, new) for judged, _, new in failing if _passes(judged, new)}
    untouched = frozenset(judged.id for judged, old, new in failing if repr(old) == repr(new))
    return replace(hit, bits=hit.bits + sum(mended.values()), mended=frozenset(mended), untouched=untouched)


def best_of(hits: Sequence[Hit]) -> Hit | None:
    """None when in doubt."""
    ranked = sorted(hits, key=lambda hit: (len(hit.left), -len(hit.mended), hit.candidate.rank))
    if not ranked or ranked[0].bits < _NEEDED_BITS[ranked[0].candidate.rank]:
        return None
    best = ranked[0]
    has_rival = any((hit.mended, hit.candidate.rank) == (best.mended, best.candidate.rank) for hit in ranked[1:])
    return None if has_rival and best.bits < _BEYOND_DOUBT else best


def _outcomes(planned: PlannedSearch, reading: Reading | None) -> list[Sequence[Reading]]:
    """The replies of the unedited program and of each try, or nothing unless the first are as in the notebook."""
    count = len(planned.asked)
    outcomes = [part.parts if len(part.parts) == count else () for part in (reading.parts if reading else ())]
    if not outcomes or not outcomes[0]:
        return []
    as_before = (
        _passes(j, reply) == (j.verdict.status == "passed") for j, reply in zip(planned.asked, outcomes[0], strict=True)
    )
    return list(outcomes) if all(as_before) else []


def _passes(judged: Judged, reply: Reading) -> bool:
    answer = judged.answer
    if is_sketch(reply.value):
        return isinstance(answer, ValueAnswer) and fits_sketch(reply.value, judged.expected.value, answer.any_order)
    return answer.judge(reply, judged.expected).status == "passed"


def _bits(judged: Judged, reply: Reading) -> float:
    """How unlikely it is that code gives this passing reply by chance."""
    answer = judged.answer
    if isinstance(answer, TestAnswer):
        has_one_right_value = _ASKS_FOR_ONE_VALUE.search(str(answer.test)) is not None
        return _bits_in_reading(reply) if has_one_right_value else len(reply.parts)
    if not isinstance(answer, ValueAnswer) or isinstance(answer, ChoiceAnswer | BoundedAnswer):
        return 1
    return _bits_in_reading(reply)


def _bits_in_reading(reply: Reading) -> float:
    own = [] if reply.parts and reply.value is None else [reply.value, *filter(None, [reply.output])]
    return sum(_bits_in(leaf) for value in own for leaf in leaves(value)) + sum(map(_bits_in_reading, reply.parts))


def _bits_in(leaf: Value) -> float:
    if not is_number(leaf):
        return 1 if leaf is None or isinstance(leaf, bool) else 8
    digits = re.sub(r"e.*|\D", "", f"{leaf:.8g}" if abs(leaf) < 1e100 else "1").lstrip("0")
    return 1 + math.log2(int(digits or 0) + 2) + 2 * (leaf % 1 != 0)


def _bonus(asked: Sequence[Judged]) -> float:
    """To get even the right kind of value is evidence too, and so is one function that fits several inputs."""
    findings = [judged.verdict.finding for judged in asked if judged.verdict.finding]
    has_other_kind = any(finding.diagnosis in _OF_ANOTHER_KIND for finding in findings)
    return 4 * (has_other_kind or any(map(_has_fraction_for_whole_number, asked))) + 2 * (len(asked) > 2)


def _has_fraction_for_whole_number(judged: Judged) -> bool:
    given = judged.verdict.reading.value if judged.verdict.reading else None
    return type(judged.expected.value) is int and is_number(given) and given % 1 != 0


def _crowding(replies: Sequence[Reading], outcomes: Sequence[Sequence[Reading]]) -> float:
    right = replies[0].value
    if len(replies) > 1 or not is_number(right) or right % 1:
        return 0
    values = {other[0].value for other in outcomes[1:] if other and is_number(other[0].value)}
    return math.log2(max(1, sum(is_number(value) and 0 < abs(value - right) <= _NEAR for value in values)))


MAX_SUBJECTS = 5  # of one notebook; the earliest ones


@dataclass(frozen=True)
class Searcher:
    ask: Callable[[Sequence[Question]], Mapping[str, Reading]]  # in a kernel of their own
    job: Job  # the one that ran the notebook

    def search(self, wrong: Sequence[Suspects], subjects: Sequence[Subject], flow: Flow) -> dict[Subject, Hit]:
        vocabularies = Vocabularies(flow)
        plans = {each.subject: plan_search(each, vocabularies, self.job) for each in wrong[:MAX_SUBJECTS]}
        hits = self._sure_hits(plans) if self.job.opening.cells else {}  # only then is a further kernel cheap
        for subject, outcome in self._run({s: plan for s, plan in plans.items() if s not in hits}).items():
            hits[subject] = sure_hits_in(*outcome) or hits_in(*outcome)
        plans = {subject: self._confirmation(subject, hits[subject], subjects, flow) for subject in hits}
        for subject, outcome in self._run(plans).items():
            hits[subject] = confirmed(hits[subject], [judged.id for judged in subject.answers], *outcome)
        return {subject: best for subject in hits if (best := best_of(hits[subject]))}

    def _sure_hits(self, plans: Mapping[Subject, PlannedSearch | None]) -> dict[Subject, list[Hit]]:
        short = {subject: plan.likeliest() for subject, plan in plans.items() if plan}
        outcomes = self._run({subject: plan for subject, plan in short.items() if plan.candidates})
        return {subject: hits for subject, outcome in outcomes.items() if (hits := sure_hits_in(*outcome))}

    def _confirmation(
        self, subject: Subject, hits: Sequence[Hit], subjects: Sequence[Subject], flow: Flow
    ) -> PlannedSearch | None:
        """None if no other answer could tell anything."""
        candidates = [hit.candidate for hit in hits]
        edited = {position for candidate in candidates for position in candidate.new_code}
        others = [
            other
            for other in subjects
            if other is not subject
            and (other.has_passed or other.failing)
            and (other.behind & edited or flow.is_computed_from(other, subject))
            and not other.in_own_cells
        ]
        return plan_confirmation(candidates, subject, others, flow, self.job) if hits and others else None

    def _run(
        self, plans: Mapping[Subject, PlannedSearch | None]
    ) -> dict[Subject, tuple[PlannedSearch, Reading | None]]:
        planned = [(subject, plan) for subject, plan in plans.items() if plan]
        questions = [plan.search.as_question(str(number)) for number, (_, plan) in enumerate(planned)]
        readings = self.ask(questions) if questions else {}
        return {subject: (plan, readings.get(str(number))) for number, (subject, plan) in enumerate(planned)}
