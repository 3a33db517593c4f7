"""The changes that comparing and diagnosing make to a value, made to whole columns at once."""

from collections.abc import Callable, Sequence

import numpy

from checker.values import Buffered, Value
from checker.values.buffers import Column, Rows, columns_of


def selected(rows: Buffered, positions: Sequence[int]) -> Buffered:
    return Rows([columns_of(rows)[position] for position in positions])


def side_by_side(labels: Buffered, rows: Buffered) -> Buffered:
    return Rows([*columns_of(labels), *columns_of(rows)])


def mapped(items: Buffered, change: Callable[[Value], Value], change_column: Callable[[Column], Column]) -> Buffered:
    """The two functions make the same change. The first is for coded columns, and the second for the others."""
    columns = [
        Column("coded", c.array, tuple(map(change, c.values))) if c.form == "coded" else change_column(c)
        for c in columns_of(items)
    ]
    return Rows(columns, items.row_type) if isinstance(items, Rows) else columns[0]


def with_zero_for_missing(column: Column) -> Column:
    return Column("float", numpy.where(column.missing(), 0, column.array)) if column.form == "float" else column


def with_day_for_month(column: Column) -> Column:
    if column.form != "date":
        return column
    moments = numpy.where(column.missing(), numpy.datetime64("2000-01-01"), column.array)
    years, months, days = (moments.astype(f"M8[{unit}]") for unit in "YMD")
    month, day = (months - years).astype(int), (days - months).astype(int)  # each counted from 0
    exchanged = (years.astype("M8[M]") + day).astype("M8[D]") + month + (moments - days)
    return Column("date", numpy.where((day < 12) & ~column.missing(), exchanged, column.array))
