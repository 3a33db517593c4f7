"""What must be known of a course to find a student's notebooks.

Which of a student's files stands for which of the course's notebooks.

Reads what one student handed in, and gives the notebook to grade for each notebook of the course.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from checker.errors import Unusable
from checker.notebooks.cells import Notebook, Submission
from checker.notebooks.folders import Candidate, Entry, File, Folder, find_candidates, notebook_in, with_files
from checker.notebooks.names import imports, settings


@dataclass(frozen=True)
class Outline:
    variables: Mapping[str, frozenset[str]]  # for each notebook of the course, the names that students are to set
    supplied: frozenset[str]  # the files and folders that the course puts beside each notebook, such as "data"
    # For a notebook that asks for no variable: how the Markdown cells of its starter begin.
    openings: Mapping[str, frozenset[str]] = field(default_factory=dict)


_ENDINGS = re.compile(r"(\.(ipynb|py|txt|json|zip))+$", re.IGNORECASE)
_SECOND_DOWNLOAD = re.compile(r"(-\d\d?| ?\(\d+\))$")


@dataclass(frozen=True)
class _StudentFile:
    path: str
    names: set[str]  # those of the notebooks that it is named as
    variables: frozenset[str]  # the names that its code sets
    attempted: frozenset[str]  # those that it sets to more than a placeholder
    is_readable: bool
    is_script: bool
    is_module: bool  # a script that another file imports
    openings: frozenset[str]


class _Fit(NamedTuple):
    """How well a file fits one notebook of the course. An earlier field counts more than a later one."""

    answers_attempted: int
    has_its_name: bool
    answers_present: int
    prose_in_common: int


class _Rank(NamedTuple):
    """The file with the highest rank is graded. An earlier field counts more than a later one."""

    is_not_module: bool
    fit: _Fit
    is_notebook: bool
    is_readable: bool
    path_length: int  # `lab (1)` is a later download than `lab`
    path: str


def stem(name: str) -> str:
    """A file's name without its folders and endings: `lab` for `work/lab.ipynb.txt`."""
    return _ENDINGS.sub("", PurePosixPath(name).name)


def _names_for(file: str) -> set[str]:
    """What the notebook may have been called, given letter case and the -1 or (1) that a second download gains."""
    name = stem(file).lower()
    return {name, _SECOND_DOWNLOAD.sub("", name)}


def openings_of(notebook: Notebook) -> frozenset[str]:
    """How each of its Markdown cells begins."""
    return frozenset(" ".join(cell.source[:200].split())[:100] for cell in notebook.cells if not cell.is_code)


def pair(outline: Outline, files: Mapping[str, Notebook | None]) -> dict[str, str]:
    """For each course notebook, the path of the file that attempts most of its answers. None is an unreadable file."""
    imported = _imported_names(files) if len(files) > 1 else set()
    described = [_describe(path, notebook, imported) for path, notebook in files.items()]
    askers = Counter(name for asked in outline.variables.values() for name in asked)
    names = {notebook: stem(notebook).lower() for notebook in outline.variables}
    ranks: dict[str, list[_Rank]] = {notebook: [] for notebook in outline.variables}
    for file in described:
        fits = {notebook: _fit(file, notebook, name, outline) for notebook, name in names.items()}
        telling = {name for name in file.variables if askers[name] == 1}
        for notebook in _notebooks_it_may_stand_for(fits, telling, outline):
            ranks[notebook].append(_rank(file, fits[notebook]))
    return {notebook: max(found).path for notebook, found in ranks.items() if found}


def _imported_names(files: Mapping[str, Notebook | None]) -> set[str]:
    names = set()
    for notebook in filter(None, files.values()):
        for cell in notebook.code:
            for module in imports(cell.source):
                names.update(module.split("."))
    return names


def _describe(path: str, notebook: Notebook | None, imported: set[str]) -> _StudentFile:
    cells = notebook.code if notebook else ()
    found = [pair for cell in cells for pair in settings(cell.source).items()]
    is_script = path.lower().endswith(".py")
    return _StudentFile(
        path=path,
        names=_names_for(path),
        variables=frozenset(name for name, _ in found),
        attempted=frozenset(name for name, setting in found if not setting.is_placeholder),
        is_readable=notebook is not None,
        is_script=is_script,
        is_module=is_script and stem(path) in imported,
        openings=openings_of(notebook) if notebook else frozenset(),
    )


