"""Finds the causes of all of a notebook's failing answers, and has each cause told once, at its earliest answer.

Decides which answer tells each cause. The other answers with that cause point to it.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

from checker.catalogue.answers.choice import NOT_A_CHOICE, OTHER_CHOICE
from checker.catalogue.answers.test import HIDDEN_TEST_FAILED
from checker.causes import table as causes
from checker.causes.errors import about_unfinished
from checker.causes.flow import Flow, Judged, Subject
from checker.causes.search import Hit, Searcher
from checker.causes.suspects import Suspects, suspects_for
from checker.causes.without_running import last_resort, slips_behind, sure_cause
from checker.judge import diagnoses
from checker.judge.finding import Diagnosis, Finding
from checker.judge.verdict import AnswerId, Verdict
from checker.kernel.observation import Failure
from checker.notebooks.cells import Place

MAX_LISTED = 3


class Telling:
    """It is given the subjects in the notebook's order."""

    def __init__(self, subjects: Sequence[Subject], shown: Collection[AnswerId]) -> None:
        self._shown = shown
        self._verdicts = {judged.id: judged.verdict for subject in subjects for judged in subject.answers}
        self._told_at: dict[Hashable, Judged] = {}
        self._pointing: dict[tuple[str, AnswerId, int], list[tuple[Judged, Judged, Diagnosis]]] = defaultdict(list)

    def follows(self, subject: Subject, source: Subject, is_step_right: bool) -> None:
        for judged in subject.failing:
            self._point(judged, source.lead, causes.STEP_IS_RIGHT if is_step_right else causes.FOLLOWS)

    def has_cause(self, subject: Subject, cause: Finding | None, hit: Hit | None) -> None:
        """The cause was found for the subject's lead."""
        for judged in sorted(subject.failing, key=lambda judged: judged is not subject.lead):
            its_cause = cause if _shares_cause(judged, subject, cause, hit) else _own_error(judged)
            self._verdicts[judged.id] = _with_cause(judged.verdict, its_cause)
            identity = _identity(judged, its_cause)
            first = self._told_at.setdefault(identity, judged) if identity and judged.id in self._shown else judged
            if first is not judged:
                self._point(judged, first, causes.SAME_CAUSE)

    def _point(self, judged: Judged, earlier: Judged, words: Diagnosis) -> None:
        if judged.id in self._shown:
            self._pointing[judged.answer.exercise, earlier.id, id(words)].append((judged, earlier, words))

    def verdicts(self) -> dict[AnswerId, Verdict]:
        """Within an exercise, the answers that point to the same one share one sentence."""
        for group in self._pointing.values():
            _, earlier, words = group[0]
            follows = pointing_to(earlier, [judged for judged, _, _ in group], words)
            for judged, _, _ in group:
                self._verdicts[judged.id] = replace(self._verdicts[judged.id], follows=follows)
        return {id: verdict for id, verdict in self._verdicts.items() if id in self._shown}


def pointing_to(earlier: Judged, followers: Sequence[Judged], words: Diagnosis) -> Finding:
    answer = earlier.answer
    is_here = answer.exercise == followers[0].answer.exercise
    is_about_its_variable = words is not causes.SAME_CAUSE and answer.question.is_call and answer.variable
    facts = {
        "answer": answer.key,
        "these": _listed([judged.answer.label for judged in followers]),
        "earlier": answer.variable if is_about_its_variable else answer.label,
        "where": "that" if is_here else f"exercise {answer.exercise}",
        "elsewhere": "" if is_here else f" in exercise {answer.exercise}",
    }
    return Finding(words, facts)


def _listed(labels: Sequence[str]) -> str:
    """With the verb."""
    if len(labels) == 1:
        return f"{labels[0]} is"
    named = [*labels[: MAX_LISTED - 1], f"{len(labels) - MAX_LISTED + 1} more"] if len(labels) > MAX_LISTED else labels
    return f"{', '.join(named[:-1])} and {named[-1]} are"


def _with_cause(verdict: Verdict, cause: Finding | None) -> Verdict:
    """The cell to show is the finding's own, or else that of the cause."""
    has_own_place = verdict.finding is not None and verdict.finding.place is not None
    cell = cause.place.cell if cause and cause.place and not has_own_place else None
    return replace(verdict, cause=cause, cell=cell or verdict.cell)


def _failure_of(judged: Judged) -> Failure | None:
    failure = judged.verdict.finding.facts.get("failure") if judged.verdict.finding else None
    return failure if isinstance(failure, Failure) else None


