"""Searches for one small edit with which a wrong answer passes.

A first run tries many edits on each subject. A second tries the few that worked on every other answer that they could
change. The kernel only sends back what each try gives, and that is judged here. An edit can pass by chance, so the
evidence for it is counted in bits: with n of them, about one edit in 2**n would do as well.
"""

import ast
import itertools
import logging
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from checker.catalogue.answers.bounded import BoundedAnswer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.test import TestAnswer
from checker.catalogue.answers.value import ValueAnswer
from checker.causes.candidates import CandidateEdit, candidate_edits, code_of
from checker.causes.edits import FAR_FETCHED, LIKELY, POSSIBLE
from checker.causes.flow import Flow, JudgedAnswer, Subject
from checker.causes.suspects import Suspects
from checker.errors import Fault
from checker.judge import diagnoses
from checker.judge.verdict import AnswerId
from checker.kernel.observation import Reading
from checker.kernel.question import Question, Search, SearchStep, Try
from checker.run.job import Job, Runner
from checker.values import Value, is_number, leaves
from checker.values.sketch import fits_sketch, is_sketch

_log = logging.getLogger(__name__)

MAX_SUBJECTS = 5  # of one notebook; the earliest ones
MAX_TRIES = 700  # for one subject
MAX_FIXES = 4  # that go on to the second run

_NEEDED_BITS = {LIKELY: 4, POSSIBLE: 7, FAR_FETCHED: 14}
_BEYOND_DOUBT = 14
_NEAR = 3  # whole numbers within this distance of the right one show how easily it is hit
_ASKS_FOR_ONE_VALUE = re.compile(r"==|close|equal|approx|matches_solution|abs\(|>>>", re.IGNORECASE)
_OF_ANOTHER_KIND = (diagnoses.KIND, diagnoses.WRAPPED, diagnoses.NO_RETURN, diagnoses.PRINTS, diagnoses.CALL_FAILED)

_SHOWN = "__shown__"  # the variable that keeps what a cell would display
# What must not run many times, or with other values.
_HAS_EFFECTS = re.compile(
    r"\bos\.(?!path|listdir|getcwd)|from os import|\b(shutil|subprocess|requests|urllib|socket|multiprocessing)\b"
    r"|\.(unlink|rmdir|execute|executemany|commit)\(|\b(sleep|input|exit|quit)\(|Path\(.*\.(rename|replace)\("
)


@dataclass(frozen=True)
class Fix:
    """An edit with which the answers of its subject pass."""

    edit: CandidateEdit
    bits: float
    still_failing: frozenset[AnswerId] = frozenset()  # the subject's calls on an empty input
    mended: frozenset[AnswerId] = frozenset()  # the answers of other subjects that pass with it, and did not before
    untouched: frozenset[AnswerId] = frozenset()  # and those that stay as wrong as they were

    def mends(self, other: Subject) -> bool:
        return all(judged.id in self.mended for judged in other.failing)

    def leaves_untouched(self, other: Subject) -> bool:
        return all(judged.id in self.untouched for judged in other.failing)


@dataclass(frozen=True)
class _SearchPlan:
    """What a kernel is sent for one subject, with what is needed to judge its reply."""

    search: Search
    asked: Sequence[JudgedAnswer]  # in the order of the replies
    optional: Sequence[JudgedAnswer]  # those of them that an edit need not mend
    edits: Sequence[CandidateEdit]  # in the order of the tries

    def likeliest(self) -> "_SearchPlan":
        """The same with only the likely edits, which come first."""
        count = sum(edit.rank == LIKELY for edit in self.edits)
        search = replace(self.search, tries=self.search.tries[:count])
        return replace(self, search=search, edits=self.edits[:count])


