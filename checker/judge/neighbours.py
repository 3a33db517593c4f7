"""An index of the right items, which spares comparing each of the student's items with all of them.

Two items can only be the same if they hold the same texts and, once sorted, nearly the same numbers. So items are
grouped by their texts, and each group is sorted by the number that tells its items apart best.
"""

import bisect
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence

from checker.judge.numbers import fit_in_floats, widest_difference
from checker.judge.options import Options
from checker.values import Node, Value

FEW_ITEMS = 100  # so few are all tried, which also finds tables that hold their labels in different ways

_Outline = tuple[tuple[str, ...], int]  # an item's texts, and how many numbers it has


class Neighbours:
    def __init__(self, right: Sequence[Value], options: Options) -> None:
        self._count = len(right)
        self._options = options
        members: dict[_Outline, dict[int, list[float]]] = defaultdict(dict)
        for position, value in enumerate(right):
            outline, numbers = take_apart(value)
            members[outline][position] = numbers
        self._groups = {outline: _Group(numbers) for outline, numbers in members.items()}

    def of(self, given: Value) -> Sequence[int]:
        """The positions of all right items that could be the same as `given`, and perhaps of some more."""
        if self._count <= FEW_ITEMS:
            return range(self._count)
        outline, numbers = take_apart(given)
        return self._groups[outline].near(numbers, self._options) if outline in self._groups else ()


class _Group:
    def __init__(self, numbers: dict[int, list[float]]) -> None:
        """`numbers` holds each item's numbers, by its position."""
        variety = [len(set(column)) for column in zip(*numbers.values(), strict=True)]
        self._numbers = numbers
        self._column = variety.index(max(variety))
        self._positions = sorted(numbers, key=lambda position: numbers[position][self._column])
        self._sorted_numbers = [numbers[position][self._column] for position in self._positions]

    def near(self, numbers: list[float], options: Options) -> list[int]:
        """The nearest comes first."""
        reaches = [widest_difference(number, options) for number in numbers]
        number, reach = numbers[self._column], reaches[self._column]
        first = bisect.bisect_left(self._sorted_numbers, number - reach)
        distances = {}
        for position in self._positions[first : bisect.bisect_right(self._sorted_numbers, number + reach)]:
            gaps = list(map(abs, map(operator.sub, numbers, self._numbers[position])))
            if all(map(operator.le, gaps, reaches)):
                distances[position] = sum(gaps)
        return sorted(distances, key=distances.__getitem__)


def take_apart(value: Value) -> tuple[_Outline, list[float]]:
    """Its outline, and its numbers from the lowest up."""
    parts = list(_parts(value))
    texts = sorted(part for part in parts if isinstance(part, str))
    numbers = sorted(part for part in parts if isinstance(part, int | float) and fit_in_floats(part))
    return (tuple(texts), len(numbers)), numbers or [0.0]  # items without a number are all equally near


def _parts(value: Value) -> Iterator[Value]:
    if isinstance(value, Node):
        for item in value.items:
            yield from _parts(item)
    else:
        yield value
