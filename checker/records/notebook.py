"""A notebook, and the files that go with it."""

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
