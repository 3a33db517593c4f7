"""Makes something only once, though several threads ask for it."""

import functools
import threading
from collections.abc import Callable, Hashable
from typing import TypeVar

_Key = TypeVar("_Key", bound=Hashable)
_Made = TypeVar("_Made")


def once_for_each(make: Callable[[_Key], _Made]) -> Callable[[_Key], _Made]:
    """Like `functools.cache`, but a thread waits for a value that another is making."""
    cached = functools.cache(make)
    locks: dict[_Key, threading.Lock] = {}

    def made(key: _Key) -> _Made:
        with locks.setdefault(key, threading.Lock()):
            return cached(key)

    return made
