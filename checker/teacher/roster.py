"""Who handed in what: the students in the folders, archives and files that `check grade` was given.

Where a folder could be one student's or a class's, or a file could be anyone's, the teacher is asked.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from checker.errors import Unusable
from checker.gradebook.names import has_the_same_id, words_of
from checker.notebooks.file_names import CATALOGUE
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
from checker.notebooks.handin import ExpectedNotebooks, stem
from checker.teacher.downloads import FoundAttempt, FoundStudent, Upload, receipt_in, student_from
from checker.teacher.lms_names import recognise

# What students put in a file's name, other than their own name.
_ANYONES_WORDS = {
    "answer", "answers", "assignment", "completed", "copy", "exercise", "exercises", "final", "homework", "hw", "lab",
    "my", "new", "notebook", "of", "solution", "solutions", "solved", "submission", "untitled", "v", "version", "work",
}  # fmt: skip
_SPARE_FILES = 2  # how many notebooks and scripts one student may have beyond the course's


@dataclass(frozen=True)
class Roster:
    students: list[FoundStudent]
    ignored: list[str]  # the names of files that are no student's work


def find_students(expected: ExpectedNotebooks, paths: Sequence[Path], out: Path, student: str | None = None) -> Roster:
    """With `student`, everything is that student's work. `out` is skipped, since it may lie among the submissions."""
    for path in paths:
        if not path.exists():
            raise Unusable(f"There is no file or folder {path}.")
    if student:
        entries = [on_disk(path if path.is_file() else path.resolve(), [out.resolve()]) for path in paths]
        return Roster([FoundStudent(student, [FoundAttempt(entries)])], [])

    files = [path for path in dict.fromkeys(paths) if path.is_file() and path.suffix.lower() != ".zip"]
    finder = _Finder(expected)
    finder.add_named_files(files)
    for path in dict.fromkeys(path.resolve() for path in paths if path not in files):
        finder.add_folder_or_zip(path, out, is_whole_class=len(paths) == 1)
    students = finder.students()
    if not students:
        raise Unusable(f"There is no notebook, folder or archive to grade in {', '.join(map(str, paths))}.")
    return Roster(students, finder.ignored)


def could_be_anyones(name: str, expected: ExpectedNotebooks) -> bool:
    """Whether a file's name says nothing of whose it is, as `lab2`, `Copy of lab (1)` and `Untitled` do."""
    words = _without_small_numbers(name)
    return bool(words) and words <= _ANYONES_WORDS.union(*map(_without_small_numbers, map(stem, expected.variables)))


def is_named_after_the_course(name: str, expected: ExpectedNotebooks) -> bool:
    """Whether a file's name holds that of one of the course's notebooks, as `lab_rainfall` and `ann_lab` do."""
    return any(_without_small_numbers(stem(each)) <= _without_small_numbers(name) for each in expected.variables)


def _without_small_numbers(name: str) -> set[str]:
    """A name's words. A number of one or two digits counts a lab or a copy, and a longer one may be a student's id."""
    return {re.sub(r"(?<!\d)\d\d?$", "", word) for word in words_of(name)} - {""}


def one_student_or_a_class(folder: str, students: Collection[str]) -> Unusable:
    """The question to the teacher about a folder whose notebooks would become these students."""
    return Unusable(
        f"{folder} could be one student's work, or that of {' and '.join(students)}. If it is one student's, give it "
        "alone, with --add and --student NAME. Otherwise name its notebooks in the command, in place of the folder."
    )


