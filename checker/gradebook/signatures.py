"""Reduces a value of any size to a few numbers, by which equal values find each other in spite of float noise.

Rounding would not do: whatever the number of digits, noise carries some number of a large table across the edge.
The gradebook stores signatures, and a teacher's decision finds later hand-ins by them, so the method must not change.
A sketch from values/sketch.py is no substitute: it is rougher, since it only suggests a cause.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from checker.files import fingerprint
from checker.values import Buffered, Node, Value, is_missing

if TYPE_CHECKING:
    from checker.values.buffers import Array

SUMS = 4  # different values are unlikely to agree in one, and never do in all
_NOISE = 1e-6  # as a share of a number's size, as in judging
_LARGE, _LARGE_NOISE = 1000, 1e-9
_ZERO_NOISE = 1e-12
_HUGE = 10**14  # from here up, a float is whole by its size alone


class Signature(NamedTuple):
    """Two values are equal if `exact` is, and no sum differs by more than 1."""

    exact: str  # the fingerprint of all that has no noise: the structure, text, labels and signs
    sums: tuple[float, ...]


def signature_of(value: Value, types_count: bool = False) -> Signature | None:
    """None if a part of the value could not be read. Unless `types_count`, a list is equal to an array and 2 to 2.0."""
    import numpy

    kinds = set()
    words: list[str | bytes] = []
    single: list[float] = []
    buffers = []
    for part in _walk(value):
        if isinstance(part, Buffered):
            for column in part.columns:
                is_plain = column.form == "float" or (column.form == "int" and abs(column.array).max(initial=0) < _HUGE)
                words.append(f"{len(column)} {types_count and column.form}" if is_plain else repr(column))
                buffers.extend([column.array] if is_plain else [])
        elif isinstance(part, Node):
            kinds.add(part.kind)
            has_type = types_count or part.kind in ("special", "object")
            words.append(f"{part.kind} {len(part.items)} {len(part.columns)} {has_type and part.type}")
        elif is_missing(part):
            words.append("missing")
        elif isinstance(part, float) or (type(part) is int and abs(part) < _HUGE):
            words.append(type(part).__name__ if types_count else "number")
            single.append(part)
        else:
            words.append(hex(part) if type(part) is int else ascii(part))
    if kinds & {"placeholder", "too_large", "function", "opaque"}:
        return None
    exact, sizes = _split(numpy.concatenate([numpy.array(single, float), *buffers]))
    dice = numpy.random.RandomState(0)  # NumPy never changes this stream
    weights = (dice.uniform(-1, 1, len(sizes)) for _ in range(SUMS))
    sums = (float(((weight + numpy.sign(weight)) * sizes).sum()) for weight in weights)
    return Signature(fingerprint(*words, exact), tuple(sums))


def _walk(part: Value | Buffered) -> Iterator[Value | Buffered]:
    """The part itself, and then all that is in it."""
    yield part
    if isinstance(part, Node):
        for inner in _parts_of(part):
            yield from _walk(inner)


def _parts_of(node: Node) -> list[Value | Buffered]:
    """Its items and labels. Those of a set or a dict are sorted, since their order means nothing."""
    if isinstance(node.items, Buffered) or node.kind not in ("set", "mapping"):
        lists = (node.items, node.labels, node.columns)
        return [part for items in lists for part in ([items] if isinstance(items, Buffered) else items)]
    pairs = sorted(zip(node.labels or node.items, node.items, strict=True), key=lambda pair: _order_of(pair[0]))
    return [part for pair in pairs for part in pair]


def _order_of(key: Value) -> tuple[str, float]:
    return ("", key) if isinstance(key, int | float) else (ascii(key), 0)


def _split(numbers: "Array") -> tuple[bytes, "Array"]:
    """What must be exactly equal in these numbers, and their sizes on a scale on which noise is less than 1."""
    import numpy

    is_finite = numpy.isfinite(numbers)
    sizes = numpy.where(is_finite, abs(numbers), 0)
    sizes[sizes < _ZERO_NOISE * min(sizes.max(initial=0), 1)] = 0
    exact = numpy.where(is_finite, numpy.sign(numbers) * (sizes > 0), numpy.nan_to_num(numbers, nan=2))
    # In a large count, a difference of 1 would pass for noise.
    is_large_count = (sizes % 1 == 0) & (sizes > 0.1 / _LARGE_NOISE) & (sizes < _HUGE)
    exact[is_large_count] = numbers[is_large_count]
    sizes[sizes == 0] = 1
    scaled = numpy.log(sizes) / _NOISE + numpy.log(numpy.maximum(sizes / _LARGE, 1)) / _LARGE_NOISE
    return (exact + 0.0).astype("<f8").tobytes(), scaled  # adding 0.0 turns -0.0 into it
