"""Imports what notebooks will want, before any of them runs."""

import contextlib
import gc
import importlib
from collections.abc import Iterable, Iterator


@contextlib.contextmanager
def for_good() -> Iterator[None]:
    """For work that makes many objects and no garbage."""
    gc.disable()
    yield
    gc.freeze()  # later collections pass these objects by; in a fork, they would copy every page
    gc.enable()


def load(modules: Iterable[str]) -> None:
    for module in modules:
        with contextlib.suppress(Exception):  # some can be loaded only by their package
            importlib.import_module(module)
