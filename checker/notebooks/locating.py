"""Finds each exercise's place in a student's notebook, whatever cells they have added, copied or moved.

It goes in three steps. Cells are first paired with the starter's by a mark or a text that is unique. Between those
sure pairs, the rest are paired by likeness and order. Each place then follows from the pairs.

Throughout, an *index* is that of a known cell in the layout, and a *position* is that of a cell in the notebook.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from checker.notebooks.cells import Cell, Notebook, closing_mark, tag_mark
from checker.notebooks.check_cells import checked_in, only_checks
from checker.notebooks.layout import AnswerCells, KnownCell, Layout, Located
from checker.notebooks.names import alters, settings
from checker.notebooks.parsing import parse, without_language

MAX_PROSE_CHARACTERS = 1000
MAX_COMPARISONS = 40_000  # between two sure pairs; past this, the cells are too unlike the starter to be worth pairing
_ALIKE = 0.5  # the share of their words that two cells have in common
_BY_POSITION_ALONE = 0.01

# What otter adds to a question's Markdown on the way to its handout, or leaves there.
_OTTERS_ADDITIONS = re.compile(r"<!--.*?-->|_Points:_ *[\d.]+|```\s*BEGIN QUESTION.*?```", re.DOTALL)
_OTTERS_FOOTER = re.compile(r"[\s#-]*(To double-check your work, the cell|Submission\s+Make sure you have run all)")
_OTTERS_LAST_CALL = re.compile(r"code grader\.(export|check_all)\([^()]*\)")
_NO_PART_OF_THE_LOOK = re.compile(r"^(import |from \S+ import |[ \t]*#).*$", re.MULTILINE)
_PLACEHOLDER_LINE = re.compile(
    r"([\w.,\[\]'\" ]*= *|return )?\.\.\.|pass|raise NotImplementedError(\(\))?"
    r"|[\W_]*((write|type|enter) )?your (answer|code|solution|text)( goes)? here(, replacing this text)?[\W_]*",
    re.IGNORECASE,
)


def locate(notebook: Notebook, layout: Layout) -> Located:
    """Matches a student's notebook to the starter that the layout describes."""
    return _Locator(notebook, layout).located() if layout.cells else Located()


@dataclass(frozen=True)
class _Unpaired:
    """The known cells between two sure pairs, and the student's unpaired cells at that point."""

    above: int | None  # the index of the sure pair above; None at the top
    indexes: list[int]
    below: int | None
    positions: list[int]


