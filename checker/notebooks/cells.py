"""A notebook and its cells, a place in its code, and the files that go with it.

A `Cell` is a cell as it is run and graded. An `EditableCell` is one from which a notebook file is yet to be written.
A cell's *marks* are the texts by which it can be known again, such as "id:4f2a" and "tag:exercise-3".
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from checker.files import fingerprint
from checker.values.record import Record

MAY_RAISE = "raises-exception"  # Jupyter's tag for a cell that is meant to raise an error
READ_ONLY = "read-only"  # the tag of a given cell that is run as it was handed out, whatever a student makes of it
_EXERCISE_TAG = "exercise-"


class Cell(Record):
    number: int  # its place among all cells, or its first line in a script without cells
    source: str
    is_code: bool = True
    count: int | None = None  # the execution count that was saved with it
    marks: tuple[str, ...] = ()
    attachments: tuple[tuple[str, str], ...] = ()  # pictures pasted into Markdown: the name, and the content in base64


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

    @property
    def modules(self) -> dict[str, str]:
        """The code of each Python file, by its path without `.py`."""
        scripts = {path: data for path, data in self.content.items() if path.endswith(".py")}
        return {path.removesuffix(".py"): data.decode(errors="replace") for path, data in scripts.items()}


@dataclass(frozen=True)
class Submission:
    """A notebook to run, with the student's modules and data from beside it."""

    notebook: Notebook
    files: Files = field(default_factory=Files)


@dataclass(eq=False)
class EditableCell:
    """A cell of an author's notebook, or of a reference or a starter that is being put together."""

    source: str
    kind: str = "code"  # or "markdown", or "raw"
    attachments: dict[str, Any] | None = None  # pictures pasted into Markdown
    id: str | None = None
    tags: tuple[str, ...] = ()
    grade_id: str | None = None  # nbgrader's name for it

    # These tell of the notebook that it was read from, and are never written.
    number: int = 0  # its place there; 0 for a new cell
    nbgrader: Mapping[str, Any] = field(default_factory=dict)  # what its metadata holds under that name
    saved_output: str | None = None  # None if it was saved without having run

    @property
    def is_code(self) -> bool:
        return self.kind == "code"

    @property
    def marks(self) -> tuple[str, ...]:
        marks = [id_mark(self.id)] if self.id else []
        marks += [tag_mark(tag) for tag in self.tags if is_exercise_tag(tag)]
        if self.grade_id:
            marks.append(nbgrader_mark(self.grade_id))
        return tuple(marks)


def id_mark(id: str) -> str:
    return f"id:{id}"


def tag_mark(tag: str) -> str:
    return f"tag:{tag}"


def nbgrader_mark(grade_id: str) -> str:
    return f"nbgrader:{grade_id}"


def closing_mark(exercise: str) -> str:
    """The mark of a cell that checks the exercise, or after which otter's metadata says to do so."""
    return f"closes:{exercise}"


def exercise_tag(id: str) -> str:
    """The tag of the cells in which an exercise is answered, such as "exercise-4"."""
    return _EXERCISE_TAG + re.sub(r"[\s,]", "_", id)


def is_exercise_tag(tag: str) -> bool:
    return tag.startswith(_EXERCISE_TAG)
