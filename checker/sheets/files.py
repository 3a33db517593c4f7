"""Opens a CSV file or a workbook as a Sheet, and turns one kind into the other."""

from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from checker.errors import Unusable
from checker.sheets.csv_files import CsvSheet, csv_sheets, to_csv
from checker.sheets.sheet import Sheet

MAX_BYTES = 50 * 2**20
MAX_TITLE_ROWS = 30
_ZIP_START = b"PK\x03\x04"
_OTHER_SPREADSHEETS = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers")
_OLD_EXCEL_START = b"\xd0\xcf\x11\xe0"


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Sheet:
    """Find the table by its header row. `wanted` describes that row, for the error message."""
    for sheet in _possible_sheets(path):
        filled_rows = (row for row in range(sheet.row_count) if any(sheet.cells(row)))
        for row in islice(filled_rows, MAX_TITLE_ROWS):
            cells = sheet.cells(row)
            if len(cells) > 1 and is_header(cells):
                sheet.header_row = row
                return sheet
    raise Unusable(f"{path} has no header row with {wanted}.")


def _possible_sheets(path: Path) -> Iterable[Sheet]:
    """The content decides what kind of file it is, because Blackboard gives its text files the ending .xls."""
    if path.stat().st_size > MAX_BYTES:
        raise Unusable(f"{path} is past the limit of {MAX_BYTES >> 20} MB.")
    data = path.read_bytes()
    if data.startswith(_OLD_EXCEL_START):
        raise Unusable(f"{path} is an old Excel file, or has a password. Save it as .xlsx or CSV, without a password.")
    if data.startswith(_ZIP_START):
        from checker.sheets.workbooks import workbook_sheets  # slow to import, and seldom needed

        return workbook_sheets(data, path)
    return csv_sheets(data, path)


def refuse_unwritable_kind(target: Path, source: Path) -> None:
    """Text under such a name would mislead, unless it came under that name, as Blackboard's does."""
    ending = target.suffix.lower()
    if ending in _OTHER_SPREADSHEETS and ending != source.suffix.lower():
        raise Unusable(f"A {ending} file cannot be written. Give {target.name} the ending .csv or .xlsx.")


def content_for(path: Path, sheet: Sheet, number_column: int) -> bytes:
    """The sheet as a workbook if `path` ends in .xlsx, and otherwise as CSV."""
    wants_csv = path.suffix.lower() != ".xlsx"
    if wants_csv == isinstance(sheet, CsvSheet):
        return sheet.to_bytes()
    rows = [sheet.cells(row) for row in range(sheet.row_count)]
    if wants_csv:
        return to_csv(rows).encode()
    from checker.sheets.workbooks import new_workbook

    return new_workbook(rows, number_column)
