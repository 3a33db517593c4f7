"""Lists the groups with identical notebooks or shared code. That is evidence for a teacher, and no verdict."""

import contextlib
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from markupsafe import escape
from pydantic import TypeAdapter

from checker.catalogue.course import Course
from checker.catalogue.starters import handed_out_cells
from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.starters import given_statements
from checker.gradebook.book import Gradebook
from checker.gradebook.tables import Remembered, Run
from checker.notebooks.cells import Cell, Notebook
from checker.teacher.html import CodeLine, code_lines, render
from checker.teacher.links import Links
from checker.teacher.shared_code import (
    MIN_STATEMENTS,
    KnownPieces,
    OwnCode,
    is_usual,
    line_fingerprint,
    own_code_in,
    own_lines,
    shared_code,
)
from checker.teacher.summary import StudentSummary
from checker.values.show import plural, shorten

SHORT = 20  # honest students can write fewer words in the very same way. Those of comments and prose count twice.
MAX_GROUPS_WITH_CODE = 100  # in similar.html
MAX_STUDENTS = 6  # whose code is shown, of one group
MAX_CELLS = 8  # of one student
MAX_LINES = 100  # of one cell
MAX_LINE_LENGTH = 2000  # a paragraph of prose is one line
_METHOD = "groups 1"  # change it with the rules or the page, so that what an older version remembered is made again


class SimilarGroup(NamedTuple):
    students: tuple[int, ...]
    evidence: str
    cells: tuple[tuple[str, int], ...]  # the notebook and the number of the first student's cells that show it
    is_identical: bool = False


class ShownCell(NamedTuple):
    student: int
    notebook: str
    number: int
    lines: list[CodeLine]
    length: int  # in lines, with those that are not shown


_GROUPS = TypeAdapter(list[SimilarGroup])
_PIECES = TypeAdapter(KnownPieces)
_Work = dict[str, tuple[Cell, ...]]  # a student's cells, by notebook


def given_in(course: Course, starters: Mapping[str, Notebook]) -> tuple[str, ...]:
    """The fingerprints of the statements and the lines that students were handed, which are no evidence."""
    texts = [cell.source for starter in starters.values() for cell in starter.cells]
    for notebook in course.catalogue.notebooks:
        with contextlib.suppress(Unusable):  # a course that is only graded need not be fit to build
            texts += [cell.source for cell in handed_out_cells(course, notebook)]
    lines = {line_fingerprint(line) for text in texts for line in text.split("\n")}
    return (*given_statements(course), *sorted(lines))


def similar_groups(book: Gradebook, students: Sequence[StudentSummary]) -> list[SimilarGroup]:
    """The groups, the strongest first. The class is compared again only after a notebook has changed."""

    def compare() -> str:
        given = frozenset(book.assignment.given_code)
        untouched = {run.cells for run in book.rows(Run, Run.is_untouched)}
        work = {student.id: own for student in students if (own := _work_of(book, student, untouched))}
        # Cutting cells into pieces is the slow part, and most of them are as they were.
        method = fingerprint(_METHOD, sys.version, *book.assignment.given_code)
        known = _PIECES.validate_json(book.remembered("pieces", method, lambda: "{}"))
        groups = groups_in(work, given, known)
        book.session.merge(Remembered(name="pieces", made_from=method, text=_PIECES.dump_json(known).decode()))
        return _GROUPS.dump_json(groups).decode()

    return _GROUPS.validate_json(book.remembered("shared code", _made_from(book, students), compare))


def _made_from(book: Gradebook, students: Sequence[StudentSummary]) -> str:
    notebooks = [(student.id, student.notebooks) for student in students]
    return fingerprint(_METHOD, ascii(notebooks), " ".join(book.assignment.given_code))


def _work_of(book: Gradebook, student: StudentSummary, untouched: Collection[str] = ()) -> _Work:
    files = {stored: name for name, stored in student.notebooks.items()}  # one file may stand for two notebooks
    return {name: book.cells(stored) for stored, name in files.items() if stored not in untouched}


def groups_in(work: Mapping[int, _Work], given: frozenset[str], known: KnownPieces | None = None) -> list[SimilarGroup]:
    """Those with identical notebooks, the largest first, and then those with code in common."""
    identical: dict[frozenset[int], SimilarGroup] = {}
    for group in sorted(_identical(work, given), key=lambda group: -len(group.students)):
        identical.setdefault(frozenset(group.students), group)
    groups = list(identical.values())
    code = {student: _own_code(notebooks, given, known) for student, notebooks in work.items()}
    for students, cells in shared_code(code):
        if not any(listed.issuperset(students) for listed in identical):
            places = tuple((cell.notebook, cell.cell) for cell in cells[:MAX_CELLS])
            groups.append(SimilarGroup(tuple(students), f"{plural(len(cells), 'cell')} of code in common", places))
    return groups


