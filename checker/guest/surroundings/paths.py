"""Decides which real path to use for one that the notebook names. There is one method for each purpose.

A file that the notebook reads is, in this order: one that it wrote itself, the course's file of that name, one that
the student handed in, or the real one. No method here is asked about a path of the system or of a library.
"""

import os
import shutil

from checker.guest.surroundings import callers
from checker.guest.surroundings.incidents import IncidentLog
from checker.guest.surroundings.places import looks_like_personal_folder
from checker.guest.surroundings.stand_ins import StandIns
from checker.guest.surroundings.twins import Twins
from checker.records.file_names import parts_of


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
        asker = callers.who_is_asking(self.twins.work)
        if asker == "library":
            return self._folder_to_list(path) if _is_root_of_data(path) and callers.is_searching() else None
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
        if callers.is_searching() and (self.twins.is_outside(path) or len(parts_of(path)) == 1):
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
        return self.stand_ins.is_exact(path) or callers.expects_file_error(self.twins.work)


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
