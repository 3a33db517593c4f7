"""Turns an assertion's condition into a template for outside, and the operands that the kernel records for it.

A test after splitting.
"""

import ast
from dataclasses import dataclass
from typing import Literal

from checker.judge.assertions import building, helpers
from checker.judge.assertions.names import Constants, from_library

OPERAND = "_operand"  # `_operand(0)` is the first thing that was recorded
SAME_AS_SOLUTION = "matches_solution"

_CLOSENESS = {"numpy.isclose", "numpy.allclose", "numpy.array_equal", "numpy.array_equiv", "math.isclose"}
_REDUCERS = {"all", "any", "bool", "numpy.all", "numpy.any"}
_COMPARING_METHODS = {"equals", "startswith", "endswith", "issubset", "issuperset"}
# What tests wrap around a difference, as in `np.max(np.abs(result - 3.5)) < 0.01`.
_MEASURES = {"abs", "round", "max", "sum", "math.fabs", "numpy.linalg.norm"}
_MEASURES |= {f"numpy.{name}" for name in ("abs", "absolute", "fabs", "max", "sum", "mean")}
_PLAIN_TYPES = {"int", "float", "complex", "bool", "str", "bytes", "list", "tuple", "set", "frozenset", "dict", "range"}
_LIBRARY_TYPES = {"numpy.ndarray", "pandas.Series", "pandas.DataFrame"}
_NEEDS_ITS_SCOPE = {"dir", "locals", "vars", "super"}

# What is recorded of an operand. Each but the first is a method of the recorder in kernel/testing.py.
Form = Literal["whole", "truth", "singleton", "members", "bases", "meaning"]


@dataclass(frozen=True)
class Operand:
    expression: ast.expr
    form: Form = "whole"
    is_optional: bool = False  # `and` or `or` may never reach it, so an error in it is only recorded

    def for_kernel(self) -> ast.expr:
        recorded = self.expression if self.form == "whole" else building.to_kernel(self.form, self.expression)
        return building.to_kernel("attempt", building.delayed(recorded)) if self.is_optional else recorded


def make_template(condition: ast.expr, constants: Constants) -> tuple[ast.expr, list[Operand]]:
    """A name is no constant once an operand could change it, and then the template is made again."""
    while True:
        maker = _Templates(constants)
        template = maker.condition(condition)
        if not maker.operands or any(map(_cannot_wait, maker.operands)):
            template, maker.operands = building.call(OPERAND, ast.Constant(0)), [Operand(condition, "truth")]
        if not constants.expose(*(operand.expression for operand in maker.operands)):
            return template, maker.operands


def _cannot_wait(operand: Operand) -> bool:
    has_walrus = any(isinstance(node, ast.NamedExpr) for node in ast.walk(operand.expression))
    return operand.is_optional and (has_walrus or bool(building.names_in(operand.expression) & _NEEDS_ITS_SCOPE))


