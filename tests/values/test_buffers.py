"""A value in buffers is the same value as in tuples, also after its way through JSON."""

import base64
import datetime
import json
import zoneinfo

import numpy as np
import pandas as pd
import polars
import pytest
from large_values import ROWS, TRIPS, read, without_buffers
from pydantic import ValidationError

from checker.kernel.observation import Reading
from checker.values import Buffered, Node
from checker.values.capture import capture
from checker.values.sketch import sketched


def is_in_buffers(value):
    return isinstance(value, Node) and (isinstance(value.items, Buffered) or any(map(is_in_buffers, value.items)))


THINGS = {
    "a table": TRIPS,
    "an index of two levels": TRIPS.set_index(["station", "started"]),
    "other dtypes": TRIPS.astype(
        {"km": "float32", "count": "Int64", "station": "category", "member": "boolean"}
    ).shift(),
    "text as objects, with gaps": TRIPS["station"].astype(object).where(TRIPS["member"], None),
    "a time zone": TRIPS["started"].dt.tz_localize("Europe/Oslo"),
    "the hour that comes twice": [
        datetime.datetime(2026, 10, 25, 2, 30, fold=n % 2, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo")) for n in range(ROWS)
    ],
    "dates, midnights and gaps": TRIPS["started"].dt.normalize().shift(),
    "Python's dates": TRIPS["started"].dt.date,
    "durations": TRIPS["started"].diff(),
    "intervals": pd.cut(TRIPS["km"], 3),
    "an index": pd.Index(TRIPS["station"]),
    "infinities": np.array([np.inf, -np.inf, np.nan, -0.0] * 20),
    "large integers": np.arange(ROWS, dtype="u8") + 2**62,
    "a matrix": np.arange(240).reshape(60, 4),
    "a wide matrix": np.arange(240).reshape(4, 60),
    "a cube": np.ones((2, 60, 3)),
    "an array of text": TRIPS["station"].to_numpy(str),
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


@pytest.mark.parametrize("name", THINGS)
def test_the_sketch_does_not_depend_on_buffers(name, monkeypatch):
    monkeypatch.setattr("checker.values.sketch.MAX_WHOLE_ITEMS", 0)
    assert sketched(read(THINGS[name], True)) == sketched(read(THINGS[name], False))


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
