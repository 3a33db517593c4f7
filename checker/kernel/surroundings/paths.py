"""Decides which real path to use for one that the notebook names.

A file that the notebook reads is, in this order: one that it wrote itself, the course's file of that name, one that
the student handed in, or the real one. What it writes always goes into its box.
"""

import contextlib
import errno
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from types import FrameType
from typing import Literal

from checker.kernel.cells import IncidentLog
from checker.notebooks.file_names import NameIndex, parts_of

_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\\w")
_SYSTEM = re.compile(
    r"/(usr|etc|proc|sys|dev|bin|sbin|lib\w*|nix|snap|System|Library|Applications|(private/)?var/(cache|lib|db|run))(/|$)"
    r"|[a-z]:/(Windows|Program Files|ProgramData)|//\./",
    re.IGNORECASE,
)
# Below the home folder, where libraries keep their settings and caches.
_SETTINGS = re.compile(r"\.|AppData/(?!Local/Temp/)|Library/(Caches|Application Support|Fonts|Preferences)")
_PERSONAL = re.compile(r"(content|kaggle|home|users|root|mnt|volumes|[a-z]:)", re.IGNORECASE)
_HOSTED_WORKING_FOLDERS = (("content",), ("kaggle", "working"))  # on Colab and on Kaggle

# These only pass a question on for the code that called them.
_GO_BETWEENS = ("checker.", "genericpath", "posixpath", "ntpath", "pathlib")
_SEARCHES = ("glob", "rglob", "select_from", "_select_from", "walk")
_FILE_ERRORS = {"FileNotFoundError", "NotADirectoryError", "OSError", "IOError"}


class SystemFolders:
    """Tells the folders of the system and of libraries from the student's own.

    Make this before the notebook runs, since the notebook may add its own folders to sys.path.
    """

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


class Box:
    """Gives every path outside the notebook's box a place inside it, so that nothing is ever written outside."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.work = os.path.join(root, "work")
        self.places = SystemFolders()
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
            absolute = os.path.abspath(path)
        except OSError:  # the current folder is gone, or is too deep to have a path
            return True
        if is_within(absolute, self.work):
            return False
        if is_within(absolute, self.root):
            return is_within(absolute, os.path.join(self.root, "tmp")) or self.places.is_system(absolute)
        is_above_box = is_within(self.root, absolute)
        return is_above_box or self.places.is_system(absolute) or self.places.is_importable(absolute)

    def is_outside(self, path: str) -> bool:
        return is_spelled_for_another_system(path) or not is_within(os.path.abspath(path), self.root)

    def inside(self, path: str) -> str:
        """Where the path lies in the box: C:/lab/a.csv is at outside/C/lab/a.csv. A path in the box stays as it is."""
        if not self.is_outside(path):
            return path
        parts = _parts(path)
        for length in range(len(parts), 0, -1):
            if folder := self._working_folders.get(parts[:length]):
                return os.path.join(folder, *parts[length:])
        return os.path.join(self.root, "outside", *parts)

    def take_for(self, outside_folder: str, folder: str) -> None:
        """Has a folder outside the box mean this one inside it from now on."""
        self._working_folders[_parts(outside_folder)] = folder

    def shown(self, path: str) -> str:
        """The path as the student would write it. The box and the home folder differ from one run to the next."""
        for folder, name in ((self.work, "."), (self.places.home, "~"), (self.root, "..")):
            if is_within(path, folder):
                return name + path[len(folder) :]
        return path


class CourseFiles:
    """Puts a copy of a course's file where the notebook looks for it. From then on it is a file like any other."""

    def __init__(self, box: Box, names: Sequence[str], student_files: Sequence[str], log: IncidentLog):
        """The course's files, and the student's, are given by their paths from the notebook, with forward slashes."""
        self._box, self._log = box, log
        self._handed_in = set(map(self.in_work, student_files))  # as long as they are as the student sent them
        self._settled: set[str] = set()  # what the notebook has made or removed, or has been given
        self._copies: dict[str, str] = {}  # the course's file that each is of, by where it was put
        self._exact: set[str] = set()
        self.has_given_data = False
        self.set_names(names)

    def set_names(self, names: Sequence[str]) -> None:
        """Makes these the course's files, and removes the copies of any other."""
        self.names = names
        self.index = NameIndex(names)
        folders = {str(folder) for path in names for folder in PurePosixPath(path).parents} - {"."}
        self._folder_index = NameIndex(sorted(folders))
        self._real_folders = set(map(self.in_work, folders))
        self._real_data_files = {self.in_work(path) for path in names if path.startswith("data/")}
        self.data_folder = self.in_work("data" if "data" in folders else ".")
        for location in [location for location, name in self._copies.items() if name not in names]:
            del self._copies[location]
            self._settled.discard(location)
            with contextlib.suppress(OSError):
                os.remove(location)

    def in_work(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._box.work, path))

    def take_exactly(self, paths: Iterable[str]) -> None:
        """Gives no course's file for these, until the next call. An author who writes `load("gone/a.csv")` means it."""
        self._exact = set(map(os.path.normpath, paths))

    def is_exact(self, path: str) -> bool:
        return bool(self._exact) and os.path.normpath(path) in self._exact

    def settle(self, path: str) -> None:
        """Notes that what is at this path is now the notebook's own, so that no course's file is put there."""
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
        if len(named) == 1 and self.in_work(named[0]) == location and is_handed_in:  # a hidden file is in its place
            return True
        if len(named) == 1:
            os.makedirs(os.path.dirname(location), exist_ok=True)
            shutil.copyfile(self.in_work(named[0]), location)
            self.settle(path)
            self._copies[location] = named[0]
            self.has_given_data = True
            self._log.add("course_file_used", self._box.shown(path), named)
        elif is_handed_in:
            self._log.add("student_file_read", os.path.relpath(location, self._box.work))
        return is_handed_in or len(named) == 1

    def files_named(self, path: str) -> list[str]:
        """The course's files that the path may mean. A path into data/2025/ never gives a file of data/2026/."""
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
        location = os.path.relpath(self._location(path), self._box.work)
        parts = [part.casefold() for part in parts_of(location)]
        known = (*self.index.matches(path), *self._folder_index.matches(path))
        return len(parts) == 1 or any(other.casefold().split("/") == parts for other in known)

    def not_found(self, path: str) -> FileNotFoundError:
        """Notes that the file is missing, and returns the error to raise."""
        named = self.files_named(path)
        self._log.add_miss(self._box.shown(path), named if len(named) > 1 else [])
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self._box.shown(path))

    def _location(self, path: str) -> str:
        return os.path.abspath(self._box.inside(path))


