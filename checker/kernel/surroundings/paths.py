"""Tells who is asking about a path, by looking at the code that is running.

Tells a path into a student's own files from one into the system or a library.

Gives every path outside the notebook's box a twin inside it, so that nothing is ever written outside.

Puts a copy of a course's file where the notebook looks for it. From then on it is a file like any other.

Decides which real path to use for one that the notebook names. There is one method for each purpose.

A file that the notebook reads is, in this order: one that it wrote itself, the course's file of that name, one that
the student handed in, or the real one. No method here is asked about a path of the system or of a library.
"""

import errno
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from types import FrameType
from typing import Literal

from checker.kernel.surroundings.incidents import IncidentLog
from checker.notebooks.file_names import NameIndex, parts_of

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


_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\\w")
_SYSTEM = re.compile(
    r"/(usr|etc|proc|sys|dev|bin|sbin|lib\w*|nix|snap|System|Library|Applications|(private/)?var/(cache|lib|db|run))(/|$)"
    r"|[a-z]:/(Windows|Program Files|ProgramData)|//\./",
    re.IGNORECASE,
)
# Below the home folder, where libraries keep their settings and caches.
_SETTINGS = re.compile(r"\.|AppData/(?!Local/Temp/)|Library/(Caches|Application Support|Fonts|Preferences)")
_PERSONAL = re.compile(r"(content|kaggle|home|users|root|mnt|volumes|[a-z]:)", re.IGNORECASE)


def is_spelled_for_another_system(path: str) -> bool:
    """Whether it is meant as an absolute path, although this system would not take it for one."""
    return path.startswith(("~/", "~\\")) or (os.name != "nt" and _ON_WINDOWS.match(path) is not None)


def looks_like_personal_folder(path: str) -> bool:
    """Such as /content/drive/MyDrive. A shorter path, like /content, is how notebooks ask whether they are on Colab."""
    parts = parts_of(path)
    return len(parts) > 2 and bool(_PERSONAL.fullmatch(parts[0])) and "." not in parts[-1]


