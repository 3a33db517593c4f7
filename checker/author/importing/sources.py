"""Finds the notebooks of an assignment, and reads them.

Copies the files that an assignment needs. Whatever is copied goes to students, so nothing is taken on a guess.
"""

import ast
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from checker.author.build import linked_files
from checker.catalogue.course import MAX_SUPPLIED_BYTES, MAX_SUPPLIED_FILES, files_below
from checker.errors import Unusable
from checker.files import save
from checker.notebooks.course_folder import CATALOGUE, KEY, REFERENCES, SCHEMA, STARTERS
from checker.notebooks.file_names import parts_of
from checker.notebooks.folders import is_clutter
from checker.notebooks.foreign.assignment import Assignment
from checker.notebooks.foreign.reading import read_assignment
from checker.notebooks.handin import stem
from checker.notebooks.names import needed_imports
from checker.notebooks.parsing import parse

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
