"""Finds the cells of two students that share pieces which hardly anyone else has."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from checker.copying.pieces import Unit

MIN_SHARED_IN_CELL = 8  # rare pieces
MIN_SHARED = 16  # in all of a pair's cells together
MIN_SHARE_OF_RARE = 0.6  # of the rare pieces in the cell that has fewer
MIN_SHARE_OF_ALL = 0.7  # the same for all its pieces


@dataclass(frozen=True)
class SharedCell:
    units: tuple[Unit, Unit]
    rare_pieces: int

    def lines(self, side: int) -> set[int]:
        """Those of one side's cell that the other has too."""
        own, other = self.units[side].pieces, self.units[1 - side].pieces
        return {line for piece, (first, last) in own.items() if piece in other for line in range(first, last + 1)}


def most_who_may_share(class_size: int) -> int:
    """What more students than this have is simply a usual way to write it."""
    return min(max(3, class_size // 6), 8)


def shared_code(units: Mapping[str, Sequence[Unit]]) -> dict[tuple[str, str], list[SharedCell]]:
    """For each pair of students that has enough in common."""
    counts = Counter(piece for own in units.values() for piece in set[int]().union(*(unit.pieces for unit in own)))
    limit = most_who_may_share(len(units))
    rows = [(student, unit) for student, own in units.items() for unit in own]
    rare = [[piece for piece in unit.pieces if counts[piece] <= limit] for _, unit in rows]
    pairs: dict[tuple[str, str], list[SharedCell]] = defaultdict(list)
    for first, second, shared in _overlaps([[piece for piece in row if counts[piece] > 1] for row in rare]):
        (student, unit), (other, its_unit) = rows[first], rows[second]
        is_most_of_rare = shared >= MIN_SHARE_OF_RARE * min(len(rare[first]), len(rare[second]))
        if student != other and is_most_of_rare and _share_of_all(unit, its_unit) >= MIN_SHARE_OF_ALL:
            pairs[student, other].append(SharedCell((unit, its_unit), shared))
    return {pair: cells for pair, cells in pairs.items() if sum(cell.rare_pieces for cell in cells) >= MIN_SHARED}


def _share_of_all(first: Unit, second: Unit) -> float:
    return len(first.pieces.keys() & second.pieces.keys()) / min(len(first.pieces), len(second.pieces))


def _overlaps(rows: Sequence[Sequence[int]]) -> Iterator[tuple[int, int, int]]:
    """Each two rows that have enough pieces in common, with how many. That is one product of sparse matrices."""
    if sum(len(row) >= MIN_SHARED_IN_CELL for row in rows) < 2:
        return
    from scipy import sparse  # slow to import

    columns: dict[int, int] = {}
    where = [(row, columns.setdefault(piece, len(columns))) for row, pieces in enumerate(rows) for piece in pieces]
    has = sparse.csr_array(([1] * len(where), tuple(zip(*where, strict=True))), shape=(len(rows), len(columns)))
    common = sparse.triu(has @ has.T, k=1, format="coo")
    found = zip(common.row.tolist(), common.col.tolist(), common.data.tolist(), strict=True)
    yield from sorted(entry for entry in found if entry[2] >= MIN_SHARED_IN_CELL)
