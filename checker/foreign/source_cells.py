"""The cells of a solution notebook, with the metadata and the saved outputs that other tools go by."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from checker.records import cell_marks
from checker.records.notebook import Cell
from checker.records.part import Part
from checker.submissions.notebooks import read_notebook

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

    id = next((id for id in marked(cell_marks.id_mark) if _OWN_ID.fullmatch(id) and id not in used_ids), None)
    used_ids.add(id or "")
    tags = [tag for tag in dict.fromkeys(marked(cell_marks.tag_mark)) if tag and "," not in tag]
    grade_id = next(iter(marked(cell_marks.nbgrader_mark)), None)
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
