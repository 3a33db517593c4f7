"""A value as text for the teacher. Of a long one, the part is shown in which it first differs from the key's."""

import itertools
from typing import NamedTuple

from checker.values import Node, Value, is_a, rows_of
from checker.values.show import describe, plural, shorten, show

MAX_CHARACTERS = 1500
MAX_ITEMS = 12
MAX_ROWS = 6
MAX_SEARCHED = 2000  # rows or items, for the first that differs from the key's
SEVERAL = "several values"


class Part(NamedTuple):
    """Where the text of a long value begins."""

    row: int = 0  # or item
    column: int = 0


_BEGINNING = Part()


def part_that_differs(given: Value, right: Value) -> Part:
    """The beginning, unless two long values are alike there."""
    if not (isinstance(given, Node) and isinstance(right, Node)) or given.kind != right.kind:
        return _BEGINNING
    step = MAX_ROWS if is_a(given, "series", "table") else MAX_ITEMS
    rows = range(0, min(max(len(given.items), len(right.items)), MAX_SEARCHED), step)
    columns = range(0, min(len(given.columns), MAX_SEARCHED // 10) or 1, MAX_ITEMS)
    parts = itertools.islice(itertools.starmap(Part, itertools.product(rows, columns)), MAX_SEARCHED // step)
    return next((part for part in parts if _items_of(given, part) != _items_of(right, part)), _BEGINNING)


def as_text(value: Value, part: Part = _BEGINNING) -> str:
    """A value for the teacher. Of a long one it shows a part, and the size."""
    if isinstance(value, str) and "\n" in value.strip():
        return shorten(value.strip(), MAX_CHARACTERS)
    if is_a(value, "sequence") and value.type == SEVERAL:
        return "\n".join(map(as_text, value.items))
    if not is_a(value, "series", "table"):
        return shorten(_in_one_line(value, part.row), MAX_CHARACTERS)
    size = plural(len(value.items), "row") + (f" and {plural(len(value.columns), 'column')}" if value.columns else "")
    start = f", from row {part.row + 1}" if part.row else ""
    grid = _grid_of(value, part)
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in grid]
    return shorten("\n".join([f"{describe(value)} with {size}{start}", *lines]), MAX_CHARACTERS)


def _items_of(value: Node, part: Part) -> list[list[str]]:
    """What the text of this part shows, without the size of the whole."""
    if is_a(value, "series", "table"):
        return _grid_of(value, part)
    items = slice(part.row, part.row + MAX_ITEMS)
    return [list(map(_in_one_line, value.labels[items])), list(map(_in_one_line, value.items[items]))]


def _grid_of(value: Node, part: Part) -> list[list[str]]:
    """The cells of a part of a table or a Series, with their labels."""
    down, across = slice(part.row, part.row + MAX_ROWS), slice(part.column, part.column + MAX_ITEMS)
    shown = Node(value.kind, value.items[down], value.labels[down], value.columns)
    rows = rows_of(shown) if value.kind == "table" else [(item,) for item in shown.items]
    heading = [["", *map(_in_one_line, value.columns[across])]] if value.columns else []
    labelled = zip(shown.labels, rows, strict=True)
    return heading + [list(map(_in_one_line, (label, *row[across]))) for label, row in labelled]


def _in_one_line(value: Value, start: int = 0, depth: int = 3) -> str:
    if isinstance(value, str):
        return repr(shorten(value, 200))
    if isinstance(value, float):
        return f"{value:.12g}"
    if not is_a(value, "sequence", "set", "mapping", "object", "series", "table") or depth == 0:
        return show(value)
    shown = slice(start, start + MAX_ITEMS)
    items = [_in_one_line(item, depth=depth - 1) for item in value.items[shown]]
    if value.labels:
        labelled = zip(value.labels[shown], items, strict=False)
        items = [f"{_in_one_line(label, depth=1)}: {item}" for label, item in labelled]
    if start:
        items.insert(0, f"{start:,} more ...")
    if len(value.items) > MAX_ITEMS:
        items.append(f"... {len(value.items):,} in all")
    return ("[{}]" if value.kind == "sequence" else "{{{}}}").format(", ".join(items))
