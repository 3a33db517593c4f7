"""Puts a course's files where a student works. It never replaces a file."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from checker.catalogue.course import open_course, shipped_root
from checker.errors import Unusable
from checker.notebooks.course_folder import CATALOGUE


def copy_missing(files: Mapping[str, Path], folder: Path) -> list[str]:
    """Copy each file that the folder lacks. Returns the names of those that it has already, with other content."""
    kept = []
    for name, path in files.items():
        target = folder / name
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        elif target.read_bytes() != path.read_bytes():
            kept.append(name)
    return kept


def copy_shipped(folder: Path) -> list[str]:
    """Copy the course that comes with the checker. Returns what `copy_missing` does."""
    if (folder / CATALOGUE).exists():
        raise Unusable(f"{folder} holds a course already, and perhaps your work. Choose another folder.")
    return copy_missing(open_course(shipped_root()).all_paths(), folder)
