"""Readers for instances of classes that a course or a student defines, and for a library's own kind of array."""

import dataclasses
import enum
import math
import os
import sys
import sysconfig
from typing import Any

from checker.values import Node, Value
from checker.values.readers.protocol import Parts, Reader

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


READERS: dict[str, Reader] = {"enum.Enum": _read_member, "types.SimpleNamespace": _read_by_fields}
