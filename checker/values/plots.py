"""What a figure shows, as plain data: its panels, each with its series and its texts.

Keys store these as Values, so a field's name and meaning cannot change.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Literal

from checker.values import Node, Value, is_a
from checker.values.capture import capture

if TYPE_CHECKING:
    from pydantic import TypeAdapter

SeriesKind = Literal["line", "points", "bars", "histogram", "boxes", "heat map", "pie", "guide"]
BOX_NUMBERS = ("smallest value", "lower quartile", "median", "upper quartile", "largest value")
_SHOWN = 6  # numbers of a series
_MAX_LINES = 30
_MAX_DAYS = 700_000  # from 1970, for a date to exist


@dataclass
class Series:
    """Numbers `y` at the places `x`. Of horizontal bars, `y` is still the length.

    A box has five rows, one for each of BOX_NUMBERS. A heat map has one for each cell, row by row. A guide is a line
    across the panel, at `y`.
    """

    kind: SeriesKind
    x: Sequence[float]
    y: Sequence[float]
    names: Sequence[str] = ()  # of the places, if the axis names them; one that it leaves out is empty
    has_dates: bool = False  # then `x` counts days since 1970
    is_horizontal: bool = False
    runs_backward: bool = False  # `x` grows upward or to the left, against the way in which people read
    label: str = ""  # in the legend
    is_stacked: bool = False
    is_overlaid: bool = False  # its bars stand in front of others
    is_filled: bool = False
    edges: Sequence[float] = ()  # of bars that touch, as those of a histogram do
    values: Sequence[float] = ()  # that a histogram has counted
    colours: Sequence[int] = ()  # of each point, as 0xRRGGBB, if there are too many to make groups
    rows: Sequence[str] = ()  # the names of a heat map's rows
    columns: Sequence[str] = ("", "")  # the names in the notebook's tables of `x` and of `y`, where they are known
    out_of_view: float = 0  # the share of it that the axes' limits cut off

    def __post_init__(self) -> None:
        # A kernel can send anything, and comparisons rely on these rules.
        size = len(self.y)
        lengths = {len(self.x), len(self.names) or size, len(self.colours) or size, (len(self.edges) or size + 1) - 1}
        if lengths != {size} or not size or len(self.columns) != 2:
            raise ValueError("each number needs one place")


@dataclass
class Panel:
    """One pair of axes. Of most texts it keeps only whether there is one."""

    series: list[Series] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # some of: x label, y label, title, legend
    scales: Sequence[str] = ("linear", "linear")
    title: str = ""
    has_twin: bool = False  # a second axis for numbers
    has_band: bool = False  # such as that of a confidence interval
    is_unread: bool = False  # it has something that is none of the kinds of series


def as_value(panels: Sequence[Panel]) -> Value:
    """One figure as a Value."""
    return capture([vars(panel) | {"series": list(map(vars, panel.series))} for panel in panels])


def panels_in(figure: Value) -> list[Panel]:
    """The opposite of `as_value`. Any other value, such as one that was too large, is a panel that is not read."""
    try:
        return _checker().validate_python(_plain(figure))
    except ValueError:
        return [Panel(is_unread=True)]


@functools.cache
def _checker() -> "TypeAdapter[list[Panel]]":
    from pydantic import TypeAdapter  # a kernel does without it

    return TypeAdapter(list[Panel])


def in_words(panels: Sequence[Panel]) -> str:
    """A line for each series, with its first few numbers, and one for each panel's texts."""
    lines = []
    for panel in panels:
        for series in panel.series:
            places = series.names or [_day(x) if series.has_dates else f"{x:.6g}" for x in series.x[:_SHOWN]]
            pairs = [f"{place}: {y:.6g}" for place, y in zip(places, series.y[:_SHOWN], strict=False)]
            more = f", ... {len(series.y):,} in all" if len(series.y) > _SHOWN else ""
            column = f" of {series.columns[1]}" if series.columns[1] else ""
            lines.append(f"{series.kind}{column}: {', '.join(pairs)}{more}")
        lines += ["something that was not read"] if panel.is_unread else []
        lines.append(f"with {', '.join(dict.fromkeys(panel.texts)) or 'no text'}")
    return "\n".join(lines[:_MAX_LINES])


def _day(days: float) -> str:
    return str(date(1970, 1, 1) + timedelta(min(max(days, -_MAX_DAYS), _MAX_DAYS)))


def _plain(value: Value) -> Any:
    if not isinstance(value, Node):
        return value
    items = list(map(_plain, value.items)) if is_a(value, "sequence", "mapping") else None
    return dict(zip(value.labels, items, strict=True)) if value.kind == "mapping" and items else items
