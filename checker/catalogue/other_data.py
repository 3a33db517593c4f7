"""Makes other data from a course's files, on which a value that is computed from them comes out otherwise.

Each of the `CHANGES` works on the columns of a table, and uses only values that the column has already. So types,
formats and the keys of a join stay as code expects them. No one change moves every kind of value and suits every
solution, which is why there are several. They are seeded, so a saved run is found again.
"""

import csv
import gzip
import io
import json
import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Any

from checker.notebooks.cells import Files

Change = Callable[[Sequence[Any]], list[Any]]  # from a column to another; equally long ones stay equally long

MAX_CHANGED_BYTES = 50 * 2**20
_NO_TABLES = (".py", ".ipynb", ".sql", ".md", ".yaml", ".yml", ".toml", ".html", ".xml", ".svg", ".pkl", ".pickle")
_SEPARATORS = ",\t;| "


def _with_fewer_rows(column: Sequence[Any]) -> list[Any]:
    """Leaves out the last row and a third of the others. That moves counts, sums and means."""
    dice = random.Random(0)
    return [value for value in column[:-1] if dice.random() > 1 / 3] or list(column[:1])


def _mixed(column: Sequence[Any]) -> list[Any]:
    """Shuffles each column on its own, and repeats some rows. That moves which row is best, and loses no value."""
    mixed = random.Random(repr(column[:20])).sample(column, len(column))
    return mixed + mixed[: math.ceil(len(mixed) / 4)]


def _without_extremes(column: Sequence[Any]) -> list[Any]:
    """Replaces the commonest value, the lowest and the highest. That moves those, and how many values there are."""
    counts = Counter(map(str, column))
    numbers = {text: number for text in counts if (number := _as_number(text)) is not None}
    ascending = sorted(numbers, key=numbers.__getitem__)
    is_row_number = len(numbers) == len(column) and ascending == list(numbers)
    extremes = {*ascending[:1], *ascending[-1:], *(text for text, count in counts.most_common(1) if count > 1)}
    others = [value for value in column if str(value) not in extremes]
    if is_row_number or not others:
        return list(column)
    return [others[0] if str(value) in extremes else value for value in column]


def _as_number(text: str) -> float | None:
    try:
        number = float(text.strip("$€£% ").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


CHANGES: tuple[Change, ...] = (_with_fewer_rows, _mixed, _without_extremes)


def other_data(files: Files, change: Change) -> Files:
    """The same files, with the change made to each that can be read as a table."""
    content = dict(files.content)
    for path, data in files.content.items():
        try:
            content[path] = _changed_file(PurePosixPath(path.lower()), data, change)
        except Exception:  # each library has its own errors for a file that is not what its name says
            continue
    return Files(content)


def _changed_file(path: PurePosixPath, data: bytes, change: Change) -> bytes:
    if not 0 < len(data) <= MAX_CHANGED_BYTES or path.suffix in _NO_TABLES:
        return data
    match path.suffix:
        case ".gz":
            return gzip.compress(_changed_file(path.with_suffix(""), gzip.decompress(data), change), 1, mtime=0)
        case ".json" | ".geojson":
            return json.dumps(_changed_json(json.loads(data), change)).encode()
        case ".jsonl" | ".ndjson":
            records = _changed_json([json.loads(line) for line in data.splitlines() if line.strip()], change)
            return "".join(f"{json.dumps(record)}\n" for record in records).encode()
        case ".xlsx":
            return _changed_workbook(data, change)
        case ".parquet":
            return _changed_parquet(data, change)
    # Latin-1 gives back the very bytes of any encoding in which a separator is one byte.
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "latin-1"
    text = data.decode(encoding)
    return data if "\0" in text else _changed_text(text, change).encode(encoding)


def _changed_rows(rows: Sequence[Sequence[Any]], change: Change) -> list[Sequence[Any]]:
    return list(zip(*map(change, zip(*rows, strict=True)), strict=True))


def _changed_text(text: str, change: Change) -> str:
    """Changes a table with any usual separator, or else the lines. The first stays, since it may be a header."""
    ending = "\r\n" if "\r\n" in text else "\n"
    lines = text.rstrip("\r\n").split(ending)
    if len(lines) == 1:
        separator = max(_SEPARATORS, key=text.count)
        return separator.join(change(lines[0].split(separator))) + text.removeprefix(lines[0])
    for separator in _SEPARATORS:
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True))
        except csv.Error:
            continue
        [(width, _)] = Counter(map(len, filter(None, rows))).most_common(1)
        positions = [position for position, row in enumerate(rows) if len(row) == width]
        # Notes may stand above the table and below it, but no row of another width within it.
        start, end = positions[0], positions[-1] + 1
        if width > 1 and len(positions) > len(rows) / 2 and all(len(row) in (0, width) for row in rows[start:end]):
            body = _changed_rows([rows[position] for position in positions[1:]], change)
            written = io.StringIO()
            csv.writer(written, delimiter=separator, lineterminator=ending).writerows(
                [*rows[: start + 1], *body, *rows[end:]]
            )
            return written.getvalue()
    return ending.join([lines[0], *change(lines[1:])]) + text.removeprefix(text.rstrip("\r\n"))


def _changed_json(value: Any, change: Change) -> Any:
    """Changes each outermost list, and each mapping from names to numbers."""
    if isinstance(value, list):
        if not value or not all(isinstance(item, dict) and item.keys() == value[0].keys() for item in value):
            return change(value)
        rows = _changed_rows([[item[key] for key in value[0]] for item in value], change)
        return [dict(zip(value[0], row, strict=True)) for row in rows]
    if not isinstance(value, dict):
        return value
    items = list(value.values())
    if len(items) > 2 and all(type(item) in (int, float) for item in items):
        return dict(zip(value, change(items), strict=False))
    return {key: _changed_json(item, change) for key, item in value.items()}


def _changed_workbook(data: bytes, change: Change) -> bytes:
    import openpyxl

    workbook = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    for sheet in workbook.worksheets:
        rows = list(sheet.values)
        filled = [sum(value is not None for value in row) for row in rows]
        header = filled.index(max(filled)) + 1 if rows else 0  # a title may stand above it
        sheet.delete_rows(header + 1, len(rows))
        for number, row in enumerate(_changed_rows(rows[header:], change), header + 1):
            for column, value in enumerate(row, 1):
                sheet.cell(number, column, value)
    saved = io.BytesIO()
    workbook.save(saved)
    return saved.getvalue()


def _changed_parquet(data: bytes, change: Change) -> bytes:
    import pandas as pd

    table = pd.read_parquet(io.BytesIO(data))
    changed = pd.DataFrame(
        {name: pd.Series(change(list(column)), dtype=column.dtype) for name, column in table.items()}
    )
    if table.index.name or not isinstance(table.index, pd.RangeIndex):
        changed.index = table.index.take(change(range(len(table))))
    return bytes(changed.to_parquet())
