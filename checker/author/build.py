"""`check build`: writes the starters, and knows which of them someone has edited since.

Each starter carries a stamp: a fingerprint of its cells as they were built. If the cells no longer match the stamp,
someone has edited them.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode, v4

from checker.catalogue.course import Course
from checker.catalogue.starters import handed_out_cells, starter_cells
from checker.errors import Unusable
from checker.files import fingerprint, save, save_if_changed
from checker.notebooks import markers
from checker.notebooks.cells import READ_ONLY, EditableCell
from checker.notebooks.file_names import BUILT_STAMP, REFERENCES, STARTERS
from checker.notebooks.names import names_read_first
from checker.notebooks.parsing import parse
from checker.notebooks.reading import read_notebook

_LINK = re.compile(r"""\]\(<?([^)\n"]{1,300}?)>?(?:\s+["'].*?)?\)|\b(?:src|href)\s*=\s*["']?([^"'>\n]{1,300})""")
_STORED_STAMP = re.compile(rf'{BUILT_STAMP}"?: "?(\w+)'.encode())  # in a notebook's JSON, or a script's YAML header


def build_starters(course: Course, force: bool = False) -> tuple[list[str], list[str]]:
    """Writes the starters, and returns which were written and which were left alone because they were edited."""
    require_sources(course)
    starters = {notebook: built_starter(course, notebook) for notebook in course.catalogue.notebooks}
    edited = [notebook for notebook in starters if not force and is_edited(course.starter(notebook))]
    written = [notebook for notebook in starters if notebook not in edited]
    for notebook in written:
        save(course.starter(notebook), starters[notebook])
        for name, picture in pictures_for_starter(course, notebook, starters[notebook]).items():
            save_if_changed(course.root / name, picture)
    return written, edited


def unmarked_uses(course: Course) -> Iterator[str]:
    """Yields a note on each reference without markers whose given cells use an answer. Those may be solutions too."""
    for notebook in course.catalogue.notebooks:
        cells = starter_cells(course, notebook)
        if any(markers.has_solution(cell.solution) for cell in cells if cell.content.number):
            continue
        answers: set[str] = set()
        uses = []
        for cell in cells:
            answers.update(name for exercise in cell.exercises for name in exercise.variables)
            used = [name for name in names_read_first([parse(cell.solution)]) if name in answers]
            if used and cell.content.is_code and not cell.exercises:
                uses.append(f"cell {cell.content.number} ({', '.join(used)})")
        if uses:
            advice = "Students get them as they are. If one is a solution, put solution markers around it."
            yield f"Note: In {REFERENCES}/{notebook}, these unmarked cells use an answer: {', '.join(uses)}. {advice}"


def require_sources(course: Course) -> None:
    """Refuses a release, for a command that needs the author's own folder."""
    if course.is_release:
        raise Unusable(f"{course.root} is a release: it has no solutions. Use the instructor's folder.")


def built_starter(course: Course, notebook: str) -> bytes:
    """The file that `check build` would write, with its stamp."""
    cells = handed_out_cells(course, notebook)
    unstamped = notebook_bytes(notebook, cells)
    return notebook_bytes(notebook, cells, stamp=_stamp(notebook, unstamped))


def current_starter(course: Course, notebook: str) -> bytes:
    """What students would get: the instructor's edited starter, or else a fresh build."""
    path = course.starter(notebook)
    return path.read_bytes() if is_edited(path) else built_starter(course, notebook)


def is_edited(path: Path) -> bool:
    """Whether the starter's cells differ from what was built. A file that cannot be read counts as edited."""
    if not path.exists():
        return False
    data = path.read_bytes()
    try:
        stamp = _stamp(path.name, data)
    except Unusable:
        return True
    return stamp.encode() not in _STORED_STAMP.findall(data)


def is_stale(course: Course, notebook: str) -> bool:
    """Whether the starter is missing, or `check build` would now give it other cells."""
    path = course.starter(notebook)
    if not path.exists():
        return True
    return _stamp(notebook, path.read_bytes()) != _stamp(notebook, current_starter(course, notebook))


def _stamp(name: str, data: bytes) -> str:
    """A fingerprint of the cells' text. Outputs are left out, so that running a notebook is not editing it."""
    return fingerprint(*(cell.source for cell in read_notebook(name, data).cells))


def notebook_bytes(name: str, cells: Sequence[EditableCell], stamp: str | None = None) -> bytes:
    """A notebook file with these cells: a script with `# %%` lines if the name ends in .py, otherwise JSON."""
    nodes = [_json_cell(cell, number) for number, cell in enumerate(cells, 1)]
    metadata: dict[str, object] = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    if stamp:
        metadata[BUILT_STAMP] = stamp
    document = v4.new_notebook(cells=nodes, metadata=metadata)
    if name.endswith(".py"):
        import jupytext

        document.metadata["jupytext"] = {"notebook_metadata_filter": BUILT_STAMP}
        return str(jupytext.writes(document, fmt="py:percent")).encode()
    return f"{nbformat.writes(document)}\n".encode()


def _json_cell(cell: EditableCell, number: int) -> NotebookNode:
    makers: dict[str, Any] = {"code": v4.new_code_cell, "raw": v4.new_raw_cell}
    make_cell = makers.get(cell.kind, v4.new_markdown_cell)
    node: NotebookNode = make_cell(cell.source, id=cell.id or f"cell-{number}")
    if cell.tags:
        node.metadata["tags"] = list(cell.tags)
    if READ_ONLY in cell.tags:
        node.metadata["editable"] = False
    if cell.grade_id:
        node.metadata["nbgrader"] = {"grade_id": cell.grade_id}
    if cell.attachments:
        node["attachments"] = cell.attachments
    return node


def pictures_for_starter(course: Course, notebook: str, starter: bytes) -> dict[str, bytes]:
    """The files that the starter links to, from beside it or beside the reference, by their path in the course."""
    markdown = "\n".join(cell.source for cell in read_notebook(notebook, starter).cells if not cell.is_code)
    below = PurePosixPath(notebook).parent
    linked = linked_files(markdown, course.root / STARTERS / below)
    linked |= linked_files(markdown, course.root / REFERENCES / below)
    return {f"{STARTERS / below / name}": path.read_bytes() for name, path in linked.items()}


def linked_files(markdown: str, folder: Path) -> dict[str, Path]:
    """The folder's files that the Markdown links to, by path. Never a notebook or a script, which may be a solution."""
    paths = (PurePosixPath(unquote(plain or in_html).strip()) for plain, in_html in _LINK.findall(markdown))
    inside = (path for path in paths if not path.is_absolute() and ".." not in path.parts)
    files = {str(path): folder / path for path in inside if path.suffix not in (".ipynb", ".py")}
    return {name: path for name, path in files.items() if os.path.isfile(path)}  # noqa: PTH113
