"""Shortcuts through large values, by NumPy. They only pass over what is sure, and leave the rest to the usual rules.

Import these where a value turns out to be in buffers, so that a small one never waits for NumPy to load.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy

from checker.judge import numbers
from checker.judge.matching import Compare
from checker.judge.numbers import Options, widest_difference
from checker.values import Buffered, Node, Value, is_missing, is_number
from checker.values.buffers import Array, Column, Rows

NUMBER_FORMS = ("float", "int", "bool")
ITEMS_SAMPLED = 20  # for a stray one, before all are sorted
_MAX_DIGITS = 1e9  # up to here, NumPy's rounding and Python's differ by less than the noise that is forgiven


# Items in order. Each rule here is narrower than its model in numbers.py or compare.py.


def doubtful_positions(given: Buffered, right: Buffered, options: Options) -> Iterator[int]:
    """The positions at which two values of one length are not surely the same."""
    is_same = numpy.full(len(given), _have_one_shape(given, right, options))
    for mine, wanted in zip(given.columns, right.columns, strict=False):
        is_same &= _are_same(mine, wanted, options) | (mine.missing() & wanted.missing())
    return map(int, numpy.flatnonzero(~is_same))


def _have_one_shape(given: Buffered, right: Buffered, options: Options) -> bool:
    if isinstance(given, Rows) and isinstance(right, Rows) and "types" in options.strict:
        return (given.width, given.row_type) == (right.width, right.row_type)
    return given.width == right.width


def _are_same(given: Column, right: Column, options: Options) -> Array:
    if given.form == right.form == "coded":
        codes = {_as_key(value): code for code, value in enumerate(right.values) if _equals_itself(value, options)}
        in_right = numpy.array([codes.get(_as_key(value), -1) for value in given.values], int)
        return numpy.asarray(in_right[given.array] == right.array)
    if given.form == right.form == "date":
        return numpy.asarray(given.array == right.array)
    may_differ_in_type = given.form == right.form or "types" not in options.strict
    if given.form in NUMBER_FORMS and right.form in NUMBER_FORMS and may_differ_in_type:
        with numpy.errstate(all="ignore"):
            return _are_same_numbers(given, right, options)
    return numpy.zeros(len(given), bool)


def _as_key(value: Value) -> tuple[str, Value]:
    return type(value).__name__, value


def _equals_itself(value: Value, options: Options) -> bool:
    # A number with too many decimals is wrong even if the solution has it too.
    return not is_missing(value) and (options.decimals is None or not is_number(value))


def _are_same_numbers(given: Column, right: Column, options: Options) -> Array:
    mine, wanted = given.array.astype(float), right.array.astype(float)
    is_equal = given.array == right.array
    if options.decimals is not None:
        return _are_rounded_alike(mine, wanted, is_equal, options.decimals)
    if is_equal.all():
        return numpy.asarray(is_equal)
    size, gap = numpy.maximum(abs(mine), abs(wanted)), abs(mine - wanted)
    noise = numpy.where(size < numbers.LARGE, numbers.SMALL_NUMBER_NOISE, numbers.LARGE_NUMBER_NOISE)
    are_whole = (mine == numpy.floor(mine)) & (wanted == numpy.floor(wanted))
    forgiven = numpy.where(wanted == 0, numbers.ZERO_NOISE, size * noise * ~are_whole)
    tolerated = numpy.maximum(options.absolute_tolerance, options.relative_tolerance * abs(wanted))
    is_exact_as_float = size < 2**53
    return numpy.asarray(is_equal | (is_exact_as_float & (gap <= numpy.maximum(forgiven, tolerated))))


def _are_rounded_alike(given: Array, right: Array, is_equal: Array, decimals: int) -> Array:
    rounded, unit = given.round(decimals), 10.0**-decimals
    is_rounded = abs(given - rounded) <= abs(given) * numbers.ROUNDED_NOISE / 10
    is_near = (abs(rounded - right) <= unit / 2) & (abs(given) < _MAX_DIGITS * unit)
    return numpy.asarray(is_rounded & (is_equal | is_near))


# Items and labels in any order. Each function gives None if it cannot tell.


def first_of_each(items: Buffered) -> list[int] | None:
    """The positions of the items that repeat no earlier one."""
    groups = _groups_of(items, items.take([]), None)
    return None if groups is None else sorted(numpy.unique(groups[0], return_index=True)[1].tolist())


def find_strays(given: Buffered, right: Buffered, options: Options, compare: Compare) -> list[int] | None:
    """The position of an item that can have no partner, in a list that is empty if all have one."""
    stray = _with_foreign_number(given, right, options)
    if stray is not None:
        return [stray]
    groups = _groups_of(given, right, options)
    if groups is None:
        return None
    if not numpy.array_equal(numpy.sort(groups[0]), numpy.sort(groups[1])):
        return [_one_too_many(*groups)]
    mine, wanted = _sorted(given, groups[0]), _sorted(right, groups[1])
    is_unpaired = any(compare(mine[n], wanted[n], options) for n in doubtful_positions(mine, wanted, options))
    return None if is_unpaired else []


def _with_foreign_number(given: Buffered, right: Buffered, options: Options) -> int | None:
    """A quick look at a few items, for one with a number that is near none in its column of the right value."""
    positions = numpy.linspace(0, len(given) - 1, ITEMS_SAMPLED, dtype=int)
    for mine, wanted in zip(given.columns, right.columns, strict=False):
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
    return int((is_foreign if is_foreign.any() else ~numpy.isin(*_told_apart(given, right))).argmax())


def _sorted(items: Buffered, groups: Array) -> Buffered:
    numbers = [column.array for column in items.columns if column.form in ("float", "int")]
    return items.take(numpy.lexsort([*numbers, groups]).tolist())


def pair_labels(given: Buffered, right: Buffered) -> tuple[list[int], list[int], list[int]] | None:
    """What an Alignment needs: the order, and the positions of the missing and the extra labels."""
    if repr(given) == repr(right):
        return list(range(len(given))), [], []
    has_floats = any(column.form == "float" for column in (*given.columns, *right.columns))
    groups = None if has_floats else _groups_of(given, right, None)  # floats are matched to a few digits
    if groups is None:
        return None
    mine, wanted = _told_apart(*groups)
    by_label, is_there = numpy.argsort(mine), numpy.isin(wanted, mine)
    order = by_label[numpy.searchsorted(mine[by_label], wanted[is_there])]
    return order.tolist(), numpy.flatnonzero(~is_there).tolist(), numpy.flatnonzero(~numpy.isin(mine, wanted)).tolist()


def _groups_of(given: Buffered, right: Buffered, options: Options | None) -> tuple[Array, Array] | None:
    """Numbers the items of both, so that those which could be the same share a number: without options, equal ones."""
    if given.width != right.width:
        return None
    groups = numpy.zeros(len(given) + len(right), "i8")
    for mine, wanted in zip(given.columns, right.columns, strict=True):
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
    """Numbers the clusters of numbers. A cluster ends at a gap that no number on either side can reach across."""
    distinct, ranks = numpy.unique(numbers, return_inverse=True)
    with numpy.errstate(all="ignore"):
        reach = numpy.where(numpy.isfinite(distinct), widest_difference(distinct, options), 0)  # type: ignore[arg-type]
        from_below = numpy.maximum.accumulate(distinct + reach)[:-1] >= distinct[1:]
        from_above = numpy.fmin.accumulate((distinct - reach)[::-1])[::-1][1:] <= distinct[:-1]
    return numpy.concatenate([[0], numpy.cumsum(~(from_below | from_above))])[ranks]


def _told_apart(given: Array, right: Array) -> tuple[Array, Array]:
    """New numbers, in which the second item of a group is told from the first, on each side by itself."""
    both = _ranks(numpy.concatenate([given, right]))
    mine, wanted = (side * len(both) + _counts_so_far(side) for side in (both[: len(given)], both[len(given) :]))
    return mine, wanted


def _counts_so_far(groups: Array) -> Array:
    order = numpy.argsort(groups, kind="stable")
    counts = numpy.empty_like(order)
    counts[order] = numpy.arange(len(groups)) - numpy.searchsorted(groups[order], groups[order])
    return counts


# The changes that a diagnosis tries


def changed(items: Buffered, change: Callable[[Value], Value]) -> Buffered:
    """The items with `change` made to each leaf. It may only fill in a missing number, or change a date's day."""
    columns = [_changed_column(column, change) for column in items.columns]
    return Rows(columns, items.row_type) if isinstance(items, Rows) else columns[0]


def _changed_column(column: Column, change: Callable[[Value], Value]) -> Column:
    if column.form == "coded":
        return Column("coded", column.array, tuple(map(change, column.values)))
    if column.form == "float" and is_number(filling := change(None)):
        return Column("float", numpy.where(column.missing(), filling, column.array))
    if column.form == "date":
        days, positions = numpy.unique(column.array.astype("M8[D]"), return_inverse=True)
        texts = [day.items[0] if isinstance(day, Node) else "NaT" for day in map(change, Column("date", days))]
        return Column("date", column.array + (numpy.array(texts, "M8[D]") - days)[positions])
    return column
