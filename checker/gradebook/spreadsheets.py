"""Spreadsheets as teachers save them: a workbook, or CSV with any separator and encoding and a title above the header.

When columns of a file are filled or added, every other cell keeps its exact bytes.
"""

import csv
import io
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from checker.errors import Unusable

MAX_BYTES = 50 * 2**20
MAX_TITLE_ROWS = 30
_ZIP_START = b"PK\x03\x04"
_OTHER_SPREADSHEETS = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers")
_OLD_EXCEL_START = b"\xd0\xcf\x11\xe0"
_SEPARATORS = ",;\t|"
# With more encodings to choose from, the library misreads French and Portuguese. latin_1 can decode any bytes.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251", "latin_1"]
# Tabs and line breaks are fine in a cell. \x80 to \x9f stay, as they may be letters of a wrongly guessed encoding.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def number(cell: str) -> float | None:
    """The number in a cell, written with a decimal point or a decimal comma. None if it holds something else."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]\d\d?)?", cell) else None


def without_controls(cell: str) -> str:
    """Spell out characters such as ESC and NUL, which a terminal would obey and which break programs that read CSV."""
    return _CONTROLS.sub(lambda found: ascii(found[0]).strip("'"), cell)


def escape_formula(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula: `=1+1` becomes `'=1+1`."""
    if cell == "-" or (cell.startswith("-") and number(cell) is not None):
        return cell  # Moodle's "no grade", or a negative number
    looks_like_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if looks_like_formula or cell.lstrip().startswith("'") else cell


def unescape_formula(cell: str) -> str:
    """Take off the apostrophe that `escape_formula` added."""
    return cell[1:] if re.match(r"'(\s*[=+\-@']|[\t\r])", cell) else cell


class Sheet(ABC):
    """A table with a header row. Rows and columns are counted from 0."""

    header_row = 0
    separator = ","

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @abstractmethod
    def cells(self, row: int) -> list[str]:
        """The text of each cell, without spaces around it."""

    @abstractmethod
    def put_number(self, row: int, column: int, text: str) -> None:
        """Fill a cell with the number that `text` spells."""

    @abstractmethod
    def insert_column(self, column: int, cells: Mapping[int, str]) -> None:
        """Add a column at this position, with this text in these rows."""

    @abstractmethod
    def to_bytes(self) -> bytes:
        """The whole file, with the cells that were filled."""

    @property
    def header(self) -> list[str]:
        return self.cells(self.header_row)

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """The position and cells of each row below the header that is not empty, padded to the header's width."""
        width = len(self.header)
        for row in range(self.header_row + 1, self.row_count):
            cells = self.cells(row)
            if any(cells):
                yield row, cells + [""] * (width - len(cells))


@dataclass
class CsvSheet(Sheet):
    rows: list[list[str]]  # as written, with their quotes
    line_endings: list[str]
    encoding: str
    separator: str

    @property
    def row_count(self) -> int:
        return len(self.rows)

    @property
    def is_unicode(self) -> bool:
        """Whether the encoding is UTF-8 or UTF-16. Any other is a guess."""
        return self.encoding.startswith("utf")

    def cells(self, row: int) -> list[str]:
        cells = [_unquoted(cell) for cell in self.rows[row]]
        if not self.is_unicode:  # what looks like another kind of space may be a part of a letter
            return [cell.strip(" \t\r\n\xa0") for cell in cells]
        return [cell.replace("\xa0", " ").strip() for cell in cells]

    def put_number(self, row: int, column: int, text: str) -> None:
        cells = self.rows[row]
        cells += [""] * (column + 1 - len(cells))
        cells[column] = self._written(text, like=cells[column])

    def insert_column(self, column: int, cells: Mapping[int, str]) -> None:
        for row, written in enumerate(self.rows):
            if row >= self.header_row and written != [""]:
                written += [""] * (column - len(written))
                written.insert(column, self._written(escape_formula(cells.get(row, "")), like=written[column - 1]))

    def _written(self, text: str, like: str) -> str:
        """The text in quotes, if it needs them or the cell `like` has them."""
        needs_quotes = self.separator in text or '"' in text or like.startswith('"')
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    def to_bytes(self) -> bytes:
        lines = (self.separator.join(row) + end for row, end in zip(self.rows, self.line_endings, strict=True))
        try:
            return "".join(lines).encode(self.encoding)
        except UnicodeEncodeError as error:
            letters = error.object[error.start : error.end]
            raise Unusable(f"The file's encoding cannot hold `{letters}`. Save it as CSV UTF-8 or as .xlsx.") from None


