"""Reads the figures that a cell draws. Each library has a file here, which is imported only when it is needed."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import wrapt

from checker.values import Value
from checker.values.capture import type_name
from checker.values.plots import Panel, as_value

MAX_PLOTS = 24  # of one cell
_ALTAIR = "altair.TopLevelMixin"
_PLOTLY = "plotly.BaseFigure"
_MATPLOTLIB = "matplotlib.Figure"


@dataclass
class Statistics:
    """What libraries have worked out for a figure, and what its shapes alone do not tell."""

    histograms: list[tuple[Any, Any, Any]] = field(default_factory=list)  # the values, the heights and the edges
    boxes: list[tuple[Any, Any, Any]] = field(default_factory=list)  # the axes, the boxes' numbers and their shapes


class DrawnFigures:
    """Finds each figure that one cell makes or shows, also if the cell closes or clears it afterwards."""

    def __init__(self, on_unshown: Callable[[object], None]) -> None:
        """`on_unshown` is given each figure that the cell has drawn and will not display."""
        self.plots: list[Value] = []
        self._on_unshown = on_unshown
        self._unshown: list[Any] = []
        self._statistics = Statistics()
        self._unwrapping: contextlib.ExitStack | None = None
        self._namespace: dict[str, Any] = {}

    @contextlib.contextmanager
    def noting(self, namespace: dict[str, Any]) -> Iterator[None]:
        """Notes the figures of the cell that runs inside this block."""
        self._namespace = namespace
        with contextlib.ExitStack() as self._unwrapping:
            self._wrap("matplotlib.figure", "Figure.__init__", self._making_figure)
            self._wrap("matplotlib.figure", "Figure.clear", self._clearing_figure)
            self._wrap("matplotlib.axes", "Axes.bxp", self._drawing_boxes)
            self._wrap("numpy", "histogram", self._counting)
            self._wrap("plotly.io", "show", self._showing)
            try:
                yield
            finally:
                self._unwrapping = None
        for figure in [figure for figure in self._unshown if figure.axes]:
            self._on_unshown(figure)

    def displayed(self, thing: Any) -> None:
        """Reads the thing if it is a figure."""
        self._unshown = [figure for figure in self._unshown if figure is not thing]
        types = set(map(type_name, type(thing).__mro__))
        if types.isdisjoint((_MATPLOTLIB, _PLOTLY, _ALTAIR)) or len(self.plots) >= MAX_PLOTS:
            return
        try:
            with warnings.catch_warnings(action="ignore"):
                panels = self._read(thing, types)
        except Exception:  # the teacher will look at it
            panels = [Panel(is_unread=True)]
        plot = as_value([panel for panel in panels if panel.series or panel.is_unread])
        if repr(plot) not in map(repr, self.plots[-1:]):  # a figure on a cell's last line is displayed twice
            self.plots.append(plot)

    def _read(self, figure: Any, types: set[str]) -> list[Panel]:
        from checker.kernel.plots import columns, from_altair, from_matplotlib, from_plotly

        if _MATPLOTLIB in types:
            panels = from_matplotlib.read(figure, self._statistics)
        else:
            panels = from_plotly.read(figure) if _PLOTLY in types else from_altair.read(figure)
        columns.name_columns(panels, self._namespace)
        return panels

    def _wrap(self, module_name: str, path: str, wrapper: Callable[..., object]) -> None:
        """Wraps a library's function until the cell ends, from the moment at which the library is loaded."""

        def wrap(module: object) -> None:
            if self._unwrapping:
                owner, name, original = wrapt.resolve_path(module, path)
                wrapt.wrap_function_wrapper(module, path, wrapper)
                self._unwrapping.callback(partial(setattr, owner, name, original))

        wrapt.register_post_import_hook(wrap, module_name)

    def _making_figure(self, make: Any, figure: Any, arguments: Any, options: Any) -> None:
        make(*arguments, **options)
        self._unshown = [*self._unshown, figure][-MAX_PLOTS:]

    def _clearing_figure(self, clear: Any, figure: Any, arguments: Any, options: Any) -> object:
        if figure in self._unshown and any(axes.has_data() for axes in figure.axes):
            self._on_unshown(figure)
            self._unshown.append(figure)
        return clear(*arguments, **options)

    def _drawing_boxes(self, draw: Any, axes: Any, arguments: Any, options: Any) -> object:
        shapes = draw(*arguments, **options)
        self._statistics.boxes.append((axes, arguments[0] if arguments else options["bxpstats"], shapes))
        return shapes

    def _counting(self, count: Any, _: None, arguments: Any, options: Any) -> object:
        heights, edges = count(*arguments, **options)
        values = arguments[0] if arguments else options["a"]
        self._statistics.histograms = [*self._statistics.histograms, (values, heights, edges)][-10 * MAX_PLOTS :]
        return heights, edges

    def _showing(self, show: Any, _: None, arguments: Any, options: Any) -> object:
        self.displayed(arguments[0] if arguments else options.get("fig"))
        return show(*arguments, **options)
