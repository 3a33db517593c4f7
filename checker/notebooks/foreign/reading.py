"""Reads a solution notebook's cells in order, and gives each to the reader of the tool that it belongs to."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from checker.errors import Unusable
from checker.notebooks import markers
from checker.notebooks.cells import Cell, EditableCell, id_mark, nbgrader_mark, tag_mark
from checker.notebooks.foreign import SolutionNotebook, otter
from checker.notebooks.foreign.nbgrader import NbgraderReader
from checker.notebooks.reading import read_notebook

# An id such as cell-7 is only a position, and means nothing in a later file.
_OWN_ID = re.compile(r"(?!cell-\d+$)[A-Za-z0-9_-]{1,64}")
_OTTER_FENCE = re.compile(r"^```otter[ \t]*\n(.*?)^```[ \t]*$", re.MULTILINE | re.DOTALL)


def read_assignment(path: Path, renamed_markers: Mapping[str, str] | None = None) -> SolutionNotebook:
    """Reads a solution notebook. `renamed_markers` gives the usual words for each marker that a course has changed."""
    cells = list(_read_cells(path, renamed_markers or {}))
    assignment = SolutionNotebook()
    otter_reader, nbgrader_reader = otter.OtterReader(assignment), NbgraderReader(assignment)
    try:
        for cell in filter(otter.clean, cells):
            if otter_reader.read(cell):
                continue
            if otter.is_surely_a_test(cell):
                nbgrader_reader.add_test(cell, otter.read_test(cell, len(assignment.cells)))
            else:
                _mark_model_answer(cell)
                nbgrader_reader.read(cell)
        otter_reader.end_question()
        for cell in assignment.cells:
            markers.regions(cell.source)  # to find markers that do not come in pairs
    except Unusable as error:
        raise Unusable(f"{path}, cell {cell.number}: {error}") from None
    for question in assignment.questions:
        if question.tests and question.points is None and not assignment.is_from_nbgrader:
            otter.share_points(question, None)
    return assignment


def _mark_model_answer(cell: EditableCell) -> None:
    """Makes a solution region of Markdown from a line with **SOLUTION** on."""
    if cell.is_code or markers.has_solution(cell.source):
        return
    if label := markers.MODEL_ANSWER.search(cell.source):
        start = cell.source.rfind("\n", 0, label.start()) + 1
        cell.source = cell.source[:start] + markers.as_solution(cell.source[start:])


def _read_cells(path: Path, renamed_markers: Mapping[str, str]) -> Iterator[EditableCell]:
    data = path.read_bytes()
    notebook = read_notebook(path.name, data)
    # A Cell keeps neither outputs nor attachments, so those come from the JSON. A script has none.
    json_cells = None if path.suffix == ".py" else json.loads(data).get("cells")
    used_ids: set[str | None] = set()
    for index, cell in enumerate(notebook.cells):
        details = json_cells[index] if json_cells else {}
        kind = "code" if cell.is_code else "raw" if details.get("cell_type") == "raw" else "markdown"
        id = next((id for id in _marked(cell, id_mark("")) if _OWN_ID.fullmatch(id) and id not in used_ids), None)
        used_ids.add(id)
        yield from _split_at_fences(
            EditableCell(
                source=_with_usual_markers(cell.source, renamed_markers),
                kind=kind,
                attachments=_mapping(details.get("attachments")) if kind == "markdown" else None,
                id=id,
                tags=tuple(tag for tag in dict.fromkeys(_marked(cell, tag_mark(""))) if tag and "," not in tag),
                grade_id=next(_marked(cell, nbgrader_mark("")), None),
                number=cell.number,
                nbgrader=_mapping(_mapping(details.get("metadata")).get("nbgrader")),
                saved_output=_saved_output(details),
            )
        )


def _marked(cell: Cell, prefix: str) -> Iterator[str]:
    """The cell's marks of one kind, such as its tags, without their prefix."""
    return (mark.removeprefix(prefix) for mark in cell.marks if mark.startswith(prefix))


def _with_usual_markers(text: str, renamed: Mapping[str, str]) -> str:
    # In one pass and the longest first, since one marker may contain another.
    pattern = "|".join(map(re.escape, sorted(renamed, key=len, reverse=True)))
    return re.sub(pattern, lambda own: f"# {renamed[own[0]]}", text) if renamed else text


def _split_at_fences(cell: EditableCell) -> Iterator[EditableCell]:
    """Makes a raw cell of each fence in Markdown that has the language `otter`, as otter does."""
    pieces = _OTTER_FENCE.split(cell.source) if cell.kind == "markdown" else [cell.source]
    if len(pieces) == 1:
        yield cell
        return
    for index, text in enumerate(map(str.strip, pieces)):
        piece = replace(cell, source=text, id=None, tags=(), grade_id=None)
        if text:
            yield replace(piece, kind="raw", attachments=None) if index % 2 else piece


def _saved_output(details: Mapping[str, Any]) -> str | None:
    """The text that the cell printed or showed, or None if it was saved without having run."""
    outputs = [_mapping(output) for output in details.get("outputs") or ()]
    if not outputs and details.get("execution_count") is None:
        return None
    texts = []
    for output in outputs:
        if output.get("name") != "stderr":
            texts.append("".join(output.get("text") or _mapping(output.get("data")).get("text/plain") or ""))
    return "".join(texts)


def _mapping(raw: object) -> dict[str, Any]:
    return raw if isinstance(raw, dict) else {}
