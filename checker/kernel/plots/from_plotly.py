"""Reads a Plotly figure from its traces."""

from typing import Any

import numpy as np

from checker.kernel.plots import columns
from checker.values.plots import Panel, Series


def read(figure: Any) -> list[Panel]:
    layout = figure.layout
    panels: dict[object, Panel] = {}
    for number, trace in enumerate(trace for trace in figure.data if trace.visible in (None, True)):
        if "xaxis" not in trace:  # a pie, for one
            panel = panels[number] = Panel()
            axes: list[Any] = []
        else:
            names = [trace.xaxis or "x", trace.yaxis or "y"]
            axes = [layout[f"{name[0]}axis{name[1:]}"] for name in names]
            place = tuple(axis.overlaying or name for axis, name in zip(axes, names, strict=True))
            panel = panels.setdefault(place, Panel(scales=["log" if a.type == "log" else "linear" for a in axes]))
        found = _series_of(trace, layout.barmode in ("stack", "relative"))
        panel.is_unread |= found is None
        panel.has_twin |= any(axis.overlaying for axis in axes)
        for series in found or ():
            labels = [axis.title.text or "" for axis in axes] or ["", ""]
            series.columns = labels[::-1] if series.is_horizontal != (series.kind == "histogram") else labels
            series.label = trace.name or ""
            if axes and series.names and series.kind != "heat map":
                _put_in_order(series, axes[series.is_horizontal])
            panel.series.append(series)
    for shape in (shape for shape in layout.shapes if shape.type == "line"):
        panel = panels.get((str(shape.xref).split()[0], str(shape.yref).split()[0]), Panel())
        level = shape.x0 if shape.x0 == shape.x1 else shape.y0 if shape.y0 == shape.y1 else None
        panel.series += [columns.guide(level, shape.x0 == shape.x1)] if columns.has_numbers([level]) else []
    for panel in panels.values():
        panel.texts = _texts(figure)
    return list(panels.values())


def _put_in_order(series: Series, axis: Any) -> None:
    """Moves each named place to where the axis shows it."""
    by, _, direction = (axis.categoryorder or "trace").partition(" ")
    if by == "array":
        order = [*map(str, axis.categoryarray), *series.names]
    else:
        totals = columns.totals(series.names, series.y)
        order = list({"trace": totals, "category": totals.sort_index()}.get(by, totals.sort_values()).index)
    series.x = [float(order.index(name)) for name in series.names]
    series.runs_backward = series.is_horizontal ^ (direction == "descending") ^ (axis.autorange == "reversed")


def _texts(figure: Any) -> list[str]:
    """Those of the whole figure, since panels share their labels and have their titles as annotations."""
    layout = figure.layout
    has_names = any(trace.name or trace.type == "pie" for trace in figure.data)
    texts = {
        "x label": any(axis.title.text for axis in figure.select_xaxes()),
        "y label": any(axis.title.text for axis in figure.select_yaxes()),
        "title": layout.title.text or any(note.yref == "paper" for note in layout.annotations),
        "legend": layout.showlegend is not False and has_names,
    }
    return [name for name, is_there in texts.items() if is_there]


def _series_of(trace: Any, is_stacked: bool) -> list[Series] | None:
    """None if the trace cannot be read."""
    if trace.type == "pie":
        if trace.labels is None:
            return [columns.pie([""] * len(trace.values), trace.values)]
        amounts = columns.totals(trace.labels, _or(trace.values, [1] * len(trace.labels)))
        return [columns.pie(amounts.index, amounts)]
    if trace.type == "heatmap":
        height, width = np.shape(trace.z)
        return [columns.heat_map(trace.z, _or(trace.y, [""] * height), _or(trace.x, [""] * width))]
    if trace.type not in ("scatter", "scattergl", "bar", "histogram", "box"):
        return None
    if trace.type == "histogram":
        is_horizontal = trace.orientation == "h" or trace.x is None
    elif trace.type in ("bar", "box"):
        is_horizontal = trace.orientation == "h" or trace.y is None
    else:
        is_horizontal = trace.y is not None and not columns.has_numbers(trace.y)
    places, numbers = (trace.y, trace.x) if is_horizontal else (trace.x, trace.y)
    look = {"is_horizontal": is_horizontal, "is_stacked": is_stacked and trace.type != "box"}

    if trace.type == "histogram" and numbers is None:
        return columns.histogram(places, _bins(trace, places, is_horizontal), bool(trace.histnorm), **look)
    if trace.type == "box":
        return columns.boxes(_or(places, [trace.name or ""] * len(numbers)), numbers, **look)
    places = _or(places, range(len(numbers)))
    if trace.type == "histogram" and columns.has_numbers(places):
        return None  # it adds up other numbers in bins
    if trace.type in ("bar", "histogram"):
        how = "sum" if trace.type == "bar" else {"avg": "mean", None: "count"}.get(trace.histfunc, trace.histfunc)
        heights = columns.totals(places, numbers, how)  # pieces at one place lie on each other
        return columns.at_places("bars", heights.index, heights, **look)
    if "lines" in (trace.mode or "lines"):
        return columns.at_places("line", places, numbers, is_filled=trace.fill not in (None, "none"))
    shades = trace.marker.color if np.ndim(trace.marker.color) else [0] * len(numbers)
    return columns.points_by_colour(places, numbers, shades, is_horizontal=is_horizontal)


def _bins(trace: Any, values: Any, is_horizontal: bool) -> Any:
    """As many bins as the trace asks for. The browser may choose a few more or fewer."""
    given, count = (trace.ybins, trace.nbinsy) if is_horizontal else (trace.xbins, trace.nbinsx)
    if not given.size:
        return count or None
    start = _or(given.start, np.nanmin(values) // given.size * given.size)
    return np.arange(start, _or(given.end, np.nanmax(values)) + given.size, given.size)


def _or(given: Any, default: Any) -> Any:
    return default if given is None else given
