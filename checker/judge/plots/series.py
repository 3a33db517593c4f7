"""Compares the series of one kind in a student's panel with those in the solution's."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.numbers import Options
from checker.judge.plots import diagnoses as plots
from checker.judge.plots.places import (
    NOISE,
    Places,
    allowed_difference,
    are_same,
    as_numbers,
    paired_names,
    paired_places,
)
from checker.judge.relations import diagnose
from checker.values import Node
from checker.values.plots import BOX_NUMBERS, Series
from checker.values.show import plural, show_label

NOUNS = {"line": "point", "points": "point", "bars": "bar", "boxes": "box", "pie": "slice", "heat map": "cell"}
_SHOW = {"line": "line shows", "histogram": "histogram shows", "heat map": "heat map shows", "pie": "pie shows"}
MAX_SHADES = 5000  # of points whose colours are compared
_CURVE_GAP = 0.02  # how far, as a share of its height or width, a curve may be from the same one with other points
_MIN_BINS = 3  # with fewer that hold anything, the heights say little about the values
_OF_A_NUMBER = (diagnoses.PERCENT, diagnoses.SHARE, diagnoses.COMPLEMENT, diagnoses.SIGN)
_EXACT = Options()


@dataclass(frozen=True)
class SeriesComparison:
    """How closely series must agree. Each method gives what is wrong, or None."""

    options: Options
    choices: Collection[str]  # that the solution has made, such as "bins"; no others count
    is_on_data: bool = False  # lines are drawn over points or a histogram, so a curve may end anywhere
    is_on_histogram: bool = False  # then its height depends on the bins too

    def of_kind(self, given: Sequence[Series], right: Sequence[Series]) -> Finding | None:
        match right[0].kind:
            case "line":
                finding = _one_by_one(given, right, self._line, "line")
            case "histogram":
                finding = _one_by_one(given, right, self._histogram, "histogram")
            case "heat map":
                finding = _one_by_one(given, right, self._heat_map, "heat map")
            case "points":
                finding = self._points(given, right)
            case _:
                finding = self._bars(pooled(given), pooled(right))
        if finding and finding.diagnosis.status == "wrong" and finding.diagnosis not in _OF_A_NUMBER:
            return _other_column(given, right, finding) or finding
        return finding

    # Bars, boxes and the slices of a pie

    def _bars(self, given: Series, right: Series) -> Finding | None:
        if given.kind != "boxes":  # a bar of no height shows nothing
            given, right = (_without_zeros(one) if len(given.y) != len(right.y) else one for one in (given, right))
        width = len(BOX_NUMBERS) if right.kind == "boxes" else 1
        mine, theirs = (np.reshape(series.y, (-1, width)) for series in (given, right))
        if len(mine) != len(theirs):
            return _wrong_count(len(mine), len(theirs), NOUNS[right.kind])
        places = paired_places(given, right)
        own_order = np.lexsort([*mine.T, places.given[::width]])
        right_order = np.lexsort([*theirs.T, places.right[::width]])
        has_places = are_same(places.given[::width][own_order], places.right[::width][right_order], _EXACT)
        if has_places and are_same(mine[own_order], theirs[right_order], self.options):
            wanted, own = _slope_of(right, width), _slope_of(given, width)
            allowed = (wanted,) if "rise or fall" in self.choices else (wanted, -wanted)
            is_unsorted = "order" in self.choices and wanted != 0 and own not in allowed
            return Finding(plots.ORDER, {"noun": NOUNS[right.kind]}) if is_unsorted else _if_unnamed(given, right)
        if are_same(mine[np.lexsort(mine.T)], theirs[np.lexsort(theirs.T)], self.options):
            return _if_unnamed(given, right) or Finding(plots.UNSURE if places.is_guessed else plots.PLACES)
        rows = (own_order[:, None] * width + np.arange(width)).ravel()
        return self._wrong_numbers(given, rows, theirs[right_order].ravel()) if has_places else Finding(plots.DATA)

    def _wrong_numbers(self, given: Series, rows: Any, right: Any) -> Finding:
        """Diagnoses the numbers as any table's. `rows` are those of the series that stand where the right ones do."""
        mine = np.array(given.y)[rows]
        tables = [Node("sequence", tuple(numbers.tolist())) for numbers in (mine, right)]
        finding = diagnose(tables[0], tables[1], Options(allowed_difference(mine, right, self.options)))
        if finding is None or not finding.path or not isinstance(position := finding.path[0].label, int):
            return Finding(plots.DATA)
        row = rows[position]
        name = given.names[row] if given.names else given.x[row]
        what = f"the {BOX_NUMBERS[row % len(BOX_NUMBERS)]}" if given.kind == "boxes" else f"the {NOUNS[given.kind]}"
        is_plain = not name or given.has_dates or (given.kind == "boxes" and len(right) == len(BOX_NUMBERS))
        if given.kind in ("pie", "heat map") or (is_plain and given.kind != "boxes"):
            what, is_plain = f"a {NOUNS[given.kind]}", True
        diagnosis = finding.diagnosis if finding.diagnosis in _OF_A_NUMBER else diagnoses.VALUE
        where = (
            "" if is_plain else f" at {show_label(int(name) if isinstance(name, float) and name % 1 == 0 else name)}"
        )
        return Finding(diagnosis, {"given": mine[position].item()}, label=what + where)

    # Lines

    def _line(self, given: Series, right: Series) -> Finding | None:
        places, mine, theirs = paired_places(given, right), np.array(given.y), np.array(right.y)
        for step in (1, -1):
            if are_same(places.given[::step], places.right, _EXACT) and are_same(mine[::step], theirs, self.options):
                return _if_unnamed(given, right)
        is_counted = not right.names and right.x[0] in (0, 1) and (np.diff(right.x) == 1).all()  # from 0, or from 1
        if (
            is_counted
            and are_same(given.x, np.add(right.x, 1 - 2 * right.x[0]), _EXACT)
            and are_same(mine, theirs, self.options)
        ):
            return None
        if self._is_same_curve(given, right) or (
            len(mine) != len(theirs) and are_same(_corners(given), _corners(right), _EXACT)
        ):
            return None
        if len(mine) != len(theirs):
            is_curve = is_from_formula(right) and not right.has_dates  # which may have any number of points
            return Finding(plots.DATA) if is_curve else _wrong_count(len(mine), len(theirs), "point", " in a line")
        if are_same(given.x, theirs, self.options) and are_same(mine, right.x, self.options):
            return Finding(plots.EXCHANGED)
        own_order, right_order = np.lexsort([mine, places.given]), np.lexsort([theirs, places.right])
        has_places = are_same(places.given[own_order], places.right[right_order], _EXACT)
        if has_places and are_same(mine[own_order], theirs[right_order], self.options):
            may_be_tidier = (np.diff(given.x) >= 0).all() and (bool(given.names) or (np.diff(right.x) < 0).any())
            is_free = may_be_tidier and "order" not in self.choices
            return Finding(plots.UNSURE) if is_free else Finding(plots.ORDER, {"noun": "point"})
        if are_same(mine, theirs, self.options):
            return Finding(plots.PLACES)
        return self._wrong_numbers(given, own_order, theirs[right_order]) if has_places else Finding(plots.DATA)

    def _is_same_curve(self, given: Series, right: Series) -> bool:
        """Whether both follow one formula, at other points: a function, a fitted line or a density."""
        both = (given, right)
        if any(one.names or one.has_dates for one in both) or not any(map(is_from_formula, both)):
            return False
        (own_x, own_y), (right_x, right_y) = (np.array([one.x, one.y])[:, np.argsort(one.x)] for one in both)
        if self.is_on_histogram:
            own_y = own_y * right_y.max() / (own_y.max() or 1)
        elif are_same(own_x, right_x, _EXACT):
            return are_same(own_y, right_y, self.options)
        start, end = max(own_x[0], right_x[0]), min(own_x[-1], right_x[-1])
        width, gap = min(np.ptp(own_x), np.ptp(right_x)), _CURVE_GAP * np.ptp(right_y)
        x, y = np.append(own_x, right_x), np.append(own_y, right_y)
        is_beyond = (x < start - _CURVE_GAP * width) | (x > end + _CURVE_GAP * width)
        if end - start < width / 2 or not (self.is_on_data or (abs(y[is_beyond]) <= gap).all()):
            return False
        # Each is exact at its own points. So the one with fewer is compared there with the other.
        (few_x, few_y), (many_x, many_y) = sorted([(own_x, own_y), (right_x, right_y)], key=lambda xy: len(xy[0]))
        shared = np.append(few_x[(start <= few_x) & (few_x <= end)], [start, end])
        between = np.interp(many_x[(start <= many_x) & (many_x <= end)], few_x, few_y)
        at_its_points = abs(np.interp(shared, few_x, few_y) - np.interp(shared, many_x, many_y))
        in_between = abs(between - many_y[(start <= many_x) & (many_x <= end)])
        is_exact = is_straight(right) and is_straight(given)
        return bool(at_its_points.max() <= gap / (20 if is_exact else 2) and (in_between <= 3 * gap).all())

    # Points

    def _points(self, given: Sequence[Series], right: Sequence[Series]) -> Finding | None:
        """Points that lie on each other show as one. So these are compared as sets, first all and then each group."""
        mine, theirs = pooled(given), pooled(right)
        places = paired_places(mine, theirs)
        own_points, right_points = np.c_[places.given, mine.y], np.c_[places.right, theirs.y]
        partners, found = self._nearest(own_points, right_points), self._nearest(right_points, own_points)
        if (partners < 0).any() or (found < 0).any():
            if (self._nearest(np.c_[mine.y, mine.x], np.c_[theirs.x, theirs.y]) >= 0).all():
                return Finding(plots.EXCHANGED)
            if (partners >= 0).all() or (found >= 0).all():
                return Finding(plots.EXTRA if (found >= 0).all() else plots.MISSING, _count(len(mine.y), "point"))
            if are_same(np.sort(mine.y), np.sort(theirs.y), self.options):
                return Finding(plots.UNSURE if places.is_guessed else plots.PLACES)
            return Finding(plots.DATA)
        if theirs.colours:
            is_alike = mine.colours and _has_same_shading(mine.colours, [theirs.colours[at] for at in partners])
            return None if is_alike else Finding(plots.UNSURE)
        wanted = _groups(right, self._nearest(right_points, right_points))
        places_of_groups = _groups(right, places.right)
        are_only_places = bool(theirs.names) and all(len(group) == 1 for group in places_of_groups)
        if len(wanted) > 1 and not are_only_places and not wanted <= _groups(given, partners):
            return Finding(plots.GROUPS)
        return _if_unnamed(mine, theirs)

    def _nearest(self, points: Any, others: Any) -> Any:
        """For each point, the number of one of the others that is the same, or -1."""
        from scipy.spatial import KDTree

        sizes = [allowed_difference(points[:, 0], others[:, 0], _EXACT)]
        sizes.append(allowed_difference(points[:, 1], others[:, 1], self.options))
        distinct, first = np.unique((others / sizes).round(2), axis=0, return_index=True)
        distances, nearest = KDTree(distinct).query(points / sizes, p=np.inf)
        return np.where(distances <= 1.01, first[nearest], -1)

    # Histograms

    def _histogram(self, given: Series, right: Series) -> Finding | None:
        """The solution's values are counted in the student's bins, so any bins can be right."""
        edges, heights, counts = np.array(given.edges), np.array(given.y), np.array(right.y)
        if not (are_same(edges, right.edges, _EXACT) and _are_proportional(heights, counts)):
            if not right.values:
                return Finding(plots.DATA if are_same(edges, right.edges, _EXACT) else plots.UNSURE)
            counts = np.histogram(right.values, edges)[0]
            if not _are_proportional(heights, counts) and not _are_proportional(heights * np.diff(edges), counts):
                return Finding(plots.DATA)
            if np.count_nonzero(counts) < _MIN_BINS and not are_same(given.values, right.values, _EXACT):
                return Finding(plots.DATA if given.values else plots.UNSURE)
            if counts.sum() < np.histogram(right.values, right.edges)[0].sum():
                return Finding(plots.RANGE if are_same(given.values, right.values, _EXACT) else plots.DATA)
            if "bins" in self.choices and len(heights) != len(right.y):
                return Finding(plots.BINS)
        if _what_heights_are(given) != _what_heights_are(right):
            return Finding(plots.HEIGHTS) if "heights" in self.choices else None
        return (
            Finding(plots.DATA)
            if _what_heights_are(right) == "counts" and not are_same(heights, counts, _EXACT)
            else None
        )

    # Heat maps

    def _heat_map(self, given: Series, right: Series) -> Finding | None:
        if len(given.y) != len(right.y):
            return _wrong_count(len(given.y), len(right.y), "cell")
        theirs = np.reshape(right.y, (len(right.rows), -1))
        as_drawn = np.reshape(given.y, (len(given.rows), -1))
        own_names = (given.rows, given.names[: as_drawn.shape[1]])
        right_names = (right.rows, right.names[: theirs.shape[1]])
        is_turned = set(own_names[0]) == set(right_names[1]) != set(right_names[0])  # then the names still tell
        mine, own_names = (as_drawn.T, own_names[::-1]) if is_turned else (as_drawn, own_names)
        if mine.shape != theirs.shape:
            return Finding(diagnoses.TRANSPOSED if mine.T.shape == theirs.shape else plots.DATA)
        down, across = (np.argsort(_by_name(*names).given) for names in zip(own_names, right_names, strict=True))
        mine = mine[down][:, across]
        in_both = np.isfinite(mine) & np.isfinite(theirs)
        if not in_both.any():
            return Finding(plots.UNSURE)
        if are_same(mine[in_both], theirs[in_both], self.options):
            is_only_blank = in_both.all() or are_same(_filled_in(mine), _filled_in(theirs), self.options)
            return None if is_only_blank else Finding(plots.UNSURE)
        if mine.T.shape == theirs.shape and are_same(np.nan_to_num(mine.T), np.nan_to_num(theirs), self.options):
            return Finding(diagnoses.TRANSPOSED)
        cells = replace(given, y=mine.ravel().tolist())
        return self._wrong_numbers(cells, np.flatnonzero(in_both), theirs[in_both])


