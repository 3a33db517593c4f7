"""What goes into a run, and what comes out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from checker.disk.fingerprint import fingerprint
from checker.records.base import Record
from checker.records.notebook import Files
from checker.values import Value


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
