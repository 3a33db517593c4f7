"""Decides which answer tells each cause. The other answers with that cause point to it."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

from checker.explain.flow import Judged, Subject
from checker.explain.search_hits import Hit
from checker.records import causes
from checker.records.finding import Diagnosis, Finding
from checker.records.notebook import Place
from checker.records.observation import Failure
from checker.records.verdict import AnswerId, Verdict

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