class _Locator:
    """Pairs the cells of one notebook, and reads the places off those pairs."""

    def __init__(self, notebook: Notebook, layout: Layout) -> None:
        self._layout, self._known = layout, layout.cells
        by_teacher = {look_of(text, is_code=False) for text in layout.other_texts}
        self._cells = [cell for cell in notebook.cells if not _was_added_to_handout(cell, by_teacher)]
        self._indexes_of: dict[str, list[int]] = defaultdict(list)  # the known cells of each place
        for index, known in enumerate(self._known):
            for place in known.places:
                self._indexes_of[place].append(index)

        self._sure = _sure_pairs(self._known, self._cells)
        self._pairs = dict(self._sure)  # the position of each index
        self._added: dict[int, list[int]] = defaultdict(list)  # the cells that the student added to a known one
        self._somewhere_in: dict[int, list[int]] = {}  # the positions among which a known cell without a pair must be
        for unpaired in _between(self._sure, len(self._known), len(self._cells)):
            self._pair_up(unpaired)
        self._index_at = {position: index for index, position in self._pairs.items()}

    def _pair_up(self, unpaired: _Unpaired) -> None:
        likely = _likely_pairs(unpaired, self._known, self._cells)
        self._pairs |= likely
        index_at = {position: index for index, position in likely.items()}
        self._somewhere_in |= {index: unpaired.positions for index in unpaired.indexes if index not in likely}
        above = unpaired.above
        for position in unpaired.positions:
            if position in index_at:
                above = index_at[position]
            elif (owner := self._owner(above, unpaired)) is not None:
                self._added[owner].append(position)

    def _owner(self, above: int | None, unpaired: _Unpaired) -> int | None:
        """The known cell that an added cell goes with: the answer cell above it, or else the one below."""
        if above is not None and self._known[above].places:
            return above
        if above is None and unpaired.below is None:  # nothing in the notebook is known
            return None
        for index in (*unpaired.indexes, unpaired.below):
            if index is not None and (above is None or index > above) and self._known[index].places:
                return index
        return above

    def located(self) -> Located:
        given, tests, may_raise, restored = set(), set(), set(), {}
        for index, position in self._pairs.items():
            known, cell = self._known[index], self._cells[position]
            # Only a mark is sure enough to replace a student's code by.
            is_read_only = known.is_read_only and _share_a_mark(known, cell)
            if is_read_only and cell.source != known.text:
                restored[cell.number] = known.text
            if is_read_only or _is_as_given(known, cell):
                given.add(cell.number)
            if known.is_test:
                tests.add(cell.number)
            if known.may_raise:
                may_raise.add(cell.number)
        closed = (known.closes for known in self._known if known.closes)
        places = {place: self._cells_of(place) for place in {*self._indexes_of, *closed}}
        return Located(places, frozenset(given), frozenset(tests), frozenset(may_raise), restored)

    def _cells_of(self, place: str) -> AnswerCells:
        own = self._indexes_of.get(place, [])
        added = sorted({position for index in own for position in self._added[index]} | self._prompt_above(own))
        positions = [*added, *sorted(self._pairs[index] for index in own if index in self._pairs)]
        if own and not positions and self._known[own[0]].is_code and not self._known[own[0]].variables:
            # The student has deleted the tasks, so what a cell shows is all that tells which one it answers.
            is_lost = own[0] - 1 in self._somewhere_in
            positions = [at for at in self._somewhere_in.get(own[0], ()) if is_lost and self._cells[at].is_code]
        handed_out = "\n".join(self._known[index].text for index in own)
        written = [position for position in positions if has_more_than(self._cells[position].source, handed_out)]
        if not written:
            written = self._written_elsewhere(own, handed_out)
            positions += written
        exercise = self._known[own[0]].places[0] if own and "/" in place else place
        after = self._checked_after(exercise, own, positions)
        return AnswerCells(self._numbers(positions), self._numbers(sorted(written)), after)

    def _prompt_above(self, own: list[int]) -> set[int]:
        """A given cell above the answer's that has only comments, such as `# Code here`, if the student wrote in it."""
        if not own or own[0] - 1 not in self._pairs or not self._known[own[0]].is_code:
            return set()
        known, position = self._known[own[0] - 1], self._pairs[own[0] - 1]
        is_prompt = known.is_code and not known.places and not parse(known.text).body
        return {position} if is_prompt and parse(self._cells[position].source).body else set()

    def _numbers(self, positions: Iterable[int]) -> tuple[int, ...]:
        return tuple(self._cells[position].number for position in positions)

    def _written_elsewhere(self, own: list[int], handed_out: str) -> list[int]:
        """Finds an answer in a copy of its cell that is now elsewhere, or at the end of the question's Markdown."""
        marks = {mark for index in own for mark in self._known[index].marks}
        taken = set(self._index_at)
        for index, added in self._added.items():
            if self._known[index].places and index not in own:
                taken.update(added)
        copies = [position for position, cell in enumerate(self._cells) if marks.intersection(cell.marks)]
        if copies := [position for position in copies if position not in taken]:
            return [position for position in copies if has_more_than(self._cells[position].source, handed_out)]

        if not own or own[0] - 1 not in self._pairs or self._known[own[0]].is_code:
            return []
        question, position = self._known[own[0] - 1], self._pairs[own[0] - 1]
        is_whole_prose = not question.is_code and not question.places and len(question.text) < 2 * MAX_PROSE_CHARACTERS
        return [position] if is_whole_prose and has_more_than(self._cells[position].source, question.text) else []

    def _checked_after(self, exercise: str, own: list[int], positions: list[int]) -> int | None:
        """The number of the cell after which the exercise is checked, or None for the end."""
        closers = [index for index, known in enumerate(self._known) if known.closes == exercise]
        first = own[0] if own else closers[0]
        last = self._closing_cell(exercise, closers, max(positions, default=-1))
        if last is None:
            is_sure = any(index in self._sure for index in range(first - 1, closers[-1] + 1))
            if not is_sure and exercise not in self._layout.reused:
                return None
            # Without its check cell, an exercise ends with its answer or with the given cells that follow that.
            paired = [index for index in range(first if positions else 0, closers[0]) if index in self._pairs]
            following = [self._pairs[paired[-1]], *self._added[paired[-1]]] if paired else []
            last = max([*positions, *following], default=None)
        if last is None:
            return None
        variables = {name for index in own for name in self._known[index].variables}
        last = max([last, *(self._late_setter(name, last, exercise) for name in variables)])
        return self._cells[last].number

    def _closing_cell(self, exercise: str, closers: list[int], last_own: int) -> int | None:
        """The exercise's test or check cell, unless it is above the answer or has another exercise before it."""
        marks = _marks_that_close(exercise)
        tests = [self._pairs[index] for index in closers if index in self._pairs and self._known[index].is_test]
        for position in range(max(last_own, 0), len(self._cells)):
            if position == max(tests, default=None) or marks & _marks_and_checks(self._cells[position]):
                return position
            places = self._known[self._index_at[position]].places if position in self._index_at else ()
            if 0 <= last_own < position and places and exercise not in places:
                return None
        return None

    def _late_setter(self, name: str, last: int, exercise: str) -> int:
        """The cell further down in which a student answers who has left the placeholder, or else `last`."""
        if any(_works_out(cell, name) for cell in self._cells[: last + 1]):
            return last
        others = {place for known in self._known if name in known.variables for place in known.places} - {exercise}
        indexes = [index for place in others for index in self._indexes_of[place]]
        theirs = {position for index in indexes for position in (self._pairs.get(index), *self._added[index])}
        free = (position for position in range(last + 1, len(self._cells)) if position not in theirs)
        setters = [position for position in free if _works_out(self._cells[position], name)]
        if not setters:
            return last
        return setters[0] if others else setters[-1]


