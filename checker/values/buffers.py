"""The items of a large value, in NumPy's arrays. Only a large value makes anything import this.

Buffers as JSON. A kernel can send anything, so nothing is believed: the types are ours, and each size is checked.

Reads many items at once into buffers. Each function gives None where the items must be read one by one.
"""

import contextlib
import hashlib
import zlib
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy

from checker.values import HOLDING_ITEMS, Buffered, Items, Node, Value, is_a, is_missing
from checker.values.buffers_in_json import MAX_CELLS, MAX_CHARACTERS, Form, count_characters
from checker.values.readers import Parts, TooLarge, read_moment, type_name

Array = numpy.ndarray[Any, Any]
DTYPES: dict[Form, str] = {"float": "<f8", "int": "<i8", "bool": "?", "date": "<M8[us]", "coded": "<i4"}
_AT_A_TIME = 1024  # items are made only as they are asked for, since most loops end early


class _InArrays(Buffered):
    @property
    @abstractmethod
    def columns(self) -> "tuple[Column, ...]": ...

    def __len__(self) -> int:
        return len(self.columns[0].array)

    def __iter__(self) -> Iterator[Value]:
        for start in range(0, len(self), _AT_A_TIME):
            yield from self[start : start + _AT_A_TIME].as_tuple()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple | _InArrays) or len(other) != len(self):
            return False
        is_identical = isinstance(other, _InArrays) and repr(self) == repr(other)  # it holds a digest of the bytes
        return is_identical or all(mine == theirs for mine, theirs in zip(self, other, strict=True))

    def __hash__(self) -> int:
        """Unlike an equal tuple's, which would take a look at every item. So a set may miss a match with a tuple."""
        return len(self)


class Column(_InArrays):
    """Items of one type. If they are coded, the array holds positions in `values`, which may be of any plain type."""

    def __init__(self, form: Form, array: Array, values: tuple[Value, ...] = ()) -> None:
        self.form, self.values = form, values
        self.array = numpy.ascontiguousarray(array, DTYPES[form])

    @property
    def width(self) -> None:
        return None

    @property
    def columns(self) -> tuple[Self]:
        return (self,)

    def take(self, positions: Sequence[int] | Array) -> Self:
        return type(self)(self.form, self.array[as_array(positions)], self.values)

    def as_tuple(self) -> tuple[Value, ...]:
        plain = self.array.tolist()
        if self.form == "coded":
            return tuple(map(self.values.__getitem__, plain))
        return tuple(moment and read_moment(moment) for moment in plain) if self.form == "date" else tuple(plain)

    def sorts_of_leaves(self) -> list[Value]:
        return self._sorts

    @cached_property
    def _sorts(self) -> list[Value]:
        if self.form == "coded":
            return [self.values[code] for code in numpy.flatnonzero(numpy.bincount(self.array)).tolist()]
        if self.form in ("int", "bool"):
            return list(self[:1])
        sorts = (numpy.isfinite(self.array), numpy.isnan(self.array), numpy.isinf(self.array))
        return [self[int(is_of_sort.argmax())] for is_of_sort in sorts if is_of_sort.any()]

    def missing(self) -> Array:
        if self.form == "coded":
            return numpy.array(list(map(is_missing, self.values)), bool).take(self.array)
        return numpy.asarray(numpy.isnan(self.array))

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.array.tobytes() + ascii(self.values).encode()).hexdigest()

    def __repr__(self) -> str:
        """Stored marks hold a fingerprint of this."""
        return f"Column({self.form}, {self._digest})"


class Rows(_InArrays):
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
        chosen = as_array(positions)
        return type(self)([column.take(chosen) for column in self._columns], self.row_type)

    def as_tuple(self) -> tuple[Value, ...]:
        rows = zip(*(column.as_tuple() for column in self._columns), strict=True)
        return tuple(Node("sequence", row, type=self.row_type) for row in rows)

    def sorts_of_leaves(self) -> list[Value]:
        return [leaf for column in self._columns for leaf in column.sorts_of_leaves()]

    def __repr__(self) -> str:
        return f"Rows({self.row_type!r}, {self._columns})"


def as_array(positions: Sequence[int] | Array) -> Array:
    if isinstance(positions, range):
        return numpy.arange(positions.start, positions.stop, positions.step)
    return numpy.asarray(positions, numpy.intp)


def columns_of(items: Buffered) -> tuple[Column, ...]:
    assert isinstance(items, _InArrays)
    return items.columns


def is_in_calendar(moments: Array) -> bool:
    """Whether Python has a date for each."""
    too_early, too_late = moments < numpy.datetime64("0001-01-01"), moments >= numpy.datetime64("10000-01-01")
    return not (too_early | too_late).any()


MIN_LENGTH = 50  # a shorter buffer saves nothing
_FORMS: dict[str, Form] = {"f": "float", "i": "int", "u": "int", "b": "bool", "M": "date"}  # by the kind of dtype
_NUMBERS = {"builtins.float": "f8", "builtins.int": "i8", "builtins.bool": "?"}
_NUMBERS |= {"numpy.float64": "f8", "numpy.int64": "i8"}
_MAY_HAVE_A_ZONE = {"datetime.datetime", "datetime.time", "pandas.Timestamp"}
_MAY_BE_CODED = {
    *_NUMBERS, *_MAY_HAVE_A_ZONE, "builtins.str", "builtins.NoneType", "pandas.NAType", "pandas.NaTType",
    "datetime.date", "datetime.timedelta", "pandas.Timedelta", "pandas.Interval", "pandas.Period",
}  # fmt: skip


