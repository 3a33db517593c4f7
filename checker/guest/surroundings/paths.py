"""Decides which real path stands for a path that the notebook asks for. There is one method for each purpose.

A file that the notebook reads is, in this order: one that it wrote itself, the course's file of that name, one that
the student handed in, or the real one.
"""

import errno
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from checker.guest.surroundings.incidents import IncidentLog
from checker.guest.surroundings.places import looks_like_personal_folder
from checker.guest.surroundings.twins import Twins
from checker.records.file_names import NameIndex


class Paths:
    def __init__(self, box: str, course_files: Sequence[str], student_files: Sequence[str], log: IncidentLog) -> None:
        """The files are given by their paths from the notebook, with forward slashes."""
        self.twins, self._log = Twins(box), log
        self.course_files = course_files
        self.index = NameIndex(course_files)
        folders = {str(folder) for path in course_files for folder in PurePosixPath(path).parents} - {"."}
        self._folders = NameIndex(sorted(folders))
        self._data_folder = self.in_work("data" if "data" in folders else ".")
        self._handed_in = {self.in_work(path) for path in student_files}  # until the notebook writes to them
        self._exact: set[str] = set()
        self.files_read_outside: set[str] = set()

    def take_exactly(self, paths: Iterable[str]) -> None:
        """Nothing stands in for these, until the next call. An author who asks for `load("gone/rain.csv")` means it."""
        self._exact = set(map(os.path.normpath, paths))

    def in_work(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.twins.work, path))

    def to_read(self, path: str) -> str:
        if self.twins.is_left_alone(path):
            self._note_if_on_python_path(path)
            return path
        if self._is_there(path):
            return self.twins.of(path)
        named = self._course_files_named(path)
        if len(named) == 1:
            self._log.add("course_file_used", self.twins.shown(path), named)
            return self.in_work(named[0])
        if self._is_handed_in(path):
            self._log.add("student_file_read", os.path.relpath(self.twins.of(path), self.twins.work))
            return self.twins.of(path)
        if named or not _is_readable(path):
            raise self._not_found(path, named)
        if os.path.isfile(path):
            self.files_read_outside.add(os.path.abspath(path))
            self._log.add("outside_file_read", self.twins.shown(path))
        return path

    def to_examine(self, path: str) -> str:
        """For asking whether something exists, or how large it is."""
        if self.twins.is_left_alone(path):
            return path
        if self._is_there(path):
            return self._existing(path)
        named = self._course_files_named(path)
        if len(named) == 1:
            return self.in_work(named[0])
        if self._is_handed_in(path):
            return self.twins.of(path)
        if os.path.isdir(path) or (not named and _is_readable(path)):
            return path
        if folder := self._folder_standing_in(path):
            return folder
        raise self._not_found(path, named)

    def to_list(self, path: str) -> str:
        """For the content of a folder. A folder on the student's machine is taken to hold the course's data."""
        if self.twins.is_left_alone(path):
            return path
        twin = self.twins.of(path)
        if self._is_exact(path):
            return twin
        if not self.twins.is_outside(path):
            return path if os.path.exists(path) else self._course_folder_named(path) or path
        if os.path.isdir(twin) and os.listdir(twin):
            return twin
        if _is_readable(path) and not any(map(self.index.matches, os.listdir(path))):
            return path
        return self._course_folder_named(path) or self._data_folder

    def to_enter(self, path: str) -> str:
        """For a change of directory. The notebook's own folder stands in for one that only the student has."""
        if self.twins.is_left_alone(path):
            return path
        if os.path.isdir(self.twins.of(path)):
            return self.twins.of(path)
        folder = self._course_folder_named(path) or self.twins.work
        self.twins.set_twin(path, folder)
        self._log.add("folder_not_entered", self.twins.shown(path))
        return folder

    def to_write(self, path: str) -> str:
        """Any folders on the way are made, since they were there for the student."""
        if self.twins.is_left_alone(path):
            return path
        target = os.path.abspath(self.twins.of(path))
        if not self._is_exact(path) or os.path.isdir(os.path.dirname(path)):
            os.makedirs(os.path.dirname(target), exist_ok=True)
        self._handed_in.discard(target)
        return self.twins.of(path)

    def to_update(self, path: str) -> str:
        """For appending to a file or changing it, which begins with what reading it would give."""
        try:
            original = self.to_read(path)
        except FileNotFoundError:
            return self.to_write(path)
        target = self.to_write(path)
        if original != target:
            shutil.copyfile(original, target)
        return target

    def to_change(self, path: str) -> str:
        """For removing or renaming something. Only what is in the box can be changed."""
        return path if self.twins.is_left_alone(path) else self.twins.of(path)

    def to_make_folder(self, path: str) -> str:
        """Inside the box, a missing parent stays an error, as code may rely on that."""
        return path if self.twins.is_left_alone(path) or not self.twins.is_outside(path) else self.to_write(path)

    def to_examine_link(self, path: str) -> str:
        """For `lstat`, which comes before removing a folder, and so must never lead to the course's."""
        twin = self.to_change(path)
        return twin if os.path.lexists(twin) else path

    def to_connect(self, path: str) -> str:
        """For a database, which is opened if it exists and is otherwise made."""
        if path == ":memory:" or path.startswith("file:"):
            return path
        try:
            return self.to_read(path)
        except FileNotFoundError:
            return self.to_write(path)

    def to_mention(self, path: str) -> str:
        """For a path in a shell command, which may be read or written."""
        if os.path.exists(path) and not self.index.matches(path):
            return path
        return self.to_connect(path)

    def _is_there(self, path: str) -> bool:
        """Whether the course put it at this very path, or the notebook did."""
        return os.path.exists(self.twins.of(path)) and not self._is_handed_in(path)

    def _existing(self, path: str) -> str:
        """Notebooks tell whether they are on Colab or Kaggle by whether its working folder exists. It must not."""
        twin = self.twins.of(path)
        return path if twin == self.twins.work and not looks_like_personal_folder(path) else twin

    def _is_handed_in(self, path: str) -> bool:
        return os.path.abspath(self.twins.of(path)) in self._handed_in

    def _is_exact(self, path: str) -> bool:
        return bool(self._exact) and os.path.normpath(path) in self._exact

    def _course_files_named(self, path: str) -> list[str]:
        return [] if self._is_exact(path) else self.index.matches(path)

    def _course_folder_named(self, path: str) -> str | None:
        named = [] if self._is_exact(path) else self._folders.matches(path)
        return self.in_work(named[0]) if len(named) == 1 else None

    def _folder_standing_in(self, path: str) -> str | None:
        is_personal = looks_like_personal_folder(path) and not self._is_exact(path)
        return self._course_folder_named(path) or (self._data_folder if is_personal else None)

    def _not_found(self, path: str, named: Sequence[str]) -> FileNotFoundError:
        self._log.add_miss(self.twins.shown(path), named)
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.twins.shown(path))

    def _note_if_on_python_path(self, path: str) -> None:
        """Such a file has no version, so a saved run must know of it."""
        places = self.twins.places
        if places.is_importable(path) and not places.is_system(path) and os.path.isfile(path):
            self.files_read_outside.add(path)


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
