"""The result that `check grade` saves for each student."""

from dataclasses import dataclass
from typing import Literal

from checker.grade.result import AnswerResult, Points, Result
from checker.values.record import Record

StudentStatus = Literal["graded", "unreadable", "missing", "fault"]


class Attention(Record):
    """A loss of points whose likely cause lies outside the task."""

    reason: str  # a code for programs
    message: str  # a sentence for the teacher


@dataclass(frozen=True)
class StudentScore:
    """A student's name and total. Reports and gradebooks keep this for the whole class, as full results are large."""

    student: str
    name: str | None
    lms: str | None
    lms_id: str | None
    status: str
    score: float | None
    max_score: float
    is_final: bool
    attention: tuple[Attention, ...] = ()
    is_settled: bool = False  # the teacher has looked at what needed attention, and lets the score stand
    by_hand: float | None = None  # the points from marks, if there are any
    penalty: float = 0
    adjustment: float = 0


class StudentResult(Result):
    """A result, with whose it is and what the LMS said about the submission."""

    student: str
    status: StudentStatus
    name: str | None = None
    lms: str | None = None
    lms_id: str | None = None
    attempt: int | None = None  # the one that was graded, counted from 1
    attempts: int | None = None
    submitted: str | None = None
    late: bool | None = None
    passed_over: tuple[str, ...] = ()  # other notebooks that were handed in and not graded
    attention: tuple[Attention, ...] = ()
    settled: tuple[Attention, ...] = ()  # what no longer needs attention, by the teacher's decision
    penalty: Points = 0  # for lateness. `score` is after this and the adjustment
    adjustment: Points = 0  # by the teacher
    adjustment_reason: str | None = None

    @property
    def all_answers(self) -> list[AnswerResult]:
        return [answer for exercise in self.exercises for answer in exercise.answers]

    @property
    def is_final(self) -> bool:
        """Whether there is a score, and the teacher has nothing left to mark or to confirm."""
        is_waiting = any((a.status == "needs_review" and a.max_score > 0) or a.stale_mark for a in self.all_answers)
        return self.score is not None and not is_waiting

    def to_score(self) -> StudentScore:
        marks = [answer.score or 0 for answer in self.all_answers if answer.diagnosis == "marked"]
        return StudentScore(
            student=self.student,
            name=self.name,
            lms=self.lms,
            lms_id=self.lms_id,
            status=self.status,
            score=self.score,
            max_score=self.max_score,
            is_final=self.is_final,
            attention=self.attention,
            is_settled=bool(self.settled),
            by_hand=sum(marks) if marks else None,
            penalty=self.penalty,
            adjustment=self.adjustment,
        )
