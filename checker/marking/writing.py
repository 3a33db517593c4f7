"""Writes marks.csv again, and brings marks.xlsx up to date. All that the teacher typed is kept."""

from typing import TYPE_CHECKING

from checker.errors import Unusable
from checker.files import save
from checker.marking.columns import Row
from checker.marking.marks import COLUMNS
from checker.marking.merging import FolderMarks
from checker.marking.page_marks import note_as_written
from checker.marking.reading import MarksFile
from checker.output.written import save_and_remember
from checker.sheets.cells import unescape_formula
from checker.sheets.csv_files import CsvSheet, to_csv

if TYPE_CHECKING:
    from checker.sheets.workbooks import WorkbookSheet

_NUMBER_COLUMNS = ("identical", "max_points", "points")


def save_marks(marks: FolderMarks, rows: list[Row]) -> None:
    if marks.workbook.sheet:
        _update_workbook(marks.workbook, rows)
    save_and_remember(marks.csv.path, _csv_content(marks.csv, rows))
    note_as_written(marks.csv.path.parent, marks.page)


def _csv_content(file: MarksFile, rows: list[Row]) -> bytes:
    separator = file.sheet.separator if file.sheet else ","
    rows = [Row(row.cells, file.added_cells.get(row.names, {})) for row in rows] + file.absent_rows
    if separator == ";":  # such a spreadsheet would read 0.5 as text, or as a date
        rows = [_with_decimal_commas(row) for row in rows]
    text = to_csv(_title_rows(file) + _table(file, rows), separator)
    if isinstance(file.sheet, CsvSheet) and not file.sheet.is_unicode:
        # Our guess at the encoding may be wrong. Going back the same way gives the teacher's own bytes again.
        return text.encode(file.sheet.encoding, errors="backslashreplace")
    return text.encode("utf-8-sig")


def _with_decimal_commas(row: Row) -> Row:
    return Row(row.cells | {column: row[column].replace(".", ",") for column in _NUMBER_COLUMNS}, row.added)


def _title_rows(file: MarksFile) -> list[list[str]]:
    if file.sheet is None:
        return []
    return [list(map(unescape_formula, file.sheet.cells(row))) for row in range(file.sheet.header_row)]


def _table(file: MarksFile, rows: list[Row]) -> list[list[str]]:
    """Our columns, and then the teacher's."""
    added = sorted(set(file.columns.added).union(*(row.added for row in rows)))
    table = [[*COLUMNS, *(file.columns.added.get(position, "") for position in added)]]
    for row in rows:
        table.append([row[column] for column in COLUMNS] + [row.added.get(position, "") for position in added])
    return table


def _update_workbook(file: MarksFile, rows: list[Row]) -> None:
    """Rows stay where they are, so that the teacher's formats and formulas still fit. New rows go at the end."""
    from checker.sheets.workbooks import WorkbookSheet  # slow to import, and seldom needed

    sheet = file.sheet
    if not isinstance(sheet, WorkbookSheet):
        raise Unusable(f"{file.path} is a text file with a workbook's name. Save it again as an Excel workbook.")
    columns = _add_missing_columns(sheet, file.columns.ours)
    end = 1 + max((position for position, _ in sheet.body()), default=sheet.header_row)
    used = set()
    for row in rows:
        position = file.positions.get(row.names)
        if position is None or position in used:  # a row for a whole exercise becomes one for each answer
            position, end = end, end + 1
        used.add(position)
        for name, column in columns.items():
            put = sheet.put_number if name in _NUMBER_COLUMNS else sheet.put_text
            put(position, column, row[name])
    if sheet.is_changed:
        for column in columns.values():
            sheet.replace_formulas(column)
        save(file.path, sheet.to_bytes())


def _add_missing_columns(sheet: "WorkbookSheet", present: dict[str, int]) -> dict[str, int]:
    columns = dict(present)
    for name in COLUMNS:
        if name not in columns:
            columns[name] = len(sheet.header)
            sheet.put_text(sheet.header_row, columns[name], name)
    return columns
