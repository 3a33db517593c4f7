"""Checks the paths in a catalogue. They are checked as written, so that they are reported beside any other problem."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from checker.records.course_layout import CATALOGUE, REFERENCES, STARTERS
from checker.yaml_text.document import Place
from checker.yaml_text.literals import is_empty

Problem = tuple[Place, str]
_FILE_KEYS = ("files", "hidden_files")


def bad_course_paths(content: dict[str, Any], root: Path) -> Iterator[Problem]:
    named: dict[Place, object] = {(key,): content.get(key) for key in ("data", "second_data")}
    for key in _FILE_KEYS:
        if isinstance(content.get(key), list):
            named |= {(key, index): name for index, name in enumerate(content[key])}
    for place, name in named.items():
        if isinstance(name, str) and not is_empty(name) and (problem := _bad_path(str(place[0]), name, root)):
            yield place, problem


def _bad_path(key: str, name: str, root: Path) -> str | None:
    path = root / name
    if leaves_course(root, name):
        return f"{name} leaves the course folder. Move it inside, and give its path from there."
    if key in _FILE_KEYS and not path.exists():
        return f"There is no file {name}. Add it or fix the path."
    if key not in _FILE_KEYS and not path.is_dir():
        return f"There is no folder {name}. Add it or fix the path."
    if key != "second_data" and _holds_answers(path, root):
        return f"{name} would hand the answers to students. Name a folder that holds only their files."
    return None


def _holds_answers(path: Path, root: Path) -> bool:
    return any((root / secret).resolve().is_relative_to(path.resolve()) for secret in (CATALOGUE, REFERENCES))


def bad_notebook_names(entries: dict[int, dict[str, Any]], root: Path) -> Iterator[Problem]:
    for index, entry in entries.items():
        name, place = entry.get("notebook"), ("exercises", index, "notebook")
        if not isinstance(name, str):
            continue
        if any(leaves_course(root, path) for path in (f"{STARTERS}/{name}", f"{REFERENCES}/{name}", name)):
            yield place, f"{name} leaves the course folder. Give the file's name within {STARTERS}/."
        elif PurePosixPath(name).suffix not in (".ipynb", ".py"):
            yield place, f"{name} is not a notebook's name. Write {name}.ipynb."


def leaves_course(root: Path, name: str) -> bool:
    """Whether the path leads out of the course folder on any system, by its spelling or through a link."""
    on_windows = PureWindowsPath(name)
    if on_windows.anchor or ".." in on_windows.parts or "\0" in name:
        return True
    return not (root / name).resolve().is_relative_to(root.resolve())
