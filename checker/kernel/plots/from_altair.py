"""Reads an Altair chart from its data and its encodings. One that transforms its data in the browser is not read."""

from typing import Any

import numpy as np
import pandas as pd

from checker.kernel.plots import columns
from checker.values.plots import Panel, Series

Spec = dict[str, Any]  # a part of the chart, in Vega-Lite's JSON

_AGGREGATES = {"count": "size", "average": "mean", "distinct": "nunique", "stdev": "std", "variance": "var"}
_HANDED_DOWN = ("data", "datasets", "title", "transform")
_POINTS = ("point", "circle", "square")


def read(chart: Any) -> list[Panel]:
    return _panels(chart.to_dict())


def _panels(spec: Spec) -> list[Panel]:
    inherited = {key: spec[key] for key in _HANDED_DOWN if key in spec}
    if parts := spec.get("hconcat") or spec.get("vconcat") or spec.get("concat"):
        return [panel for part in parts for panel in _panels(inherited | part)]
    if "layer" in spec:
        layers = [panel for part in spec["layer"] for panel in _panels(inherited | part)]
        series, texts = [one for layer in layers for one in layer.series], [t for layer in layers for t in layer.texts]
        has_twin, is_unread = "resolve" in spec, any(layer.is_unread for layer in layers)
        return [Panel(series, texts, layers[0].scales, has_twin=has_twin, is_unread=is_unread)]
    encoding = spec.get("encoding", {})
    channels = [channel for channel in encoding.values() if isinstance(channel, dict)]
    if "transform" in spec or "mark" not in spec or any("timeUnit" in channel for channel in channels):
        return [Panel(is_unread=True)]

    table = pd.DataFrame(spec["data"].get("values") or spec["datasets"][spec["data"]["name"]])
    for channel in channels:
        if channel.get("type") == "temporal":
            table[channel["field"]] = pd.to_datetime(table[channel["field"]])
    mark = spec["mark"] if isinstance(spec["mark"], str) else spec["mark"]["type"]
    axes = [encoding.get("x", {}), encoding.get("y", {})]
    texts_by_name = {
        "x label": axes[0] and axes[0].get("title", True),
        "y label": axes[1] and axes[1].get("title", True),
        "title": spec.get("title"),
        "legend": "field" in encoding.get("color", {}) and encoding["color"].get("legend", True),
    }
    texts = [name for name, is_there in texts_by_name.items() if is_there]
    scales = [(axis.get("scale") or {}).get("type", "linear") for axis in axes]
    panels = []
    for rows in _split(table, encoding, "row", "column", "facet"):
        found = _series(mark, rows, encoding)
        panels.append(Panel(found or [], texts, scales, is_unread=found is None))
    return panels


def _split(table: Any, encoding: Spec, *channels: str) -> list[Any]:
    """The table's rows in groups, by the fields of these channels."""
    fields = [encoding[channel]["field"] for channel in channels if "field" in encoding.get(channel, {})]
    return [group for _, group in table.groupby(fields, sort=False)] if fields else [table]


def _series(mark: str, table: Any, encoding: Spec) -> list[Series] | None:
    """None if the mark cannot be read."""
    x, y, colour = (encoding.get(channel, {}) for channel in ("x", "y", "color"))
    if mark == "text":
        return []
    if mark == "arc":
        amounts = _aggregated(table, colour, encoding["theta"])
        return [columns.pie(amounts.index, amounts)]
    if mark == "rule" and bool(x) != bool(y):
        channel = x or y
        how = _AGGREGATES.get(channel.get("aggregate"), channel.get("aggregate", "max"))
        return [columns.guide(channel["datum"] if "datum" in channel else table[channel["field"]].agg(how), bool(x))]
    if mark == "rect" and not (x.get("bin") or y.get("bin")):
        how = _AGGREGATES.get(colour.get("aggregate"), colour.get("aggregate", "last"))
        cells = table.groupby([y["field"], x["field"]])[colour.get("field", x["field"])].agg(how).unstack()
        return [columns.heat_map(cells.to_numpy(), cells.index, cells.columns)]
    if mark not in ("bar", "line", "area", "boxplot", *_POINTS):
        return None
    is_horizontal = y.get("type") != "quantitative" or bool(y.get("bin")) or "aggregate" in x
    places, numbers = (y, x) if is_horizontal else (x, y)
    if places.get("bin") and numbers.get("aggregate") != "count":
        return None
    look = {"is_horizontal": is_horizontal, "columns": [places.get("field", ""), numbers.get("field", "")]}

    if mark in _POINTS and "aggregate" not in numbers:
        shades = table[colour["field"]] if "field" in colour else [0] * len(table)
        return columns.points_by_colour(table[places["field"]], table[numbers["field"]], shades, **look)
    if mark == "bar":
        look["is_stacked"] = "field" in colour and not {"xOffset", "yOffset"} & encoding.keys()
    groups = _split(table, encoding, "color", "detail", "xOffset", "yOffset")
    return [series for rows in groups for series in _series_of_group(mark, rows, places, numbers, look)]


def _series_of_group(mark: str, rows: Any, places: Spec, numbers: Spec, look: dict[str, Any]) -> list[Series]:
    if mark == "boxplot":
        return columns.boxes(rows[places["field"]] if places else [""] * len(rows), rows[numbers["field"]], **look)
    if binning := places.get("bin"):
        values, given = rows[places["field"]], binning if isinstance(binning, dict) else {}
        step = given.get("step")
        bins = np.arange(values.min() // step * step, values.max() + step, step) if step else given.get("maxbins")
        look["columns"] = ["", places["field"]]
        return columns.histogram(values, bins, **look)
    if mark == "bar" or "aggregate" in numbers:
        heights = _aggregated(rows, places, numbers)
    else:
        heights = rows.set_index(places["field"], drop=False)[numbers["field"]]
    heights = heights.sort_index(kind="stable")
    if isinstance(order := places.get("sort", "ascending"), list):
        heights = heights.loc[[place for place in order if place in heights.index]]
    elif order is None:
        heights = heights.loc[rows[places["field"]].dropna().unique()]
    elif order not in ("ascending", "descending"):  # by the other axis
        heights = heights.sort_values()
    look["runs_backward"] = "descending" in str(order) or str(order).startswith("-")
    if mark in ("line", "area"):
        return columns.at_places("line", heights.index, heights, is_filled=mark == "area", **look)
    return columns.at_places("bars" if mark == "bar" else "points", heights.index, heights, **look)


def _aggregated(rows: Any, places: Spec, numbers: Spec) -> Any:
    how: str = numbers.get("aggregate", "sum")  # pieces at one place lie on each other
    return columns.totals(rows[places["field"]], rows[numbers.get("field", places["field"])], _AGGREGATES.get(how, how))
