"""Turns a Python object into a Value, through a table with one reader for each type that can be compared.

A type is listed by name, as "numpy.ndarray", so no library is imported until one of its values is met. The readers
here are for Python's own types and for instances of classes. They call the base type's methods, so a subclass cannot
disguise its value.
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
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from types import EllipsisType, NoneType, NotImplementedType, SimpleNamespace
from typing import Any

from checker.values import MAX_UNBUFFERED, Kind, Node, TooLarge, Value, formulas, libraries

MAX_ITEMS = 1_000_000
MAX_DEPTH = 32
MAX_BITS = 10_000
CHARACTERS_PER_ITEM = 10
_LIBRARY_FOLDERS = ("site-packages", "dist-packages", sysconfig.get_path("stdlib") + os.sep)

Reader = Callable[[Any, "Parts"], Value]


def capture(thing: object, max_items: int = MAX_ITEMS) -> Value:
    """The Value that an object means. One that is too large, or cannot be read, becomes a Value that says so."""
    return Parts(READERS, _read_unlisted, max_items).read_whole(thing)


class Parts:
    """Reads one object and its parts. It counts items and levels, so that a huge or circular one ends it quickly."""

    def __init__(self, readers: Mapping[str, Reader], read_unlisted: Reader, max_items: int) -> None:
        self._readers, self._read_unlisted = readers, read_unlisted
        self._reader_of: dict[type, Reader] = {}
        self._items_left = max_items
        self._depth = 0

    def read_whole(self, thing: object) -> Value:
        try:
            return self.read(thing)
        except (TooLarge, OverflowError, MemoryError):
            return Node("too_large")
        except (Exception, SystemExit):
            return Node("opaque", type=type(thing).__name__)

    def read(self, thing: object) -> Value:
        """Reads it with the reader of its nearest base that has one."""
        self._items_left -= 1
        if self._items_left < 0 or self._depth > MAX_DEPTH:
            raise TooLarge
        cls = type(thing)
        if cls not in self._reader_of:
            listed = (self._readers.get(type_name(base)) for base in cls.__mro__)
            self._reader_of[cls] = next(filter(None, listed), self._read_unlisted)
        return self._reader_of[cls](thing, self)

    def read_each(self, things: Iterable[object]) -> tuple[Value, ...]:
        self._depth += 1
        values = tuple(map(self.read, things))
        self._depth -= 1
        return values

    def read_uncounted(self, things: Collection[object]) -> tuple[Value, ...]:
        """Reads the values that a buffer's codes stand for. The codes are counted, so these count only if large."""
        self._items_left += len(things)
        return self.read_each(things)

    def has_room(self, items: int) -> bool:
        return items <= self._items_left

    def require_room(self, items: int) -> None:
        """Raises TooLarge unless so many items fit. Call it before making a copy of them."""
        if not self.has_room(items):
            raise TooLarge

    def spend(self, items: int) -> None:
        """Counts so many items that are not read one by one, as in a buffer or a long text."""
        self.require_room(items)
        self._items_left -= items


def type_name(cls: type) -> str:
    """The package and the name, as "pandas.Series". Libraries often move a type from one module to another."""
    return f"{str(cls.__module__).partition('.')[0]}.{cls.__name__}"


def read_unknown(thing: object, parts: Parts) -> Value:
    """Reads nothing of it but the name of its type."""
    return Node("function" if callable(thing) else "opaque", type=type(thing).__name__)


# Python's own types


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


def read_moment(moment: datetime.datetime, parts: Parts | None = None) -> Value:
    """Reads a date with a time, in UTC if it has a zone. Midnight is the same value as its date."""
    in_utc = moment.astimezone(datetime.UTC) if moment.tzinfo else moment
    return Node("special", (datetime.datetime.isoformat(in_utc, " ").removesuffix(" 00:00:00"),), type="date")


