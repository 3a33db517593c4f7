"""Reads many items at once into buffers. Each function gives None where the items must be read one by one."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy

from checker.values import Items, Node, Value, is_a
from checker.values.buffers import Array, Column, Rows, is_in_calendar
from checker.values.buffers_in_json import MAX_CELLS, MAX_CHARACTERS, Form, count_characters
from checker.values.readers.protocol import Parts, TooLarge, type_name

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
