"""What a value reader is, and what it may use.

Readers for Python's own types. They call the base type's methods, so a subclass cannot disguise its value.

Readers for instances of classes that a course or a student defines, and for a library's own kind of array.
"""

import dataclasses
import datetime
import decimal
import enum
import fractions
import math
import os
import pathlib
import sys
import sysconfig
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Iterable
from functools import partial
from types import EllipsisType, NoneType, NotImplementedType
from typing import Any, Protocol

from checker.values import MAX_UNBUFFERED, Kind, Node, Value


class TooLarge(Exception):
    """The value is past a limit of size or depth."""


class Parts(Protocol):
    """Reads the parts of a value, within the limits."""

    def read(self, thing: object) -> Value: ...

    def read_each(self, things: Iterable[object]) -> tuple[Value, ...]: ...

    def read_apart(self, things: Collection[object]) -> tuple[Value, ...]:
        """For the values that a buffer's codes stand for. The codes are counted, so these count only if large."""

    def has_room(self, items: int) -> bool: ...

    def require_room(self, items: int) -> None:
        """Call this before making a copy of so many items."""

    def spend(self, items: int) -> None:
        """Count a large leaf, such as a long text, as so many items."""


Reader = Callable[[Any, Parts], Value]


def type_name(cls: type) -> str:
    """The package and the name, as "pandas.Series". Libraries often move a type from one module to another."""
    return f"{str(cls.__module__).partition('.')[0]}.{cls.__name__}"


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
        from checker.values.buffers import read_list

        if buffered := read_list(list(base.__iter__(collection)), parts):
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
PYTHON_READERS = {type_name(cls): reader for cls, reader in _BY_TYPE.items()}


_LIBRARY_FOLDERS = ("site-packages", "dist-packages", sysconfig.get_path("stdlib") + os.sep)


def read_unlisted(thing: Any, parts: Parts) -> Value:
    """For a type that is not in the table. What a library keeps in its objects is its own business, so is opaque."""
    cls = type(thing)
    if dataclasses.is_dataclass(cls) or not _is_from_library(cls):
        return _read_by_fields(thing, parts)
    if hasattr(cls, "__array__") and hasattr(thing, "shape"):  # a tensor of JAX or TensorFlow, for one
        import numpy

        parts.require_room(math.prod(thing.shape))
        return parts.read(numpy.asarray(thing))
    return _unknown(thing)


def _is_from_library(cls: type) -> bool:
    if cls.__module__ == "__main__":
        return False
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return file is None or any(folder in file for folder in _LIBRARY_FOLDERS)


def _read_by_fields(thing: Any, parts: Parts) -> Value:
    try:
        fields = {name: getattr(thing, name) for name in _field_names(thing)}
    except Exception:  # the class's own code has failed
        return _unknown(thing)
    if not fields:
        return _unknown(thing)
    return Node("object", parts.read_each(fields.values()), tuple(fields), type=type(thing).__name__)


def _field_names(thing: Any) -> list[str]:
    """Private fields are a matter of taste. They count only behind a property, or if there is no other."""
    cls = type(thing)
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if field.compare]
    slots = [name for base in cls.__mro__ for name in _slots_of(base) if hasattr(thing, name)]
    stored = [*getattr(thing, "__dict__", ()), *slots]
    bare = [name.rpartition("__")[2].lstrip("_") for name in stored]
    public = [name for name in bare if name in stored or isinstance(getattr(cls, name, None), property)]
    return public or stored


def _slots_of(cls: type) -> list[str]:
    slots = vars(cls).get("__slots__", ())
    return [name for name in ([slots] if isinstance(slots, str) else slots) if not name.startswith("__")]


def _unknown(thing: object) -> Value:
    return Node("function" if callable(thing) else "opaque", type=type(thing).__name__)


def _read_member(member: enum.Enum, parts: Parts) -> Value:
    """By its name, since `auto()` makes the value a matter of order. An IntEnum is read as the number that it is."""
    return Node("special", (str(member.name),), type=type(member).__name__)


OBJECTS_READERS: dict[str, Reader] = {"enum.Enum": _read_member, "types.SimpleNamespace": _read_by_fields}
