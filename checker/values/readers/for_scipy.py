"""The reader for SciPy's sparse arrays and matrices."""

import math
from typing import Any

from checker.values import Value
from checker.values.readers.protocol import Parts, Reader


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


READERS: dict[str, Reader] = {"scipy._spbase": _read_sparse, "scipy.spmatrix": _read_sparse}
