"""The rows that a model is scored on: read from the course's file, and split into features and targets."""

import csv
import io
import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import charset_normalizer

MAX_MEGABYTES = 20
MAX_ROWS = 100_000
MADE_UP_ROWS = 20
_MAX_LINES_ABOVE = 20
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MISSING = ("", "na", "n/a", "nan", "null")


@dataclass(frozen=True)
class HeldOutRows:
    columns: Sequence[str]  # without the target's
    features: Sequence[Sequence[str]]
    targets: Sequence[str]

    @classmethod
    def read(cls, path: Path, target: str) -> Self:
        """Raises a ValueError that tells the author what is wrong, and that quotes no row."""
        if path.stat().st_size > MAX_MEGABYTES * 2**20:
            raise ValueError(f"{path.name} is past the limit of {MAX_MEGABYTES} MB")
        data = path.read_bytes()
        header, *rows = table_with(data, target) or [[]]
        if not header:
            raise ValueError(f"{path.name} has no column {target}, or is not a CSV file")
        if any(len(row) != len(header) for row in rows):
            raise ValueError(f"a row of {path.name} has more or fewer cells than its header")
        at = _position_of(target, header)
        known = [row for row in rows if row[at].strip().casefold() not in _MISSING]
        has_words = not all(_NUMBER.fullmatch(row[at].strip()) for row in known)  # of which NA may be one
        rows = [row for row in rows if row[at].strip()] if has_words else known
        if not 2 <= len(rows) <= MAX_ROWS:
            raise ValueError(f"{path.name} must have from 2 to {MAX_ROWS:,} rows with a target")
        random.Random(data).shuffle(rows)  # a file that is sorted by its target would give that away
        columns, *features = ([*row[:at], *row[at + 1 :]] for row in (header, *rows))
        return cls(columns, features, [row[at] for row in rows])

    @property
    def features_text(self) -> str:
        return _as_csv([self.columns, *self.features])

    @property
    def made_up_text(self) -> str:
        """A few rows of the same form, in which each cell comes from another row."""
        dice = random.Random(0)
        columns = (dice.choices(column, k=MADE_UP_ROWS) for column in zip(*self.features, strict=True))
        return _as_csv([self.columns, *zip(*columns, strict=True)])

    def share_within(self, data: bytes, target: str) -> float:
        """The share of these rows that another file has too. It is 0 if they repeat, as they then match by chance."""
        header, *rows = table_with(data, target) or [[]]
        shared = [column for column in self.columns if column in header]
        if not shared:
            return 0
        mine, theirs = list(map(self.columns.index, shared)), [*map(header.index, shared), _position_of(target, header)]
        others = {_rounded(row[at] for at in theirs) for row in rows if len(row) == len(header)}
        pairs = zip(self.features, self.targets, strict=True)
        own = {_rounded([*(row[at] for at in mine), its]) for row, its in pairs}
        is_telling = len({row[:-1] for row in own}) > 0.95 * len(self.targets) and len(shared) > (len(self.columns) > 1)
        return len(own & others) / len(self.targets) if is_telling else 0


def _rounded(cells: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{float(cell):.3f}" if _NUMBER.fullmatch(cell) else cell for cell in cells)


def table_with(data: bytes, column: str) -> list[list[str]] | None:
    """The header that has this column and the rows below it, with decimal points. None if there is no such header."""
    text = str(charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    for separator in ",;\t|":
        try:
            rows = [
                row for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) if "".join(row).strip()
            ]
        except csv.Error:
            continue
        for number, header in enumerate(rows[:_MAX_LINES_ABOVE]):
            if sum(map(bool, header)) > 1 and _position_of(column, header) >= 0:
                below = rows[number + 1 :]
                return [header, *(below if separator == "," else map(_with_decimal_points, below))]
    return None


def _position_of(column: str, header: Sequence[str]) -> int:
    titles = [title.strip().casefold() for title in header]
    if column in header:
        return header.index(column)
    return titles.index(column.casefold()) if column.casefold() in titles else -1


def _with_decimal_points(row: Sequence[str]) -> list[str]:
    return [cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell for cell in row]


def _as_csv(rows: Sequence[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
