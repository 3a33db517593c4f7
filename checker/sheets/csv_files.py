"""CSV files as spreadsheets really save them. Cells that are not set keep their exact bytes."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import charset_normalizer

from checker.errors import Unusable

MAX_BYTES = 50 * 2**20
MAX_TITLE_ROWS = 30


@dataclass
class Sheet:
    rows: list[list[str]]  # as written, quotes and all
    endings: list[str]
    separator: str
    encoding: str
    header_at: int = 0

    def cells(self, row: int) -> list[str]:
        return [_unquoted(cell).replace("\xa0", " ").strip() for cell in self.rows[row]]

    @property
    def header(self) -> list[str]:
        return self.cells(self.header_at)

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """Each row below the header that is not empty, padded to the header's width."""
        width = len(self.header)
        for row in range(self.header_at + 1, len(self.rows)):
            if any(cells := self.cells(row)):
                yield row, cells + [""] * (width - len(cells))

    def put(self, row: int, column: int, text: str) -> None:
        cells = self.rows[row]
        cells += [""] * (column + 1 - len(cells))
        cells[column] = f'"{text}"' if self.separator in text or cells[column].startswith('"') else text

    def to_bytes(self) -> bytes:
        lines = (self.separator.join(row) + end for row, end in zip(self.rows, self.endings, strict=True))
        return "".join(lines).encode(self.encoding)


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Sheet:
    """The separator is the one that makes a header row appear."""
    if path.stat().st_size > MAX_BYTES:
        raise Unusable(f"{path} is past the limit of {MAX_BYTES >> 20} MB.")
    data = path.read_bytes()
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252", "latin_1"], threshold=1
    ).best()
    if text is None or data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Unusable(f"{path} is not a text file. In your spreadsheet, save it as CSV.")
    encoding = "utf_8_sig" if text.bom and text.encoding == "utf_8" else text.encoding
    for separator in ",;\t|":
        sheet = _split(data.decode(encoding), separator, encoding)
        filled = (row for row in range(len(sheet.rows)) if any(sheet.rows[row]))
        for row in islice(filled, MAX_TITLE_ROWS):
            if len(sheet.rows[row]) > 1 and is_header(sheet.cells(row)):
                return replace(sheet, header_at=row)
    raise Unusable(f"{path} has no header row with {wanted}.")


def _split(text: str, separator: str, encoding: str) -> Sheet:
    bare = rf"[^{separator}\r\n]*+"
    sheet = Sheet([[]], [], separator, encoding)
    for cell, end in re.findall(rf'((?: *"(?:[^"]++|"")*+")?{bare})([{separator}]|\r\n|\n|\r|\Z)', text):
        sheet.rows[-1].append(cell)
        if end != separator:
            sheet.endings.append(end)
            if not end:
                break
            sheet.rows.append([])
    return sheet


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def number(text: str) -> float | None:
    """With a decimal point or a decimal comma."""
    return float(text.replace(",", ".")) if re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)", text) else None


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r", "'")) else cell


def from_text(cell: str) -> str:
    return cell[1:] if as_text(cell[1:]) == cell else cell


def to_csv(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([as_text(cell) for cell in row] for row in rows)
    return stream.getvalue()
