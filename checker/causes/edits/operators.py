"""Edits to comparisons, logic, arithmetic and numbers."""

import ast
from collections.abc import Iterator

from checker.causes import table as causes
from checker.causes.edits import FAR_FETCHED, LIKELY, POSSIBLE, Edit, Site, changed
from checker.notebooks.parsing import called_name

_SIGNS: dict[type[ast.AST], str] = {
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=", ast.In: "in",
    ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not", ast.And: "and", ast.Or: "or", ast.BitAnd: "&",
    ast.BitOr: "|", ast.BitXor: "^", ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//",
    ast.Mod: "%", ast.Pow: "**", ast.MatMult: "@",
}  # fmt: skip
_OPERATORS = {sign: operator for operator, sign in _SIGNS.items()}
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPPOSITES = {
    "<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "!=", "!=": "==", "in": "not in", "not in": "in", "is": "==",
    "is not": "!=",
}  # fmt: skip
_ORDERINGS = ("==", "!=", "<", "<=", ">", ">=")
_OTHER_LOGIC = {"and": "or", "or": "and", "&": "|", "|": "&"}
_OTHER_ARITHMETIC = {
    "+": ("-", "*"),
    "-": ("+",),
    "*": ("/", "+", "@"),
    "/": ("*",),
    "//": ("%",),
    "%": ("//",),
    "**": ("*",),
    "@": ("*",),
}
_SUMS, _PRODUCTS = (ast.Add, ast.Sub), (ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)


def comparisons(site: Site) -> Iterator[Edit]:
    """`a > b` as `a >= b`, `a < b`, and so on."""
    node = site.node
    if not isinstance(node, ast.Compare):
        return
    terms = [node.left, *node.comparators]
    for position, operator in enumerate(node.ops):
        sign = _SIGNS[type(operator)]
        if sign in _BOUNDARIES:
            constants = [term for term in terms[position : position + 2] if isinstance(term, ast.Constant)]
            bound = {"bound": constants[0]} if constants else {}
            yield site.edit(_with_sign(node, position, _BOUNDARIES[sign]), causes.BOUNDARY, LIKELY, code=sign, **bound)
        others = [other for other in _ORDERINGS if sign in _ORDERINGS and other not in (sign, _BOUNDARIES.get(sign))]
        for other in dict.fromkeys([_OPPOSITES[sign], *others]):
            rank = LIKELY if other == _OPPOSITES[sign] else POSSIBLE
            yield site.edit(_with_sign(node, position, other), causes.COMPARISON, rank, code=sign)


def _with_sign(node: ast.Compare, position: int, sign: str) -> ast.Compare:
    return changed(node, ops=[*node.ops[:position], _OPERATORS[sign](), *node.ops[position + 1 :]])


def logic(site: Site) -> Iterator[Edit]:
    """`a and b` as `a or b` or as `a`, `not a` as `a`, and True as False."""
    match site.node:
        case ast.BoolOp(op=operator) | ast.BinOp(op=ast.BitAnd() | ast.BitOr() as operator):
            sign = _SIGNS[type(operator)]
            other = changed(site.node, op=_OPERATORS[_OTHER_LOGIC[sign]]())
            yield site.edit(other, causes.LOGIC, LIKELY, code=sign)
            parts = [child for child in ast.iter_child_nodes(site.node) if isinstance(child, ast.expr)]
            yield from (site.edit(part, causes.CONDITION, POSSIBLE) for part in parts)
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            yield site.edit(operand, causes.CONDITION, LIKELY)
        case ast.Constant(bool(truth)) if not isinstance(site.parent, ast.keyword | ast.While):
            yield site.edit(ast.Constant(not truth), causes.TRUTH, POSSIBLE)


def negations(site: Site) -> Iterator[Edit]:
    """A condition or a mask as its opposite."""
    if not isinstance(site.node, ast.Name | ast.Call):
        return
    match site.parent:
        case ast.If(test) | ast.IfExp(test) if test is site.node:
            yield site.edit("not _", causes.CONDITION, POSSIBLE)
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
            yield site.edit("~_", causes.CONDITION, POSSIBLE)
        case ast.Subscript(slice=mask) if mask is site.node and site.vocabulary.uses_tables:
            yield site.edit("~_", causes.CONDITION, POSSIBLE)


def arithmetic(site: Site) -> Iterator[Edit]:
    """`a / b` as `a // b`, `a + b` as `a - b`, and so on."""
    node = site.node
    if not isinstance(node, ast.BinOp | ast.AugAssign):
        return
    sign = _SIGNS.get(type(node.op), "")
    shown = f"{sign}=" if isinstance(node, ast.AugAssign) else sign
    if sign in ("/", "//"):
        yield site.edit(
            changed(node, op=ast.Div() if sign == "//" else ast.FloorDiv()), causes.DIVISION, LIKELY, code=shown
        )
    for other in _OTHER_ARITHMETIC.get(sign, ()):
        yield site.edit(changed(node, op=_OPERATORS[other]()), causes.OPERATOR, POSSIBLE, code=shown)


def powers(site: Site) -> Iterator[Edit]:
    """`x ^ 2` or `x * 2` as `x ** 2`. Only small powers are tried, since a large one takes for ever."""
    match site.node:
        case ast.BinOp(_, ast.BitXor(), ast.Constant(2 | 3)):
            yield site.edit(ast.unparse(site.node).replace(" ^ ", " ** "), causes.NOT_A_POWER, LIKELY, code="^")
        case ast.BinOp(_, ast.Mult(), ast.Constant(2 | 3 | 0.5)):
            yield site.edit(changed(site.node, op=ast.Pow()), causes.OPERATOR, POSSIBLE, code="*")