def _filled_in(cells: Any) -> Any:
    """A blank cell stands for its mirror image, as in half a table of correlations, or else for 0."""
    is_symmetric = cells.shape == cells.T.shape and np.allclose(np.nan_to_num(cells - cells.T), 0)
    if is_symmetric:
        cells = np.where(np.isfinite(cells), cells, cells.T)
        np.fill_diagonal(cells, 0)
    return np.nan_to_num(cells)


def _by_name(given: Sequence[str], right: Sequence[str]) -> Places:
    return paired_names(given, range(len(given)), right, range(len(right)))


def _one_by_one(
    given: Sequence[Series], right: Sequence[Series], compare: Callable[[Series, Series], Finding | None], noun: str
) -> Finding | None:
    """Gives each right series a partner, in any order. One that is drawn twice counts once."""
    findings = [[compare(mine, theirs) for mine in given] for theirs in right]
    lacking = [row for row in findings if None not in row]
    spare = [index for index in range(len(given)) if all(row[index] for row in findings)]
    if spare and not lacking and not any(given[index].columns[1] for index in spare):
        return Finding(plots.UNSURE)  # such as a smoothed line, and no further column
    if len(lacking) != len(spare):
        count = len(right) - len(lacking) + len(spare)
        return _wrong_count(count, len(right), noun)
    found = (min((row[index] for index in spare), key=how_far) for row in lacking)
    return max(found, key=how_far, default=None)


