"""All the surroundings of one kernel."""

import ast
import builtins
import itertools
import os
import sys
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from checker.kernel.question import Question
from checker.kernel.surroundings.commands import Commands
from checker.kernel.surroundings.file_hooks import FileHooks
from checker.kernel.surroundings.incidents import IncidentLog
from checker.kernel.surroundings.modules import HANDLER, FailedImports, imitate_colab, imitate_otter_for, needs_colab
from checker.kernel.surroundings.network import Network
from checker.kernel.surroundings.paths import Paths, Places, StandIns, Twins, is_within

_OWN_PACKAGE = str(Path(__file__).parents[2])
_BOOKMARK = f"{__name__}_bookmark"  # in sys.modules, which keeps the order of loading


class Surroundings:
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

    def begin(self, box: Path, job: dict[str, Any]) -> None:
        """`job` holds the paths of the course's files and of the student's, the course's `urls`, and what to upload."""
        twins = Twins(str(box))
        self.stand_ins = StandIns(twins, job["course_files"], job["student_files"], self.log)
        self._files.paths = self._paths = Paths(twins, self.stand_ins, self.log)
        self.uploads = job["uploads"]
        self._network.begin(self.stand_ins, job["urls"], is_closed="CHECK_CONFINED" in os.environ)
        self._forget_modules_named_like([*job["course_files"], *job["student_files"]])

    def before_cell(self, code: str) -> None:
        self.stand_ins.take_exactly(())
        if "otter.py" not in self.stand_ins.course_files:
            imitate_otter_for(code)
        if needs_colab(code):
            imitate_colab(self.stand_ins, self.uploads, self.log)

    def before_question(self, question: Question, namespace: dict[str, Any]) -> None:
        is_test = question.kind == "test"  # it may read the course's files as any cell does
        written = [n.value for n in ast.walk(ast.parse(question.code)) if isinstance(n, ast.Constant) and not is_test]
        passed = [namespace.get(name) for name in question.arguments]
        self.stand_ins.take_exactly(str(path) for path in (*written, *passed) if issubclass(type(path), str | PurePath))

    def outside_files(self) -> list[str]:
        """The modules and files that the run has used, other than its own and those that are installed."""
        twins = self._paths.twins
        self.note_modules(twins.places)
        others = {file for file in self._module_files if not is_within(file, twins.box)}
        return sorted(others | self._paths.files_read_outside)

    def note_modules(self, places: Places) -> None:
        """Looks at those that were loaded since the last call. In a fork, a look at all would copy much memory."""
        installed = (*places.installation, _OWN_PACKAGE + os.sep)
        for name in list(itertools.takewhile(_BOOKMARK.__ne__, reversed(sys.modules))):
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if isinstance(file, str) and os.path.isabs(file) and not file.startswith(installed):
                self._module_files.add(file)
        sys.modules.pop(_BOOKMARK, None)
        sys.modules[_BOOKMARK] = sys.modules[__name__]

    def _forget_modules_named_like(self, files: list[str]) -> None:
        """A module beside the notebook comes before a library of that name, even one that was loaded early."""
        tops = {file.removesuffix(".py").removesuffix("/__init__") for file in files if file.endswith(".py")}
        tops -= sys.stdlib_module_names
        for name in [name for name in sys.modules if name.partition(".")[0] in tops] if tops else ():
            if name not in self._modules_of_kernel:
                del sys.modules[name]