def is_within(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class Places:
    """Make this before the notebook runs, since the notebook may add its own folders to sys.path."""

    def __init__(self) -> None:
        self.home = str(Path.home())
        self.installation = (sys.prefix, sys.base_prefix, *(path for path in sys.path if path.endswith("-packages")))
        self._importable = {path for path in sys.path if os.path.isabs(path)}

    def is_system(self, path: str) -> bool:
        """Whether this absolute path belongs to the system, to Python's installation, or to a library's settings."""
        if _SYSTEM.match(path.replace(os.sep, "/")) or any(is_within(path, folder) for folder in self.installation):
            return True
        below_home = path[len(self.home) + 1 :].replace(os.sep, "/") if is_within(path, self.home) else ""
        return _SETTINGS.match(below_home) is not None

    def is_importable(self, path: str) -> bool:
        """Whether it lies where libraries are looked for, as on PYTHONPATH."""
        return any(is_within(path, folder) for folder in self._importable)


_HOSTED_WORKING_FOLDERS = (("content",), ("kaggle", "working"))  # on Colab and on Kaggle


class Twins:
    def __init__(self, box: str) -> None:
        self.box = box
        self.work = os.path.join(box, "work")
        self.places = Places()
        # Folders that the notebook takes for the one that it runs in, each with the one that it does run in.
        self._working_folders: dict[tuple[str, ...], str] = dict.fromkeys(_HOSTED_WORKING_FOLDERS, self.work)

    def is_left_alone(self, path: str) -> bool:
        """Whether the path is none of the student's: it is temporary, the system's or a library's."""
        if not path or "\0" in path:
            return True
        if is_spelled_for_another_system(path):
            return False
        if os.name == "nt" and self.places.is_system(path):  # such as from a library that looks for Linux
            return True
        try:
            return self._is_none_of_theirs(os.path.abspath(path))
        except OSError:  # the current folder is gone, or is too deep to have a path
            return True

    def _is_none_of_theirs(self, absolute: str) -> bool:
        if is_within(absolute, self.work):
            return False
        if is_within(absolute, self.box):
            return is_within(absolute, os.path.join(self.box, "tmp")) or self.places.is_system(absolute)
        is_above_box = is_within(self.box, absolute)
        return is_above_box or self.places.is_system(absolute) or self.places.is_importable(absolute)

    def is_outside(self, path: str) -> bool:
        return is_spelled_for_another_system(path) or not is_within(os.path.abspath(path), self.box)

    def of(self, path: str) -> str:
        """The twin of a path outside the box. A path inside it stays as the notebook spelled it."""
        if not self.is_outside(path):
            return path
        parts = _parts(path)
        for length in range(len(parts), 0, -1):
            if folder := self._working_folders.get(parts[:length]):
                return os.path.join(folder, *parts[length:])
        return os.path.join(self.box, "outside", *parts)

    def set_twin(self, outside_folder: str, folder: str) -> None:
        self._working_folders[_parts(outside_folder)] = folder

    def shown(self, path: str) -> str:
        """As the student would write it. The box and the home folder differ from one run to the next."""
        for folder, name in ((self.work, "."), (self.places.home, "~"), (self.box, "..")):
            if is_within(path, folder):
                return name + path[len(folder) :]
        return path


def _parts(path: str) -> tuple[str, ...]:
    spelled = path if is_spelled_for_another_system(path) else os.path.abspath(path)
    return tuple(part.replace(":", "") for part in parts_of(spelled) if part != "..")


class StandIns:
    def __init__(self, twins: Twins, course_files: Sequence[str], student_files: Sequence[str], log: IncidentLog):
        """The files are given by their paths from the notebook, with forward slashes."""
        self._twins, self._log = twins, log
        self.course_files = course_files
        self.index = NameIndex(course_files)
        folders = {str(folder) for path in course_files for folder in PurePosixPath(path).parents} - {"."}
        self._folder_index = NameIndex(sorted(folders))
        self._real_folders = set(map(self.in_work, folders))
        self._real_data_files = {self.in_work(path) for path in course_files if path.startswith("data/")}
        self.data_folder = self.in_work("data" if "data" in folders else ".")
        self._handed_in = set(map(self.in_work, student_files))  # as long as they are as the student sent them
        self._settled: set[str] = set()  # what the notebook has made or removed, or has been given
        self._exact: set[str] = set()
        self.has_given_data = False

    def in_work(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._twins.work, path))

    def take_exactly(self, paths: Iterable[str]) -> None:
        """Nothing stands in for these, until the next call. An author who asks for `load("gone/rain.csv")` means it."""
        self._exact = set(map(os.path.normpath, paths))

    def is_exact(self, path: str) -> bool:
        return bool(self._exact) and os.path.normpath(path) in self._exact

    def settle(self, path: str) -> None:
        """What is at this path is now the notebook's own business."""
        self._settled.add(self._location(path))
        self._handed_in.discard(self._location(path))

    def is_settled(self, path: str) -> bool:
        return self._location(path) in self._settled

    def provide(self, path: str) -> bool:
        """Returns whether there is something at the path, once a course's file of that name has been put there."""
        location = self._location(path)
        is_handed_in = location in self._handed_in
        self.has_given_data |= location in self._real_data_files
        if os.path.exists(location) and not is_handed_in:
            return True
        named = self.files_named(path)
        if len(named) == 1:
            self._copy(named[0], path)
        elif is_handed_in:
            self._log.add("student_file_read", os.path.relpath(location, self._twins.work))
        return is_handed_in or len(named) == 1

    def files_named(self, path: str) -> list[str]:
        """In a course with data/2025/ and data/2026/, a path into the one never gives a file of the other."""
        if self.is_exact(path) or self.is_settled(path):
            return []
        folder = os.path.dirname(self._location(path))
        named = self.index.matches(path)
        return (
            [f for f in named if self.in_work(f).startswith(folder + os.sep)] if folder in self._real_folders else named
        )

    def folder_named(self, path: str) -> str | None:
        named = [] if self.is_exact(path) else self._folder_index.matches(path)
        return self.in_work(named[0]) if len(named) == 1 else None

    def is_plain_spelling(self, path: str) -> bool:
        """Whether it is a bare name, or the course's own path in other letters or slashes.

        Any other path beside the notebook, such as clean/rain.csv, may be one that the notebook means to write.
        """
        location = os.path.relpath(self._location(path), self._twins.work)
        parts = [part.casefold() for part in parts_of(location)]
        known = (*self.index.matches(path), *self._folder_index.matches(path))
        return len(parts) == 1 or any(other.casefold().split("/") == parts for other in known)

    def not_found(self, path: str) -> FileNotFoundError:
        named = self.files_named(path)
        self._log.add_miss(self._twins.shown(path), named if len(named) > 1 else [])
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self._twins.shown(path))

    def _copy(self, course_file: str, path: str) -> None:
        location = self._location(path)
        os.makedirs(os.path.dirname(location), exist_ok=True)
        shutil.copyfile(self.in_work(course_file), location)
        self.settle(path)
        self.has_given_data = True
        self._log.add("course_file_used", self._twins.shown(path), [course_file])

    def _location(self, path: str) -> str:
        return os.path.abspath(self._twins.of(path))


