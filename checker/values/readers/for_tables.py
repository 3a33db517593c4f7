"""Readers for the tables of polars and datascience. Each is the same value as a DataFrame with numbered rows."""

from collections.abc import Sequence
from typing import Any

from checker.values import MAX_UNBUFFERED, Node, Value
from checker.values.readers.protocol import Parts, Reader


def _read_polars_table(table: Any, parts: Parts) -> Value:
    parts.require_room(table.height * max(table.width, 1))
    return _table(table.columns, [column.to_list() for column in table.get_columns()], parts)


def _read_polars_series(series: Any, parts: Parts) -> Value:
    parts.require_room(len(series))
    items = parts.read(series.to_list())
    assert isinstance(items, Node)
    return Node("series", items.items, tuple(range(len(series))), index_names=(None,))


def _read_datascience_table(table: Any, parts: Parts) -> Value:
    parts.require_room(table.num_rows * table.num_columns)
    return _table(table.labels, [column.tolist() for column in table.columns], parts)


def _table(names: Sequence[object], columns: Sequence[Sequence[object]], parts: Parts) -> Value:
    if sum(map(len, columns)) > MAX_UNBUFFERED:
        from checker.values.readers import in_buffers

        if buffered := in_buffers.read_rows(columns, parts):
            return Node("table", buffered, in_buffers.row_numbers(len(buffered)), parts.read_each(names), (None,))
    rows = tuple(Node("sequence", parts.read_each(row)) for row in zip(*columns, strict=True))
    return Node("table", rows, tuple(range(len(rows))), parts.read_each(names), (None,))


READERS: dict[str, Reader] = {
    "polars.DataFrame": _read_polars_table,
    "polars.Series": _read_polars_series,
    "datascience.Table": _read_datascience_table,
}
