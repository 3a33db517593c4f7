"""What goes into one run of a notebook."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from checker.files import fingerprint
from checker.kernel.observation import Observation
from checker.kernel.question import Question
from checker.notebooks.cells import Files


@dataclass(frozen=True)
class GivenCell:
    """One of the starter's first cells, which the student has left as it was."""

    code: str  # the starter's own text, and never a student's
    seed: int | None


@dataclass(frozen=True)
class Opening:
    """What many notebooks begin with, and what a server may therefore do once for all of them."""

    cells: tuple[GivenCell, ...] = ()  # the notebook's first cells, as far as they are the starter's
    imports: tuple[str, ...] = ()  # libraries that this notebook imports, and much of its class does too
    variables: tuple[str, ...] = ()  # all that the course asks for; they are followed through the cells

    def __bool__(self) -> bool:
        return bool(self.cells or self.imports)


@dataclass(frozen=True)
class RunLimits:
    cell_seconds: float
    notebook_seconds: float
    memory_mb: int


@dataclass(frozen=True)
class Seeds:
    """The seeds of the random generators, for each cell and question."""

    default: int | None = None
    by_cell: dict[int, int] = field(default_factory=dict)
    variable: str | None = None  # if there is one, it is set to the seed, and the generators are left alone


@dataclass(frozen=True)
class HiddenFiles:
    """Those of the course's files that lie beside the notebook only while certain questions are answered."""

    names: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()  # by id


@dataclass(frozen=True)
class Job:
    """All that one run needs. It holds questions and never an answer, so it can go to any machine."""

    cells: dict[int, str]  # the code, by the cell's number
    questions: tuple[Question, ...]
    limits: RunLimits
    student_files: Files = field(default_factory=Files)
    course_files: Files = field(default_factory=Files)
    hidden_files: HiddenFiles = HiddenFiles()
    urls: dict[str, str] = field(default_factory=dict)  # addresses, each with the course file that stands in
    lists_modules: bool = False  # whether to report the modules that the notebook loaded
    seeds: Seeds = field(default_factory=Seeds)
    may_raise: tuple[int, ...] = ()  # the cells in which an exception is no failure
    traced: tuple[int, ...] = ()  # the cells whose every step is reported
    opening: Opening = field(default_factory=Opening)  # it only saves time, so it is no part of the digest

    @property
    def is_search(self) -> bool:
        """Whether it searches for a cause, so that no mark depends on it."""
        return bool(self.traced) or any(question.search for question in self.questions)

    @property
    def files_for_cells(self) -> dict[str, bytes]:
        """The course's files that are there from the first cell on."""
        hidden = set(self.hidden_files.names)
        return {name: content for name, content in self.course_files.content.items() if name not in hidden}

    def needs_hidden_files(self, question: Question) -> bool:
        return bool(self.hidden_files.names) and question.is_call and question.id in self.hidden_files.questions

    @cached_property
    def digest(self) -> str:
        """A fingerprint of all that the run's outcome depends on, under which it is saved."""
        settings = ascii(
            (self.cells, self.questions, self.limits, self.urls, self.lists_modules, self.seeds, self.may_raise)
        )
        further = ascii((self.hidden_files, self.traced))
        return fingerprint(settings, further, self.student_files.digest, self.course_files.digest)


Runner = Callable[[Job], Observation]  # it may raise a Fault
