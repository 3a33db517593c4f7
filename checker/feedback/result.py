"""The result: the one public record, from which every report is made."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import PlainSerializer, SerializationInfo

from checker.catalogue.shape import Exercise, heading_of
from checker.feedback import words
from checker.records.base import Record
from checker.records.verdict import DONE, Grade, Status


def _tidy(number: float, info: SerializationInfo) -> float:
    """Rounded for readers; exact in our own store, where thirds must still add up."""
    rounded = round(number, 4)
    return number if info.context else int(rounded) if rounded % 1 == 0 else rounded


Points = Annotated[float, PlainSerializer(_tidy, return_type=Any)]
_WORST_FIRST: tuple[Status, ...] = ("fault", "wrong", "error", "not_attempted", "needs_review", "passed")


class AnswerResult(Record):
    name: str
    status: Status
    diagnosis: str | None
    message: str
    score: Points | None
    max_score: Points
    cell: int | None = None
    hidden: bool = False
    typed_in: bool = False
    comment: str | None = None  # a teacher's
    stale_mark: bool = False  # a teacher marked it, and the answer has changed since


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

    def lines(self) -> list[tuple[Status, str, int | None]]:
        """What a student reads, each with the cell that it is about. Hidden answers keep their inputs secret."""
        shown = [answer for answer in self.answers if not answer.hidden]
        right = [answer for answer in shown if answer.status == "passed"]
        lines: dict[str, tuple[Status, str, int | None]] = {}
        if right:
            lines["right"] = ("passed", words.passed([answer.name for answer in right]), right[0].cell)
        for answer in shown:
            if answer.status != "passed":
                lines.setdefault(answer.message, (answer.status, answer.message, answer.cell))
        if hidden := [answer.status == "passed" for answer in self.answers if answer.hidden]:
            text = f"Hidden checks: {sum(hidden)} of {len(hidden)} passed."
            lines["hidden"] = ("passed" if all(hidden) else "wrong", text, None)
        return list(lines.values())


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
        return 3 if "fault" in statuses else 0 if statuses <= set(DONE) else 1


def worst(answers: Iterable[AnswerResult]) -> Status:
    return min((answer.status for answer in answers), key=_WORST_FIRST.index)


def total(parts: Iterable[AnswerResult | ExerciseResult]) -> float | None:
    """None if any part has no score: a fault never counts as zero."""
    scores = [part.score for part in parts]
    return None if None in scores else sum(score or 0 for score in scores)


def points(score: float | None, decimals: int = 4) -> str:
    return "" if score is None else f"{score:.{decimals}f}".rstrip("0").rstrip(".")


def disclose(exercises: Sequence[Exercise], grade: Grade) -> Result:
    results = [_exercise(exercise, grade) for exercise in exercises]
    return Result(score=total(results), max_score=sum(e.points for e in exercises), exercises=tuple(results))


def _exercise(exercise: Exercise, grade: Grade) -> ExerciseResult:
    share = exercise.points / len(exercise.answers)
    answers = []
    for answer in exercise.answers:
        verdict = grade[exercise.id][answer.name]
        answers.append(
            AnswerResult(
                name=answer.name,
                status=verdict.status,
                diagnosis=verdict.finding.code if verdict.finding else None,
                message=words.message(answer.name, verdict),
                score=None if verdict.status == "fault" else share * verdict.credit,
                max_score=share,
                cell=verdict.cell or (verdict.finding.cell if verdict.finding else None),
                hidden=answer.hidden,
                typed_in=verdict.typed_in,
            )
        )
    return ExerciseResult(
        id=exercise.id,
        title=exercise.title,
        notebook=exercise.notebook,
        status=worst(answers),
        score=total(answers),
        max_score=exercise.points,
        answers=tuple(answers),
    )
