"""Packs an object so that it can be made again, with its types and dtypes.

`capture` keeps what a value means, and forgets the rest. A test's operands and a function's inputs are handed to
Python again, where `Decimal("0.1")` is not 0.1 and a float32 is no float64. So they are read with another table, into
the same inert Nodes: each is a sequence of parts, under its type's name. Released keys hold inputs in this form.
"""

import collections
import datetime
import decimal
import fractions
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from checker.values import Node, Value, is_a, leaves
from checker.values.capture import READERS, Parts, Reader, read_unknown, type_name

MAX_PACKED_ITEMS = 200_000
_ARRAY_KINDS = "biufcUSMmO"
_DTYPE = re.compile(
    r"[USO]|bool(ean)?|object|category|str(ing)?|(u?int|float|complex)\d{1,3}|(datetime|timedelta)64(\[\w+(, UTC)?\])?",
    re.IGNORECASE,
)
_MAX_DECIMAL_EXPONENT = 5000
_MAX_ARRAY_CHARACTERS = 20_000_000


@dataclass(frozen=True, eq=False)
class Unknown:
    """Stands for an object that could not be packed. It equals nothing."""

    value: Node


def pack(thing: object, max_items: int = MAX_PACKED_ITEMS) -> Value:
    """Packs plain data. Any other object becomes opaque, whatever it claims to equal."""
    return Parts(_PACKERS, read_unknown, max_items).read_whole(thing)


def is_exact(packed: Value) -> bool:
    """Whether all of it could be packed."""
    return not any(is_a(leaf, "opaque", "too_large", "placeholder", "function") for leaf in leaves(packed))


def unpack(packed: Value) -> Any:
    """Makes the object again. The Node may be forged, so this makes only the types of one table, or raises an error."""
    if not isinstance(packed, Node):
        return packed
    if packed.kind != "sequence":
        return Unknown(packed)
    return _MAKERS[packed.type](*map(unpack, packed.items))


def as_json(packed: Value) -> str:
    """Writes it for `unpack_json`, which a kernel can call without loading pydantic."""
    return json.dumps(packed, default=lambda node: {"kind": node.kind, "items": node.items, "type": node.type})


def unpack_json(text: str) -> Any:
    return unpack(
        json.loads(text, object_hook=lambda node: Node(node["kind"], tuple(node["items"]), type=node["type"]))
    )


# Packing


def _node(name: str, things: Iterable[object], parts: Parts) -> Value:
    return Node("sequence", parts.read_each(things), type=name)


def _pack_collection(base: Any, collection: Any, parts: Parts) -> Value:
    parts.require_room(base.__len__(collection))
    return _node(base.__name__, base.__iter__(collection), parts)


def _pack_dict(mapping: Any, parts: Parts) -> Value:
    if dict.__len__(mapping) != len(mapping):  # it keeps its content somewhere else
        return read_unknown(mapping, parts)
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
    if array.dtype.kind not in _ARRAY_KINDS:
        return read_unknown(array, parts)
    parts.require_room(array.size)
    items = array.astype("int64") if array.dtype.kind in "Mm" else array
    dtype = array.dtype.kind if array.dtype.kind in "USO" else array.dtype.name
    return _node("ndarray", [dtype, array.shape, *items.ravel().tolist()], parts)


def _pack_numpy_scalar(number: Any, parts: Parts) -> Value:
    return Node("sequence", (_pack_array(number, parts),), type="numpy scalar")