class _Finder:
    """Collects students from one path after another."""

    def __init__(self, expected: ExpectedNotebooks) -> None:
        self.ignored: list[str] = []
        self._expected = expected
        self._named_by_file: list[FoundStudent] = []
        # By their id in an LMS: each person who has it, with their uploads in each download.
        self._named_by_lms: dict[str, list[tuple[FoundStudent, list[list[Upload]]]]] = {}
        self._has_one_students_folder = False
        self._question_on_small_class: Unusable | None = None

    def students(self) -> list[FoundStudent]:
        """In the order of their names. Two of one name may be two people, so the second becomes `ann (2)`."""
        if self._has_one_students_folder and self._question_on_small_class:
            raise self._question_on_small_class
        from_lms = [student_from(downloads) for people in self._named_by_lms.values() for _, downloads in people]
        distinct: dict[str, FoundStudent] = {}
        for student in sorted(self._named_by_file + from_lms, key=lambda each: (each.name.casefold(), each.name)):
            name, number = student.name, 1
            while name in distinct:
                number += 1
                name = f"{student.name} ({number})"
            distinct[name] = replace(student, name=name)
        return list(distinct.values())

    def add_named_files(self, paths: Sequence[Path]) -> None:
        """Add loose files. Those of one name, as in `*/lab.ipynb`, are of students who are named by their folders."""
        name_counts = Counter(path.name for path in paths)
        by_folder: dict[Path, list[Entry]] = {}
        for path in paths:
            if name_counts[path.name] > 1:
                by_folder.setdefault(path.absolute().parent, []).append(on_disk(path))
        for folder, files in by_folder.items():
            self._add_student(folder.name, files)
        self._add_class([on_disk(path) for path in paths if name_counts[path.name] == 1], all_are_work=True)

    def add_folder_or_zip(self, path: Path, out: Path, is_whole_class: bool) -> None:
        """Add a student or a class. A damaged zip among several is one student's, and alone it stops the command."""
        name = stem(path.name) if path.name.lower().endswith(".zip") else path.name
        try:
            source = on_disk(path, [out.resolve()]) if path.is_dir() else open_archive(path.name, path)
            entries = source.entries() if isinstance(source, Folder) else []
            entries = entries if name == path.name else self._unwrapped(entries)
        except Unusable as problem:
            if is_whole_class:
                raise
            self._add_student(name, [refused(path.name, str(problem))])
            return

        work = [entry for entry in entries if holds_work(entry)]
        loose = [stem(entry.name) for entry in work if isinstance(entry, File) and not is_archive(entry)]
        is_small = 0 < len(loose) == len(work) <= len(self._expected.variables) + _SPARE_FILES
        is_small = is_small and not recognise([entry.name for entry in work])
        has_nameless = is_small and any(could_be_anyones(each, self._expected) for each in loose)
        if self._is_one_student(entries) or (has_nameless and len(work) == 1):
            self._add_student(name, [source])
            self._has_one_students_folder = True
        elif has_nameless:
            raise one_student_or_a_class(path.name, loose)
        else:
            self._add_class(entries, folder=name)
            if is_small:
                self._question_on_small_class = one_student_or_a_class(path.name, loose)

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
        course_names = {stem(notebook).casefold() for notebook in self._expected.variables}
        work = [entry for entry in entries if holds_work(entry)]
        return bool(work) and all(
            isinstance(file, File) and stem(file.name).casefold() in course_names for file in work
        )

    def _add_class(self, entries: Sequence[Entry], all_are_work: bool = False, folder: str | None = None) -> None:
        labels = recognise([entry.name for entry in entries], len(self._expected.variables))
        self._add_download([Upload(labels[entry.name], entry) for entry in entries if entry.name in labels])
        work: list[Entry] = []
        ignored: list[Entry] = []
        for entry in entries:
            is_table_of_contents = entry.name == "index.html" and labels and not all_are_work  # Brightspace's
            if entry.name not in labels and not is_table_of_contents:
                (work if self._is_work(entry, all_are_work) else ignored).append(entry)
        self.ignored += [entry.name for entry in ignored]

        for entry in work:
            name = stem(entry.name) or entry.name
            if isinstance(entry, Folder):
                self._add_student(entry.name, [entry])
            elif not is_archive(entry):
                self._named_by_file.append(FoundStudent(name, [FoundAttempt([entry])], folder=folder))
            elif _is_download(entry):
                self._add_class(open_archive(entry.name, entry).entries())
            else:
                self._add_student(name, [entry])

    def _add_student(self, name: str, entries: Sequence[Entry]) -> None:
        self._named_by_file.append(FoundStudent(name, [FoundAttempt(entries)]))

    def _add_download(self, uploads: Sequence[Upload]) -> None:
        by_label: dict[tuple[str, str, str | None], list[Upload]] = {}
        for upload in uploads:
            by_label.setdefault((upload.label.lms, upload.label.id, upload.label.name), []).append(upload)
        for (lms, id, name), their_uploads in by_label.items():
            receipt = receipt_in(their_uploads)  # without it, j_doe and m_doe in two downloads could both be `doe`
            lms_id = receipt.username if receipt else id
            person, people = FoundStudent("", (), name, lms, lms_id), self._named_by_lms.setdefault(lms_id, [])
            downloads = next((downloads for other, downloads in people if has_the_same_id(other, person)), None)
            if downloads is None:
                people.append((person, [their_uploads]))
            else:
                downloads.append(their_uploads)

    def _is_work(self, entry: Entry, all_are_work: bool) -> bool:
        if entry.name in self._expected.supplied and not holds_work(entry):
            return False
        return all_are_work or isinstance(entry, Folder) or is_archive(entry) or is_notebook(entry)


def _is_download(archive: File) -> bool:
    """Whether the archive is an LMS's download of several students, and not one student's zip."""
    try:
        entries = open_archive(archive.name, archive).entries()
    except Unusable:
        return False
    labels = recognise([entry.name for entry in entries])
    return len({label.id for label in labels.values()}) > 1
