"""Writes the starters, and knows which of them someone has edited since.

Each starter carries a stamp: a fingerprint of its cells as they were built. If the cells no longer match the stamp,
someone has edited them.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from checker.authoring.notebook_files import notebook_bytes
from checker.authoring.pictures import pictures_for_starter
from checker.catalogue.course import Course
from checker.disk.fingerprint import fingerprint
from checker.disk.saving import save, save_if_changed
from checker.errors import Unusable
from checker.records.course_layout import BUILT_STAMP, KEY, REFERENCES, STARTERS
from checker.starters.starter import starter_cells, starter_parts
from checker.submissions.notebooks import read_notebook
from checker.syntax import markers
from checker.syntax.flow import names_read_first
from checker.syntax.parsing import parse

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
