"""The reader for SciPy's sparse arrays and matrices."""

import math
from typing import Any

from checker.values import Value
from checker.values.readers.protocol import Parts, Reader


def _read_sparse(matrix: Any, parts: Parts) -> Value:
    """The same value as the ordinary array, whatever format it is stored in."""
    parts.require_room(math.prod(matrix.shape))
    return parts.read(matrix.toarray())


READERS: dict[str, Reader] = {"scipy._spbase": _read_sparse, "scipy.spmatrix": _read_sparse}
