"""One student, and the files that they handed in.

Which of a student's attempts in an LMS's download counts.

Who handed in what: one Student for each person in the folders, archives and files that were named.
"""

import contextlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from checker.batch.lms_names import Label, Receipt, feedback_name, read_receipt, recognise
from checker.errors import Unusable
from checker.notebooks.course_folder import CATALOGUE
from checker.notebooks.folders import (
    Entry,
    File,
    Folder,
    holds_work,
    is_archive,
    is_notebook,
    on_disk,
    open_archive,
    refused,
)
from checker.notebooks.handin import Outline, stem


@dataclass(frozen=True)
class Student:
    id: str
    entries: Sequence[Entry]
    details: dict[str, Any] = field(default_factory=dict)  # from the LMS: fields of StudentResult
    doubt: str | None = None  # why we cannot tell what to grade
    time: datetime | None = None  # when it was handed in, if the download says
    earlier: Sequence["Student"] = ()  # their earlier attempts that have a notebook, the oldest first
    feedback_name: str | None = None  # the name under which the LMS takes a feedback page back
    nearby: Sequence[File] = ()  # beside a loose notebook in the class's folder: files that are nobody's work


MAX_RECEIPT_BYTES = 2**20


@dataclass(frozen=True)
class Upload:
    """A file or folder in a download, and what its name says."""

    label: Label
    entry: Entry


class _When(NamedTuple):
    """Sorts attempts from the oldest to the newest. An earlier field counts more than a later one."""

    time: datetime
    time_text: str
    newest_file_id: int
    download: int  # where names have no time, each download is one attempt


def student_from(downloads: Sequence[Sequence[Upload]], due: datetime | None) -> Student:
    """Choose among one student's uploads in each download. The latest attempt that has a notebook counts."""
    attempts = _attempts(downloads)
    contents = [_content(attempt) for attempt in attempts]
    chosen = _position_to_grade(contents)
    earlier = [position for position in range(chosen) if any(map(holds_work, contents[position]))]
    *others, student = (_as_student(attempts, position, contents[position], due) for position in [*earlier, chosen])
    return replace(student, earlier=others)


def _as_student(
    attempts: Sequence[Sequence[Upload]], position: int, entries: list[Entry], due: datetime | None
) -> Student:
    first = attempts[position][0]
    label, receipt = first.label, receipt_in(attempts[position])
    name, lms_id = (receipt.name, receipt.username) if receipt else (label.name, label.id)
    is_late = label.time > due if label.time and due else label.late
    details = {"name": name, "lms": label.lms, "lms_id": lms_id, "late": is_late}
    details |= _attempt_details(label, position + 1, len(attempts))
    id = lms_id if label.lms == "blackboard" else label.student
    named = next((upload for upload in attempts[position] if holds_work(upload.entry)), first)
    page = feedback_name(named.entry.name, named.label, is_a_folder=isinstance(named.entry, Folder))
    return Student(id, entries, details, _doubt(attempts), label.time, feedback_name=page)


def _attempts(downloads: Sequence[Sequence[Upload]]) -> list[list[Upload]]:
    """The uploads of each attempt, the oldest attempt first."""
    attempts: dict[_When, list[Upload]] = {}
    for position, uploads in enumerate(downloads):
        newest_file_id = max(upload.label.file_id for upload in uploads)
        for upload in uploads:
            label = upload.label
            download = 0 if label.has_time else position
            when = _When(label.time or datetime.min, label.time_text, newest_file_id, download)
            attempts.setdefault(when, []).append(upload)
    return [attempts[when] for when in sorted(attempts)]


def _content(uploads: Sequence[Upload]) -> list[Entry]:
    """The files of an attempt, under the names that the student gave them."""
    entries: list[Entry] = []
    for upload in uploads:
        if isinstance(upload.entry, Folder):
            entries += upload.entry.entries()
        elif upload.label.file:
            entries.append(replace(upload.entry, name=upload.label.file))
    return entries


def _position_to_grade(contents: Sequence[Sequence[Entry]]) -> int:
    """The last attempt with a notebook, or else the last with any file, or else the last."""
    with_notebook = [position for position, entries in enumerate(contents) if any(map(holds_work, entries))]
    with_file = [position for position, entries in enumerate(contents) if entries]
    return max(with_notebook or with_file or [len(contents) - 1])


def _attempt_details(label: Label, attempt: int, attempts: int) -> dict[str, Any]:
    if not label.has_time and attempts == 1:
        return {}
    submitted = label.time.isoformat() if label.time else label.time_text or None
    return {"attempt": attempt, "attempts": attempts, "submitted": submitted}


def _doubt(attempts: Sequence[Sequence[Upload]]) -> str | None:
    labels = [upload.label for attempt in attempts for upload in attempt]
    unreadable = [label.time_text for label in labels if label.time_text and not label.time]
    if unreadable and len(attempts) > 1:
        return f"dates such as {unreadable[0]} cannot be read, so the latest attempt is unknown"
    return None


def receipt_in(uploads: Sequence[Upload]) -> Receipt | None:
    """Blackboard adds a text file to each attempt, which has the student's full name."""
    for upload in uploads:
        is_receipt = upload.label.lms == "blackboard" and not upload.label.file
        if is_receipt and isinstance(upload.entry, File) and upload.entry.size < MAX_RECEIPT_BYTES:
            with contextlib.suppress(Unusable):
                return read_receipt(upload.entry.read().decode(errors="replace"))
    return None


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
