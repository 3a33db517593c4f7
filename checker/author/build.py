"""Writes the starters, and knows which of them someone has edited since.

Each starter carries a stamp: a fingerprint of its cells as they were built. If the cells no longer match the stamp,
someone has edited them.

The file that a notebook's cells make.

The pictures and other files that a notebook's Markdown links to.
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
from checker.catalogue.starters import starter_cells, starter_parts
from checker.errors import Unusable
from checker.files import fingerprint, save, save_if_changed
from checker.notebooks import markers
from checker.notebooks.cells import READ_ONLY, Part
from checker.notebooks.course_folder import BUILT_STAMP, KEY, REFERENCES, STARTERS
from checker.notebooks.names import names_read_first
from checker.notebooks.parsing import parse
from checker.notebooks.reading import read_notebook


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
    if READ_ONLY in part.tags:
        cell.metadata["editable"] = False
    if part.grade_id:
        cell.metadata["nbgrader"] = {"grade_id": part.grade_id}
    if part.attachments:
        cell["attachments"] = part.attachments
    return cell


_LINK = re.compile(r"""\]\(<?([^)\n"]{1,300}?)>?(?:\s+["'].*?)?\)|\b(?:src|href)\s*=\s*["']?([^"'>\n]{1,300})""")


def linked_files(markdown: str, folder: Path) -> dict[str, Path]:
    """Those in the folder, by their path from it. A notebook or a script there may hold solutions, and is left out."""
    paths = (PurePosixPath(unquote(plain or in_html).strip()) for plain, in_html in _LINK.findall(markdown))
    inside = (path for path in paths if not path.is_absolute() and ".." not in path.parts)
    files = {str(path): folder / path for path in inside if path.suffix not in (".ipynb", ".py")}
    return {name: path for name, path in files.items() if os.path.isfile(path)}  # noqa: PTH113


def pictures_for_starter(course: Course, notebook: str, starter: bytes) -> dict[str, bytes]:
    """By their path in the course. Only what the starter links to is taken from beside the reference."""
    markdown = "\n".join(cell.source for cell in read_notebook(notebook, starter).cells if not cell.is_code)
    below = PurePosixPath(notebook).parent
    linked = linked_files(markdown, course.root / STARTERS / below) | linked_files(
        markdown, course.root / REFERENCES / below
    )
    return {f"{STARTERS / below / name}": path.read_bytes() for name, path in linked.items()}


_STORED_STAMP = re.compile(rf'{BUILT_STAMP}"?: "?(\w+)'.encode())  # in a notebook's JSON, or a script's YAML header


def build_starters(course: Course, force: bool) -> Iterator[str]:
    """Write each starter, and yield a line that says so. An edited one is replaced only with `force`."""
    require_sources(course)
    starters = {notebook: built_starter(course, notebook) for notebook in course.catalogue.notebooks}
    edited = [notebook for notebook in starters if not force and is_edited(course.starter(notebook))]
    for notebook, content in starters.items():
        if notebook not in edited:
            save(course.starter(notebook), content)
            for name, picture in pictures_for_starter(course, notebook, content).items():
                save_if_changed(course.root / name, picture)
            yield f"Wrote {STARTERS}/{notebook}."
    yield from unmarked_uses(course)
    if edited:
        problems = [f"{STARTERS}/{name} was edited, so it is left alone. --force replaces it." for name in edited]
        raise Unusable(*problems)


def unmarked_uses(course: Course) -> Iterator[str]:
    """A cell that goes on from an answer may be a solution too. An author who marks solutions has already said."""
    for notebook in course.catalogue.notebooks:
        cells = starter_cells(course, notebook)
        if any(markers.has_solution(cell.solution) for cell in cells if cell.part.number):
            continue
        answers: set[str] = set()
        uses = []
        for cell in cells:
            answers.update(name for exercise in cell.exercises for name in exercise.variables)
            used = [name for name in names_read_first([parse(cell.solution)]) if name in answers]
            if used and cell.part.is_code and not cell.exercises:
                uses.append(f"cell {cell.part.number} ({', '.join(used)})")
        if uses:
            advice = "Students get them as they are. If one is a solution, put solution markers around it."
            yield f"Note: In {REFERENCES}/{notebook}, these unmarked cells use an answer: {', '.join(uses)}. {advice}"


def require_sources(course: Course) -> None:
    if course.is_release:
        raise Unusable(f"{course.root} is a release: it has {KEY} and no solutions. Use the instructor's folder.")


def built_starter(course: Course, notebook: str) -> bytes:
    """The file that `check build` would write, with its stamp."""
    parts = starter_parts(course, notebook)
    unstamped = notebook_bytes(notebook, parts)
    return notebook_bytes(notebook, parts, stamp=_stamp(notebook, unstamped))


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
