"""What a message may call an operand. Only a plain use of the student's own names will do, such as `len(pair)`."""

import ast
import builtins
import copy
from collections.abc import Iterable

from checker.assertions import building
from checker.assertions.constants import Constants
from checker.assertions.libraries import Libraries

MAX_LABEL_CHARACTERS = 70
_DESCRIBING = {"len", "sum", "min", "max", "round", "sorted", "list", "set", "tuple", "str", "int", "float", "next"}
_PLAIN_NODES = (
    ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.keyword, ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict,
    ast.Slice, ast.UnaryOp, ast.USub, ast.Load,
)  # fmt: skip


class Labels:
    def __init__(self, libraries: Libraries) -> None:
        self._libraries = libraries
        self._results: dict[str, ast.expr] = {}  # after `result = f(3)`, a student knows `result` as `f(3)`
        self._parameters: set[str] = set()

    def note(self, statement: ast.stmt, constants: Constants) -> None:
        """Call this for each statement that is no assertion."""
        match statement:
            case ast.Assign([ast.Name(name)], value) if not constants.is_constant(value):
                self._results[name] = self._spelled_out(value, constants)
            case _:  # it may change any object that it mentions
                for name in building.names_in(statement):
                    self._results.pop(name, None)

    def forget(self, parameters: Iterable[str]) -> None:
        self._parameters.update(parameters)

    def of(self, operand: ast.expr, constants: Constants) -> str | None:
        expression = self._spelled_out(operand, constants)
        if not self._starts_from_student(expression):
            return None
        if self._is_plain(expression):
            return ast.unparse(expression)
        if isinstance(expression, ast.Call) and isinstance(expression.func, ast.Name) and not _describes(expression):
            return f"{expression.func.id}(...)"
        return None

    def _spelled_out(self, expression: ast.expr, constants: Constants) -> ast.expr:
        names = [node for node in ast.walk(expression) if isinstance(node, ast.Name) and node.id in self._results]
        return constants.written_out(copy.deepcopy(expression, {id(node): self._results[node.id] for node in names}))

    def _starts_from_student(self, expression: ast.expr) -> bool:
        while not isinstance(expression, ast.Name):
            if isinstance(expression, ast.Call):
                expression = expression.args[0] if _describes(expression) else expression.func
            elif isinstance(expression, ast.Attribute | ast.Subscript):
                expression = expression.value
            else:
                return False
        is_known = self._libraries.is_library(expression) or hasattr(builtins, expression.id)
        return not is_known and expression.id not in self._libraries.own_names | self._parameters

    def _is_plain(self, expression: ast.expr) -> bool:
        has_own_names = building.names_in(expression) & (self._libraries.own_names | self._parameters)
        is_short = len(ast.unparse(expression)) <= MAX_LABEL_CHARACTERS
        return is_short and not has_own_names and all(isinstance(node, _PLAIN_NODES) for node in ast.walk(expression))


def _describes(node: ast.Call) -> bool:
    return isinstance(node.func, ast.Name) and node.func.id in _DESCRIBING and bool(node.args)
