"""Warns in a live notebook about what grading will lack. Nothing watches its cells run, so this reads their code.

Has a live notebook read the course's text files as UTF-8, as grading does. Windows would take another encoding.
"""

import builtins
import codecs
import io
import locale
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from checker.catalogue.course import Course
from checker.grade.grader import Grader
from checker.judge.notebook_run import NotebookRun
from checker.kernel.observation import Incident
from checker.kernel.surroundings.file_hooks import replace_function
from checker.kernel.surroundings.paths import Places
from checker.notebooks.file_names import NameIndex, is_address, path_in_address, plain_address
from checker.notebooks.needs import uses
from checker.student.live.history import History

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


_ENCODING_POSITION = 3  # among the arguments of `open`


def differs_from_grading() -> bool:
    return codecs.lookup(locale.getpreferredencoding(do_setlocale=False)).name != "utf-8"


class LiveEncoding:
    def __init__(self, shell: Any) -> None:
        self._index = NameIndex(())
        self._since = getattr(shell, "execution_count", 0)
        io.open = replace_function("builtins", "open", self._open)
        if shell and "open" in shell.user_ns_hidden:  # IPython gives notebooks an `open` of its own
            shell.user_ns["open"] = shell.user_ns_hidden["open"] = builtins.open

    def apply_to(self, course: Course) -> None:
        self._course, self._index = course, NameIndex(course.supplied_paths())

    def _open(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        arguments = dict(zip(("file", "mode", "buffering", "encoding"), args, strict=False)) | kwargs
        path, is_text = arguments.get("file"), "b" not in str(arguments.get("mode"))
        is_by_default = is_text and arguments.get("encoding") in (None, "locale")  # pathlib says "locale"
        if not (is_by_default and isinstance(path, str | os.PathLike) and self._index.matches(os.fsdecode(path))):
            return function(*args, **kwargs)
        if len(args) > _ENCODING_POSITION:
            return function(*args[:_ENCODING_POSITION], "utf-8", *args[_ENCODING_POSITION + 1 :], **kwargs)
        return function(*args, **kwargs | {"encoding": "utf-8"})

    def notes(self, history: History) -> Iterable[str]:
        """About the cells that read such a file before this was made."""
        earlier = [run for run in history.current if run.count < self._since and "encoding" not in run.source]
        for run in (run for run in earlier if any(word in run.source for word in ("open(", "read_text", "txt("))):
            for name, data in self._course.supplied.content.items():
                if name.rpartition("/")[2] in run.source and not data.isascii():
                    yield (
                        f"cell {run.count} read {name} in this computer's encoding, which spoils letters with accents. "
                        "From now on it is read as UTF-8, so run that cell and the later ones again."
                    )
