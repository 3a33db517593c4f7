"""A solution notebook, sorted into the cells of a reference and the questions that are asked about them.

The cells of a solution notebook, with the metadata and the saved outputs that other tools go by.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from checker.notebooks.cells import Cell, Part, id_mark, nbgrader_mark, tag_mark
from checker.notebooks.reading import read_notebook


@dataclass
class ForeignTest:
    code: str  # as the `test` of an answer
    position: int  # how many of the reference's cells come before it
    name: str | None = None
    points: float | None = None
    is_hidden: bool = False
    say_if_wrong: str | None = None
    say_if_right: str | None = None
    gives_points: bool = False


@dataclass(eq=False)
class ForeignQuestion:
    first_cell: int  # its number in the solution notebook
    name: str | None = None
    points: float | None = None  # for all its tests together, or for marking by hand
    cells: list[Part] = field(default_factory=list)  # in which a student answers
    tests: list[ForeignTest] = field(default_factory=list)
    is_marked_by_hand: bool = False
    is_task: bool = False  # nbgrader's: an instruction with points, and no cell of its own
    rubric: str = ""
    all_or_nothing: bool = False
    seed: int | None = None
    end: int = 0  # how many of the reference's cells come before its check


@dataclass
class Assignment:
    parts: list[Part] = field(default_factory=list)
    questions: list[ForeignQuestion] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # otter's
    is_from_nbgrader: bool = False
    is_handout: bool = False  # nbgrader has already taken its solutions out

    def add(self, part: Part, question: ForeignQuestion | None = None) -> None:
        self.parts.append(part)
        if question:
            question.cells.append(part)
            question.end = len(self.parts)

    def add_test(self, test: ForeignTest, question: ForeignQuestion) -> None:
        question.tests.append(test)
        question.end = len(self.parts)

    def begin(self, question: ForeignQuestion) -> ForeignQuestion:
        question.end = len(self.parts)
        self.questions.append(question)
        return question


_OWN_ID = re.compile(
    r"(?!cell-\d+$)[A-Za-z0-9_-]{1,64}"
)  # cell-7 is only a position, and means nothing in a later file
_OTTER_FENCE = re.compile(r"^```otter[ \t]*\n(.*?)^```[ \t]*$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class SourceCell:
    part: Part
    number: int
    nbgrader: Mapping[str, Any] = field(default_factory=dict)  # what the cell's metadata holds under that name
    saved_output: str | None = None  # None if the cell was saved without having run


def read_cells(path: Path, renamed_markers: Mapping[str, str]) -> list[SourceCell]:
    """`renamed_markers` gives the usual words for each marker that a course has changed."""
    data = path.read_bytes()
    notebook = read_notebook(path.name, data)
    # Our own cells keep neither outputs nor attachments, so those come from the JSON. A script has none.
    json_cells = None if path.suffix == ".py" else json.loads(data).get("cells")
    cells, used_ids = [], set[str]()
    for index, cell in enumerate(notebook.cells):
        details = json_cells[index] if json_cells else {"cell_type": "code" if cell.is_code else "markdown"}
        part = _part(cell, details, used_ids)
        part.source = _with_usual_markers(part.source, renamed_markers)
        nbgrader = _mapping(_mapping(details.get("metadata")).get("nbgrader"))
        cells += [SourceCell(piece, cell.number, nbgrader, _saved_output(details)) for piece in _without_fences(part)]
    return cells


def _with_usual_markers(text: str, renamed: Mapping[str, str]) -> str:
    """In one pass and the longest first, since one marker may contain another."""
    pattern = "|".join(map(re.escape, sorted(renamed, key=len, reverse=True)))
    return re.sub(pattern, lambda own: f"# {renamed[own[0]]}", text) if renamed else text


def _mapping(raw: object) -> dict[str, Any]:
    return raw if isinstance(raw, dict) else {}


def _part(cell: Cell, details: Mapping[str, Any], used_ids: set[str]) -> Part:
    def marked(make_mark: Any) -> list[str]:
        prefix = make_mark("")
        return [mark.removeprefix(prefix) for mark in cell.marks if mark.startswith(prefix)]

    id = next((id for id in marked(id_mark) if _OWN_ID.fullmatch(id) and id not in used_ids), None)
    used_ids.add(id or "")
    tags = [tag for tag in dict.fromkeys(marked(tag_mark)) if tag and "," not in tag]
    grade_id = next(iter(marked(nbgrader_mark)), None)
    kind = details.get("cell_type") if details.get("cell_type") in ("code", "raw") else "markdown"
    attachments = _mapping(details.get("attachments")) if kind == "markdown" else None
    return Part(cell.source, str(kind), attachments, id, tuple(tags), grade_id, cell.number)


def _without_fences(part: Part) -> list[Part]:
    """In Markdown, a fence with the language `otter` stands for one of otter's raw cells."""
    pieces = _OTTER_FENCE.split(part.source) if part.kind == "markdown" else [part.source]
    if len(pieces) == 1:
        return [part]
    return [
        Part(text.strip(), "raw" if index % 2 else "markdown", None if index % 2 else part.attachments)
        for index, text in enumerate(pieces)
        if text.strip()
    ]


def _saved_output(details: Mapping[str, Any]) -> str | None:
    outputs = [_mapping(output) for output in details.get("outputs") or ()]
    if not outputs and details.get("execution_count") is None:
        return None
    texts = []
    for output in outputs:
        if output.get("name") != "stderr":
            texts.append("".join(output.get("text") or _mapping(output.get("data")).get("text/plain") or ""))
    return "".join(texts)
