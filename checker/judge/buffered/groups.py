"""Numbers the items of two values, so that items which could be the same get the same number."""

from collections.abc import Sequence

import numpy

from checker.judge.buffered.sameness import NUMBER_FORMS
from checker.judge.numbers import widest_difference
from checker.judge.options import Options
from checker.values import Buffered, Value, is_missing
from checker.values.buffers import Array, Column, columns_of


def groups_of(given: Buffered, right: Buffered, options: Options | None) -> tuple[Array, Array] | None:
    """Without options, only equal items share a number. None if the columns are of types that cannot be lined up."""
    if given.width != right.width:
        return None
    groups = numpy.zeros(len(given) + len(right), "i8")
    for mine, wanted in zip(columns_of(given), columns_of(right), strict=True):
        in_column = _groups_in_column(mine, wanted, options)
        if in_column is None:
            return None
        if groups.max(initial=0) > 2**32:  # so that the product fits
            groups = _ranks(groups)
        groups = groups * (in_column.max(initial=0) + 1) + in_column
    return groups[: len(given)], groups[len(given) :]


def _groups_in_column(given: Column, right: Column, options: Options | None) -> Array | None:
    forms = {given.form, right.form}
    if forms == {"coded"}:
        return _groups_of_texts(given, right)
    if forms == {"date"}:
        return _ranks(numpy.concatenate([given.array, right.array]).view("i8"))
    if not forms.issubset(NUMBER_FORMS):
        return None
    both = numpy.concatenate([given.array, right.array])
    return _ranks(both) if options is None else _clusters(both.astype(float), options)


def _groups_of_texts(given: Column, right: Column) -> Array | None:
    if not all(isinstance(value, str) or is_missing(value) for value in (*given.values, *right.values)):
        return None
    numbers: dict[Value, int] = {}

    def numbered(values: Sequence[Value]) -> Array:
        return numpy.array([numbers.setdefault(None if is_missing(v) else v, len(numbers)) for v in values], "i8")

    return numpy.concatenate([numbered(column.values)[column.array] for column in (given, right)])


def _ranks(array: Array) -> Array:
    return numpy.asarray(numpy.unique(array, return_inverse=True)[1])


def _clusters(numbers: Array, options: Options) -> Array:
    """A cluster ends at a gap that no number on either side can reach across."""
    distinct, ranks = numpy.unique(numbers, return_inverse=True)
    with numpy.errstate(all="ignore"):
        reach = numpy.where(numpy.isfinite(distinct), widest_difference(distinct, options), 0)  # type: ignore[arg-type]
        from_below = numpy.maximum.accumulate(distinct + reach)[:-1] >= distinct[1:]
        from_above = numpy.fmin.accumulate((distinct - reach)[::-1])[::-1][1:] <= distinct[:-1]
    return numpy.concatenate([[0], numpy.cumsum(~(from_below | from_above))])[ranks]


def told_apart(given: Array, right: Array) -> tuple[Array, Array]:
    """New numbers, in which the second item of a group is told from the first, on each side by itself."""
    both = _ranks(numpy.concatenate([given, right]))
    mine, wanted = (side * len(both) + _counts_so_far(side) for side in (both[: len(given)], both[len(given) :]))
    return mine, wanted


def _counts_so_far(groups: Array) -> Array:
    order = numpy.argsort(groups, kind="stable")
    counts = numpy.empty_like(order)
    counts[order] = numpy.arange(len(groups)) - numpy.searchsorted(groups[order], groups[order])
    return counts


def first_of_each(items: Buffered) -> list[int] | None:
    """The positions of the items that repeat no earlier one."""
    groups = groups_of(items, items.take([]), None)
    return None if groups is None else sorted(numpy.unique(groups[0], return_index=True)[1].tolist())
