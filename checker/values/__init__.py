"""Values as plain data. Nothing else ever leaves a kernel, so nothing that comes from one can run.

None, truth values, real numbers and text stand for themselves. Anything else is a Node: `[1, "a"]` is
`Node("sequence", (1, "a"), type="list")`. Keys and results store the JSON of a Value, so its fields cannot change.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypeGuard, overload

if TYPE_CHECKING:
    from checker.values.buffers import Column

Kind = Literal[
    "sequence", "set", "mapping", "series", "table",
    "special",  # a date, duration, complex number, bytes or member of an enum, in parts
    "object",  # an instance of a class, by its fields
    "formula",  # a symbolic expression, by its values at fixed points
    "placeholder", "too_large", "function", "opaque",
]  # fmt: skip
_LABELLED: tuple[Kind, ...] = ("mapping", "series", "table", "object")
HOLDING_ITEMS: tuple[Kind, ...] = ("sequence", "set", *_LABELLED)

MAX_UNBUFFERED = 5000  # a value with more items is worth keeping in buffers
BufferForm = Literal["float", "int", "bool", "date", "coded"]
_READ_AT_A_TIME = 1024  # items are made from a buffer only as they are asked for, since most loops end early


class TooLarge(Exception):
    """The value is past a limit of size or depth."""


class Buffered(Sequence["Value"]):
    """The items of a large value, in NumPy's arrays. They read as a tuple of them would. See buffers.py."""

    @property
    @abstractmethod
    def columns(self) -> "tuple[Column, ...]": ...

    @property
    @abstractmethod
    def width(self) -> int | None:
        """How many items each row has, or None if the items are no rows."""

    @abstractmethod
    def take(self, positions: Sequence[int]) -> Self: ...

    @abstractmethod
    def as_tuple(self) -> "tuple[Value, ...]": ...

    def __len__(self) -> int:
        return len(self.columns[0].array)

    @overload
    def __getitem__(self, where: int) -> "Value": ...
    @overload
    def __getitem__(self, where: slice) -> Self: ...
    def __getitem__(self, where: int | slice) -> "Value | Self":
        positions = range(len(self))[where]
        return self.take([positions]).as_tuple()[0] if isinstance(positions, int) else self.take(positions)

    def __iter__(self) -> "Iterator[Value]":
        for start in range(0, len(self), _READ_AT_A_TIME):
            yield from self[start : start + _READ_AT_A_TIME].as_tuple()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple | Buffered) or len(other) != len(self):
            return False
        is_identical = isinstance(other, Buffered) and repr(self) == repr(other)  # it holds a digest of the bytes
        return is_identical or all(mine == theirs for mine, theirs in zip(self, other, strict=True))

    def __hash__(self) -> int:
        # An equal tuple's hash would take a look at every item. So a set may miss a match with a tuple.
        return len(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, *arguments: object) -> Any:
        from checker.values.buffers_in_json import schema

        return schema()


@dataclass(frozen=True)
class Node:
    """Any value but None, a truth value, a real number or text."""

    kind: Kind
    items: "tuple[Value, ...] | Buffered" = ()  # in a table, each is a row
    labels: "tuple[Value, ...] | Buffered" = ()  # a mapping's keys, or the index
    columns: "tuple[Value, ...]" = ()
    index_names: "tuple[Value, ...]" = ()
    type: str = ""
    fields: "tuple[Value, ...]" = field(default=(), repr=False)  # the names of a named tuple's items

    def __post_init__(self) -> None:
        # A kernel can send anything, and comparisons rely on these rules.
        if len(self.labels) != (len(self.items) if self.kind in _LABELLED else 0):
            raise ValueError("each item needs one label")
        if self.fields and len(self.fields) != len(self.items):
            raise ValueError("each item needs one field")
        if self.kind == "table" and not all(
            is_a(row, "sequence") and len(row.items) == len(self.columns) for row in sorts_of_items(self.items)
        ):
            raise ValueError("each row needs one item for each column")


Value: TypeAlias = bool | int | float | str | Node | None
Items: TypeAlias = tuple[Value, ...] | Buffered


def is_a(value: Value, *kinds: Kind) -> TypeGuard[Node]:
    return isinstance(value, Node) and value.kind in kinds


def is_number(value: Value) -> TypeGuard[int | float]:
    """Whether it is a real number. A truth value and NaN are not."""
    return isinstance(value, int | float) and not isinstance(value, bool) and value == value


def is_missing(value: Value) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def leaves(value: Value) -> list[Value]:
    """The innermost values, in order."""
    return list(each_leaf(value))


def each_leaf(value: Value) -> Iterator[Value]:
    if not is_a(value, *HOLDING_ITEMS):
        yield value
    elif isinstance(value.items, Buffered) and value.items.width is None:
        yield from value.items
    else:
        for item in value.items:
            yield from each_leaf(item)


def count_leaves(value: Value) -> int:
    if not is_a(value, *HOLDING_ITEMS):
        return 1
    if isinstance(value.items, Buffered):
        return len(value.items) * (value.items.width or 1)
    return sum(map(count_leaves, value.items))


def sorts_of_leaves(value: Value) -> list[Value]:
    """Enough of its leaves to tell whether any is of some type, is missing or is infinite, without reading all."""
    if not is_a(value, *HOLDING_ITEMS):
        return [value]
    if isinstance(value.items, Buffered):
        return [leaf for column in value.items.columns for leaf in column.one_of_each_sort]
    return [leaf for item in value.items for leaf in sorts_of_leaves(item)]


def sorts_of_items(items: Sequence[Value]) -> Sequence[Value]:
    """The same for items, which may be rows. Of rows in buffers it gives one, as all have the same type and length."""
    if not isinstance(items, Buffered):
        return items
    return items.columns[0].one_of_each_sort if items.width is None else items[:1]


def items_at(items: Items, positions: Sequence[int]) -> Items:
    return items.take(positions) if isinstance(items, Buffered) else tuple(items[position] for position in positions)


def column_of(table: Node, position: int) -> Items:
    if isinstance(table.items, Buffered):
        return table.items.columns[position]
    return tuple(row[position] for row in rows_of(table))


def rows_of(table: Node) -> list[Items]:
    """The items of each row of a table or a nested list."""
    return [row.items for row in table.items if is_a(row, "sequence")]
