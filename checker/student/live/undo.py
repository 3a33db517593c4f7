"""Undoes what the calls of a live check did to the student's objects, so that checking twice is like checking once.

The calls run on the real objects. Before them, the content of everything that they can reach is noted, and
afterwards it is put back in place. Files, and the objects of most libraries, are not restored.
"""

import contextlib
import copy
import itertools
import random
import re
import sys
import sysconfig
import types
import warnings
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from checker.kernel.question import Question
from checker.notebooks.names import used_names

_UNSET = object()
_UNCHANGEABLE = (int, float, complex, str, bytes, bool, types.NoneType)
_TALKS_TO_GENERATOR = re.compile(r"\.(send|throw)\(|\.gi_")
_LIBRARY_FOLDERS = ("site-packages", "dist-packages", sysconfig.get_path("stdlib"))
# By the name of a class that wraps other objects: the attributes that hold them.
_WRAPPED_PARTS = {
    "Generator": ("bit_generator",),
    "property": ("fget", "fset"),
    "staticmethod": ("__func__",),
    "classmethod": ("__func__",),
    "_lru_cache_wrapper": ("__wrapped__",),
    "partial": ("func", "args", "keywords"),
}

_TwoIterators = tuple[Iterator[Any], Iterator[Any]]  # with the same items: one for the calls, and one for the student


@contextlib.contextmanager
def undoing(namespace: dict[str, Any], questions: Sequence[Question], cells: Iterable[str]) -> Iterator[None]:
    """On leaving, puts back whatever the questions' calls can reach. `cells` is the code that the notebook has run."""
    calls = [question.code for question in questions if question.is_call]
    if not calls:
        yield
        return
    snapshot = _Snapshot(may_split_generators=not any(map(_TALKS_TO_GENERATOR.search, (*calls, *cells))))
    snapshot.take(namespace, {name for code in calls for name in used_names(code)})
    try:
        yield
    finally:
        snapshot.restore()


