"""Every rule that lets a value pass, each beside a near miss that must not."""

import datetime
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import named
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from without_kernel import judge_value

from checker.grade.sentences import sentence
from checker.judge.compare import difference
from checker.judge.numbers import Options
from checker.values import Node
from checker.values.capture import capture
from checker.values.show import as_python

TABLE = pd.DataFrame({"team": ["a", "b", "c"], "n": [3, 1, 2], "rate": [0.25, np.nan, 0.75]})
OTHER = TABLE.assign(n=[3, 1, 9])
BY_TEAM = TABLE.set_index("team")
REPEATED = pd.Series([1, 2, 3], ["a", "a", "b"])
Point = namedtuple("Point", "x y")
ANY_ORDER = {"any_order": True}
ABC = {"choices": ["a", "b", "c"]}
MAY_1, MAY_2 = datetime.date(2026, 5, 1), datetime.date(2026, 5, 2)


class Stack(list):
    def __init__(self, items):
        super().__init__(items)
        self.name = "mine"


class Elsewhere(dict):
    def __init__(self, content):
        self.content = content


class Sized(list):
    def __init__(self, size):
        self.size = size

    def __len__(self):
        return self.size


def records(count, last=0):
    return [{"from": n // 30, "to": n % 30} for n in range(count - 1)] + [{"from": -1, "to": last}]


def shares(noise, last=0):
    """Rows that all have one sum, and many of which lie within a tolerance of each other."""
    return [[n / 400 + noise * (-1) ** n, 1 - n / 400] for n in range(399)] + [[2 + last, -1]]


# Each case is the right value, one that passes, a near miss, and the answer's keys.
OTHER_SCALARS = {
    "zero": (0, 0, False, {}),
    "False": (False, np.False_, 0, {}),
    "True": (True, np.True_, False, {}),
    "empty text": ("", "", 0, {}),
    "text": ("Paris", np.str_("Paris"), "Paris ", {}),
    "NaN for None": (None, np.nan, 0, {}),
    "pd.NA for None": (None, pd.NA, "NA", {}),
    "pd.NaT for NaN": (np.nan, pd.NaT, [], {}),
    "NumPy's NaT for None": (None, np.datetime64("NaT"), np.datetime64("2026"), {}),
    "a NumPy date": (MAY_1, np.datetime64("2026-05-01T00:00:00.000000000"), np.datetime64("2026-05-02"), {}),
    "midnight for a date": (MAY_1, datetime.datetime(2026, 5, 1), datetime.datetime(2026, 5, 1, 0, 0, 0, 1), {}),
    "a time zone": (pd.Timestamp("2026-01-02 12:00Z"), pd.Timestamp("2026-01-02 13:00+01:00"), pd.Timestamp("2026-01-02 12:00+01:00"), {}),
    "a date for its text": ("2026-05-01", MAY_1, MAY_2, {}),
    "no text for a date": (MAY_1, MAY_1, "2026-05-01", {}),
    "a time of day": (datetime.time(7), datetime.time(7, 0), datetime.time(7, 1), {}),
    "only a date for text": ("07:00:00", "07:00:00", datetime.time(7), {}),
    "a duration": (datetime.timedelta(hours=1), pd.Timedelta("1h"), pd.Timedelta("3601s"), {}),
    "a NumPy duration": (datetime.timedelta(hours=1), np.timedelta64(3600 * 10**9, "ns"), 3600, {}),
    "a tolerance on a duration": (pd.Timedelta("60s"), pd.Timedelta("61s"), pd.Timedelta("62s"), {"tolerance": 1}),
    "no rounding of a duration": (pd.Timedelta("1.26s"), pd.Timedelta("1.26s"), pd.Timedelta("1.3s"), {"decimals": 1}),
    "the parts of a complex number in order": (1 + 2j, 1 + 2j, 2 + 1j, ANY_ORDER),
    "an interval": (pd.Interval(0.0, 3.0), pd.Interval(0, 3), pd.Interval(0, 3, "left"), {}),
    "a period": (pd.Period("2026-05"), pd.Period("2026-05"), pd.Period("2026-06"), {}),
    "bytes": (b"ab\xff", bytearray(b"ab\xff"), "ab\xff", {}),
    "no date for bytes": (b"2026-05-01", b"2026-05-01", MAY_1, {}),
    "a path for its text": ("a/b", Path("a", "b"), Path("a", "c"), {}),
    "a choice in any case": ("b", " B ", "a", ABC),
    "a choice of several words": ("true negative", "True  negative", "truenegative", {"choices": ["true negative", "no"]}),
    "a number as a choice": ("2", 2.0, 1, {"choices": ["1", "2"]}),
    "a truth value as a choice": ("true", True, False, {"choices": ["true", "false"]}),
    "None as a choice": ("none", None, "some", {"choices": ["none", "some"]}),
    "a list of choices": (["a", "b"], ("A", "b"), ["b", "a"], ABC),
    "choices in any order": (["a", "b"], ["B", "a"], ["c", "a"], ABC | ANY_ORDER),
    "a set of choices": ({"a", "b"}, {"B", "a"}, {"a", "b", "c"}, ABC),
    "one choice in a list": (["a"], ["A"], "a", ABC),
}  # fmt: skip

STRUCTURES = {
    "an empty list": ([], (), {}, {}),
    "an empty dict": ({}, {}, set(), {}),
    "an empty set": (set(), frozenset(), [], {}),
    "an empty table": (pd.DataFrame(), pd.DataFrame(), pd.DataFrame({"a": []}), {}),
    "flags for ones and zeros": ([1, 0], np.array([True, False]), np.array([True, True]), {}),
    "a tuple for a list": ([1, 2], (1, 2), (2, 1), {}),
    "an array for a list": ([1, 2], np.array([1.0, 2.0]), np.array([[1.0, 2.0]]), {}),
    "a masked array": ([1, None], np.ma.array([1, 2], mask=[0, 1]), np.ma.array([1, 2]), {}),
    "a range for a list": ([1, 2], range(1, 3), range(1, 4), {}),
    "a deque for a list": ([1, 2], deque([1, 2]), deque([1]), {}),
    "a named tuple": ((1, 2), Point(1, 2), Point(2, 1), {}),
    "a Series for a list": ([1, 2], pd.Series([1, 2], ["x", "y"]), pd.Series([2, 1], [1, 0]), {}),
    "an Index for keys": ({"a": 1, "b": 2}.keys(), pd.Index(["a", "b"]), pd.Index(["b", "a"]), {}),
    "a pandas array": ([1, None], pd.array([1, None]), pd.array([1, 0]), {}),
    "the moved keys of an OrderedDict": (["b", "a"], OrderedDict(b=1, a=1).keys(), OrderedDict(a=1, b=1).keys(), {}),
    "dates in a Series": ([datetime.datetime(2026, 5, 1, 7)], pd.Series(pd.to_datetime(["2026-05-01 07:00"])), [MAY_1], {}),
    "a matrix": ([[1, 2], [3, 4]], np.array([[1, 2], [3, 4]]), np.array([[1, 2], [3, 5]]), {}),
    "a table for a matrix": ([[1, 2], [3, 4]], pd.DataFrame([[1, 2], [3, 4]]), pd.DataFrame([[1, 2]]), {}),
    "no matrix for a table": (pd.DataFrame([[1]]), pd.DataFrame([[1.0]]), [[1]], {}),
    "a dict in any order": (Counter("abb"), OrderedDict(b=2, a=1), {"a": 2, "b": 1}, {}),
    "a defaultdict": ({"a": [1]}, defaultdict(list, a=[1]), defaultdict(list, a=[1], b=[]), {}),
    "noise in a key": ({0.3: 1}, {0.1 + 0.2: 1}, {0.3000001: 1}, {}),
    "a float for a whole key": ({123456789: 1}, {123456789.0: 1}, {123456788.0: 1}, {}),
    "tuples as keys": ({(1, "a"): 1}, {(1.0, "a"): 1}, {(1, "b"): 1}, {}),
    "a missing key": ({None: 1}, {np.nan: 1}, {0: 1}, {}),
    "a set": ({(1, 2), "a", 0.3}, {0.1 + 0.2, "a", (1, 2)}, {0.3, "a", (2, 1)}, {}),
    "a list for a set": ({1, 2}, [2, 1], [2, 2], ANY_ORDER),
    "a set for a list": ([1, 2], {2, 1}, {2, 3}, ANY_ORDER),
    "no list for a set without any_order": ({1, 2}, {1, 2}, [1, 2], {}),
    "any order": ([1, 1, 2], [2, 1, 1], [2, 2, 1], ANY_ORDER),
    "any order of the outermost only": ([[1, 2], [3, 4]], [[3, 4], [1, 2]], [[2, 1], [3, 4]], ANY_ORDER),
    "any order within a dict": ({"a": [1, 2]}, {"a": [2, 1]}, {"a": [2, 2]}, ANY_ORDER),
    "any order of mixed items": ([None, "a", 1, [1]], [[1], 1, "a", np.nan], [[1], 1, "a", "a"], ANY_ORDER),
    "pairs that sorting gets wrong": ([[1.0, 5], [1.1, 9]], [[1.0, 9], [1.1, 5]], [[1.0, 9], [1.3, 5]], ANY_ORDER | {"tolerance": 0.2}),
    "a partner that must be given up": ([[1, 2], [2, 1]], [[1.5, 1.5], [1.5, 2.5]], [[1, 2.5], [1.5, 2.5]], ANY_ORDER | {"tolerance": 0.5}),
    "a dict for a Series": (BY_TEAM["n"], {"a": 3, "c": 2, "b": 1}, {"a": 3, "c": 1, "b": 2}, {}),
    "a Series for a dict": ({"c": 2, "a": 3, "b": 1}, BY_TEAM["n"], TABLE["n"], {}),
    "row numbers do not count": (pd.Series([1, 2], [7, 9]), pd.Series([1, 2]), pd.Series([2, 1], [9, 7]), {}),
    "labels count": (BY_TEAM["n"], pd.Series([3, 1, 2], [*"abc"]), pd.Series([3, 1, 2], [*"abd"]), {}),
    "unnamed text labels count": (pd.Series([1], ["a"]), pd.Series([1.0], ["a"]), pd.Series([1]), {}),
    "the labels of value_counts": (pd.Series([7, 7, 8]).value_counts(), pd.Series({7: 2, 8: 1}), pd.Series([2, 1]), {}),
    "a list for labels from 0": (pd.Series([5, 6]).rename_axis("n"), [5, 6], [6, 5], {}),
    "no list for other labels": (pd.Series([5, 6], [1, 2]).rename_axis("n"), {1: 5, 2: 6}, [5, 6], {}),
    "labels in any order": (BY_TEAM["n"], BY_TEAM["n"][::-1], pd.Series([3, 1, 2], [*"cba"]), ANY_ORDER),
    "items of a Series in order": (pd.Series([[1, 2]], ["a"]), pd.Series([(1, 2)], ["a"]), pd.Series([[2, 1]], ["a"]), ANY_ORDER),
    "repeated labels": (REPEATED, REPEATED.copy(), pd.Series([2, 1, 3], [*"aab"]), {}),
    "repeated labels in any order": (REPEATED, pd.Series([3, 2, 1], [*"baa"]), pd.Series([1, 2, 3], [*"baa"]), ANY_ORDER),
    "columns in any order": (TABLE, TABLE[["rate", "n", "team"]], OTHER[["rate", "n", "team"]], {}),
    "other column types": (TABLE, TABLE.convert_dtypes().astype({"team": "category"}), TABLE.astype({"n": str}), {}),
    "a table with new row numbers": (TABLE.sort_values("n"), TABLE.sort_values("n").reset_index(drop=True), TABLE, {}),
    "an index kept as a column": (BY_TEAM, TABLE, TABLE.assign(team=[*"abd"]), {}),
    "two index levels kept as columns": (TABLE.set_index(["n", "team"]), TABLE, OTHER, {}),
    "a column made the index": (TABLE, BY_TEAM, BY_TEAM.rename_axis("squad"), {}),
    "two columns made the index": (TABLE, TABLE.set_index(["team", "n"]), OTHER.set_index(["team", "n"]), {}),
    "a date made the index": (pd.DataFrame({"day": [MAY_1], "n": [1]}), pd.DataFrame({"day": [MAY_1], "n": [1]}).set_index("day"), pd.DataFrame({"day": [MAY_2], "n": [1]}).set_index("day"), {}),
    "an index that is also a column": (TABLE, TABLE.set_index("team", drop=False), OTHER.set_index("team", drop=False), {}),
    "a reference whose index is also a column": (TABLE.set_index("team", drop=False), TABLE.set_index("team", drop=False), TABLE.set_index("n", drop=False), {}),
    "rows in any order": (TABLE, TABLE[::-1], TABLE.assign(n=[2, 1, 3]), ANY_ORDER),
    "labelled rows in any order": (BY_TEAM, BY_TEAM[::-1], BY_TEAM[::-1].set_axis([*"abc"]), ANY_ORDER),
    "a list of the student's own class": ([1, 2], Stack([1, 2]), Stack([2, 1]), {}),
    "a dict whose content is elsewhere": ({}, Counter(), Elsewhere({"a": 1}), {}),
    "a list that claims another length": ([], Stack([]), Sized(99), {}),
    "a dok_array": (sparse.dok_array(np.eye(3)), sparse.dok_array(np.eye(3)), sparse.dok_array(np.full((3, 3), 99)), {}),
    "another sparse format": (sparse.dok_array(np.eye(3)), sparse.csr_matrix(np.eye(3)), sparse.csr_matrix(np.eye(3, 4)), {}),
    "a masked number": (None, np.ma.masked, np.ma.array(0), {}),
    "870 records reversed": (records(870), records(870)[::-1], records(870, last=1)[::-1], ANY_ORDER),
    "many records within a tolerance": (records(870), [{"to": r["to"] + 0.1, "from": r["from"]} for r in records(870)], records(870, last=0.3), ANY_ORDER | {"tolerance": 0.2}),
    "many rows with one sum": (shares(0), shares(0.009)[::-1], shares(0.009, last=0.03), ANY_ORDER | {"tolerance": 0.01}),
    "many items within a relative tolerance": ([*range(1, 400)], [1.099 * n for n in range(399, 0, -1)], [1.11 * n for n in range(1, 400)], ANY_ORDER | {"tolerance": {"relative": 0.1}}),
    "many items within a wide tolerance": ([*range(1, 120)], [n / 100 for n in range(1, 120)], [-n for n in range(1, 120)], ANY_ORDER | {"tolerance": {"relative": 0.995}}),
    "many rounded items": ([n + 0.46 for n in range(400)], [n + 0.5 for n in range(399, -1, -1)], [n + 0.4 for n in range(400)], ANY_ORDER | {"decimals": 1}),
    "many items with noise": ([[str(n % 7), n / 7, None] for n in range(400)], [[str(n % 7), n / 7 * (1 + 8e-7) + 1e-13, np.nan] for n in range(400)][::-1], [[str(n % 6), n / 7, None] for n in range(400)], ANY_ORDER),
    "many dates for their texts": ([str(MAY_1 + datetime.timedelta(n)) for n in range(200)], [MAY_1 + datetime.timedelta(n) for n in range(199, -1, -1)], [MAY_2 + datetime.timedelta(n) for n in range(200)], ANY_ORDER),
    "tables that keep their labels differently": ([TABLE, OTHER], [OTHER.set_index("team"), BY_TEAM], [BY_TEAM, BY_TEAM], ANY_ORDER),
    "a tolerance in a table": (TABLE, TABLE.assign(n=[3.1, 1, 2]), TABLE.assign(n=[3.11, 1, 2]), {"tolerance": 0.1}),
}  # fmt: skip


@pytest.mark.parametrize(("right", "passes", "near_miss", "keys"), **named(OTHER_SCALARS | STRUCTURES))
def test_the_value_passes_and_its_near_miss_does_not(right, passes, near_miss, keys):
    outcomes = [judge_value(value, right, **keys) for value in (passes, near_miss)]
    assert [(outcome.status, outcome.score) for outcome in outcomes] == [("passed", 1), ("wrong", 0)]


FRAME = pd.DataFrame({"a": [1, 2], "b": ["p", "q"]})
# These pass unless the answer is strict about the third thing.
LENIENCIES = {
    "a tuple for a list": ((1, 2), [1, 2], "types"),
    "a float for an int": ([1.0], [1], "types"),
    "a column of floats": (FRAME.astype({"a": float}), FRAME, "types"),
    "columns in another order": (FRAME[["b", "a"]], FRAME, "column_order"),
    "other row numbers": (FRAME.set_axis([5, 6]), FRAME, "labels"),
    "an index as a column": (FRAME, FRAME.set_index("b"), "labels"),
    "a list for a Series": ([1, 2], FRAME["a"], "labels"),
}


@pytest.mark.parametrize(("given", "right", "strictness"), **named(LENIENCIES))
def test_strict_turns_off_one_leniency(given, right, strictness, snapshot):
    assert judge_value(right, right, strict=True).status == "passed"
    assert judge_value(given, right).status == "passed"
    result = judge_value(given, right, strict=strictness)
    assert result.status == "wrong" and result.message == snapshot


# Each case is the student's value, the right one, the options, and what is said of `x`.
STRICT, FREE = Options(strict=("types", "labels", "column_order")), Options(any_order=True)
DIFFERENCES = {
    "a dict for a Series": ({"a": 1}, pd.Series({"a": 1}), STRICT, "x is a dict, but the task asks for a Series."),
    "a Series for a table": (pd.Series([1]), pd.DataFrame([1]), STRICT, "x is a Series, but the task asks for a DataFrame."),
    "a frozenset for a set": (frozenset([1]), {1}, STRICT, "x is of type frozenset, but the task asks for a set."),
    "a list for a range": ([0], range(1), STRICT, "x is a list, but the task asks for the type range."),
    "a missing value has no type": (np.nan, 1, STRICT, "x is NaN, a missing value. Is there a gap in the data, or a division by zero?"),
    "a flag is not one minus a share": ([True], [0.001], Options(0.002), "x[0] is True, which is not right."),
    "a flag has no wrong sign": ([-1], [True], Options(), "x[0] is -1, which is not right."),
    "rows for a flat list": ([pd.Series([1, 2])], [1], Options(), "x has the wrong shape: it is rows and columns, but the task asks for one flat sequence."),
    "a stray date": ([MAY_1], [MAY_2], FREE, "x has the item 2026-05-01 (date), which does not belong or is there too often."),
    "a stray pair among numbers": ([(1, 2), 3], [3, (1, 5)], FREE, "x has the item (1, 2), which does not belong or is there too often."),
    "a stray set": ([{1}, 3], [3, {2}], FREE, "x has a set that does not belong or is there too often."),
    "a row with half of its parts right": ([[9, 9], [1, 5]], [[1, 2], [9, 9]], FREE, "x[1][1] is 5, which is not right."),
    "a row with a third of its parts right": ([[1, 5, 6]], [[1, 2, 3]], FREE, "x has the row (1, 5, 6), which does not belong or is there too often."),
    "a row as near to two right ones": ([[1, 2], [1, 5]], [[1, 2], [1, 3]], FREE, "x has the row (1, 5), which does not belong or is there too often."),
    "a row of another length": ([[1, 2, 3]], [[1, 2]], FREE, "x has the row (1, 2, 3), which does not belong or is there too often."),
    "a row of one part": ([[5]], [[1]], FREE, "x has the row (5), which does not belong or is there too often."),
    "an empty row": ([[], [1]], [[1], [2]], FREE, "x has the row (), which does not belong or is there too often."),
    "a record whose keys are in another order": ([{"b": 5, "a": 1}], [{"a": 1, "b": 2}], FREE, "x[0]['b'] is 5, which is not right."),
    "inside a row, the order counts": ([[1, 1, 3, 2]], [[1, 1, 2, 3]], FREE, "x[0][2] is 3, which is not right."),
    "too few items in any order": ([1], [1, 2], FREE, "x has 1 item; some are missing."),
    "too few rows in any order": ([[1]], [[1], [2]], FREE, "x has 1 row; some are missing."),
    "a wrong label in a strict table": (FRAME.assign(a=[1, 5]), FRAME, STRICT, "x['a'].loc[1] is 5, which is not right."),
    "a list for numbered labels": ([5, 7], pd.Series([5, 6]).rename_axis("n"), Options(), "x[1] is 7, which is not right."),
    "a set for numbered labels": ({5}, pd.Series([5]).rename_axis("n"), Options(), "x is a set, but the task asks for a Series with labels."),
}  # fmt: skip


@pytest.mark.parametrize(("given", "right", "options", "words"), **named(DIFFERENCES))
def test_the_first_difference_is_named(given, right, options, words):
    assert sentence(difference(capture(given), capture(right), options), "x") == words


@pytest.mark.parametrize("position", [0, 3, 7])
def test_the_row_that_was_meant_is_looked_for_only_around_the_wrong_one(position, monkeypatch):
    monkeypatch.setattr("checker.judge.compare.MAX_ROWS_SEARCHED", 4)
    right = [[n, n] for n in range(8)]
    meant = []
    for other in range(8):
        given = [row for row in right if row[0] != other]
        given.insert(position, [other, -1])
        if difference(capture(given), capture(right), FREE).path:
            meant.append(other)
    assert meant == {0: [0, 1, 2, 3], 3: [1, 2, 3, 4], 7: [4, 5, 6, 7]}[position]


def formula(*values):
    return Node("formula", ("", *values), type="f(x)")


def test_two_formulas_need_three_points_in_common():
    right = formula(1.0, 2.0, 3.0, 4.0)
    assert difference(formula(1.0, 2.0, 3.0, None), right, Options()) is None
    assert difference(formula(1.0, 2.0, None, None), right, Options()) is not None


def test_a_wrong_formula_is_shown():
    finding = difference(formula(1.0, 2.0, 4.0), formula(1.0, 2.0, 3.0), Options())
    assert sentence(finding, "x") == "x is f(x), which is not right."


def test_the_field_that_an_object_lacks_is_named():
    point, line = Node("object", (1,), ("a",), type="Line"), Node("object", (1, 2), ("a", "b"), type="Line")
    assert sentence(difference(point, line, Options()), "x") == "x has no field 'b'."


def test_a_formula_takes_the_tolerance_and_is_not_rounded():
    assert difference(formula(1.25, 2.25, 3.25), formula(1.2, 2.2, 3.2), Options(0.1, decimals=0)) is None


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)


values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=4),
    max_leaves=12,
)


@given(values, st.booleans())
def test_every_value_equals_itself_and_its_stub(value, any_order):
    assert difference(capture(value), capture(value), Options(any_order=any_order)) is None
    assert difference(capture(eval(as_python(capture(value)))), capture(value), Options()) is None


@given(values, values, st.sampled_from([{}, {"decimals": 2}, {"any_order": True}, {"tolerance": 0.1}]))
def test_any_two_values_get_a_verdict_in_words(given, right, keys):
    outcome = judge_value(given, right, **keys)
    assert outcome.status != "fault"
    assert outcome.message.startswith(("Check passed", "Not yet"))