def _own_code(work: _Work, given: frozenset[str], known: KnownPieces | None = None) -> list[OwnCode]:
    return [own for name, cells in work.items() for own in own_code_in(name, cells, given, known)]


def _identical(work: Mapping[int, _Work], given: frozenset[str]) -> Iterator[SimilarGroup]:
    """The students whose notebooks have the same lines in any order, unless they only hold short or usual answers."""
    copies: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    written_by = Counter[str]()
    for student, notebooks in work.items():
        written_by.update({line for cells in notebooks.values() for line in _lines_of(cells)})
        for name, cells in notebooks.items():
            copies[tuple(sorted(_lines_of(cells)))][student] = name

    for names in (names for names in copies.values() if len(names) > 1):
        [(name, cells), *others] = [(name, work[student][name]) for student, name in names.items()]
        sizes, unusual_lines, prose_words = Counter[int](), 0, 0
        for cell in cells:
            lines = own_lines(cell.source, cell.is_code, given).values()
            is_long = sum(map(_words_in, lines)) >= SHORT
            for line in lines:
                code, _, prose = line.partition("#") if cell.is_code else ("", "", line)
                if is_usual(written_by[line] - len(names), len(work) - len(names)):
                    prose = ""  # it came from the course, though not from a starter that we know
                sizes[cell.number] += _words_in(code) + 2 * _words_in(prose)
                prose_words += _words_in(prose)
                unusual_lines += bool(code) and (is_long or not is_usual(written_by[line], len(work)))
        if sizes.total() >= SHORT and (prose_words or unusual_lines >= MIN_STATEMENTS):
            is_in_order = all(_lines_of(other) == _lines_of(cells) for _, other in others)
            evidence = "identical notebooks" if is_in_order else "identical notebooks, but for the order"
            longest = sorted(number for number, size in sizes.most_common(MAX_CELLS) if size)
            yield SimilarGroup(tuple(names), evidence, tuple((name, number) for number in longest), is_identical=True)


def _lines_of(cells: Sequence[Cell]) -> list[str]:
    return [line.strip() for cell in cells for line in cell.source.split("\n") if line.strip()]


def _words_in(text: str) -> int:
    return len(re.findall(r"[^\W\u3040-\u9fff]+|\w", text))  # Chinese and Japanese have no spaces


def code_of(
    book: Gradebook, group: SimilarGroup, students: Sequence[StudentSummary], links: Links
) -> list[list[ShownCell]]:
    """The cells to show side by side: each of the first student's, and what a few of the others have like it."""
    given = frozenset(book.assignment.given_code)
    first, *others = group.students[: 1 if group.is_identical else MAX_STUDENTS]
    work = {student.id: _work_of(book, student) for student in students if student.id in (first, *others)}
    cells = {(id, name, cell.number): cell for id in work for name in work[id] for cell in work[id][name]}

    def shown(student: int, notebook: str, number: int, marked: Collection[int]) -> ShownCell:
        cell = cells[student, notebook, number]
        lines = links.their_text(cell.source, student).rstrip().split("\n")
        start = max(min(min(marked, default=0) - 3, len(lines) - MAX_LINES), 0)
        kept = [shorten(line, MAX_LINE_LENGTH) for line in lines[start : start + MAX_LINES]]
        if cell.is_code:
            excerpt = code_lines("\n".join(kept), start + 1, marked)
        else:
            excerpt = [CodeLine(n, escape(line), n in marked) for n, line in enumerate(kept, start + 1)]
        return ShownCell(student, notebook, number, excerpt, len(lines))

    rows = []
    for notebook, number in group.cells:
        cell = cells[first, notebook, number]
        if group.is_identical:
            rows.append([shown(first, notebook, number, own_lines(cell.source, cell.is_code, given))])
            continue
        [own] = own_code_in(notebook, [cell], given)
        row, marked = [], set()
        for other in others:
            nearest = max(_own_code(work[other], given), key=lambda each: len(each.pieces.keys() & own.pieces.keys()))
            if lines := nearest.lines_shared_with(own):
                row.append(shown(other, nearest.notebook, nearest.cell, lines))
                marked |= own.lines_shared_with(nearest)
        rows.append([shown(first, notebook, number, marked), *row])
    return rows


def similar_page(
    book: Gradebook, groups: Sequence[SimilarGroup], students: Sequence[StudentSummary], links: Links
) -> str:
    """The text of similar.html. It is made again only after a notebook or a name has changed."""
    title = book.assignment.title

    def page() -> str:
        code = [code_of(book, group, students, links) for group in groups[:MAX_GROUPS_WITH_CODE]]
        return render("similar", title=title, groups=groups, code=code, links=links)

    named = [(links.name(id), links.student(id)) for group in groups for id in group.students]
    return book.remembered("similar", fingerprint(_made_from(book, students), title, ascii(named)), page)
