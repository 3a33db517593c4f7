"""Warns in a live notebook about what grading will lack. Nothing watches its cells run, so this reads their code."""

import os
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from checker.catalogue.course import Course
from checker.grading.grader import Grader
from checker.guest.surroundings.places import Places
from checker.judge.notebook_run import NotebookRun
from checker.records.file_names import NameIndex, is_address, path_in_address, plain_address
from checker.records.incident import Incident
from checker.syntax.reads import uses

_MAX_PATH_CHARACTERS = 2000


class LiveWarnings:
    """Each is given once: a notebook keeps the code of every run of a cell, even after the student has mended it."""

    def __init__(self) -> None:
        self._given: set[str] = set()
        self._incidents: dict[int, tuple[Incident, ...]] = {}  # by cell, for each cell that has been read
        self._written: set[str] = set()

    def new_ones(self, grader: Grader, run: NotebookRun, namespace: dict[str, Any]) -> list[str]:
        unread = [cell for cell in run.notebook.code if cell.number not in self._incidents]
        texts = _texts_in(namespace)
        for cell in unread:
            self._incidents[cell.number] = self._read(cell.source, texts, grader.course)
        new_run = replace(
            run,
            notebook=run.notebook.model_copy(update={"cells": tuple(unread)}),
            observation=run.observation.model_copy(update={"incidents": self._incidents}),
            student_files=[path.as_posix() for pattern in ("*.py", "*/__init__.py") for path in Path().glob(pattern)],
        )
        warnings = [warning for warning in grader.warnings(new_run, ()) if warning not in self._given]
        self._given.update(warnings)
        return warnings

    def _read(self, source: str, texts: dict[str, str], course: Course) -> tuple[Incident, ...]:
        found = list(uses(source, texts))
        self._written.update(use.path for use in found if use.is_written)
        incidents = (_incident_for(use.path, course) for use in found if use.path not in self._written)
        return tuple(filter(None, incidents))


def _texts_in(namespace: dict[str, Any]) -> dict[str, str]:
    paths = {name: thing for name, thing in namespace.items() if issubclass(type(thing), str | PurePath)}
    return {name: str(path) for name, path in paths.items() if len(str(path)) < _MAX_PATH_CHARACTERS}


def _incident_for(path: str, course: Course) -> Incident | None:
    index = NameIndex(course.supplied.content)
    if is_address(path):
        has_stand_in = plain_address(path) in map(plain_address, course.urls)
        is_answered = has_stand_in or len(index.matches(path_in_address(path))) == 1
        return None if is_answered else Incident(kind="network_used", subject=path)
    real = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111  # unlike pathlib, these take any text
    if len(index.matches(path)) == 1 or not os.path.isfile(real) or Places().is_system(real):  # noqa: PTH113
        return None
    is_beside_notebook = not PurePath(path).is_absolute() and Path(real).is_relative_to(Path.cwd())
    return Incident(kind="student_file_read" if is_beside_notebook else "outside_file_read", subject=path)
