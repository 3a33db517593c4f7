"""CSV files as spreadsheets save them. A cell that we do not fill keeps its exact bytes."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from checker.errors import Unusable
from checker.sheets.cells import escape_formula, without_controls
from checker.sheets.sheet import Sheet

_SEPARATORS = ",;\t|"
# With more encodings to choose from, the library misreads French and Portuguese. latin_1 can decode any bytes.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251", "latin_1"]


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
        """If not, the encoding is a guess."""
        return self.encoding.startswith("utf")

    def cells(self, row: int) -> list[str]:
        cells = [_unquoted(cell) for cell in self.rows[row]]
        if not self.is_unicode:  # what looks like another kind of space may be a part of a letter
            return [cell.strip(" \t\r\n\xa0") for cell in cells]
        return [cell.replace("\xa0", " ").strip() for cell in cells]

    def put_number(self, row: int, column: int, text: str) -> None:
        cells = self.rows[row]
        cells += [""] * (column + 1 - len(cells))
        needs_quotes = self.separator in text or cells[column].startswith('"')
        cells[column] = f'"{text}"' if needs_quotes else text

    def to_bytes(self) -> bytes:
        lines = (self.separator.join(row) + end for row, end in zip(self.rows, self.line_endings, strict=True))
        return "".join(lines).encode(self.encoding)


def csv_sheets(data: bytes, path: Path) -> Iterator[CsvSheet]:
    """The file as it reads with each separator. The right one is the one that shows the expected header."""
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    # The best match comes first. But valid UTF-8 is no accident, however unusual the library finds its letters.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise Unusable(f"{path} is not a text file. In your spreadsheet, save it as CSV or as .xlsx.")
    encoding = "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding
    for separator in _SEPARATORS:
        yield _split(data.decode(encoding), separator, encoding)


def _split(text: str, separator: str, encoding: str) -> CsvSheet:
    """The csv module is not used for this, because it forgets which cells had quotes."""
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
