"""A notebook, places in it, and the files that go with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from checker.disk.fingerprint import fingerprint
from checker.records.base import Record


class Cell(Record):
    number: int  # its place among all cells, or its first line in a script without cells
    source: str
    is_code: bool = True
    count: int | None = None  # the execution count that was saved with it
    marks: tuple[str, ...] = ()  # what its metadata tells it by, as in cell_marks.py


@dataclass(frozen=True)
class Place:
    """A place in the code. As text it is "cell 3, line 2", or "line 17" in a script without cells."""

    cell: int
    line: int | None
    is_in_script: bool
    name: str = ""  # what to call the cell, if not by its number; or the file of a student's module

    def __str__(self) -> str:
        if self.is_in_script:
            return f"line {self.cell + (self.line or 1) - 1}"
        name = self.name or f"cell {self.cell}"
        return f"{name}, line {self.line}" if self.line else name


class Notebook(Record):
    name: str
    cells: tuple[Cell, ...]
    is_script: bool = False
    cell_names: dict[int, str] = {}  # by number, for the cells that the student knows by another one

    @property
    def code(self) -> tuple[Cell, ...]:
        """The cells that have something to run."""
        return tuple(cell for cell in self.cells if cell.is_code and cell.source.strip())

    def place(self, cell: int, line: int | None = None) -> Place:
        return Place(cell, line, self.is_script, self.cell_names.get(cell, ""))


@dataclass(frozen=True)
class Files:
    """The content of files, by relative path. It holds no path of this machine, so it can travel to a worker."""

    content: Mapping[str, bytes] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        return fingerprint(*(part for name in sorted(self.content) for part in (name, self.content[name])))


@dataclass(frozen=True)
class Submission:
    notebook: Notebook
    files: Files = field(default_factory=Files)  # the student's modules and data, from beside the notebook
