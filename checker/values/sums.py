"""The sums in a sketch. They come out the same whether or not the items are in buffers."""

import contextlib
import zlib
from collections.abc import Sequence

import numpy

from checker.values import HOLDING_ITEMS, Buffered, Node, Value, is_a, is_missing
from checker.values.buffers import Array, Column, columns_of

_LARGEST = 1e100
_WEIGHTS = numpy.arange(1, 98) / 97
_A_DAY = numpy.timedelta64(1, "D")
_NEAR_MOST_DATES = numpy.datetime64("2020-01-01", "us")


def sums_of(items: Sequence[Value]) -> Node:
    """The count of the leaves, their sum, the sum of their sizes, and a sum that depends on their order."""
    numbers = _as_numbers(items)
    in_order = numbers @ numpy.resize(_WEIGHTS, len(numbers))
    return Node("sequence", (len(numbers), float(numbers.sum()), float(abs(numbers).sum()), float(in_order)))


def _as_numbers(items: Sequence[Value]) -> Array:
    if isinstance(items, Column):
        return _numbers_in(items)
    if isinstance(items, Buffered):
        return numpy.column_stack(list(map(_numbers_in, columns_of(items)))).ravel()
    if not any(map(_holds_items, items)):
        return numpy.array(list(map(_as_number, items)), float)
    parts = (item.items if isinstance(item, Node) and _holds_items(item) else [item] for item in items)
    return numpy.concatenate(list(map(_as_numbers, parts)))


def _holds_items(item: Value) -> bool:
    return is_a(item, *HOLDING_ITEMS)


def _numbers_in(column: Column) -> Array:
    if column.form == "coded":
        return numpy.array(list(map(_as_number, column.values)), float).take(column.array)
    numbers = (column.array - _NEAR_MOST_DATES) / _A_DAY if column.form == "date" else column.array.astype(float)
    return numpy.where(numpy.isnan(numbers), _as_number(None), numbers.clip(-_LARGEST, _LARGEST))


def _as_number(item: Value) -> float:
    if isinstance(item, int | float) and not is_missing(item):
        return max(-_LARGEST, min(item, _LARGEST))
    if is_a(item, "special") and item.type == "date":
        with contextlib.suppress(ValueError, IndexError):
            moment = numpy.datetime64(str(item.items[0]).partition("+")[0], "us")
            return float((moment - _NEAR_MOST_DATES) / _A_DAY)
    text = "missing" if is_missing(item) else repr(item.items if isinstance(item, Node) else item)
    return zlib.crc32(text.encode(errors="replace")) / 2**25
