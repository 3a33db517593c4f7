"""Who handed in what: one Student for each person in the folders, archives and files that were named."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from checker.errors import Unusable
from checker.records.course_layout import CATALOGUE
from checker.submissions.archives import is_archive, open_archive
from checker.submissions.attempts import Upload, receipt_in, student_from
from checker.submissions.lms_names import recognise
from checker.submissions.outline import Outline
from checker.submissions.pairing import stem
from checker.submissions.search import holds_work, is_notebook
from checker.submissions.student import Student
from checker.submissions.tree import Entry, File, Folder, on_disk, refused


@dataclass(frozen=True)
class Roster:
    students: list[Student]
    ignored: list[str]  # the names of files that are no student's work


def find_students(outline: Outline, paths: Sequence[Path], out: Path, due: datetime | None) -> Roster:
    """The output folder `out` is skipped, since it may lie among the submissions."""
    for path in paths:
        if not path.exists():
            raise Unusable(f"There is no file or folder {path}.")
    finder = _Finder(outline)
    finder.add_named_files([path for path in dict.fromkeys(paths) if path.is_file() and not _is_zip(path)])
    for path in _folders_and_zips(paths):
        finder.add_path(path, out, is_whole_class=len(paths) == 1)
    students = finder.students(due)
    if not students:
        raise Unusable(f"There is no notebook, folder or archive to grade in {', '.join(map(str, paths))}.")
    return Roster(students, finder.ignored)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _folders_and_zips(paths: Sequence[Path]) -> list[Path]:
    return list(dict.fromkeys(path.resolve() for path in paths if path.is_dir() or _is_zip(path)))


class _Identity(NamedTuple):
    """Uploads are one student's only if all of these agree. A Moodle team can have the number of a participant."""

    lms: str
    id: str
    name: str | None


