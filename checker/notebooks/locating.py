"""Tells by its text whether a student's cell is one of the starter's, and whether they have written in it.

Pairs the starter's cells with a student's. Known cells are given by their index, and the student's by theirs.

Finds each exercise's place in a student's notebook, whatever cells they have added, copied or moved.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from checker.notebooks.cells import Cell, Notebook, closing_mark, tag_mark
from checker.notebooks.check_cells import checked_in, only_checks
from checker.notebooks.layout import BEFORE_ALL_CELLS, KnownCell, Layout, Located, Whereabouts
from checker.notebooks.names import alters, settings

MAX_PROSE_CHARACTERS = 1000

# What otter adds to a question's Markdown on the way to its handout, or leaves there.
_OTTERS_ADDITIONS = re.compile(r"<!--.*?-->|_Points:_ *[\d.]+|```\s*BEGIN QUESTION.*?```", re.DOTALL)
_NO_PART_OF_THE_LOOK = re.compile(r"^(import |from \S+ import |[ \t]*#).*$", re.MULTILINE)
_OTTERS_FOOTER = re.compile(r"[\s#-]*(To double-check your work, the cell|Submission\s+Make sure you have run all)")
_PLACEHOLDER_LINE = re.compile(
    r"([\w.,\[\]'\" ]*= *|return )?\.\.\.|pass|raise NotImplementedError(\(\))?"
    r"|[\W_]*((write|type|enter) )?your (answer|code|solution|text)( goes)? here(, replacing this text)?[\W_]*",
    re.IGNORECASE,
)


def look_of(text: str, is_code: bool) -> str:
    """The same for two cells that differ only in spaces, comments and imports."""
    if not is_code:
        return "prose " + " ".join(_prose(text[: 2 * MAX_PROSE_CHARACTERS]).split())[:MAX_PROSE_CHARACTERS]
    return "code " + " ".join((_NO_PART_OF_THE_LOOK.sub("", text).strip() or text).split())


def is_otters_footer(text: str) -> bool:
    return _OTTERS_FOOTER.match(_prose(text[:MAX_PROSE_CHARACTERS])) is not None


def _prose(text: str) -> str:
    return _OTTERS_ADDITIONS.sub("", text)


def words_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text[: 4 * MAX_PROSE_CHARACTERS]))


def has_more_than(text: str, handed_out: str) -> bool:
    """Whether the text has a line that is neither a placeholder nor one of those that were handed out."""
    known = {"".join(line.split()) for line in handed_out.split("\n")}
    lines = (line.strip() for line in (_prose(text) if len(text) < 20_000 else text).split("\n"))
    return any(line and "".join(line.split()) not in known and not _is_placeholder(line) for line in lines)


def _is_placeholder(line: str) -> bool:
    return len(line) < 200 and _PLACEHOLDER_LINE.fullmatch(line) is not None


MAX_COMPARISONS = 40_000  # in one gap; past this, the cells are too unlike the starter to be worth pairing
_ALIKE = 0.5  # the share of their words that two cells have in common
_BY_POSITION_ALONE = 0.01


def closing_marks(cell: Cell) -> set[str]:
    return {*cell.marks, *map(closing_mark, checked_in(cell.source) if cell.is_code else ())}


def marks_that_close(exercise: str) -> set[str]:
    """The import puts the notebook's name before an id that two notebooks have: `lab2:q1` was otter's `q1`."""
    return {closing_mark(exercise), closing_mark(exercise.rpartition(":")[2])}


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
    is_answer_cell = tag_mark("otter_answer_cell") in cell.marks
    by_position = _BY_POSITION_ALONE * (1 + has_more_than(cell.source, known.text) + 2 * is_answer_cell) * has_landmark
    return 3 * has_mark + 2 * sets_them + shared_words * (shared_words >= _ALIKE) + by_position


def locate(notebook: Notebook, layout: Layout) -> Located:
    return _Locating(notebook, layout).located() if layout.cells else Located()


class _Locating:
    """Known cells are given by their index in the layout, and the student's by their position in the notebook."""

    def __init__(self, notebook: Notebook, layout: Layout) -> None:
        self._layout, self._known = layout, layout.cells
        added_by_teacher = {look_of(text, is_code=False) for text in layout.other_texts}
        self._cells = [c for c in notebook.cells if c.is_code or look_of(c.source, False) not in added_by_teacher]
        self._cells = [cell for cell in self._cells if cell.is_code or not is_otters_footer(cell.source)]
        self._sure = sure_pairs(self._known, self._cells)
        self._pairs = dict(self._sure)
        self._added: dict[int, list[int]] = defaultdict(list)  # the cells that the student added to a known one
        self._own: dict[str, list[int]] = defaultdict(list)  # the known cells of each place
        for index, known in enumerate(self._known):
            for place in known.places:
                self._own[place].append(index)
        for gap in list(gaps(len(self._known), len(self._cells), self._sure)):
            self._fill(gap)
        self._known_at = {position: index for index, position in self._pairs.items()}

    def _fill(self, gap: Gap) -> None:
        likely = likely_pairs(gap, self._known, self._cells)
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
        marks = marks_that_close(exercise)
        tests = [self._pairs[index] for index in closers if index in self._pairs and self._known[index].is_test]
        for position in range(max(last_own, 0), len(self._cells)):
            if position == max(tests, default=None) or marks & closing_marks(self._cells[position]):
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
