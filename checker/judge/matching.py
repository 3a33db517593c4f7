"""Pairs items up where their order does not matter."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from checker.values import Node, Value, is_missing

EXHAUSTIVE = 300  # beyond so many doubtful items, sorting alone decides


def identity(label: Value) -> Hashable:
    """Equal for labels that are the same, whatever their types or float noise."""
    if isinstance(label, Node):
        return tuple(map(identity, label.items))
    if isinstance(label, float) and not label.is_integer():
        return None if is_missing(label) else float(f"{label:.7g}")
    return label


def positions(labels: Sequence[Value]) -> dict[tuple[Hashable, int], int]:
    """Where each label stands. A repeated one is told apart by its count so far."""
    counts: dict[Hashable, int] = {}
    found = {}
    for position, label in enumerate(map(identity, labels)):
        counts[label] = counts.get(label, 0) + 1
        found[label, counts[label]] = position
    return found


def _rank(value: Value, digits: int) -> tuple[Any, ...]:
    if isinstance(value, Node):
        ranks = [_rank(item, digits) for item in value.items]
        if value.kind in ("set", "mapping"):
            ranks.sort()
        return 3, [rank for rank in ranks if rank[0] == 2], ranks  # text first: it has no noise
    if isinstance(value, str):
        return 2, value
    if value is None or is_missing(value):
        return (0,)
    return 1, float(f"{value:.{digits}g}") if abs(value) < 1e308 else value


def unmatched(got: Sequence[Value], want: Sequence[Value], same: Callable[[Value, Value], bool]) -> list[Value]:
    """Those of `got` that find no partner in `want`, which is as long."""
    ordered = (sorted(side, key=lambda value: (_rank(value, 5), _rank(value, 17))) for side in (got, want))
    pairs = list(zip(*ordered, strict=True))
    doubtful = [pair for pair in pairs if not same(*pair)]
    if not doubtful or len(doubtful) > EXHAUSTIVE:
        return [mine for mine, _ in doubtful]
    pool = pairs if len(pairs) <= EXHAUSTIVE / 3 else doubtful
    fits = [[index for index, (_, right) in enumerate(pool) if same(mine, right)] for mine, _ in pool]
    partner: dict[int, int] = {}

    def place(mine: int, tried: set[int]) -> bool:
        for right in fits[mine]:
            if right not in tried:
                tried.add(right)
                if right not in partner or place(partner[right], tried):
                    partner[right] = mine
                    return True
        return False

    return [pool[mine][0] for mine in range(len(pool)) if not place(mine, set())]
