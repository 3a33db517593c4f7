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
        # A folder is hidden as a whole or not at all, and a notebook finds a file by its bare name too.
        tops = {name.partition("/")[0] for name in self.for_students} | {"data"}
        self.hidden |= {path.name if name.partition("/")[0] in tops else name: path for name, path in hidden.items()}

    def catalogue_keys(self) -> dict[str, list[str]]:
        """The data folder needs no entry."""
        shown = {name.partition("/")[0] for name in self.for_students} - {"data"}
        hidden = {name.partition("/")[0] for name in self.hidden}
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
    shown = _listed(source, "files", copied) | _all_below(entries if takes_all else _named(code, entries))
    shown |= _outside(code, beside)
    hidden |= {name: path for name, path in _all_below(_named(hidden_code, entries)).items() if name not in shown}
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


def _named(code: Iterable[str], entries: list[Path]) -> list[Path]:
    """Those that are imported or that stand in quotes, also in the modules among them."""
    named: list[Path] = []
    pending = list(code)
    while pending:
        source = _without_prompts(pending.pop())
        words = {part for text in _strings(source) for part in parts_of(text.partition("?")[0])}
        words |= {name for module in _imports(source) for name in (module, f"{module}.py")}
        words |= set(re.findall(r"[\w.-]+", " ".join(re.findall(r"(?m)^\s*[%!].*", source))))
        endings = {match[1] for word in words if (match := _ENDING_IN_PATTERN.fullmatch(word))}
        new = [entry for entry in entries if entry not in named and (entry.name in words or entry.suffix in endings)]
        named += new
        pending += [p.read_text("utf-8", "replace") for p in _all_below(new).values() if p.suffix == ".py"]
    return named


def _without_prompts(code: str) -> str:
    return re.sub(r"(?m)^(>>>|\.\.\.) |^(?!>>>|\.\.\.).*", "", code) if code.startswith(">>> ") else code


def _imports(code: str) -> set[str]:
    return {*needed_imports(code), *re.findall(r"(?m)^\s*(?:import|from) (\w+)", code)}


def _strings(code: str) -> Iterator[str]:
    constants = (node.value for node in ast.walk(parse(code)) if isinstance(node, ast.Constant))
    return (text for text in constants if isinstance(text, str) and len(text) < _MAX_PATH and "\0" not in text)


def _outside(code: Iterable[str], beside: Path) -> dict[str, Path]:
    """A file such as ../data/rain.csv goes into the data folder, from where it stands in for that path."""
    paths = (beside / text for source in code for text in _strings(source) if text.startswith("../"))
    return {f"data/{path.name}": path for path in paths if os.path.isfile(path) and path.suffix != ".ipynb"}  # noqa: PTH113