@dataclass(frozen=True)
class Searcher:
    """Searches in kernels of its own, with the files and the limits of the job that ran the notebook."""

    job: Job
    runner: Runner

    def search(self, wrong: Sequence[Suspects], subjects: Sequence[Subject], flow: Flow) -> dict[Subject, Fix]:
        """Finds the best fix for each of the `wrong` subjects. One that is in doubt is left out."""
        plans = {each.subject: plan for each in wrong[:MAX_SUBJECTS] if (plan := self._plan_search(each))}
        fixes: dict[Subject, list[Fix]] = {}
        if self.job.opening.cells:  # only then is a further kernel cheap enough to try the likely edits first
            short = {subject: plan.likeliest() for subject, plan in plans.items()}
            for subject, reading in self._run({s: plan for s, plan in short.items() if plan.edits}).items():
                if sure := _sure_fixes(plans[subject], reading):
                    fixes[subject] = sure
        for subject, reading in self._run({s: plan for s, plan in plans.items() if s not in fixes}).items():
            fixes[subject] = _sure_fixes(plans[subject], reading) or _fixes(plans[subject], reading)

        plans = {s: plan for s in fixes if (plan := self._plan_confirmation(s, fixes[s], subjects, flow))}
        for subject, reading in self._run(plans).items():
            fixes[subject] = _confirmed(fixes[subject], plans[subject], reading)
        return {subject: best for subject in fixes if (best := _best_of(fixes[subject]))}

    def _run(self, plans: Mapping[Subject, _SearchPlan]) -> dict[Subject, Reading]:
        """Runs all these in one kernel. A search that gave no reply is left out."""
        if not plans:
            return {}
        questions = tuple(plan.search.as_question(str(number)) for number, plan in enumerate(plans.values()))
        seeds = replace(self.job.seeds, by_cell={})  # so that the same code in other cells has the same saved run
        try:
            readings = self.runner(replace(self.job, cells={}, questions=questions, may_raise=(), seeds=seeds)).readings
        except Fault:  # the run was stopped, or the machine failed
            return {}
        for reading in readings.values():
            # The search itself catches what the student's code raises. The message might quote a right value.
            if reading.failure and reading.failure.cause == "exception":
                _log.error("Looking for causes failed with %s in the kernel.", reading.failure.type)
        return {s: readings[q.id] for s, q in zip(plans, questions, strict=True) if q.id in readings}

    def _plan_search(self, suspects: Suspects) -> _SearchPlan | None:
        """Plans to try many edits on the answers of one subject."""
        edits = list(itertools.islice(candidate_edits(suspects), MAX_TRIES))
        return self._plan(edits, [suspects.subject], suspects.subject.behind, suspects.flow, is_confirmation=False)

    def _plan_confirmation(
        self, subject: Subject, fixes: Sequence[Fix], subjects: Sequence[Subject], flow: Flow
    ) -> _SearchPlan | None:
        """Plans to try the subject's fixes on every other answer that they could change, if there is one."""
        edits = [fix.edit for fix in fixes]
        edited = {position for edit in edits for position in edit.new_code}
        others = [
            other
            for other in subjects
            if other is not subject
            and (other.passes or other.failing)
            and (other.behind & edited or flow.is_computed_from(other, subject))
            and not other.in_own_cells
            and all(judged.answer.is_tried_with_edits for judged in other.answers)
        ]
        needed = subject.behind.union(_behind_offered_names(edits, flow), *(other.behind for other in others))
        return self._plan(edits, others, needed, flow, is_confirmation=True) if others else None

    def _plan(
        self,
        edits: Sequence[CandidateEdit],
        subjects: Sequence[Subject],
        needed: Collection[int],
        flow: Flow,
        is_confirmation: bool,
    ) -> _SearchPlan | None:
        """Makes a program of the `needed` statements and those that the edits need, and asks the subjects in it."""
        seeds = self.job.seeds
        repeated = flow.with_all_behind({position for edit in edits for position in edit.new_code}).union(needed)
        star_imports = {position for position, node in enumerate(flow.nodes) if _is_star_import(node)}
        in_opening = {cell: n for n, cell in enumerate(list(self.job.cells)[: len(self.job.opening.cells)], 1)}
        printing = {position for subject in subjects for position in subject.in_own_cells}
        showing = {s.in_own_cells[-1] for s in subjects if s.in_own_cells and _asks_what_is_shown(s.answers[0])}

        def keeping_shown(position: int, code: str) -> str:
            return f"{_SHOWN} = {code}" if position in showing and isinstance(flow.nodes[position], ast.Expr) else code

        # Each step is listed with the position that it comes at. The sort keeps questions before the statement there.
        program = []
        asked = []
        for subject in sorted(subjects, key=lambda subject: subject.end):
            for judged in subject.answers:
                question = judged.answer.question_for_student(judged.expected)
                step = SearchStep(question=Question("", _SHOWN) if _asks_what_is_shown(judged) else question)
                if not is_confirmation and judged not in subject.on_empty_input:
                    step = replace(step, must="stay" if judged.passes else "change")
                program.append((subject.end, replace(step, seed=seeds.default)))
                asked.append(judged)
        previous_cell = None
        for position in sorted(repeated | star_imports | _behind_offered_names(edits, flow)):
            cell, node = flow.statements[position].cell, flow.nodes[position]
            step = SearchStep(
                keeping_shown(position, code_of([node])),
                seed=None if cell == previous_cell else seeds.by_cell.get(cell, seeds.default),
                is_repeated=position in repeated,
                prints_answer=position in printing,
                # A given function is defined again, so that it counts its passes.
                given_cell=0 if isinstance(node, ast.FunctionDef) else in_opening.get(cell, 0),
            )
            program.append((position, step))
            previous_cell = cell
        program.sort(key=lambda entry: entry[0])

        steps = [step for _, step in program]
        if not edits or any(_HAS_EFFECTS.search(step.code) for step in steps):
            return None
        step_at = {position: number for number, (position, step) in enumerate(program) if not step.question}
        tries = [
            Try([(step_at[n], keeping_shown(n, code)) for n, code in edit.new_code.items()], edit.alike)
            for edit in edits
        ]
        optional = [judged for subject in subjects for judged in subject.on_empty_input]
        return _SearchPlan(Search(steps, tries, goes_past_errors=is_confirmation), asked, optional, edits)


