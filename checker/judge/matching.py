"""Pairs the student's items with the right ones, where their order does not matter.

Two quick ways pair most items: those that look alike, and those that meet when both sides are sorted. Each of the
rest looks for a partner among the right items that are close to it, and may take one from an item that can do with
another. So a pairing is found whenever one exists.
"""

from collections import defaultdict, deque
from collections.abc import Container, Hashable, Sequence
from functools import cached_property

from checker.judge.labels import identity
from checker.judge.neighbours import Neighbours, take_apart
from checker.judge.options import Compare, Options
from checker.values import Buffered, Node, Value

MIN_SHARE_IN_SORTED_ORDER = 0.9


def find_stray(given: Sequence[Value], right: Sequence[Value], options: Options, compare: Compare) -> int | None:
    """The position of an item of `given` that can have no partner in `right`, or None if all have one."""
    if isinstance(given, Buffered) and isinstance(right, Buffered):
        from checker.judge.buffered.pairing import pair_items

        if paired := pair_items(given, right, options, compare):
            return paired.stray
    pairing = _Pairing(tuple(given), tuple(right), options, compare)
    pairing.pair_alike()
    pairing.pair_in_sorted_order()
    return next((item for item in pairing.unpaired_items() if not pairing.find_partner(item)), None)


class _Pairing:
    """Items and partners are positions: an item in `given`, a partner in `right`."""

    def __init__(self, given: Sequence[Value], right: Sequence[Value], options: Options, compare: Compare) -> None:
        self.given, self.right, self.options, self.compare = given, right, options, compare
        self.item_of: dict[int, int] = {}  # by partner
        self.partner_of: dict[int, int] = {}  # by item
        # A search may come by the same item many times.
        self.near: dict[int, Sequence[int]] = {}
        self.compared: dict[tuple[int, int], bool] = {}

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.right, self.options)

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
        """If many of these pairs do not fit, the others are likely chance, and would only have to be undone."""
        items = sorted(self.unpaired_items(), key=lambda item: take_apart(self.given[item]))
        free = [partner for partner in range(len(self.right)) if partner not in self.item_of]
        free.sort(key=lambda partner: take_apart(self.right[partner]))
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
        return identity(value)
    items = map(_look, value.items)
    if value.kind == "mapping":
        return frozenset(zip(map(identity, value.labels), items, strict=True))
    return frozenset(items) if value.kind == "set" else tuple(items)
