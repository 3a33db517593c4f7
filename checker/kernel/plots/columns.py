"""Makes series from columns of data, as Plotly and Altair hold them, and finds the columns that a series shows."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from checker.values.plots import Panel, Series, SeriesKind

MAX_GROUPS = 12  # more colours than these are a scale
MAX_COLUMNS = 300  # that are searched for a series
_DEFAULT_BINS = 10


def at_places(kind: SeriesKind, places: Any, numbers: Any, **details: Any) -> list[Series]:
    """The series with these numbers, if any is there. The places may be numbers, dates or names."""
    table = pd.DataFrame({"x": list(places), "y": list(numbers)}).dropna()
    x, y = table.x.infer_objects(), table.y.astype(float).tolist()
    if not y:
        return []
    if pd.api.types.infer_dtype(x) in ("datetime64", "datetime", "date"):
        days = (pd.to_datetime(x, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
        return [Series(kind, days.tolist(), y, has_dates=True, **details)]
    if has_numbers(x):
        return [Series(kind, x.astype(float).tolist(), y, **details)]
    return [Series(kind, pd.factorize(x)[0].astype(float).tolist(), y, list(map(str, x)), **details)]


def has_numbers(column: Any) -> bool:
    return pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "decimal")


def totals(places: Any, numbers: Any, how: str = "sum") -> Any:
    """One number for each place, in the order in which the places first come."""
    return pd.Series(list(numbers), list(places)).groupby(level=0, sort=False).agg(how)


def histogram(column: Any, bins: Any = None, is_density: bool = False, **details: Any) -> list[Series]:
    """Counts the values. Those that are no numbers make bars."""
    column = pd.Series(list(column)).dropna()
    if not has_numbers(column):
        counts = totals(column, column, "size")
        return at_places("bars", counts.index, counts, **details)
    values = np.sort(column.to_numpy(float))
    heights, edges = np.histogram(values, _DEFAULT_BINS if bins is None else bins, density=is_density)
    middles = (edges[1:] + edges[:-1]) / 2
    details |= {"edges": edges.tolist(), "values": values.tolist()}
    return [Series("histogram", middles.tolist(), heights.astype(float).tolist(), **details)]


def boxes(places: Any, values: Any, **details: Any) -> list[Series]:
    """A box for the values at each place."""
    groups = pd.Series(list(values), list(places), dtype=float).dropna().groupby(level=0, sort=False)
    numbers = groups.quantile([0, 0.25, 0.5, 0.75, 1])
    return at_places("boxes", numbers.index.get_level_values(0), numbers, **details)


def heat_map(cells: Any, rows: Sequence[object], columns: Sequence[object]) -> Series:
    cells = np.ma.filled(np.ma.asarray(cells, float), np.nan)
    height, width = cells.shape
    x, names = np.tile(np.arange(float(width)), height), list(map(str, columns)) * height
    return Series("heat map", x.tolist(), cells.ravel().tolist(), names, rows=list(map(str, rows)))


def guide(level: Any, is_upright: bool) -> Series:
    return Series("guide", [0.0], [float(level)], is_horizontal=bool(is_upright))


def pie(names: Sequence[object], amounts: Any) -> Series:
    shares = np.asarray(amounts, float) / np.sum(amounts)
    return Series("pie", np.arange(float(len(shares))).tolist(), shares.tolist(), list(map(str, names)))


def points_by_colour(places: Any, numbers: Any, shades: Any, **details: Any) -> list[Series]:
    """A series for each shade. If those are many numbers, they become the colours of one series."""
    table = pd.DataFrame({"x": list(places), "y": list(numbers), "shade": list(shades)}).dropna()
    if table.shade.nunique() > MAX_GROUPS and has_numbers(table.shade):
        greys = (table.shade - table.shade.min()) / np.ptp(table.shade) * 255
        return at_places("points", table.x, table.y, colours=(greys.astype(int) * 0x010101).tolist(), **details)
    groups = table.groupby("shade", sort=False)
    return [series for _, group in groups for series in at_places("points", group.x, group.y, **details)]


def name_columns(panels: Iterable[Panel], namespace: dict[str, Any]) -> None:
    """Sets each series' `columns`, which hold its labels so far.

    A column with the very numbers comes first. A label counts only if the notebook has a column of that name.
    """
    things = [thing for name, thing in namespace.items() if not name.startswith("_")]
    columns = [thing for thing in things if isinstance(thing, pd.Series)]
    for table in (thing for thing in things if isinstance(thing, pd.DataFrame)):
        columns += [column for _, column in table.iloc[:, :MAX_COLUMNS].items()]
    columns = [column for column in columns if isinstance(column.name, str)][:MAX_COLUMNS]
    known = {column.name for column in columns}
    texts = {column.name for column in columns if column.dtype.kind == "O"}
    for series in (series for panel in panels for series in panel.series):
        by_label = [label if label in known else "" for label in series.columns]
        by_numbers = [_column_with(numbers, columns) for numbers in (series.x, series.values or series.y)]
        x, y = (found or label for found, label in zip(by_numbers, by_label, strict=True))
        series.columns = [x, "" if y in texts else y]  # then the numbers only count that column's rows


def _column_with(numbers: Sequence[float], columns: Iterable[Any]) -> str:
    """The name of the only column that holds just these numbers, in any order."""
    wanted = np.sort(numbers)
    fitting = (column for column in columns if column.dtype.kind in "iuf" and column.count() == len(wanted) > 2)
    names = {column.name for column in fitting if np.allclose(np.sort(column.dropna().to_numpy(float)), wanted)}
    return names.pop() if len(names) == 1 else ""
