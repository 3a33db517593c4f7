"""Looks for notebooks and scripts among a student's files, folders and archives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from checker.errors import Unusable
from checker.records.course_layout import CATALOGUE, REFERENCES
from checker.submissions.archives import is_archive, open_archive
from checker.submissions.tree import MAX_DEPTH, MAX_STUDENT_FILES, Entry, File, Folder, refused, walk

MAX_NESTED_ARCHIVES = 4
MAX_ENTRIES = 20_000
MAX_CANDIDATES = 200
MAX_BYTES = 500 * 2**20  # of notebooks and archives that are read
MAX_BYTES_TO_INSPECT = 20 * 2**20  # of a file whose name does not say what it is

_NOTEBOOK = re.compile(r"\.(ipynb|py)( ?\(\d+\))?(\.txt|\.json)?$", re.IGNORECASE)
_PERHAPS_NOTEBOOK = re.compile(r"(\.json|\.txt|^[^.]*)$", re.IGNORECASE)  # browsers save notebooks under such names


@dataclass(frozen=True)
class Candidate:
    """A file that may be the notebook to grade."""

    path: str
    file: File
    beside: Sequence[Entry]  # the other entries of its folder


def find_candidates(entries: Sequence[Entry]) -> list[Candidate]:
    """Raises Unusable if the submission is past a limit."""
    return list(_Search().in_entries(entries, "", 0))


def is_notebook(file: File) -> bool:
    """Whether the file is a notebook or a script, by its name or else by its content."""
    if _NOTEBOOK.search(file.name):
        return True
    if file.size > MAX_BYTES_TO_INSPECT or not _PERHAPS_NOTEBOOK.search(file.name):
        return False
    try:
        data = file.read()
    except Unusable:
        return False
    return b"{" in data[:16] and b'"cells"' in data and b'"cell_type"' in data


def holds_work(entry: Entry) -> bool:
    """Whether it is or holds a notebook or an archive. A script does not count, since it may be only a module."""
    names = (file.name.lower() for _, file in islice(walk(entry), MAX_STUDENT_FILES))
    return any(".ipynb" in name or name.endswith(".zip") for name in names)


class _Search:
    """One search, which counts what it has seen so that it can stop at the limits."""

    def __init__(self) -> None:
        self._entry_count = 0
        self._candidate_count = 0
        self._byte_count = 0

    def in_entries(self, entries: Sequence[Entry], prefix: str, archive_depth: int) -> Iterator[Candidate]:
        entries = _without_solutions(entries)
        for entry in entries:
            self._count(entry)
            path = prefix + entry.name
            if isinstance(entry, Folder):
                yield from self._in_folder(entry, path, archive_depth)
            elif is_archive(entry):
                yield from self._in_archive(entry, path, archive_depth)
            elif is_notebook(entry):
                self._candidate_count += 1
                yield Candidate(path, entry, [other for other in entries if other is not entry])

    def _in_folder(self, folder: Folder, path: str, archive_depth: int) -> Iterator[Candidate]:
        entries = folder.entries()
        is_python_environment = any(entry.name == "pyvenv.cfg" for entry in entries)
        if path.count("/") < MAX_DEPTH and not is_python_environment and folder.name != "data":
            yield from self.in_entries(entries, f"{path}/", archive_depth)

    def _in_archive(self, archive: File, path: str, archive_depth: int) -> Iterator[Candidate]:
        """An archive that cannot be opened is a candidate itself, so that the student is told why."""
        try:
            if archive_depth == MAX_NESTED_ARCHIVES:
                raise Unusable(f"{archive.name} is past the limit of {archive_depth} archives inside one another.")
            entries = open_archive(archive.name, archive).entries()
        except Unusable as problem:
            yield Candidate(path, refused(archive.name, str(problem)), ())
        else:
            yield from self.in_entries(entries, f"{path}/", archive_depth + 1)

    def _count(self, entry: Entry) -> None:
        self._entry_count += 1
        may_be_read = is_archive(entry) or _NOTEBOOK.search(entry.name) or _PERHAPS_NOTEBOOK.search(entry.name)
        if isinstance(entry, File) and may_be_read:
            self._byte_count += min(entry.size, MAX_BYTES // 4)  # one huge file is refused alone
        if self._entry_count > MAX_ENTRIES or self._candidate_count > MAX_CANDIDATES or self._byte_count > MAX_BYTES:
            limits = f"{MAX_ENTRIES:,} files, {MAX_CANDIDATES} notebooks and scripts, or {MAX_BYTES >> 20} MB of them"
            raise Unusable(f"The submission is past the limit of {limits}.")


def _without_solutions(entries: Sequence[Entry]) -> Sequence[Entry]:
    """A student may hand in the whole course folder. The reference notebooks in it are not their work."""
    if any(entry.name == CATALOGUE for entry in entries):
        return [entry for entry in entries if entry.name not in (CATALOGUE, REFERENCES)]
    return entries
