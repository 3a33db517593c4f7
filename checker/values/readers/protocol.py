"""What a value reader is, and what it may use."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, Protocol

from checker.values import Value


class TooLarge(Exception):
    """The value is past a limit of size or depth."""


class Parts(Protocol):
    """Reads the parts of a value, within the limits."""

    def read(self, thing: object) -> Value: ...

    def read_each(self, things: Iterable[object]) -> tuple[Value, ...]: ...

    def read_apart(self, things: Collection[object]) -> tuple[Value, ...]:
        """For the values that a buffer's codes stand for. The codes are counted, so these count only if large."""

    def has_room(self, items: int) -> bool: ...

    def require_room(self, items: int) -> None:
        """Call this before making a copy of so many items."""

    def spend(self, items: int) -> None:
        """Count a large leaf, such as a long text, as so many items."""


Reader = Callable[[Any, Parts], Value]


def type_name(cls: type) -> str:
    """The package and the name, as "pandas.Series". Libraries often move a type from one module to another."""
    return f"{str(cls.__module__).partition('.')[0]}.{cls.__name__}"
