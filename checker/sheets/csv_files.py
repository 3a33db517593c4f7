"""CSV files as spreadsheets save them. A cell that we do not fill keeps its exact bytes."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from checker.errors import Unusable
from checker.sheets.cells import escape_formula

MAX_BYTES = 50 * 2**20
MAX_TITLE_ROWS = 30
_SEPARATORS = ",;\t|"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Sheet:
    """Rows and columns are counted from 0."""

    rows: list[list[str]]  # as written, with their quotes
    line_endings: list[str]
    separator: str
    encoding: str
    header_row: int = 0

    def cells(self, row: int) -> list[str]:
        return [_unquoted(cell).replace("\xa0", " ").strip() for cell in self.rows[row]]

    @property
    def header(self) -> list[str]:
        return self.cells(self.header_row)

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """The position and cells of each row below the header that is not empty, padded to the header's width."""
        width = len(self.header)
        for row in range(self.header_row + 1, len(self.rows)):
            cells = self.cells(row)
            if any(cells):
                yield row, cells + [""] * (width - len(cells))

    def put(self, row: int, column: int, text: str) -> None:
        cells = self.rows[row]
        cells += [""] * (column + 1 - len(cells))
        needs_quotes = self.separator in text or cells[column].startswith('"')
        cells[column] = f'"{text}"' if needs_quotes else text

    def to_bytes(self) -> bytes:
        lines = (self.separator.join(row) + end for row, end in zip(self.rows, self.line_endings, strict=True))
        return "".join(lines).encode(self.encoding)


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Sheet:
    """Try each separator until a header row appears. `wanted` describes that row, for the error message."""
    if path.stat().st_size > MAX_BYTES:
        raise Unusable(f"{path} is past the limit of {MAX_BYTES >> 20} MB.")
    data = path.read_bytes()
    encoding = _encoding(data, path)
    for separator in _SEPARATORS:
        sheet = _split(data.decode(encoding), separator, encoding)
        filled_rows = (row for row, cells in enumerate(sheet.rows) if any(cells))
        for row in islice(filled_rows, MAX_TITLE_ROWS):
            if len(sheet.rows[row]) > 1 and is_header(sheet.cells(row)):
                sheet.header_row = row
                return sheet
    raise Unusable(f"{path} has no header row with {wanted}.")


def _encoding(data: bytes, path: Path) -> str:
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252", "latin_1"], threshold=1
    ).best()
    if match is None or data.startswith(_WORKBOOK_STARTS):
        raise Unusable(f"{path} is not a text file. In your spreadsheet, save it as CSV.")
    return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding


def _split(text: str, separator: str, encoding: str) -> Sheet:
    """The csv module is not used for this, because it forgets which cells had quotes."""
    quoted = r' *"(?:[^"]++|"")*+"'
    bare = rf"[^{separator}\r\n]*+"
    sheet = Sheet([[]], [], separator, encoding)
    for cell, end in re.findall(rf"((?:{quoted})?{bare})([{separator}]|\r\n|\n|\r|\Z)", text):
        sheet.rows[-1].append(cell)
        if end == separator:
            continue
        sheet.line_endings.append(end)
        if not end:
            break
        sheet.rows.append([])
    return sheet


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def to_csv(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    """The text of a new CSV file, in which no cell can run as a formula."""
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([escape_formula(cell) for cell in row] for row in rows)
    return stream.getvalue()