def how_far(finding: Finding | None) -> int:
    """Sorts findings from a plot that is right to one that is nothing like the solution's."""
    if finding is None or finding.diagnosis.status == "needs_review":
        return int(finding is not None)
    nearest_first = [
        plots.WITH_RIGHT_DATA,
        (
            plots.BINS,
            plots.HEIGHTS,
            plots.ORDER,
            plots.GROUPS,
            plots.UNNAMED,
            plots.NAMES,
            plots.PLACES,
            plots.EXCHANGED,
        ),
        (),
        (plots.DATA, plots.LACKS, plots.MISSING, plots.EXTRA),
        (plots.KIND, plots.PANELS, plots.EMPTY),
    ]
    return 2 + next((rank for rank, rows in enumerate(nearest_first) if finding.diagnosis in rows), 2)


def pooled(series: Sequence[Series]) -> Series:
    """Several series as one table. Bars that stand side by side are put at their common place."""
    x = []
    for one in series:
        places = np.array(one.x)
        is_dodged = one.kind == "bars" and np.allclose(places - places.round(), places[0] - round(places[0]))
        x += (places.round() if is_dodged and abs(places[0] % 1 - 0.5) > 0.01 else places).tolist()
    y = [number for one in series for number in one.y]
    names = [name for one in series for name in one.names]
    colours = [colour for one in series for colour in one.colours]
    has_names, has_colours = len(names) == len(y), len(colours) == len(y)
    return replace(
        series[0], x=x, y=y, edges=(), names=names if has_names else (), colours=colours if has_colours else ()
    )


