"""A few sums that stand for a large value. They are enough to suggest a cause, and never decide a verdict."""

import functools
import math
from collections.abc import Sequence

from checker.values import Buffered, Node, Value, count_leaves, is_a, leaves, rows_of

MAX_WHOLE_ITEMS = 200
_SKETCH = "sketch"
_NOISE = 1e-9


def sketched(value: Value) -> Value:
    """A small value stays as it is."""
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


def _sketch(value: Value) -> Node:
    from checker.values.buffers import sums_of  # it needs NumPy

    if not is_a(value, "table"):
        width = len(value.items) if isinstance(value, Node) else 0
        return Node("mapping", (sums_of([value]),), (width,), type=_SKETCH)
    return Node("mapping", tuple(map(sums_of, _columns_of(value))), value.columns, type=_SKETCH)


_sketch_of_right = functools.lru_cache(maxsize=2)(_sketch)  # it is wanted for each try


def _columns_of(table: Node) -> Sequence[Sequence[Value]]:
    if isinstance(table.items, Buffered):
        from checker.values.buffers import columns_of

        return columns_of(table.items)
    return list(zip(*rows_of(table), strict=True)) or [() for _ in table.columns]


def _agree(given: Value, right: Value, any_order: bool) -> bool:
    sums = [[part for part in leaves(value) if isinstance(part, int | float)] for value in (given, right)]
    if len(sums[0]) != len(sums[1]):
        return False
    pairs = list(zip(*sums, strict=True))[: -1 if any_order else None]
    return all(math.isclose(mine, wanted, abs_tol=_NOISE * sums[1][2]) for mine, wanted in pairs)
