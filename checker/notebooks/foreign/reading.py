"""Takes a solution notebook's cells in order, and gives each to the reader of the tool that it belongs to."""

import re
from collections.abc import Mapping
from pathlib import Path

from checker.errors import Unusable
from checker.notebooks import markers
from checker.notebooks.foreign.assignment import Assignment, SourceCell, read_cells
from checker.notebooks.foreign.nbgrader import NbgraderReader
from checker.notebooks.foreign.otter import OtterReader, is_surely_a_test, read_test, share_points
from checker.notebooks.markers import MODEL_ANSWER, without, without_lines_ending_in

_IGNORED_CELL = re.compile(r"##? ?ignore( ##|[ \t]*(\n|\Z))", re.IGNORECASE)
_OTTER_LINE = re.compile(
    r"^(import otter|from otter import \w+|grader = (otter\.)?Notebook\(.*|grader\.\w+\(.*\)|# Initialize Otter)"
    r"[ \t;]*(#.*)?(\n|\Z)",
    re.MULTILINE,
)


def read_assignment(path: Path, renamed_markers: Mapping[str, str] | None = None) -> Assignment:
    assignment = Assignment()
    otter, nbgrader = OtterReader(assignment), NbgraderReader(assignment)
    number = 0
    try:
        for cell in filter(_keep_after_cleaning, read_cells(path, renamed_markers or {})):
            number = cell.number
            if not otter.read(cell):
                _read_outside_otter(cell, assignment, nbgrader)
        otter.end_question()
        for part in assignment.parts:
            number = part.number or number
            markers.regions(part.source)  # to find markers that do not come in pairs
    except Unusable as error:
        raise Unusable(f"{path}, cell {number}: {error}" if number else str(error)) from None
    for question in assignment.questions:
        if question.tests and question.points is None and not assignment.is_from_nbgrader:
            share_points(question, None)
    return assignment


def _keep_after_cleaning(cell: SourceCell) -> bool:
    """Takes out what otter ignores, and the lines that call otter itself."""
    part, before = cell.part, cell.part.source
    if _IGNORED_CELL.match(before):
        return False
    if part.is_code:
        part.source = without_lines_ending_in("IGNORE", without("IGNORE", before))
        part.source = _OTTER_LINE.sub("", part.source)
    return bool(part.source.strip()) or part.source == before


def _read_outside_otter(cell: SourceCell, assignment: Assignment, nbgrader: NbgraderReader) -> None:
    part = cell.part
    if is_surely_a_test(cell):
        nbgrader.read_test(cell, read_test(cell, len(assignment.parts)))
        return
    model_answer = None if part.is_code or markers.has_solution(part.source) else MODEL_ANSWER.search(part.source)
    if model_answer:
        start = part.source.rfind("\n", 0, model_answer.start()) + 1
        part.source = part.source[:start] + markers.as_solution(part.source[start:])
    nbgrader.read(cell)
