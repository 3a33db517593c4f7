"""Sends the paths that Python's file functions get through `Paths`. pandas, NumPy and pathlib all end in these."""

import bz2
import functools
import importlib
import io
import os
import pkgutil
import sys
import tarfile
import threading
import tokenize
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import wrapt

from checker.kernel.surroundings.paths import Paths

Wrapper = Callable[..., Any]  # it is given the original function, and then the call's arguments


Purpose = Callable[[Paths, str], str]  # the method of Paths that suits what is done with a path, such as to_read

# By the name of a function in `os`: the purpose of each of its leading arguments.
_OS_FUNCTIONS: dict[str, tuple[Purpose, ...]] = {
    **dict.fromkeys(("stat", "listxattr", "getxattr"), (Paths.to_examine,)),
    **dict.fromkeys(("listdir", "scandir"), (Paths.to_list,)),
    **dict.fromkeys(("remove", "unlink", "rmdir"), (Paths.to_remove,)),
    **dict.fromkeys(("chmod", "utime", "setxattr", "truncate"), (Paths.to_alter,)),
    **dict.fromkeys(("rename", "replace"), (Paths.to_move, Paths.to_write)),
    "lstat": (Paths.to_examine_link,),
    "mkdir": (Paths.to_make_folder,),
    "chdir": (Paths.to_enter,),
}
_PATH_KEYWORDS = ("file", "path", "database")


class FileHooks:
    """Wraps `open` and the functions of `os`. The hooks idle while there are no `paths`."""

    def __init__(self) -> None:
        self.paths: Paths | None = None
        self._thread = threading.local()

    def install(self) -> None:
        """Call this before any library is loaded, as some keep a function for later."""
        hooked_open = replace_function("builtins", "open", self._open)
        io.open = bz2._builtin_open = tarfile.bltn_open = tokenize._builtin_open = hooked_open  # type: ignore[attr-defined]
        replace_function("os", "open", self._os_open)
        replace_function("sqlite3", "connect", self._connect)
        for name, purposes in _OS_FUNCTIONS.items():
            if hasattr(os, name):
                replace_function("os", name, partial(self._call, purposes))
        for module, name in (("os", "access"), ("os.path", "exists"), ("os.path", "isfile"), ("os.path", "isdir")):
            replace_function(module, name, self._ask_whether)
        if hasattr(sys.modules.get("_winapi"), "CopyFile2"):  # on Windows, shutil.copy2 opens no file itself
            replace_function("_winapi", "CopyFile2", partial(self._call, (Paths.to_read, Paths.to_write)))
        wrapt.register_post_import_hook(_let_pandas_write_anywhere, "pandas.io.common")

    def redirect(self, argument: object, purpose: Purpose) -> object:
        """The real path to use for this purpose. A descriptor, or a path that needs no change, comes back as it is."""
        if self.paths is None or getattr(self._thread, "is_deciding", False):  # Paths itself uses the real functions
            return argument
        if not isinstance(argument, str | os.PathLike):
            return argument
        asked = real = os.fsdecode(argument)
        self._thread.is_deciding = True
        try:
            places = self.paths.box.places
            if not self.paths.box.is_left_alone(asked):
                real = purpose(self.paths, asked)
            elif purpose is Paths.to_read and places.is_importable(asked) and not places.is_system(asked):
                # A file on PYTHONPATH has no version, so a saved run must know of it.
                self.paths.files_read_outside.add(asked)
        finally:
            self._thread.is_deciding = False
        return argument if real == asked else real

    def _call(self, purposes: Sequence[Purpose], function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if any(name.endswith("dir_fd") and descriptor is not None for name, descriptor in kwargs.items()):
            return function(*args, **kwargs)
        paths = [self.redirect(path, purpose) for path, purpose in zip(args, purposes, strict=False)]
        kwargs |= {name: self.redirect(kwargs[name], purposes[0]) for name in _PATH_KEYWORDS if name in kwargs}
        return function(*paths, *args[len(paths) :], **kwargs)

    def _open(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        mode = str(args[1] if len(args) > 1 else kwargs.get("mode", "r"))
        by_letter = {"w": Paths.to_write, "x": Paths.to_write, "a": Paths.to_append, "+": Paths.to_update}
        purpose = next((purpose for letter, purpose in by_letter.items() if letter in mode), Paths.to_read)
        return self._call([purpose], function, *args, **kwargs)

    def _os_open(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        flags = args[1] if len(args) > 1 else kwargs.get("flags", 0)
        by_flags = {
            os.O_TRUNC | os.O_EXCL: Paths.to_write,
            os.O_CREAT: Paths.to_append,
            os.O_WRONLY | os.O_RDWR: Paths.to_update,
        }
        purpose = next((purpose for bits, purpose in by_flags.items() if flags & bits), Paths.to_read)
        return self._call([purpose], function, *args, **kwargs)

    def _connect(self, function: Callable[..., Any], /, database: object, *args: Any, **kwargs: Any) -> Any:
        if isinstance(database, str) and database.startswith("file:"):
            path, mark, options = database.removeprefix("file:").partition("?")
            database = f"file:{self.redirect(path, Paths.to_mention)}{mark}{options}"
        elif database != ":memory:":
            database = self.redirect(database, Paths.to_append)
        return function(database, *args, **kwargs)

    def _ask_whether(self, function: Callable[..., bool], /, *args: Any, **kwargs: Any) -> bool:
        try:
            return bool(self._call([Paths.to_examine], function, *args, **kwargs))
        except OSError:
            return False


def _let_pandas_write_anywhere(module: Any) -> None:
    """Keeps pandas from refusing a folder that does not exist, since opening the file will make the folder."""
    module.check_parent_directory = lambda path: None


def replace_function(module: str, name: str, wrapper: Wrapper) -> "Replacement":
    """Replaces a function of the standard library with one that calls the wrapper, and returns the new one."""
    holder = importlib.import_module(module)
    replacement = Replacement(f"{module}:{name}", getattr(holder, name), wrapper)
    setattr(holder, name, replacement)
    return replacement


class Replacement:
    """A wrapped function. Like a built-in one, it can be sent to a worker process, and is no method in a class."""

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
