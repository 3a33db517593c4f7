"""A table that is small enough to be quick, and a way to read it as if it were large."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from checker.values import Node
from checker.values.capture import capture

ROWS = 60


def _trips():
    dice = np.random.default_rng(1)
    columns = {
        "km": dice.gamma(2, 2, ROWS),
        "count": dice.integers(0, 5, ROWS),
        "station": dice.choice(["Elm", "Mill", "Dock"], ROWS),
        "started": pd.Timestamp("2026-01-02") + pd.to_timedelta(dice.integers(0, 9 * 86400, ROWS), unit="s"),
        "member": dice.random(ROWS) < 0.5,
    }
    return pd.DataFrame(columns).assign(km=lambda t: t["km"].mask(t.index % 17 == 3))


TRIPS = _trips()


def read(thing, is_buffered):
    """Its Value, in buffers or in tuples."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("capture", "libraries"):
            patch.setattr(f"checker.values.{module}.MAX_UNBUFFERED", 10 if is_buffered else 10**9)
        patch.setattr("checker.values.buffers.MIN_LENGTH", 10)
        return capture(thing)


def without_buffers(value):
    """The same Value, with tuples throughout."""
    if not isinstance(value, Node):
        return value
    items, labels = (tuple(map(without_buffers, part)) for part in (value.items, value.labels))
    return replace(value, items=items, labels=labels)
