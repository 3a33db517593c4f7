"""Lines up the items or the labels of two large values, where their order may differ."""

from dataclasses import dataclass

import numpy

from checker.judge.buffered.groups import groups_of, told_apart
from checker.judge.buffered.sameness import doubtful_positions
from checker.judge.numbers import widest_difference
from checker.judge.options import Compare, Options
from checker.values import Buffered
from checker.values.buffers import Array, columns_of

FEW_ITEMS = 20


@dataclass(frozen=True)
class Pairing:
    stray: int | None  # the position of an item that can have no partner


def pair_items(given: Buffered, right: Buffered, options: Options, compare: Compare) -> Pairing | None:
    """The two have the same length. None if this way cannot tell."""
    stray = _with_foreign_number(given, right, options)
    if stray is not None:
        return Pairing(stray)
    groups = groups_of(given, right, options)
    if groups is None:
        return None
    if not numpy.array_equal(numpy.sort(groups[0]), numpy.sort(groups[1])):
        return Pairing(_one_too_many(*groups))
    mine, wanted = _sorted(given, groups[0]), _sorted(right, groups[1])
    is_unpaired = any(compare(mine[n], wanted[n], options) for n in doubtful_positions(mine, wanted, options))
    return None if is_unpaired else Pairing(None)


def _with_foreign_number(given: Buffered, right: Buffered, options: Options) -> int | None:
    """A quick look at a few items, for one with a number that is near none in its column of the right value."""
    positions = numpy.linspace(0, len(given) - 1, FEW_ITEMS, dtype=int)
    for mine, wanted in zip(columns_of(given), columns_of(right), strict=False):
        if given.width == right.width and mine.form == wanted.form == "float":
            for position in positions[numpy.isfinite(mine.array[positions])]:
                number = float(mine.array[position])
                reach = widest_difference(number, options)
                if not ((wanted.array >= number - reach) & (wanted.array <= number + reach)).any():
                    return int(position)
    return None


def _one_too_many(given: Array, right: Array) -> int:
    """The first of a group that the right value lacks, or else the first that a group has too many of."""
    is_foreign = ~numpy.isin(given, right)
    return int((is_foreign if is_foreign.any() else ~numpy.isin(*told_apart(given, right))).argmax())


def _sorted(items: Buffered, groups: Array) -> Buffered:
    numbers = [column.array for column in columns_of(items) if column.form in ("float", "int")]
    return items.take(numpy.lexsort([*numbers, groups]).tolist())


def pair_labels(given: Buffered, right: Buffered) -> tuple[list[int], list[int], list[int]] | None:
    """For an Alignment: the order, and the positions of the missing and the extra labels. None if it cannot tell."""
    if repr(given) == repr(right):
        return list(range(len(given))), [], []
    has_floats = any(column.form == "float" for column in (*columns_of(given), *columns_of(right)))
    groups = None if has_floats else groups_of(given, right, None)  # floats are matched to a few digits
    if groups is None:
        return None
    mine, wanted = told_apart(*groups)
    by_label, is_there = numpy.argsort(mine), numpy.isin(wanted, mine)
    order = by_label[numpy.searchsorted(mine[by_label], wanted[is_there])]
    return order.tolist(), numpy.flatnonzero(~is_there).tolist(), numpy.flatnonzero(~numpy.isin(mine, wanted)).tolist()