def _shares_cause(judged: Judged, subject: Subject, cause: Finding | None, hit: Hit | None) -> bool:
    """A cause that is only an error's line holds for the calls that stop there."""
    if judged is subject.lead or cause is None:
        return True
    if cause.diagnosis in (causes.STOPPED, causes.LOCATED, causes.UNSET_LOCAL):
        return False
    is_alike = (
        len({each.verdict.finding.diagnosis.code for each in (judged, subject.lead) if each.verdict.finding}) == 1
    )
    return judged.id not in hit.left if hit else is_alike or judged not in subject.set_aside


def _own_error(judged: Judged) -> Finding | None:
    finding = judged.verdict.finding
    place = finding and (finding.facts.get("inner") or finding.place)
    return Finding(causes.STOPPED, place=place) if _failure_of(judged) and isinstance(place, Place) else None


def _identity(judged: Judged, cause: Finding | None) -> Hashable:
    """Equal for two answers with the same cause. None if that cannot be told."""
    finding, failure = judged.verdict.finding, _failure_of(judged)
    if cause is None or cause.diagnosis is causes.LOCATED:
        gives_none = finding is not None and finding.diagnosis.code in ("no_return", "prints")
        is_for_whole_function = judged.answer.question.is_call and (gives_none or failure)
        kind = failure.type or failure.cause if failure else finding and finding.diagnosis.code
        return (judged.answer.variable, kind) if is_for_whole_function else None
    if finding and finding.place and judged.verdict.status == "error":
        return finding.place, causes.STOPPED.code
    return cause.place, cause.diagnosis.code


# These say all there is to say, and show that the value is right but for one thing.
_SAYS_IT_ALL = (
    diagnoses.SWAPPED, diagnoses.OVERWRITTEN, diagnoses.PERCENT, diagnoses.SHARE, diagnoses.NOT_ROUNDED,
    diagnoses.UNROUNDED, diagnoses.ROUNDED_TOO_FAR, diagnoses.CUT_OFF, diagnoses.NUMBER_AS_TEXT, diagnoses.FORBIDDEN,
    diagnoses.UNUSED, diagnoses.TYPED_IN, diagnoses.ODD_CHARACTERS, diagnoses.KNOWN_MISTAKE, HIDDEN_TEST_FAILED,
    OTHER_CHOICE, NOT_A_CHOICE, diagnoses.OUT_OF_DATE,
)  # fmt: skip
_MAY_ROUND = re.compile(r"round|int\b|floor|ceil|trunc|format|//|\.\d+f|\d\.\d|(= |return )\d+$", re.M)
_SURER_THAN_EDITS = (causes.FIRST_PASS, causes.LEAK)


def find_causes(
    all_judged: Sequence[Judged], shown: Collection[AnswerId], flow: Flow, searcher: Searcher | None
) -> dict[AnswerId, Verdict]:
    """The verdicts of the answers that are `shown`. The others are there because these may come from them."""
    subjects = flow.subjects(_blaming_errors(_doubting_rounding(judged, flow), flow) for judged in all_judged)
    inquiry = _Inquiry(subjects, flow)
    roots = [subject for subject in subjects if subject.failing and subject not in inquiry.earlier]
    hits = searcher.search(inquiry.worth_searching(roots), subjects, flow) if searcher else {}
    telling = Telling(subjects, shown)
    for subject in (subject for subject in subjects if subject.failing):
        inquiry.tell(subject, hits, telling)
    return telling.verdicts()


def _doubting_rounding(judged: Judged, flow: Flow) -> Judged:
    """If no line behind it rounds or writes out a decimal, a value looks rounded only by chance."""
    finding = judged.verdict.finding
    if finding is None or finding.diagnosis not in (diagnoses.ROUNDED_TOO_FAR, diagnoses.CUT_OFF):
        return judged
    code = [ast.unparse(flow.statements[position].node) for position in flow.behind(judged.answer)]
    if not code or any(map(_MAY_ROUND.search, code)):
        return judged
    return replace(judged, verdict=replace(judged.verdict, finding=replace(finding, diagnosis=diagnoses.VALUE)))


def _blaming_errors(judged: Judged, flow: Flow) -> Judged:
    """A value is not worth examining if a line that it comes from never ran."""
    finding = judged.verdict.finding
    if judged.verdict.status != "wrong" or finding is None or finding.diagnosis in _SAYS_IT_ALL:
        return judged
    stopped = [position for position in sorted(flow.behind(judged.answer)) if not flow.statements[position].has_run]
    error = about_unfinished(flow.statements[stopped[0]].cell, flow.run) if stopped else None
    if error is None or error.place is None:
        return judged
    return replace(judged, verdict=replace(judged.verdict, status="error", finding=error, cell=error.place.cell))