class Paths:
    """Has one method for each thing that is done with a path, which returns the real path to use for that.

    None of them is asked about a path of the system or of a library.
    """

    def __init__(self, box: Box, course_files: CourseFiles, log: IncidentLog) -> None:
        self.box, self.course_files, self._log = box, course_files, log
        self.files_read_outside: set[str] = set()

    def to_read(self, path: str) -> str:
        if self.course_files.provide(path):
            return self.box.inside(path)
        if self.course_files.files_named(path) or not _is_readable(path):
            raise self.course_files.not_found(path)
        if os.path.isfile(path):
            self.files_read_outside.add(os.path.abspath(path))
            self._log.add("outside_file_read", self.box.shown(path))
        return path

    def to_examine(self, path: str) -> str:
        """For asking whether something exists, or how large it is."""
        inside = self.box.inside(path)
        if inside == self.box.work and not _looks_like_personal_folder(path):
            return path  # notebooks tell whether they are on Colab or Kaggle by whether its working folder exists
        if os.path.exists(inside):
            return inside
        if believed := self._believed_to_exist(path):
            return believed
        if os.path.isdir(path) or _is_readable(path):
            return path
        raise self.course_files.not_found(path)

    def _believed_to_exist(self, path: str) -> str | None:
        """The path that stands for what the student had there. A library hears the truth, unless it searches data."""
        if self.course_files.is_exact(path) or self.course_files.is_settled(path):
            return None
        asker = who_is_asking(self.box.work)
        if asker == "library":
            is_root_of_data = parts_of(path) == ["kaggle", "input"] or _looks_like_personal_folder(path)
            return self._folder_to_list(path) if is_root_of_data and _is_searching() else None
        if asker == "student" and not self._is_where_data_would_be(path):
            return None
        if self.course_files.provide(path):
            return self.box.inside(path)
        named = self.course_files.folder_named(path)
        return named or (self.course_files.data_folder if _looks_like_personal_folder(path) else None)

    def _is_where_data_would_be(self, path: str) -> bool:
        return self.box.is_outside(path) or self.course_files.is_plain_spelling(path)

    def to_examine_link(self, path: str) -> str:
        """For `lstat`. It comes before removing a folder, and so never leads to the course's."""
        if _is_searching() and (self.box.is_outside(path) or len(parts_of(path)) == 1):
            self.course_files.provide(path)  # the pattern names one file
        return self.box.inside(path) if os.path.lexists(self.box.inside(path)) else path

    def to_list(self, path: str) -> str:
        """For the content of a folder."""
        inside = self.box.inside(path)
        if os.path.exists(inside) and (not self.box.is_outside(path) or self.course_files.is_settled(path)):
            return inside
        if self._must_fail(path):
            return inside
        if _is_readable(path) and not any(map(self.course_files.index.matches, os.listdir(path))):
            return path  # it is not where they keep the course's data, and may be a library's
        if folder := self._folder_to_list(path):
            return folder
        raise self.course_files.not_found(path)

    def _folder_to_list(self, path: str) -> str | None:
        """The course's folder that is listed in place of one on the student's machine."""
        inside, parts = self.box.inside(path), parts_of(path)
        if parts == ["kaggle", "input"]:  # there, each data set has a folder of its own
            shutil.copytree(self.course_files.data_folder, os.path.join(inside, "data"), dirs_exist_ok=True)
            return inside
        is_elsewhere = self.box.is_outside(path) or parts[:1] == [".."] or "\\" in path
        named = (
            self.course_files.folder_named(path) if is_elsewhere or self.course_files.is_plain_spelling(path) else None
        )
        return named or (self.course_files.data_folder if is_elsewhere else None)

    def to_enter(self, path: str) -> str:
        """For a change of directory. The notebook's own folder stands in for one that only the student has."""
        if os.path.exists(self.box.inside(path)) or self._must_fail(path):
            return self.box.inside(path)
        folder = self.course_files.folder_named(path) or self.box.work
        self.box.take_for(path, folder)
        self._log.add("folder_not_entered", self.box.shown(path))
        return folder

    def to_write(self, path: str) -> str:
        """For writing. Any folders on the way are made, since they were there for the student."""
        inside = self.box.inside(path)
        folder = os.path.dirname(os.path.abspath(inside))
        if not os.path.isdir(folder) and (os.path.isdir(os.path.dirname(path)) or not self._must_fail(path)):
            os.makedirs(folder, exist_ok=True)
        self.course_files.settle(path)
        if self.box.is_outside(path):
            self.course_files.settle(os.path.dirname(path))
        return inside

    def to_update(self, path: str) -> str:
        """For changing a file that exists, which begins with what reading it would give."""
        original, inside = self.to_read(path), self.to_write(path)
        if original != inside:
            shutil.copyfile(original, inside)
        return inside

    def to_append(self, path: str) -> str:
        """For a file that is made if it is not there. A database is opened this way too."""
        try:
            return self.to_update(path) if self._is_where_data_would_be(path) else self.to_write(path)
        except FileNotFoundError:
            return self.to_write(path)

    def to_move(self, path: str) -> str:
        self.course_files.provide(path)
        return self.to_remove(path)

    def to_remove(self, path: str) -> str:
        """For removing, which works only in the box."""
        self.course_files.settle(path)
        return self.box.inside(path)

    def to_alter(self, path: str) -> str:
        """For setting a file's mode or times."""
        return self.box.inside(path)

    def to_make_folder(self, path: str) -> str:
        """For `mkdir`. Inside the box, a missing parent stays an error, as code may rely on that."""
        return self.to_write(path) if self.box.is_outside(path) else path

    def to_mention(self, path: str) -> str:
        """For a word in a shell command. It may be read or written, or be no path at all."""
        has_ending = bool(os.path.splitext(path)[1])
        if (has_ending and self.course_files.provide(path)) or os.path.exists(self.box.inside(path)):
            return self.box.inside(path)
        if _is_readable(path):
            return self.to_read(path)
        return self.to_write(path) if self.box.is_outside(path) and _could_be_students(path) else path

    def _must_fail(self, path: str) -> bool:
        """Whether a folder's absence is the point, so that nothing may make up for it."""
        return self.course_files.is_exact(path) or _expects_file_error(self.box.work)


