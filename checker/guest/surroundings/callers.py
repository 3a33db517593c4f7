"""Tells who is asking about a path, by looking at the code that is running."""

import sys
from collections.abc import Iterator
from types import FrameType
from typing import Literal

# These only pass a question on for the code that called them.
_GO_BETWEENS = ("checker.", "genericpath", "posixpath", "ntpath", "pathlib")
_SEARCHES = ("glob", "rglob", "select_from", "_select_from", "walk")
_FILE_ERRORS = {"FileNotFoundError", "NotADirectoryError", "OSError", "IOError"}


def who_is_asking(work: str) -> Literal["student", "reader", "library"]:
    """A reader is NumPy on its way to opening the file. Other libraries ask in order to copy, unpack or search."""
    for frame in _frames():
        module = str(frame.f_globals.get("__name__"))
        if not module.startswith(_GO_BETWEENS):
            return "student" if _is_students(frame, work) else _kind_of_library(module)
        if frame.f_code.co_name in _SEARCHES:
            break
    return "library"


def _kind_of_library(module: str) -> Literal["reader", "library"]:
    return "reader" if module.endswith("._datasource") else "library"


def is_searching() -> bool:
    """Whether glob or pathlib is looking for the paths that fit a pattern."""
    return any(frame.f_code.co_name in _SEARCHES or frame.f_globals.get("__name__") == "glob" for frame in _frames())


def expects_file_error(work: str) -> bool:
    """Whether the student's running code names such an error, as an exercise on `try` and `except` does."""
    return any(_is_students(frame, work) and not _FILE_ERRORS.isdisjoint(frame.f_code.co_names) for frame in _frames())


def _is_students(frame: FrameType, work: str) -> bool:
    is_cell = frame.f_globals.get("__name__") == "__main__" and "get_ipython" in frame.f_globals
    return is_cell or frame.f_code.co_filename.startswith(work)


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back
