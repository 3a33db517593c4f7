"""Finds the notebooks of an assignment, and reads them."""

import ast
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from checker.errors import Unusable
from checker.foreign.assignment import Assignment
from checker.foreign.reading import read_assignment
from checker.submissions.pairing import stem
from checker.submissions.tree import is_clutter
from checker.syntax.parsing import parse

MAX_NOTEBOOKS = 300
_CONFIG_LEVELS = 4  # nbgrader_config.py lies two folders above an assignment
# What the two tools make of an assignment, or collect for it.
_MADE_BY_TOOLS = {"release", "submitted", "autograded", "feedback", "dist", "student", "autograder", "submissions"}
_MARKER_SETTINGS = {
    f"{end}_{setting}_delimeter": f"{end.upper()} {words}"  # nbgrader spells it so
    for end in ("begin", "end")
    for setting, words in (("solution", "SOLUTION"), ("test", "HIDDEN TESTS"), ("mark_scheme", "MARK SCHEME"))
}


@dataclass(eq=False)
class Source:
    path: Path
    assignment: Assignment
    name: str = ""  # in the new course


@dataclass
class Sources:
    notebooks: list[Source]
    is_a_folder: bool
    remarks: list[str] = field(default_factory=list)


def read_sources(path: Path) -> Sources:
    if not path.exists():
        raise Unusable(f"There is no file or folder {path}.")
    renamed = _renamed_markers(path.resolve())
    found = (
        _read_folder(path, renamed) if path.is_dir() else Sources([Source(path, read_assignment(path, renamed))], False)
    )
    if found.notebooks[0].assignment.is_handout:
        raise Unusable(
            f"{found.notebooks[0].path} is a handout without solutions. Give the one in nbgrader's source folder."
        )
    counts = Counter(stem(source.path.name).casefold() for source in found.notebooks)
    for source in found.notebooks:
        name = stem(source.path.name)
        folders = source.path.relative_to(path).parts[:-1] if counts[name.casefold()] > 1 else ()
        source.name = "_".join([*folders, name]) + ".ipynb"
    return found


def _read_folder(folder: Path, renamed: dict[str, str]) -> Sources:
    """The notebooks with questions. If none has any markers, then all that have something worked out in them."""
    readable, remarks = [], []
    for path in _notebooks_in(folder):
        try:
            readable.append(Source(path, read_assignment(path, renamed)))
        except Unusable as problem:
            remarks.append(f"Passed over: {problem}")
    marked = [source for source in readable if source.assignment.questions]
    chosen = [source for source in marked if not source.assignment.is_handout] or marked
    chosen = _nearest(chosen) or [source for source in readable if _has_work(source.assignment)]
    if not chosen:
        raise Unusable(*remarks, f"There is no notebook with solutions in {folder}.")
    others = [source.path.relative_to(folder).as_posix() for source in readable if source not in chosen]
    remarks += [f"Passed over: {name} is not a notebook with solutions." for name in others]
    return Sources(chosen, True, remarks)


def _nearest(sources: list[Source]) -> list[Source]:
    """Deeper notebooks with markers are likely copies, such as submissions."""
    depth = min((len(source.path.parts) for source in sources), default=0)
    return [source for source in sources if len(source.path.parts) == depth]


def _has_work(assignment: Assignment) -> bool:
    statements = (statement for part in assignment.parts if part.is_code for statement in parse(part.source).body)
    return any(not isinstance(statement, ast.Import | ast.ImportFrom | ast.Pass) for statement in statements)


def _notebooks_in(folder: Path) -> list[Path]:
    paths = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_clutter(name) and name not in _MADE_BY_TOOLS]
        paths += [Path(parent, name) for name in names if name.endswith(".ipynb") and not is_clutter(name)]
        if len(paths) > MAX_NOTEBOOKS:
            raise Unusable(f"{folder} is past the limit of {MAX_NOTEBOOKS} notebooks. Name one assignment's folder.")
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(9), str(path)))


def _renamed_markers(path: Path) -> dict[str, str]:
    """What a course's nbgrader_config.py calls the markers. The file is read, and not run."""
    configs = (folder / "nbgrader_config.py" for folder in (path, *path.parents)[:_CONFIG_LEVELS])
    config = next(filter(os.path.isfile, configs), None)
    renamed = {}
    for node in ast.walk(parse(config.read_text(encoding="utf-8", errors="replace") if config else "")):
        match node:
            case ast.Assign([ast.Attribute(attr=setting)], ast.Constant(str(words))) if setting in _MARKER_SETTINGS:
                renamed[words] = _MARKER_SETTINGS[setting]
    return {words: usual for words, usual in renamed.items() if words.strip() and usual not in words}