def _read_dict(mapping: dict[object, object], parts: Parts) -> Value:
    if _keeps_content_elsewhere(mapping, dict):
        return Node("opaque", type=type(mapping).__name__)
    return Node("mapping", parts.read_each(dict.values(mapping)), parts.read_each(dict.keys(mapping)))


def _read_collection(kind: Kind, base: Any, collection: object, parts: Parts) -> Value:
    if _keeps_content_elsewhere(collection, base):
        return Node("opaque", type=type(collection).__name__)
    parts.require_room(base.__len__(collection))
    if type(collection) in (list, tuple, range) and base.__len__(collection) > MAX_UNBUFFERED:
        from checker.values.buffers import read_column

        if buffered := read_column(list(base.__iter__(collection)), parts):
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


# Instances of classes


def _read_unlisted(thing: Any, parts: Parts) -> Value:
    """Reads a type that is not in the table. What a library keeps in its objects is its own business, so is opaque."""
    cls = type(thing)
    if dataclasses.is_dataclass(cls) or not _is_from_library(cls):
        return _read_by_fields(thing, parts)
    if hasattr(cls, "__array__") and hasattr(thing, "shape"):  # a tensor of JAX or TensorFlow, for one
        import numpy

        parts.require_room(math.prod(thing.shape))
        return parts.read(numpy.asarray(thing))
    return read_unknown(thing, parts)


def _is_from_library(cls: type) -> bool:
    if cls.__module__ == "__main__":
        return False
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return file is None or any(folder in file for folder in _LIBRARY_FOLDERS)


def _read_by_fields(thing: Any, parts: Parts) -> Value:
    try:
        fields = {name: getattr(thing, name) for name in _field_names(thing)}
    except Exception:  # the class's own code has failed
        return read_unknown(thing, parts)
    if not fields:
        return read_unknown(thing, parts)
    return Node("object", parts.read_each(fields.values()), tuple(fields), type=type(thing).__name__)


def _field_names(thing: Any) -> list[str]:
    """The fields that are compared. A private one counts only behind a property, or if there is no other."""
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


def _read_member(member: enum.Enum, parts: Parts) -> Value:
    """Reads an enum's member by name, as `auto()` makes the value a matter of order. An IntEnum is read as an int."""
    return Node("special", (str(member.name),), type=type(member).__name__)


def _special(name: str, part_of: Callable[[Any], Value]) -> Reader:
    return lambda thing, parts: Node("special", (part_of(thing),), type=name)


_EMPTY_DICTS: tuple[dict[object, object], ...] = ({}, OrderedDict())
_DICT_VIEWS = [type(view) for empty in _EMPTY_DICTS for view in (empty.keys(), empty.values(), empty.items())]
_BY_TYPE: dict[type, Reader] = {
    NoneType: lambda nothing, parts: None,
    bool: lambda truth, parts: truth,
    EllipsisType: lambda dots, parts: Node("placeholder"),
    NotImplementedType: lambda thing, parts: Node("placeholder"),
    float: lambda number, parts: float.__float__(number),
    int: _read_integer,
    decimal.Decimal: _read_exact_number,
    fractions.Fraction: _read_exact_number,
    complex: _read_complex,
    str: _read_text,
    bytes: _read_bytes,
    bytearray: _read_bytes,
    pathlib.PurePath: lambda path, parts: parts.read(pathlib.PurePath.as_posix(path)),
    datetime.datetime: read_moment,
    datetime.date: _special("date", datetime.date.isoformat),
    datetime.time: _special("time", datetime.time.isoformat),
    datetime.timedelta: _special("duration", datetime.timedelta.total_seconds),
    dict: _read_dict,
    **{base: partial(_read_collection, "sequence", base) for base in (list, tuple, range, deque, *_DICT_VIEWS)},
    **{base: partial(_read_collection, "set", base) for base in (set, frozenset)},
    enum.Enum: _read_member,
    SimpleNamespace: _read_by_fields,
}
READERS = {type_name(cls): reader for cls, reader in _BY_TYPE.items()} | libraries.READERS | formulas.READERS
