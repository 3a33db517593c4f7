"""A notebook, places in it, and the files that go with it.

The marks by which a cell can be known again: its id, its tags, and what nbgrader and otter call it.

A cell of a notebook that is being put together.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from checker.files import fingerprint
from checker.values.record import Record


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


MAY_RAISE = "raises-exception"  # Jupyter's tag for a cell that is meant to raise an error
READ_ONLY = "read-only"  # the tag of a given cell that is run as it was handed out, whatever a student makes of it
_EXERCISE_TAG = "exercise-"


def id_mark(id: str) -> str:
    return f"id:{id}"


def tag_mark(tag: str) -> str:
    return f"tag:{tag}"


def nbgrader_mark(grade_id: str) -> str:
    return f"nbgrader:{grade_id}"


def closing_mark(exercise: str) -> str:
    """Of a cell that checks the exercise, or after which otter's metadata says to do so."""
    return f"closes:{exercise}"


def exercise_tag(id: str) -> str:
    return _EXERCISE_TAG + re.sub(r"[\s,]", "_", id)


def is_exercise_tag(tag: str) -> bool:
    return tag.startswith(_EXERCISE_TAG)


@dataclass(eq=False)
class Part:
    """One cell, without outputs."""

    source: str
    kind: str = "code"  # or "markdown", or "raw"
    attachments: dict[str, Any] | None = None  # pictures pasted into Markdown
    id: str | None = None
    tags: tuple[str, ...] = ()
    grade_id: str | None = None  # nbgrader's name for it
    number: int | None = None  # its place in the notebook that it was read from

    @property
    def is_code(self) -> bool:
        return self.kind == "code"

    @property
    def marks(self) -> tuple[str, ...]:
        marks = [*map(tag_mark, filter(is_exercise_tag, self.tags))]
        marks += [nbgrader_mark(self.grade_id)] if self.grade_id else []
        return (id_mark(self.id), *marks) if self.id else tuple(marks)
