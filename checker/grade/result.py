"""The result of a check, with points and messages. It is the public record that `--json` prints."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import PlainSerializer, SerializationInfo

from checker.catalogue.answers.base import Answer
from checker.catalogue.shape import Exercise, heading_of
from checker.grade import sentences as words
from checker.grade.sentences import message
from checker.judge.verdict import DONE, AnswerId, Status, Verdict, Verdicts
from checker.values.record import Record


def _tidy(number: float, info: SerializationInfo) -> float:
    """Round points for readers. With a context they stay exact, so that stored thirds still add up."""
    if info.context:
        return number
    rounded = round(number, 4)
    return int(rounded) if rounded % 1 == 0 else rounded


Points = Annotated[float, PlainSerializer(_tidy, return_type=Any)]
_WORST_FIRST: tuple[Status, ...] = ("fault", "wrong", "error", "not_attempted", "needs_review", "passed")

_SHOWN_OF_HIDDEN_ANSWERS = {
    *("status", "score", "max_score", "hidden", "withheld", "typed_in", "comment", "undecided", "stale_mark")
}
_NOT_PASSED_WITHOUT_DETAILS = "Not yet: {} does not pass. The details are left out, as they could show what is hidden."
_WITHOUT_DETAILS = {
    "passed": "Check passed: {} is right.",
    "needs_review": "For review: your teacher will read {}.",
    "fault": "{} could not be checked. This is not your doing.",
}


class Line(NamedTuple):
    status: Status
    text: str
    cell: int | None  # the cell that it is about


class Cause(Record):
    """Where the fault was located."""

    cell: int | None  # None if it is in a module of the student's
    line: int | None
    kind: str


class AnswerResult(Record):
    name: str
    label: str | None = None  # what messages call it, if that is not its name
    status: Status
    diagnosis: str | None
    message: str
    score: Points | None
    max_score: Points
    cell: int | None = None
    cause: Cause | None = None
    follows_from: str | None = None  # the name of the earlier answer that explains it
    hidden: bool = False  # a student learns only its status and its points
    withheld: bool = False  # it is hidden only in this result, since what the student gave could show what is hidden
    typed_in: bool = False
    comment: str | None = None  # a teacher's
    undecided: bool = False  # it is wrong by the key, but the teacher has yet to decide on its group
    stale_mark: bool = False  # a teacher marked it, and the answer has changed since

    @property
    def called(self) -> str:
        return self.label or self.name

    @property
    def is_hidden_check(self) -> bool:
        """Whether the author has hidden it, so that a student may not even learn its name."""
        return self.hidden and not self.withheld

    def for_students(self, number: int) -> "AnswerResult":
        """The answer with nothing that could show a hidden input. A hidden check is named by its `number`."""
        if not self.hidden:
            return self
        name, label = (f"hidden check {number}", None) if self.is_hidden_check else (self.name, self.label)
        kept = self.model_dump(include=_SHOWN_OF_HIDDEN_ANSWERS, context="exact")
        text = _WITHOUT_DETAILS.get(self.status, _NOT_PASSED_WITHOUT_DETAILS).format(label or name)
        return AnswerResult(name=name, label=label, diagnosis=None, message=text, **kept)


class ExerciseResult(Record):
    id: str
    title: str | None
    notebook: str
    status: Status
    score: Points | None
    max_score: Points
    answers: tuple[AnswerResult, ...]

    @property
    def heading(self) -> str:
        return heading_of(self.id, self.title)

    def for_students(self) -> "ExerciseResult":
        numbers = itertools.accumulate(int(answer.is_hidden_check) for answer in self.answers)
        return self.model_copy(update={"answers": tuple(map(AnswerResult.for_students, self.answers, numbers))})

    def lines(self) -> list[Line]:
        """What a student reads: the right answers together, each other message once, and a count of hidden ones."""
        shown = [answer for answer in self.for_students().answers if not answer.is_hidden_check]
        by_message: dict[str, Line] = {}
        for answer in _earliest_cause_first(shown):
            if answer.status != "passed":
                text = _together_with_others(answer, shown)
                by_message.setdefault(text, Line(answer.status, text, answer.cell))
        return [*_line_for_passed(shown), *by_message.values(), *_line_for_hidden(self.answers)]


def _together_with_others(answer: AnswerResult, answers: Sequence[AnswerResult]) -> str:
    """The answer's message, or one sentence for all the answers that are likewise still to do."""
    if answer.diagnosis not in words.FOR_SEVERAL:
        return answer.message
    alike = {other.message: other.called for other in answers if other.diagnosis == answer.diagnosis}
    return (
        words.FOR_SEVERAL[answer.diagnosis].format(words.listed(list(alike.values())))
        if len(alike) > 1
        else answer.message
    )


def _earliest_cause_first(answers: Sequence[AnswerResult]) -> list[AnswerResult]:
    """The answers by where their causes are. Those without one keep their turn, and consequences come last."""
    located = iter(
        sorted((a for a in answers if a.cause), key=lambda a: (a.cell or 0, (a.cause and a.cause.line) or 0))
    )
    ordered = [next(located) if answer.cause else answer for answer in answers]
    return sorted(ordered, key=lambda answer: answer.follows_from is not None)


