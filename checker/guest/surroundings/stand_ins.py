"""Puts a copy of a course's file where the notebook looks for it. From then on it is a file like any other."""

import errno
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from checker.guest.surroundings.incidents import IncidentLog
from checker.guest.surroundings.twins import Twins
from checker.records.file_names import NameIndex, parts_of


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
