"""Turns an assertion's condition into a template for outside, and the operands that the kernel records for it.

A condition in which no known comparison shows is one operand: the kernel evaluates it, and records its truth.
"""

import ast

from checker.judge.assertions import OPERAND, SAME_AS_SOLUTION, Form, Operand, call, names_in
from checker.judge.assertions.names import Constants, from_library
from checker.judge.assertions.script import comparing_helper

_CLOSENESS = {"numpy.isclose", "numpy.allclose", "numpy.array_equal", "numpy.array_equiv", "math.isclose"}
_REDUCERS = {"all", "any", "bool", "numpy.all", "numpy.any"}
_COMPARING_METHODS = {"equals", "startswith", "endswith", "issubset", "issuperset"}
# What tests wrap around a difference, as in `np.max(np.abs(result - 3.5)) < 0.01`.
_MEASURES = {"abs", "round", "max", "sum", "math.fabs", "numpy.linalg.norm"}
_MEASURES |= {f"numpy.{name}" for name in ("abs", "absolute", "fabs", "max", "sum", "mean")}
_PLAIN_TYPES = {"int", "float", "complex", "bool", "str", "bytes", "list", "tuple", "set", "frozenset", "dict", "range"}
_LIBRARY_TYPES = {"numpy.ndarray", "pandas.Series", "pandas.DataFrame"}
_NEEDS_ITS_SCOPE = {"dir", "locals", "vars", "super"}


def make_template(condition: ast.expr, constants: Constants) -> tuple[ast.expr, list[Operand]]:
    """For `f(3) == 9`, the template `_operand(0) == 9` and the operand `f(3)`."""
    while True:  # a name is no constant once an operand could change it, and then the template is made again
        maker = _TemplateMaker(constants)
        template = maker.condition(condition)
        if not maker.operands or any(map(_cannot_wait, maker.operands)):
            template, maker.operands = call(OPERAND, ast.Constant(0)), [Operand(condition, "truth")]
        if not constants.expose(*(operand.expression for operand in maker.operands)):
            return template, maker.operands


def _cannot_wait(operand: Operand) -> bool:
    """Whether it is optional, and would mean something else inside the lambda that an optional operand is put in."""
    has_walrus = any(isinstance(node, ast.NamedExpr) for node in ast.walk(operand.expression))
    return operand.is_optional and (has_walrus or bool(names_in(operand.expression) & _NEEDS_ITS_SCOPE))


class _TemplateMaker:
    def __init__(self, constants: Constants) -> None:
        self.operands: list[Operand] = []
        self._constants = constants
        self._name_of = constants.libraries.full_name
        self._is_optional = False

    def condition(self, node: ast.expr) -> ast.expr:
        return self._comparison(node) or self._operand(node, "truth")

    def _comparison(self, node: ast.expr) -> ast.expr | None:
        """The template for a condition, or None if no comparison shows in it."""
        match node:
            case ast.BoolOp(operator, [first, *others]):
                templates = [self.condition(first)]
                self._is_optional = True  # every later operand is behind an `and` or an `or`
                return ast.BoolOp(operator, [*templates, *map(self.condition, others)])
            case ast.UnaryOp(ast.Not(), inner):
                return ast.UnaryOp(ast.Not(), self.condition(inner))
            case ast.Compare():
                return self._type_check(node) or self._compare(node)
            case ast.Call() if not _has_stars(node):
                return self._type_check(node) or self._call(node)
        return None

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
        return call(function, self._operand(thing, "bases"), *map(ast.Constant, full_names))

    def _call(self, node: ast.Call) -> ast.expr | None:
        name = self._name_of(node.func)
        if name == SAME_AS_SOLUTION and len(node.args) == 1:
            options = [ast.keyword(keyword.arg, self._term(keyword.value)) for keyword in node.keywords]
            return ast.Call(ast.Name(SAME_AS_SOLUTION, ast.Load()), [self._operand(node.args[0], "meaning")], options)
        if name in _CLOSENESS:
            return self._with_terms(from_library(str(name)), node)
        if helper := comparing_helper(node, self._constants.libraries):
            return self._with_terms(call("_helper", ast.Constant(helper)), node)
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
        """The template for a comparison that may give an array, which must not be asked for its truth."""
        return self._comparison(node) if isinstance(node, ast.Compare | ast.Call) else None

    def _with_terms(self, function: ast.expr, node: ast.Call) -> ast.expr:
        arguments = list(map(self._term, node.args))
        return ast.Call(function, arguments, [ast.keyword(k.arg, self._term(k.value)) for k in node.keywords])

    def _term(self, node: ast.expr, form: Form = "whole") -> ast.expr:
        """The template for one side of a comparison."""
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
        """Whether it measures how far apart two things are, as `abs(x - 5) / 5` does."""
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
        return call(OPERAND, ast.Constant(len(self.operands) - 1))


def _has_stars(node: ast.Call) -> bool:
    return any(isinstance(item, ast.Starred) for item in node.args) or any(k.arg is None for k in node.keywords)
