"""What an output folder stores: enough to write every report again without the course or a kernel."""

from typing import Literal

from checker.output.student_result import StudentResult
from checker.records.base import Record


class GivenAnswer(Record):
    """What a student gave for one answer."""

    digest: str  # a mark holds this, to notice that the answer has changed
    text: str
    python: str | None = None  # the value as code, if it is short enough
    advice: str | None = None  # the author's message, if this is a known mistake


class StudentRecord(Record):
    """One student's result before any mark by hand, with the evidence that reports show."""

    format: Literal[1] = 1
    result: StudentResult
    given: dict[str, dict[str, GivenAnswer]] = {}  # by exercise and answer
    code: dict[str, dict[int, str]] = {}  # by notebook and cell
    over_limit: bool = False


class CourseAnswer(Record):
    """One answer that the course asks for, with what a teacher needs to mark it."""

    exercise: str
    answer: str
    points: float
    rubric: str | None


class ClassRecord(Record):
    """Which students and which answers the folder holds."""

    format: Literal[1] = 1
    title: str
    files: dict[str, str]  # each student's file name, without an ending
    slots: tuple[CourseAnswer, ...]  # the stored name of `answers`
    is_complete: bool = False

    @property
    def answers(self) -> tuple[CourseAnswer, ...]:
        return self.slots

    @property
    def exercise_ids(self) -> list[str]:
        return list(dict.fromkeys(answer.exercise for answer in self.answers))