def _line_for_passed(answers: Sequence[AnswerResult]) -> list[Line]:
    """One line for the right answers. One with a message of its own, such as a test, keeps its line."""
    right = [answer for answer in answers if answer.status == "passed"]
    alone = [a for a in right if a.diagnosis in (None, "marked") and a.message != words.passed([a.called])]
    usual = [answer for answer in right if answer not in alone]
    together = [Line("passed", words.passed([answer.called for answer in usual]), usual[0].cell)] if usual else []
    return [*together, *(Line("passed", answer.message, answer.cell) for answer in alone)]


def _line_for_hidden(answers: Sequence[AnswerResult]) -> list[Line]:
    """One line that counts the hidden answers, whose messages would show their inputs."""
    hidden = [answer for answer in answers if answer.is_hidden_check]
    passed = sum(answer.status == "passed" for answer in hidden)
    status: Status = "passed" if passed == len(hidden) else "wrong"
    return [Line(status, f"Hidden checks: {passed} of {len(hidden)} passed.", None)] if hidden else []


class NotebookResult(Record):
    notebook: str  # the course's name for it
    file: str  # the file that was judged
    fingerprint: str
    isolation: tuple[str, ...]


class CheckResult(Record):
    """All that one check of one student's work found. `--json` prints it."""

    format: Literal[1] = 1
    score: Points | None
    max_score: Points
    exercises: tuple[ExerciseResult, ...]
    notes: tuple[str, ...] = ()
    notebooks: tuple[NotebookResult, ...] = ()
    fingerprints: dict[str, str] = {}

    def for_students(self) -> Self:
        """The result as it may leave the gradebook: of a hidden answer it has only the status and the points."""
        return self.model_copy(update={"exercises": tuple(exercise.for_students() for exercise in self.exercises)})

    @property
    def exit_status(self) -> int:
        statuses = {exercise.status for exercise in self.exercises}
        if "fault" in statuses:
            return 3
        return 0 if statuses <= set(DONE) else 1


def worst(answers: Iterable[AnswerResult]) -> Status:
    return min((answer.status for answer in answers), key=_WORST_FIRST.index)


def total(parts: Iterable[AnswerResult | ExerciseResult]) -> float | None:
    """The sum of the scores, or None if any part has none: a fault never counts as zero."""
    scores = [part.score for part in parts]
    return None if None in scores else sum(score or 0 for score in scores)


def points(score: float | None, decimals: int = 4) -> str:
    return "" if score is None else f"{score:.{decimals}f}".rstrip("0").rstrip(".")


def score(exercises: Sequence[Exercise], verdicts: Verdicts, withheld: Collection[AnswerId] = ()) -> CheckResult:
    """Turn verdicts into points and messages. A class's marks and penalties come later, in the gradebook."""
    results = tuple(_score_exercise(exercise, verdicts[exercise.id], withheld) for exercise in exercises)
    max_score = sum(exercise.max_score for exercise in exercises)
    return CheckResult(score=total(results), max_score=max_score, exercises=results)


def _score_exercise(
    exercise: Exercise, verdicts: Mapping[str, Verdict], withheld: Collection[AnswerId]
) -> ExerciseResult:
    verdicts = _all_or_nothing(verdicts) if exercise.all_or_nothing else verdicts
    answers = tuple(
        _score_answer(a, verdicts[a.key], exercise.points_of(a), (exercise.id, a.key) in withheld)
        for a in exercise.answers
    )
    return ExerciseResult(
        id=exercise.id,
        title=exercise.title,
        notebook=exercise.notebook,
        status=worst(answers),
        score=total(answers),
        max_score=exercise.max_score,
        answers=answers,
    )


def _all_or_nothing(verdicts: Mapping[str, Verdict]) -> Mapping[str, Verdict]:
    if not any(verdict.status in ("wrong", "error", "not_attempted") for verdict in verdicts.values()):
        return verdicts
    return {key: replace(verdict, credit=0) for key, verdict in verdicts.items()}


def _score_answer(answer: Answer, verdict: Verdict, points: float, is_withheld: bool) -> AnswerResult:
    own_words = answer.passed_message() if verdict.status == "passed" else None
    return AnswerResult(
        name=answer.key,
        label=answer.label if answer.label != answer.key else None,
        status=verdict.status,
        diagnosis=verdict.finding.diagnosis.code if verdict.finding else None,
        message=own_words or message(answer.label, verdict),
        score=None if verdict.status == "fault" else points * verdict.credit,
        max_score=points,
        cell=verdict.cell,
        cause=_cause_of(verdict),
        follows_from=str(verdict.follows.facts["answer"]) if verdict.follows else None,
        hidden=is_withheld or answer.visible() is None,
        withheld=is_withheld,
        typed_in=verdict.typed_in,
    )


def _cause_of(verdict: Verdict) -> Cause | None:
    place = verdict.cause.place if verdict.cause else None
    return (
        Cause(cell=place.cell or None, line=place.line, kind=verdict.cause.diagnosis.code)
        if verdict.cause and place
        else None
    )
