"""The file that a notebook's cells make."""

from collections.abc import Sequence
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from checker.records import cell_marks
from checker.records.course_layout import BUILT_STAMP
from checker.records.part import Part


def notebook_bytes(name: str, parts: Sequence[Part], stamp: str | None = None) -> bytes:
    """A notebook file with these cells: a script with `# %%` lines if the name ends in .py, otherwise JSON."""
    cells = [_cell(part, number) for number, part in enumerate(parts, 1)]
    metadata: dict[str, object] = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    if stamp:
        metadata[BUILT_STAMP] = stamp
    document = v4.new_notebook(cells=cells, metadata=metadata)
    if name.endswith(".py"):
        import jupytext

        document.metadata["jupytext"] = {"notebook_metadata_filter": BUILT_STAMP}
        return str(jupytext.writes(document, fmt="py:percent")).encode()
    return f"{nbformat.writes(document)}\n".encode()


def _cell(part: Part, number: int) -> NotebookNode:
    makers: dict[str, Any] = {"code": v4.new_code_cell, "raw": v4.new_raw_cell}
    make_cell = makers.get(part.kind, v4.new_markdown_cell)
    cell: NotebookNode = make_cell(part.source, id=part.id or f"cell-{number}")
    if part.tags:
        cell.metadata["tags"] = list(part.tags)
    if cell_marks.READ_ONLY in part.tags:
        cell.metadata["editable"] = False
    if part.grade_id:
        cell.metadata["nbgrader"] = {"grade_id": part.grade_id}
    if part.attachments:
        cell["attachments"] = part.attachments
    return cell