def _works_out(cell: Cell, name: str) -> bool:
    """Whether the cell gives the name more than a placeholder."""
    if not cell.is_code or name not in cell.source or not alters(cell.source, [name]):
        return False
    setting = settings(cell.source).get(name)
    return setting is None or not setting.is_placeholder


def _sure_pairs(known: Sequence[KnownCell], cells: Sequence[Cell]) -> dict[int, int]:
    """Pairs cells by a sign that only one known cell has: first by their marks, and then by their looks."""
    looks = [look_of(cell.source, cell.is_code) for cell in cells]
    holders: dict[str, list[int]] = defaultdict(list)  # the positions that have each sign
    for position, cell in enumerate(cells):
        marks = _marks_and_checks(cell) if only_checks(cell.source) else cell.marks
        for sign in {*marks, looks[position]}:
            holders[sign].append(position)
    signs = [_signs(cell) for cell in known]
    counts = Counter(sign for its_signs in signs for sign in its_signs)

    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for by_look in (False, True):
        previous = -1
        for index, its_signs in enumerate(signs):
            usable = (s for s in its_signs if counts[s] == 1 and s.startswith(("code ", "prose ")) == by_look)
            free = ([position for position in holders[sign] if position not in taken] for sign in usable)
            if index not in pairs and (copies := next(filter(None, free), None)):
                pairs[index] = _likeliest_copy(copies, previous, known[index], looks)
                taken.add(pairs[index])
            previous = pairs.get(index, previous)
    return pairs


def _signs(cell: KnownCell) -> list[str]:
    """The marks and the look by which a known cell can be recognised, the surest first."""
    if cell.closes and not cell.is_test:
        return sorted(_marks_that_close(cell.closes), key=len, reverse=True)
    if cell.places or not cell.text.strip():  # a placeholder looks the same in any exercise
        return list(cell.marks)
    return [*cell.marks, look_of(cell.text, cell.is_code)]


def _likeliest_copy(copies: list[int], previous: int, known: KnownCell, looks: Sequence[str]) -> int:
    """Picks among a student's copies of a cell: an unchanged one if the cell is given, and the next in order."""
    look = look_of(known.text, known.is_code)
    unchanged = [] if known.places else [position for position in copies if looks[position] == look]
    copies = unchanged or copies
    return next((position for position in copies if position > previous), copies[-1])


def _marks_and_checks(cell: Cell) -> set[str]:
    """The cell's marks, and a closing mark for each exercise that its code checks."""
    return {*cell.marks, *map(closing_mark, checked_in(cell.source) if cell.is_code else ())}


def _marks_that_close(exercise: str) -> set[str]:
    """The closing marks for the exercise's id, and for what it was called before an import: `q1` for `lab2:q1`."""
    return {closing_mark(exercise), closing_mark(exercise.rpartition(":")[2])}


