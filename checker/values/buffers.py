"""Keeps the items of a large value in NumPy's arrays, and reads many items at once into those.

Import this only where a value turns out to be large, so that a small one never waits for NumPy to load.
"""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy

from checker.values import Buffered, BufferForm, Items, Node, TooLarge, Value, is_missing
from checker.values.capture import Parts, read_moment, type_name

Array = numpy.ndarray[Any, Any]

MIN_LENGTH = 50  # a shorter buffer saves nothing
MAX_CELLS = 2_000_000
MAX_CHARACTERS = 100_000_000  # in all cells together, so that one long text cannot stand for a million

DTYPES: dict[BufferForm, str] = {"float": "<f8", "int": "<i8", "bool": "?", "date": "<M8[us]", "coded": "<i4"}
_FORMS: dict[str, BufferForm] = {"f": "float", "i": "int", "u": "int", "b": "bool", "M": "date"}  # by the kind of dtype
_NUMBERS = {"builtins.float": "f8", "builtins.int": "i8", "builtins.bool": "?"}
_NUMBERS |= {"numpy.float64": "f8", "numpy.int64": "i8"}
_MAY_HAVE_A_ZONE = {"datetime.datetime", "datetime.time", "pandas.Timestamp"}
_MAY_BE_CODED = {
    *_NUMBERS, *_MAY_HAVE_A_ZONE, "builtins.str", "builtins.NoneType", "pandas.NAType", "pandas.NaTType",
    "datetime.date", "datetime.timedelta", "pandas.Timedelta", "pandas.Interval", "pandas.Period",
}  # fmt: skip


class Column(Buffered):
    """Items of one type. If they are coded, the array holds positions in `values`, which may be of any plain type."""

    def __init__(self, form: BufferForm, array: Array, values: tuple[Value, ...] = ()) -> None:
        self.form, self.values = form, values
        self.array = numpy.ascontiguousarray(array, DTYPES[form])

    @property
    def width(self) -> None:
        return None

    @property
    def columns(self) -> tuple[Self]:
        return (self,)

    def take(self, positions: Sequence[int] | Array) -> Self:
        return type(self)(self.form, self.array[_as_array(positions)], self.values)

    def as_tuple(self) -> tuple[Value, ...]:
        plain = self.array.tolist()
        if self.form == "coded":
            return tuple(map(self.values.__getitem__, plain))
        return tuple(moment and read_moment(moment) for moment in plain) if self.form == "date" else tuple(plain)

    @cached_property
    def one_of_each_sort(self) -> list[Value]:
        """Enough items to tell whether any is of some type, is missing or is infinite."""
        if self.form == "coded":
            return [self.values[code] for code in numpy.flatnonzero(numpy.bincount(self.array)).tolist()]
        if self.form in ("int", "bool"):
            return list(self[:1])
        sorts = (numpy.isfinite(self.array), numpy.isnan(self.array), numpy.isinf(self.array))
        return [self[int(is_of_sort.argmax())] for is_of_sort in sorts if is_of_sort.any()]

    def count_characters(self) -> int:
        if self.form != "coded":
            return 0
        lengths = [len(value if isinstance(value, str) else repr(value)) for value in self.values]
        return int(numpy.array(lengths, "i8")[self.array].sum())

    def missing(self) -> Array:
        """True for each item that is a missing value."""
        if self.form == "coded":
            return numpy.array(list(map(is_missing, self.values)), bool).take(self.array)
        return numpy.asarray(numpy.isnan(self.array))

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.array.tobytes() + ascii(self.values).encode()).hexdigest()

    def __repr__(self) -> str:
        return f"Column({self.form}, {self._digest})"


class Rows(Buffered):
    """Each item is a sequence of the given type, with one item from each column."""

    def __init__(self, columns: Sequence[Column], row_type: str = "") -> None:
        self._columns, self.row_type = tuple(columns), row_type

    @property
    def width(self) -> int:
        return len(self._columns)

    @property
    def columns(self) -> tuple[Column, ...]:
        return self._columns

    def take(self, positions: Sequence[int] | Array) -> Self:
        chosen = _as_array(positions)
        return type(self)([column.take(chosen) for column in self._columns], self.row_type)

    def as_tuple(self) -> tuple[Value, ...]:
        rows = zip(*(column.as_tuple() for column in self._columns), strict=True)
        return tuple(Node("sequence", row, type=self.row_type) for row in rows)

    def __repr__(self) -> str:
        return f"Rows({self.row_type!r}, {self._columns})"


def _as_array(positions: Sequence[int] | Array) -> Array:
    if isinstance(positions, range):
        return numpy.arange(positions.start, positions.stop, positions.step)
    return numpy.asarray(positions, numpy.intp)


