"""Compares what a student's figures show with what the solution's show, panel by panel."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from checker.judge.diagnoses import Finding
from checker.judge.numbers import Options
from checker.judge.plots import diagnoses as plots
from checker.judge.plots.places import UNSEEN, are_same
from checker.judge.plots.series import SeriesComparison, how_far, is_from_formula, is_straight, pooled
from checker.values.plots import BOX_NUMBERS, Panel, Series

_SHAPES = {"line": "a line", "histogram": "a histogram", "heat map": "a heat map", "pie": "a pie", "guide": "a line"}
_TABLES = ("line", "points", "bars")  # the kinds that can show the same table
_ASPECT_OF_TEXT = {"x label": "labels", "y label": "labels", "title": "title", "legend": "legend"}
_OTHER_AXIS = {"x label": "y label", "y label": "x label"}
_MUCH_OF_THE_DATA = 0.2  # limits that cut off less are a matter of taste


@dataclass(frozen=True)
class PlotComparison:
    """What is asked of a plot. Each method gives what is wrong, or None."""

    aspects: Collection[str]  # as listed under `plot`
    choices: Collection[str]  # that the solution has made, such as "bins"; no others count
    options: Options

    def of_figures(self, given: Sequence[list[Panel]], right: Sequence[Panel]) -> Finding | None:
        """The answer may be any of the student's figures, or several in a row that each hold some of the panels."""
        figures = [figure for figure in given if figure]
        if not figures:
            return Finding(plots.EMPTY)
        if any(panel.is_unread for panel in right) and {"kind", "data"} & set(self.aspects):
            return Finding(plots.UNREAD)
        findings = []
        for start, end in itertools.combinations(range(len(figures) + 1), 2):
            panels = [panel for figure in figures[start:end] for panel in figure]
            if len(panels) == len(right):
                findings.append(self._panels(panels, right))
        everything = [panel for figure in figures for panel in figure]
        if not findings:
            findings.append(self._other_number_of_panels(everything, right))
        finding = min(reversed(findings), key=how_far)
        is_about_the_data = how_far(finding) > how_far(Finding(plots.TEXT))
        return Finding(plots.UNREAD) if is_about_the_data and any(one.is_unread for one in everything) else finding

    def _other_number_of_panels(self, given: Sequence[Panel], right: Sequence[Panel]) -> Finding | None:
        """A panel may be there twice. If the right ones are among others, a teacher decides."""
        fits = np.array([[self._panel(mine, theirs) is None for theirs in right] for mine in given])
        if len(given) < len(right) or not fits.any(axis=0).all():
            return Finding(plots.PANELS, {"count": len(given)})
        return None if fits.any(axis=1).all() else Finding(plots.UNSURE)

    def _panels(self, given: Sequence[Panel], right: Sequence[Panel]) -> Finding | None:
        """Pairs the panels in whatever order fits best."""
        if len(right) == 1:
            return self._panel(given[0], right[0])
        titles = [panel.title.casefold() for panel in right]

        def of_pair(mine: Panel, theirs: Panel) -> Finding | None:
            is_anothers = mine.title and mine.title.casefold() in set(titles) - {theirs.title.casefold()}
            return self._panel(mine, theirs) or (Finding(plots.NAMES, {"label": mine.title}) if is_anothers else None)

        if not any(map(of_pair, given, right)):
            return None
        from scipy.optimize import linear_sum_assignment

        findings = [[of_pair(mine, theirs) for theirs in right] for mine in given]
        rows, partners = linear_sum_assignment([list(map(how_far, row)) for row in findings])
        number = max(rows, key=lambda row: how_far(findings[row][partners[row]]))
        finding: Finding | None = findings[number][partners[number]]
        return finding and finding.with_facts(panel=number + 1)

    def _panel(self, given: Panel, right: Panel) -> Finding | None:
        wanted = self._wanted_series(right)
        finding = self._series(given, wanted) if {"kind", "data"} & set(self.aspects) else None
        if finding and finding.diagnosis.status == "wrong":
            return finding
        if right.has_band and not given.has_band and "band" in self.choices and "data" in self.aspects:
            return Finding(plots.LACKS)
        if right.has_twin and not given.has_twin and "twin axes" in self.choices and "kind" in self.aspects:
            return Finding(plots.LOOK, {"look": "drawn on two axes"})
        is_turned = bool(given.series and wanted) and given.series[0].is_horizontal != wanted[0].is_horizontal
        for axis, scale in zip("xy"[:: -1 if is_turned else 1], right.scales, strict=True):
            if "scale" in self.aspects and set(right.scales) != {"linear"} and scale != given.scales["xy".index(axis)]:
                return Finding(plots.SCALE, {"axis": axis})
        texts = [text for text in _ASPECT_OF_TEXT if text in right.texts and text in self.choices]
        places = [name for one in given.series if one.kind == "boxes" for name in one.names[:: len(BOX_NUMBERS)]]
        places += [name for one in given.series if one.kind == "bars" for name in one.names]
        if len(set(places)) == len(places) > 1:  # each has a name of its own, so the axis does a legend's work
            texts = [text for text in texts if text != "legend" or len(wanted) == 1]
        texts = [_OTHER_AXIS.get(text, text) if is_turned else text for text in texts]
        lacking = [text for text in texts if _ASPECT_OF_TEXT[text] in self.aspects and text not in given.texts]
        if lacking:
            return Finding(plots.TEXT, {"texts": " or ".join(filter(None, [", ".join(lacking[:-1]), lacking[-1]]))})
        # What a band shows is not read, so a person looks at it.
        has_band_to_read = right.has_band and "band" in self.choices and "data" in self.aspects
        return finding or (Finding(plots.UNSURE) if has_band_to_read else None)

    def _wanted_series(self, right: Panel) -> list[Series]:
        """The solution's series, without those that it draws by default or only for the look."""
        series = [one for one in right.series if one.kind != "guide" or one.y[0] != 0]
        if "density curve" not in self.choices and any(one.kind == "histogram" for one in series):
            series = [one for one in series if one.kind != "line"]
        if "diagonal" not in self.choices and len(series) > 1:
            series = [one for one in series if not (one.kind == "line" and len(one.x) == 2 and one.x == one.y)]
        lines = [one for one in series if one.kind == "line"]
        return [one for one in series if one.kind != "points" or not any(_repeats(one, line) for line in lines)]

    def _series(self, panel: Panel, right: Sequence[Series]) -> Finding | None:
        kinds = dict.fromkeys(one.kind for one in right if one.kind != "guide")
        given = _without_decorating_lines([self._as_one_of(kinds, one) for one in panel.series], right)
        own_kinds = dict.fromkeys(one.kind for one in given if one.kind != "guide")
        if kinds.keys() - own_kinds.keys():
            if own_kinds.keys() < kinds.keys():
                return Finding(plots.LACKS)
            return Finding(plots.KIND, {"shapes": " and ".join(_SHAPES.get(kind, kind) for kind in own_kinds)})
        comparison = SeriesComparison(self.options, self.choices, len(kinds) > 1, "histogram" in kinds)
        findings = []
        for kind in kinds:
            mine, theirs = ([one for one in side if one.kind == kind] for side in (given, right))
            finding = comparison.of_kind(mine, theirs) if "data" in self.aspects else None
            findings.append(
                finding or ("data" in self.aspects and _mixed_up(comparison, mine, theirs)) or self._look(mine, theirs)
            )
        if "data" in self.aspects:
            is_turned = bool(given and right) and given[0].is_horizontal != right[0].is_horizontal
            findings += [Finding(plots.NO_GUIDE) for one in right if not _has_guide(given, one, is_turned)]
            extras = [one for one in given if one.kind not in kinds]
            findings += [Finding(plots.UNSURE) for one in extras if not _only_decorates(one, given, kinds)]
        return max(findings, key=how_far, default=None)

    def _as_one_of(self, kinds: Collection[str], series: Series) -> Series:
        """Bars that touch are bars too. Where the kind is not asked for, any that shows a table will do."""
        if series.kind in kinds:
            return series
        if series.kind == "histogram" and "bars" in kinds and not (series.values and np.ptp(np.mod(series.x, 1))):
            return replace(series, kind="bars", edges=())
        others = [kind for kind in _TABLES if kind in kinds]
        if "kind" not in self.aspects and series.kind in _TABLES and others:
            return replace(series, kind=others[0])  # type: ignore[arg-type]
        return series

    def _look(self, given: Sequence[Series], right: Sequence[Series]) -> Finding | None:
        """Compares what sets two plots of one kind and one table apart."""
        if "direction" in self.choices and "kind" in self.aspects and given[0].is_horizontal != right[0].is_horizontal:
            return Finding(plots.EXCHANGED)
        for look in ("stacked", "filled") if "kind" in self.aspects else ():
            mine, theirs = (any(getattr(one, f"is_{look}") for one in side) for side in (given, right))
            if theirs and not mine and look in self.choices:
                return Finding(plots.LOOK, {"look": look})
        is_grouped = "grouped" in self.choices and right[0].kind == "bars" and not any(one.is_stacked for one in right)
        are_on_each_other = any(one.is_stacked or one.is_overlaid for one in given)
        if is_grouped and are_on_each_other and "kind" in self.aspects:
            return Finding(plots.LOOK, {"look": "drawn side by side"})
        cut_off = [np.average([one.out_of_view for one in side]) for side in (given, right)]
        return Finding(plots.RANGE) if "data" in self.aspects and np.ptp(cut_off) > _MUCH_OF_THE_DATA else None