def operands(site: Site) -> Iterator[Edit]:
    """`a - b` as `b - a`, as `a`, or as `b`."""
    node = site.node
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, _SUMS + _PRODUCTS):
        return
    if not isinstance(node.op, ast.Mult):
        yield site.edit(changed(node, left=node.right, right=node.left), causes.ORDER, POSSIBLE)
    is_by_one = ast.unparse(node.right) == "1"
    yield site.edit(node.left, causes.OFF_BY_ONE if is_by_one else causes.EXTRA_TERM, POSSIBLE)
    yield site.edit(node.right, causes.EXTRA_TERM, FAR_FETCHED)


def brackets(site: Site) -> Iterator[Edit]:
    """`a + b / c` as `(a + b) / c`, and `a / b + c` as `a / (b + c)`."""
    match site.node:
        case ast.BinOp(a, outer, ast.BinOp(b, inner, c)) if isinstance(outer, _SUMS):
            yield site.edit(ast.BinOp(ast.BinOp(a, outer, b), inner, c), causes.BRACKETS, LIKELY)
    match site.node:
        case ast.BinOp(ast.BinOp(a, inner, b), outer, c) if isinstance(outer, _SUMS + _PRODUCTS):
            yield site.edit(ast.BinOp(a, inner, ast.BinOp(b, outer, c)), causes.BRACKETS, LIKELY)


def more_brackets(site: Site) -> Iterator[Edit]:
    """`a - b * c / d` as `(a - b) * c / d`, and `a or b and c` as `(a or b) and c`."""
    match site.node:
        case ast.BinOp(a, ast.Add() | ast.Sub() as outer, ast.BinOp(ast.BinOp(b, first, c), second, d)):
            grouped = ast.BinOp(ast.BinOp(ast.BinOp(a, outer, b), first, c), second, d)
            yield site.edit(grouped, causes.BRACKETS, LIKELY)
        case ast.BinOp(a, ast.BitOr() as either, ast.BinOp(b, ast.BitAnd() as both, c)):
            yield site.edit(ast.BinOp(ast.BinOp(a, either, b), both, c), causes.BRACKETS, LIKELY)
        case ast.BoolOp(ast.Or() as either, [*others, ast.BoolOp(ast.And() as both, [b, *rest])]):
            yield site.edit(ast.BoolOp(both, [ast.BoolOp(either, [*others, b]), *rest]), causes.BRACKETS, LIKELY)


def numbers(site: Site) -> Iterator[Edit]:
    """A whole number as the next one, `0.2` as `0.8`, and a share as a percentage."""
    number = site.node.value if isinstance(site.node, ast.Constant) else None
    if isinstance(number, bool) or not isinstance(number, int | float) or _is_typed_in(site):
        return
    if called_name(site.parent) in ("quantile", "percentile", "nanpercentile", "nanquantile"):
        yield site.edit(ast.Constant(number * 100 if number <= 1 else number / 100), causes.SCALE, LIKELY)
    elif isinstance(number, int):
        yield from _neighbours(site, number)
    elif 0 < number < 1:
        yield site.edit(ast.Constant(round(1 - number, 10)), causes.NUMBER, POSSIBLE)


def _neighbours(site: Site, number: int) -> Iterator[Edit]:
    cause, shown = causes.NUMBER, site.node
    match site.parent:
        case ast.Subscript() as indexing:
            cause, shown = causes.POSITION, indexing
        case ast.Compare() as comparison:
            cause, shown = causes.CONDITION, comparison
        case ast.Slice() | ast.Call(ast.Name("range")):
            return  # `bounds` has these
        case ast.BinOp(op=ast.Add() | ast.Sub()) if number == 1:
            return  # `operands` drops it, and a 2 would only be a patch
    for other in (number + 1, number - 1):
        yield site.edit(ast.Constant(other), cause, POSSIBLE, code=shown)


def _is_typed_in(site: Site) -> bool:
    """Whether the statement is like `count = 5`. To point at the 5 would tell that the answer is 4 or 6."""
    match site.statement:
        case ast.Assign(_, value):
            return not any(isinstance(node, ast.Name) for node in ast.walk(value))
    return False


def bounds(site: Site) -> Iterator[Edit]:
    """One more or one less, wherever a position or a count is needed."""
    if not isinstance(site.node, ast.expr) or isinstance(site.node, ast.Slice):
        return
    match site.parent:
        case ast.Call(ast.Name("range") | ast.Attribute(attr="arange"), arguments) if site.node in arguments[:2]:
            cause, shown, rank = causes.RANGE, site.ancestors[-1], LIKELY
        case ast.Slice():
            cause, shown, rank = causes.RANGE, site.ancestors[-2], LIKELY
        case ast.Subscript(slice=ast.Name() as index, ctx=ast.Load()) if index is site.node:
            cause, shown, rank = causes.POSITION, site.ancestors[-1], FAR_FETCHED
        case ast.Return() | ast.Compare() if _may_be_a_count(site.node):
            cause, shown, rank = causes.OFF_BY_ONE, site.node, FAR_FETCHED
        case ast.BinOp(_, ast.Div(), divisor) if divisor is site.node and _may_be_a_count(divisor):
            cause, shown, rank = causes.OFF_BY_ONE, divisor, POSSIBLE
        case _:
            return
    yield from (site.edit(template, cause, rank, code=shown) for template in ("_ + 1", "_ - 1"))


def _may_be_a_count(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) or called_name(node) in ("len", "index", "count")


EDITS = (comparisons, logic, negations, arithmetic, powers, operands, brackets, more_brackets, numbers, bounds)
