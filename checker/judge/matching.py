"""Finds which of the student's labels stands for which right label, and which item for which where order is free."""

import bisect
import difflib
import operator
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.numbers import Options, fit_in_floats, widest_difference
from checker.values import Buffered, Items, Node, Value, is_missing
from checker.values.show import show_label

MAX_LABELS_SEARCHED = 200  # for one that looks like a missing label
MAX_ITEMS_ALL_TRIED = 100  # so few need no index, and trying all also finds tables that hold labels in different ways
MIN_SHARE_IN_SORTED_ORDER = 0.9

Compare = Callable[[Value, Value, Options], Finding | None]
_Outline = tuple[tuple[str, ...], int]  # an item's texts, and how many numbers it has


# Keys, columns and row labels


@dataclass(frozen=True)
class Alignment:
    """How the student's labels line up with the right ones."""

    order: list[int]  # for each right label that the student has, its position among theirs
    missing: Sequence[Value]
    extra: Sequence[Value]


def align(given: Sequence[Value], right: Sequence[Value]) -> Alignment:
    if isinstance(given, Buffered) and isinstance(right, Buffered):
        from checker.judge.large import pair_labels

        if found := pair_labels(given, right):
            order, missing, extra = found
            return Alignment(order, right.take(missing), given.take(extra))
    given, right = tuple(given), tuple(right)
    given_at, right_at = _positions(given), _positions(right)
    return Alignment(
        order=[given_at[label] for label in right_at if label in given_at],
        missing=[right[position] for label, position in right_at.items() if label not in given_at],
        extra=[given[position] for label, position in given_at.items() if label not in right_at],
    )


def _positions(labels: Sequence[Value]) -> dict[tuple[Hashable, int], int]:
    """Where each label stands. The second "a" is told from the first by its count."""
    seen: Counter[Hashable] = Counter()
    positions = {}
    for position, label in enumerate(map(_identity, labels)):
        seen[label] += 1
        positions[label, seen[label]] = position
    return positions


def _identity(label: Value) -> Hashable:
    """Equal for two labels that are the same, whatever their types or float noise."""
    if isinstance(label, Node):
        return tuple(map(_identity, label.items))
    if isinstance(label, float) and not label.is_integer():
        return None if is_missing(label) else float(f"{label:.7g}")
    return label


def wrong_labels(alignment: Alignment, if_missing: Diagnosis, if_extra: Diagnosis) -> Finding | None:
    """The first missing label, with the student's label that looks most like it, or else the first extra one."""
    if not alignment.missing:
        return Finding(if_extra, {"label": alignment.extra[0]}) if alignment.extra else None
    finding = Finding(if_missing, {"label": alignment.missing[0]})
    extra = {show_label(label).casefold(): label for label in alignment.extra[:MAX_LABELS_SEARCHED]}
    similar = difflib.get_close_matches(show_label(alignment.missing[0]).casefold(), extra, cutoff=0.5)
    return finding.with_facts(similar=extra[similar[0]]) if similar else finding


def has_repeated_labels(labels: Items) -> bool:
    if isinstance(labels, Buffered) and not _has_floats(labels):
        from checker.judge.large import first_of_each

        if (distinct := first_of_each(labels)) is not None:
            return len(distinct) < len(labels)
    return len(set(map(_identity, labels))) < len(labels)


def _has_floats(labels: Buffered) -> bool:
    """Whether NumPy cannot line them up, since floats are matched to a few digits."""
    return any(isinstance(label, float) for column in labels.columns for label in column.one_of_each_sort)


# Items in any order


def find_stray(given: Sequence[Value], right: Sequence[Value], options: Options, compare: Compare) -> int | None:
    """The position of an item of `given` that can have no partner in `right`, or None if all have one."""
    if isinstance(given, Buffered) and isinstance(right, Buffered):
        from checker.judge.large import find_strays

        if (strays := find_strays(given, right, options, compare)) is not None:
            return next(iter(strays), None)
    pairing = _Pairing(tuple(given), tuple(right), options, compare)
    pairing.pair_alike()
    pairing.pair_in_sorted_order()
    return next((item for item in pairing.unpaired_items() if not pairing.find_partner(item)), None)