class _Inquiry:
    def __init__(self, subjects: Sequence[Subject], flow: Flow) -> None:
        self._flow = flow
        failing = [subject for subject in subjects if subject.failing]
        self._suspects = {subject: suspects_for(subject, subjects, flow) for subject in failing}
        self._sure = {subject: sure_cause(suspects) for subject, suspects in self._suspects.items()}
        self.earlier: dict[Subject, Subject] = {}  # for each that follows from another, the first of that chain
        for position, subject in enumerate(failing):
            sources = (other for other in failing[:position] if flow.is_computed_from(subject, other))
            if _may_follow(subject) and (source := next(sources, None)):
                self.earlier[subject] = self.earlier.get(source, source)

    def worth_searching(self, roots: Sequence[Subject]) -> list[Suspects]:
        def is_open(subject: Subject) -> bool:
            finding, suspects = _finding_of(subject), self._suspects[subject]
            have_run = all(self._flow.statements[position].has_run for position in subject.behind)
            is_plain = finding.diagnosis in _SAYS_IT_ALL or _is_plain_error(finding)
            needs_no_search = self._sure[subject] and subject not in self.earlier.values()
            return bool(suspects.positions) and have_run and not is_plain and not needs_no_search

        return [self._suspects[subject] for subject in roots if is_open(subject)]

    def tell(self, subject: Subject, hits: dict[Subject, Hit], telling: Telling) -> None:
        ids = {judged.id for judged in subject.failing}
        source = self.earlier.get(subject)
        if source and not (source in hits and ids <= hits[source].untouched):
            telling.follows(subject, source, is_step_right=source in hits and ids <= hits[source].mended)
            return
        mending = next((other for other, hit in hits.items() if ids <= hit.mended), None)
        if mending and self._flow.is_computed_from(subject, mending):
            telling.follows(subject, mending, is_step_right=True)
        else:
            hit = hits.get(subject) or hits.get(mending or subject)
            telling.has_cause(subject, self._cause_of(subject, hit), hit)

    def _cause_of(self, subject: Subject, hit: Hit | None) -> Finding | None:
        suspects, finding = self._suspects[subject], _finding_of(subject)
        if finding.diagnosis in _SAYS_IT_ALL:
            return _says_more(self._sure[subject]) or self._located(subject, finding)
        if self._sure[subject]:
            return self._sure[subject]
        slips = [slip for slip in slips_behind(suspects) if _may_explain(slip, finding)]
        if hit:
            cause = hit.candidate.cause
            return next(
                (slip for slip in slips if slip.place == cause.place or slip.diagnosis in _SURER_THAN_EDITS), cause
            )
        return next(iter(slips), None) or self._located(subject, finding) or last_resort(suspects)

    def _located(self, subject: Subject, finding: Finding) -> Finding | None:
        """Without words of its own."""
        place = finding.facts.get("inner") or finding.place
        if isinstance(place, Place):
            return Finding(causes.STOPPED if finding.diagnosis.status == "error" else causes.LOCATED, place=place)
        lines = [
            position
            for position in self._suspects[subject].positions
            if position not in self._suspects[subject].vouched_for
        ]
        is_told = finding.diagnosis in _SAYS_IT_ALL and finding.diagnosis is not HIDDEN_TEST_FAILED
        return Finding(causes.LOCATED, place=self._flow.place(lines[0])) if is_told and len(lines) == 1 else None


def _finding_of(subject: Subject) -> Finding:
    assert subject.lead.verdict.finding
    return subject.lead.verdict.finding


def _says_more(cause: Finding | None) -> Finding | None:
    return cause if cause and cause.diagnosis is causes.SAME_OBJECT else None


def _may_follow(subject: Subject) -> bool:
    """An error is told as it is. A declared mistake may be one that came from above."""
    diagnosis = _finding_of(subject).diagnosis
    return diagnosis.status == "wrong" and (diagnosis not in _SAYS_IT_ALL or diagnosis is diagnoses.KNOWN_MISTAKE)


def _is_plain_error(finding: Finding) -> bool:
    """One that names its own cause."""
    return "NameError" in getattr(finding.facts.get("failure"), "bases", ())


def _may_explain(slip: Finding, finding: Finding) -> bool:
    """An error has its own line. A slip elsewhere bears on it only if it made the None that the error is about."""
    failure = finding.facts.get("failure")
    if failure is None or getattr(failure, "cause", "") != "exception":
        return True
    if slip.diagnosis is causes.GIVES_NONE:
        return "NoneType" in getattr(failure, "message", "")
    return slip.place == (finding.facts.get("inner") or finding.place) and not _is_plain_error(finding)
