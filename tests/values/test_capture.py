"""Values from other libraries, and instances of classes. Each case is the student's value and the right one."""

import collections
import dataclasses
import enum
import types

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sympy as sp
from datascience import Table
from helpers import named
from scipy import sparse
from without_kernel import judge_value

x, y = sp.symbols("x y")
positive, whole = sp.Symbol("x", positive=True), sp.Symbol("x", integer=True)
f = sp.Function("f")
FRAME = pd.DataFrame({"a": [1, 2], "b": ["p", "q"]})
Point, Backwards = collections.namedtuple("Point", "x y"), collections.namedtuple("Point", "y x")
Trip = dataclasses.make_dataclass("Trip", ["start", "minutes"])
Colour, Recoloured = enum.Enum("Colour", "RED GREEN"), enum.Enum("Colour", "GREEN RED")


def instance(name="Account", /, **fields):
    cls = type(name, (), {"__module__": "__main__", "balance": property(lambda self: self._balance)})
    thing = cls()
    vars(thing).update(fields)
    return thing


class Tensor:
    __module__ = "numpy"  # stands for any library
    shape = (2,)

    def __array__(self, dtype=None, copy=None):
        return np.array([1.0, 2.0])


def huge(last):
    return sparse.coo_array(([1, last], ([0, 4000], [5, 4000])), shape=(5000, 5000))


SAME = {
    "a polars table": (pl.DataFrame({"b": ["p", "q"], "a": [1, 2]}), FRAME),
    "a polars series": (pl.Series([1, None]), [1, None]),
    "a datascience table": (Table().with_columns("a", [1, 2], "b", ["p", "q"]), FRAME),
    "a huge sparse array": (huge(2).tocsr(), huge(2)),
    "a tensor": (Tensor(), [1, 2]),
    "an expanded square": (x**2 + 2 * x * y + y**2, (x + y) ** 2),
    "a trigonometric identity": (sp.sin(x) ** 2 + sp.cos(x) ** 2, 1),
    "terms that cancel": ((x + 1) ** 2 - x**2 - 2 * x - 1, 0),
    "a root": (sp.sqrt(8), 2 * 2**0.5),
    "a logarithm": (sp.log(x**2), 2 * sp.log(x)),
    "a positive symbol": (sp.sqrt(x**2), positive),
    "a whole symbol": (x * (x + 1) / 2, sp.Sum(y, (y, 1, whole))),
    "a derivative": (sp.Derivative(f(x) ** 2, x), 2 * f(x) * f(x).diff(x)),
    "an equation": (sp.Eq(4, 2 * x), sp.Eq(x, 2)),
    "an inequality": (sp.Lt(2, 2 * x), x > 1),
    "logic": (~(x & y), ~x | ~y),
    "a matrix": (sp.Matrix([[x + x, 1]]), sp.ImmutableMatrix([[2 * x, 1]])),
    "solutions": ({x: sp.Rational(1, 2)}, {x: 0.5}),
    "infinity": (sp.oo, float("inf")),
    "a dataclass": (Trip("Quay", 3.0), Trip("Quay", 3)),
    "a named tuple in another order": (Backwards(y=2, x=1), Point(1, 2)),
    "a tuple for a named one": ((1, 2), Point(1, 2)),
    "an enum": (Recoloured.RED, Colour.RED),
    "an object with more fields": (instance(owner="Bo", _log=[1], visits=3), instance(owner="Bo", _history=[])),
    "a namespace": (types.SimpleNamespace(a=1), types.SimpleNamespace(a=1.0)),
}
DIFFERENT = {
    "a polars table": (pl.DataFrame({"b": ["p", "q"], "a": [1, 3]}), FRAME),
    "a datascience table": (Table().with_columns("a", [1, 2]), FRAME),
    "a huge sparse array": (huge(3), huge(2)),
    "a tensor": (Tensor(), [1, 3]),
    "a square without its middle": (x**2 + y**2, (x + y) ** 2),
    "another symbol": (y + 1, x + 1),
    "an absolute value": (sp.sqrt(x**2), x),
    "a constant beside a large term": (sp.exp(x) + 1, sp.exp(x)),
    "a threshold": (sp.Max(x, 1), sp.Max(x, 2)),
    "another function": (sp.Function("g")(x), f(x)),
    "an equation": (sp.Eq(x, 3), sp.Eq(x, 2)),
    "an inequality the other way": (x < 1, x > 1),
    "an inequality that allows the bound": (x >= 1, x > 1),
    "an expression for an equation": (x - 2, sp.Eq(x, 2)),
    "logic": (~x & ~y, ~x | ~y),
    "text for a formula": ("x + 1", x + 1),
    "an open interval": (sp.Interval.open(0, 1), sp.Interval(0, 1)),
    "a dataclass": (Trip("Quay", 4), Trip("Quay", 3)),
    "a named tuple with its fields exchanged": (Backwards(1, 2), Point(1, 2)),
    "an enum": (Colour.GREEN, Colour.RED),
    "another class": (instance("Card", owner="Bo"), instance(owner="Bo")),
    "a missing field": (instance(name="Bo"), instance(owner="Bo")),
    "a field behind a property": (instance(owner="Bo", _balance=1), instance(owner="Bo", _balance=2)),
    "only private fields": (instance(_items=[1]), instance(_items=[2])),
}


@pytest.mark.parametrize(("given", "right"), **named(SAME))
def test_the_same_value_passes(given, right):
    assert judge_value(given, right).status == "passed"


@pytest.mark.parametrize(("given", "right"), **named(DIFFERENT))
def test_a_near_miss_is_wrong(given, right, snapshot):
    result = judge_value(given, right)
    assert result.status == "wrong" and result.message == snapshot