def _slope_of(series: Series, width: int) -> int:
    """1 if the bars, or the boxes' medians, rise as they are read, -1 if they fall, and otherwise 0."""
    steps = np.diff(np.array(series.y[width // 2 :: width])[np.argsort(series.x[::width], kind="stable")])
    return (int((steps >= 0).all()) - int((steps <= 0).all())) * (-1 if series.runs_backward else 1)


def _without_zeros(series: Series) -> Series:
    kept = np.flatnonzero(series.y).tolist() if any(series.y) else [0]
    x, y = [series.x[row] for row in kept], [series.y[row] for row in kept]
    return replace(series, x=x, y=y, names=[series.names[row] for row in kept if series.names])


def _if_unnamed(given: Series, right: Series) -> Finding | None:
    """The finding for places that are only counted off, where the solution's have names."""
    numbers = as_numbers(given)
    if numbers is None or as_numbers(right) is not None or not all(right.names):
        return Finding(plots.UNNAMED) if given.names and not any(given.names) and any(right.names) else None
    places = np.unique(numbers)
    if given.kind == "boxes":  # matplotlib numbers them from 1, and their colours or a legend may tell which is which
        return Finding(plots.UNSURE) if len(places) > 1 and np.array_equal(places - 1, range(len(places))) else None
    is_counted_off = len(places) > 2 and not given.names and np.array_equal(places, range(len(places)))
    return Finding(plots.UNNAMED) if is_counted_off else None


def _count(count: int, noun: str, where: str = "") -> dict[str, object]:
    return {"count": plural(count, noun).replace("boxs", "boxes") + where}


def _wrong_count(given: int, right: int, noun: str, where: str = "") -> Finding:
    return Finding(plots.EXTRA if given > right else plots.MISSING, _count(given, noun, where))


def _other_column(given: Sequence[Series], right: Sequence[Series], finding: Finding) -> Finding | None:
    """Names a column that the student's series show and the solution's do not, if both are known."""
    is_about_the_data = how_far(finding) > how_far(Finding(plots.BINS)) or finding.diagnosis is plots.PLACES
    for axis in (1, 0) if is_about_the_data else ():
        mine, theirs = ({series.columns[axis] for series in side} for side in (given, right))
        others = sorted(mine - {column for series in right for column in series.columns} - {""})
        if others and "" not in theirs and theirs - mine:
            shows = _SHOW.get(right[0].kind, f"{right[0].kind} show")
            shows = shows if axis else f"{'y' if given[0].is_horizontal else 'x'} axis shows"
            return Finding(plots.COLUMN, {"shapes_show": shows, "column": others[0][:60]})
    return None


def _corners(line: Series) -> Any:
    """The line's points, without those that it runs straight through."""
    points = np.array([line.x, line.y]).T
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    steps = np.diff(points, axis=0) / np.maximum(np.ptp(points, axis=0), NOISE)
    turns = abs(steps[:-1, 0] * steps[1:, 1] - steps[:-1, 1] * steps[1:, 0]) > NOISE**2
    return points[np.concatenate([[True], turns, [True]])] if len(points) > 1 else points


def is_straight(line: Series) -> bool:
    x, y = np.array(line.x), np.array(line.y)
    slope = (y[x.argmax()] - y[x.argmin()]) / (np.ptp(x) or 1)
    return bool(np.ptp(x) and np.ptp(y - slope * x) <= NOISE * (np.ptp(y) or 1))


def is_from_formula(line: Series) -> bool:
    """Whether it is straight, or has many points at even steps that are no whole numbers, as `linspace` gives."""
    steps = np.diff(line.x)
    return is_straight(line) or bool(len(steps) > 8 and np.allclose(steps, steps[0]) and steps[0] % 1 > NOISE)


def _groups(series: Sequence[Series], points: Any) -> set[frozenset[float]]:
    """The points of each series. `points` stand for those of all the series, one after another."""
    ends = np.cumsum([len(one.y) for one in series])[:-1]
    return {frozenset(group.tolist()) for group in np.split(points, ends)}


def _has_same_shading(given: Sequence[int], right: Sequence[int]) -> bool:
    """Whether points of nearly one colour in the solution have nearly one colour here too, whatever that is."""
    from scipy.spatial import KDTree

    mine, theirs = (np.array(colours)[:MAX_SHADES, None] >> [16, 8, 0] & 255 for colours in (given, right))
    neighbours = KDTree(theirs).query(theirs, k=2)[1]
    steps = ((mine[:, None] - mine[neighbours]) ** 2).sum(axis=2).max(axis=1)
    return bool(steps.mean() < 0.1 * mine.var(axis=0).sum())


def _are_proportional(given: Any, right: Any) -> bool:
    return bool(given.sum() and right.sum() and np.allclose(given / given.sum(), right / right.sum(), 0, NOISE))


def _what_heights_are(histogram: Series) -> str:
    heights = np.array(histogram.y)
    if np.allclose(heights, heights.round()):
        return "counts"
    return "densities" if np.isclose(heights @ np.diff(histogram.edges), 1) else "shares"
