"""Stands in for the modules that are not here: google.colab, otter, and any whose import fails."""

import ast
import re
import sys
import types
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from checker.kernel.cells import IncidentLog
from checker.kernel.surroundings.paths import CourseFiles

HANDLER = "__check_failed_import__"  # a built-in name, through which the rewritten cell reaches FailedImports.note
_COLAB_IMPORT = re.compile(r"^([ \t]*)(?:(?:from|import) google\.colab\b|from google import colab)", re.MULTILINE)
_BRANCH = re.compile(r"^[ \t]*(try|if)\b", re.MULTILINE)
_COLAB_MODULES = ("drive", "files", "output", "auth", "userdata", "patches", "data_table")
_OTTER_IMPORT = re.compile(r"^[ \t]*(import|from) otter\b", re.MULTILINE)


class Unavailable:
    """Stands for what could not be imported."""

    def __init__(self, error: ImportError) -> None:
        self.__error = error

    def _fail(self, *args: object, **kwargs: object) -> NoReturn:
        raise self.__error

    __call__ = __getitem__ = __iter__ = __mro_entries__ = __bool__ = __instancecheck__ = _fail

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # tools that look through all variables ask for such names
            raise AttributeError(name)
        self._fail()


class FailedImports(ast.NodeTransformer):
    """Lets a cell go on past an import that fails. The error is raised only when the imported name is used.

    IPython hands it each cell's tree. Only imports at the margin are wrapped: one under `try` is a question.
    """

    def __init__(self, log: IncidentLog, fail_cell: Callable[[ImportError], None]) -> None:
        self._log, self._fail_cell = log, fail_cell

    def visit_Module(self, node: ast.Module) -> ast.Module:
        node.body = [wrapped for statement in node.body for wrapped in _wrapped(statement)]
        return node

    def note(self, name: str) -> None:
        """Notes the error, and binds the name to an Unavailable. The `except` around the import calls this."""
        error, namespace = sys.exception(), sys._getframe(1).f_globals
        assert isinstance(error, ImportError)
        if name == "*":  # nothing tells whether its names are used, so the cell counts as failed, though it goes on
            self._fail_cell(error)
            return
        self._log.add("import_failed", error.name if isinstance(error, ModuleNotFoundError) and error.name else name)
        namespace.setdefault(name, Unavailable(error))


def _wrapped(statement: ast.stmt) -> list[ast.stmt]:
    """`import a, b` becomes two imports, each in a `try`."""
    if isinstance(statement, ast.Import):
        return [_in_try(ast.Import([alias]), alias, statement) for alias in statement.names]
    if isinstance(statement, ast.ImportFrom) and statement.module != "__future__":
        module, level = statement.module, statement.level
        return [_in_try(ast.ImportFrom(module, [alias], level), alias, statement) for alias in statement.names]
    return [statement]


def _in_try(single_import: ast.stmt, alias: ast.alias, original: ast.stmt) -> ast.stmt:
    name = ast.Constant(alias.asname or alias.name.partition(".")[0])
    handling = ast.Expr(ast.Call(ast.Name(HANDLER, ast.Load()), [name], []))
    handler = ast.ExceptHandler(ast.Name("ImportError", ast.Load()), None, [handling])
    return ast.fix_missing_locations(ast.copy_location(ast.Try([single_import], [handler], [], []), original))


def needs_colab(code: str) -> bool:
    """Whether the cell imports google.colab. With an import under `try` or `if`, it only asks where it runs."""
    return any(not found[1] or not _BRANCH.search(code, 0, found.start()) for found in _COLAB_IMPORT.finditer(code))


def imitate_colab(course_files: CourseFiles, uploads: Sequence[str], log: IncidentLog) -> None:
    """Makes a google.colab that does nothing, except that `files.upload()` gives the `uploads`."""
    from unittest.mock import MagicMock

    log.add("colab")
    colab = MagicMock(name="google.colab", __path__=[], __spec__=None)
    colab.files.upload = lambda *args, **kwargs: _Uploaded(course_files, uploads, log)
    try:
        google: Any = __import__("google")
    except ImportError:
        google = sys.modules["google"] = types.ModuleType("google")
    google.colab = sys.modules["google.colab"] = colab
    for name in _COLAB_MODULES:
        sys.modules[f"google.colab.{name}"] = getattr(colab, name)


class _Uploaded(dict[str, bytes]):
    """What `files.upload()` returns: as if the student had chosen these files of the course."""

    def __init__(self, course_files: CourseFiles, uploads: Sequence[str], log: IncidentLog) -> None:
        super().__init__({path.rpartition("/")[2]: Path(course_files.in_work(path)).read_bytes() for path in uploads})
        log.add("upload", "", uploads)

    def __missing__(self, name: str) -> bytes:
        return Path(name).read_bytes()  # which finds the file under any spelling, or says why not


class _OtterNotebook:
    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def check(self, *args: object, **kwargs: object) -> None:
        pass

    check_all = export = to_pdf = run_plugin = add_plugin_files = check


def imitate_otter_for(code: str) -> None:
    """Makes an otter that does nothing, if the cell imports it. The course's tests run in its stead."""
    if "otter" in code and _OTTER_IMPORT.search(code):
        otter = sys.modules["otter"] = types.ModuleType("otter")
        vars(otter)["Notebook"] = _OtterNotebook
