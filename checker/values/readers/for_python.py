"""Readers for Python's own types. They call the base type's methods, so a subclass cannot disguise its value."""

import datetime
import decimal
import fractions
import pathlib
from collections import OrderedDict, deque
from functools import partial
from types import EllipsisType, NoneType, NotImplementedType
from typing import Any

from checker.values import MAX_UNBUFFERED, Kind, Node, Value
from checker.values.readers.protocol import Parts, Reader, TooLarge, type_name

MAX_BITS = 10_000
CHARACTERS_PER_ITEM = 10


def _read_as_it_is(thing: bool | None, parts: Parts) -> Value:
    return thing


def _read_placeholder(thing: object, parts: Parts) -> Value:
    return Node("placeholder")


def read_float(number: float, parts: Parts) -> Value:
    return float.__float__(number)


def _read_integer(number: int, parts: Parts) -> Value:
    if int.bit_length(number) > MAX_BITS:
        raise TooLarge
    return int.__int__(number)


def _read_exact_number(number: decimal.Decimal | fractions.Fraction, parts: Parts) -> Value:
    approximation = float(number)
    is_whole = abs(approximation) < 1e100 and number == int(number)
    return int(number) if is_whole else approximation


def _read_complex(thing: complex, parts: Parts) -> Value:
    number = complex.__complex__(thing)
    return Node("special", (number.real, number.imag), type="complex") if number.imag else number.real


def _read_text(text: str, parts: Parts) -> Value:
    parts.spend(str.__len__(text) // CHARACTERS_PER_ITEM)
    return str.encode(text, errors="replace").decode()  # JSON cannot carry half a surrogate pair


def _read_bytes(data: bytes | bytearray, parts: Parts) -> Value:
    return Node("special", parts.read_each([str(data, "latin-1")]), type="bytes")


def _read_path(path: pathlib.PurePath, parts: Parts) -> Value:
    return parts.read(pathlib.PurePath.as_posix(path))


def read_moment(moment: datetime.datetime, parts: Parts | None = None) -> Value:
    """Midnight is the same value as its date."""
    in_utc = moment.astimezone(datetime.UTC) if moment.tzinfo else moment
    return Node("special", (datetime.datetime.isoformat(in_utc, " ").removesuffix(" 00:00:00"),), type="date")


def _read_date(date: datetime.date, parts: Parts) -> Value:
    return Node("special", (datetime.date.isoformat(date),), type="date")


def _read_time(time: datetime.time, parts: Parts) -> Value:
    return Node("special", (datetime.time.isoformat(time),), type="time")


def _read_duration(duration: datetime.timedelta, parts: Parts) -> Value:
    return Node("special", (datetime.timedelta.total_seconds(duration),), type="duration")


def _read_dict(mapping: dict[object, object], parts: Parts) -> Value:
    if _keeps_content_elsewhere(mapping, dict):
        return Node("opaque", type=type(mapping).__name__)
    return Node("mapping", parts.read_each(dict.values(mapping)), parts.read_each(dict.keys(mapping)))


def _read_collection(kind: Kind, base: Any, collection: object, parts: Parts) -> Value:
    if _keeps_content_elsewhere(collection, base):
        return Node("opaque", type=type(collection).__name__)
    parts.require_room(base.__len__(collection))
    if type(collection) in (list, tuple, range) and base.__len__(collection) > MAX_UNBUFFERED:
        from checker.values.readers import in_buffers

        if buffered := in_buffers.read_list(list(base.__iter__(collection)), parts):
            return Node(kind, buffered, type=base.__name__)
    items = parts.read_each(base.__iter__(collection))
    fields = getattr(type(collection), "_fields", ()) if base is tuple else ()
    return Node(kind, items, type=base.__name__, fields=parts.read_each(fields) if len(fields) == len(items) else ())


def _keeps_content_elsewhere(collection: object, base: Any) -> bool:
    """Whether this is a subclass whose base is empty while it holds something itself, as SciPy's dok_array does.

    Read through the base, any two of those could look alike. A Counter, a named tuple or a student's
    `class Stack(list)` does keep its content in the base.
    """
    cls: Any = type(collection)
    if cls is base or base.__len__(collection) > 0:
        return False
    attributes = object.__getattribute__(collection, "__dict__").values() if cls.__dictoffset__ else ()
    if any(type(attribute) not in (int, float, bool, str, NoneType) for attribute in attributes):
        return True
    reads_by_itself = any(
        getattr(cls, name, None) is not getattr(base, name, None) for name in ("__len__", "__getitem__")
    )
    return reads_by_itself and bool(attributes or getattr(cls, "__slots__", ()))


_EMPTY_DICTS: tuple[dict[object, object], ...] = ({}, OrderedDict())
_DICT_VIEWS = [type(view) for empty in _EMPTY_DICTS for view in (empty.keys(), empty.values(), empty.items())]
_BY_TYPE: dict[type, Reader] = {
    NoneType: _read_as_it_is,
    bool: _read_as_it_is,
    EllipsisType: _read_placeholder,
    NotImplementedType: _read_placeholder,
    float: read_float,
    int: _read_integer,
    decimal.Decimal: _read_exact_number,
    fractions.Fraction: _read_exact_number,
    complex: _read_complex,
    str: _read_text,
    bytes: _read_bytes,
    bytearray: _read_bytes,
    pathlib.PurePath: _read_path,
    datetime.datetime: read_moment,
    datetime.date: _read_date,
    datetime.time: _read_time,
    datetime.timedelta: _read_duration,
    dict: _read_dict,
    **{base: partial(_read_collection, "sequence", base) for base in (list, tuple, range, deque, *_DICT_VIEWS)},
    **{base: partial(_read_collection, "set", base) for base in (set, frozenset)},
}
READERS = {type_name(cls): reader for cls, reader in _BY_TYPE.items()}
