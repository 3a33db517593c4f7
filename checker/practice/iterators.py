"""An iterator cannot be wound back, so the calls of a live check get a stand-in for it."""

import copy
import itertools
import types
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class _Pair(NamedTuple):
    for_calls: Iterator[Any]
    for_student: Iterator[Any]


class StandIns:
    def __init__(self, may_split_generators: bool) -> None:
        """A generator cannot be copied. It can be split into two that give its items, but these cannot `send`."""
        self._may_split_generators = may_split_generators
        self._pairs: dict[int, _Pair | None] = {}  # by the id of an iterator, which may have several names
        self._places: list[tuple[Callable[[Any], None], _Pair]] = []

    def replace(self, thing: Any, put: Callable[[Any], None]) -> None:
        """If it is one of Python's own iterators, `put` is called to set a stand-in in its place."""
        if type(thing).__module__ not in ("builtins", "itertools") or not issubclass(type(thing), Iterator):
            return
        if id(thing) not in self._pairs:
            self._pairs[id(thing)] = self._pair_for(thing)
        if pair := self._pairs[id(thing)]:
            put(pair.for_calls)
            self._places.append((put, pair))

    def give_back(self) -> None:
        for put, pair in self._places:
            put(pair.for_student)

    def _pair_for(self, iterator: Iterator[Any]) -> _Pair | None:
        if isinstance(iterator, types.GeneratorType):
            if not self._may_split_generators:
                return None
            return _Pair(*((item for item in half) for half in itertools.tee(iterator)))
        try:
            with warnings.catch_warnings(action="ignore"):  # copying is deprecated for those of itertools
                return _Pair(copy.deepcopy(iterator), iterator)
        except TypeError:
            return None
