"""IPython for a run that nobody watches: it shows nothing and waits for nobody."""

import builtins
import contextlib
import os
import pdb
import re
import subprocess
import sys
from typing import Any

from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core import debugger
from typing_extensions import override

from checker.kernel.cells import CellOutputs
from checker.kernel.steps.models import ModelFollower
from checker.kernel.surroundings import Surroundings
from checker.notebooks.parsing import without_language

_PERHAPS_MAGIC = re.compile(r"^[ \t]*([%!?,;/]|>>>|In \[)|=[\s\\]*[%!]|\?[ \t]*$", re.MULTILINE)
_BACKEND_CHOICE = re.compile(r"\b(matplotlib|mpl)\.use\(|\.switch_backend\(")


class HeadlessShell(ZMQInteractiveShell):
    """Runs cells, keeps each one's first error in place of showing it, and gives them the course's surroundings."""

    error: BaseException | None = None  # the first one in the current cell
    surroundings: Surroundings
    models: ModelFollower
    outputs: CellOutputs | None = None  # of the current cell, if a question needs them

    def go_headless(self) -> None:
        """Turns off output, installs and debuggers. Call this once, before any library is loaded."""
        shell: Any = self
        shell.display_formatter.format = self._display
        shell.display_pub.publish = shell.display_pub.clear_output = _nothing
        shell.displayhook.finish_displayhook = _nothing
        shell.system = self.run_command
        for magic in ("pip", "conda", "mamba", "micromamba", "uv"):
            shell.register_magic_function(self.skip_install, "line", magic)
        shell.register_magic_function(_nothing, "line", "debug")
        pdb.set_trace = debugger.set_trace = _nothing
        self.surroundings = Surroundings(self.fail_cell)
        self.models = ModelFollower()
        shell.ast_transformers = [self.models, self.surroundings.failed_imports]
        if "open" in self.user_ns:  # IPython gives notebooks an `open` of its own, which has none of the hooks
            self.user_ns["open"] = self.user_ns_hidden["open"] = builtins.open

    def _display(self, thing: object, *args: object, **kwargs: object) -> tuple[dict[str, object], dict[str, object]]:
        if self.outputs:
            self.outputs.displayed(thing)
        return {}, {}

    def fail_cell(self, error: BaseException | None) -> None:
        self.error = self.error or error

    def before_cell(self, code: str) -> None:
        """Gets ready for a cell. One that chooses a backend for its plots is kept to ours, which opens no window."""
        self.error = None
        self.surroundings.before_cell(code)
        if _BACKEND_CHOICE.search(code):
            import matplotlib.pyplot

            matplotlib.pyplot.switch_backend(os.environ["MPLBACKEND"])
            matplotlib.use = matplotlib.pyplot.switch_backend = _nothing

    def run_command(self, command: str) -> None:
        self.user_ns["_exit_code"] = subprocess.call(self.var_expand(command, depth=1), shell=True)

    def skip_install(self, line: str = "") -> None:
        self.surroundings.log.add("install")

    @override
    def transform_cell(self, raw_cell: str) -> str:
        """Skips IPython's tokenizer for plain Python, which saves 5% of a short run. A single line may be `pwd`."""
        raw_cell = without_language(raw_cell)
        if "\n" in raw_cell.strip() and not raw_cell.lstrip("\n")[0].isspace() and not _PERHAPS_MAGIC.search(raw_cell):
            return raw_cell.lstrip() + "\n"
        return str(super().transform_cell(raw_cell))

    @override
    def should_run_async(self, raw_cell: str, **kwargs: Any) -> bool:
        """Looks for the words first, since the stock test compiles every cell twice more."""
        return bool(re.search(r"\b(await|async)\b", raw_cell)) and super().should_run_async(raw_cell, **kwargs)

    @override
    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}  # a coloured traceback takes longer than a whole notebook

    @override
    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        self.fail_cell((exc_tuple or sys.exc_info())[1])

    @override
    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    @override
    def showindentationerror(self) -> None:
        self.showtraceback()

    @override
    def _tee(self, *args: Any, **kwargs: Any) -> Any:
        return contextlib.nullcontext()  # the stock one keeps all that a cell prints

    @override
    def enable_gui(self, gui: str | None = None) -> None:
        pass

    @override
    def ask_exit(self) -> None:
        raise SystemExit

    @override
    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    @override
    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        from IPython.utils.text import LSString, SList

        output = subprocess.getoutput(self.var_expand(cmd, depth=depth + 1))
        return SList(output.splitlines()) if split else LSString(output)

    @override
    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if magic_name in ("bash", "sh", "script"):
            cell = self.surroundings.commands.rewritten(cell)
        return super().run_cell_magic(magic_name, line, cell)


def _nothing(*args: object, **kwargs: object) -> None:
    return None
