"""Writes the starters, and knows which of them someone has edited since.

Each starter carries a stamp: a fingerprint of its cells as they were built. If the cells no longer match the stamp,
someone has edited them.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from checker.authoring.parts import notebook_bytes
from checker.authoring.starter import starter_parts
from checker.catalogue.course import Course
from checker.disk.fingerprint import fingerprint
from checker.disk.saving import save
from checker.errors import Unusable
from checker.records.course_layout import BUILT_STAMP, KEY, STARTERS
from checker.submissions.notebooks import read_notebook

_STORED_STAMP = re.compile(rf'{BUILT_STAMP}"?: "?(\w+)'.encode())  # in a notebook's JSON, or a script's YAML header


def build_starters(course: Course, force: bool) -> Iterator[str]:
    """Write each starter, and yield a line that says so. An edited one is replaced only with `force`."""
    require_sources(course)
    starters = {notebook: built_starter(course, notebook) for notebook in course.catalogue.notebooks}
    edited = [notebook for notebook in starters if not force and is_edited(course.starter(notebook))]
    for notebook, content in starters.items():
        if notebook not in edited:
            save(course.starter(notebook), content)
            yield f"Wrote {STARTERS}/{notebook}."
    if edited:
        problems = [f"{STARTERS}/{name} was edited, so it is left alone. --force replaces it." for name in edited]
        raise Unusable(*problems)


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
