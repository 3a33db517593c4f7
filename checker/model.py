"""The records that pass from running to judging to feedback."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict

from checker.storage import fingerprint
from checker.values import Value

Status = Literal["passed", "wrong", "not_attempted", "error", "needs_review", "fault"]
DONE: tuple[Status, ...] = ("passed", "needs_review")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


class Cell(Record):
    number: int  # its place among all cells, or its first line in a script without cells
    source: str
    is_code: bool = True
    count: int | None = None  # the execution count that was saved with it


class Notebook(Record):
    name: str
    cells: tuple[Cell, ...]
    is_script: bool = False

    @property
    def code(self) -> tuple[Cell, ...]:
        return tuple(cell for cell in self.cells if cell.is_code and cell.source.strip())

    def place(self, cell: int, line: int | None = None) -> str:
        if self.is_script:
            return f"line {cell + (line or 1) - 1}"
        return f"cell {cell}, line {line}" if line else f"cell {cell}"


@dataclass(frozen=True)
class Files:
    """Bytes by relative path. No local path, so they can travel to a worker."""

    content: Mapping[str, bytes] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        return fingerprint(*(part for name in sorted(self.content) for part in (name, self.content[name])))


@dataclass(frozen=True)
class Submission:
    notebook: Notebook
    files: Files = field(default_factory=Files)  # the student's own, from beside the notebook


@dataclass(frozen=True)
class Job:
    """All that one run needs. It holds questions and no answer."""

    cells: tuple[tuple[int, str], ...]
    expressions: tuple[str, ...]
    own: Files
    supplied: Files
    cell_seconds: float
    notebook_seconds: float
    memory_mb: int
    lists_modules: bool = False

    @cached_property
    def digest(self) -> str:
        limits = (self.cell_seconds, self.notebook_seconds, self.memory_mb, self.lists_modules)
        return fingerprint(ascii((self.cells, self.expressions, limits)), self.own.digest, self.supplied.digest)


class Failure(Record):
    """Why a cell or an expression did not finish."""

    cause: Literal["exception", "timeout", "notebook_timeout", "memory", "disk", "crash", "not_run"]
    type: str = ""
    message: str = ""
    line: int | None = None
    name: str | None = None  # the name in a NameError


class Reading(Record):
    value: Value = None
    cell: int | None = None  # the cell that set it
    printed: bool = False
    failure: Failure | None = None


class Observation(Record):
    readings: dict[str, Reading] = {}  # by expression; a name that was never set is absent
    history: dict[str, tuple[Reading, ...]] = {}  # what each name held, oldest first
    failures: dict[int, Failure] = {}  # by cell
    skipped: dict[int, Literal["install", "colab"]] = {}  # by cell: what was left undone on purpose
    isolation: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()  # those that it loaded, if the job asked


class Mistaken(Record):
    value: Value
    say: str
    credit: float = 0


class Expected(Record):
    value: Value = None
    mistakes: tuple[Mistaken, ...] = ()
    fault: str | None = None  # why the course has no right value to compare with


class Key(Record):
    format: Literal[1] = 1
    answers: dict[str, dict[str, Expected]]  # by exercise and answer
    imports: tuple[str, ...] = ()  # the libraries that the references use
    data: str = ""  # the digest of the files that it was made on


class Finding(Record):
    code: str
    where: str = ""  # the way into a structure, such as ['recall']
    facts: dict[str, str] = {}  # from the student's own work, or the author's words
    cell: int | None = None


class Verdict(Record):
    status: Status
    credit: float = 0
    finding: Finding | None = None
    cell: int | None = None
    typed_in: bool = False


Grade = dict[str, dict[str, Verdict]]  # by exercise and answer
