"""What goes into one run of a notebook."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from checker.disk.fingerprint import fingerprint
from checker.records.notebook import Files
from checker.records.observation import Observation
from checker.records.opening import Opening
from checker.records.question import Question


@dataclass(frozen=True)
class Limits:
    cell_seconds: float
    notebook_seconds: float
    memory_mb: int


@dataclass(frozen=True)
class Seeds:
    default: int | None = None
    by_cell: dict[int, int] = field(default_factory=dict)
    variable: str | None = None  # if there is one, it is set to the seed, and the generators are left alone


@dataclass(frozen=True)
class Job:
    """All that one run needs. It holds questions and never an answer, so it can go to any machine."""

    cells: dict[int, str]  # the code, by the cell's number
    questions: tuple[Question, ...]
    limits: Limits
    student_files: Files = field(default_factory=Files)
    course_files: Files = field(default_factory=Files)
    urls: dict[str, str] = field(default_factory=dict)  # addresses, each with the course file that stands in
    lists_modules: bool = False  # whether to report the modules that the notebook loaded
    seeds: Seeds = field(default_factory=Seeds)
    may_raise: tuple[int, ...] = ()  # the cells in which an exception is no failure
    opening: Opening = field(default_factory=Opening)  # it only saves time, so it is no part of the digest

    @property
    def is_search(self) -> bool:
        """Then no mark depends on it."""
        return any(question.kind == "search" for question in self.questions)

    @cached_property
    def digest(self) -> str:
        settings = ascii(
            (self.cells, self.questions, self.limits, self.urls, self.lists_modules, self.seeds, self.may_raise)
        )
        return fingerprint(settings, self.student_files.digest, self.course_files.digest)


Runner = Callable[[Job], Observation]  # it may raise a Fault