class Paths:
    def __init__(self, twins: Twins, stand_ins: StandIns, log: IncidentLog) -> None:
        self.twins, self.stand_ins, self._log = twins, stand_ins, log
        self.files_read_outside: set[str] = set()

    def to_read(self, path: str) -> str:
        if self.stand_ins.provide(path):
            return self.twins.of(path)
        if self.stand_ins.files_named(path) or not _is_readable(path):
            raise self.stand_ins.not_found(path)
        if os.path.isfile(path):
            self.files_read_outside.add(os.path.abspath(path))
            self._log.add("outside_file_read", self.twins.shown(path))
        return path

    def to_examine(self, path: str) -> str:
        """For asking whether something exists, or how large it is."""
        twin = self.twins.of(path)
        if twin == self.twins.work and not looks_like_personal_folder(path):
            return path  # notebooks tell whether they are on Colab or Kaggle by whether its working folder exists
        if os.path.exists(twin):
            return twin
        if stand_in := self._believed_to_exist(path):
            return stand_in
        if os.path.isdir(path) or _is_readable(path):
            return path
        raise self.stand_ins.not_found(path)

    def _believed_to_exist(self, path: str) -> str | None:
        """What was there for the student. A library hears the truth, unless it starts a search in their data."""
        if self.stand_ins.is_exact(path) or self.stand_ins.is_settled(path):
            return None
        asker = who_is_asking(self.twins.work)
        if asker == "library":
            return self._folder_to_list(path) if _is_root_of_data(path) and is_searching() else None
        if asker == "student" and not self._is_where_data_would_be(path):
            return None
        return self.twins.of(path) if self.stand_ins.provide(path) else self._folder_believed_to_exist(path)

    def _folder_believed_to_exist(self, path: str) -> str | None:
        named = self.stand_ins.folder_named(path)
        return named or (self.stand_ins.data_folder if looks_like_personal_folder(path) else None)

    def _is_where_data_would_be(self, path: str) -> bool:
        return self.twins.is_outside(path) or self.stand_ins.is_plain_spelling(path)

    def to_examine_link(self, path: str) -> str:
        """For `lstat`. It comes before removing a folder, and so never leads to the course's."""
        if is_searching() and (self.twins.is_outside(path) or len(parts_of(path)) == 1):
            self.stand_ins.provide(path)  # the pattern names one file
        return self.twins.of(path) if os.path.lexists(self.twins.of(path)) else path

    def to_list(self, path: str) -> str:
        """For the content of a folder."""
        twin = self.twins.of(path)
        if os.path.exists(twin) and (not self.twins.is_outside(path) or self.stand_ins.is_settled(path)):
            return twin
        if self._must_fail(path):
            return twin
        if _is_readable(path) and not any(map(self.stand_ins.index.matches, os.listdir(path))):
            return path  # it is not where they keep the course's data, and may be a library's
        if folder := self._folder_to_list(path):
            return folder
        raise self.stand_ins.not_found(path)

    def _folder_to_list(self, path: str) -> str | None:
        """A folder on the student's machine is taken to hold the course's data, unless the notebook wrote into it."""
        twin, parts = self.twins.of(path), parts_of(path)
        if parts == ["kaggle", "input"]:  # there, each data set has a folder of its own
            shutil.copytree(self.stand_ins.data_folder, os.path.join(twin, "data"), dirs_exist_ok=True)
            return twin
        is_elsewhere = self.twins.is_outside(path) or parts[:1] == [".."] or "\\" in path
        named = self.stand_ins.folder_named(path) if is_elsewhere or self.stand_ins.is_plain_spelling(path) else None
        return named or (self.stand_ins.data_folder if is_elsewhere else None)

    def to_enter(self, path: str) -> str:
        """For a change of directory. The notebook's own folder stands in for one that only the student has."""
        if os.path.exists(self.twins.of(path)) or self._must_fail(path):
            return self.twins.of(path)
        folder = self.stand_ins.folder_named(path) or self.twins.work
        self.twins.set_twin(path, folder)
        self._log.add("folder_not_entered", self.twins.shown(path))
        return folder

    def to_write(self, path: str) -> str:
        """Any folders on the way are made, since they were there for the student."""
        twin = self.twins.of(path)
        folder = os.path.dirname(os.path.abspath(twin))
        if not os.path.isdir(folder) and (os.path.isdir(os.path.dirname(path)) or not self._must_fail(path)):
            os.makedirs(folder, exist_ok=True)
        self.stand_ins.settle(path)
        if self.twins.is_outside(path):
            self.stand_ins.settle(os.path.dirname(path))
        return twin

    def to_update(self, path: str) -> str:
        """For changing a file that exists, which begins with what reading it would give."""
        original, twin = self.to_read(path), self.to_write(path)
        if original != twin:
            shutil.copyfile(original, twin)
        return twin

    def to_append(self, path: str) -> str:
        """For a file that is made if it is not there. A database is opened this way too."""
        try:
            return self.to_update(path) if self._is_where_data_would_be(path) else self.to_write(path)
        except FileNotFoundError:
            return self.to_write(path)

    def to_move(self, path: str) -> str:
        self.stand_ins.provide(path)
        return self.to_remove(path)

    def to_remove(self, path: str) -> str:
        """Only what is in the box can be removed."""
        self.stand_ins.settle(path)
        return self.twins.of(path)

    def to_alter(self, path: str) -> str:
        """For setting a file's mode or times."""
        return self.twins.of(path)

    def to_make_folder(self, path: str) -> str:
        """Inside the box, a missing parent stays an error, as code may rely on that."""
        return self.to_write(path) if self.twins.is_outside(path) else path

    def to_mention(self, path: str) -> str:
        """For a word in a shell command. It may be read or written, or be no path at all."""
        has_ending = bool(os.path.splitext(path)[1])
        if (has_ending and self.stand_ins.provide(path)) or os.path.exists(self.twins.of(path)):
            return self.twins.of(path)
        if _is_readable(path):
            return self.to_read(path)
        return self.to_write(path) if self.twins.is_outside(path) and _could_be_students(path) else path

    def _must_fail(self, path: str) -> bool:
        """Whether a folder's absence is the point, so that nothing may make up for it."""
        return self.stand_ins.is_exact(path) or expects_file_error(self.twins.work)


def _is_root_of_data(path: str) -> bool:
    return parts_of(path) == ["kaggle", "input"] or looks_like_personal_folder(path)


def _could_be_students(path: str) -> bool:
    """Unlike the pattern in `awk '/rain/'`, it lies in a folder that exists or that people keep their files in."""
    parent = os.path.dirname(path.rstrip("/"))
    return (parent != "/" and os.path.isdir(parent)) or looks_like_personal_folder(f"{parent}/any/folder")


def _is_readable(path: str) -> bool:
    """By trying it, because os.access knows nothing of the sandbox."""
    try:
        if os.path.isdir(path):
            os.scandir(path).close()
        else:
            os.close(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)))
    except OSError:
        return False
    return True
