"""Imports what notebooks will want, before any of them runs."""

import contextlib
import gc
import importlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping


@contextlib.contextmanager
def for_good() -> Iterator[None]:
    """For work that makes many objects and no garbage."""
    gc.disable()
    yield
    gc.freeze()  # later collections pass these objects by; in a fork, they would copy every page
    gc.enable()


def load(modules: Iterable[str]) -> list[str]:
    """Imports the modules, and returns the extra parts among all that this loaded.

    An extra part is a submodule that a notebook must import by name: `import matplotlib` gives no `matplotlib.pyplot`.
    """
    before = set(sys.modules)
    for module in modules:
        with contextlib.suppress(Exception):  # some can be loaded only by their package
            importlib.import_module(module)
    places = {name: place for place, name in enumerate(sys.modules)}
    new = [name for name in places if name not in before and "." in name and "._" not in name]
    return [name for name in new if not _came_with_a_package(name, places) and not _comes_on_first_use(name)]


def _came_with_a_package(module: str, places: Mapping[str, int]) -> bool:
    """A module moves to the end of `sys.modules` when it has loaded, so a package follows the parts that it brings."""
    packages = (module[:dot] for dot, letter in enumerate(module) if letter == ".")
    return any(places.get(package, 0) > places[module] for package in packages)


def _comes_on_first_use(module: str) -> bool:
    """Whether its package imports it when code first names it, as NumPy does for `numpy.random`."""
    package, _, part = module.rpartition(".")
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        return sys.modules[package].__getattr__(part) is sys.modules[module]
    return False
