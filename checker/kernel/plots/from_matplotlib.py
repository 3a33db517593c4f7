"""Reads a matplotlib figure from its shapes, whether matplotlib itself, pandas or seaborn has drawn them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import collections, colors, container, dates, patches, ticker

from checker.kernel.plots import Statistics, columns
from checker.values.plots import Panel, Series, SeriesKind

_NEAR_A_TICK = 0.49  # jitter and dodging stay within this


def read(figure: Any, statistics: Statistics) -> list[Panel]:
    panels: dict[object, Panel] = {}
    for axes in _all_axes(figure):
        if hasattr(axes, "_colorbar") or not axes.get_visible():
            continue
        place = tuple(axes.get_position().bounds)  # twin axes are one panel
        is_twin = place in panels
        panel = panels.setdefault(place, Panel(scales=[axes.get_xscale(), axes.get_yscale()], title=axes.get_title()))
        panel.has_twin = is_twin
        panel.texts += _texts(axes, figure)
        if axes.name == "rectilinear":
            _AxesReader(axes, panel, statistics, _labels_by_colour(axes, figure)).read()
        else:
            panel.is_unread |= axes.has_data()
    return list(panels.values())


def _all_axes(figure: Any) -> list[Any]:
    return [each for axes in figure.axes for each in (axes, *axes.child_axes)]


def _texts(axes: Any, figure: Any) -> list[str]:
    """What the panel has, or shares with others."""
    legends = filter(None, [*(each.get_legend() for each in figure.axes), *figure.legends])
    titles = [axes.get_title(side) for side in ("left", "center", "right")]
    texts = {
        "x label": [figure.get_supxlabel(), *(a.get_xlabel() for a in axes.get_shared_x_axes().get_siblings(axes))],
        "y label": [figure.get_supylabel(), *(a.get_ylabel() for a in axes.get_shared_y_axes().get_siblings(axes))],
        "title": [figure.get_suptitle(), *titles],
        "legend": [text.get_text() for legend in legends if legend.get_visible() for text in legend.get_texts()],
    }
    return [name for name, words in texts.items() if any(map(str.strip, words))]


def _labels_by_colour(axes: Any, figure: Any) -> dict[int, str]:
    """What the legend calls each colour, as a reader would look it up."""
    legend = axes.get_legend() or next(iter(figure.legends), None)
    entries = zip(legend.legend_handles, legend.get_texts(), strict=False) if legend else ()
    labels = [(_colour_of(shape), text.get_text()) for shape, text in entries]
    return {colour: label for colour, label in labels if [other for other, _ in labels].count(colour) == 1}


def _colour_of(shape: Any) -> int:
    paints = colors.to_rgba_array(shape.get_facecolor() if hasattr(shape, "get_facecolor") else shape.get_color())
    return int(_as_numbers(paints)[0]) if len(paints) else -1


def _as_numbers(paints: Any) -> Any:
    return (paints[:, :3] * 255).astype(int) @ [2**16, 2**8, 1]


class _AxesReader:
    """Adds the series of one pair of axes to a panel."""

    def __init__(self, axes: Any, panel: Panel, statistics: Statistics, labels: dict[int, str]) -> None:
        self._axes, self._panel, self._statistics, self._labels = axes, panel, statistics, labels
        self._is_read: set[object] = set()  # the shapes that are parts of bars or boxes
        self._has_shapes = False  # filled ones, which are no areas and no bars

    def read(self) -> None:
        found = [*self._boxes(), *self._bars(), *self._pie(), *self._heat_maps()]
        with_errors = next((one for one in found if one and one.kind in ("bars", "boxes")), None)
        found += [*self._points(), *self._lines(with_errors)]
        lines = [one for one in found if one and one.kind == "line"]
        for fill in filter(None, self._fills()):
            line = next((one for one in lines if len(one.y) == len(fill.y) and np.allclose(one.y, fill.y)), None)
            if line:
                line.is_filled, line.is_stacked = True, fill.is_stacked
            else:
                found.append(fill)
        self._panel.series += [series for series in found if series]
        kinds = {series.kind for series in self._panel.series}
        is_on_its_own = self._has_shapes and "line" not in kinds  # a violin, and not a band around a line
        self._panel.is_unread |= is_on_its_own or kinds == {"guide"}

    def _left(self, shapes: Any) -> list[Any]:
        return [shape for shape in shapes if shape not in self._is_read and shape.get_visible()]

    def _series(
        self, kind: SeriesKind, x: Any, y: Any, is_horizontal: bool = False, column: object = "", **details: Any
    ) -> Series | None:
        """A series from positions on the axis of its places, and the numbers there."""
        x, y = np.asarray(x, float), np.asarray(y, float)
        is_drawn = np.isfinite(x) & np.isfinite(y)
        x, y = x[is_drawn], y[is_drawn]
        if not len(y):
            return None
        across, along = (self._axes.yaxis, self._axes.xaxis) if is_horizontal else (self._axes.xaxis, self._axes.yaxis)
        is_in_view = _is_in_view(across, x) & (_is_in_view(along, y) if kind in ("line", "points") else True)
        labels = [across.get_label_text(), str(column) if str(column)[:1] not in "_" else along.get_label_text()]
        details |= {"is_horizontal": is_horizontal, "out_of_view": float(1 - is_in_view.mean())}
        details["runs_backward"] = bool(across.get_inverted()) != is_horizontal
        details["columns"] = ["", labels[0]] if kind == "histogram" else labels
        if (days := _days(across, x)) is not None:
            return Series(kind, days.tolist(), y.tolist(), has_dates=True, **details)
        return Series(kind, x.tolist(), y.tolist(), _names(across, x, kind in ("bars", "boxes")), **details)

    def _boxes(self) -> Iterator[Series | None]:
        for _, boxes, shapes in (drawn for drawn in self._statistics.boxes if drawn[0] is self._axes):
            self._is_read.update(shape for its in shapes.values() for shape in its)
            for box, median in zip(boxes, shapes["medians"], strict=True):
                (left, bottom), (right, top) = median.get_xydata()
                is_horizontal = bool(left == right)
                place = (bottom + top) / 2 if is_horizontal else (left + right) / 2
                ends = [box["whislo"], box["whishi"], *box.get("fliers", ())]
                numbers = [min(ends), box["q1"], box["med"], box["q3"], max(ends)]
                if median.axes:
                    yield self._series("boxes", [place] * len(numbers), numbers, is_horizontal)

    def _bars(self) -> Iterator[Series | None]:
        taken: set[float] = set()
        for group in self._axes.containers:
            if isinstance(group, container.ErrorbarContainer):
                _, caps, bars = group.lines
                self._is_read.update([*caps, *bars])
                self._panel.has_band = True
            elif isinstance(group, container.BarContainer) and (bars := self._left(group.patches)):
                self._is_read.update(bars)
                is_horizontal = group.orientation == "horizontal"
                boxes = np.array([(*bar.get_xy(), bar.get_width(), bar.get_height()) for bar in bars], float)
                start, base, width, height = boxes[:, [1, 0, 3, 2] if is_horizontal else [0, 1, 2, 3]].T
                edges = np.append(start, start[-1] + width[-1])
                touch = len(bars) > 2 and np.allclose(start + width, edges[1:], rtol=0, atol=abs(width).min() / 100)
                details = {"column": group.get_label(), "is_stacked": bool(np.nan_to_num(base).any())}
                details["label"] = self._labels.get(_colour_of(bars[0]), "")
                details["is_overlaid"] = not taken.isdisjoint(start)
                taken.update(start)
                yield self._bins(start + width / 2, height, edges if touch else None, is_horizontal, **details)

    def _bins(self, middles: Any, heights: Any, edges: Any, is_horizontal: bool, **details: Any) -> Series | None:
        """A histogram if these heights were counted in bins, and otherwise bars."""
        bars = self._series("bars", middles, heights, is_horizontal, **details)
        if bars is None or len(bars.y) < len(heights) or not all(map(_is_number, bars.names)):
            return bars
        for values, counts, counted_edges in reversed(self._statistics.histograms):
            if len(counts) != len(heights) or not counts.any() or not heights.any():
                continue
            is_in_its_bin = (counted_edges[:-1] <= middles) & (middles <= counted_edges[1:])
            if is_in_its_bin.all() and np.allclose(heights / heights.sum(), counts / counts.sum()):
                values = np.sort(np.asarray(values, float).ravel())
                details |= {"edges": counted_edges.tolist(), "values": values[np.isfinite(values)].tolist()}
                return self._series("histogram", middles, heights, is_horizontal, **details)
        if edges is None or bars.names:
            return bars
        return self._series("histogram", middles, heights, is_horizontal, edges=edges.tolist(), **details)

    def _pie(self) -> Iterator[Series]:
        wedges = [shape for shape in self._left(self._axes.patches) if isinstance(shape, patches.Wedge)]
        if wedges:
            names = ["" if wedge.get_label().startswith("_") else wedge.get_label() for wedge in wedges]
            legend = self._axes.get_legend()
            if not any(names) and legend and len(legend.get_texts()) == len(wedges):
                names = [text.get_text() for text in legend.get_texts()]
            yield columns.pie(names, [abs(wedge.theta2 - wedge.theta1) for wedge in wedges])

    def _heat_maps(self) -> Iterator[Series]:
        axes = self._axes
        meshes = [shape for shape in axes.collections if isinstance(shape, collections.QuadMesh)]
        for shape in self._left([*axes.images, *meshes]):
            self._is_read.add(shape)
            cells, middle = shape.get_array(), 0.0
            if shape in meshes:
                height, width = shape.get_coordinates().shape[:2]
                cells, middle = cells.reshape(height - 1, width - 1), 0.5
            rows, across = (np.arange(size) + middle for size in cells.shape)  # a photograph has a third, and fails
            row_names, column_names = _names(axes.yaxis, rows, True), _names(axes.xaxis, across, True)
            yield columns.heat_map(cells, row_names or [""] * len(rows), column_names or [""] * len(across))

    def _points(self) -> Iterator[Series | None]:
        """One series for each colour and marker, however many calls have drawn it."""
        groups: dict[tuple[int, object], list[Any]] = defaultdict(list)
        for line in self._left(self._axes.lines):
            if line.get_linestyle() == "None" and line.get_marker() not in ("None", "", " "):
                self._is_read.add(line)
                groups[_colour_of(line), str(line.get_marker())].append(line.get_xydata())
        for shape in self._left(self._axes.collections):
            if not isinstance(shape, collections.PathCollection):
                continue
            self._is_read.add(shape)
            shape.update_scalarmappable()
            points: Any = np.ma.filled(np.ma.asarray(shape.get_offsets(), float), np.nan)
            paints = shape.get_facecolors() if len(shape.get_facecolors()) else shape.get_edgecolors()
            colours = np.resize(_as_numbers(paints), len(points))
            if len(set(colours)) > columns.MAX_GROUPS:
                is_drawn = np.isfinite(points).all(axis=1)
                yield self._at_points("points", points[is_drawn], colours=colours[is_drawn].tolist())
                continue
            markers = np.resize([hash(path.vertices.tobytes()) for path in shape.get_paths()], len(points))
            for colour, marker in dict.fromkeys(zip(colours, markers, strict=True)):
                groups[colour, marker].append(points[(colours == colour) & (markers == marker)])
        for (colour, _), parts in groups.items():
            yield self._at_points("points", np.concatenate(parts), label=self._labels.get(colour, ""))

    def _at_points(self, kind: SeriesKind, points: Any, **details: Any) -> Series | None:
        """A series whose places are along the x axis, unless only the y axis has names."""
        x, y = points.T
        names = _names(self._axes.yaxis, y[np.isfinite(y)])
        if not all(map(_is_number, names)) and not _names(self._axes.xaxis, x[np.isfinite(x)]):
            return self._series(kind, y, x, is_horizontal=True, **details)
        return self._series(kind, x, y, **details)

    def _lines(self, with_errors: Series | None) -> Iterator[Series | None]:
        """`with_errors` is a series of bars or boxes, if there is one. Short lines on those are error bars."""
        axes = self._axes
        for line in self._left(axes.lines):
            points = line.get_xydata()
            drawn = points[np.isfinite(points).all(axis=1)]
            if len(drawn) < 2 or line.get_linestyle() == "None":
                continue
            is_across = line.get_transform() != axes.transData
            is_upright, is_level = np.ptp(drawn, axis=0) == 0
            if with_errors and not is_across and np.ptp(drawn[:, int(with_errors.is_horizontal)]) < 1:
                self._panel.has_band = True
            elif is_upright or is_level:
                yield _guide(drawn[[0, -1]])
            elif is_across:
                self._panel.is_unread = True
            else:
                yield self._at_points(
                    "line", points, column=line.get_label(), label=self._labels.get(_colour_of(line), "")
                )

    def _fills(self) -> Iterator[Series | None]:
        """Reads the outline of an area, or of a histogram that is drawn as steps."""
        outlines = []
        for shape in self._left([*self._axes.collections, *self._axes.patches]):
            if isinstance(shape, collections.LineCollection):
                is_straight = [len(line) == 2 and 0 in np.ptp(line, axis=0) for line in shape.get_segments()]
                self._panel.is_unread |= not all(is_straight)
                if all(is_straight) and shape.get_transform() == self._axes.transData:  # and not a rug
                    yield from map(_guide, shape.get_segments())
            elif isinstance(shape, collections.PolyCollection) and len(shape.get_offsets()) <= 1:
                outlines += [path.vertices for path in shape.get_paths()]
            elif isinstance(shape, patches.Polygon | patches.StepPatch):
                outlines += [shape.get_path().vertices] if shape.get_transform() == self._axes.transData else []
            elif isinstance(shape, collections.Collection):
                self._panel.is_unread = True
        below = np.zeros(0)
        for outline in outlines:
            ends = pd.Series(outline[:, 1]).groupby(outline[:, 0]).agg(["min", "max"])
            x, low, high = ends.index.to_numpy(), ends["min"].to_numpy(), ends["max"].to_numpy()
            is_on_the_last = low.shape == below.shape and np.allclose(low, below)
            if len(x) > 2 and (np.diff(outline, axis=0)[:-1] == 0).any(axis=1).all():
                yield self._bins((x[1:] + x[:-1]) / 2, _heights_of_steps(outline, x), x, is_horizontal=False)
            elif is_on_the_last or (low * high == 0).all() or np.ptp(low) == 0:
                series = self._series("line", x, np.where(high == 0, low, high), is_filled=True)
                yield series and replace(series, is_stacked=bool(is_on_the_last and low.any()))
                below = high
            else:
                self._panel.has_band = self._has_shapes = True


def _guide(ends: Any) -> Series:
    (left, bottom), (right, _) = ends
    return columns.guide(left if left == right else bottom, is_upright=left == right)


def _heights_of_steps(outline: Any, edges: Any) -> Any:
    levels = defaultdict(list)
    for (start, level), (end, _) in pairwise(outline):
        if start != end:
            levels[min(start, end), max(start, end)].append(level)
    found = [levels[bin] for bin in pairwise(edges)]
    return np.array([np.ptp(its) if len(its) > 1 else sum(its) for its in found], float)


def _is_in_view(axis: Any, positions: Any) -> Any:
    low, high = sorted(axis.get_view_interval())
    return (low <= positions) & (positions <= high)


def _days(axis: Any, positions: Any) -> Any:
    """The positions as days since 1970, or None unless the axis has dates."""
    converter = axis.get_converter() if hasattr(axis, "get_converter") else axis.converter
    if "Period" in type(converter).__name__:
        periods = pd.PeriodIndex([pd.Period(ordinal=int(position), freq=axis.freq) for position in positions])
        return dates.date2num(periods.to_timestamp().to_numpy())
    return positions if "Date" in type(converter).__name__ else None


def _names(axis: Any, positions: Any, has_categories: bool = False) -> list[str]:
    """The name of each position, or none if the axis is one of plain numbers."""
    categories = getattr(axis.units, "_mapping", {})
    names = {tick: str(name) for name, tick in categories.items()}
    if isinstance(axis.get_major_locator(), ticker.FixedLocator):
        ticks = axis.get_majorticklocs()
        names |= zip(ticks, map(str, axis.get_major_formatter().format_ticks(ticks)), strict=True)
    is_plain = all(_is_number(name) and float(name.replace("\N{MINUS SIGN}", "-")) == at for at, name in names.items())
    ticks = np.array(sorted(names))
    if (
        not names
        or not len(positions)
        or (np.diff(ticks).round(6) % 1).any()
        or (is_plain and not (has_categories or categories))
    ):
        return []
    steps = np.round(positions - ticks[0])
    by_step = {round(tick - ticks[0]): name for tick, name in names.items()}
    are_all_named = by_step.keys() >= set(steps)
    if abs(positions - ticks[0] - steps).max() > (_NEAR_A_TICK if are_all_named else 1e-6):
        return []
    return [by_step.get(step, "") for step in steps] if are_all_named or not is_plain else []


def _is_number(name: str) -> bool:
    return re.fullmatch("[-\N{MINUS SIGN}]?[0-9]+(\\.[0-9]*)?", name) is not None
