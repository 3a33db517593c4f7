"""Readers for NumPy's arrays and numbers.

Readers for pandas' types. Its Timestamp and Timedelta are read as the Python types that they inherit from.

The reader for SciPy's sparse arrays and matrices.

Readers for the tables of polars and datascience. Each is the same value as a DataFrame with numbered rows.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

from checker.values import MAX_UNBUFFERED, Buffered, Items, Node, Value
from checker.values.readers import Parts, Reader, read_float

# By the kind of an array's dtype, the one whose items become Python's own types without loss.
# Dates in nanoseconds, for one, would become bare integers.
_PLAIN_DTYPES = {"M": "datetime64[us]", "m": "timedelta64[us]", "f": "float64", "c": "complex128"}


def _read_array_in_numpy(thing: Any, parts: Parts) -> Value:
    import numpy

    return _read_items(numpy.asarray(thing), parts)


def _read_tensor(tensor: Any, parts: Parts) -> Value:
    """PyTorch converts a tensor only once it is apart from its gradients, and from its device."""
    parts.require_room(tensor.numel())
    plain = tensor.detach().cpu().to_dense()
    return _read_array_in_numpy(plain.double() if plain.is_floating_point() else plain, parts)


def _read_items(array: Any, parts: Parts) -> Value:
    parts.require_room(max(array.size, *array.shape, 0))
    if array.dtype.kind in _PLAIN_DTYPES:
        array = array.astype(_PLAIN_DTYPES[array.dtype.kind])
    if array.ndim == 0:
        return parts.read_each([array.tolist()])[0]
    if array.size > MAX_UNBUFFERED and type(array).__name__ == "ndarray":
        from checker.values.buffers import read_array

        if buffered := read_array(array, parts):
            return Node("sequence", buffered, type="array")
    return Node("sequence", parts.read_each(array.tolist()), type="array")


NUMPY_READERS: dict[str, Reader] = {
    "numpy.ndarray": _read_array_in_numpy,
    "numpy.generic": _read_array_in_numpy,
    "torch.Tensor": _read_tensor,
    "numpy.float64": read_float,
    "numpy.MaskedArray": _read_items,  # a masked item is a missing value
}


def _read_missing(thing: object, parts: Parts) -> Value:
    return None


def _read_as_text(thing: object, parts: Parts) -> Value:
    return re.sub(r"\.0\b", "", str(thing))  # the interval (0, 3] is the same as (0.0, 3.0]


def _read_array_in_pandas(array: Any, parts: Parts) -> Value:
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
        from checker.values.buffers import read_pandas_column

        if buffered := read_pandas_column(column, parts):
            return buffered
    return parts.read_each(column.tolist())


def _rows_of(table: Any, parts: Parts) -> Items:
    if table.size > MAX_UNBUFFERED:
        from checker.values.buffers import read_pandas_rows

        if buffered := read_pandas_rows(table, parts):
            return buffered
    parts.require_room(table.size + sum(table.shape))
    return tuple(Node("sequence", parts.read_each(row)) for row in table.to_numpy(dtype=object).tolist())


def _labels_for(items: Items, index: Any, parts: Parts) -> Items:
    if isinstance(items, Buffered):
        from checker.values.buffers import read_pandas_index

        if buffered := read_pandas_index(index, parts):
            return buffered
    return parts.read_each(index.tolist())


PANDAS_READERS: dict[str, Reader] = {
    "pandas.NAType": _read_missing,
    "pandas.NaTType": _read_missing,
    "pandas.Interval": _read_as_text,
    "pandas.Period": _read_as_text,
    "pandas.Index": _read_array_in_pandas,
    "pandas.ExtensionArray": _read_array_in_pandas,
    "pandas.Series": _read_series,
    "pandas.DataFrame": _read_table,
}


def _read_sparse(matrix: Any, parts: Parts) -> Value:
    """The same value as the ordinary array, whatever format it is stored in.

    If that would be too large, it is a dict of its shape and its entries other than zero.
    """
    if parts.has_room(math.prod(matrix.shape) + matrix.shape[0] + 1):
        return parts.read(matrix.toarray())
    parts.require_room(matrix.nnz)
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    places = (f"{row}, {column}" for row, column in zip(entries.row.tolist(), entries.col.tolist(), strict=True))
    return parts.read({"shape": matrix.shape, **dict(zip(places, entries.data.tolist(), strict=True))})


SCIPY_READERS: dict[str, Reader] = {"scipy._spbase": _read_sparse, "scipy.spmatrix": _read_sparse}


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
        from checker.values.buffers import read_rows, row_numbers

        if buffered := read_rows(columns, parts):
            return Node("table", buffered, row_numbers(len(buffered)), parts.read_each(names), (None,))
    rows = tuple(Node("sequence", parts.read_each(row)) for row in zip(*columns, strict=True))
    return Node("table", rows, tuple(range(len(rows))), parts.read_each(names), (None,))


TABLES_READERS: dict[str, Reader] = {
    "polars.DataFrame": _read_polars_table,
    "polars.Series": _read_polars_series,
    "datascience.Table": _read_datascience_table,
}