def _behind_offered_names(edits: Sequence[CandidateEdit], flow: Flow) -> set[int]:
    """The statements that set the names which these edits put in."""
    offered = {(name, min(edit.new_code)) for edit in edits for name in edit.alike}
    return set[int]().union(*(flow.dependence.behind([name], position) for name, position in offered))


def _asks_what_is_shown(judged: JudgedAnswer) -> bool:
    return judged.answer.own_output == "shown"


def _is_star_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"


# Judging what the tries gave


def _fixes(plan: _SearchPlan, reading: Reading) -> list[Fix]:
    """The likeliest fix in each of a few lines."""
    outcomes = _outcomes(plan, reading)
    by_line: dict[object, Fix] = {}
    for edit, replies in zip(plan.edits, outcomes[1:], strict=False):
        pairs = list(zip(plan.asked, replies, strict=False))
        if pairs and all(judged in plan.optional or _passes(judged, reply) for judged, reply in pairs):
            passing = {judged.id: _bits(judged, reply) for judged, reply in pairs if _passes(judged, reply)}
            bits = sum(passing.values()) + _further_bits(plan.asked) - _bits_lost_to_near_misses(replies, outcomes)
            fix = Fix(edit, bits, frozenset(judged.id for judged in plan.optional) - passing.keys())
            other = by_line.setdefault(edit.cause.place, fix)
            by_line[edit.cause.place] = fix if len(fix.still_failing) < len(other.still_failing) else other
    return list(by_line.values())[:MAX_FIXES]


