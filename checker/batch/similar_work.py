"""The page that shows similar work side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from checker.copying.pairs import Pair, SharedValue
from checker.copying.shared_code import SharedCell
from checker.output.folder import OutputFolder
from checker.output.stored import ClassRecord, StudentRecord
from checker.reports import pages
from checker.reports.excerpts import Excerpt
from checker.reports.markup import code_lines

MAX_PAIRS_WITH_CODE = 200
MAX_CELLS = 8  # of one pair
MAX_LINES = 150  # of one cell


@dataclass(frozen=True)
class _ShownPair:
    students: Sequence[str]
    values: Sequence[SharedValue]
    cells: Sequence[Sequence[Excerpt]]


def similar_page(pairs: Sequence[Pair], folder: OutputFolder, class_record: ClassRecord) -> str:
    shown = []
    for position, pair in enumerate(pairs):
        cells = sorted(pair.cells, key=lambda cell: -cell.rare_pieces)[: MAX_CELLS * (position < MAX_PAIRS_WITH_CODE)]
        records = [folder.record(class_record.files[student]) for student in pair.students if cells]
        sides = [[_excerpt(cell, side, record) for side, record in enumerate(records) if record] for cell in cells]
        shown.append(_ShownPair(pair.students, pair.values, sides))
    return pages.render("similar", title=class_record.title, pairs=shown)


def _excerpt(shared: SharedCell, side: int, record: StudentRecord) -> Excerpt:
    unit, marked = shared.units[side], shared.lines(side)
    cell = record.cell(unit.notebook, unit.cell)
    lines = code_lines(cell.source.rstrip() if cell else "", marked=marked)
    first = max(min(marked, default=0) - 3, 0) if len(lines) > MAX_LINES else 0
    return Excerpt(f"{record.result.student}, {unit.notebook}, cell {unit.cell}", lines[first : first + MAX_LINES])