class _Snapshot:
    """Walks from some names to every object behind them, and notes how to give each its content back."""

    def __init__(self, may_split_generators: bool) -> None:
        self._may_split_generators = may_split_generators
        self._restorers: list[Callable[[], object]] = []
        self._pending: list[object] = []
        self._seen: dict[int, object] = {}  # the objects are held, so that no id is used twice
        self._seen_names: set[tuple[int, str]] = set()
        self._iterators: dict[int, _TwoIterators | None] = {}  # by the id of an iterator, which may have several names
        self._giving_back: list[Callable[[], object]] = []  # the student's iterators

    def take(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        self._pending.append(random.random.__self__)  # type: ignore[attr-defined]
        if numpy_random := sys.modules.get("numpy.random"):
            self._restorers.append(partial(numpy_random.set_state, numpy_random.get_state()))
        pyplot = sys.modules.get("matplotlib.pyplot")
        self._restorers.append(partial(_close_figures_except, pyplot.get_fignums() if pyplot else []))

        self._note_globals(namespace, names)
        while self._pending:
            thing = self._pending.pop()
            if type(thing) not in _UNCHANGEABLE and self._is_new(thing):
                self._note_items(thing)
                self._note_library_object(thing)
                self._note_code(thing)

    def restore(self) -> None:
        for restorer in (*self._restorers, *self._giving_back):
            with contextlib.suppress(Exception):  # one object that resists must not keep the others changed
                restorer()

    def _is_new(self, thing: object) -> bool:
        is_new = id(thing) not in self._seen
        self._seen[id(thing)] = thing
        return is_new

    def _note_globals(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        """Any global may be rebound, but only the objects under these names are looked into."""
        if self._is_new(namespace):
            self._restorers.append(partial(_restore_items, namespace, _items_of(namespace)))
        for name in names:
            if name in namespace and (id(namespace), name) not in self._seen_names:
                self._seen_names.add((id(namespace), name))
                self._follow(namespace[name], partial(namespace.__setitem__, name))

    def _note_items(self, thing: Any) -> None:
        if isinstance(thing, dict):
            saved = _items_of(thing)
            self._restorers.append(partial(_restore_items, thing, saved))
            for key, item in saved.items():
                self._follow(item, partial(dict.__setitem__, thing, key))
        elif isinstance(thing, list | set | deque | bytearray):
            items = list(thing)
            self._restorers.append(partial(_restore_collection, thing, items))
            self._pending += items
        elif isinstance(thing, tuple | frozenset):
            self._pending += thing

    def _note_library_object(self, thing: Any) -> None:
        kinds = {base.__name__ for base in type(thing).__mro__ if not _is_students(base.__module__)}
        for kind in kinds & _LIBRARY_STATE.keys():
            get_state, set_state = _LIBRARY_STATE[kind]
            with contextlib.suppress(NotImplementedError):  # SystemRandom has no state
                state = get_state(thing)
                self._restorers.append(partial(set_state, thing, state))
        if kinds & {"BaseEstimator", "SimpleNamespace", "UserList", "UserDict", "Queue"}:
            self._pending.append(vars(thing))

    def _note_code(self, thing: Any) -> None:
        """Follows the student's own functions, modules, classes and objects."""
        if isinstance(thing, types.MethodType | types.BuiltinMethodType):
            self._pending += [thing.__self__, getattr(thing, "__func__", None)]
        elif isinstance(thing, types.FunctionType) and _is_students(thing.__module__):
            self._note_globals(thing.__globals__, _names_in(thing.__code__))
            self._pending += [thing.__defaults__, thing.__kwdefaults__, vars(thing)]
            for cell in thing.__closure__ or ():
                self._note_attributes(cell, ["cell_contents"])
        elif isinstance(thing, types.ModuleType) and _is_students(thing.__name__):
            self._note_globals(vars(thing), [name for name in vars(thing) if not name.startswith("__")])
        elif isinstance(thing, type) and _is_students(thing.__module__):
            self._note_attributes(thing, list(vars(thing)))
            self._pending += thing.__bases__
        elif _is_students(type(thing).__module__):
            cls = type(thing)
            self._pending += [cls, vars(thing) if cls.__dictoffset__ else None]
            members = (member for base in cls.__mro__ for member in vars(base).values())
            slots = [member.__name__ for member in members if isinstance(member, types.MemberDescriptorType)]
            self._note_attributes(thing, slots)
        else:
            self._pending += [getattr(thing, part, None) for part in _WRAPPED_PARTS.get(type(thing).__name__, ())]

    def _note_attributes(self, holder: object, names: Iterable[str]) -> None:
        for name in names:
            value = _attribute(holder, name)
            self._restorers.append(partial(_restore_attribute, holder, name, value))
            self._follow(value, partial(setattr, holder, name))

    def _follow(self, thing: Any, put: Callable[[Any], None]) -> None:
        """Goes on to the thing. An iterator cannot be wound back, so `put` sets a copy in its place for the calls."""
        self._pending.append(thing)
        if type(thing).__module__ not in ("builtins", "itertools") or not issubclass(type(thing), Iterator):
            return
        if id(thing) not in self._iterators:
            self._iterators[id(thing)] = _two_of(thing, self._may_split_generators)
        if two := self._iterators[id(thing)]:
            for_calls, for_student = two
            put(for_calls)
            self._giving_back.append(partial(put, for_student))


def _two_of(iterator: Iterator[Any], may_split_generators: bool) -> _TwoIterators | None:
    """Copies an iterator. A generator can only be split into two that give its items, and these cannot `send`."""
    if isinstance(iterator, types.GeneratorType):
        if not may_split_generators:
            return None
        first, second = itertools.tee(iterator)
        return (item for item in first), (item for item in second)
    try:
        with warnings.catch_warnings(action="ignore"):  # copying is deprecated for those of itertools
            return copy.deepcopy(iterator), iterator
    except TypeError:
        return None


def _is_students(module_name: str | None) -> bool:
    """Whether the module is the notebook, or a file beside it."""
    if module_name == "__main__":
        return True
    file = getattr(sys.modules.get(module_name or ""), "__file__", None)
    return bool(file) and not any(folder in str(file) for folder in _LIBRARY_FOLDERS)


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


# How each kind of object gets its earlier content back, in place.


def _attribute(holder: object, name: str) -> object:
    try:
        return vars(holder)[name] if isinstance(holder, type) else object.__getattribute__(holder, name)
    except (AttributeError, KeyError, ValueError):  # the last is from the cell of a closure
        return _UNSET


def _restore_attribute(holder: object, name: str, value: object) -> None:
    if _attribute(holder, name) is value:
        return
    base: Any = type if isinstance(holder, type) else object  # the student's own __setattr__ must not run
    if value is _UNSET:
        base.__delattr__(holder, name)
    else:
        base.__setattr__(holder, name, value)


def _base_of(mapping: dict[Any, Any]) -> Any:
    """The class whose methods to use, so that none of the student's own runs."""
    return OrderedDict if isinstance(mapping, OrderedDict) else dict


def _items_of(mapping: dict[Any, Any]) -> dict[Any, Any]:
    return dict(_base_of(mapping).items(mapping))


def _restore_items(mapping: dict[Any, Any], saved: dict[Any, Any]) -> None:
    """Puts the saved items back one by one, since this may be the namespace of code that is running."""
    base = _base_of(mapping)
    for key in _items_of(mapping).keys() - saved.keys():
        base.__delitem__(mapping, key)
    is_in_order = list(_items_of(mapping)) == list(saved)
    for key, item in saved.items():
        if not is_in_order and base.__contains__(mapping, key):
            base.__delitem__(mapping, key)
        base.__setitem__(mapping, key, item)


def _restore_collection(collection: Any, saved: list[Any]) -> None:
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


def _close_figures_except(numbers: list[int]) -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in set(pyplot.get_fignums()) - set(numbers):
            pyplot.close(number)


# By the name of a library's class: how to get an object's state, and how to put it back.
_LIBRARY_STATE: dict[str, tuple[Callable[[Any], Any], Callable[[Any, Any], object]]] = {
    "ndarray": (lambda array: array.copy(), _restore_array),
    "NDFrame": (lambda frame: frame.copy(), _restore_frame),
    "array": (lambda array: array[:], lambda array, saved: array.__setitem__(slice(None), saved)),
    "_lru_cache_wrapper": (lambda function: function.cache_info().currsize, _empty_cache_again),
    "Random": (lambda rng: rng.getstate(), lambda rng, state: rng.setstate(state)),
    "RandomState": (lambda rng: rng.get_state(), lambda rng, state: rng.set_state(state)),
    "BitGenerator": (lambda bits: bits.state, lambda bits, state: setattr(bits, "state", state)),
}
