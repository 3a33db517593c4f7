"""Tells which library's function a name in a test stands for."""

import ast
from collections.abc import Iterable

from checker.syntax.names import full_names_bound_by

# A test may use these without importing them. The helpers' names belong to one library only.
_AT_HAND = {
    "np": "numpy",
    "numpy": "numpy",
    "pd": "pandas",
    "pandas": "pandas",
    "math": "math",
    "pytest": "pytest",
    **{
        name: f"numpy.testing.{name}" for name in ("assert_allclose", "assert_array_equal", "assert_array_almost_equal")
    },
    **{name: f"pandas.testing.{name}" for name in ("assert_frame_equal", "assert_series_equal", "assert_index_equal")},
}
_MOVED = {"pandas.util.testing.": "pandas.testing.", "pandas._testing.": "pandas.testing."}


class Libraries:
    def __init__(self, statements: Iterable[ast.stmt]) -> None:
        nodes = [node for statement in statements for node in ast.walk(statement)]
        imported = {name: meaning for node in nodes for name, meaning in imported_by(node).items()}
        self.own_names = {name for node in nodes for name in _bound_by(node)}  # those that the test sets itself
        self._meanings = {name: full for name, full in (_AT_HAND | imported).items() if name not in self.own_names}

    def full_name(self, expression: ast.AST) -> str | None:
        """ "numpy.testing.assert_allclose" for `npt.assert_allclose`, or "len" for a bare name that is not imported."""
        match expression:
            case ast.Name(name) if name not in self.own_names:
                return self._meanings.get(name, name)
            case ast.Attribute(holder, attribute) if self.is_library(holder):
                return _after_any_move(f"{self.full_name(holder)}.{attribute}")
        return None

    def is_library(self, expression: ast.AST) -> bool:
        while isinstance(expression, ast.Attribute):
            expression = expression.value
        return isinstance(expression, ast.Name) and expression.id in self._meanings


def imported_by(node: ast.AST) -> dict[str, str]:
    """The full name of each name that an import binds, as today's pandas has it."""
    return {name: _after_any_move(full) for name, full in full_names_bound_by(node).items()}


def _after_any_move(name: str) -> str:
    return next((name.replace(old, new) for old, new in _MOVED.items() if name.startswith(old)), name)


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
    return []
