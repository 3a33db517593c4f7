"""Lets a notebook run here as it did where it was written, without opening the sandbox any further.

A path or an address that names one of the course's files gives that file. What the notebook writes stays in its
folder. Nothing is installed. All of this is a convenience and no guard, since the notebook can undo it.
"""

import builtins
import contextlib
import importlib
import itertools
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any

from checker.kernel.cells import IncidentLog
from checker.kernel.question import Question
from checker.kernel.surroundings.commands import Commands
from checker.kernel.surroundings.file_hooks import FileHooks
from checker.kernel.surroundings.modules import HANDLER, FailedImports, imitate_colab, imitate_otter_for, needs_colab
from checker.kernel.surroundings.network import Network
from checker.kernel.surroundings.paths import Box, CourseFiles, Paths, SystemFolders, is_within

_OWN_PACKAGE = str(Path(__file__).parents[2])
_BOOKMARK = f"{__name__}_bookmark"  # in sys.modules, which keeps the order of loading


class Surroundings:
    """All the hooks of one kernel."""

    def __init__(self, fail_cell: Callable[[ImportError], None]) -> None:
        """This installs the hooks, so make it before any library is loaded. They idle until `begin`."""
        self.log = IncidentLog()
        self._files = FileHooks()
        self._network = Network(self.log)
        self.commands = Commands(self._files, self._network, self.log)
        self.failed_imports = FailedImports(self.log, fail_cell)
        self._files.install()
        self._network.install()
        self.commands.install()
        setattr(builtins, HANDLER, self.failed_imports.note)
        self._modules_of_kernel = frozenset(sys.modules)
        self._module_files: set[str] = set()  # of those that are not installed

    def begin(self, folder: Path, job: dict[str, Any]) -> None:
        """Turns the hooks on. `job` holds the course's files and the student's, its `urls`, and what to upload."""
        box = Box(str(folder))
        self.course_files = CourseFiles(box, job["course_files"], job["student_files"], self.log)
        self._files.paths = self._paths = Paths(box, self.course_files, self.log)
        self.uploads = job["uploads"]
        self._network.begin(self.course_files, job["urls"], is_closed="CHECK_CONFINED" in os.environ)
        self._forget_modules_named_like([*job["course_files"], *job["student_files"]])

    def before_cell(self, code: str) -> None:
        """Imitates otter or Colab, if the cell imports them."""
        self.course_files.take_exactly(())
        if "otter.py" not in self.course_files.names:
            imitate_otter_for(code)
        if needs_colab(code):
            imitate_colab(self.course_files, self.uploads, self.log)

    def before_question(self, question: Question, namespace: dict[str, Any]) -> None:
        """Has the paths that the author's call names mean just what they say."""
        arguments = [*question.literals, *map(namespace.get, question.arguments)]
        self.course_files.take_exactly(str(path) for path in arguments if issubclass(type(path), str | PurePath))

    @contextlib.contextmanager
    def further_files(self, folder: Path, names: list[str]) -> Iterator[None]:
        """Makes the folder's files the course's for the block. They are gone after it, and the folder too."""
        before, work = self.course_files.names, Path(self._paths.box.work)
        with self._without_hooks():
            new_folders = {parent for name in names for parent in (work / name).parents if not parent.exists()}
            for name in names:
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                _swap(folder / name, work / name)
            self.course_files.set_names([*before, *names])
            self._forget_modules_named_like(names)
            importlib.invalidate_caches()
        wrote_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # a module's would stay behind
        try:
            yield
        finally:
            sys.dont_write_bytecode = wrote_none
            with self._without_hooks():
                self.course_files.set_names(before)
                for name in names:
                    with contextlib.suppress(OSError):  # on Windows, a file that was left open cannot be moved
                        _swap(folder / name, work / name)
                for each in (folder, *new_folders):
                    shutil.rmtree(each, ignore_errors=True)

    @contextlib.contextmanager
    def _without_hooks(self) -> Iterator[None]:
        self._files.paths = None
        try:
            yield
        finally:
            self._files.paths = self._paths

    def outside_files(self) -> list[str]:
        """The modules and files that the run has used, other than its own and those that are installed."""
        box = self._paths.box
        self.note_modules(box.places)
        others = {file for file in self._module_files if not is_within(file, box.root)}
        return sorted(others | self._paths.files_read_outside)

    def note_modules(self, places: SystemFolders) -> None:
        """Notes the files of the modules loaded since the last call. In a fork, a look at all would copy memory."""
        installed = (*places.installation, _OWN_PACKAGE + os.sep)
        for name in list(itertools.takewhile(_BOOKMARK.__ne__, reversed(sys.modules))):
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if isinstance(file, str) and os.path.isabs(file) and not file.startswith(installed):
                self._module_files.add(file)
        sys.modules.pop(_BOOKMARK, None)
        sys.modules[_BOOKMARK] = sys.modules[__name__]

    def _forget_modules_named_like(self, files: list[str]) -> None:
        """Lets a module beside the notebook come before a library of that name, even one that was loaded early."""
        tops = {file.removesuffix(".py").removesuffix("/__init__") for file in files if file.endswith(".py")}
        tops -= sys.stdlib_module_names
        for name in [name for name in sys.modules if name.partition(".")[0] in tops] if tops else ():
            if name not in self._modules_of_kernel:
                del sys.modules[name]


def _swap(one: Path, other: Path) -> None:
    """Exchanges two files, of which either may be absent. So a file of the student's own comes back."""
    spare = one.with_name(f"{one.name}.spare")
    for source, target in ((other, spare), (one, other), (spare, one)):
        if os.path.lexists(source):
            source.replace(target)
