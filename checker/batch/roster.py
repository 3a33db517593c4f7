"""Who handed in what: one Student for each person in the folders, archives and files that were named."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from checker.archives import is_archive, open_archive
from checker.catalogue.course import Course
from checker.catalogue.load import CATALOGUE
from checker.errors import Unusable
from checker.handin import is_notebook
from checker.lms.downloads import Label, receipt_name, recognise
from checker.pairing import is_named_as, stem
from checker.tree import File, Folder, on_disk, refused

Entry = File | Folder


@dataclass(frozen=True)
class Student:
    id: str
    entries: Sequence[Entry]
    details: dict[str, Any] = field(default_factory=dict)  # from the LMS: fields of StudentResult


class Roster:
    def __init__(self, course: Course, paths: Sequence[Path], out: Path, due: datetime | None) -> None:
        self.course, self.due = course, due
        self.ignored: list[str] = []
        self._plain: list[Student] = []
        self._labelled: dict[tuple[str, str], list[tuple[Label, Entry]]] = {}
        for path in paths:
            if not path.exists():
                raise Unusable(f"There is no file or folder {path}.")
        loose = [path for path in dict.fromkeys(paths) if path.is_file() and path.suffix.lower() != ".zip"]
        self._add_class([on_disk(path) for path in loose], named=True)
        for path in dict.fromkeys(path.resolve() for path in paths if path not in loose):
            self._add_source(on_disk(path, [out.resolve()]) if path.is_dir() else _opened(path))
        self.students = _distinct([*self._plain, *map(self._from_lms, self._labelled.values())])
        if not self.students:
            raise Unusable(f"There is no notebook, folder or archive to grade in {', '.join(map(str, paths))}.")

    def _add_source(self, source: Entry) -> None:
        entries = source.entries() if isinstance(source, Folder) else []
        is_zipped = source.name.lower().endswith(".zip")
        # Zipping a folder puts that folder around its content.
        while is_zipped and len(entries) == 1 and isinstance(entries[0], Folder) and not recognise([entries[0].name]):
            if len(inner := entries[0].entries()) < 2 or self._is_one_student(inner):
                break
            entries = inner
        if isinstance(source, File) or self._is_one_student(entries):
            self._plain.append(Student(stem(source.name) if is_zipped else source.name, [source]))
        else:
            self._add_class(entries)

    def _is_one_student(self, entries: Sequence[Entry]) -> bool:
        """A course folder, or notebooks that bear the course's names and nobody's own."""
        names = [entry.name for entry in entries if isinstance(entry, File)]
        notebooks = [name for name in names if ".ipynb" in name.lower()]
        own = self.course.catalogue.notebooks
        has_folders = any(isinstance(e, Folder) and e.name != "data" for e in entries)
        is_course_named = all(any(is_named_as(name, notebook) for notebook in own) for name in notebooks)
        return CATALOGUE in names or (bool(notebooks) and is_course_named and not has_folders)

    def _add_class(self, entries: Sequence[Entry], named: bool = False) -> None:
        labels = recognise([entry.name for entry in entries])
        supplied = {name.split("/")[0] for name in self.course.supplied.content}
        for entry in entries:
            if label := labels.get(entry.name):
                self._labelled.setdefault((label.lms, label.id), []).append((label, entry))
            elif entry.name in supplied and not (isinstance(entry, Folder) and _has_notebook(entry)):
                self.ignored.append(entry.name)
            elif isinstance(entry, Folder):
                self._plain.append(Student(entry.name, [entry]))
            elif named or is_archive(entry) or is_notebook(entry):
                self._plain.append(Student(stem(entry.name) or entry.name, [entry]))
            elif not (labels and entry.name == "index.html"):  # Brightspace's table of contents
                self.ignored.append(entry.name)

    def _from_lms(self, handed: list[tuple[Label, Entry]]) -> Student:
        """The latest attempt that has a file counts, whole."""

        def when(label: Label) -> tuple[datetime, str]:
            return label.time or datetime.min, label.order

        def has_work(label: Label, entry: Entry) -> bool:
            return bool(label.file) or isinstance(entry, Folder)

        attempts = sorted({when(label) for label, _ in handed})
        latest = max((when(label) for label, entry in handed if has_work(label, entry)), default=attempts[-1])
        counted = [(label, entry) for label, entry in handed if when(label) == latest]
        label, entries = counted[0][0], list[Entry]()
        name, lms_id = label.name, label.id
        for own, entry in counted:
            if isinstance(entry, Folder):
                entries += entry.entries()
            elif own.file:
                entries.append(replace(entry, name=own.file))
            elif own.lms == "blackboard" and entry.size < 2**20:
                with contextlib.suppress(Unusable):
                    name, lms_id = receipt_name(entry.read().decode(errors="replace")) or (name, lms_id)
        is_late = label.time > self.due if label.time and self.due else label.late
        details: dict[str, Any] = {"name": name, "lms": label.lms, "lms_id": lms_id, "late": is_late}
        if label.time or label.order:
            submitted = label.time.isoformat() if label.time else label.order
            details |= {"attempt": attempts.index(latest) + 1, "submitted": submitted}
        if not label.time and len(attempts) > 1:
            reason = f"The dates of {len(attempts)} attempts, such as {label.order}, cannot be read. Keep one attempt."
            entries = [refused("attempts.ipynb", reason)]
        return Student(lms_id if label.lms == "blackboard" else label.student, entries, details)


def _opened(path: Path) -> Entry:
    try:
        return open_archive(path.name, path)
    except Unusable as problem:
        return refused(path.name, str(problem))


def _has_notebook(folder: Folder) -> bool:
    return any(entry.name.endswith(".ipynb") for entry in folder.entries())


def _distinct(students: Sequence[Student]) -> list[Student]:
    """Two of one name are never merged: they may be two people."""
    taken: set[str] = set()
    distinct = []
    for student in sorted(students, key=lambda student: (student.id.casefold(), student.id)):
        numbered = (f"{student.id} ({n})" if n > 1 else student.id for n in count(1))
        distinct.append(replace(student, id=next(id for id in numbered if id not in taken)))
        taken.add(distinct[-1].id)
    return distinct
