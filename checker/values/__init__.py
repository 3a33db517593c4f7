"""Values as plain data. Nothing else ever leaves a kernel, so nothing that comes from one can run."""

import math
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, TypeGuard

Kind = Literal[
    "sequence", "set", "mapping", "series", "table",
    "special",  # a date, duration, complex number, bytes or member of an enum, in parts
    "object",  # an instance of a class, by its fields
    "formula",  # a symbolic expression, by its values at fixed points
    "placeholder", "too_large", "function", "opaque",
]  # fmt: skip
_LABELLED = ("mapping", "series", "table", "object")


@dataclass(frozen=True)
class Node:
    """Any value but None, a truth value, a real number or text, which stand for themselves.

    Stored marks hold a fingerprint of a Node's repr, so a new field needs `repr=False`.
    """

    kind: Kind
    items: "tuple[Value, ...]" = ()  # in a table, each is a row
    labels: "tuple[Value, ...]" = ()  # a mapping's keys, or the index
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
            is_a(row, "sequence") and len(row.items) == len(self.columns) for row in self.items
        ):
            raise ValueError("each row needs one item for each column")


Value: TypeAlias = bool | int | float | str | Node | None


def is_a(value: Value, *kinds: Kind) -> TypeGuard[Node]:
    return isinstance(value, Node) and value.kind in kinds


def is_number(value: Value) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and value == value


def is_missing(value: Value) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def leaves(value: Value) -> list[Value]:
    """The innermost values, in order."""
    if is_a(value, "sequence", "set", "mapping", "series", "table", "object"):
        return [leaf for item in value.items for leaf in leaves(item)]
    return [value]


def rows_of(table: Node) -> list[tuple[Value, ...]]:
    """The items of each row of a table or a nested list."""
    return [row.items for row in table.items if is_a(row, "sequence")]
