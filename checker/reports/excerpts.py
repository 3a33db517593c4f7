"""The lines of a student's cell that a message is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from checker.grade.result import AnswerResult
from checker.notebooks.cells import Cell
from checker.notebooks.dependence import Dependence
from checker.notebooks.names import roots
from checker.notebooks.parsing import parse
from checker.output.stored import StudentRecord
from checker.reports.markup import CodeLine, code_lines

WHOLE_CELL_LINES = 14  # a longer cell is shown in part
MAX_LINES = 40
_AROUND = 2  # lines above and below


@dataclass(frozen=True)
class Excerpt:
    caption: str
    lines: Sequence[CodeLine]


def excerpt_for(answers: Sequence[AnswerResult], notebook: str, record: StudentRecord) -> Excerpt | None:
    """For answers that point to the same cell."""
    cell = record.cell(notebook, answers[0].cell)
    if cell is None:
        return None
    causes = {a.cause.line for a in answers if a.cause and a.cause.cell == cell.number and a.cause.line}
    offset = cell.number - 1 if notebook in record.scripts else 0
    lines = code_lines(cell.source.rstrip(), offset + 1, {line + offset for line in causes})
    if len(lines) > WHOLE_CELL_LINES:
        concerned = causes.union(*(lines_that_set(answer.name, cell) for answer in answers)) or range(1, MAX_LINES)
        near = {line + offset + step for line in concerned for step in range(-_AROUND, _AROUND + 1)}
        nearest_first = sorted(
            near, key=lambda line: min((abs(line - offset - cause) for cause in causes), default=line)
        )
        lines = [line for line in lines if line.number in nearest_first[:MAX_LINES]]
    return Excerpt("Your script" if notebook in record.scripts else f"Cell {cell.number}", lines)


def lines_that_set(answer: str, cell: Cell) -> set[int]:
    """Those of the last statement in the cell that changes the answer's variable."""
    statements = parse(cell.source).body
    name = next(iter(roots(answer)), "")
    position = Dependence(statements).last_change(name, len(statements)) if name in cell.source else None
    if position is None:
        return set()
    return set(range(statements[position].lineno, (statements[position].end_lineno or 0) + 1))
