"""The cells of a notebook that is being put together, and the file that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from checker.records.course_layout import BUILT_STAMP


@dataclass
class Part:
    """One cell, without outputs."""

    source: str
    kind: str = "code"  # or "markdown", or "raw"
    attachments: dict[str, Any] | None = None  # pictures pasted into Markdown

    @property
    def is_code(self) -> bool:
        return self.kind == "code"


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
    cell: NotebookNode = make_cell(part.source, id=f"cell-{number}")
    if part.attachments:
        cell["attachments"] = part.attachments
    return cell
