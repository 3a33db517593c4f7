"""Loaded by every Python in the sandbox, so that ordinary work does without what is closed there.

/dev/shm is shared by all notebooks and so stays closed. Semaphores, which multiprocessing and joblib
need, live in the notebook's own temporary folder instead.
"""

import _multiprocessing
import _posixsubprocess
import contextlib
import ctypes
import errno
import functools
import mmap
import os
import pathlib
import shutil
import sys
import tempfile
from typing import Any

_native: Any = _multiprocessing
_NativeLock = _native.SemLock
_SIZE = 64


def _file(name: str) -> pathlib.Path:
    return pathlib.Path(tempfile.gettempdir(), "sem." + name.lstrip("/"))


class SemLock(_NativeLock):  # type: ignore[misc,valid-type]
    name: str | None = None

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        with _file(name).open("xb") as file:
            file.write(bytes(_SIZE))
        lock = cls._rebuild(0, kind, maxvalue, name)
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(lock.handle), 1, value)
        if unlink:
            _file(name).unlink()
            lock.name = None
        return lock

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> Any:
        with _file(name).open("r+b") as file:
            memory = ctypes.c_char.from_buffer(mmap.mmap(file.fileno(), _SIZE))
        lock = super()._rebuild(ctypes.addressof(memory), kind, maxvalue, None)
        lock.memory, lock.name = memory, name
        return lock


def _touch(path: pathlib.Path, mode: int = 0o666, exist_ok: bool = True) -> None:
    """pathlib takes a successful `utime` as proof that the file exists; here `utime` always succeeds."""
    if not (exist_ok and path.exists()):
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_EXCL, mode))


def _truncate(path: Any, length: int, _real: Any = os.truncate) -> None:
    """Before its version 3, Landlock cannot limit this call to a folder, so only an open file may be shortened."""
    if isinstance(path, int):
        _real(path, length)
        return
    with pathlib.Path(os.fsdecode(path)).open("r+b") as file:
        file.truncate(length)


def _rename(source: Any, target: Any, _real: Any = os.rename, **folders: Any) -> None:
    """Version 1 of Landlock lets nothing move to another folder, so it is copied there."""
    try:
        _real(source, target, **folders)
    except OSError as error:
        if error.errno != errno.EXDEV or folders:
            raise
        old, new = pathlib.Path(os.fsdecode(source)), pathlib.Path(os.fsdecode(target))
        if old.is_dir() and not old.is_symlink():
            if new.exists():
                new.rmdir()  # which fails unless it is an empty folder, as a real move does
            shutil.copytree(old, new, symlinks=True)
            shutil.rmtree(old)
        else:
            shutil.copyfile(old, new, follow_symlinks=False)
            old.unlink()


def _until_not_interrupted(function: Any, /, *args: Any) -> Any:
    """Makes a call that waits for the server's consent. A signal ends that wait before the call has done anything."""
    while True:
        with contextlib.suppress(InterruptedError):
            return function(*args)


for _module, _name in [(os, "fork"), (os, "kill"), (os, "killpg"), (_posixsubprocess, "fork_exec")]:
    setattr(_module, _name, functools.partial(_until_not_interrupted, getattr(_module, _name)))
if os.environ.get("CHECK_LANDLOCK") in ("1", "2"):
    os.truncate = _truncate
if os.environ.get("CHECK_LANDLOCK") == "1":
    os.rename = os.replace = _rename  # type: ignore[assignment]
_native.SemLock = SemLock
_native.sem_unlink = lambda name: _file(name).unlink()
pathlib.Path.touch = _touch  # type: ignore[method-assign,assignment]
if os.environ.get("CHECK_CONFINED"):
    sys.modules["psutil"] = None  # type: ignore[assignment]  # joblib's workers would ask it to read /proc
