"""Searches what one student handed in, and picks the file to grade for each notebook of the course."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from checker.errors import Unusable
from checker.notebooks.cells import Notebook, Submission
from checker.notebooks.file_names import CATALOGUE, REFERENCES
from checker.notebooks.folders import (
    MAX_DEPTH,
    Entry,
    File,
    Folder,
    is_archive,
    is_notebook,
    may_be_notebook,
    notebook_in,
    open_archive,
    refused,
    with_files,
)
from checker.notebooks.names import imports, settings
from checker.notebooks.parsing import statements_of

MAX_NESTED_ARCHIVES = 4
MAX_ENTRIES = 20_000
MAX_NOTEBOOKS = 200
MAX_BYTES_READ = 500 * 2**20  # of notebooks and archives

_ENDINGS = re.compile(r"(\.(ipynb|py|txt|json|zip))+$", re.IGNORECASE)
_SECOND_DOWNLOAD = re.compile(r"(-\d\d?| ?\(\d+\))$")


@dataclass(frozen=True)
class ExpectedNotebooks:
    """What must be known of a course to recognise its notebooks among a student's files."""

    variables: Mapping[str, frozenset[str]]  # for each notebook of the course, the names that students are to set
    supplied: frozenset[str]  # the files and folders that the course puts beside each notebook, such as "data"
    prose: Mapping[str, frozenset[str]] = field(default_factory=dict)  # for a notebook that asks for no variable


@dataclass(frozen=True)
class HandIn:
    """One student's work, as it will be graded."""

    notebooks: dict[str, Submission | Unusable]  # by the course's name for each
    passed_over: tuple[str, ...] = ()  # the paths of notebooks and scripts that were not used
    guessed: frozenset[str] = frozenset()  # notebooks whose file is unreadable, or has nothing that tells it is theirs


class _FoundFile(NamedTuple):
    """A file that may be a notebook to grade."""

    file: File
    beside: Sequence[Entry]  # the other entries of its folder


class _Fit(NamedTuple):
    """How well a file fits one notebook of the course. An earlier field counts more than a later one."""

    answers_attempted: int
    has_its_name: bool
    answers_present: int
    prose_in_common: int


class _Rank(NamedTuple):
    """How good a choice a file is for one notebook. An earlier field counts more than a later one."""

    is_not_module: bool
    fit: _Fit  # its prose counts as most or not, so that a blank copy does not win by one more Markdown cell
    cells_filled: int  # 0 if it attempts a variable, which already tells it from a blank copy
    is_notebook: bool
    is_readable: bool
    path_length: int  # `lab (1)` is a later download than `lab`
    path: str


def hand_in(entries: Sequence[Entry], expected: ExpectedNotebooks) -> HandIn:
    """Finds the course's notebooks among a student's entries, each with the files that it uses."""
    if len(entries) == 1 and isinstance(entries[0], Folder):
        entries = entries[0].entries()
    try:
        found = {path: one for path, one in _NotebookFinder().among(entries) if one.file.name not in expected.supplied}
    except Unusable as problem:
        return HandIn(dict.fromkeys(expected.variables, problem))

    readable: dict[str, Notebook] = {}
    work: dict[str, Submission | Unusable] = {}  # by path, so that a file that stands for two notebooks runs once
    for path, (file, _) in found.items():
        try:
            readable[path] = notebook_in(file).model_copy(update={"name": path})
        except Unusable as problem:
            work[path] = problem
    chosen = pair(expected, {path: readable.get(path) for path in found})
    guessed = frozenset(
        name
        for name, path in chosen.items()
        if path not in readable or not any(_fits(expected, path, readable[path])[name])
    )

    used_files: set[str] = set()
    for path in readable.keys() & chosen.values():
        work[path] = submission = with_files(readable[path], found[path].beside)
        used_files.update(submission.files.content)
    unused = (path for path, (file, _) in found.items() if path not in chosen.values() and file.name not in used_files)
    return HandIn({notebook: work[path] for notebook, path in chosen.items()}, tuple(unused), guessed)


