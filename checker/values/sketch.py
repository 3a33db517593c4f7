"""A few sums that stand for a large value. They are enough to suggest a cause, and never decide a verdict."""

import contextlib
import functools
import math
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from checker.values import HOLDING_ITEMS, Buffered, Node, Value, count_leaves, is_a, is_missing, leaves, rows_of

if TYPE_CHECKING:
    from checker.values.buffers import Array, Column

MAX_WHOLE_ITEMS = 200
_SKETCH = "sketch"
_NOISE = 1e-9
_LARGEST = 1e100
_NEAR_MOST_DATES = "2020-01-01"


def sketched(value: Value) -> Value:
    """The sketch of a large list, Series or table. Any other value stays as it is."""
    is_large = is_a(value, "sequence", "series", "table") and count_leaves(value) > MAX_WHOLE_ITEMS
    return _sketch(value) if is_large else value


def is_sketch(value: Value) -> bool:
    return is_a(value, "mapping") and value.type == _SKETCH


def fits_sketch(sketch: Value, right: Value, any_order: bool) -> bool:
    """Whether the value that was sketched is most likely `right`, apart from its index and its order of columns."""
    assert isinstance(sketch, Node)
    wanted = _sketch_of_right(right)
    sums = dict(zip(sketch.labels, sketch.items, strict=True))
    columns = zip(wanted.labels, wanted.items, strict=True)
    return sums.keys() == set(wanted.labels) and all(_agree(sums[name], own, any_order) for name, own in columns)


def _agree(given: Value, right: Value, any_order: bool) -> bool:
    sums = [[part for part in leaves(value) if isinstance(part, int | float)] for value in (given, right)]
    if len(sums[0]) != len(sums[1]):
        return False
    pairs = list(zip(*sums, strict=True))[: -1 if any_order else None]
    return all(math.isclose(mine, wanted, abs_tol=_NOISE * sums[1][2]) for mine, wanted in pairs)


def _sketch(value: Value) -> Node:
    """The sums of each column of a table, by its name. Any other value is one column, named by its length."""
    if not is_a(value, "table"):
        length = len(value.items) if isinstance(value, Node) else 0
        return Node("mapping", (_sums_of([value]),), (length,), type=_SKETCH)
    columns: Sequence[Sequence[Value]]
    if isinstance(value.items, Buffered):
        columns = value.items.columns
    else:
        columns = list(zip(*rows_of(value), strict=True)) or [() for _ in value.columns]
    return Node("mapping", tuple(map(_sums_of, columns)), value.columns, type=_SKETCH)


_sketch_of_right = functools.lru_cache(maxsize=2)(_sketch)  # it is wanted for each try


def _sums_of(items: Sequence[Value]) -> Node:
    """The count of the leaves, their sum, the sum of their sizes, and a sum that depends on their order."""
    import numpy

    numbers = _as_numbers(items)
    in_order = numbers @ numpy.resize(numpy.arange(1, 98) / 97, len(numbers))
    return Node("sequence", (len(numbers), float(numbers.sum()), float(abs(numbers).sum()), float(in_order)))


def _as_numbers(items: Sequence[Value]) -> "Array":
    """One number for each leaf."""
    import numpy

    if isinstance(items, Buffered):
        return numpy.column_stack(list(map(_numbers_in, items.columns))).ravel()
    if not any(is_a(item, *HOLDING_ITEMS) for item in items):
        return numpy.array(list(map(_as_number, items)), float)
    return numpy.concatenate([_as_numbers(item.items if is_a(item, *HOLDING_ITEMS) else [item]) for item in items])


def _numbers_in(column: "Column") -> "Array":
    import numpy

    if column.form == "coded":
        return numpy.array(list(map(_as_number, column.values)), float).take(column.array)
    numbers = _in_days(column.array) if column.form == "date" else column.array.astype(float)
    return numpy.where(numpy.isnan(numbers), _as_number(None), numbers.clip(-_LARGEST, _LARGEST))


def _as_number(item: Value) -> float:
    if isinstance(item, int | float) and not is_missing(item):
        return max(-_LARGEST, min(item, _LARGEST))
    if is_a(item, "special") and item.type == "date":
        with contextlib.suppress(ValueError, IndexError):
            return float(_in_days(str(item.items[0]).partition("+")[0]))
    text = "missing" if is_missing(item) else repr(item.items if isinstance(item, Node) else item)
    return zlib.crc32(text.encode(errors="replace")) / 2**25


def _in_days(moments: "Array | str") -> "Array":
    import numpy

    durations = numpy.asarray(moments, "M8[us]") - numpy.datetime64(_NEAR_MOST_DATES)
    return numpy.asarray(durations / numpy.timedelta64(1, "D"))
