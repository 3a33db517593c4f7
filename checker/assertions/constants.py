"""Expressions that need nothing of the student's, and so can be evaluated outside the kernel.

This is the only code of a test that runs in the grader, so it may call nothing but what is listed here.
"""

import ast
import copy
from dataclasses import dataclass, field

from checker.assertions import building
from checker.assertions.libraries import Libraries

LIBRARY = "_library"  # `_library("numpy.array")` is that function, in a template


def _names(module: str, names: str) -> set[str]:
    return {f"{module}.{name}" for name in names.split()}


# Not `abs`, `sum`, `sorted` and the like, which courses ask students to write.
_MAKERS = {
    *("list", "tuple", "set", "frozenset", "dict", "range", "float", "int", "complex", "str", "bool", "object"),
    *_names("numpy", "array asarray arange linspace zeros ones eye full sqrt exp log nan inf pi e"),
    *_names("numpy", "dtype float32 float64 int32 int64 uint8 bool_ datetime64"),
    *_names("pandas", "Series DataFrame Index Timestamp Timedelta Categorical to_datetime NA NaT"),
    *_names("math", "sqrt exp log sin cos tan factorial nan inf pi e tau"),
    *_names("datetime", "date datetime timedelta"),
    *("fractions.Fraction", "decimal.Decimal", "collections.Counter", "collections.OrderedDict", "pytest.approx"),
}
_STRUCTURES = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.BinOp, ast.Call, ast.keyword)


def from_library(name: str) -> ast.expr:
    return building.call(LIBRARY, ast.Constant(name))


@dataclass
class Constants:
    """The names that hold a constant, at one point of a test."""

    libraries: Libraries
    values: dict[str, ast.expr] = field(default_factory=dict)  # as they were written, without other names
    used_outside: set[str] = field(default_factory=set)

    def for_block(self) -> "Constants":
        return Constants(self.libraries, dict(self.values), self.used_outside)

    def for_function(self) -> "Constants":
        """It may be called when any name has changed."""
        return Constants(self.libraries, {}, self.used_outside)

    def is_constant(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Constant | ast.operator | ast.unaryop | ast.expr_context):
            return True
        if isinstance(node, ast.Name | ast.Attribute):
            return getattr(node, "id", None) in self.values or self.libraries.full_name(node) in _MAKERS
        return isinstance(node, _STRUCTURES) and all(map(self.is_constant, ast.iter_child_nodes(node)))

    def for_template(self, expression: ast.expr) -> ast.expr:
        self.used_outside |= building.names_in(expression) & self.values.keys()
        rewritten: ast.expr = _LibraryNames(self.libraries).visit(self.written_out(expression))
        return rewritten

    def written_out(self, expression: ast.expr) -> ast.expr:
        rewritten: ast.expr = _Substitution(self.values).visit(copy.deepcopy(expression))
        return rewritten

    def assign(self, name: str, value: ast.expr) -> bool:
        """Returns whether the name now holds a constant. Two names for one list would change together."""
        self.expose(value)
        if not self.is_constant(value):
            self.values.pop(name, None)
            return False
        self.values[name] = self.written_out(value)
        return True

    def expose(self, *code: ast.AST) -> bool:
        """Forgets what this code in the kernel could change. Returns whether there was any such name."""
        names = [node for part in code for node in ast.walk(part) if isinstance(node, ast.Name)]
        known = [node for node in names if node.id in self.values]
        lost = {n.id for n in known if not isinstance(n.ctx, ast.Load) or _can_change(self.values[n.id])}
        for name in lost:
            del self.values[name]
        return bool(lost)


def _can_change(value: ast.expr) -> bool:
    return any(isinstance(node, ast.List | ast.Set | ast.Dict | ast.Call) for node in ast.walk(value))


class _Substitution(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return copy.deepcopy(self._values.get(node.id, node))


class _LibraryNames(ast.NodeTransformer):
    def __init__(self, libraries: Libraries) -> None:
        self._libraries = libraries

    def visit_Name(self, node: ast.expr) -> ast.expr:
        return from_library(str(self._libraries.full_name(node)))

    visit_Attribute = visit_Name
