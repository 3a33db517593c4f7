"""Readers for the tables of polars and datascience. Each is the same value as a DataFrame with numbered rows."""

from collections.abc import Iterable, Sequence
from typing import Any

from checker.values import Node, Value
from checker.values.readers.protocol import Parts, Reader


def _read_polars_table(table: Any, parts: Parts) -> Value:
    parts.require_room(table.height * max(table.width, 1))
    return _table(table.columns, table.rows(), parts)


def _read_polars_series(series: Any, parts: Parts) -> Value:
    parts.require_room(len(series))
    return Node("series", parts.read_each(series.to_list()), tuple(range(len(series))), index_names=(None,))


def _read_datascience_table(table: Any, parts: Parts) -> Value:
    parts.require_room(table.num_rows * table.num_columns)
    return _table(table.labels, zip(*(column.tolist() for column in table.columns), strict=True), parts)


def _table(columns: Sequence[object], rows: Iterable[Sequence[object]], parts: Parts) -> Value:
    items = tuple(Node("sequence", parts.read_each(row)) for row in rows)
    return Node("table", items, tuple(range(len(items))), parts.read_each(columns), (None,))


READERS: dict[str, Reader] = {
    "polars.DataFrame": _read_polars_table,
    "polars.Series": _read_polars_series,
    "datascience.Table": _read_datascience_table,
}
