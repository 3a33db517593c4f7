"""A few sums that stand for a large value. They are enough to suggest a cause, and never decide a verdict."""

import math
import zlib
from collections.abc import Sequence

from checker.values import Node, Value, is_a, is_missing, leaves, rows_of

MAX_WHOLE_ITEMS = 200
_SKETCH = "sketch"
_NOISE = 1e-9


def sketched(value: Value) -> Value:
    """A small value stays as it is."""
    is_large = is_a(value, "sequence", "series", "table") and len(leaves(value)) > MAX_WHOLE_ITEMS
    return _sketch(value) if is_large else value


def is_sketch(value: Value) -> bool:
    return is_a(value, "mapping") and value.type == _SKETCH


def fits_sketch(sketch: Value, right: Value, any_order: bool) -> bool:
    """Whether the value that was sketched is most likely `right`, apart from its index and its order of columns."""
    assert isinstance(sketch, Node)
    wanted = _sketch(right)
    sums = dict(zip(sketch.labels, sketch.items, strict=True))
    columns = zip(wanted.labels, wanted.items, strict=True)
    return sums.keys() == set(wanted.labels) and all(_agree(sums[name], own, any_order) for name, own in columns)


def _sketch(value: Value) -> Node:
    if not is_a(value, "table"):
        width = len(value.items) if isinstance(value, Node) else 0
        return Node("mapping", (_sums(leaves(value)),), (width,), type=_SKETCH)
    columns = list(zip(*rows_of(value), strict=True)) or [() for _ in value.columns]
    return Node("mapping", tuple(map(_sums, columns)), value.columns, type=_SKETCH)


def _sums(items: Sequence[Value]) -> Node:
    """The count, the sum, the sum of sizes, and a sum that depends on the order."""
    numbers = list(map(_as_number, items))
    in_order = sum(number * (position % 97 + 1) for position, number in enumerate(numbers)) / 97
    return Node("sequence", (len(numbers), sum(numbers), sum(map(abs, numbers)), in_order))


def _as_number(item: Value) -> float:
    if isinstance(item, int | float) and abs(item) < 1e100:
        return item
    text = "missing" if is_missing(item) else repr(item.items if isinstance(item, Node) else item)
    return zlib.crc32(text.encode(errors="replace")) / 2**25


def _agree(given: Value, right: Value, any_order: bool) -> bool:
    sums = [[part for part in leaves(value) if isinstance(part, int | float)] for value in (given, right)]
    if len(sums[0]) != len(sums[1]):
        return False
    pairs = list(zip(*sums, strict=True))[: -1 if any_order else None]
    return all(math.isclose(mine, wanted, abs_tol=_NOISE * sums[1][2]) for mine, wanted in pairs)