def _repeats(series: Series, other: Series) -> bool:
    return are_same(series.y, other.y, Options()) and are_same(series.x, other.x, Options())


def _without_decorating_lines(given: Sequence[Series], right: Sequence[Series]) -> list[Series]:
    """Beside the solution's curves, a straight line is a guide or a trend, and a filled one is shading."""
    lines = [one for one in right if one.kind == "line"]
    kept = list(given)
    for is_extra in (is_straight, lambda line: line.is_filled):
        others = [one for one in kept if one.kind != "line" or not is_extra(one)]
        if lines and not any(map(is_extra, lines)) and sum(one.kind == "line" for one in others) >= len(lines):
            kept = others
    return kept


def _mixed_up(comparison: SeriesComparison, given: Sequence[Series], right: Sequence[Series]) -> Finding | None:
    """Finds a series that has the name which the solution gives to another."""
    by_label = {one.label.casefold(): one for one in right if one.label}
    for mine in given if len(given) == len(right) == len(by_label) > 1 else ():
        namesake = by_label.get(mine.label.casefold())
        if namesake and how_far(comparison.of_kind([mine], [namesake])) > how_far(Finding(plots.TEXT)):
            return Finding(plots.NAMES, {"label": mine.label})
    return None


def _has_guide(given: Sequence[Series], right: Series, is_turned: bool) -> bool:
    """Whether a line across the panel is there too, at least to the eye."""
    guides = (one for one in given if one.kind == "guide" or (one.kind == "line" and np.ptp(one.y) == 0))
    levels = (one.y[0] for one in guides if one.is_horizontal == (right.is_horizontal != is_turned))
    return right.kind != "guide" or any(abs(level - right.y[0]) <= UNSEEN * abs(right.y[0]) for level in levels)


def _only_decorates(extra: Series, given: Sequence[Series], kinds: Collection[str]) -> bool:
    """Whether a series of a further kind shows no further data: a guide, a fitted curve, or the same table again."""
    if extra.kind == "guide" or (extra.kind == "line" and is_from_formula(extra)):
        return True
    if extra.kind == "points" and ("boxes" in kinds or len(extra.y) <= 2):
        return True
    tables = [one for one in given if one.kind in kinds]
    if extra.kind == "histogram" and not extra.values and "line" in kinds:  # the shading below a line of steps
        return True
    return extra.kind != "line" and any(
        are_same(extra.y, one.y, Options()) for one in (*tables, pooled(tables or [extra]))
    )