def _could_be_students(path: str) -> bool:
    """Whether it lies in a folder that exists or that people keep files in, unlike the pattern in `awk '/rain/'`."""
    parent = os.path.dirname(path.rstrip("/"))
    return (parent != "/" and os.path.isdir(parent)) or _looks_like_personal_folder(f"{parent}/any/folder")


def _is_readable(path: str) -> bool:
    """Tries to read it, because os.access knows nothing of the sandbox."""
    try:
        if os.path.isdir(path):
            os.scandir(path).close()
        else:
            os.close(os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)))
    except OSError:
        return False
    return True


def is_spelled_for_another_system(path: str) -> bool:
    """Whether it is meant as an absolute path, although this system would not take it for one."""
    return path.startswith(("~/", "~\\")) or (os.name != "nt" and _ON_WINDOWS.match(path) is not None)


def _looks_like_personal_folder(path: str) -> bool:
    """Whether it is like /content/drive/MyDrive. With a shorter path, notebooks ask whether they are on Colab."""
    parts = parts_of(path)
    return len(parts) > 2 and bool(_PERSONAL.fullmatch(parts[0])) and "." not in parts[-1]


def is_within(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _parts(path: str) -> tuple[str, ...]:
    spelled = path if is_spelled_for_another_system(path) else os.path.abspath(path)
    return tuple(part.replace(":", "") for part in parts_of(spelled) if part != "..")


def who_is_asking(work: str) -> Literal["student", "reader", "library"]:
    """Tells from the running code who names a path.

    A reader is NumPy on its way to opening the file. Other libraries ask in order to copy, unpack or search.
    """
    for frame in _frames():
        module = str(frame.f_globals.get("__name__"))
        if not module.startswith(_GO_BETWEENS):
            if _is_students(frame, work):
                return "student"
            return "reader" if module.endswith("._datasource") else "library"
        if frame.f_code.co_name in _SEARCHES:
            break
    return "library"


def _is_searching() -> bool:
    """Whether glob or pathlib is looking for the paths that fit a pattern."""
    return any(frame.f_code.co_name in _SEARCHES or frame.f_globals.get("__name__") == "glob" for frame in _frames())


def _expects_file_error(work: str) -> bool:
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
