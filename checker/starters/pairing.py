"""Pairs the starter's cells with a student's. Known cells are given by their index, and the student's by theirs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from checker.records import cell_marks
from checker.records.layout import KnownCell
from checker.records.notebook import Cell
from checker.starters.looks import has_more_than, look_of, words_of
from checker.syntax.check_cells import checked_in, only_checks
from checker.syntax.names import alters

MAX_COMPARISONS = 40_000  # in one gap; past this, the cells are too unlike the starter to be worth pairing
_ALIKE = 0.5  # the share of their words that two cells have in common
_BY_POSITION_ALONE = 0.01


def closing_marks(cell: Cell) -> set[str]:
    return {*cell.marks, *map(cell_marks.closing_mark, checked_in(cell.source) if cell.is_code else ())}


def marks_that_close(exercise: str) -> set[str]:
    """The import puts the notebook's name before an id that two notebooks have: `lab2:q1` was otter's `q1`."""
    return {cell_marks.closing_mark(exercise), cell_marks.closing_mark(exercise.rpartition(":")[2])}


def sure_pairs(known: Sequence[KnownCell], cells: Sequence[Cell]) -> dict[int, int]:
    """By a mark or a text that only one known cell has. Of a student's copies, the next in order counts."""
    cell_looks = [look_of(cell.source, cell.is_code) for cell in cells]
    holders = _holders(cells, cell_looks)
    signs = _unique_signs(known)
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for by_text in (False, True):
        previous = -1
        for index, its_signs in enumerate(signs):
            usable = [sign for sign in its_signs if sign.startswith(("code ", "prose ")) == by_text]
            if index not in pairs and (candidates := _free_holders(usable, holders, taken)):
                pairs[index] = _likeliest(candidates, previous, known[index], cell_looks)
                taken.add(pairs[index])
            previous = pairs.get(index, previous)
    return pairs


def _holders(cells: Sequence[Cell], cell_looks: Sequence[str]) -> dict[str, list[int]]:
    """For each sign, the student's cells that have it."""
    holders: dict[str, list[int]] = defaultdict(list)
    for position, cell in enumerate(cells):
        for sign in {*(closing_marks(cell) if only_checks(cell.source) else cell.marks), cell_looks[position]}:
            holders[sign].append(position)
    return holders


def _free_holders(signs: Sequence[str], holders: dict[str, list[int]], taken: set[int]) -> list[int]:
    """Those of the first sign that has any."""
    free = ([position for position in holders.get(sign, ()) if position not in taken] for sign in signs)
    return next(filter(None, free), [])


def _unique_signs(known: Sequence[KnownCell]) -> list[list[str]]:
    signs = [_signs(cell) for cell in known]
    counts = Counter(sign for its_signs in signs for sign in its_signs)
    return [[sign for sign in its_signs if counts[sign] == 1] for its_signs in signs]


def _signs(cell: KnownCell) -> list[str]:
    """The surest comes first. A placeholder looks the same in any exercise, so an answer cell's text is no sign."""
    if cell.closes and not cell.is_test:
        return sorted(marks_that_close(cell.closes), key=len, reverse=True)
    return [*cell.marks, *([] if cell.places or not cell.text.strip() else [look_of(cell.text, cell.is_code)])]


def _likeliest(candidates: list[int], previous: int, known: KnownCell, cell_looks: Sequence[str]) -> int:
    look = look_of(known.text, known.is_code)
    unchanged = [] if known.places else [position for position in candidates if cell_looks[position] == look]
    candidates = unchanged or candidates
    return next((position for position in candidates if position > previous), candidates[-1])


@dataclass(frozen=True)
class Gap:
    """The known cells between two that are paired, and the student's unpaired cells at that point."""

    above: int | None
    known: list[int]
    below: int | None
    cells: list[int]


def gaps(known_count: int, cell_count: int, pairs: dict[int, int]) -> Iterator[Gap]:
    """If the student has moved cells, a gap has those after the cell above, and then any before the cell below."""
    taken = set(pairs.values())
    ends: list[int | None] = [None, *sorted(pairs), None]
    spans = list(pairwise(ends))
    runs = [_run(range(0 if above is None else pairs[above] + 1, cell_count), taken) for above, _ in spans]
    for (above, below), run in zip(spans, runs, strict=True):
        known = list(range(0 if above is None else above + 1, known_count if below is None else below))
        if not run and known and below is not None:
            run = _run(range(pairs[below] - 1, -1, -1), taken)[::-1]
        yield Gap(above, known, below, run)


def _run(positions: Iterable[int], taken: set[int]) -> list[int]:
    run = []
    for position in positions:
        if position in taken:
            break
        run.append(position)
    return run


def likely_pairs(gap: Gap, known: Sequence[KnownCell], cells: Sequence[Cell]) -> dict[int, int]:
    """The pairing in order with the most evidence for it."""
    if not gap.known or len(gap.known) * len(gap.cells) > MAX_COMPARISONS:
        return {}
    has_landmark = gap.above is not None or gap.below is not None
    words = [words_of(cells[position].source) for position in gap.cells]
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0, ())] * (len(gap.cells) + 1)  # by the cells used
    for index in gap.known:
        its_words, row = words_of(known[index].text), [best[0]]
        for column, position in enumerate(gap.cells):
            shared = len(its_words & words[column]) / max(len(its_words | words[column]), 1)
            evidence = _evidence(known[index], cells[position], shared, has_landmark)
            paired = (best[column][0] + evidence, (*best[column][1], (index, position))) if evidence else best[column]
            row.append(max(best[column + 1], row[-1], paired, key=lambda option: option[0]))
        best = row
    return dict(best[-1][1])


def _evidence(known: KnownCell, cell: Cell, shared_words: float, has_landmark: bool) -> float:
    has_mark = bool(set(known.marks) & set(cell.marks))
    if not known.places:
        is_alike = known.is_code == cell.is_code and not known.closes and shared_words >= _ALIKE
        return 3 * has_mark + 2 * shared_words * is_alike
    if known.is_code != cell.is_code:
        return 3 * has_mark
    mentioned = [name for name in known.variables if name in cell.source]
    sets_them = bool(mentioned) and alters(cell.source, mentioned)
    is_answer_cell = cell_marks.tag_mark("otter_answer_cell") in cell.marks
    by_position = _BY_POSITION_ALONE * (1 + has_more_than(cell.source, known.text) + 2 * is_answer_cell) * has_landmark
    return 3 * has_mark + 2 * sets_them + shared_words * (shared_words >= _ALIKE) + by_position
