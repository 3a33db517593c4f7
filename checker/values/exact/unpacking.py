"""Makes a packed object again. The Node may be forged, so only the types in one table are made, from checked parts."""

import collections
import datetime
import decimal
import fractions
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from checker.values import Node, Value

_DTYPE = re.compile(
    r"[USO]|bool(ean)?|object|category|str(ing)?|(u?int|float|complex)\d{1,3}|(datetime|timedelta)64(\[\w+(, UTC)?\])?",
    re.IGNORECASE,
)
_MAX_DECIMAL_EXPONENT = 5000
_MAX_ARRAY_CHARACTERS = 20_000_000


class CannotUnpack(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Unknown:
    """Stands for an object that could not be packed. It equals nothing."""

    value: Node


def unpack(packed: Value) -> Any:
    try:
        return _unpack(packed)
    except ImportError:
        raise
    except Exception as error:
        raise CannotUnpack from error


def as_json(packed: Value) -> str:
    return json.dumps(packed, default=lambda node: {"kind": node.kind, "items": node.items, "type": node.type})


def unpack_json(text: str) -> Any:
    return unpack(
        json.loads(text, object_hook=lambda node: Node(node["kind"], tuple(node["items"]), type=node["type"]))
    )


def _unpack(packed: Value) -> Any:
    if not isinstance(packed, Node):
        return packed
    if packed.kind != "sequence":
        return Unknown(packed)
    return _MAKERS[packed.type](*map(_unpack, packed.items))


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
    """It is sent item by item, so that the limit on size holds for it too."""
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
