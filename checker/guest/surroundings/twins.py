"""Gives every path outside the notebook's box a twin inside it, so that nothing is ever written outside."""

import os

from checker.guest.surroundings.places import Places, is_spelled_for_another_system, is_within
from checker.records.file_names import parts_of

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
