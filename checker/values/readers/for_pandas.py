"""Readers for pandas' types. Its Timestamp and Timedelta are read as the Python types that they inherit from."""

import re
from typing import Any

from checker.values import MAX_UNBUFFERED, Buffered, Items, Node, Value
from checker.values.readers.protocol import Parts, Reader


def _read_missing(thing: object, parts: Parts) -> Value:
    return None


def _read_as_text(thing: object, parts: Parts) -> Value:
    return re.sub(r"\.0\b", "", str(thing))  # the interval (0, 3] is the same as (0.0, 3.0]


def _read_array(array: Any, parts: Parts) -> Value:
    parts.require_room(len(array))
    return Node("sequence", _items_of(array, parts), type="array")


def _read_series(thing: object, parts: Parts) -> Value:
    import pandas

    series = pandas.Series(thing)
    parts.require_room(len(series))
    items, index_names = _items_of(series, parts), parts.read_each(series.index.names)
    if index_names == (None,) and str(series.name) in ("count", "proportion"):
        index_names = ("",)  # it comes from value_counts, whose labels mean something even without a name
    return Node("series", items, _labels_for(items, series.index, parts), index_names=index_names)


def _read_table(thing: object, parts: Parts) -> Value:
    import pandas

    table = pandas.DataFrame(thing)
    parts.require_room(max(table.size, len(table)))
    rows, index_names = _rows_of(table, parts), parts.read_each(table.index.names)
    labels = _labels_for(rows, table.index, parts)
    return Node("table", rows, labels, parts.read_each(table.columns.tolist()), index_names)


def _items_of(column: Any, parts: Parts) -> Items:
    if len(column) > MAX_UNBUFFERED:
        from checker.values.readers import in_buffers

        if buffered := in_buffers.read_pandas_column(column, parts):
            return buffered
    return parts.read_each(column.tolist())


def _rows_of(table: Any, parts: Parts) -> Items:
    if table.size > MAX_UNBUFFERED:
        from checker.values.readers import in_buffers

        if buffered := in_buffers.read_pandas_rows(table, parts):
            return buffered
    parts.require_room(table.size + sum(table.shape))
    return tuple(Node("sequence", parts.read_each(row)) for row in table.to_numpy(dtype=object).tolist())


def _labels_for(items: Items, index: Any, parts: Parts) -> Items:
    if isinstance(items, Buffered):
        from checker.values.readers import in_buffers

        if buffered := in_buffers.read_pandas_index(index, parts):
            return buffered
    return parts.read_each(index.tolist())


READERS: dict[str, Reader] = {
    "pandas.NAType": _read_missing,
    "pandas.NaTType": _read_missing,
    "pandas.Interval": _read_as_text,
    "pandas.Period": _read_as_text,
    "pandas.Index": _read_array,
    "pandas.ExtensionArray": _read_array,
    "pandas.Series": _read_series,
    "pandas.DataFrame": _read_table,
}
