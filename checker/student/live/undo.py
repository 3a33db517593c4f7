"""Undoes what the calls of a live check did to the student's objects, so that checking twice is like checking once.

The calls run on the real objects. Before them, the content of everything that they can reach is noted, and
afterwards it is put back in place. Files, and the objects of most libraries, are not restored.

How each kind of object gets its earlier content back, in place. undo.py decides which objects do.

An iterator cannot be wound back, so the calls of a live check get a stand-in for it.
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
from typing import Any, NamedTuple

from checker.kernel.question import Question
from checker.notebooks.names import used_names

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


@contextlib.contextmanager
def undoing(namespace: dict[str, Any], questions: Sequence[Question], cells: Iterable[str]) -> Iterator[None]:
    """`cells` is the code that the notebook has run."""
    calls = [question.code for question in questions if question.is_call]
    if not calls:
        yield
        return
    snapshot = _Snapshot(StandIns(may_split_generators=not any(map(_TALKS_TO_GENERATOR.search, (*calls, *cells)))))
    snapshot.take(namespace, {name for code in calls for name in used_names(code)})
    try:
        yield
    finally:
        snapshot.restore()


class _Snapshot:
    def __init__(self, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        self._restorers: list[Callable[[], object]] = []
        self._seen: dict[int, object] = {}  # the objects are held, so that no id is used twice
        self._seen_names: set[tuple[int, str]] = set()
        self._pending: list[object] = []

    def take(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        self._note_library_state()
        self._note_globals(namespace, names)
        while self._pending:
            thing = self._pending.pop()
            if type(thing) not in _UNCHANGEABLE and self._is_new(thing):
                self._note_content(thing)
                self._note_library_object(thing)
                self._note_code(thing)

    def restore(self) -> None:
        for restorer in self._restorers:
            with contextlib.suppress(Exception):  # one object that resists must not keep the others changed
                restorer()
        self._stand_ins.give_back()

    def _is_new(self, thing: object) -> bool:
        is_new = id(thing) not in self._seen
        self._seen[id(thing)] = thing
        return is_new

    def _note_library_state(self) -> None:
        self._pending.append(random.random.__self__)  # type: ignore[attr-defined]
        if numpy_random := sys.modules.get("numpy.random"):
            state = numpy_random.get_state()
            self._restorers.append(lambda: numpy_random.set_state(state))
        pyplot = sys.modules.get("matplotlib.pyplot")
        figures = pyplot.get_fignums() if pyplot else []
        self._restorers.append(lambda: close_figures_except(figures))

    def _note_globals(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        """Any global may be rebound, but only the objects under these names are looked into."""
        if self._is_new(namespace):
            self._note_items(namespace)
        for name in names:
            if name in namespace and (id(namespace), name) not in self._seen_names:
                self._seen_names.add((id(namespace), name))
                self._pending.append(namespace[name])
                self._stand_ins.replace(namespace[name], partial(namespace.__setitem__, name))

    def _note_items(self, mapping: dict[Any, Any]) -> None:
        saved = items_of(mapping)
        self._restorers.append(lambda: restore_items(mapping, saved))

    def _note_content(self, thing: Any) -> None:
        if isinstance(thing, dict):
            self._note_items(thing)
            for key, item in list(dict.items(thing)):
                self._pending.append(item)
                self._stand_ins.replace(item, partial(dict.__setitem__, thing, key))
        elif isinstance(thing, list | set | deque | bytearray):
            saved = list(thing)
            self._restorers.append(lambda: restore_collection(thing, saved))
            self._pending += saved
        elif isinstance(thing, tuple | frozenset):
            self._pending += thing

    def _note_library_object(self, thing: Any) -> None:
        kinds = {base.__name__ for base in type(thing).__mro__ if not _is_students(base.__module__)}
        for kind in kinds & LIBRARY_STATE.keys():
            get_state, set_state = LIBRARY_STATE[kind]
            with contextlib.suppress(NotImplementedError):  # SystemRandom has no state
                state = get_state(thing)
                self._restorers.append(partial(set_state, thing, state))
        if kinds & {"BaseEstimator", "SimpleNamespace", "UserList", "UserDict", "Queue"}:
            self._pending.append(vars(thing))

    def _note_code(self, thing: Any) -> None:
        """Follows the student's own functions, classes, objects and modules."""
        if isinstance(thing, types.MethodType | types.BuiltinMethodType):
            self._pending += [thing.__self__, getattr(thing, "__func__", None)]
        elif isinstance(thing, types.FunctionType):
            self._note_function(thing)
        elif isinstance(thing, types.ModuleType):
            self._note_module(thing)
        elif isinstance(thing, type):
            self._note_class(thing)
        elif _is_students(type(thing).__module__):
            self._note_instance(thing)
        else:  # wrappers such as property, staticmethod, lru_cache and partial
            self._pending += [getattr(thing, part, None) for part in _WRAPPED_PARTS.get(type(thing).__name__, ())]

    def _note_module(self, module: types.ModuleType) -> None:
        if _is_students(module.__name__):
            self._note_globals(vars(module), [name for name in vars(module) if not name.startswith("__")])

    def _note_class(self, cls: type) -> None:
        if _is_students(cls.__module__):
            self._note_attributes(cls, list(vars(cls)))
            self._pending += cls.__bases__

    def _note_function(self, function: types.FunctionType) -> None:
        if not _is_students(function.__module__):
            return
        self._note_globals(function.__globals__, _names_in(function.__code__))
        self._pending += [function.__defaults__, function.__kwdefaults__, vars(function)]
        for cell in function.__closure__ or ():
            self._note_attributes(cell, ["cell_contents"])

    def _note_instance(self, instance: object) -> None:
        cls = type(instance)
        self._pending += [cls, vars(instance) if cls.__dictoffset__ else None]
        members = (member for base in cls.__mro__ for member in vars(base).values())
        self._note_attributes(instance, [m.__name__ for m in members if isinstance(m, types.MemberDescriptorType)])

    def _note_attributes(self, holder: object, names: Iterable[str]) -> None:
        for name in names:
            value = attribute(holder, name)
            self._restorers.append(partial(restore_attribute, holder, name, value))
            self._pending.append(value)
            self._stand_ins.replace(value, partial(setattr, holder, name))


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
