"""The result: the one public record, from which every report is made."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import PlainSerializer, SerializationInfo

from checker.catalogue.shape import heading_of
from checker.feedback import words
from checker.records.base import Record
from checker.records.verdict import DONE, Status


def _tidy(number: float, info: SerializationInfo) -> float:
    """Points are rounded for readers. With a context they stay exact, so that stored thirds still add up."""
    if info.context:
        return number
    rounded = round(number, 4)
    return int(rounded) if rounded % 1 == 0 else rounded


Points = Annotated[float, PlainSerializer(_tidy, return_type=Any)]
_WORST_FIRST: tuple[Status, ...] = ("fault", "wrong", "error", "not_attempted", "needs_review", "passed")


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
    hidden: bool = False
    typed_in: bool = False
    comment: str | None = None  # a teacher's
    stale_mark: bool = False  # a teacher marked it, and the answer has changed since

    @property
    def called(self) -> str:
        return self.label or self.name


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

    def lines(self) -> list[Line]:
        """What a student reads: the right answers together, each other message once, and a count of hidden ones."""
        shown = [answer for answer in self.answers if not answer.hidden]
        by_message: dict[str, Line] = {}
        for answer in _earliest_cause_first(shown):
            if answer.status != "passed":
                text = _together_with_others(answer, shown)
                by_message.setdefault(text, Line(answer.status, text, answer.cell))
        return [*_line_for_passed(shown), *by_message.values(), *_line_for_hidden(self.answers)]


def _together_with_others(answer: AnswerResult, answers: Sequence[AnswerResult]) -> str:
    """One sentence for all that are still to do."""
    if answer.diagnosis not in words.FOR_SEVERAL:
        return answer.message
    alike = {other.message: other.called for other in answers if other.diagnosis == answer.diagnosis}
    return (
        words.FOR_SEVERAL[answer.diagnosis].format(words.listed(list(alike.values())))
        if len(alike) > 1
        else answer.message
    )


def _earliest_cause_first(answers: Sequence[AnswerResult]) -> list[AnswerResult]:
    """Answers without a cause keep their turn, and those that follow from others come last."""
    located = iter(
        sorted((a for a in answers if a.cause), key=lambda a: (a.cell or 0, (a.cause and a.cause.line) or 0))
    )
    ordered = [next(located) if answer.cause else answer for answer in answers]
    return sorted(ordered, key=lambda answer: answer.follows_from is not None)


def _line_for_passed(answers: Sequence[AnswerResult]) -> list[Line]:
    """An answer with a message of its own, such as a test, keeps its line."""
    right = [answer for answer in answers if answer.status == "passed"]
    alone = [a for a in right if a.diagnosis in (None, "marked") and a.message != words.passed([a.called])]
    usual = [answer for answer in right if answer not in alone]
    together = [Line("passed", words.passed([answer.called for answer in usual]), usual[0].cell)] if usual else []
    return [*together, *(Line("passed", answer.message, answer.cell) for answer in alone)]


def _line_for_hidden(answers: Sequence[AnswerResult]) -> list[Line]:
    """Their messages would show their inputs."""
    hidden = [answer for answer in answers if answer.hidden]
    passed = sum(answer.status == "passed" for answer in hidden)
    status: Status = "passed" if passed == len(hidden) else "wrong"
    return [Line(status, f"Hidden checks: {passed} of {len(hidden)} passed.", None)] if hidden else []


class NotebookResult(Record):
    notebook: str  # the course's name for it
    file: str  # the file that was judged
    fingerprint: str
    isolation: tuple[str, ...]


class Result(Record):
    format: Literal[1] = 1
    score: Points | None
    max_score: Points
    exercises: tuple[ExerciseResult, ...]
    notes: tuple[str, ...] = ()
    notebooks: tuple[NotebookResult, ...] = ()
    fingerprints: dict[str, str] = {}

    @property
    def exit_status(self) -> int:
        statuses = {exercise.status for exercise in self.exercises}
        if "fault" in statuses:
            return 3
        return 0 if statuses <= set(DONE) else 1


def worst(answers: Iterable[AnswerResult]) -> Status:
    return min((answer.status for answer in answers), key=_WORST_FIRST.index)


def total(parts: Iterable[AnswerResult | ExerciseResult]) -> float | None:
    """None if any part has no score: a fault never counts as zero."""
    scores = [part.score for part in parts]
    return None if None in scores else sum(score or 0 for score in scores)


def points(score: float | None, decimals: int = 4) -> str:
    return "" if score is None else f"{score:.{decimals}f}".rstrip("0").rstrip(".")
