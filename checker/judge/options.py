"""How closely two values must agree."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from checker.records.finding import Finding
from checker.values import Value

Strictness = Literal["labels", "column_order", "types"]


@dataclass(frozen=True)
class Options:
    absolute_tolerance: float = 0
    relative_tolerance: float = 0
    decimals: int | None = None
    any_order: bool = False
    strict: tuple[Strictness, ...] = ()  # the leniencies that are turned off

    @cached_property
    def for_items(self) -> "Options":
        """The options one level down: `any_order` holds only for the outermost items."""
        return replace(self, any_order=False)


# The comparison of a structure is handed this function, to compare the values inside it.
Compare = Callable[[Value, Value, Options], Finding | None]
