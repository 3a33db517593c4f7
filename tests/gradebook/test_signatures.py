"""Equal values have one signature in spite of noise, and different values never do."""

import datetime
import weakref

import numpy as np
import pandas as pd
import pytest

from checker.gradebook.signatures import signature_of
from checker.values.buffers import Column
from checker.values.capture import capture

LARGE = pd.DataFrame({"x": np.random.default_rng(1).normal(size=50_000) * 1e4, "n": range(50_000), "who": "ann"})


def changed(table, row, column, value):
    table = table.copy()
    table.loc[row, column] = value
    return table


def are_equal(one, other, **options):
    one, other = (signature_of(capture(value), **options) for value in (one, other))
    return one.exact == other.exact and all(abs(a - b) <= 1 for a, b in zip(one.sums, other.sums, strict=True))


EQUAL = {
    "a sum in another order": (0.1 + 0.2, 0.3),
    "on both sides of a rounding": (0.1234565 - 1e-16, 0.1234565 + 1e-16),
    "float32": (np.float32(1 / 3), 1 / 3),
    "nearly whole": (5, 4.999999999999999),
    "noise for zero": ([1.5, 0, 0.0], [1.5, -3e-17, -0.0]),
    "a list and an array": ([1, 2], np.array([1.0, 2.0])),
    "a dict in another order": ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
    "missing values": ([1, None], [1, float("nan")]),
    "a large table": (LARGE, LARGE.assign(x=LARGE.x / 7 * 7 * (1 + 1e-15))),
}
DIFFERENT = {
    "the sixth digit": (0.353577, 0.353576),
    "a cent": (1_234_567.01, 1_234_567.02),
    "a second": (1_700_000_000, 1_700_000_001),
    "huge numbers": (10**400, 10**400 + 1),
    "tiny numbers": (1.6e-19, 6.6e-34),
    "the sign": (2.5, -2.5),
    "zero and one": (0, 1),
    "infinity": (float("inf"), float("-inf")),
    "a truth value": (True, 1),
    "text": ("1", 1),
    "the order": ([1, 2, 3], [1, 3, 2]),
    "the nesting": ([[1, 2], [3]], [[1], [2, 3]]),
    "the keys": ({"a": 1, "b": 2}, {"a": 2, "b": 1}),
    "the labels": (pd.Series([1, 2]), pd.Series([1, 2], index=[1, 0])),
    "dates": (datetime.date(2026, 3, 1), datetime.date(2026, 1, 3)),
    "one number of a large table": (LARGE, changed(LARGE, 40_000, "x", LARGE.x[40_000] * 1.00001)),
    "one word of a large table": (LARGE, changed(LARGE, 40_000, "who", "bob")),
    "a column's name": (LARGE, LARGE.rename(columns={"n": "m"})),
    "exchanged rows": (LARGE.x.to_numpy(), LARGE.x.to_numpy()[[1, 0, *range(2, 50_000)]]),
}


@pytest.mark.parametrize("pair", EQUAL.values(), ids=EQUAL)
def test_equal_values(pair):
    assert are_equal(*pair)


@pytest.mark.parametrize("pair", DIFFERENT.values(), ids=DIFFERENT)
def test_different_values(pair):
    assert not are_equal(*pair)


def test_types_can_count():
    assert not are_equal([1], (1,), types_count=True) and not are_equal(2, 2.0, types_count=True)


def test_the_method_stays_as_gradebooks_have_stored_it():
    exact, sums = signature_of(capture({"a": [1.5, -2000, "x"]}))
    assert (exact, [round(each) for each in sums]) == (
        "6e32ce05664bd6cacc9e3e5e5bac2df0",
        [1002780204, 764140491, 904750747, 1249360364],
    )


def test_a_large_value_is_freed_at_once_after_its_signature_is_made():
    column = Column("float", np.arange(1000.0))
    numbers = weakref.ref(column.array)
    signature_of(column)
    del column
    assert numbers() is None
