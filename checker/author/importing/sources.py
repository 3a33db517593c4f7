"""Finds what an assignment consists of: its notebooks, and the files that those need.

Whatever is copied goes to students, so no file is taken on a guess.
"""

import ast
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from checker.author.build import linked_files
from checker.catalogue.course import MAX_SUPPLIED_FILES, are_too_large, files_below
from checker.errors import Unusable
from checker.files import save
from checker.notebooks.file_names import CATALOGUE, KEY, REFERENCES, SCHEMA, STARTERS, parts_of
from checker.notebooks.folders import is_clutter
from checker.notebooks.foreign import SolutionNotebook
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
_OUR_NAMES = (CATALOGUE, KEY, REFERENCES, SCHEMA, STARTERS, "nbgrader_config.py", "autotests.yml")
_ENDING_IN_PATTERN = re.compile(r"\*?(\.(?!py$|ipynb$)\w+)")  # as in glob("*.csv"), or f"{name}.csv"
_MAX_PATH = 300


@dataclass(eq=False)
class SourceNotebook:
    """One solution notebook of the assignment."""

    path: Path
    assignment: SolutionNotebook
    name: str = ""  # in the new course


def read_sources(path: Path, remarks: list[str]) -> list[SourceNotebook]:
    """Reads the notebook at `path`, or those in that folder. What is passed over is added to `remarks`."""
    if not path.exists():
        raise Unusable(f"There is no file or folder {path}.")
    renamed = _renamed_markers(path.resolve())
    sources = (
        _read_folder(path, renamed, remarks)
        if path.is_dir()
        else [SourceNotebook(path, read_assignment(path, renamed))]
    )
    if sources[0].assignment.is_handout:
        raise Unusable(f"{sources[0].path} is a handout without solutions. Give the one in nbgrader's source folder.")
    counts = Counter(stem(source.path.name).casefold() for source in sources)
    for source in sources:
        name = stem(source.path.name)
        folders = source.path.relative_to(path).parts[:-1] if counts[name.casefold()] > 1 else ()
        source.name = "_".join([*folders, name]) + ".ipynb"
    return sources


def _read_folder(folder: Path, renamed: dict[str, str], remarks: list[str]) -> list[SourceNotebook]:
    """The notebooks with questions. If none has any markers, then all that have something worked out in them."""
    readable = []
    for path in _notebooks_in(folder):
        try:
            readable.append(SourceNotebook(path, read_assignment(path, renamed)))
        except Unusable as problem:
            remarks.append(f"Passed over: {problem}")
    if marked := [source for source in readable if source.assignment.questions]:
        solved = [source for source in marked if not source.assignment.is_handout] or marked
        depth = min(len(source.path.parts) for source in solved)  # deeper ones are likely copies, such as submissions
        chosen = [source for source in solved if len(source.path.parts) == depth]
    else:
        chosen = [source for source in readable if _has_work(source.assignment)]
    if not chosen:
        raise Unusable(*remarks, f"There is no notebook with solutions in {folder}.")
    others = [source.path.relative_to(folder).as_posix() for source in readable if source not in chosen]
    remarks += [f"Passed over: {name} is not a notebook with solutions." for name in others]
    return chosen


def _has_work(assignment: SolutionNotebook) -> bool:
    statements = (statement for cell in assignment.cells if cell.is_code for statement in parse(cell.source).body)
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


def copy_files(
    sources: Sequence[SourceNotebook], folder: Path, *, from_a_folder: bool, remarks: list[str]
) -> dict[str, list[str]]:
    """Copies the pictures, data and modules into the new course, and returns the catalogue's keys that list them."""
    pictures: dict[str, Path] = {}  # like the next two, by their path in the new course
    for_students: dict[str, Path] = {}
    hidden: dict[str, Path] = {}
    for source in sources:
        prose = "\n".join(cell.source for cell in source.assignment.cells if not cell.is_code)
        pictures |= {f"{REFERENCES}/{name}": path for name, path in linked_files(prose, source.path.parent).items()}
        its_shown, its_hidden = _files_of(source, folder, from_a_folder, remarks)
        hidden |= its_hidden
        for name, path in its_shown.items():
            if for_students.setdefault(name, path).read_bytes() != path.read_bytes():
                remarks.append(f"Two notebooks have different files called {name}. Only the first was copied.")

    files = pictures | for_students | hidden
    if are_too_large(files.values()):
        raise Unusable(f"The assignment's files are past the limit of 1 GB or {MAX_SUPPLIED_FILES:,} files.")
    for name, path in files.items():
        save(folder / name, path.read_bytes())

    shown_names = {name.partition("/")[0] for name in for_students} - {"data"}  # that folder needs no entry
    hidden_names = {name if (top := name.partition("/")[0]) in {*shown_names, "data"} else top for name in hidden}
    return {key: sorted(names) for key, names in (("files", shown_names), ("hidden_files", hidden_names)) if names}