def is_in_calendar(moments: Array) -> bool:
    """Whether Python has a date for each."""
    too_early, too_late = moments < numpy.datetime64("0001-01-01"), moments >= numpy.datetime64("10000-01-01")
    return not (too_early | too_late).any()


def is_too_large(columns: Sequence[Column]) -> bool:
    return sum(map(len, columns)) > MAX_CELLS or sum(map(Column.count_characters, columns)) > MAX_CHARACTERS


# Reading. Each function gives None where the items must be read one by one.


def read_column(things: Any, parts: Parts) -> Items | None:
    """The items of a list, a flat array or a column of pandas."""
    return _counted(_column(things, parts), parts)


def read_rows(columns: Iterable[Any], parts: Parts, row_type: str = "") -> Items | None:
    """The rows of a table with these columns."""
    return _counted(_rows(columns, parts, row_type), parts)


def read_array(array: Array, parts: Parts) -> Items | None:
    """The items of an array of any number of dimensions."""
    if array.ndim == 1:
        return read_column(array, parts)
    if array.ndim == 2 and len(array) >= array.shape[1]:
        return read_rows(array.T, parts, "list")
    if array[0].size < MIN_LENGTH or array.dtype.kind not in "fib":
        return None
    inner = [read_array(part, parts) or parts.read_each(part.tolist()) for part in array]
    return tuple(Node("sequence", items, type="list") for items in inner)


def read_index(index: Any, parts: Parts) -> Items | None:
    """The labels of a pandas index. They do not count toward the limit, as they are no more than what they label."""
    if type(index).__name__ == "MultiIndex":
        return _rows(map(index.get_level_values, range(index.nlevels)), parts, "tuple")
    return _column(index, parts)


def row_numbers(count: int) -> Column:
    return Column("int", numpy.arange(count))


def _counted(items: Buffered | None, parts: Parts) -> Items | None:
    if items is not None:
        parts.spend(len(items) * len(items.columns))
    return items


def _rows(columns: Iterable[Any], parts: Parts, row_type: str) -> Rows | None:
    buffered = []
    for things in columns:
        column = _column(things, parts) if len(things) >= MIN_LENGTH else None
        if column is None:
            return None
        buffered.append(column)
    if is_too_large(buffered):
        raise TooLarge
    return Rows(buffered, row_type)


def _column(things: Any, parts: Parts) -> Column | None:
    if isinstance(things, list):
        return _column_of_list(things, parts)
    if isinstance(things, numpy.ndarray):
        return _column_of_array(things, parts)
    if isinstance(things.dtype, numpy.dtype) and things.dtype.kind in _FORMS:
        return _column_of_array(things.to_numpy(), parts)
    if type(things.dtype).__name__ == "StringDtype":
        codes, texts = things.factorize(use_na_sentinel=False)
        return _coded(codes, texts.tolist(), parts)
    return _column_of_list(things.to_numpy(dtype=object).tolist(), parts)


def _column_of_array(array: Array, parts: Parts) -> Column | None:
    form = _FORMS.get(array.dtype.kind)
    if form is None or array.dtype == numpy.uint64:
        return _column_of_list(array.tolist(), parts)
    column = Column(form, array.copy())  # the notebook may go on to change its own
    return column if form != "date" or is_in_calendar(column.array) else None


def _column_of_list(things: Sequence[object], parts: Parts) -> Column | None:
    types = {type_name(cls) for cls in set(map(type, things))}
    if not types <= _MAY_BE_CODED or len(types & _NUMBERS.keys()) > 1:  # 1, 1.0 and True would get one code
        return None
    if len(types) == 1 and (dtype := _NUMBERS.get(min(types))):
        try:
            return _column_of_array(numpy.array(things, dtype), parts)
        except OverflowError:
            return None
    keys = list(map(_with_offset, things)) if types & _MAY_HAVE_A_ZONE else things
    distinct = dict(zip(keys, things, strict=True))
    codes = {key: code for code, key in enumerate(distinct)}
    return _coded(numpy.fromiter(map(codes.__getitem__, keys), "i4", len(keys)), distinct.values(), parts)


def _with_offset(thing: Any) -> object:
    """Tells apart the two half past twos of a night when clocks go back, which Python takes to be equal."""
    return (thing, thing.utcoffset()) if getattr(thing, "tzinfo", None) else thing


def _coded(codes: Array, distinct: Collection[object], parts: Parts) -> Column | None:
    values = parts.read_uncounted(distinct)
    if any(isinstance(value, Node) and value.kind != "special" for value in values):
        return None
    column = Column("coded", codes, values)
    if column.count_characters() > MAX_CHARACTERS:
        raise TooLarge
    return column
