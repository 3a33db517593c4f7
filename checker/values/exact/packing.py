"""Packs an object. One that is not plain data becomes opaque, whatever it claims to equal."""

import datetime
import decimal
import fractions
from collections import deque
from collections.abc import Iterable
from functools import partial
from typing import Any

from checker.values import Node, Value
from checker.values.capture import capture
from checker.values.readers import READERS
from checker.values.readers.protocol import Parts, Reader, type_name

MAX_PACKED_ITEMS = 200_000
ARRAY_KINDS = "biufcUSMmO"


def pack(thing: object, max_items: int = MAX_PACKED_ITEMS) -> Value:
    return capture(thing, max_items, _packer_for)


def _packer_for(cls: type) -> Reader:
    return next(filter(None, (_PACKERS.get(type_name(base)) for base in cls.__mro__)), _pack_unknown)


def _pack_unknown(thing: object, parts: Parts) -> Value:
    return Node("function" if callable(thing) else "opaque", type=type(thing).__name__)


def _node(name: str, things: Iterable[object], parts: Parts) -> Value:
    return Node("sequence", parts.read_each(things), type=name)


def _pack_collection(base: Any, collection: Any, parts: Parts) -> Value:
    parts.require_room(base.__len__(collection))
    return _node(base.__name__, base.__iter__(collection), parts)


def _pack_dict(mapping: Any, parts: Parts) -> Value:
    if dict.__len__(mapping) != len(mapping):  # it keeps its content somewhere else
        return _pack_unknown(mapping, parts)
    kind = next(
        (base.__name__ for base in type(mapping).__mro__ if base.__name__ in ("Counter", "OrderedDict")), "dict"
    )
    return _node(kind, mapping.items() if kind == "OrderedDict" else dict.items(mapping), parts)


def _pack_moment(moment: Any, parts: Parts) -> Value:
    name = "Timestamp" if type(moment).__name__ == "Timestamp" else "datetime"
    return _node(name, [moment.isoformat()], parts)


def _pack_array(array: Any, parts: Parts) -> Value:
    import numpy

    array = numpy.asarray(array)
    if array.dtype.kind not in ARRAY_KINDS:
        return _pack_unknown(array, parts)
    parts.require_room(array.size)
    items = array.astype("int64") if array.dtype.kind in "Mm" else array
    dtype = array.dtype.kind if array.dtype.kind in "USO" else array.dtype.name
    return _node("ndarray", [dtype, array.shape, *items.ravel().tolist()], parts)


def _pack_numpy_scalar(number: Any, parts: Parts) -> Value:
    return Node("sequence", (_pack_array(number, parts),), type="numpy scalar")


def _pack_tensor(tensor: Any, parts: Parts) -> Value:
    """Only a single number. For more, PyTorch's operators differ from NumPy's."""
    return parts.read(tensor.item()) if tensor.ndim == 0 else _pack_unknown(tensor, parts)


def _column(column: Any) -> tuple[object, ...]:
    """The dtype, the items and, for a categorical, its categories and whether they are ordered."""
    dtype = column.dtype
    categories = (dtype.categories, bool(dtype.ordered)) if str(dtype) == "category" else None
    return str(dtype), column.tolist(), categories


def _pack_index(index: Any, parts: Parts) -> Value:
    parts.require_room(len(index))
    return _node("Index", [_column(index), index.name, getattr(index, "freqstr", None)], parts)


def _pack_multi_index(index: Any, parts: Parts) -> Value:
    return _node("MultiIndex", map(index.get_level_values, range(index.nlevels)), parts)


def _pack_series(series: Any, parts: Parts) -> Value:
    parts.require_room(len(series))
    return _node("Series", [_column(series), series.index, series.name], parts)


def _pack_table(table: Any, parts: Parts) -> Value:
    parts.require_room(table.size)
    columns = [_column(table.iloc[:, position]) for position in range(table.shape[1])]
    return _node("DataFrame", [columns, table.index, table.columns], parts)


def _named(name: str, take_apart: Any) -> Reader:
    return lambda thing, parts: _node(name, take_apart(thing), parts)


_AS_ORDINARY_VALUES = ("NoneType", "bool", "int", "float", "str", "ellipsis")
_PACKERS: dict[str, Reader] = {
    **{f"builtins.{name}": READERS[f"builtins.{name}"] for name in _AS_ORDINARY_VALUES},
    **{type_name(base): partial(_pack_collection, base) for base in (list, tuple, set, frozenset, deque, range)},
    "builtins.dict": _pack_dict,
    "builtins.dict_keys": _named("dict_keys", list),
    "builtins.dict_values": _named("dict_values", list),
    "builtins.dict_items": _named("dict_items", list),
    "builtins.complex": _named("complex", lambda number: (number.real, number.imag)),
    "builtins.bytes": _named("bytes", lambda data: [bytes.hex(data)]),
    type_name(fractions.Fraction): _named("Fraction", fractions.Fraction.as_integer_ratio),
    type_name(decimal.Decimal): _named("Decimal", lambda number: [str(number)]),
    type_name(datetime.datetime): _pack_moment,
    type_name(datetime.date): _named("date", lambda date: [date.isoformat()]),
    type_name(datetime.timedelta): _named("timedelta", lambda span: (span.days, span.seconds, span.microseconds)),
    "numpy.ndarray": _pack_array,
    "numpy.MaskedArray": _pack_unknown,
    "numpy.generic": _pack_numpy_scalar,
    "numpy.str_": READERS["builtins.str"],
    "numpy.dtype": _named("dtype", lambda dtype: [dtype.name]),
    "pandas.NAType": _named("NA", lambda missing: ()),
    "pandas.NaTType": _named("NaT", lambda missing: ()),
    "pandas.Index": _pack_index,
    "pandas.MultiIndex": _pack_multi_index,
    "pandas.Series": _pack_series,
    "pandas.DataFrame": _pack_table,
    "sympy.Integer": lambda number, parts: parts.read(int(number)),
    "sympy.Rational": _named("Fraction", lambda number: (number.p, number.q)),
    "sympy.Float": lambda number, parts: float(number),
    "torch.Tensor": _pack_tensor,
}