def _between(pairs: dict[int, int], known_count: int, cell_count: int) -> Iterator[_Unpaired]:
    """What lies between each two pairs: the student's cells after the upper one, or else those before the lower."""
    taken = set(pairs.values())

    def is_free(position: int) -> bool:
        return position not in taken

    for above, below in pairwise([None, *sorted(pairs), None]):
        indexes = list(range(0 if above is None else above + 1, known_count if below is None else below))
        positions = list(takewhile(is_free, range(0 if above is None else pairs[above] + 1, cell_count)))
        if indexes and not positions and below is not None:  # the student has moved cells
            positions = sorted(takewhile(is_free, reversed(range(pairs[below]))))
        yield _Unpaired(above, indexes, below, positions)


def _likely_pairs(unpaired: _Unpaired, known: Sequence[KnownCell], cells: Sequence[Cell]) -> dict[int, int]:
    """The pairing in order that has the most evidence for it, found as a longest common subsequence is."""
    positions = unpaired.positions
    if not unpaired.indexes or len(unpaired.indexes) * len(positions) > MAX_COMPARISONS:
        return {}
    is_beside_a_pair = unpaired.above is not None or unpaired.below is not None
    words = [_words_of(cells[position].source) for position in positions]
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0, ())] * (len(positions) + 1)  # by the cells used
    for index in unpaired.indexes:
        its_words, row = _words_of(known[index].text), [best[0]]
        for column, position in enumerate(positions):
            shared = len(its_words & words[column]) / max(len(its_words | words[column]), 1)
            evidence = _evidence(known[index], cells[position], shared, is_beside_a_pair)
            paired = (best[column][0] + evidence, (*best[column][1], (index, position))) if evidence else best[column]
            row.append(max(best[column + 1], row[-1], paired, key=lambda option: option[0]))
        best = row
    return dict(best[-1][1])


def _evidence(known: KnownCell, cell: Cell, shared_words: float, is_beside_a_pair: bool) -> float:
    """How much speaks for the student's cell being this known one. A mark counts most, and mere order least."""
    by_mark = 3 * _share_a_mark(known, cell)
    if known.is_code != cell.is_code:
        return by_mark
    by_words = shared_words if shared_words >= _ALIKE else 0
    if not known.places:
        return by_mark if known.closes else by_mark + 2 * by_words
    mentioned = [name for name in known.variables if name in cell.source]
    by_variables = 2 * (bool(mentioned) and alters(cell.source, mentioned))
    is_answer_cell = tag_mark("otter_answer_cell") in cell.marks
    by_position = _BY_POSITION_ALONE * (1 + has_more_than(cell.source, known.text) + 2 * is_answer_cell)
    return by_mark + by_variables + by_words + by_position * is_beside_a_pair


def _share_a_mark(known: KnownCell, cell: Cell) -> bool:
    return not set(known.marks).isdisjoint(cell.marks)


def _is_as_given(known: KnownCell, cell: Cell) -> bool:
    return not known.places and look_of(known.text, known.is_code) == look_of(cell.source, cell.is_code)


def _was_added_to_handout(cell: Cell, by_teacher: set[str]) -> bool:
    """Whether the layout lacks it and no student wrote it: the teacher's own Markdown, or otter's footer."""
    if cell.is_code:
        return "grader." in cell.source and _OTTERS_LAST_CALL.fullmatch(look_of(cell.source, True)) is not None
    is_footer = _OTTERS_FOOTER.match(_prose(cell.source[:MAX_PROSE_CHARACTERS])) is not None
    return is_footer or look_of(cell.source, is_code=False) in by_teacher


def look_of(text: str, is_code: bool) -> str:
    """A text that is the same for two cells that differ only in spaces, comments and imports."""
    if not is_code:
        return "prose " + " ".join(_prose(text[: 2 * MAX_PROSE_CHARACTERS]).split())[:MAX_PROSE_CHARACTERS]
    return "code " + " ".join((_NO_PART_OF_THE_LOOK.sub("", without_language(text)).strip() or text).split())


def has_more_than(text: str, handed_out: str) -> bool:
    """Whether the text has a line that is neither a placeholder nor one of those that were handed out."""
    known = {"".join(line.split()) for line in handed_out.split("\n")}
    lines = (line.strip() for line in (_prose(text) if len(text) < 20_000 else text).split("\n"))
    return any(line and "".join(line.split()) not in known and not _is_placeholder(line) for line in lines)


def _is_placeholder(line: str) -> bool:
    return len(line) < 200 and _PLACEHOLDER_LINE.fullmatch(line) is not None


def _prose(text: str) -> str:
    return _OTTERS_ADDITIONS.sub("", text)


def _words_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text[: 4 * MAX_PROSE_CHARACTERS]))
