"""How a wrong list or table is related to the right one, at the edge of each rule."""

import datetime
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from helpers import named

from checker.grade.sentences import sentence
from checker.judge.numbers import Options
from checker.judge.relations import diagnose
from checker.values import Node
from checker.values.capture import capture

Point = namedtuple("Point", "x y z")
DAY, SWAPPED = datetime.date(2026, 1, 2), datetime.date(2026, 2, 1)
SIGN = "is -3, which is not right. In which direction"

# Each case is the student's value, the right one, and how what is said of `x` goes on.
CASES = {
    "that the order is the reverse is not given away": ([3, 2, 1], [1, 2, 3], "has the right items or rows, but in another order."),
    "reversed labels": (pd.Series([3, 2, 1], [*"cba"]), pd.Series([1, 2, 3], [*"abc"]), "has the right items or rows, but in another order."),
    "repeated items": ([4, 7, 4], [4, 7], "has too many items."),
    "repeated rows": ([[4], [7], [4]], [[4], [7]], "has too many rows."),
    "repeated labelled rows": (pd.Series([4, 7, 4], [*"aba"]), pd.Series([4, 7], [*"ab"]), "has too many items."),
    "repeats in a named tuple": (Point(4, 7, 4), [4, 7], "has too many items."),
    "a dict's values may repeat": ({"a": 1, "b": 1}, {"a": 1}, "has an extra key, 'b'."),
    "a gap for zero in a dict": ({"a": None, "b": 1}, {"a": 0, "b": 1}, "has missing values where the task asks for a number."),
    "a gap for zero in a table": (pd.DataFrame([[np.nan, 1]]), pd.DataFrame([[0, 1]]), "has missing values where the task asks for a number."),
    "a gap for zero in a Series": (pd.Series([np.nan, 1]), [0, 1], "has missing values where the task asks for a number."),
    "day and month beside other values": ([DAY, 5, b"2026-01-02"], [SWAPPED, 5, b"2026-01-02"], "has dates whose day and month are exchanged."),
    "a column for a row": ([[1], [2]], [[1, 2]], "is not right. What should each row"),
    "empty rows are no transposed nothing": ([[], []], [], "has 2 items; some are extra."),
    "a row beside a number is no rectangle": ([[1], 2], [[1]], "has 2 rows; some are extra."),
    "the right items in another shape": (np.arange(6).reshape(2, 3), np.arange(6).reshape(3, 2), "has the right items, but the wrong shape: it is 2 by 3."),
    "as many other items in another shape": (np.ones((2, 3)), np.arange(6).reshape(3, 2), "has the wrong shape: it is 2 by 3."),
    "fewer items in more dimensions": (np.ones((1, 1, 2)), np.ones((3, 2)), "has the wrong shape: it is 1 by 1 by 2."),
    "rows without items": (np.ones((2, 1, 0)), np.ones((3, 2)), "has the wrong shape: it is 2 by 1 by 0."),
    "dicts have no shape": ([[{}, {}], [{}, {}]], [[1, 2, 3, 4]], "has 2 rows; some are extra."),
    "one position for a mask of two": ([1], [False, True], "holds positions"),
    "a mask of one is no mask": ([], [False], "has 0 items; some are missing."),
    "floats are no positions": ([1.0], [False, True], "has 1 item; some are missing."),
    "ones and zeros are no mask": ([1], [0, 1], "has 1 item; some are missing."),
    "zero says nothing against a sign": ([-3, 0, -1], [3, 0, 1], f"[0] {SIGN}"),
    "a half says nothing against one minus": ([0.75, 0.5], [0.25, 0.5], "[0] is 0.75, which is not right. Which cases"),
    "text says nothing against a sign": ([-3, "a"], [3, "a"], f"[0] {SIGN}"),
    "two relations are none": ([-0.25, 0.75], [0.25, 0.25], "[0] is -0.25, which is not right."),
    "one sign in a dict": ({"a": -3, "b": 1}, {"a": 3, "b": 1}, f"['a'] {SIGN}"),
    "one item rounded too far": ([0.67, 1], [2 / 3, 1], "[0] is 0.67. That is rounded too far"),
}  # fmt: skip


@pytest.mark.parametrize(("given", "right", "words"), **named(CASES))
def test_a_relation_is_named_only_where_it_holds(given, right, words):
    finding = diagnose(capture(given), capture(right), Options())
    assert sentence(finding, "x").removeprefix("x").strip().startswith(words)


def test_one_sign_among_an_objects_fields_is_named():
    given, right = (Node("object", (number, 1), ("a", "b"), type="Pair") for number in (-3, 3))
    assert sentence(diagnose(given, right, Options()), "x").startswith(f"x.a {SIGN}")
