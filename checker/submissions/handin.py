"""Reads what one student handed in, and gives the notebook to grade for each notebook of the course."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from checker.errors import Unusable
from checker.records.notebook import Notebook, Submission
from checker.submissions.outline import Outline
from checker.submissions.pairing import pair
from checker.submissions.search import Candidate, find_candidates
from checker.submissions.tree import Entry, File, Folder, notebook_in, with_files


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
