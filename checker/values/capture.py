"""Python objects to Values. It reads through base types, so an object's own methods have no say."""

import datetime
import decimal
import fractions
import pathlib
import re
import sys
from collections import OrderedDict, deque
from collections.abc import Iterable
from typing import Any

from checker.values import Kind, Node, Value

MAX_ITEMS = 1_000_000
MAX_DEPTH = 32
MAX_BITS = 10_000
CHARACTERS_PER_ITEM = 10

_SEQUENCES: tuple[Any, ...] = (list, tuple, range, deque, type({}.keys()), type({}.values()), type({}.items()))
_ORDERED_VIEWS: tuple[Any, ...] = (
    type(OrderedDict().keys()),
    type(OrderedDict().values()),
    type(OrderedDict().items()),
)


class _TooLarge(Exception):
    pass


def capture(thing: object, max_items: int = MAX_ITEMS) -> Value:
    try:
        return _Reader(max_items).read(thing, 0)
    except (_TooLarge, OverflowError, MemoryError):
        return Node("too_large")
    except (Exception, SystemExit):
        return Node("opaque", type=type(thing).__name__)


class _Reader:
    def __init__(self, budget: int) -> None:
        self.budget = budget
        # A value can only come from a library that is loaded already.
        self.np: Any = sys.modules.get("numpy")
        self.pd: Any = sys.modules.get("pandas")

    def afford(self, count: int) -> None:
        if count > self.budget:
            raise _TooLarge

    def each(self, things: Iterable[object], depth: int) -> tuple[Value, ...]:
        return tuple(self.read(thing, depth + 1) for thing in things)

    def read(self, thing: Any, depth: int) -> Value:
        self.budget -= 1
        if self.budget < 0 or depth > MAX_DEPTH:
            raise _TooLarge
        cls = type(thing)
        if thing is None or cls is bool:
            return None if thing is None else bool(thing)
        if issubclass(cls, float):
            return float.__float__(thing)
        if issubclass(cls, int):
            if int.bit_length(thing) > MAX_BITS:
                raise _TooLarge
            return int.__int__(thing)
        if issubclass(cls, str):
            self.budget -= str.__len__(thing) // CHARACTERS_PER_ITEM
            self.afford(0)
            return str.encode(thing, errors="replace").decode()
        if thing is Ellipsis or thing is NotImplemented:
            return Node("placeholder")
        if self.np and issubclass(cls, self.np.ndarray | self.np.generic):
            return self.read_numpy(thing, depth)
        if self.pd and any(base.__module__.startswith("pandas") for base in cls.__mro__):
            return self.read_pandas(thing, depth)
        return self.read_builtin(thing, depth)

    def read_builtin(self, thing: Any, depth: int) -> Value:
        cls = type(thing)
        if issubclass(cls, dict):
            keys, items = self.each(dict.keys(thing), depth), self.each(dict.values(thing), depth)
            return Node("mapping", items, keys)
        for base in (*_ORDERED_VIEWS, *_SEQUENCES, set, frozenset):
            if issubclass(cls, base):
                self.afford(base.__len__(thing))
                kind: Kind = "set" if base in (set, frozenset) else "sequence"
                return Node(kind, self.each(base.__iter__(thing), depth), type=base.__name__)
        if cls in (decimal.Decimal, fractions.Fraction):
            whole = thing == thing and abs(thing) < 10**100 and thing == int(thing)
            return int(thing) if whole else float(thing)
        if issubclass(cls, complex):
            number = complex.__complex__(thing)
            return Node("special", (number.real, number.imag), type="complex") if number.imag else number.real
        if issubclass(cls, datetime.datetime):
            moment = thing.astimezone(datetime.UTC) if thing.tzinfo else thing
            text = datetime.datetime.isoformat(moment, " ")
            return Node("special", (text.removesuffix(" 00:00:00"),), type="date")
        if cls in (datetime.date, datetime.time):
            return Node("special", (thing.isoformat(),), type=cls.__name__)
        if issubclass(cls, datetime.timedelta):
            return Node("special", (datetime.timedelta.total_seconds(thing),), type="duration")
        if cls in (bytes, bytearray):
            return Node("special", self.each([thing.decode("latin-1")], depth), type="bytes")
        if cls in (pathlib.PosixPath, pathlib.WindowsPath):
            return self.read(thing.as_posix(), depth)
        return Node("function" if callable(thing) else "opaque", type=cls.__name__)

    def read_numpy(self, thing: Any, depth: int) -> Value:
        array = thing if type(thing) is self.np.ma.MaskedArray else self.np.asarray(thing)
        self.afford(max(array.size, *array.shape, 0))
        if array.dtype.kind in "mM":  # finer units would turn into bare integers
            array = array.astype(f"{array.dtype.kind}8[us]")
        elif array.dtype.kind in "fc":
            array = array.astype(float if array.dtype.kind == "f" else complex)
        value = self.read(array.tolist(), depth + 1)
        return Node("sequence", value.items, type="array") if array.ndim and isinstance(value, Node) else value

    def read_pandas(self, thing: Any, depth: int) -> Value:
        pd, cls = self.pd, type(thing)
        if thing is pd.NA or thing is pd.NaT:
            return None
        if cls in (pd.Interval, pd.Period):
            return re.sub(r"\.0\b", "", str(thing))  # (0, 3] is (0.0, 3.0]
        if issubclass(cls, pd.Index | pd.api.extensions.ExtensionArray):
            self.afford(len(thing))
            return Node("sequence", self.each(thing.tolist(), depth), type="array")
        if not issubclass(cls, pd.Series | pd.DataFrame):
            return self.read_builtin(thing, depth)
        is_table = issubclass(cls, pd.DataFrame)
        plain = pd.DataFrame(thing) if is_table else pd.Series(thing)
        self.afford(max(plain.size, len(plain)))
        labels, names = self.each(plain.index.tolist(), depth), self.each(plain.index.names, depth)
        if not is_table:
            if names == (None,) and str(plain.name) in ("count", "proportion"):
                names = ("",)  # from value_counts, whose labels mean something even without a name
            return Node("series", self.each(plain.tolist(), depth), labels, index_names=names)
        rows = tuple(Node("sequence", self.each(row, depth)) for row in plain.to_numpy(dtype=object).tolist())
        return Node("table", rows, labels, self.each(plain.columns.tolist(), depth), names)
