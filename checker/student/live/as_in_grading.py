"""Makes a live notebook behave as it will in grading, with the same seeds and encoding, and warns where it cannot."""

import builtins
import codecs
import io
import locale
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from checker.catalogue.course import Course
from checker.catalogue.shape import Catalogue
from checker.grade.grader import Grader
from checker.judge.notebook_run import NotebookRun
from checker.kernel.observation import Incident
from checker.kernel.question import Question
from checker.kernel.seeding import Seeder
from checker.kernel.surroundings.file_hooks import replace_function
from checker.kernel.surroundings.paths import SystemFolders
from checker.notebooks.file_names import NameIndex, is_address, path_in_address, plain_address
from checker.notebooks.names import alters
from checker.notebooks.needs import uses
from checker.student.live.history import History
from checker.student.live.jupyter import shell

_MAX_PATH_CHARACTERS = 2000
_ENCODING_POSITION = 3  # among the arguments of `open`


class LiveSeeds:
    """Seeds the random generators before each cell and each call, if the course has a seed."""

    def __init__(self) -> None:
        self._catalogue: Catalogue | None = None
        self._seeder = Seeder()
        if shell():
            shell().events.register("pre_run_cell", self._before_cell)

    def apply_to(self, course: Course) -> None:
        self._catalogue, self._seeder = course.catalogue, Seeder(course.catalogue.seed_variable)

    def before_call(self, call: Question, namespace: dict[str, Any]) -> None:
        if self._catalogue and shell():
            self._seeder.begin(self._catalogue.seed if call.seed is None else call.seed, namespace)

    def _before_cell(self, cell: Any) -> None:
        if self._catalogue:
            seeded = (exercise for exercise in self._catalogue.exercises if exercise.seed is not None)
            seeds = (exercise.seed for exercise in seeded if alters(cell.raw_cell, exercise.variables))
            self._seeder.begin(next(seeds, self._catalogue.seed), shell().user_ns)


class LiveEncoding:
    """Has `open` read the course's text files as UTF-8, where Python would take another encoding, as on Windows."""

    def __init__(self) -> None:
        self._index = NameIndex(())
        self._since = 0  # the first run that reads them as UTF-8
        if codecs.lookup(locale.getpreferredencoding(do_setlocale=False)).name == "utf-8":
            return
        self._since = getattr(shell(), "execution_count", 0)
        io.open = replace_function("builtins", "open", self._open)
        if shell() and "open" in shell().user_ns_hidden:  # IPython gives notebooks an `open` of its own
            shell().user_ns["open"] = shell().user_ns_hidden["open"] = builtins.open

    def apply_to(self, course: Course) -> None:
        self._index = NameIndex(course.supplied_paths())

    def notes(self, course: Course, history: History) -> list[str]:
        """A note for each cell that read a file with accents before this was in force."""
        notes = []
        for run in history.current:
            reads_text = any(word in run.source for word in ("open(", "read_text", "txt("))
            if run.count >= self._since or not reads_text or "encoding" in run.source:
                continue
            for name, data in course.supplied.content.items():
                if name.rpartition("/")[2] in run.source and not data.isascii():
                    notes.append(
                        f"cell {run.count} read {name} in this computer's encoding, which spoils letters with accents. "
                        "From now on it is read as UTF-8, so run that cell and the later ones again."
                    )
        return notes

    def _open(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        arguments = dict(zip(("file", "mode", "buffering", "encoding"), args, strict=False)) | kwargs
        path, is_text = arguments.get("file"), "b" not in str(arguments.get("mode"))
        is_by_default = is_text and arguments.get("encoding") in (None, "locale")  # pathlib says "locale"
        if not (is_by_default and isinstance(path, str | os.PathLike) and self._index.matches(os.fsdecode(path))):
            return function(*args, **kwargs)
        if len(args) > _ENCODING_POSITION:
            return function(*args[:_ENCODING_POSITION], "utf-8", *args[_ENCODING_POSITION + 1 :], **kwargs)
        return function(*args, **kwargs | {"encoding": "utf-8"})


class LiveWarnings:
    """Warns of files, addresses and libraries that grading will lack. It finds them by reading the cells' code."""

    def __init__(self) -> None:
        self._given: set[str] = set()
        self._incidents: dict[int, tuple[Incident, ...]] = {}  # by cell, for each cell that has been read
        self._written: set[str] = set()  # the paths that the notebook writes

    def new_ones(self, grader: Grader, run: NotebookRun, namespace: dict[str, Any]) -> list[str]:
        """The warnings that no check has given yet. Code that the student has mended may stay in the history."""
        unread = [cell for cell in run.notebook.code if cell.number not in self._incidents]
        texts = {name: str(thing) for name, thing in namespace.items() if issubclass(type(thing), str | PurePath)}
        paths = {name: text for name, text in texts.items() if len(text) < _MAX_PATH_CHARACTERS}
        for cell in unread:
            found = list(uses(cell.source, paths))
            self._written.update(use.path for use in found if use.is_written)
            incidents = (incident_for(use.path, grader.course) for use in found if use.path not in self._written)
            self._incidents[cell.number] = tuple(filter(None, incidents))

        new_run = replace(
            run,
            notebook=run.notebook.model_copy(update={"cells": tuple(unread)}),
            observation=run.observation.model_copy(update={"incidents": self._incidents}),
            student_files=[path.as_posix() for pattern in ("*.py", "*/__init__.py") for path in Path().glob(pattern)],
        )
        warnings = [warning for warning in grader.warnings(new_run, ()) if warning not in self._given]
        self._given.update(warnings)
        return warnings


def incident_for(path: str, course: Course) -> Incident | None:
    """What grading would record if the notebook read this path or address, or None if it would be there."""
    index = NameIndex(course.supplied.content)
    if is_address(path):
        has_stand_in = plain_address(path) in map(plain_address, course.urls)
        is_answered = has_stand_in or len(index.matches(path_in_address(path))) == 1
        return None if is_answered else Incident(kind="network_used", subject=path)
    real = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111  # unlike pathlib, these take any text
    if len(index.matches(path)) == 1 or not os.path.isfile(real) or SystemFolders().is_system(real):  # noqa: PTH113
        return None
    is_beside_notebook = not PurePath(path).is_absolute() and Path(real).is_relative_to(Path.cwd())
    return Incident(kind="student_file_read" if is_beside_notebook else "outside_file_read", subject=path)
