"""Excel workbooks. Only the cells that we fill change; other cells, sheets and formats are kept."""

import io
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import openpyxl
from openpyxl.cell import Cell, MergedCell
from openpyxl.worksheet.worksheet import Worksheet

from checker.errors import Unusable
from checker.gradebook.spreadsheets import Sheet, escape_formula, number, without_controls

MAX_UNPACKED_BYTES = 50 * 2**20
MAX_CELLS = 2_000_000


class WorkbookSheet(Sheet):
    def __init__(self, workbook: openpyxl.Workbook, worksheet: Worksheet, rows: list[list[str]]) -> None:
        self._workbook = workbook
        self._worksheet = worksheet
        self._rows = rows

    @property
    def row_count(self) -> int:
        return len(self._rows)

    def cells(self, row: int) -> list[str]:
        return list(self._rows[row])

    def put_number(self, row: int, column: int, text: str) -> None:
        cell = self._worksheet.cell(row + 1, column + 1)
        if not isinstance(cell, Cell):
            raise Unusable(f"Cell {cell.coordinate} of the workbook is merged with another. Unmerge them and save it.")
        if number(self._rows[row][column]) != number(text):  # a formula that gives this number stays
            cell.value, self._rows[row][column] = number(text), text

    def insert_column(self, column: int, cells: Mapping[int, str]) -> None:
        self._worksheet.insert_cols(column + 1)
        for row, texts in enumerate(self._rows):
            texts.insert(column, cells.get(row, ""))
            _write(self._worksheet, row, column, texts[column], may_be_number=True)

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        self._workbook.save(stream)
        return stream.getvalue()


def workbook_sheets(data: bytes, path: Path) -> Iterator[WorkbookSheet]:
    """Each sheet of the workbook, from the first to the last."""
    workbook = _load(data, path, with_formulas=True)
    results = _load(data, path, with_formulas=False)
    for worksheet, its_results in zip(workbook.worksheets, results.worksheets, strict=True):
        if worksheet.max_row * worksheet.max_column > MAX_CELLS:
            raise Unusable(f"{path.name} has a sheet that is past the limit of {MAX_CELLS:,} cells.")
        rows = zip(worksheet.iter_rows(values_only=True), its_results.iter_rows(), strict=True)
        yield WorkbookSheet(workbook, worksheet, [list(map(_text, written, result)) for written, result in rows])


def _load(data: bytes, path: Path, with_formulas: bool) -> openpyxl.Workbook:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
        if unpacked_bytes <= MAX_UNPACKED_BYTES:
            return openpyxl.load_workbook(io.BytesIO(data), data_only=not with_formulas, rich_text=with_formulas)
    except Exception:  # openpyxl passes on whatever a damaged part makes its readers raise
        raise Unusable(
            f"{path.name} is damaged, or is not an Excel workbook. Save it again as .xlsx or as CSV."
        ) from None
    raise Unusable(f"{path.name} is past the limit of {MAX_UNPACKED_BYTES >> 20} MB when it is unpacked.")


def _text(written: object, result: Cell | MergedCell) -> str:
    """A formula is read as its result. If no result was saved, the formula is read, so the cell is not empty."""
    is_saved = result.value is not None or result.data_type in ("s", "str")
    value = result.value if is_saved else written
    if isinstance(value, float):
        return f"{value:.10f}".rstrip("0").rstrip(".")
    return "" if value is None else str(value).replace("\xa0", " ").strip()


def _write(worksheet: Worksheet, row: int, column: int, text: str, may_be_number: bool) -> None:
    if may_be_number and number(text) is not None:
        worksheet.cell(row + 1, column + 1, number(text))
    elif text:
        cell = worksheet.cell(row + 1, column + 1, text)
        cell.data_type = "s"  # openpyxl would store text that starts with = as a formula
        cell.quotePrefix = escape_formula(text) != text  # and Excel would make it one when the cell is edited


def new_workbook(rows: Sequence[Sequence[str]], number_columns: Collection[int]) -> bytes:
    """Numbers in these columns are stored as numbers. All other cells stay text, so that an id such as 007 is kept."""
    workbook = openpyxl.Workbook()
    for row, cells in enumerate(rows):
        for column, text in enumerate(map(without_controls, cells)):
            _write(workbook.worksheets[0], row, column, text, may_be_number=column in number_columns)
    return WorkbookSheet(workbook, workbook.worksheets[0], []).to_bytes()
