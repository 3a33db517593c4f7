"""Pairs the student's items with the right ones, where their order does not matter.

Items that are exactly alike are paired at once. Each of the rest looks for a partner among the right items that are
close to it, and may take one from an item that can do with another. So a pairing is found whenever one exists.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from functools import cached_property

from checker.judge.labels import identity
from checker.judge.neighbours import Neighbours
from checker.judge.options import Compare, Options
from checker.values import Node, Value


def find_stray(given: Sequence[Value], right: Sequence[Value], options: Options, compare: Compare) -> int | None:
    """The position of an item of `given` that can have no partner in `right`, or None if all have one."""
    pairing = _Pairing(given, right, options, compare)
    return next((item for item in pairing.pair_alike() if not pairing.find_partner(item)), None)


class _Pairing:
    """Items and partners are positions: an item in `given`, a partner in `right`."""

    def __init__(self, given: Sequence[Value], right: Sequence[Value], options: Options, compare: Compare) -> None:
        self.given, self.right, self.options, self.compare = given, right, options, compare
        self.item_of: dict[int, int] = {}  # by partner
        self.partner_of: dict[int, int] = {}  # by item

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.right, self.options)

    def fits(self, item: int, partner: int) -> bool:
        return self.compare(self.given[item], self.right[partner], self.options) is None

    def pair(self, item: int, partner: int) -> None:
        self.item_of[partner], self.partner_of[item] = item, partner

    def pair_alike(self) -> list[int]:
        """Pairs the items that look the same as a right one. Returns the others."""
        free = defaultdict(list)
        for partner, value in enumerate(self.right):
            free[_look(value)].append(partner)
        unpaired = []
        for item, value in enumerate(self.given):
            alike = free[_look(value)]
            if alike and self.fits(item, alike[-1]):
                self.pair(item, alike.pop())
            else:
                unpaired.append(item)
        return unpaired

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
            for partner in self.free_first(self.neighbours.of(self.given[item])):
                if partner in wanted_by or not self.fits(item, partner):
                    continue
                wanted_by[partner] = item
                if partner not in self.item_of:
                    self.pass_along(partner, wanted_by)
                    return True
                waiting.append(self.item_of[partner])
        return False

    def free_first(self, partners: Sequence[int]) -> list[int]:
        return sorted(partners, key=self.item_of.__contains__)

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