def _sure_fixes(plan: _SearchPlan, reading: Reading) -> list[Fix]:
    """The fixes among the likely edits, if one of them is beyond doubt. The other edits do not count then."""
    likeliest = plan.likeliest()
    fixes = _fixes(likeliest, reading.model_copy(update={"parts": reading.parts[: 1 + len(likeliest.edits)]}))
    return fixes if any(fix.bits >= _BEYOND_DOUBT and not fix.still_failing for fix in fixes) else []


def _confirmed(fixes: Sequence[Fix], plan: _SearchPlan, reading: Reading) -> list[Fix]:
    """Drops the fixes that spoil a right answer. The others gain bits from each further answer that they mend."""
    outcomes = _outcomes(plan, reading)
    if not outcomes:
        return list(fixes)
    kept = []
    for fix, replies in zip(fixes, outcomes[1:], strict=False):
        changes = list(zip(plan.asked, outcomes[0], replies, strict=False))
        if any(judged.passes and not _passes(judged, new) for judged, _, new in changes):
            continue
        mended = {judged.id: _bits(judged, new) for judged, _, new in changes if judged.fails and _passes(judged, new)}
        untouched = frozenset(judged.id for judged, old, new in changes if judged.fails and repr(old) == repr(new))
        kept.append(replace(fix, bits=fix.bits + sum(mended.values()), mended=frozenset(mended), untouched=untouched))
    return kept


def _best_of(fixes: Sequence[Fix]) -> Fix | None:
    """The fix that mends most, or None if it may be luck or another is as good."""
    ranked = sorted(fixes, key=lambda fix: (len(fix.still_failing), -len(fix.mended), fix.edit.rank))
    if not ranked or ranked[0].bits < _NEEDED_BITS[ranked[0].edit.rank]:
        return None
    best = ranked[0]
    has_equal = any((fix.mended, fix.edit.rank) == (best.mended, best.edit.rank) for fix in ranked[1:])
    return None if has_equal and best.bits < _BEYOND_DOUBT else best


def _outcomes(plan: _SearchPlan, reading: Reading) -> list[Sequence[Reading]]:
    """The replies of the unedited program and of each try, or nothing unless the first are as in the notebook."""
    outcomes = [part.parts if len(part.parts) == len(plan.asked) else () for part in reading.parts]
    if not outcomes or not outcomes[0]:
        return []
    unedited = zip(plan.asked, outcomes[0], strict=True)
    return list(outcomes) if all(_passes(judged, reply) == judged.passes for judged, reply in unedited) else []


def _passes(judged: JudgedAnswer, reply: Reading) -> bool:
    answer = judged.answer
    if is_sketch(reply.value):
        return isinstance(answer, ValueAnswer) and fits_sketch(reply.value, judged.expected.value, answer.any_order)
    return answer.judge(reply, judged.expected).status == "passed"


# Counting the evidence


def _bits(judged: JudgedAnswer, reply: Reading) -> float:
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


def _further_bits(asked: Sequence[JudgedAnswer]) -> float:
    """Counts it as evidence too if the edit changes the kind of value, or if one function fits several inputs."""
    findings = [judged.verdict.finding for judged in asked if judged.verdict.finding]
    has_other_kind = any(finding.diagnosis in _OF_ANOTHER_KIND for finding in findings)
    return 4 * (has_other_kind or any(map(_has_fraction_for_whole_number, asked))) + 2 * (len(asked) > 2)


def _has_fraction_for_whole_number(judged: JudgedAnswer) -> bool:
    given = judged.verdict.reading.value if judged.verdict.reading else None
    return type(judged.expected.value) is int and is_number(given) and given % 1 != 0


def _bits_lost_to_near_misses(replies: Sequence[Reading], outcomes: Sequence[Sequence[Reading]]) -> float:
    """Counts against a whole number that other tries came close to, since one of them was bound to hit it."""
    right = replies[0].value
    if len(replies) > 1 or not is_number(right) or right % 1:
        return 0
    values = {other[0].value for other in outcomes[1:] if other and is_number(other[0].value)}
    return math.log2(max(1, sum(is_number(value) and 0 < abs(value - right) <= _NEAR for value in values)))
