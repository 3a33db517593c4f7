"""How each kind of object gets its earlier content back, in place. undo.py decides which objects do."""

import sys
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Any

_UNSET = object()


def attribute(holder: object, name: str) -> object:
    try:
        return vars(holder)[name] if isinstance(holder, type) else object.__getattribute__(holder, name)
    except (AttributeError, KeyError, ValueError):  # the last is from the cell of a closure
        return _UNSET


def restore_attribute(holder: object, name: str, value: object) -> None:
    if attribute(holder, name) is value:
        return
    base: Any = type if isinstance(holder, type) else object  # the student's own __setattr__ must not run
    if value is _UNSET:
        base.__delattr__(holder, name)
    else:
        base.__setattr__(holder, name, value)


def _base_of(mapping: dict[Any, Any]) -> Any:
    """Its methods are used in place of the student's own."""
    return OrderedDict if isinstance(mapping, OrderedDict) else dict


def items_of(mapping: dict[Any, Any]) -> dict[Any, Any]:
    return dict(_base_of(mapping).items(mapping))


def restore_items(mapping: dict[Any, Any], saved: dict[Any, Any]) -> None:
    """Item by item, since this may be the namespace of code that is running."""
    base = _base_of(mapping)
    for key in items_of(mapping).keys() - saved.keys():
        base.__delitem__(mapping, key)
    is_in_order = list(items_of(mapping)) == list(saved)
    for key, item in saved.items():
        if not is_in_order and base.__contains__(mapping, key):
            base.__delitem__(mapping, key)
        base.__setitem__(mapping, key, item)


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
        frame.attrs = saved.attrs


def _empty_cache_again(function: Any, size_before: int) -> None:
    if size_before == 0:
        function.cache_clear()


def close_figures_except(numbers: list[int]) -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in set(pyplot.get_fignums()) - set(numbers):
            pyplot.close(number)


# By the name of a library's class: how to get an object's state, and how to put it back.
LIBRARY_STATE: dict[str, tuple[Callable[[Any], Any], Callable[[Any, Any], object]]] = {
    "ndarray": (lambda array: array.copy(), _restore_array),
    "NDFrame": (lambda frame: frame.copy(), _restore_frame),
    "array": (lambda array: array[:], lambda array, saved: array.__setitem__(slice(None), saved)),
    "_lru_cache_wrapper": (lambda function: function.cache_info().currsize, _empty_cache_again),
    "Random": (lambda rng: rng.getstate(), lambda rng, state: rng.setstate(state)),
    "RandomState": (lambda rng: rng.get_state(), lambda rng, state: rng.set_state(state)),
    "BitGenerator": (lambda bits: bits.state, lambda bits, state: setattr(bits, "state", state)),
}
