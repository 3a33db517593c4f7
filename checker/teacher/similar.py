"""Lists pairs of students with unusual work in common, side by side. That is evidence for a teacher, and no verdict."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from pydantic import TypeAdapter

from checker.files import fingerprint
from checker.gradebook.book import Gradebook
from checker.teacher.feedback import Excerpt
from checker.teacher.html import code_lines, render
from checker.teacher.shared_code import own_code_in, shared_code
from checker.teacher.summary import StudentSummary, WrongValue

MAX_WITH_A_RARE_VALUE = 3
MIN_RARE_VALUES = 2  # for a pair without shared code
MIN_CLASS_FOR_VALUES = 8  # in a smaller one, every value is rare
MAX_PAIRS_WITH_CODE = 200  # on the page
MAX_CELLS = 8  # of one pair
MAX_LINES = 150  # of one cell
_HAS_MANY_DIGITS = re.compile(r"[1-9](\.?\d){2}")


class MarkedCell(NamedTuple):
    notebook: str
    number: int
    lines: list[int]  # those that the other student has too


class CellInCommon(NamedTuple):
    rare_pieces: int
    sides: list[MarkedCell]


class SimilarPair(NamedTuple):
    students: tuple[str, str]
    cells: list[CellInCommon]
    values: list[WrongValue]


_PAIRS = TypeAdapter(list[SimilarPair])


def similar_work(book: Gradebook, students: Sequence[StudentSummary]) -> tuple[list[SimilarPair], str]:
    """The pairs, the strongest first, and similar.html. Code is compared again only after a notebook has changed."""
    notebooks = {student.name: student.notebooks for student in students}
    made_from = fingerprint(ascii(notebooks), *book.assignment.given_code)
    by_code = book.remembered("shared code", made_from, lambda: _PAIRS.dump_json(_by_code(book, notebooks)).decode())
    cells = {pair.students: pair.cells for pair in _PAIRS.validate_json(by_code)}
    values = _rare_values(students)
    listed = [*cells, *(pair for pair in values if len(values[pair]) >= MIN_RARE_VALUES and pair not in cells)]
    pairs = [SimilarPair(pair, cells.get(pair, []), values.get(pair, [])) for pair in listed]
    pairs.sort(key=lambda pair: -sum(cell.rare_pieces for cell in pair.cells) - 10 * len(pair.values))

    def page() -> str:
        shown = []
        for position, pair in enumerate(pairs):
            with_code = sorted(pair.cells, reverse=True)[:MAX_CELLS] if position < MAX_PAIRS_WITH_CODE else []
            sides = [zip(pair.students, cell.sides, strict=True) for cell in with_code]
            shown.append((pair, [[_excerpt(book, notebooks[who], who, cell) for who, cell in each] for each in sides]))
        return render("similar", title=book.assignment.title, pairs=shown)

    return pairs, book.remembered(
        "similar", fingerprint(made_from, book.assignment.title, _PAIRS.dump_json(pairs)), page
    )


def _by_code(book: Gradebook, notebooks: dict[str, dict[str, str]]) -> list[SimilarPair]:
    given = frozenset(book.assignment.given_code)
    own_code = {}
    for student, stored in notebooks.items():
        files = {cells: name for name, cells in stored.items()}  # one file may stand for two notebooks
        own_code[student] = [
            own for cells, name in files.items() for own in own_code_in(name, book.cells(cells), given)
        ]
    pairs = []
    for students, shared_cells in shared_code(own_code).items():
        cells = []
        for shared in shared_cells:
            sides = [MarkedCell(own.notebook, own.cell, sorted(shared.lines(n))) for n, own in enumerate(shared.units)]
            cells.append(CellInCommon(shared.rare_pieces, sides))
        pairs.append(SimilarPair(students, cells, []))
    return pairs


def _rare_values(students: Sequence[StudentSummary]) -> dict[tuple[str, str], list[WrongValue]]:
    """For each pair, the wrong values that are hard to hit by chance and that few others have."""
    holders: dict[WrongValue, list[str]] = defaultdict(list)
    for student in students if len(students) >= MIN_CLASS_FOR_VALUES else ():
        for value in student.wrong_values:
            is_odd = value.python is None or _HAS_MANY_DIGITS.search(value.python)
            if value.diagnosis == "value" and value.text and is_odd:
                holders[value].append(student.name)
    values: dict[tuple[str, str], list[WrongValue]] = defaultdict(list)
    for value, names in holders.items():
        for pair in combinations(names, 2) if len(names) <= MAX_WITH_A_RARE_VALUE else ():
            values[pair].append(value)
    return values


def _excerpt(book: Gradebook, notebooks: dict[str, str], student: str, marked: MarkedCell) -> Excerpt:
    [source] = [cell.source for cell in book.cells(notebooks[marked.notebook]) if cell.number == marked.number]
    lines = code_lines(source.rstrip(), marked=marked.lines)
    first = max(min(marked.lines, default=0) - 3, 0) if len(lines) > MAX_LINES else 0
    return Excerpt(f"{student}, {marked.notebook}, cell {marked.number}", lines[first : first + MAX_LINES])
