"""Readers for NumPy's arrays and numbers."""

from typing import Any

from checker.values import MAX_UNBUFFERED, Node, Value
from checker.values.readers.for_python import read_float
from checker.values.readers.protocol import Parts, Reader

# By the kind of an array's dtype, the one whose items become Python's own types without loss.
# Dates in nanoseconds, for one, would become bare integers.
_PLAIN_DTYPES = {"M": "datetime64[us]", "m": "timedelta64[us]", "f": "float64", "c": "complex128"}


def _read_array(thing: Any, parts: Parts) -> Value:
    import numpy

    return _read_items(numpy.asarray(thing), parts)


def _read_tensor(tensor: Any, parts: Parts) -> Value:
    """PyTorch converts a tensor only once it is apart from its gradients, and from its device."""
    parts.require_room(tensor.numel())
    plain = tensor.detach().cpu().to_dense()
    return _read_array(plain.double() if plain.is_floating_point() else plain, parts)


def _read_items(array: Any, parts: Parts) -> Value:
    parts.require_room(max(array.size, *array.shape, 0))
    if array.dtype.kind in _PLAIN_DTYPES:
        array = array.astype(_PLAIN_DTYPES[array.dtype.kind])
    if array.ndim == 0:
        return parts.read_each([array.tolist()])[0]
    if array.size > MAX_UNBUFFERED and type(array).__name__ == "ndarray":
        from checker.values.readers import in_buffers

        if buffered := in_buffers.read_array(array, parts):
            return Node("sequence", buffered, type="array")
    return Node("sequence", parts.read_each(array.tolist()), type="array")


READERS: dict[str, Reader] = {
    "numpy.ndarray": _read_array,
    "numpy.generic": _read_array,
    "torch.Tensor": _read_tensor,
    "numpy.float64": read_float,
    "numpy.MaskedArray": _read_items,  # a masked item is a missing value
}
