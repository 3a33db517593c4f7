"""Follows the variables that are asked for from cell to cell, to tell which cell changed each one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from checker.values import Value
from checker.values.capture import capture

MAX_ITEMS = 5000  # after each cell, only small values are worth copying


@dataclass(frozen=True)
class _Seen:
    object_id: int
    value: Value
    text: str  # the value as text, because a value with a NaN in it never equals itself


class Watcher:
    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = tuple(names)
        self._seen: dict[str, _Seen] = {}

    def follow_only(self, names: Iterable[str]) -> None:
        self._names = tuple(names)

    def changes(self, namespace: dict[str, Any], code: str) -> dict[str, Value]:
        """The new value of each watched name that the cell with this code has set or altered."""
        mentioned = [namespace[word] for word in set(re.findall(r"\w+", code)) if word in namespace]
        changed = {}
        for name in self._names:
            if name in namespace and self._look_at(name, namespace[name], mentioned):
                changed[name] = self._seen[name].value
        return changed

    def _look_at(self, name: str, thing: object, mentioned: list[object]) -> bool:
        """Returns whether it has changed since the last look."""
        before = self._seen.get(name)
        if before and before.object_id == id(thing) and not _may_have_altered(thing, mentioned):
            return False
        value = capture(thing, MAX_ITEMS)
        self._seen[name] = now = _Seen(id(thing), value, repr(value))
        return before is None or (before.object_id, before.text) != (now.object_id, now.text)


def _may_have_altered(thing: object, mentioned: list[object]) -> bool:
    """A cell can reach an object by any name for it, or through code that the student wrote."""
    return any(other is thing or _is_students_code(other) for other in mentioned)


def _is_students_code(thing: object) -> bool:
    if type(thing).__name__ == "function":
        return thing.__module__ == "__main__"
    return type(thing).__module__ == "__main__"
