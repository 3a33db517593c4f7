"""A value in buffers is compared and diagnosed just as the same value in tuples is, only sooner."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import named
from hypothesis import given
from hypothesis import strategies as st
from large_values import TRIPS, read, without_buffers

from checker.judge.compare import difference
from checker.judge.large import changed, doubtful_positions, find_strays, first_of_each, pair_labels
from checker.judge.numbers import Options
from checker.judge.relations import diagnose
from checker.values import Node
from checker.values.buffers import Column, Rows
from checker.values.capture import capture

ROWS = 21  # few, since items in any order are all tried against each other
TABLE = TRIPS[:ROWS]
CHANGES = {
    "none": lambda t: t,
    "noise": lambda t: t.assign(km=t["km"] * (1 + 1e-12)),
    "floats for integers": lambda t: t.astype({"count": float, "member": int}),
    "rounded": lambda t: t.round({"km": 2}),
    "a little off": lambda t: t.assign(km=t["km"] + 0.004),
    "one number": lambda t: t.assign(count=t["count"] + (t.index == 14)),
    "one text": lambda t: t.assign(station=t["station"].mask(t.index == 7, "elm")),
    "one second": lambda t: t.assign(started=t["started"].mask(t.index == 9, t["started"] + pd.Timedelta("1s"))),
    "percentages": lambda t: t.assign(km=t["km"] * 100),
    "zero for missing": lambda t: t.fillna({"km": 0}),
    "day and month": lambda t: t.assign(started=pd.to_datetime(t["started"].dt.strftime("%Y-%d-%m %H:%M:%S"))),
    "reversed": lambda t: t[::-1],
    "sorted": lambda t: t.sort_values("km"),
    "one column shuffled": lambda t: t.assign(station=t["station"].to_numpy()[::-1]),
    "a row twice in place of another": lambda t: t.iloc[[1, *range(1, ROWS)]],
    "a row more": lambda t: t.iloc[[*range(ROWS), 5]],
    "a row less": lambda t: t[1:],
    "columns in another order": lambda t: t[t.columns[::-1]],
    "flags inverted": lambda t: t.assign(member=~t["member"]),
}
FORMS = {
    "table": lambda t: t,
    "by one label": lambda t: t.set_index("started"),
    "by two labels": lambda t: t.set_index(["station", "count"]),
    "numbers": lambda t: t["km"],
    "labelled numbers": lambda t: t.set_index("station")["km"],
    "flags": lambda t: t["member"].to_numpy(),
    "texts": lambda t: t["station"].tolist(),
    "matrix": lambda t: t[["km", "count"]].to_numpy(),
}
OPTIONS = [Options(), Options(any_order=True), Options(0.005, any_order=True), Options(decimals=2), Options(strict=("types", "labels"))]  # fmt: skip


@pytest.mark.parametrize("change", CHANGES)
def test_the_verdict_and_its_diagnosis_do_not_depend_on_buffers(change):
    other = CHANGES[change](TABLE)
    pairs = [(form(other), form(TABLE)) for form in FORMS.values()]
    pairs += [(TABLE, other), (other, TABLE.set_index("started")), (other.set_index(["station", "count"]), TABLE)]
    for number, pair in enumerate(pairs):
        both_ways = [[read(thing, is_buffered) for thing in pair] for is_buffered in (True, False)]
        for options in OPTIONS:
            if options.any_order or options.strict:  # any stray item may be named, and a filled gap has no type
                quick, slow = (difference(*values, options) is None for values in both_ways)
            else:
                findings = (diagnose(*values, options) for values in both_ways)
                quick, slow = (repr(finding and replace(finding, facts={})) for finding in findings)
            assert quick == slow, (number, options)


BASES = st.sampled_from([0, 1e-13, 0.125, 0.5, 2.675, 1, 999.9995, 1000, 12345.675, 2**24 + 1, 1e15, 2**53 + 1, float("inf"), float("nan")])  # fmt: skip
NUDGES = st.sampled_from([0, 1e-15, 1e-12, 1e-9, 9.9e-7, 1.1e-6, 0.005, 0.00501, 0.01, 1])


@given(
    st.lists(st.tuples(BASES, NUDGES, st.booleans()), min_size=1, max_size=4),
    st.sampled_from(["float", "int"]),
    st.builds(
        Options, st.sampled_from([0, 0.01]), st.sampled_from([0, 1e-3]), st.sampled_from([None, 0, 2]), st.booleans()
    ),
)
def test_numpy_passes_only_what_the_rules_for_one_number_pass(cases, form, options):
    right = np.array([base for base, _, _ in cases])
    mine = np.array([base * (1 + nudge) if is_share else base + nudge for base, nudge, is_share in cases])
    if form == "int":
        right, mine = (np.nan_to_num(numbers, posinf=7).round() for numbers in (right, mine))
    pair = [Node("sequence", Column(form, numbers)) for numbers in (mine[:: -1 if options.any_order else 1], right)]
    assert (difference(*pair, options) is None) == (difference(*map(without_buffers, pair), options) is None)


def floats(*numbers):
    return Column("float", np.array(numbers))


def ints(*numbers):
    return Column("int", np.array(numbers))


def coded(*values):
    distinct = tuple({repr(value): value for value in values}.values())
    return Column("coded", np.array([list(map(repr, distinct)).index(repr(value)) for value in values]), distinct)


def dates(*texts):
    return Column("date", np.array(texts, "M8[us]"))


TYPES = Options(strict=("types",))
# Each case is the student's items, the right ones, the options, and the positions that the usual rules must look at.
DOUBTFUL = {
    "noise": (floats(0.3000002, 0.3000004, 999.5005, 1000.5000005, 1000.5005), floats(0.3, 0.3, 999.5, 1000.5, 1000.5), Options(), [1, 4]),
    "noise at 1000": (floats(1000), floats(999.9999), Options(), [0]),
    "noise around zero": (floats(1e-12, 2e-12, 1 + 1e-7), floats(0, 0, 1), Options(), [1]),
    "whole numbers": (floats(1e10 + 1, 1e10 + 0.5, 5), ints(10**10, 10**10, 5), Options(), [0]),
    "integers past a float": (ints(2**53 + 1, 2**53 + 1), ints(2**53, 2**53 + 1), Options(), [0]),
    "a tolerance": (floats(1.5, 1.75, 110, 111), floats(1, 1, 100, 100), Options(0.5, 0.1), [1, 3]),
    "rounding": (floats(0.33, 0.333, 0.34, 0.5, 0.1 + 0.2), floats(1 / 3, 1 / 3, 1 / 3, 0.5, 0.3), Options(decimals=2), [1, 2]),
    "a half": (floats(2, 3, 4), floats(2.5, 2.5, 2.5), Options(decimals=0), [2]),
    "nearly rounded": (floats(5 + 3e-14, 5 + 1e-13), floats(5, 5), Options(decimals=1), [1]),
    "rounding of many digits": (floats(9e6, 1e7, 2e7), floats(9e6 + 0.001, 1e7 + 0.001, 2e7), Options(decimals=2), [1]),
    "missing values": (floats(np.nan, np.nan, 1), coded(None, "a", None), Options(), [1, 2]),
    "texts": (coded("a", "b", "c", None), coded("b", "b", "a", np.nan), Options(), [0, 2]),
    "a text that the right value lacks": (coded("x", "x"), coded("a", "b"), Options(), [0, 1]),
    "coded numbers": (coded(1, 0.125, "a"), coded(1.0, 0.125, "a"), Options(), [0]),
    "coded numbers to round": (coded(0.125, "a"), coded(0.125, "a"), Options(decimals=2), [0]),
    "dates": (dates("2026-01-01", "2026-01-02", "NaT"), dates("2026-01-01", "2026-01-03", "NaT"), Options(), [1]),
    "floats for integers": (floats(1), ints(1), Options(), []),
    "floats for strict integers": (floats(1), ints(1), TYPES, [0]),
    "strict integers": (ints(1), ints(1), TYPES, []),
    "rows": (Rows([ints(1, 2, 3), ints(4, 5, 6)]), Rows([ints(1, 0, 3), ints(4, 5, 0)], "list"), Options(), [1, 2]),
    "rows of another type": (Rows([ints(1)], "tuple"), Rows([ints(1)], "list"), TYPES, [0]),
    "rows of the same type": (Rows([ints(1)], "list"), Rows([ints(1)], "list"), TYPES, []),
    "rows of another width": (Rows([ints(1), ints(1)]), Rows([ints(1)]), Options(), [0]),
    "rows for items": (Rows([ints(1)]), ints(1), TYPES, [0]),
    "items for rows": (ints(1), Rows([ints(1)]), TYPES, [0]),
}  # fmt: skip


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("items", "right", "options", "positions"), **named(DOUBTFUL))
def test_only_what_is_not_surely_the_same_is_left_to_the_usual_rules(items, right, options, positions):
    assert list(doubtful_positions(items, right, options)) == positions


# Each case is the student's items, the right ones, a tolerance, and the stray's position in a list. None is "cannot tell".
STRAYS = {
    "another order": (ints(3, 1, 2), floats(1, 2, 3), 0, []),
    "within the tolerance": (floats(2.1, 0.9, 5), floats(1, 2, 5.15), 0.2, []),
    "a chain of near numbers": (floats(1.3, 1.1, 1.2), floats(1, 1.1, 1.2), 0.15, []),
    "missing and infinite numbers": (floats(np.inf, np.nan, 1, -np.inf), floats(np.nan, 1, -np.inf, np.inf), 0, []),
    "infinity for a number": (floats(1, np.inf), floats(1, 2), 0, [1]),
    "a foreign float": (floats(1, 1, 1.5, 2), floats(1, 2, 2, 2), 0.2, [2]),
    "a foreign float comes before a foreign text": (Rows([coded("x", "a"), floats(1, 5)]), Rows([coded("a", "a"), floats(1, 2)]), 0, [1]),
    "a foreign float beside what cannot be lined up": (Rows([coded(1, 1), floats(7, 2)]), Rows([coded(1, 1), floats(1, 2)]), 0, [0]),
    "a foreign item comes before a repeated one": (ints(1, 1, 7), ints(1, 2, 3), 0, [2]),
    "one too many": (ints(2, 1, 1), ints(1, 2, 2), 0, [2]),
    "texts": (coded("b", None, "a"), coded("a", "b", np.nan), 0, []),
    "a foreign text": (coded("b", "x"), coded("a", "b"), 0, [1]),
    "dates": (dates("2026-01-02", "2026-01-03"), dates("2026-01-01", "2026-01-02"), 0, [1]),
    "rows": (Rows([ints(1, 0), ints(0, 1)]), Rows([ints(0, 1), ints(1, 0)]), 0, []),
    "rows whose parts are exchanged": (Rows([ints(0, 1, 2), ints(1, 1, 0)]), Rows([ints(1, 1, 2), ints(0, 1, 0)]), 0, [0]),
    "many columns": (Rows([ints(0, 1, 2)] + [ints(0, 0, 1)] * 70), Rows([ints(0, 0, 2)] + [ints(0, 0, 1)] * 70), 0, [1]),
    "one cluster whose ends are too far apart": (floats(1, 1, 1.2), floats(1, 1.2, 1.4), 0.15 + 0.05, []),
    "a cluster that does not pair in order": (floats(1, 1, 1, 1.1), floats(1, 1.2, 1.2, 1.2), 0.15, None),
    "coded numbers": (coded(1, "a"), coded("a", 1), 0, None),
    "texts for numbers": (coded("a"), ints(1), 0, None),
    "rows of another width": (Rows([floats(5), floats(1)]), Rows([floats(1)]), 0, None),
}  # fmt: skip


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("items", "right", "tolerance", "strays"), **named(STRAYS))
def test_a_stray_item_is_found_by_sorting(items, right, tolerance, strays):
    assert find_strays(items, right, Options(tolerance), difference) == strays


@pytest.mark.parametrize(
    ("labels", "right", "lined_up"),
    [
        (floats(0.5, 1.5), floats(0.5, 1.5), ([0, 1], [], [])),
        (coded("b", "a", "a", "x", "a"), coded("a", "y", "b", "a"), ([1, 0, 2], [1], [3, 4])),
        (ints(10**9 + 1, 10**9), ints(10**9, 10**9 + 1), ([1, 0], [], [])),
        (floats(1, 2), ints(2, 1), None),
        (ints(1, 2), floats(2, 1), None),
        (coded("a"), ints(1), None),
    ],
)
def test_labels_are_lined_up_unless_they_are_floats_or_of_two_types(labels, right, lined_up):
    assert pair_labels(labels, right) == lined_up


def test_the_first_of_each_item_is_found_in_order():
    assert first_of_each(Rows([ints(7, 3, 7, 3), coded("a", "a", "a", "b")])) == [0, 1, 3]
    assert first_of_each(coded(1, "a")) is None


def test_a_change_reaches_every_form_of_column():
    def change(leaf):
        return capture(datetime.date(2026, 2, 1)) if isinstance(leaf, Node) else 0 if leaf is None else leaf

    rows = Rows([floats(np.nan, 1.5), coded("a", None), dates("2026-01-02 07:00", "NaT"), ints(1, 2)], "tuple")
    assert changed(rows, change) == capture([(0, "a", datetime.datetime(2026, 2, 1, 7), 1), (1.5, 0, None, 2)]).items
    assert changed(ints(1, 2), change) == (1, 2)
