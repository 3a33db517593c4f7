"""Has a live notebook read the course's text files as UTF-8, as grading does. Windows would take another encoding."""

import builtins
import codecs
import io
import locale
import os
from collections.abc import Callable, Iterable
from typing import Any

from checker.catalogue.course import Course
from checker.guest.surroundings.replacing import replace_function
from checker.practice.live_history import History
from checker.records.file_names import NameIndex

_ENCODING_POSITION = 3  # among the arguments of `open`


def differs_from_grading() -> bool:
    return codecs.lookup(locale.getpreferredencoding(do_setlocale=False)).name != "utf-8"


class LiveEncoding:
    def __init__(self, shell: Any) -> None:
        self._index = NameIndex(())
        self._since = getattr(shell, "execution_count", 0)
        io.open = replace_function("builtins", "open", self._open)
        if shell and "open" in shell.user_ns_hidden:  # IPython gives notebooks an `open` of its own
            shell.user_ns["open"] = shell.user_ns_hidden["open"] = builtins.open

    def apply_to(self, course: Course) -> None:
        self._course, self._index = course, NameIndex(course.supplied_paths())

    def _open(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        arguments = dict(zip(("file", "mode", "buffering", "encoding"), args, strict=False)) | kwargs
        path, is_text = arguments.get("file"), "b" not in str(arguments.get("mode"))
        is_by_default = is_text and arguments.get("encoding") in (None, "locale")  # pathlib says "locale"
        if not (is_by_default and isinstance(path, str | os.PathLike) and self._index.matches(os.fsdecode(path))):
            return function(*args, **kwargs)
        if len(args) > _ENCODING_POSITION:
            return function(*args[:_ENCODING_POSITION], "utf-8", *args[_ENCODING_POSITION + 1 :], **kwargs)
        return function(*args, **kwargs | {"encoding": "utf-8"})

    def notes(self, history: History) -> Iterable[str]:
        """About the cells that read such a file before this was made."""
        earlier = [run for run in history.current if run.count < self._since and "encoding" not in run.source]
        for run in (run for run in earlier if any(word in run.source for word in ("open(", "read_text", "txt("))):
            for name, data in self._course.supplied.content.items():
                if name.rpartition("/")[2] in run.source and not data.isascii():
                    yield (
                        f"cell {run.count} read {name} in this computer's encoding, which spoils letters with accents. "
                        "From now on it is read as UTF-8, so run that cell and the later ones again."
                    )
