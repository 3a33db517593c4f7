"""How each kind of object gets its earlier content back, in place. undo.py decides which objects do."""

import sys
from collections import deque
from collections.abc import Callable
from typing import Any


def attribute(holder: object, name: str) -> object:
    return vars(holder)[name] if isinstance(holder, type) else getattr(holder, name)


def restore_attribute(holder: object, name: str, value: object) -> None:
    if attribute(holder, name) is not value:
        setattr(holder, name, value)


def restore_items(mapping: dict[Any, Any], saved: dict[Any, Any]) -> None:
    """Item by item, since this may be the namespace of code that is running."""
    for key in mapping.keys() - saved.keys():
        del mapping[key]
    is_in_order = list(mapping) == list(saved)
    for key, item in saved.items():
        if not is_in_order:
            mapping.pop(key, None)
        mapping[key] = item


def restore_collection(collection: Any, saved: list[Any]) -> None:
    base: Any = next(base for base in (list, set, deque, bytearray) if isinstance(collection, base))
    base.clear(collection)
    (base.update if base is set else base.extend)(collection, saved)


def _restore_array(array: Any, saved: Any) -> None:
    if array.shape != saved.shape:
        array.resize(saved.shape, refcheck=False)
    array[...] = saved


def _restore_frame(frame: Any, saved: Any) -> None:
    if not frame.equals(saved) or frame.index.names != saved.index.names:
        frame.__init__(saved)


def close_figures_except(numbers: list[int]) -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in set(pyplot.get_fignums()) - set(numbers):
            pyplot.close(number)


# By the name of a library's class: how to get an object's state, and how to put it back.
LIBRARY_STATE: dict[str, tuple[Callable[[Any], Any], Callable[[Any, Any], object]]] = {
    "ndarray": (lambda array: array.copy(), _restore_array),
    "NDFrame": (lambda frame: frame.copy(), _restore_frame),
    "Random": (lambda rng: rng.getstate(), lambda rng, state: rng.setstate(state)),
    "RandomState": (lambda rng: rng.get_state(), lambda rng, state: rng.set_state(state)),
    "BitGenerator": (lambda bits: bits.state, lambda bits, state: setattr(bits, "state", state)),
}
