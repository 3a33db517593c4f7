"""Copies the files that an assignment needs. Whatever is copied goes to students, so nothing is taken on a guess."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from checker.authoring.importing.sources import Source, Sources
from checker.authoring.pictures import linked_files
from checker.catalogue.course import MAX_SUPPLIED_BYTES, MAX_SUPPLIED_FILES, files_below
from checker.disk.saving import save
from checker.errors import Unusable
from checker.foreign.assignment import Assignment
from checker.records.course_layout import CATALOGUE, KEY, REFERENCES, SCHEMA, STARTERS
from checker.records.file_names import parts_of
from checker.submissions.tree import is_clutter
from checker.syntax.names import needed_imports
from checker.syntax.parsing import parse

_OUR_NAMES = (CATALOGUE, KEY, REFERENCES, SCHEMA, STARTERS, "nbgrader_config.py", "autotests.yml")
_ENDING_IN_PATTERN = re.compile(r"\*?(\.(?!py$|ipynb$)\w+)")  # as in glob("*.csv"), or f"{name}.csv"
_MAX_PATH = 300


@dataclass
class CopiedFiles:
    """Each by its path in the new course."""

    for_students: dict[str, Path] = field(default_factory=dict)
    hidden: dict[str, Path] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def add(self, shown: dict[str, Path], hidden: dict[str, Path]) -> None:
        for name, path in shown.items():
            if self.for_students.setdefault(name, path).read_bytes() != path.read_bytes():
                self.remarks.append(f"Two notebooks have different files called {name}. Only the first was copied.")
        self.hidden |= hidden

    def catalogue_keys(self) -> dict[str, list[str]]:
        """The data folder needs no entry."""
        shown = {name.partition("/")[0] for name in self.for_students} - {"data"}
        hidden = {name if (top := name.partition("/")[0]) in {*shown, "data"} else top for name in self.hidden}
        return {key: sorted(names) for key, names in (("files", shown), ("hidden_files", hidden)) if names}


def copy_files(sources: Sources, folder: Path) -> CopiedFiles:
    copied = CopiedFiles()
    pictures: dict[str, Path] = {}
    for source in sources.notebooks:
        prose = "\n".join(part.source for part in source.assignment.parts if not part.is_code)
        pictures |= {f"{REFERENCES}/{name}": path for name, path in linked_files(prose, source.path.parent).items()}
        _add_files_of(source, sources.is_a_folder and source.assignment.is_from_nbgrader, copied, folder)
    files = {**pictures, **copied.for_students, **copied.hidden}
    if len(files) > MAX_SUPPLIED_FILES or sum(path.stat().st_size for path in files.values()) > MAX_SUPPLIED_BYTES:
        raise Unusable(f"The assignment's files are past the limit of 1 GB or {MAX_SUPPLIED_FILES:,} files.")
    for name, path in files.items():
        save(folder / name, path.read_bytes())
    return copied


def _add_files_of(source: Source, takes_all: bool, copied: CopiedFiles, new_course: Path) -> None:
    """nbgrader hands out all of an assignment's folder. Otherwise a file must be named by the code or the settings."""
    beside = source.path.parent
    entries = [entry for entry in sorted(beside.iterdir()) if _may_be_copied(entry, new_course)]
    code, hidden_code = _visible_and_hidden_code(source.assignment)
    hidden = _listed(source, "autograder_files", copied)
    files, has_own_list = _all_below(entries), "files" in source.assignment.settings
    shown = _listed(source, "files", copied) | (files if takes_all else _named(code, files, not has_own_list))
    shown |= _outside(code, beside)
    hidden |= {name: path for name, path in _named(hidden_code, files, True).items() if name not in shown}
    copied.add({name: path for name, path in shown.items() if name not in hidden}, hidden)


def _visible_and_hidden_code(assignment: Assignment) -> tuple[list[str], list[str]]:
    tests = [test for question in assignment.questions for test in question.tests]
    visible = [part.source for part in assignment.parts if part.is_code]
    visible += [test.code for test in tests if not test.is_hidden]
    return visible, [test.code for test in tests if test.is_hidden]


def _may_be_copied(entry: Path, new_course: Path) -> bool:
    return not is_clutter(entry.name) and entry.name not in _OUR_NAMES and entry.resolve() != new_course.resolve()


def _all_below(entries: Iterable[Path]) -> dict[str, Path]:
    """Without notebooks, which may hold solutions."""
    files = (pair for entry in entries for pair in files_below(entry, entry.name))
    return {name: path for name, path in files if path.suffix != ".ipynb"}


def _listed(source: Source, setting: str, copied: CopiedFiles) -> dict[str, Path]:
    names = source.assignment.settings.get(setting)
    files: dict[str, Path] = {}
    for name in map(str, names if isinstance(names, list) else ()):
        inside = "/".join(part for part in parts_of(name) if part != "..")
        found = dict(files_below(source.path.parent / name, inside)) if inside and inside not in _OUR_NAMES else {}
        copied.remarks += [] if found else [f"{source.path.name} lists the file {name}, which is not there."]
        files |= found
    return files


def _named(code: Iterable[str], files: dict[str, Path], takes_folders: bool) -> dict[str, Path]:
    """Those that are imported or that stand in quotes, also in the modules among them."""
    named: dict[str, Path] = {}
    pending = list(code)
    while pending:
        mentions = _Mentions(_without_prompts(pending.pop()))
        new = {name: path for name, path in files.items() if name not in named and mentions.has(name, takes_folders)}
        named |= new
        pending += [path.read_text("utf-8", "replace") for path in new.values() if path.suffix == ".py"]
    return named


class _Mentions:
    def __init__(self, code: str) -> None:
        commands = re.findall(r"[\w./-]+", " ".join(re.findall(r"(?m)^\s*[%!].*", code)))
        paths = [parts_of(text.partition("?")[0]) for text in (*_strings(code), *commands)]
        imported = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\s*(?:import|from) (?:[^(\n]*\([^)]*\)|.*)", code)))
        self._words = {part for parts in paths for part in parts}
        self._modules = {*imported, *needed_imports(code)}
        self._last_parts = {parts[-1] for parts in paths if parts}
        self._endings = {match[1] for word in self._words if (match := _ENDING_IN_PATTERN.fullmatch(word))}

    def has(self, name: str, takes_folders: bool) -> bool:
        """One file of a folder does not bring the others. A path that ends in the folder itself does."""
        *folders, file = name.split("/")
        module = "".join(folders[-1:]) if file == "__init__.py" else file.removesuffix(".py")
        if file.endswith(".py") and module in self._modules:
            return True
        if folders and folders[0] not in self._words:
            return False
        is_in_named_folder = bool(folders) and takes_folders and bool(self._last_parts & {*folders, "*"})
        return file in self._words or Path(file).suffix in self._endings or is_in_named_folder


def _without_prompts(code: str) -> str:
    return re.sub(r"(?m)^(>>>|\.\.\.) |^(?!>>>|\.\.\.).*", "", code) if code.startswith(">>> ") else code


def _strings(code: str) -> Iterator[str]:
    constants = (node.value for node in ast.walk(parse(code)) if isinstance(node, ast.Constant))
    return (text for text in constants if isinstance(text, str) and len(text) < _MAX_PATH and "\0" not in text)


def _outside(code: Iterable[str], beside: Path) -> dict[str, Path]:
    """A file such as ../data/rain.csv goes into the data folder, from where it stands in for that path."""
    paths = (beside / text for source in code for text in _strings(source) if text.startswith("../"))
    return {f"data/{path.name}": path for path in paths if os.path.isfile(path) and path.suffix != ".ipynb"}  # noqa: PTH113
