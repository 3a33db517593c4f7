"""Who handed in what: one Student for each person in the folders, archives and files that were named."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path

from checker.errors import Unusable
from checker.records.course_layout import CATALOGUE
from checker.submissions.archives import is_archive, open_archive
from checker.submissions.attempts import Entry, Student, Upload, from_lms, holds_work
from checker.submissions.handin import is_notebook
from checker.submissions.lms_names import recognise
from checker.submissions.outline import Outline
from checker.submissions.pairing import stem
from checker.submissions.tree import File, Folder, on_disk, refused


class Roster:
    def __init__(self, outline: Outline, paths: Sequence[Path], out: Path, due: datetime | None) -> None:
        self.outline = outline
        self.ignored: list[str] = []
        self._plain: list[Student] = []
        self._labelled: dict[tuple[str, str], list[list[Upload]]] = {}  # for each student, from each download
        for path in paths:
            if not path.exists():
                raise Unusable(f"There is no file or folder {path}.")
        self._add_files([path for path in dict.fromkeys(paths) if path.is_file() and path.suffix.lower() != ".zip"])
        for path in dict.fromkeys(p.resolve() for p in paths if p.is_dir() or p.suffix.lower() == ".zip"):
            try:
                self._add_source(on_disk(path, [out.resolve()]) if path.is_dir() else open_archive(path.name, path))
            except Unusable as problem:
                if len(paths) == 1:  # it is the whole class
                    raise
                self._plain.append(Student(stem(path.name), [refused(path.name, str(problem))]))
        self.students = _distinct([*self._plain, *(from_lms(own, due) for own in self._labelled.values())])
        if not self.students:
            raise Unusable(f"There is no notebook, folder or archive to grade in {', '.join(map(str, paths))}.")

    def _add_files(self, paths: Sequence[Path]) -> None:
        """In `*/lab.ipynb`, it is the folder that names the student."""
        names = Counter(path.name for path in paths)
        folders: dict[Path, list[Entry]] = {}
        for path in (path for path in paths if names[path.name] > 1):
            folders.setdefault(path.absolute().parent, []).append(on_disk(path))
        self._plain += [Student(folder.name, files) for folder, files in folders.items()]
        self._add_class([on_disk(path) for path in paths if names[path.name] == 1], named=True)

    def _add_source(self, source: Entry) -> None:
        entries = source.entries() if isinstance(source, Folder) else []
        is_zipped = source.name.lower().endswith(".zip")
        # Zipping a folder puts that folder around its content.
        while is_zipped and len(works := list(filter(holds_work, entries))) == 1 and isinstance(works[0], Folder):
            inner = works[0].entries()
            if recognise([works[0].name]) or self._is_one_student(inner) or not any(map(holds_work, inner)):
                break
            if len(inner) == 1 and not (isinstance(inner[0], Folder) or recognise([inner[0].name])):
                break
            entries = inner
        if self._is_one_student(entries):
            self._plain.append(Student(stem(source.name) if is_zipped else source.name, [source]))
        else:
            self._add_class(entries)

    def _is_one_student(self, entries: Sequence[Entry]) -> bool:
        """A course folder, or nothing but notebooks that bear the course's names."""
        own = {stem(notebook).casefold() for notebook in self.outline.variables}
        works = list(filter(holds_work, entries))
        is_course_named = all(isinstance(work, File) and stem(work.name).casefold() in own for work in works)
        return any(entry.name == CATALOGUE for entry in entries) or (bool(works) and is_course_named)

    def _add_class(self, entries: Sequence[Entry], named: bool = False) -> None:
        labels = recognise([entry.name for entry in entries])
        uploads: dict[tuple[str, str], list[Upload]] = {}
        for entry in entries:
            if label := labels.get(entry.name):
                uploads.setdefault((label.lms, label.id), []).append((label, entry))
            elif entry.name in self.outline.supplied and not holds_work(entry):
                self.ignored.append(entry.name)
            elif isinstance(entry, Folder):
                self._plain.append(Student(entry.name, [entry]))
            elif is_archive(entry) and (download := _download(entry)):
                self._add_class(download)
            elif named or is_archive(entry) or is_notebook(entry):
                self._plain.append(Student(stem(entry.name) or entry.name, [entry]))
            elif not (labels and entry.name == "index.html"):  # Brightspace's table of contents
                self.ignored.append(entry.name)
        for student, own in uploads.items():
            self._labelled.setdefault(student, []).append(own)


def _download(archive: File) -> Sequence[Entry]:
    """The content of an archive that is an LMS's download; nothing for a student's own."""
    try:
        entries = open_archive(archive.name, archive).entries()
    except Unusable:
        return ()
    return entries if len({label.id for label in recognise([entry.name for entry in entries]).values()}) > 1 else ()


def _distinct(students: Sequence[Student]) -> list[Student]:
    """Two of one name are never merged: they may be two people."""
    taken: set[str] = set()
    distinct = []
    for student in sorted(students, key=lambda student: (student.id.casefold(), student.id)):
        numbered = (f"{student.id} ({n})" if n > 1 else student.id for n in count(1))
        distinct.append(replace(student, id=next(id for id in numbered if id not in taken)))
        taken.add(distinct[-1].id)
    return distinct
