"""Replaces a function of the standard library with one of ours."""

import functools
import importlib
import os
import pkgutil
from collections.abc import Callable
from typing import Any

Wrapper = Callable[..., Any]  # it is given the original function, and then the call's arguments


def replace_function(module: str, name: str, wrapper: Wrapper) -> "Replacement":
    holder = importlib.import_module(module)
    replacement = Replacement(f"{module}:{name}", getattr(holder, name), wrapper)
    setattr(holder, name, replacement)
    return replacement


class Replacement:
    """Like a built-in function, it can be sent to a worker process, and does not turn into a method in a class."""

    def __init__(self, full_name: str, original: Callable[..., Any], wrapper: Wrapper) -> None:
        functools.update_wrapper(self, original)
        self._full_name, self._original, self._wrapper = full_name, original, wrapper
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if original in supported:
                supported.add(self)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._wrapper(self._original, *args, **kwargs)

    def __reduce__(self) -> tuple[Callable[[str], object], tuple[str]]:
        return pkgutil.resolve_name, (self._full_name,)