def csv_sheets(data: bytes, path: Path) -> Iterator[CsvSheet]:
    """The file as it reads with each separator. The right one is the one that shows the expected header."""
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    # The best match comes first. But valid UTF-8 is no accident, however unusual the library finds its letters.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise Unusable(f"{path.name} is not a text file. In your spreadsheet, save it as CSV or as .xlsx.")
    encoding = "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding
    for separator in _SEPARATORS:
        yield _split(data.decode(encoding), separator, encoding)


def _split(text: str, separator: str, encoding: str) -> CsvSheet:
    """Cut the text into rows and cells. The csv module would forget which cells had quotes."""
    quoted = r' *"(?:[^"]++|"")*+"'
    bare = rf"[^{separator}\r\n]*+"
    sheet = CsvSheet([[]], [], encoding, separator)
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
    cell = cell.strip(" \t\xa0")
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def to_csv(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    """The text of a new CSV file, in which no cell can run as a formula or holds a control character."""
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator)
    for row in rows:
        writer.writerow([escape_formula(without_controls(cell)) for cell in row])
    return stream.getvalue()


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], wanted: str, least_columns: int = 2) -> Sheet:
    """Find the table by its header row. `wanted` describes that row, for the error message."""
    for sheet in _possible_sheets(path):
        filled_rows = (row for row in range(sheet.row_count) if any(sheet.cells(row)))
        for row in islice(filled_rows, MAX_TITLE_ROWS):
            cells = sheet.cells(row)
            if len(cells) >= least_columns and is_header(cells):
                sheet.header_row = row
                return sheet
    raise Unusable(f"{path.name} has no header row with {wanted}.")


def _possible_sheets(path: Path) -> Iterable[Sheet]:
    """Each way to read the file. Its content decides, because Blackboard gives its text files the ending .xls."""
    if path.stat().st_size > MAX_BYTES:
        raise Unusable(f"{path.name} is past the limit of {MAX_BYTES >> 20} MB.")
    data = path.read_bytes()
    if data.startswith(_OLD_EXCEL_START):
        raise Unusable(
            f"{path.name} is an old Excel file, or has a password. Save it as .xlsx or CSV, without a password."
        )
    if data.startswith(_ZIP_START):
        from checker.gradebook.workbooks import workbook_sheets  # slow to import, and seldom needed

        return workbook_sheets(data, path)
    return csv_sheets(data, path)


def refuse_unwritable_kind(target: Path, source: Path) -> None:
    """Refuse a target such as grades.xls. Text under that name misleads, unless it came so, as Blackboard's does."""
    ending = target.suffix.lower()
    if ending in _OTHER_SPREADSHEETS and ending != source.suffix.lower():
        raise Unusable(f"A {ending} file cannot be written. Give {target.name} the ending .csv or .xlsx.")


def content_for(path: Path, sheet: Sheet, number_columns: Collection[int]) -> bytes:
    """The sheet as a workbook if `path` ends in .xlsx, and otherwise as CSV."""
    wants_csv = path.suffix.lower() != ".xlsx"
    if wants_csv == isinstance(sheet, CsvSheet):
        return sheet.to_bytes()
    rows = [sheet.cells(row) for row in range(sheet.row_count)]
    if wants_csv:
        return to_csv(rows).encode()
    from checker.gradebook.workbooks import new_workbook

    return new_workbook(rows, number_columns)
