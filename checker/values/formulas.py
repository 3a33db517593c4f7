"""Readers for sympy's expressions.

An expression leaves the kernel as its values at fixed points, so two that are mathematically equal become the same
Value, and no text of it is ever evaluated. The value that a symbol takes at a point depends on its name alone.
"""

from __future__ import annotations

import cmath
import random
import sys
from typing import TYPE_CHECKING, Any

from checker.values import Node, Value
from checker.values.show import MAX_SHOWN_CHARACTERS, shorten

if TYPE_CHECKING:
    from checker.values.capture import Parts, Reader

POINTS_OF_EACH_SORT = 8
TRUTH_POINTS = 256
_DIGITS = 30
_NEGLIGIBLE = 1e-22  # what is left, at so many digits, of terms that cancel


def _sympy() -> Any:
    """The module, which is loaded by the time that one of its values is met, and need not be installed otherwise."""
    return sys.modules["sympy"]


def _read_expression(expression: Any, parts: Parts) -> Value:
    if expression.is_Integer:
        return parts.read(int(expression))
    if expression.is_Matrix or not expression.is_commutative:
        return _read_as_written(expression, parts)
    samples = _samples(expression)
    known = [sample for sample in samples if sample is not None]
    if not known:
        is_float = not expression.free_symbols and expression.is_extended_real is not False  # oo or nan
        return float(expression) if is_float else _read_as_written(expression, parts)
    if all(cmath.isclose(sample, known[0], rel_tol=1e-14) for sample in known) and _is_constant(expression):
        return parts.read(known[0])
    return _formula(expression, "", samples, parts)


def _is_constant(expression: Any) -> bool:
    """Whether one that has the same value at all our points is constant. A step function may only look so."""
    sympy = _sympy()
    steps = (sympy.Piecewise, sympy.Heaviside, sympy.Min, sympy.Max, sympy.floor, sympy.ceiling)
    return not expression.free_symbols or not expression.has(*steps)


def _read_relation(relation: Any, parts: Parts) -> Value:
    """Reads an equation or inequality, so that `2*x = 4` is the same as `x = 2`, and `x > 1` as `1 < x`."""
    sign = -1 if relation.rel_op.startswith("<") else 1
    samples = _samples(sign * (relation.lhs - relation.rhs))
    scale = next((sample for sample in samples if sample), 1)
    scale = scale if relation.rel_op in ("==", "!=") else abs(scale)
    scaled = [None if sample is None else sample / scale for sample in samples]
    return _formula(relation, relation.rel_op.replace("<", ">"), scaled, parts)


def _read_logic(formula: Any, parts: Parts) -> Value:
    sympy = _sympy()
    if formula.atoms(sympy.Rel):
        return _read_as_written(formula, parts)
    truths = []
    for point in range(TRUTH_POINTS):
        values = {symbol: random.Random(f"{symbol} {point}").random() < 0.5 for symbol in formula.free_symbols}
        truths.append(complex(bool(formula.subs(values))))
    return _formula(formula, "logic", list(truths), parts)


def _formula(shown: Any, sort: str, samples: list[complex | None], parts: Parts) -> Value:
    return Node("formula", (sort, *parts.read_each(samples)), type=shorten(str(shown), MAX_SHOWN_CHARACTERS))


def _samples(expression: Any) -> list[complex | None]:
    """Its value at each point, or None where it has none or its symbols' assumptions rule the point out."""
    concrete = _without_unknown_functions(expression).doit()
    if not concrete.free_symbols:
        return [_value_at(concrete, {})] * (3 * POINTS_OF_EACH_SORT)
    samples = []
    for sort in ("positive", "whole", "signed"):
        for point in range(POINTS_OF_EACH_SORT):
            values = {symbol: _coordinate(str(symbol), sort, point) for symbol in concrete.free_symbols}
            value = _value_at(concrete, values) if all(_allows(s, v) for s, v in values.items()) else None
            # log(x**2) and 2*log(x) are taken for equal, so a complex value at a negative point does not count.
            samples.append(None if sort == "signed" and value is not None and value.imag else value)
    return samples


def _coordinate(name: str, sort: str, point: int) -> Any:
    sympy = _sympy()
    chance = random.Random(f"{name} {sort} {point}")
    if sort == "whole":
        return sympy.Integer(chance.randint(1, 12))
    size = sympy.Float(10 ** (point / POINTS_OF_EACH_SORT * 2.5 - 1) * chance.uniform(1, 2), _DIGITS)  # 0.1 to 30
    return -size if sort == "signed" and chance.random() < 0.7 else size


def _allows(symbol: Any, number: Any) -> bool:
    if symbol.is_integer and not number.is_Integer:
        return False
    return not (symbol.is_nonnegative and number < 0) and not (symbol.is_nonpositive and number > 0)


def _value_at(expression: Any, values: dict[Any, Any]) -> complex | None:
    try:
        value = complex(expression.subs(values).evalf(_DIGITS))
    except (TypeError, ValueError, ArithmeticError):
        return None
    if not cmath.isfinite(value):
        return None
    return 0j if values and abs(value) < _NEGLIGIBLE else value


def _without_unknown_functions(expression: Any) -> Any:
    """Puts a smooth function that depends on its name in place of each `f(x)`."""
    sympy = _sympy()

    def stand_in(call: Any) -> Any:
        chance = random.Random(str(call.func))
        inner = sum(sympy.Rational(chance.randint(11, 99), 97) * argument for argument in call.args)
        return sympy.sin(inner) + inner**2 + chance.randint(2, 9)

    return expression.replace(lambda part: isinstance(part, sympy.core.function.AppliedUndef), stand_in)


def _read_as_written(thing: Any, parts: Parts) -> Value:
    return Node("special", parts.read_each([str(thing)]), type="sympy")


def _read_matrix(matrix: Any, parts: Parts) -> Value:
    parts.require_room(matrix.rows * matrix.cols)
    return Node("sequence", parts.read_each(matrix.tolist()), type="array")


def _read_interval(interval: Any, parts: Parts) -> Value:
    return Node("special", parts.read_each(interval.args), type="interval")


READERS: dict[str, Reader] = {
    "sympy.Expr": _read_expression,
    "sympy.Poly": lambda polynomial, parts: parts.read(polynomial.as_expr()),
    "sympy.Relational": _read_relation,
    "sympy.BooleanFunction": _read_logic,
    "sympy.BooleanAtom": lambda truth, parts: bool(truth),
    "sympy.MatrixBase": _read_matrix,
    "sympy.ImmutableDenseMatrix": _read_matrix,
    "sympy.Tuple": lambda items, parts: parts.read(tuple(items)),
    "sympy.FiniteSet": lambda items, parts: Node("set", parts.read_each(items.args), type="set"),
    "sympy.EmptySet": lambda items, parts: Node("set", type="set"),
    "sympy.Interval": _read_interval,
    "sympy.Basic": _read_as_written,
}
