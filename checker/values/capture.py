"""The table of value readers: for each type that can be compared, the function that turns it into a Value.

A type is listed by name, as "numpy.ndarray", so no library is imported until one of its values is met.

Turns a Python object into a Value, through the table of readers.
"""

from collections.abc import Callable, Collection, Iterable

from checker.values import Node, Value
from checker.values import formulas as for_sympy
from checker.values import libraries as for_numpy
from checker.values import libraries as for_pandas
from checker.values import libraries as for_scipy
from checker.values import libraries as for_tables
from checker.values import readers as for_objects
from checker.values import readers as for_python
from checker.values.readers import Reader, TooLarge, read_unlisted, type_name

READERS: dict[str, Reader] = {
    **for_python.PYTHON_READERS,
    **for_objects.OBJECTS_READERS,
    **for_numpy.NUMPY_READERS,
    **for_pandas.PANDAS_READERS,
    **for_scipy.SCIPY_READERS,
    **for_sympy.READERS,
    **for_tables.TABLES_READERS,
}


MAX_ITEMS = 1_000_000
MAX_DEPTH = 32


def reader_for(cls: type) -> Reader:
    """The reader of the nearest base that has one."""
    for base in cls.__mro__:
        if reader := READERS.get(type_name(base)):
            return reader
    return read_unlisted


def capture(thing: object, max_items: int = MAX_ITEMS, choose_reader: Callable[[type], Reader] = reader_for) -> Value:
    """Never raises: an object that is too large, or that cannot be read, becomes a Value that says so."""
    try:
        return _Capture(max_items, choose_reader).read(thing)
    except (TooLarge, OverflowError, MemoryError):
        return Node("too_large")
    except (Exception, SystemExit):
        return Node("opaque", type=type(thing).__name__)


class _Capture:
    """The reading of one object. It counts items and levels, so that a huge or circular one ends it quickly."""

    def __init__(self, max_items: int, choose_reader: Callable[[type], Reader]) -> None:
        self._choose_reader = choose_reader
        self._items_left = max_items
        self._depth = 0
        self._readers: dict[type, Reader] = {}

    def read(self, thing: object) -> Value:
        self._items_left -= 1
        if self._items_left < 0 or self._depth > MAX_DEPTH:
            raise TooLarge
        cls = type(thing)
        if cls not in self._readers:
            self._readers[cls] = self._choose_reader(cls)
        return self._readers[cls](thing, self)

    def read_each(self, things: Iterable[object]) -> tuple[Value, ...]:
        self._depth += 1
        values = tuple(map(self.read, things))
        self._depth -= 1
        return values

    def read_apart(self, things: Collection[object]) -> tuple[Value, ...]:
        self._items_left += len(things)
        return self.read_each(things)

    def has_room(self, items: int) -> bool:
        return items <= self._items_left

    def require_room(self, items: int) -> None:
        if not self.has_room(items):
            raise TooLarge

    def spend(self, items: int) -> None:
        self.require_room(items)
        self._items_left -= items