def _pack_tensor(tensor: Any, parts: Parts) -> Value:
    """Packs only a single number. For more, PyTorch's operators differ from NumPy's."""
    return parts.read(tensor.item()) if tensor.ndim == 0 else read_unknown(tensor, parts)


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
_COLLECTIONS = (list, tuple, set, frozenset, collections.deque, range)
_PACKERS: dict[str, Reader] = {
    **{f"builtins.{name}": READERS[f"builtins.{name}"] for name in _AS_ORDINARY_VALUES},
    **{type_name(base): partial(_pack_collection, base) for base in _COLLECTIONS},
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
    "numpy.MaskedArray": read_unknown,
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


# Unpacking


def _checked(dtype: str) -> str:
    if not _DTYPE.fullmatch(dtype):
        raise ValueError(dtype)
    return dtype


def _make_array(dtype: str, shape: tuple[int, ...], *items: Any) -> Any:
    import numpy

    if dtype in ("U", "S") and len(items) * max(map(len, items), default=0) > _MAX_ARRAY_CHARACTERS:
        raise ValueError("each item would be as wide as the widest")
    if dtype == "O":
        return numpy.fromiter(items, dtype=object, count=len(items)).reshape(shape)
    if any(not isinstance(item, int | float | complex | str | bytes) for item in items):
        raise ValueError("an item of an array is a single value")
    return numpy.array(items, dtype=_checked(dtype)).reshape(shape)


def _make_dtype(name: str) -> Any:
    import numpy

    return numpy.dtype(_checked(name))


def _pandas() -> Any:
    import pandas

    return pandas


def _make_column(column: tuple[str, list[Any], Any]) -> Any:
    dtype, items, categories = column
    exact_dtype = _pandas().CategoricalDtype(*categories) if categories else _checked(dtype)
    return _pandas().Series(items, dtype=exact_dtype)


def _make_index(column: Any, name: Any, frequency: str | None) -> Any:
    index = _pandas().Index(_make_column(column), name=name, tupleize_cols=False)
    return type(index)(index, freq=frequency) if frequency else index


def _make_table(columns: list[Any], index: Any, names: Any) -> Any:
    rows = range(len(_as_index(index)))
    table = _pandas().DataFrame(dict(enumerate(map(_make_column, columns))), index=rows)
    return table.set_axis(index, axis=0).set_axis(_as_index(names), axis=1)


def _as_index(index: Any) -> Any:
    if not isinstance(index, _pandas().Index):
        raise ValueError("not an index")
    return index


def _make_range(*items: int) -> range:
    """Makes a range from its items. It is sent that way so that the limit on size holds for it too."""
    step = items[1] - items[0] if len(items) > 1 else 1
    return range(items[0], items[0] + step * len(items), step) if items else range(0)


def _make_decimal(text: str) -> decimal.Decimal:
    number = decimal.Decimal(text)
    if abs(number.adjusted()) > _MAX_DECIMAL_EXPONENT:
        raise ValueError("too large")
    return number


_MAKERS: dict[str, Callable[..., Any]] = {
    "list": lambda *items: list(items),
    "tuple": lambda *items: items,
    "set": lambda *items: set(items),
    "frozenset": lambda *items: frozenset(items),
    "deque": lambda *items: collections.deque(items),
    "dict": lambda *pairs: dict(pairs),
    "Counter": lambda *pairs: collections.Counter(dict(pairs)),
    "OrderedDict": lambda *pairs: collections.OrderedDict(pairs),
    "dict_keys": lambda *keys: dict.fromkeys(keys).keys(),
    "dict_values": lambda *items: dict(enumerate(items)).values(),
    "dict_items": lambda *pairs: dict(pairs).items(),
    "range": _make_range,
    "complex": complex,
    "bytes": bytes.fromhex,
    "Fraction": lambda numerator, denominator: fractions.Fraction(numerator, denominator),
    "Decimal": _make_decimal,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "timedelta": datetime.timedelta,
    "ndarray": _make_array,
    "numpy scalar": lambda array: array[()],
    "dtype": _make_dtype,
    "Timestamp": lambda text: _pandas().Timestamp(text),
    "NA": lambda: _pandas().NA,
    "NaT": lambda: _pandas().NaT,
    "Index": _make_index,
    "MultiIndex": lambda *levels: _pandas().MultiIndex.from_arrays(list(map(_as_index, levels))),
    "Series": lambda column, index, name: _pandas().Series(_make_column(column).set_axis(_as_index(index)), name=name),
    "DataFrame": _make_table,
}
