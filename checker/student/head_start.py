"""Lets a student's kernel load its libraries while the grader is still loading itself.

It is a file of its own so that it can run before checking.py is imported, which takes a fifth of a second.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from checker.catalogue.course import Course
from checker.catalogue.shape import by_notebook
from checker.grade.libraries import libraries
from checker.notebooks.reading import MAX_BYTES

_IMPORTED = re.compile(rb"(?:import|from) ([\w.]+)")


def libraries_to_load(course: Course, ids: Sequence[str], work: Path | None) -> list[str]:
    """The solution's libraries that the student's files mention too. A glance will do, as a miss is harmless."""
    if course.catalogue.server:
        return []
    notebooks = list(by_notebook(course.exercises(ids)))
    files = [work] if work else [course.starter(notebook) for notebook in notebooks]
    readable = (file for file in files if file.is_file() and file.stat().st_size <= MAX_BYTES)
    mentioned = {name.decode() for file in readable for name in _IMPORTED.findall(file.read_bytes())}
    return [module for module in libraries(course, notebooks) if module in mentioned]
