"""Sends the paths that Python's file functions get through `Paths`. pandas, NumPy and pathlib all end in these."""

import builtins
import bz2
import contextlib
import functools
import io
import os
import sqlite3
import sys
import tarfile
import threading
import tokenize
from collections.abc import Callable, Iterator
from typing import Any

import wrapt

from checker.guest.surroundings.paths import Paths

Purpose = Callable[[Paths, str], str]  # the method of Paths that suits what is to be done with a path, such as to_read

# By the name of a function in `os`: the purpose of each of its leading arguments.
_OS_FUNCTIONS: dict[str, tuple[Purpose, ...]] = {
    **dict.fromkeys(("stat", "listxattr", "getxattr"), (Paths.to_examine,)),
    **dict.fromkeys(("listdir", "scandir"), (Paths.to_list,)),
    **dict.fromkeys(("remove", "unlink", "rmdir", "chmod", "utime", "setxattr", "truncate"), (Paths.to_change,)),
    **dict.fromkeys(("rename", "replace"), (Paths.to_change, Paths.to_write)),
    "lstat": (Paths.to_examine_link,),
    "mkdir": (Paths.to_make_folder,),
    "chdir": (Paths.to_enter,),
}
_PATH_KEYWORDS = ("file", "path", "database")


class FileHooks:
    """Install these before any library is loaded, as some keep a function for later. They idle without `paths`."""

    def __init__(self) -> None:
        self.paths: Paths | None = None
        self._thread = threading.local()

    def install(self) -> None:
        hooked_open = _Hooked(self, builtins.open, _purpose_of_open)
        builtins.open = io.open = hooked_open
        bz2._builtin_open = tarfile.bltn_open = tokenize._builtin_open = hooked_open  # type: ignore[attr-defined]
        os.open = _Hooked(self, os.open, _purpose_of_os_open)
        sqlite3.connect = sqlite3.dbapi2.connect = _Hooked(self, sqlite3.connect, _always(Paths.to_connect))
        for name, purposes in _OS_FUNCTIONS.items():
            if hasattr(os, name):
                setattr(os, name, _Hooked(self, getattr(os, name), _always(*purposes)))
        for module, name in ((os, "access"), (os.path, "exists"), (os.path, "isfile"), (os.path, "isdir")):
            setattr(
                module,
                name,
                _false_if_absent(_Hooked(self, getattr(module, name), _always(Paths.to_examine))),
            )
        winapi: Any = sys.modules.get("_winapi")
        if hasattr(winapi, "CopyFile2"):  # on Windows, shutil.copy2 opens no file itself
            winapi.CopyFile2 = _Hooked(self, winapi.CopyFile2, _always(Paths.to_read, Paths.to_write))
        wrapt.register_post_import_hook(_let_pandas_write_anywhere, "pandas.io.common")

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For our own use of files, in this thread."""
        before, self._thread.is_paused = self.is_paused, True
        try:
            yield
        finally:
            self._thread.is_paused = before

    @property
    def is_paused(self) -> bool:
        return getattr(self._thread, "is_paused", False)

    def redirect(self, argument: object, purpose: Purpose) -> object:
        """A file descriptor, or a path that needs no change, is passed on as it came."""
        if self.paths is None or not isinstance(argument, str | os.PathLike):
            return argument
        asked = os.fsdecode(argument)
        with self.paused():
            real = purpose(self.paths, asked)
        return argument if real == asked else real


class _Hooked:
    """Like the built-in function that it wraps, and unlike a Python function, it does not turn into a method."""

    def __init__(self, hooks: FileHooks, function: Callable[..., Any], purposes: Callable[..., tuple[Purpose, ...]]):
        self._hooks, self._function, self._purposes = hooks, function, purposes
        functools.update_wrapper(self, function)
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if function in supported:
                supported.add(self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        hooks = self._hooks
        is_relative_to_descriptor = any(name.endswith("dir_fd") and fd is not None for name, fd in kwargs.items())
        if hooks.paths is None or hooks.is_paused or is_relative_to_descriptor:
            return self._function(*args, **kwargs)
        purposes = self._purposes(*args, **kwargs)
        paths = [hooks.redirect(path, purpose) for path, purpose in zip(args, purposes, strict=False)]
        kwargs |= {name: hooks.redirect(kwargs[name], purposes[0]) for name in _PATH_KEYWORDS if name in kwargs}
        return self._function(*paths, *args[len(paths) :], **kwargs)

    def __reduce__(self) -> str:
        return str(self._function.__name__)


def _always(*purposes: Purpose) -> Callable[..., tuple[Purpose, ...]]:
    """For a function whose leading arguments have these purposes, whatever its other arguments are."""
    return lambda *args, **kwargs: purposes


def _purpose_of_open(file: object = None, mode: object = "r", *args: object, **kwargs: object) -> tuple[Purpose]:
    letters = set(str(mode))
    if letters & set("wx"):
        return (Paths.to_write,)
    return (Paths.to_update,) if letters & set("a+") else (Paths.to_read,)


def _purpose_of_os_open(path: object = None, flags: int = 0, *args: object, **kwargs: object) -> tuple[Purpose]:
    if flags & (os.O_TRUNC | os.O_EXCL):
        return (Paths.to_write,)
    return (Paths.to_update,) if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT) else (Paths.to_read,)


def _false_if_absent(function: Callable[..., bool]) -> Callable[..., bool]:
    @functools.wraps(function)
    def answer(*args: Any, **kwargs: Any) -> bool:
        try:
            return function(*args, **kwargs)
        except OSError:
            return False

    return answer


def _let_pandas_write_anywhere(module: Any) -> None:
    """pandas refuses a folder that does not exist before it opens the file, and opening it would make the folder."""
    module.check_parent_directory = lambda path: None
