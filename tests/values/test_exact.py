"""What is packed comes back as the object that it was."""

import collections
import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
from helpers import named

from checker.values.exact import as_json, is_exact, pack, unpack_json

DAYS = pd.date_range("2026-01-01", periods=2, name="day")
TABLE = pd.DataFrame(
    {"n": [1, 2], "s": ["a", None], "c": pd.Categorical(["x", "y"], ordered=True), "i": pd.array([1, None])}, DAYS
)
EXACT = {
    "structures": [(1, 2.5), {"a": {1}}, frozenset([None]), collections.deque("ab"), range(1, 10, 3), range(0)],
    "mappings": [collections.Counter("aab"), collections.OrderedDict(a=1), {1: 2}.items()],
    "scalars": [
        1j,
        b"\x00",
        decimal.Decimal("0.10"),
        datetime.date(2026, 1, 1),
        datetime.datetime(2026, 1, 1),
        datetime.timedelta(1),
    ],
    "numpy scalars": [np.float32(0.1), np.int8(3), np.True_, np.dtype("int32"), np.datetime64("2026-01-01")],
    "arrays": [np.eye(2, dtype="uint8"), np.zeros((0, 3)), np.array(["ab", "c"]), np.array([[1], "a"], dtype=object)],
    "pandas scalars": [pd.NA, pd.NaT, pd.Timestamp("2026-01-01 12:00"), DAYS],
    "a table": TABLE,
    "a grouped series": TABLE.groupby(["n", "s"]).size(),
}


@pytest.mark.parametrize("thing", **named(EXACT))
def test_it_comes_back_the_same(thing):
    again = unpack_json(as_json(pack(thing)))
    assert is_exact(pack(thing)) and repr(again) == repr(thing)
    if isinstance(thing, pd.DataFrame):
        pd.testing.assert_frame_equal(again, thing)


@pytest.mark.parametrize("thing", [object(), [len], ..., np.ma.masked_array([1]), list(range(300_000))], ids=range(5))
def test_anything_else_is_known_not_to(thing):
    assert not is_exact(pack(thing))