def read_array(array: Array, parts: Parts) -> Items | None:
    """The items of an array of any number of dimensions."""
    if array.ndim == 1:
        return _counted(_column_of_array(array, parts), parts)
    if array.ndim == 2 and len(array) >= array.shape[1]:
        return _counted(_rows([_column_of_array(column, parts) for column in array.T], "list"), parts)
    if array[0].size < MIN_LENGTH or array.dtype.kind not in "fib":
        return None
    inner = [read_array(part, parts) or parts.read_each(part.tolist()) for part in array]
    return tuple(Node("sequence", items, type="list") for items in inner)


def read_list(things: Sequence[object], parts: Parts) -> Items | None:
    return _counted(_column_of_list(things, parts), parts)


def read_pandas_column(column: Any, parts: Parts) -> Items | None:
    return _counted(_column_of_pandas(column, parts), parts)


def read_pandas_index(index: Any, parts: Parts) -> Items | None:
    """It does not count toward the limit, as it is no longer than what it labels."""
    if index.nlevels == 1 and type(index).__name__ != "MultiIndex":
        return _column_of_pandas(index, parts)
    return _rows([_column_of_pandas(index.get_level_values(n), parts) for n in range(index.nlevels)], "tuple")


def read_pandas_rows(table: Any, parts: Parts) -> Items | None:
    if len(table) < MIN_LENGTH:
        return None
    return _counted(_rows([_column_of_pandas(column, parts) for _, column in table.items()], ""), parts)


def read_rows(columns: Sequence[Sequence[object]], parts: Parts) -> Items | None:
    return _counted(_rows([_column_of_list(column, parts) for column in columns], ""), parts)


def row_numbers(count: int) -> Column:
    return Column("int", numpy.arange(count))


def _counted(items: Column | Rows | None, parts: Parts) -> Items | None:
    if items is not None:
        parts.spend(len(items) * len(items.columns))
    return items


def _rows(columns: Sequence[Column | None], row_type: str) -> Rows | None:
    whole = [column for column in columns if column is not None]
    if not whole or len(whole) < len(columns) or len(whole[0]) < MIN_LENGTH:
        return None
    if sum(map(len, whole)) > MAX_CELLS or sum(map(count_characters, whole)) > MAX_CHARACTERS:
        raise TooLarge
    return Rows(whole, row_type)


def _column_of_pandas(column: Any, parts: Parts) -> Column | None:
    if isinstance(column.dtype, numpy.dtype) and column.dtype.kind in _FORMS:
        return _column_of_array(column.to_numpy(), parts)
    if type(column.dtype).__name__ == "StringDtype":
        codes, texts = column.factorize(use_na_sentinel=False)
        return _coded(codes, texts.tolist(), parts)
    return _column_of_list(column.to_numpy(dtype=object).tolist(), parts)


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
    """Python takes the two half past twos of a night when clocks go back to be equal, and we do not."""
    return (thing, thing.utcoffset()) if getattr(thing, "tzinfo", None) else thing


def _coded(codes: Array, distinct: Collection[object], parts: Parts) -> Column | None:
    values = parts.read_apart(distinct)
    if not all(map(_is_plain, values)):
        return None
    column = Column("coded", codes, values)
    if count_characters(column) > MAX_CHARACTERS:
        raise TooLarge
    return column


def _is_plain(value: Value) -> bool:
    return not isinstance(value, Node) or is_a(value, "special")


_LARGEST = 1e100
_WEIGHTS = numpy.arange(1, 98) / 97
_A_DAY = numpy.timedelta64(1, "D")
_NEAR_MOST_DATES = numpy.datetime64("2020-01-01", "us")


def sums_of(items: Sequence[Value]) -> Node:
    """The count of the leaves, their sum, the sum of their sizes, and a sum that depends on their order."""
    numbers = _as_numbers(items)
    in_order = numbers @ numpy.resize(_WEIGHTS, len(numbers))
    return Node("sequence", (len(numbers), float(numbers.sum()), float(abs(numbers).sum()), float(in_order)))


def _as_numbers(items: Sequence[Value]) -> Array:
    if isinstance(items, Column):
        return _numbers_in(items)
    if isinstance(items, Buffered):
        return numpy.column_stack(list(map(_numbers_in, columns_of(items)))).ravel()
    if not any(map(_holds_items, items)):
        return numpy.array(list(map(_as_number, items)), float)
    parts = (item.items if isinstance(item, Node) and _holds_items(item) else [item] for item in items)
    return numpy.concatenate(list(map(_as_numbers, parts)))


def _holds_items(item: Value) -> bool:
    return is_a(item, *HOLDING_ITEMS)


def _numbers_in(column: Column) -> Array:
    if column.form == "coded":
        return numpy.array(list(map(_as_number, column.values)), float).take(column.array)
    numbers = (column.array - _NEAR_MOST_DATES) / _A_DAY if column.form == "date" else column.array.astype(float)
    return numpy.where(numpy.isnan(numbers), _as_number(None), numbers.clip(-_LARGEST, _LARGEST))


def _as_number(item: Value) -> float:
    if isinstance(item, int | float) and not is_missing(item):
        return max(-_LARGEST, min(item, _LARGEST))
    if is_a(item, "special") and item.type == "date":
        with contextlib.suppress(ValueError, IndexError):
            moment = numpy.datetime64(str(item.items[0]).partition("+")[0], "us")
            return float((moment - _NEAR_MOST_DATES) / _A_DAY)
    text = "missing" if is_missing(item) else repr(item.items if isinstance(item, Node) else item)
    return zlib.crc32(text.encode(errors="replace")) / 2**25
