"""Finds the notebooks in whatever one student handed in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checker.errors import Unusable
from checker.records.course_layout import CATALOGUE, REFERENCES
from checker.records.notebook import Notebook, Submission
from checker.submissions.archives import is_archive, open_archive
from checker.submissions.outline import Outline
from checker.submissions.pairing import pair
from checker.submissions.tree import MAX_DEPTH, File, Folder, notebook_in, refused, submission

MAX_NESTED_ARCHIVES = 4
MAX_ENTRIES = 20_000
MAX_CANDIDATES = 200
MAX_BYTES = 500 * 2**20  # of notebooks and archives that are read

_NOTEBOOK = re.compile(r"\.(ipynb|py)( ?\(\d+\))?(\.txt|\.json)?$", re.IGNORECASE)
_PERHAPS_NOTEBOOK = re.compile(r"(\.json|\.txt|^[^.]*)$", re.IGNORECASE)  # browsers save them so, too
_Candidate = tuple[str, File, Sequence[File | Folder]]


@dataclass(frozen=True)
class HandIn:
    notebooks: dict[str, Submission | Unusable]  # by the course's name for each
    passed_over: tuple[str, ...] = ()


def is_notebook(file: File) -> bool:
    if _NOTEBOOK.search(file.name):
        return True
    if file.size > 20 * 2**20 or not _PERHAPS_NOTEBOOK.search(file.name):
        return False
    try:
        data = file.read()
    except Unusable:
        return False
    return b"{" in data[:16] and b'"cells"' in data and b'"cell_type"' in data


def hand_in(entries: Sequence[File | Folder], outline: Outline) -> HandIn:
    if len(entries) == 1 and isinstance(entries[0], Folder):
        entries = entries[0].entries()
    try:
        candidates = {path: (file, beside) for path, file, beside in _Search().candidates(entries, "", 0)}
    except Unusable as problem:
        return HandIn(dict.fromkeys(outline.variables, problem))
    read = {path: _read(file) for path, (file, _) in candidates.items() if file.name not in outline.supplied}
    chosen = pair(outline, {path: nb if isinstance(nb, Notebook) else None for path, nb in read.items()})
    works: dict[str, Submission | Unusable] = {}
    for path in set(chosen.values()):
        file, beside = candidates[path]
        notebook = read[path]
        if isinstance(notebook, Notebook):
            others = [entry for entry in beside if entry is not file]
            works[path] = submission(notebook.model_copy(update={"name": path}), others)
        else:
            works[path] = notebook
    used = [work.files.content for work in works.values() if isinstance(work, Submission)]
    unused = (path for path in read if path not in works and not any(candidates[path][0].name in own for own in used))
    return HandIn({notebook: works[path] for notebook, path in chosen.items()}, tuple(unused))


def _read(file: File) -> Notebook | Unusable:
    try:
        return notebook_in(file)
    except Unusable as problem:
        return problem


class _Search:
    def __init__(self) -> None:
        self.entries = self.found = self.bytes = 0

    def candidates(self, entries: Sequence[File | Folder], prefix: str, archives: int) -> Iterator[_Candidate]:
        if any(entry.name == CATALOGUE for entry in entries):  # a whole course folder: its solutions are not theirs
            entries = [entry for entry in entries if entry.name not in (CATALOGUE, REFERENCES)]
        for entry in entries:
            self.count(entry)
            path = prefix + entry.name
            if isinstance(entry, Folder):
                children = entry.entries()
                is_environment = any(child.name == "pyvenv.cfg" for child in children)
                if path.count("/") < MAX_DEPTH and not is_environment and entry.name != "data":
                    yield from self.candidates(children, f"{path}/", archives)
            elif is_archive(entry):
                try:
                    if archives == MAX_NESTED_ARCHIVES:
                        raise Unusable(f"{entry.name} is past the limit of {archives} archives inside one another.")
                    children = open_archive(entry.name, entry).entries()
                except Unusable as problem:
                    yield path, refused(entry.name, str(problem)), ()
                else:
                    yield from self.candidates(children, f"{path}/", archives + 1)
            elif is_notebook(entry):
                self.found += 1
                yield path, entry, entries

    def count(self, entry: File | Folder) -> None:
        self.entries += 1
        if isinstance(entry, File) and (
            is_archive(entry) or _NOTEBOOK.search(entry.name) or _PERHAPS_NOTEBOOK.search(entry.name)
        ):
            self.bytes += min(entry.size, MAX_BYTES // 4)
        if self.entries > MAX_ENTRIES or self.found > MAX_CANDIDATES or self.bytes > MAX_BYTES:
            limits = f"{MAX_ENTRIES:,} files, {MAX_CANDIDATES} notebooks and scripts, or {MAX_BYTES >> 20} MB of them"
            raise Unusable(f"The submission is past the limit of {limits}.")
