"""Reads one marks sheet, and refuses bad marks by their row."""

from dataclasses import dataclass, field
from pathlib import Path

from checker.errors import Unusable
from checker.grade.result import points
from checker.marking.columns import Columns, Row
from checker.marking.lookup import AnswerLookup
from checker.marking.marks import ABSENT, POINTS_CHANGED, REF, ROUNDING, AnswerId, Mark
from checker.sheets.cells import number
from checker.sheets.files import read_sheet
from checker.sheets.sheet import Sheet


@dataclass
class MarksFile:
    """What one sheet holds, with all that is needed to write it again."""

    path: Path
    sheet: Sheet | None = None  # None if there is no such file
    columns: Columns = field(default_factory=Columns)
    marks: dict[AnswerId, Mark] = field(default_factory=dict)
    positions: dict[AnswerId, int] = field(default_factory=dict)  # of each answer's row, marked or not
    added_cells: dict[AnswerId, dict[int, str]] = field(default_factory=dict)
    absent_rows: list[Row] = field(default_factory=list)  # for students or answers that the folder does not hold


def read_marks_file(path: Path, lookup: AnswerLookup) -> MarksFile:
    if not path.exists():
        return MarksFile(path)
    sheet = read_sheet(path, _is_header, "student, exercise and points")
    file = MarksFile(path, sheet, Columns(sheet.header))
    problems = []
    for position, cells in sheet.body():
        try:
            _add_row(file, file.columns.read(cells), position, lookup)
        except Unusable as problem:
            problems.append(f"{path}, row {position + 1}: {problem}")
    if problems:
        raise Unusable(*problems)
    return file


def _is_header(cells: list[str]) -> bool:
    return {"student", "exercise", "points"} <= {cell.lower() for cell in cells}


def _add_row(file: MarksFile, row: Row, position: int, lookup: AnswerLookup) -> None:
    ref = REF.fullmatch(row["ref"].lower())
    if ref is None:
        _add_typed_row(file, row, position, lookup)
        return
    answer = lookup.by_token(ref["token"])
    if answer is None:
        _keep_absent_row(file, row)
    elif row.is_unmarked:
        file.positions.setdefault(answer, position)
    elif lookup.is_renamed(answer, row.names):
        _add_typed_row(file, row, position, lookup)
    else:
        _add_mark(file, [answer], _mark_in_our_row(row, ref["digest"], lookup.max_points(answer)), row, position)


def _keep_absent_row(file: MarksFile, row: Row) -> None:
    if not row.is_unmarked:
        file.absent_rows.append(Row(row.cells | {"flag": row.flag or ABSENT}, row.added))


def _mark_in_our_row(row: Row, digest: str, max_points: float) -> Mark:
    """The row says what the answer was worth when we wrote it. If that has changed, so has the mark's meaning."""
    flag = row.flag
    worth_then = number(row["max_points"])
    if not flag and worth_then is not None and abs(worth_then - max_points) > ROUNDING:
        flag = POINTS_CHANGED
    score = number(row["points"])
    if not flag or score is None or score <= max_points:  # a flagged mark may be above the new maximum
        score = _points(row["points"], max_points)
    return Mark(score, row["comment"], digest, flag)


def _add_typed_row(file: MarksFile, row: Row, position: int, lookup: AnswerLookup) -> None:
    """Add a row whose names the teacher typed. Points for a whole exercise are shared equally between its answers."""
    if row.is_unmarked:
        return
    answers = lookup.by_names(row.names)
    score = _points(row["points"], sum(map(lookup.max_points, answers)))
    share = None if score is None else score / len(answers)
    _add_mark(file, answers, Mark(share, row["comment"], None, row.flag), row, position)


def _points(cell: str, most: float) -> float | None:
    if not cell:
        return None
    score = number(cell)
    if score is None or not 0 <= score <= most + ROUNDING:
        raise Unusable(f"points must be a number from 0 to {points(most)}, not {cell[:30]!r}.")
    return most if abs(score - most) <= ROUNDING else score


def _add_mark(file: MarksFile, answers: list[AnswerId], mark: Mark, row: Row, position: int) -> None:
    for answer in answers:
        is_same = file.marks.setdefault(answer, mark) == mark
        if not is_same or file.added_cells.setdefault(answer, row.added) != row.added:
            raise Unusable(f"this answer has another mark in row {file.positions[answer] + 1}. Keep one.")
        file.positions[answer] = position
