"""Reads the marks sheet, and refuses bad marks by their row."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from checker.errors import Unusable
from checker.feedback.result import points
from checker.marking.lookup import AnswerLookup
from checker.marking.marks import ABSENT, ANSWER_CHANGED, COLUMNS, CSV_NAME, REF, AnswerId, Mark
from checker.output.stored import ClassRecord
from checker.sheets.cells import number, unescape_formula
from checker.sheets.csv_files import read_sheet

_ROUNDING = 0.005  # a spreadsheet shows, and saves, a third as 0.33


@dataclass
class MarksFile:
    """What the sheet holds, with all that is needed to write it again."""

    path: Path
    marks: dict[AnswerId, Mark] = field(default_factory=dict)
    row_numbers: dict[AnswerId, int] = field(default_factory=dict)
    absent_rows: list[dict[str, str]] = field(default_factory=list)  # for students or answers not in this run
    added_columns: list[str] = field(default_factory=list)
    separator: str = ","


def read_marks(out: Path, class_record: ClassRecord) -> MarksFile:
    file = MarksFile(out / CSV_NAME)
    if not file.path.exists():
        return file
    sheet = read_sheet(file.path, _is_header, "student, exercise and points")
    header = [name.lower() if name.lower() in COLUMNS else unescape_formula(name) for name in sheet.header]
    file.added_columns = [name for name in header if name and name not in COLUMNS]
    file.separator = sheet.separator
    lookup = AnswerLookup(class_record)
    problems = []
    for position, cells in sheet.body():
        try:
            _add_row(file, _by_column(header, cells), position + 1, lookup)
        except Unusable as problem:
            problems.append(f"{file.path}, row {position + 1}: {problem}")
    if problems:
        raise Unusable(*problems)
    return file


def _is_header(cells: list[str]) -> bool:
    return {"student", "exercise", "points"} <= {cell.lower() for cell in cells}


def _by_column(header: list[str], cells: list[str]) -> dict[str, str]:
    if any(cells[len(header) :]):
        raise Unusable("it has more cells than the header. Put quotes around a cell with a comma.")
    return defaultdict(str, zip(header, map(unescape_formula, cells), strict=False))


def _add_row(file: MarksFile, row: Mapping[str, str], row_number: int, lookup: AnswerLookup) -> None:
    added_cells = {column: row[column] for column in file.added_columns if row[column]}
    if not (row["points"] or row["comment"] or added_cells):
        return
    is_flagged = row["flag"] == ANSWER_CHANGED
    answers, digest = _answers_in(row, lookup)
    if not answers:
        file.absent_rows.append({**row, "flag": ANSWER_CHANGED if is_flagged else ABSENT})
        return
    share = _share(row["points"], [lookup.max_points(answer) for answer in answers])
    _add_mark(file, answers, Mark(share, row["comment"], digest, is_flagged, added_cells), row_number)


def _add_mark(file: MarksFile, answers: list[AnswerId], mark: Mark, row_number: int) -> None:
    for answer in answers:
        if file.marks.setdefault(answer, mark) != mark:
            raise Unusable(f"this answer has another mark in row {file.row_numbers[answer]}. Keep one.")
        file.row_numbers[answer] = row_number


def _answers_in(row: Mapping[str, str], lookup: AnswerLookup) -> tuple[list[AnswerId], str | None]:
    """The answers that the row is about, and the digest of the answer that it showed, if we wrote the row."""
    typed = AnswerId(row["student"], row["exercise"], row["answer"])
    ref = REF.fullmatch(row["ref"].lower())
    if ref is None:
        return lookup.by_names(typed), None
    original = lookup.by_token(ref["token"])
    if original is None:
        return [], None
    if lookup.is_renamed(original, typed):
        return lookup.by_names(typed), None
    return [original], ref["digest"]


def _share(cell: str, max_points: list[float]) -> float | None:
    """The points of a row, shared equally between the answers that it is about."""
    if not cell:
        return None
    most = sum(max_points)
    score = number(cell)
    if score is None or not 0 <= score <= most + _ROUNDING:
        raise Unusable(f"points must be a number from 0 to {points(most)}, not {cell[:30]!r}.")
    if abs(score - most) <= _ROUNDING:
        score = most
    return score / len(max_points)