class _Pairing:
    """Pairs each item, a position in `given`, with a partner, a position in `right`.

    Two quick ways pair most items: those that look alike, and those that meet when both sides are sorted. Each of the
    rest looks for a partner among the right items that are close to it, and may take one from an item that can do with
    another. So a pairing is found whenever one exists.
    """

    def __init__(self, given: Sequence[Value], right: Sequence[Value], options: Options, compare: Compare) -> None:
        self.given, self.right, self.options, self.compare = given, right, options, compare
        self.item_of: dict[int, int] = {}  # by partner
        self.partner_of: dict[int, int] = {}  # by item
        # A search may come by the same item many times.
        self.near: dict[int, Sequence[int]] = {}
        self.compared: dict[tuple[int, int], bool] = {}

    @cached_property
    def neighbours(self) -> "_Neighbours":
        return _Neighbours(self.right, self.options)

    def fits(self, item: int, partner: int) -> bool:
        if (item, partner) not in self.compared:
            self.compared[item, partner] = self.compare(self.given[item], self.right[partner], self.options) is None
        return self.compared[item, partner]

    def pair(self, item: int, partner: int) -> None:
        self.item_of[partner], self.partner_of[item] = item, partner

    def unpaired_items(self) -> list[int]:
        return [item for item in range(len(self.given)) if item not in self.partner_of]

    def pair_alike(self) -> None:
        free = defaultdict(list)
        for partner, value in enumerate(self.right):
            free[_look(value)].append(partner)
        for item, value in enumerate(self.given):
            alike = free[_look(value)]
            if alike and self.fits(item, alike[-1]):
                self.pair(item, alike.pop())

    def pair_in_sorted_order(self) -> None:
        """Pairs what meets when both sides are sorted, unless so few of those fit that it is likely chance."""
        items = sorted(self.unpaired_items(), key=lambda item: _take_apart(self.given[item]))
        free = [partner for partner in range(len(self.right)) if partner not in self.item_of]
        free.sort(key=lambda partner: _take_apart(self.right[partner]))
        pairs = [(item, partner) for item, partner in zip(items, free, strict=True) if self.fits(item, partner)]
        if len(pairs) >= MIN_SHARE_IN_SORTED_ORDER * len(items):
            for item, partner in pairs:
                self.pair(item, partner)

    def find_partner(self, newcomer: int) -> bool:
        """Searches outward for a free partner, through items that would have to give theirs up."""
        wanted_by: dict[int, int] = {}  # for each partner that was reached, the item that would take it
        searched: set[Value] = set()  # an equal item would find nothing new
        waiting = deque([newcomer])
        while waiting:
            item = waiting.popleft()
            if self.given[item] in searched:
                continue
            searched.add(self.given[item])
            for partner in self.candidates(item, wanted_by):
                if not self.fits(item, partner):
                    continue
                wanted_by[partner] = item
                if partner not in self.item_of:
                    self.pass_along(partner, wanted_by)
                    return True
                waiting.append(self.item_of[partner])
        return False

    def candidates(self, item: int, reached: Container[int]) -> list[int]:
        """The partners near the item that this search has not reached yet. Free ones come first."""
        if item not in self.near:
            self.near[item] = self.neighbours.of(self.given[item])
        return sorted((partner for partner in self.near[item] if partner not in reached), key=self.item_of.__contains__)

    def pass_along(self, free_partner: int, wanted_by: dict[int, int]) -> None:
        """Each item on the way takes the partner that it wanted, and gives up its own to the one before."""
        partner: int | None = free_partner
        while partner is not None:
            item = wanted_by[partner]
            given_up = self.partner_of.get(item)
            self.pair(item, partner)
            partner = given_up


def _look(value: Value) -> Hashable:
    """Mostly equal for two values that are the same. It is only a shortcut: each pair is still compared."""
    if not isinstance(value, Node):
        return _identity(value)
    items = map(_look, value.items)
    if value.kind == "mapping":
        return frozenset(zip(map(_identity, value.labels), items, strict=True))
    return frozenset(items) if value.kind == "set" else tuple(items)


class _Neighbours:
    """An index of the right items, which spares comparing each of the student's items with all of them.

    Two items can only be the same if they hold the same texts and, once sorted, nearly the same numbers.
    """

    def __init__(self, right: Sequence[Value], options: Options) -> None:
        self._count = len(right)
        self._options = options
        members: dict[_Outline, dict[int, list[float]]] = defaultdict(dict)
        for position, value in enumerate(right):
            outline, numbers = _take_apart(value)
            members[outline][position] = numbers
        self._groups = {outline: _SortedItems(numbers) for outline, numbers in members.items()}

    def of(self, given: Value) -> Sequence[int]:
        """The positions of all right items that could be the same as `given`, and perhaps of some more."""
        if self._count <= MAX_ITEMS_ALL_TRIED:
            return range(self._count)
        outline, numbers = _take_apart(given)
        return self._groups[outline].near(numbers, self._options) if outline in self._groups else ()


class _SortedItems:
    """Items of one outline, sorted by the number that tells them apart best."""

    def __init__(self, numbers: dict[int, list[float]]) -> None:
        """`numbers` holds each item's numbers, by its position."""
        variety = [len(set(column)) for column in zip(*numbers.values(), strict=True)]
        self._numbers = numbers
        self._column = variety.index(max(variety))
        self._positions = sorted(numbers, key=lambda position: numbers[position][self._column])
        self._sorted_numbers = [numbers[position][self._column] for position in self._positions]

    def near(self, numbers: list[float], options: Options) -> list[int]:
        """The positions of the items whose numbers are all within reach of these, the nearest first."""
        reaches = [widest_difference(number, options) for number in numbers]
        number, reach = numbers[self._column], reaches[self._column]
        first = bisect.bisect_left(self._sorted_numbers, number - reach)
        distances = {}
        for position in self._positions[first : bisect.bisect_right(self._sorted_numbers, number + reach)]:
            gaps = list(map(abs, map(operator.sub, numbers, self._numbers[position])))
            if all(map(operator.le, gaps, reaches)):
                distances[position] = sum(gaps)
        return sorted(distances, key=distances.__getitem__)


def _take_apart(value: Value) -> tuple[_Outline, list[float]]:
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