def _notebooks_it_may_stand_for(fits: Mapping[str, _Fit], telling: set[str], outline: Outline) -> list[str]:
    """A file that is clearly one notebook's may share a name or two with another by chance.

    `telling` are the file's variables that only one notebook asks for.
    """
    best = None if any(fit.has_its_name for fit in fits.values()) else max(fits.values(), default=None)
    return [
        notebook
        for notebook, fit in fits.items()
        if fit.has_its_name or fit == best or not telling.isdisjoint(outline.variables[notebook])
    ]


def _fit(file: _StudentFile, notebook: str, name: str, outline: Outline) -> _Fit:
    asked = outline.variables[notebook]
    prose = len(outline.openings.get(notebook, frozenset()) & file.openings)
    return _Fit(len(asked & file.attempted), name in file.names, len(asked & file.variables), prose)


def _rank(file: _StudentFile, fit: _Fit) -> _Rank:
    return _Rank(
        is_not_module=not file.is_module,
        fit=fit,
        is_notebook=not file.is_script,
        is_readable=file.is_readable,
        path_length=len(file.path),
        path=file.path,
    )


@dataclass(frozen=True)
class HandIn:
    notebooks: dict[str, Submission | Unusable]  # by the course's name for each
    passed_over: tuple[str, ...] = ()  # the paths of notebooks and scripts that were not used


def hand_in(entries: Sequence[Entry], outline: Outline, nearby: Sequence[File] = ()) -> HandIn:
    """Of the `nearby` files, which the whole class shares, a notebook gets only those that it names in full."""
    if len(entries) == 1 and isinstance(entries[0], Folder):
        entries = entries[0].entries()
    try:
        found = find_candidates(entries)
    except Unusable as problem:
        return HandIn(dict.fromkeys(outline.variables, problem))
    candidates = {candidate.path: candidate for candidate in found if candidate.file.name not in outline.supplied}
    return _choose(candidates, outline, nearby)


def _choose(candidates: Mapping[str, Candidate], outline: Outline, nearby: Sequence[File]) -> HandIn:
    notebooks = {path: _read(candidate) for path, candidate in candidates.items()}
    readable = {path: notebook if isinstance(notebook, Notebook) else None for path, notebook in notebooks.items()}
    chosen = pair(outline, readable)
    # A file that stands for two notebooks becomes one Submission, so that it runs once.
    submissions = {path: _submission(candidates[path], notebooks[path], nearby) for path in set(chosen.values())}
    by_notebook = {notebook: submissions[path] for notebook, path in chosen.items()}
    return HandIn(by_notebook, _passed_over(candidates.values(), submissions))


def _read(candidate: Candidate) -> Notebook | Unusable:
    try:
        return notebook_in(candidate.file)
    except Unusable as problem:
        return problem


def _submission(candidate: Candidate, notebook: Notebook | Unusable, nearby: Sequence[File]) -> Submission | Unusable:
    if isinstance(notebook, Unusable):
        return notebook
    named = [file for file in nearby if _is_named_in(notebook, file)]
    return with_files(notebook.model_copy(update={"name": candidate.path}), [*candidate.beside, *named])


def _is_named_in(notebook: Notebook, file: File) -> bool:
    """Whether the code has the file's name in quotes, alone or at the end of a path."""
    pattern = re.compile(rf"""["'/\\]{re.escape(file.name)}["']""")
    return any(pattern.search(cell.source) for cell in notebook.code)


def _passed_over(candidates: Iterable[Candidate], submissions: Mapping[str, Submission | Unusable]) -> tuple[str, ...]:
    """The candidates that are neither graded nor used as a module by a notebook that is graded."""
    used: set[str] = set()
    for submission in submissions.values():
        if isinstance(submission, Submission):
            used.update(submission.files.content)
    return tuple(other.path for other in candidates if other.path not in submissions and other.file.name not in used)
