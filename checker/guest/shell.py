"""IPython for a run that nobody watches: it shows nothing, waits for nobody and installs nothing."""

import contextlib
import os
import pdb
import re
import subprocess
import sys
import types
from typing import Any

from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core import debugger
from typing_extensions import override

_INSTALL = re.compile(
    r"(^|[;&|]|-m)\s*(sudo\s+)?(\S*[/\\])?(uv\s+)?(pip[\d.]*|conda|mamba|micromamba|uv|apt|apt-get)(\.exe)?"
    r"\s+(-\S+\s+)*(install|uninstall|add|update|upgrade)\b",
    re.MULTILINE,
)
# Only an import at the margin: one under `try` or `if` is the notebook asking where it runs.
_COLAB_IMPORT = re.compile(r"^(from|import) google\.colab\b|^from google import colab", re.MULTILINE)
_PERHAPS_MAGIC = re.compile(r"^[ \t]*([%!?,;/]|>>>|In \[)|=[\s\\]*[%!]|\?[ \t]*$", re.MULTILINE)
_BACKEND_CHOICE = re.compile(r"\b(matplotlib|mpl)\.use\(|\.switch_backend\(")


def _nothing(*args: object, **kwargs: object) -> None:
    return None


class HeadlessShell(ZMQInteractiveShell):
    error: BaseException | None = None  # the first one in the current cell
    skipped: str | None = None

    def go_headless(self) -> None:
        shell: Any = self
        shell.display_formatter.format = lambda *args, **kwargs: ({}, {})
        shell.display_pub.publish = shell.display_pub.clear_output = _nothing
        shell.displayhook.start_displayhook = shell.displayhook.write_output_prompt = _nothing
        shell.displayhook.finish_displayhook = _nothing
        shell.system = self.run_command
        for magic in ("pip", "conda", "mamba", "micromamba", "uv"):
            shell.register_magic_function(self.skip_install, "line", magic)
        shell.register_magic_function(_nothing, "line", "debug")
        pdb.set_trace = debugger.set_trace = _nothing
        self._intercept_installers()

    def before_cell(self, code: str) -> None:
        self.error = self.skipped = None
        if _COLAB_IMPORT.search(code):
            self._imitate_colab()
        if _BACKEND_CHOICE.search(code):
            import matplotlib.pyplot

            matplotlib.pyplot.switch_backend(os.environ["MPLBACKEND"])
            matplotlib.use = matplotlib.pyplot.switch_backend = _nothing

    @override
    def transform_cell(self, raw_cell: str) -> str:
        """Plain Python needs no translation, and IPython's tokenizer is slow. A single line may be `pwd`."""
        if "\n" in raw_cell.strip() and not raw_cell.lstrip("\n")[0].isspace() and not _PERHAPS_MAGIC.search(raw_cell):
            return raw_cell.lstrip() + "\n"
        return str(super().transform_cell(raw_cell))

    @override
    def should_run_async(self, raw_cell: str, **kwargs: Any) -> bool:
        """The stock test compiles every cell twice more."""
        return bool(re.search(r"\b(await|async)\b", raw_cell)) and super().should_run_async(raw_cell, **kwargs)

    @override
    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}  # a coloured traceback takes longer than a whole notebook

    @override
    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        self.error = self.error or (exc_tuple or sys.exc_info())[1]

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

    def run_command(self, command: str) -> None:
        self.user_ns["_exit_code"] = subprocess.call(self.var_expand(command, depth=1), shell=True)

    @override
    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        from IPython.utils.text import LSString, SList

        output = subprocess.getoutput(self.var_expand(cmd, depth=depth + 1))
        return SList(output.splitlines()) if split else LSString(output)

    @override
    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if magic_name in ("bash", "sh", "script"):
            cell = "\n".join(self._unless_install(command) for command in cell.split("\n"))
        return super().run_cell_magic(magic_name, line, cell)

    def skip_install(self, line: str = "") -> None:
        self.skipped = "install"

    def _unless_install(self, command: str) -> str:
        if not _INSTALL.search(command):
            return command
        self.skip_install()
        return "cd ."  # does nothing in any shell

    def _intercept_installers(self) -> None:
        start: Any = subprocess.Popen.__init__
        system = os.system

        def popen(process: Any, args: Any, *more: Any, **options: Any) -> None:
            command = " ".join(map(str, args)) if isinstance(args, list | tuple) else str(args)
            if self._unless_install(command) != command:
                args = "cd ." if options.get("shell") else [sys.executable, "-c", ""]
            start(process, args, *more, **options)

        subprocess.Popen.__init__ = popen  # type: ignore[method-assign,assignment]
        os.system = lambda command: system(self._unless_install(os.fsdecode(command)))

    def _imitate_colab(self) -> None:
        from unittest.mock import MagicMock

        self.skipped = "colab"
        colab = MagicMock(name="google.colab", __path__=[], __spec__=None)
        colab.files.upload.return_value = {}
        try:
            google: Any = __import__("google")
        except ImportError:
            google = sys.modules["google"] = types.ModuleType("google")
        google.colab = sys.modules["google.colab"] = colab
        for name in ("drive", "files", "output", "auth", "userdata", "patches", "data_table"):
            sys.modules[f"google.colab.{name}"] = getattr(colab, name)
