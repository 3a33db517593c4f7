"""Readers for the arrays and tables of NumPy, PyTorch, pandas, SciPy, polars and datascience.

Each imports its library only when it is called, so that none need be installed.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from checker.values import MAX_UNBUFFERED, Buffered, Items, Node, Value

if TYPE_CHECKING:
    from checker.values.capture import Parts, Reader

# By the kind of an array's dtype, the one whose items become Python's own types without loss.
# Dates in nanoseconds, for one, would become bare integers.
_PLAIN_DTYPES = {"M": "datetime64[us]", "m": "timedelta64[us]", "f": "float64", "c": "complex128"}


# Arrays


def _read_as_ndarray(thing: Any, parts: Parts) -> Value:
    import numpy

    return _read_array(numpy.asarray(thing), parts)


def _read_array(array: Any, parts: Parts) -> Value:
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


def _read_tensor(tensor: Any, parts: Parts) -> Value:
    parts.require_room(tensor.numel())
    plain = tensor.detach().cpu().to_dense()  # PyTorch converts it only apart from its gradients and its device
    return _read_as_ndarray(plain.double() if plain.is_floating_point() else plain, parts)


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


# pandas. Its Timestamp and Timedelta are read as the Python types that they inherit from.


def _read_as_text(thing: object, parts: Parts) -> Value:
    return re.sub(r"\.0\b", "", str(thing))  # the interval (0, 3] is the same as (0.0, 3.0]


def _read_pandas_array(array: Any, parts: Parts) -> Value:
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
    rows: Items | None = None
    if table.size > MAX_UNBUFFERED:
        from checker.values.buffers import read_rows

        rows = read_rows((column for _, column in table.items()), parts)
    if rows is None:
        parts.require_room(table.size + sum(table.shape))
        rows = tuple(Node("sequence", parts.read_each(row)) for row in table.to_numpy(dtype=object).tolist())
    index_names, labels = parts.read_each(table.index.names), _labels_for(rows, table.index, parts)
    return Node("table", rows, labels, parts.read_each(table.columns.tolist()), index_names)


def _items_of(column: Any, parts: Parts) -> Items:
    if len(column) > MAX_UNBUFFERED:
        from checker.values.buffers import read_column

        if buffered := read_column(column, parts):
            return buffered
    return parts.read_each(column.tolist())


def _labels_for(items: Items, index: Any, parts: Parts) -> Items:
    if isinstance(items, Buffered):
        from checker.values.buffers import read_index

        if buffered := read_index(index, parts):
            return buffered
    return parts.read_each(index.tolist())


# Other tables. Each is the same value as a DataFrame with numbered rows.


def _read_polars_table(table: Any, parts: Parts) -> Value:
    parts.require_room(table.height * max(table.width, 1))
    return _read_columns(table.columns, [column.to_list() for column in table.get_columns()], parts)


def _read_polars_series(series: Any, parts: Parts) -> Value:
    parts.require_room(len(series))
    items = parts.read(series.to_list())
    assert isinstance(items, Node)
    return Node("series", items.items, tuple(range(len(series))), index_names=(None,))


def _read_datascience_table(table: Any, parts: Parts) -> Value:
    parts.require_room(table.num_rows * table.num_columns)
    return _read_columns(table.labels, [column.tolist() for column in table.columns], parts)


def _read_columns(names: Sequence[object], columns: Sequence[Sequence[object]], parts: Parts) -> Value:
    if sum(map(len, columns)) > MAX_UNBUFFERED:
        from checker.values.buffers import read_rows, row_numbers

        if buffered := read_rows(columns, parts):
            return Node("table", buffered, row_numbers(len(buffered)), parts.read_each(names), (None,))
    rows = tuple(Node("sequence", parts.read_each(row)) for row in zip(*columns, strict=True))
    return Node("table", rows, tuple(range(len(rows))), parts.read_each(names), (None,))


READERS: dict[str, Reader] = {
    "numpy.ndarray": _read_as_ndarray,
    "numpy.generic": _read_as_ndarray,
    "numpy.dtype": _read_as_text,
    "numpy.float64": lambda number, parts: float.__float__(number),
    "numpy.MaskedArray": _read_array,  # a masked item is a missing value
    "torch.Tensor": _read_tensor,
    "scipy._spbase": _read_sparse,
    "scipy.spmatrix": _read_sparse,
    "pandas.NAType": lambda missing, parts: None,
    "pandas.NaTType": lambda missing, parts: None,
    "pandas.Interval": _read_as_text,
    "pandas.Period": _read_as_text,
    "pandas.ExtensionDtype": _read_as_text,
    "pandas.Index": _read_pandas_array,
    "pandas.ExtensionArray": _read_pandas_array,
    "pandas.Series": _read_series,
    "pandas.DataFrame": _read_table,
    "polars.DataFrame": _read_polars_table,
    "polars.Series": _read_polars_series,
    "datascience.Table": _read_datascience_table,
}