def _files_of(
    source: SourceNotebook, new_course: Path, from_a_folder: bool, remarks: list[str]
) -> tuple[dict[str, Path], dict[str, Path]]:
    """The files that students get with a notebook, and those that only its hidden tests use."""
    assignment, beside = source.assignment, source.path.parent
    files: dict[str, Path] = {}
    for entry in sorted(beside.iterdir()):
        if not is_clutter(entry.name) and entry.name not in _OUR_NAMES and entry.resolve() != new_course.resolve():
            files |= files_below(entry, entry.name)
    files = {name: path for name, path in files.items() if path.suffix != ".ipynb"}  # those may hold solutions

    tests = [test for question in assignment.questions for test in question.tests]
    code = [cell.source for cell in assignment.cells if cell.is_code]
    code += [test.code for test in tests if not test.is_hidden]
    hidden_code = [test.code for test in tests if test.is_hidden]

    hidden = _listed(source, "autograder_files", remarks)
    shown = _listed(source, "files", remarks)
    if from_a_folder and assignment.is_from_nbgrader:  # it hands out all of an assignment's folder
        shown |= files
    else:
        shown |= _named(code, files, takes_folders="files" not in assignment.settings)
    shown |= _outside(code, beside)
    hidden |= {name: path for name, path in _named(hidden_code, files, takes_folders=True).items() if name not in shown}
    return {name: path for name, path in shown.items() if name not in hidden}, hidden


def _listed(source: SourceNotebook, setting: str, remarks: list[str]) -> dict[str, Path]:
    """The files that one of otter's settings lists."""
    names = source.assignment.settings.get(setting)
    files: dict[str, Path] = {}
    for name in map(str, names if isinstance(names, list) else ()):
        inside = "/".join(part for part in parts_of(name) if part != "..")
        found = dict(files_below(source.path.parent / name, inside)) if inside and inside not in _OUR_NAMES else {}
        if not found:
            remarks.append(f"{source.path.name} lists the file {name}, which is not there.")
        files |= found
    return files


def _named(code: Iterable[str], files: dict[str, Path], *, takes_folders: bool) -> dict[str, Path]:
    """The files that the code imports or has in quotes, and those that the modules among them name in turn."""
    named: dict[str, Path] = {}
    pending = list(code)
    while pending:
        new = [name for name in _names_in(pending.pop(), files, takes_folders) if name not in named]
        named |= {name: files[name] for name in new}
        pending += [files[name].read_text("utf-8", "replace") for name in new if files[name].suffix == ".py"]
    return named


def _names_in(code: str, names: Iterable[str], takes_folders: bool) -> Iterator[str]:
    """Those of the files that one piece of code mentions.

    One file of a folder does not bring the others. With `takes_folders`, a path that ends in the folder itself does.
    """
    if code.startswith(">>> "):  # of a doctest, only the code is wanted
        code = re.sub(r"(?m)^(>>>|\.\.\.) |^(?!>>>|\.\.\.).*", "", code)
    in_commands = re.findall(r"[\w./-]+", " ".join(re.findall(r"(?m)^\s*[%!].*", code)))
    in_imports = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\s*(?:import|from) (?:[^(\n]*\([^)]*\)|.*)", code)))
    modules = {*in_imports, *needed_imports(code)}
    paths = [parts_of(text.partition("?")[0]) for text in (*_strings(code), *in_commands)]
    words = {part for parts in paths for part in parts}
    last_parts = {parts[-1] for parts in paths if parts}
    endings = {match[1] for word in words if (match := _ENDING_IN_PATTERN.fullmatch(word))}

    for name in names:
        *folders, file = name.split("/")
        module = "".join(folders[-1:]) if file == "__init__.py" else file.removesuffix(".py")
        is_imported = file.endswith(".py") and module in modules
        is_in_named_folder = bool(folders) and takes_folders and bool(last_parts & {*folders, "*"})
        is_named = file in words or Path(file).suffix in endings or is_in_named_folder
        if is_imported or (is_named and (not folders or folders[0] in words)):
            yield name


def _strings(code: str) -> Iterator[str]:
    constants = (node.value for node in ast.walk(parse(code)) if isinstance(node, ast.Constant))
    return (text for text in constants if isinstance(text, str) and len(text) < _MAX_PATH and "\0" not in text)


def _outside(code: Iterable[str], beside: Path) -> dict[str, Path]:
    """Finds files such as ../data/rain.csv. Each goes into the data folder, from where it stands in for that path."""
    paths = (beside / text for source in code for text in _strings(source) if text.startswith("../"))
    return {f"data/{path.name}": path for path in paths if os.path.isfile(path) and path.suffix != ".ipynb"}  # noqa: PTH113
