"""Writes the starters, and knows which of them someone has edited since."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from checker.authoring.foreign import Part
from checker.authoring.starter import starter_parts
from checker.catalogue.course import Course
from checker.disk.fingerprint import fingerprint
from checker.disk.saving import save
from checker.errors import Unusable
from checker.records.course_layout import KEY, STARTERS
from checker.submissions.notebooks import read_notebook

_STAMP = re.compile(rb'check_built"?: "?(\w+)')


def notebook_bytes(name: str, parts: Sequence[Part], stamp: str | None = None) -> bytes:
    makers: dict[str, Any] = {"code": v4.new_code_cell, "raw": v4.new_raw_cell}
    cells = [makers.get(p.kind, v4.new_markdown_cell)(p.source, id=f"cell-{n}") for n, p in enumerate(parts, 1)]
    for cell, part in zip(cells, parts, strict=True):
        if part.attachments:
            cell["attachments"] = part.attachments
    metadata: dict[str, object] = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    document = v4.new_notebook(cells=cells, metadata=metadata | ({"check_built": stamp} if stamp else {}))
    if name.endswith(".py"):
        import jupytext

        document.metadata["jupytext"] = {"notebook_metadata_filter": "check_built"}
        return str(jupytext.writes(document, fmt="py:percent")).encode()
    return f"{nbformat.writes(document)}\n".encode()


def _stamp(name: str, data: bytes) -> str:
    """Of the cells' text alone: running a notebook is not editing it."""
    return fingerprint(*(cell.source for cell in read_notebook(name, data).cells))


def built_starter(course: Course, notebook: str) -> bytes:
    parts = starter_parts(course, notebook)
    return notebook_bytes(notebook, parts, _stamp(notebook, notebook_bytes(notebook, parts)))


def is_edited(path: Path) -> bool:
    if not path.exists():
        return False
    data = path.read_bytes()
    try:
        return _stamp(path.name, data).encode() not in _STAMP.findall(data)
    except Unusable:
        return True


def current_starter(course: Course, notebook: str) -> bytes:
    """What students would get: the instructor's own edit, or else a fresh build."""
    path = course.starter(notebook)
    return path.read_bytes() if is_edited(path) else built_starter(course, notebook)


def is_stale(course: Course, notebook: str) -> bool:
    path = course.starter(notebook)
    return not path.exists() or _stamp(notebook, path.read_bytes()) != _stamp(
        notebook, current_starter(course, notebook)
    )


def require_sources(course: Course) -> None:
    if course.is_release:
        raise Unusable(f"{course.root} is a release: it has {KEY} and no solutions. Use the instructor's folder.")


def build_starters(course: Course, force: bool) -> Iterator[str]:
    require_sources(course)
    starters = {notebook: built_starter(course, notebook) for notebook in course.catalogue.notebooks}
    edited = [] if force else [notebook for notebook in starters if is_edited(course.starter(notebook))]
    for notebook in (notebook for notebook in starters if notebook not in edited):
        save(course.starter(notebook), starters[notebook])
        yield f"Wrote {STARTERS}/{notebook}."
    if edited:
        raise Unusable(*(f"{STARTERS}/{n} was edited, so it is left alone. --force replaces it." for n in edited))