class _Templates:
    def __init__(self, constants: Constants) -> None:
        self.operands: list[Operand] = []
        self._constants = constants
        self._name_of = constants.libraries.full_name
        self._is_optional = False

    def condition(self, node: ast.expr) -> ast.expr:
        return self._comparison(node) or self._operand(node, "truth")

    def _comparison(self, node: ast.expr) -> ast.expr | None:
        """None if no comparison shows in it."""
        match node:
            case ast.BoolOp(operator, [first, *others]):
                return ast.BoolOp(operator, [self.condition(first), *self._optional(others)])
            case ast.UnaryOp(ast.Not(), inner):
                return ast.UnaryOp(ast.Not(), self.condition(inner))
            case ast.Compare():
                return self._type_check(node) or self._compare(node)
            case ast.Call() if not _has_stars(node):
                return self._type_check(node) or self._call(node)
        return None

    def _optional(self, conditions: list[ast.expr]) -> list[ast.expr]:
        before, self._is_optional = self._is_optional, True
        templates = list(map(self.condition, conditions))
        self._is_optional = before
        return templates

    def _compare(self, node: ast.Compare) -> ast.expr | None:
        match node:
            case ast.Compare(thing, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None | True | False) as other]):
                return ast.Compare(self._operand(thing, "singleton"), [operator], [other])
        if any(isinstance(operator, ast.Is | ast.IsNot) for operator in node.ops):
            return None  # identity does not survive a copy
        left = self._term(node.left)
        others = [
            self._term(other, "members" if isinstance(operator, ast.In | ast.NotIn) else "whole")
            for operator, other in zip(node.ops, node.comparators, strict=True)
        ]
        return ast.Compare(left, node.ops, others)

    def _type_check(self, node: ast.expr) -> ast.expr | None:
        """`isinstance(x, int)` becomes `_is_instance(_operand(0), "builtins.int")`."""
        match node:
            case ast.Call(ast.Name("isinstance"), [thing, types]):
                function = "_is_instance"
            case ast.Compare(ast.Call(ast.Name("type"), [thing]), [ast.Eq() | ast.Is() | ast.In()], [types]):
                function = "_has_type"
            case _:
                return None
        names = [self._name_of(part) for part in (types.elts if isinstance(types, ast.Tuple | ast.List) else [types])]
        if not set(names) <= _PLAIN_TYPES | _LIBRARY_TYPES:
            return self._operand(node, "truth")
        full_names = [f"builtins.{name}" if name in _PLAIN_TYPES else name for name in names]
        return building.call(function, self._operand(thing, "bases"), *map(ast.Constant, full_names))

    def _call(self, node: ast.Call) -> ast.expr | None:
        name = self._name_of(node.func)
        if name == SAME_AS_SOLUTION and len(node.args) == 1:
            options = [ast.keyword(keyword.arg, self._term(keyword.value)) for keyword in node.keywords]
            return ast.Call(ast.Name(SAME_AS_SOLUTION, ast.Load()), [self._operand(node.args[0], "meaning")], options)
        if name in _CLOSENESS:
            return self._with_terms(from_library(str(name)), node)
        if helper := helpers.comparing_helper(node, self._constants.libraries):
            return self._with_terms(building.call("_helper", ast.Constant(helper)), node)
        if name in _REDUCERS and len(node.args) == 1 and not node.keywords:
            inner = self._elementwise(node.args[0])
            return inner and ast.Call(from_library(str(name)), [inner], [])
        return self._method(node)

    def _method(self, node: ast.Call) -> ast.expr | None:
        match node:
            case ast.Call(ast.Attribute(holder, "all" | "any" as method), [], keywords):
                inner = self._elementwise(holder) if all(k.arg == "axis" for k in keywords) else None
                return inner and self._with_terms(ast.Attribute(inner, method, ast.Load()), node)
            case ast.Call(ast.Attribute(holder, method), [_], []) if method in _COMPARING_METHODS:
                return self._with_terms(ast.Attribute(self._term(holder), method, ast.Load()), node)
        return None

    def _elementwise(self, node: ast.expr) -> ast.expr | None:
        """A comparison that may give an array, which must not be asked for its truth."""
        return self._comparison(node) if isinstance(node, ast.Compare | ast.Call) else None

    def _with_terms(self, function: ast.expr, node: ast.Call) -> ast.expr:
        arguments = list(map(self._term, node.args))
        return ast.Call(function, arguments, [ast.keyword(k.arg, self._term(k.value)) for k in node.keywords])

    def _term(self, node: ast.expr, form: Form = "whole") -> ast.expr:
        if self._constants.is_constant(node):
            return self._constants.for_template(node)
        match node:
            case ast.BinOp(left, operator, right) if self._is_difference(node):
                return ast.BinOp(self._term(left), operator, self._term(right))
            case ast.Call(function) if self._is_difference(node) or self._is_approximation(node):
                return self._with_terms(from_library(str(self._name_of(function))), node)
        return self._operand(node, form)

    def _is_approximation(self, node: ast.Call) -> bool:
        return self._name_of(node.func) == "pytest.approx" and not _has_stars(node)

    def _is_difference(self, node: ast.expr) -> bool:
        match node:
            case ast.BinOp(_, ast.Sub(), _):
                return not self._constants.is_constant(node)
            case ast.BinOp(left, ast.Div(), _):
                return self._is_difference(left)
            case ast.Call(function, [first, *_]) if self._name_of(function) in _MEASURES and not _has_stars(node):
                return self._is_difference(first) and all(map(self._constants.is_constant, node.args[1:]))
        return False

    def _operand(self, node: ast.expr, form: Form) -> ast.expr:
        self.operands.append(Operand(node, form, self._is_optional))
        return building.call(OPERAND, ast.Constant(len(self.operands) - 1))


def _has_stars(node: ast.Call) -> bool:
    return any(isinstance(item, ast.Starred) for item in node.args) or any(k.arg is None for k in node.keywords)


@dataclass(frozen=True)
class Assertion:
    line: int
    template: ast.expr | None  # None if the kernel decides it
    operands: tuple[Operand, ...] = ()
    labels: tuple[str | None, ...] = ()  # what a message may call each operand
    message: str | None = None  # the author's
    is_certain: bool = False  # a run without an error is sure to reach it
    is_example: bool = False  # of a doctest
    is_only_a_truth: bool = False  # it compares something, and the kernel tells only how that came out

    @property
    def needs_solution(self) -> bool:
        return any(operand.form == "meaning" for operand in self.operands)

    @property
    def is_always_split(self) -> bool:
        """The kernel cannot decide one that compares with the solution, or with a doctest's text."""
        return self.needs_solution or self.is_example


@dataclass(frozen=True)
class SplitTest:
    code: str  # for the kernel
    assertions: tuple[Assertion, ...]  # each is known by its position here
    names: tuple[str, ...]  # the notebook's names that it uses, the likeliest answer first
    spans: tuple[range, ...]  # the lines of each top-level statement
    can_fail: bool

    def lines_of_statement_at(self, line: int) -> set[int]:
        """An error is known only by the first line of its top-level statement, and may be anywhere in that."""
        return {line, *(number for span in self.spans if span.start == line for number in span)}
