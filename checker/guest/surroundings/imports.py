"""Lets a cell go on past an import that fails. The error is raised only when the imported name is used."""

import ast
import sys
from collections.abc import Callable
from typing import NoReturn

from checker.guest.surroundings.incidents import IncidentLog

HANDLER = "__check_failed_import__"  # a built-in name, through which the rewritten cell reaches FailedImports.note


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
    """IPython hands it each cell's tree. Only imports at the margin are wrapped: one under `try` is a question."""

    def __init__(self, log: IncidentLog, fail_cell: Callable[[ImportError], None]) -> None:
        self._log, self._fail_cell = log, fail_cell

    def visit_Module(self, node: ast.Module) -> ast.Module:
        node.body = [wrapped for statement in node.body for wrapped in _wrapped(statement)]
        return node

    def note(self, name: str) -> None:
        """The cell calls this from the `except` around the import of `name`."""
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
