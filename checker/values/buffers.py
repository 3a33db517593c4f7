"""The items of a large value, in NumPy's arrays. Only a large value makes anything import this."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy

from checker.values import Buffered, Node, Value, is_missing
from checker.values.buffers_in_json import Form
from checker.values.readers.for_python import read_moment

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
