"""What an output folder stores: enough to write every report again without the course or a kernel."""

from typing import Literal, Self

from checker.disk.fingerprint import fingerprint
from checker.output.student_result import Attention, StudentResult
from checker.records.base import Record


class GivenAnswer(Record):
    """What a student gave for one answer."""

    digest: str  # a mark holds this, to notice that the answer has changed
    text: str
    python: str | None = None  # the value as code, if it is short enough
    advice: str | None = None  # the author's message, if this is a known mistake
    cause: str | None = None  # what the class report calls the cause that was found
    figures: tuple[str, ...] = ()  # PNG files in base64, for an answer that is marked by hand

    def figure_files(self, student_file: str) -> dict[str, str]:
        """Each figure by its path in the output folder."""
        return {f"figures/{student_file}/{fingerprint(figure)[:10]}.png": figure for figure in self.figures}

    @classmethod
    def nothing(cls) -> Self:
        return cls(digest=fingerprint()[:10], text="")


class StudentRecord(Record):
    """One student's result before any mark by hand, with the evidence that reports show."""

    format: Literal[1] = 1
    result: StudentResult
    given: dict[str, dict[str, GivenAnswer]] = {}  # by exercise and answer
    code: dict[str, dict[int, str]] = {}  # by notebook and cell
    over_limit: bool = False
    obstacles: dict[str, tuple[Attention, ...]] = {}  # by notebook: what stood in the way of its run
    untouched: tuple[str, ...] = ()  # the notebooks that were handed in just as the course gave them out
    replaced_score: float | None = None  # a higher score, of other work under this name, that --add replaced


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
    being_graded: tuple[str, ...] = ()  # the students of a command that has not finished
    # The exercises that --exercise left out, each with its notebook. The first release did not store this.
    left_out: dict[str, str] | None = None

    @property
    def answers(self) -> tuple[CourseAnswer, ...]:
        return self.slots

    @property
    def exercise_ids(self) -> list[str]:
        return list(dict.fromkeys(answer.exercise for answer in self.answers))