def pair(expected: ExpectedNotebooks, files: Mapping[str, Notebook | None]) -> dict[str, str]:
    """For each course notebook, the path of the file that attempts most of its answers. None is an unreadable file."""
    code = [cell.source for notebook in files.values() if notebook for cell in notebook.code] if len(files) > 1 else []
    imported = {name for source in code for module in imports(source) for name in module.split(".")}
    askers = Counter(name for asked in expected.variables.values() for name in asked)
    ranks: dict[str, list[_Rank]] = {name: [] for name in expected.variables}
    for path, notebook in files.items():
        fits, cells = _fits(expected, path, notebook), notebook.code if notebook else ()
        present = {variable for cell in cells for variable in settings(cell.source)}
        filled = sum(bool(statements_of(cell.source)) for cell in cells)

        # A file that is clearly one notebook's may share a variable with another by chance. So it stands for a further
        # one only if it sets a variable that no other notebook asks for.
        best = None if any(fit.has_its_name for fit in fits.values()) else max(fits.values(), default=None)
        is_script = path.lower().endswith(".py")
        is_module = is_script and stem(path) in imported
        for name, fit in fits.items():
            has_its_own_variable = any(askers[variable] == 1 for variable in expected.variables[name] & present)
            if fit.has_its_name or fit == best or has_its_own_variable:
                has_most_prose = 2 * fit.prose_in_common > len(expected.prose.get(name, ()))
                rank = _Rank(
                    is_not_module=not is_module,
                    fit=fit._replace(prose_in_common=has_most_prose),
                    cells_filled=0 if fit.answers_attempted else filled,
                    is_notebook=not is_script,
                    is_readable=notebook is not None,
                    path_length=len(path),
                    path=path,
                )
                ranks[name].append(rank)
    return {name: max(its_ranks).path for name, its_ranks in ranks.items() if its_ranks}


def _fits(expected: ExpectedNotebooks, path: str, notebook: Notebook | None) -> dict[str, _Fit]:
    """How well one file fits each notebook of the course."""
    set_here = [item for cell in (notebook.code if notebook else ()) for item in settings(cell.source).items()]
    present = {variable for variable, _ in set_here}
    attempted = {variable for variable, setting in set_here if not setting.is_placeholder}
    prose = prose_of(notebook) if notebook else frozenset()
    own_names = {stem(path).lower(), _SECOND_DOWNLOAD.sub("", stem(path).lower())}
    return {
        name: _Fit(
            answers_attempted=len(asked & attempted),
            has_its_name=stem(name).lower() in own_names,
            answers_present=len(asked & present),
            prose_in_common=len(prose.intersection(expected.prose.get(name, ()))),
        )
        for name, asked in expected.variables.items()
    }


def stem(name: str) -> str:
    """A file's name without its folders and endings: `lab` for `work/lab.ipynb.txt`."""
    return _ENDINGS.sub("", PurePosixPath(name).name)


def prose_of(notebook: Notebook) -> frozenset[str]:
    """How each of the notebook's Markdown cells begins."""
    return frozenset(" ".join(cell.source[:200].split())[:100] for cell in notebook.cells if not cell.is_code)


class _NotebookFinder:
    """One search through a student's folders and archives. It counts what it sees, and raises Unusable at a limit."""

    def __init__(self) -> None:
        self._entry_count = 0
        self._notebook_count = 0
        self._byte_count = 0

    def among(self, entries: Sequence[Entry], prefix: str = "", archives: int = 0) -> Iterator[tuple[str, _FoundFile]]:
        """Each notebook and script, with its path. `archives` is the number of those that the entries lie in."""
        if any(entry.name == CATALOGUE for entry in entries):  # the whole course folder, whose references are not work
            entries = [entry for entry in entries if entry.name not in (CATALOGUE, REFERENCES)]
        for entry in entries:
            self._count(entry)
            path = prefix + entry.name
            if isinstance(entry, Folder):
                inside = entry.entries()
                is_python_environment = any(inner.name == "pyvenv.cfg" for inner in inside)
                if path.count("/") < MAX_DEPTH and not is_python_environment and entry.name != "data":
                    yield from self.among(inside, f"{path}/", archives)
            elif is_archive(entry):
                yield from self._in_archive(entry, path, archives)
            elif is_notebook(entry):
                self._notebook_count += 1
                yield path, _FoundFile(entry, [other for other in entries if other is not entry])

    def _in_archive(self, archive: File, path: str, archives: int) -> Iterator[tuple[str, _FoundFile]]:
        try:
            if archives == MAX_NESTED_ARCHIVES:
                raise Unusable(f"{archive.name} is past the limit of {archives} archives inside one another.")
            entries = open_archive(archive.name, archive).entries()
        except Unusable as problem:  # it counts as a notebook, so that the student is told why it cannot be opened
            yield path, _FoundFile(refused(archive.name, str(problem)), ())
        else:
            yield from self.among(entries, f"{path}/", archives + 1)

    def _count(self, entry: Entry) -> None:
        self._entry_count += 1
        if isinstance(entry, File) and (is_archive(entry) or may_be_notebook(entry.name)):
            self._byte_count += min(entry.size, MAX_BYTES_READ // 4)  # one huge file is refused alone
        if self._entry_count > MAX_ENTRIES or self._notebook_count > MAX_NOTEBOOKS or self._byte_count > MAX_BYTES_READ:
            megabytes = MAX_BYTES_READ >> 20
            limits = f"{MAX_ENTRIES:,} files, {MAX_NOTEBOOKS} notebooks and scripts, or {megabytes} MB of them"
            raise Unusable(f"The submission is past the limit of {limits}.")
