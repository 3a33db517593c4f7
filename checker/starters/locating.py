"""Finds each exercise's place in a student's notebook, whatever cells they have added, copied or moved."""

from collections import defaultdict
from collections.abc import Callable, Collection

from checker.records.layout import KnownCell, Layout, Located, Whereabouts
from checker.records.notebook import Cell, Notebook
from checker.records.question import BEFORE_ALL_CELLS
from checker.starters import pairing
from checker.starters.looks import MAX_PROSE_CHARACTERS, has_more_than, is_otters_footer, look_of
from checker.starters.pairing import Gap
from checker.syntax.names import alters, settings


def locate(notebook: Notebook, layout: Layout) -> Located:
    return _Locating(notebook, layout).located() if layout.cells else Located()


class _Locating:
    """Known cells are given by their index in the layout, and the student's by their position in the notebook."""

    def __init__(self, notebook: Notebook, layout: Layout) -> None:
        self._layout, self._known = layout, layout.cells
        added_by_teacher = {look_of(text, is_code=False) for text in layout.other_texts}
        self._cells = [c for c in notebook.cells if c.is_code or look_of(c.source, False) not in added_by_teacher]
        self._cells = [cell for cell in self._cells if cell.is_code or not is_otters_footer(cell.source)]
        self._sure = pairing.sure_pairs(self._known, self._cells)
        self._pairs = dict(self._sure)
        self._added: dict[int, list[int]] = defaultdict(list)  # the cells that the student added to a known one
        self._own: dict[str, list[int]] = defaultdict(list)  # the known cells of each place
        for index, known in enumerate(self._known):
            for place in known.places:
                self._own[place].append(index)
        for gap in list(pairing.gaps(len(self._known), len(self._cells), self._sure)):
            self._fill(gap)
        self._known_at = {position: index for index, position in self._pairs.items()}

    def _fill(self, gap: Gap) -> None:
        likely = pairing.likely_pairs(gap, self._known, self._cells)
        self._pairs |= likely
        index_at = {position: index for index, position in likely.items()}
        above = gap.above
        for position in gap.cells:
            if position in index_at:
                above = index_at[position]
            elif (owner := self._owner(above, gap)) is not None:
                self._added[owner].append(position)

    def _owner(self, above: int | None, gap: Gap) -> int | None:
        """An added cell goes with the answer cell above it, or else with the one below."""
        if above is not None and self._known[above].places:
            return above
        if above is None and gap.below is None:  # nothing in the notebook is known
            return None
        following = [
            index for index in (*gap.known, gap.below) if index is not None and (above is None or index > above)
        ]
        return next((index for index in following if self._known[index].places), above)

    def located(self) -> Located:
        closed = (known.closes for known in self._known if known.closes)
        paired = [(self._known[index], self._cells[position]) for index, position in self._pairs.items()]
        return Located(
            places={place: self._whereabouts(place) for place in {*self._own, *closed}},
            given=_numbers_where(paired, _is_as_given) | _numbers_where(paired, _is_read_only),
            tests=_numbers_where(paired, lambda known, _: known.is_test),
            may_raise=_numbers_where(paired, lambda known, _: known.may_raise),
            restored={c.number: k.text for k, c in paired if _is_read_only(k, c) and c.source != k.text},
        )

    def _whereabouts(self, place: str) -> Whereabouts:
        own = self._own.get(place, [])
        added = sorted({position for index in own for position in self._added[index]})
        cells = [*added, *sorted(self._pairs[index] for index in own if index in self._pairs)]
        handed_out = "\n".join(self._known[index].text for index in own)
        written = [position for position in cells if has_more_than(self._cells[position].source, handed_out)]
        if not written:
            written = self._written_elsewhere(own, handed_out)
            cells += written
        after = self._after(self._known[own[0]].places[0] if own and "/" in place else place, own, cells)
        return Whereabouts(self._numbers(cells), self._numbers(sorted(written)), after)

    def _numbers(self, positions: Collection[int]) -> tuple[int, ...]:
        return tuple(self._cells[position].number for position in positions)

    def _written_elsewhere(self, own: list[int], handed_out: str) -> list[int]:
        """In a copy of the answer cell that is now somewhere else, or at the end of the question's own Markdown."""
        if copies := self._copies_of(own):
            return [position for position in copies if has_more_than(self._cells[position].source, handed_out)]
        if not own or own[0] - 1 not in self._pairs or self._known[own[0]].is_code:
            return []
        question, position = self._known[own[0] - 1], self._pairs[own[0] - 1]
        return [position] if _was_written_in(question, self._cells[position]) else []

    def _copies_of(self, own: list[int]) -> list[int]:
        marks = {mark for index in own for mark in self._known[index].marks}
        others = (position for position in range(len(self._cells)) if position not in self._known_at)
        return [p for p in others if marks & set(self._cells[p].marks) and not self._is_added_to_another(p, own)]

    def _is_added_to_another(self, position: int, own: list[int]) -> bool:
        return any(position in added and self._known[i].places and i not in own for i, added in self._added.items())

    def _after(self, exercise: str, own: list[int], cells: list[int]) -> int | None:
        """The number of the cell after which the exercise is checked, or None for the end."""
        closers = [index for index, known in enumerate(self._known) if known.closes == exercise]
        first = own[0] if own else closers[0]
        closing = self._closing_cell(exercise, closers, max(cells, default=-1))
        is_sure = closing is not None or any(index in self._sure for index in range(first - 1, closers[-1] + 1))
        if not is_sure and exercise not in self._layout.reused:
            return None
        last = closing if closing is not None else self._last_cell_before(closers[0], first, cells)
        if last is None:
            return None
        variables = {name for index in own for name in self._known[index].variables}
        last = max([last, *(self._late_setter(name, last, exercise) for name in variables)])
        return self._cells[last].number if last >= 0 else BEFORE_ALL_CELLS

    def _closing_cell(self, exercise: str, closers: list[int], last_own: int) -> int | None:
        """The exercise's test or check cell, unless it is above the answer or has another exercise before it."""
        marks = pairing.marks_that_close(exercise)
        tests = [self._pairs[index] for index in closers if index in self._pairs and self._known[index].is_test]
        for position in range(max(last_own, 0), len(self._cells)):
            if position == max(tests, default=None) or marks & pairing.closing_marks(self._cells[position]):
                return position
            if 0 <= last_own < position and self._is_anothers(position, exercise):
                return None
        return None

    def _is_anothers(self, position: int, exercise: str) -> bool:
        index = self._known_at.get(position)
        return index is not None and bool(self._known[index].places) and exercise not in self._known[index].places

    def _last_cell_before(self, closer: int, first: int, cells: list[int]) -> int | None:
        """Without its check cell, an exercise ends with its answer or with the given cells that follow that."""
        indexes = [index for index in range(first if cells else 0, closer) if index in self._pairs][-1:]
        found = [position for index in indexes for position in (self._pairs[index], *self._added[index])]
        return max([*cells, *found], default=None)

    def _late_setter(self, name: str, last: int, exercise: str) -> int:
        """A student may leave the placeholder, and answer further down. Returns that cell, or else `last`."""
        if any(_works_out(cell, name) for cell in self._cells[: last + 1]):
            return last
        users = {place for known in self._known if name in known.variables for place in known.places} - {exercise}
        theirs = {p for place in users for i in self._own[place] for p in (self._pairs.get(i), *self._added[i])}
        later = [p for p in range(last + 1, len(self._cells)) if p not in theirs and _works_out(self._cells[p], name)]
        return later[-1] if later and not users else next(iter(later), last)


def _works_out(cell: Cell, name: str) -> bool:
    if not cell.is_code or name not in cell.source or not alters(cell.source, [name]):
        return False
    setting = settings(cell.source).get(name)
    return setting is None or not setting.is_placeholder


def _is_as_given(known: KnownCell, cell: Cell) -> bool:
    return not known.places and look_of(known.text, known.is_code) == look_of(cell.source, cell.is_code)


def _is_read_only(known: KnownCell, cell: Cell) -> bool:
    """Only a mark is sure enough to replace a student's code by."""
    return known.is_read_only and bool(set(known.marks) & set(cell.marks))


def _was_written_in(question: KnownCell, cell: Cell) -> bool:
    is_whole = not question.is_code and not question.places and len(question.text) < 2 * MAX_PROSE_CHARACTERS
    return is_whole and has_more_than(cell.source, question.text)


def _numbers_where(paired: list[tuple[KnownCell, Cell]], holds: Callable[[KnownCell, Cell], bool]) -> frozenset[int]:
    return frozenset(cell.number for known, cell in paired if holds(known, cell))
