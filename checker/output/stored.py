"""What an output folder stores: enough to write every report again without the course or a kernel."""

from datetime import datetime
from typing import Literal, Self

from checker.files import fingerprint
from checker.notebooks.cells import Cell
from checker.output.student_result import Attention, StudentResult
from checker.values.record import Record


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


class Lateness(Record):
    """Of the attempt that was graded, in a course with `late`."""

    days: int | None = None  # None if the download says only that it was late
    share: float = 0  # of the full score, that it costs
    extension: datetime | None = None  # the student's own deadline
    floor: float = 0  # what an earlier attempt earned; the penalty never takes the score below it


class StudentRecord(Record):
    """One student's result before any mark by hand, with the evidence that reports show."""

    format: Literal[1] = 1
    result: StudentResult
    given: dict[str, dict[str, GivenAnswer]] = {}  # by exercise and answer
    code: dict[str, dict[int, str]] = {}  # by notebook and cell; older records have this in place of `cells`
    cells: dict[str, tuple[Cell, ...]] = {}  # the whole of each notebook, without outputs
    scripts: tuple[str, ...] = ()  # the notebooks for which a script without cells was handed in
    feedback_name: str | None = None  # under which the LMS takes the feedback page back
    lateness: Lateness | None = None
    has_weaker_late_attempt: bool = False  # so this earlier one counts
    other_attempt_differs: bool = False  # from this one, in an answer that is marked by hand
    over_limit: bool = False
    obstacles: dict[str, tuple[Attention, ...]] = {}  # by notebook: what stood in the way of its run
    untouched: tuple[str, ...] = ()  # the notebooks that were handed in just as the course gave them out
    replaced_score: float | None = None  # a higher score, of other work under this name, that --add replaced

    def cell(self, notebook: str, number: int | None) -> Cell | None:
        older = self.code.get(notebook, {})
        found = (cell for cell in self.cells.get(notebook, ()) if cell.number == number)
        return next(found, Cell(number=number, source=older[number]) if number in older else None)


class RubricItem(Record):
    say: str
    points: float


class CourseAnswer(Record):
    """One answer that the course asks for, with what a teacher needs to mark it."""

    exercise: str
    answer: str
    points: float
    rubric: str | None
    items: tuple[RubricItem, ...] = ()  # if the rubric is a list
    task: str | None = None
    is_code: bool = False  # what the student gives is code, and not prose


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
    has_penalties: bool = False  # the course has `late`
    extensions: dict[str, datetime] = {}  # by student
    given: tuple[str, ...] = ()  # the fingerprints of the starters' statements

    @property
    def answers(self) -> tuple[CourseAnswer, ...]:
        return self.slots

    @property
    def exercise_ids(self) -> list[str]:
        return list(dict.fromkeys(answer.exercise for answer in self.answers))