class _Finder:
    """Collects students from one path after another."""

    def __init__(self, outline: Outline) -> None:
        self.ignored: list[str] = []
        self._outline = outline
        self._named_by_file: list[Student] = []
        self._named_by_lms: dict[_Identity, list[list[Upload]]] = {}  # each student's uploads in each download

    def students(self, due: datetime | None) -> list[Student]:
        from_lms = [student_from(downloads, due) for downloads in self._named_by_lms.values()]
        return _with_distinct_ids(self._named_by_file + from_lms)

    def add_named_files(self, paths: Sequence[Path]) -> None:
        """Files of one name, as in `*/lab.ipynb`, belong to students who are named by their folders."""
        name_counts = Counter(path.name for path in paths)
        by_folder: dict[Path, list[Entry]] = {}
        for path in paths:
            if name_counts[path.name] > 1:
                by_folder.setdefault(path.absolute().parent, []).append(on_disk(path))
        self._named_by_file += [Student(folder.name, files) for folder, files in by_folder.items()]
        self._add_class([on_disk(path) for path in paths if name_counts[path.name] == 1], all_are_work=True)

    def add_path(self, path: Path, out: Path, is_whole_class: bool) -> None:
        """A damaged zip among several is one student's unreadable work. Alone, it stops the command."""
        try:
            self._add_student_or_class(
                on_disk(path, [out.resolve()]) if path.is_dir() else open_archive(path.name, path)
            )
        except Unusable as problem:
            if is_whole_class:
                raise
            self._named_by_file.append(Student(stem(path.name), [refused(path.name, str(problem))]))

    def _add_student_or_class(self, source: Entry) -> None:
        entries = source.entries() if isinstance(source, Folder) else []
        name = source.name
        if name.lower().endswith(".zip"):
            name = stem(name)
            entries = self._unwrapped(entries)
        if self._is_one_student(entries):
            self._named_by_file.append(Student(name, [source]))
        else:
            self._add_class(entries)

    def _unwrapped(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """Zipping a class's folder puts that folder around the students. Go inside it."""
        work = [entry for entry in entries if holds_work(entry)]
        if len(work) == 1 and isinstance(work[0], Folder) and self._may_hold_a_class(work[0]):
            return self._unwrapped(work[0].entries())
        return entries

    def _may_hold_a_class(self, folder: Folder) -> bool:
        entries = folder.entries()
        if recognise([folder.name]) or self._is_one_student(entries) or not any(map(holds_work, entries)):
            return False
        is_one_plain_file = len(entries) == 1 and isinstance(entries[0], File) and not recognise([entries[0].name])
        return not is_one_plain_file

    def _is_one_student(self, entries: Sequence[Entry]) -> bool:
        """Whether this is a course folder, or all its notebooks have the names of the course's notebooks."""
        if any(entry.name == CATALOGUE for entry in entries):
            return True
        course_names = {stem(notebook).casefold() for notebook in self._outline.variables}
        work = [entry for entry in entries if holds_work(entry)]
        return bool(work) and all(
            isinstance(file, File) and stem(file.name).casefold() in course_names for file in work
        )

    def _add_class(self, entries: Sequence[Entry], all_are_work: bool = False) -> None:
        labels = recognise([entry.name for entry in entries], len(self._outline.variables))
        self._add_download([Upload(labels[entry.name], entry) for entry in entries if entry.name in labels])
        plain = [entry for entry in entries if entry.name not in labels]
        if labels and not all_are_work:
            plain = [entry for entry in plain if entry.name != "index.html"]  # Brightspace's table of contents
        self._add_plain_entries(plain, all_are_work)

    def _add_download(self, uploads: Sequence[Upload]) -> None:
        by_student: dict[_Identity, list[Upload]] = {}
        for upload in uploads:
            label = upload.label
            by_student.setdefault(_Identity(label.lms, label.id, label.name), []).append(upload)
        for identity, their_uploads in by_student.items():
            receipt = receipt_in(their_uploads)  # without it, j_doe and m_doe in two downloads could both be `doe`
            exact = identity._replace(id=receipt.username) if receipt else identity
            self._named_by_lms.setdefault(exact, []).append(their_uploads)

    def _add_plain_entries(self, entries: Sequence[Entry], all_are_work: bool) -> None:
        """Add the entries of a class's folder whose names no LMS made."""
        work: list[Entry] = []
        ignored: list[Entry] = []
        for entry in entries:
            (work if self._is_work(entry, all_are_work) else ignored).append(entry)
        self.ignored += [entry.name for entry in ignored]
        nearby = [entry for entry in ignored if isinstance(entry, File)]
        for entry in work:
            self._add_work(entry, nearby)

    def _is_work(self, entry: Entry, all_are_work: bool) -> bool:
        if entry.name in self._outline.supplied and not holds_work(entry):
            return False
        return all_are_work or isinstance(entry, Folder) or is_archive(entry) or is_notebook(entry)

    def _add_work(self, entry: Entry, nearby: Sequence[File]) -> None:
        if isinstance(entry, Folder):
            self._named_by_file.append(Student(entry.name, [entry]))
        elif not is_archive(entry):
            self._named_by_file.append(Student(stem(entry.name) or entry.name, [entry], nearby=nearby))
        elif _is_download(entry):
            self._add_class(open_archive(entry.name, entry).entries())
        else:
            self._named_by_file.append(Student(stem(entry.name) or entry.name, [entry]))


def _is_download(archive: File) -> bool:
    """Whether the archive is an LMS's download of several students, and not one student's zip."""
    try:
        entries = open_archive(archive.name, archive).entries()
    except Unusable:
        return False
    labels = recognise([entry.name for entry in entries])
    return len({label.id for label in labels.values()}) > 1


def _with_distinct_ids(students: Sequence[Student]) -> list[Student]:
    """Two students of one name may be two people, so the second becomes `ann (2)`."""
    distinct: dict[str, Student] = {}
    for student in sorted(students, key=lambda student: (student.id.casefold(), student.id)):
        id, number = student.id, 1
        while id in distinct:
            number += 1
            id = f"{student.id} ({number})"
        distinct[id] = replace(student, id=id)
    return list(distinct.values())
