"""A value in buffers must be read, compared and diagnosed just as the same value in tuples is."""

import base64
import datetime
import json
import zoneinfo
from dataclasses import replace

import numpy as np
import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from checker.judge.compare import difference
from checker.judge.numbers import Options
from checker.judge.relations import diagnose
from checker.kernel.observation import Reading
from checker.values import Buffered, Node, without_buffers
from checker.values.buffers import Column
from checker.values.capture import capture
from checker.values.sketch import _sums_of as sums_of

ROWS = 60


def table():
    dice = np.random.default_rng(1)
    columns = {
        "km": dice.gamma(2, 2, ROWS),
        "count": dice.integers(0, 5, ROWS),
        "station": dice.choice(["Elm", "Mill", "Dock"], ROWS),
        "started": pd.Timestamp("2026-01-02") + pd.to_timedelta(dice.integers(0, 9 * 86400, ROWS), unit="s"),
        "member": dice.random(ROWS) < 0.5,
    }
    return pd.DataFrame(columns).assign(km=lambda t: t["km"].mask(t.index % 17 == 3))


def read(thing, is_buffered):
    with pytest.MonkeyPatch.context() as patch:
        for module in ("capture", "libraries"):
            patch.setattr(f"checker.values.{module}.MAX_UNBUFFERED", 50 if is_buffered else 10**9)
        return capture(thing)


def is_in_buffers(value):
    return isinstance(value, Node) and (isinstance(value.items, Buffered) or any(map(is_in_buffers, value.items)))


T = table()
THINGS = {
    "a table": T,
    "an index of two levels": T.set_index(["station", "started"]),
    "other dtypes": T.astype({"km": "float32", "count": "Int64", "station": "category", "member": "boolean"}).shift(),
    "text as objects, with gaps": T["station"].astype(object).where(T["member"], None),
    "a time zone": T["started"].dt.tz_localize("Europe/Oslo"),
    "the hour that comes twice": [
        datetime.datetime(2026, 10, 25, 2, 30, fold=n % 2, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo")) for n in range(ROWS)
    ],
    "dates, midnights and gaps": T["started"].dt.normalize().shift(),
    "Python's dates": T["started"].dt.date,
    "durations": T["started"].diff(),
    "intervals": pd.cut(T["km"], 3),
    "an index": pd.Index(T["station"]),
    "infinities": np.array([np.inf, -np.inf, np.nan, -0.0] * 20),
    "large integers": np.arange(ROWS, dtype="u8") + 2**62,
    "a matrix": np.arange(240).reshape(60, 4),
    "a wide matrix": np.arange(240).reshape(4, 60),
    "a cube": np.ones((2, 60, 3)),
    "an array of text": T["station"].to_numpy(str),
    "a list": list(range(ROWS)),
    "a list of dates": [datetime.date(2026, 1, 1 + n % 28) for n in range(ROWS)],
    "polars": polars.DataFrame({"a": range(ROWS), "b": ["x", None] * 30}),
}


@pytest.mark.parametrize("name", THINGS)
def test_buffers_hold_the_same_value_also_through_json(name):
    buffered, plain = read(THINGS[name], True), read(THINGS[name], False)
    sent = Reading.model_validate_json(Reading(value=buffered).model_dump_json(exclude_defaults=True)).value
    assert is_in_buffers(sent)
    assert repr(without_buffers(sent)) == repr(plain)
    assert repr(sent) == repr(buffered)
    assert sums_of([buffered]) == sums_of([plain])


@pytest.mark.parametrize("thing", [[1, 1.0, True] * 20, [10**30] * ROWS, [[1]] * ROWS, [...] * ROWS], ids=str)
def test_what_fits_no_buffer_is_read_item_by_item(thing):
    assert repr(read(thing, True)) == repr(read(thing, False))


def test_a_value_does_not_change_with_the_notebooks_array():
    array = np.zeros(6000)
    value = capture(array)
    array += 1
    assert value.items[0] == 0


def test_the_limit_counts_a_tables_cells():
    assert capture(pd.DataFrame(np.zeros((300_000, 3)))).kind == "table"
    assert capture(pd.DataFrame(np.zeros((300_000, 4)))).kind == "too_large"
    assert capture(["x" * 10**6] * 6000).kind == "too_large"


CHANGES = {
    "none": lambda t: t,
    "noise": lambda t: t.assign(km=t["km"] * (1 + 1e-12)),
    "floats for integers": lambda t: t.astype({"count": float, "member": int}),
    "rounded": lambda t: t.round({"km": 2}),
    "a little off": lambda t: t.assign(km=t["km"] + 0.004),
    "one number": lambda t: t.assign(count=t["count"] + (t.index == 41)),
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
    changed = CHANGES[change](T)
    pairs = [(form(changed), form(T)) for form in FORMS.values()]
    pairs += [(T, changed), (changed, T.set_index("started")), (changed.set_index(["station", "count"]), T)]
    for number, pair in enumerate(pairs):
        buffered, plain = ([read(thing, way) for thing in pair] for way in (True, False))
        for options in OPTIONS:
            quick, slow = diagnose(*buffered, options), diagnose(*plain, options)
            if options.any_order or options.strict:  # any stray item may be named, and a filled gap has no type
                assert (quick is None) == (slow is None), (number, options)
            else:
                assert repr(quick and replace(quick, facts={})) == repr(slow and replace(slow, facts={})), (
                    number,
                    options,
                )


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


def column(form, array, values=()):
    return {"form": form, "data": base64.b64encode(array if isinstance(array, bytes) else array.tobytes()).decode(), "values": values}  # fmt: skip


FORGED = {
    "a dtype of objects": [column("O", bytes(8))],
    "half a number": [column("float", bytes(12))],
    "no items": [column("float", b"")],
    "no columns": [],
    "columns of two lengths": [column("int", bytes(8)), column("int", bytes(16))],
    "a code without a value": [column("coded", np.array([1], "i4"), ["a"])],
    "a negative code": [column("coded", np.array([-1], "i4"), ["a"])],
    "a structure as a value": [column("coded", bytes(4), [{"kind": "sequence"}])],
    "a date past the calendar": [column("date", np.array([2**62]))],
    "one long text many times": [column("coded", bytes(4 * 1000), ["x" * 10**6])],
    "too many items": [column("bool", bytes(2_000_001))],
}


@pytest.mark.parametrize("name", FORGED)
def test_a_forged_buffer_is_refused(name):
    def reading(columns):
        return json.dumps({"value": {"kind": "sequence", "items": {"columns": columns, "row_type": ""}}})

    assert Reading.model_validate_json(reading([column("int", bytes(8))])).value.items[0].items == (0,)
    with pytest.raises(ValidationError):
        Reading.model_validate_json(reading(FORGED[name]))
