"""One assignment on the server: its course, its deadlines, and what its students may do and see."""

import threading
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import ColumnExpressionArgument, update

from checker.gradebook.book import Gradebook
from checker.gradebook.groups import find_disputes
from checker.serve.store import Store
from checker.serve.tables import Extension, Person, Served, Upload, now
from checker.serve.versions import Version, validated_copy
from checker.teacher.deadlines import lateness_of
from checker.teacher.downloads import FoundAttempt
from checker.web.folders import OpenFolder


class FinalGrade(NamedTuple):
    person_id: str
    score: float
    max_score: float


class Assignment:
    def __init__(self, source: Path, out: Path, store: Store, url: str) -> None:
        """A new one is validated. One that was served before keeps its version, until the teacher applies another."""
        self.name, self.source, self.out, self.store = out.name, source, out, store
        served = store.row(Served, self.name)
        self.version = Version(out, served.version) if served else validated_copy(source, out, url)
        self.version.starter_zip(url)
        self.version.remove_the_others()
        self._variant_list, self._giving = self.version.variant_list(), threading.Lock()
        self.is_released = bool(served and served.is_released)
        self._save()
        Gradebook(out)
        self.folder = OpenFolder(out)

    @property
    def title(self) -> str:
        return self.version.course.catalogue.title

    def _save(self) -> None:
        with self.store.change() as session:
            session.merge(Served(name=self.name, version=self.version.id, is_released=self.is_released))

    def set_version(self, version: Version) -> None:
        with self._giving:
            self.version, self._variant_list = version, version.variant_list()
        self._save()

    def variant_of(self, person_id: str) -> int | None:
        """A student gets theirs when they first need it. The staff try the first."""
        with self._giving:
            if self._variant_list is None:
                return None
            if person_id not in self._variant_list:
                person = self.store.row(Person, person_id)
                if person is None or person.role != "student":
                    return 1
                self._variant_list.give(person_id, person.name)
                self._variant_list.save()
            return self._variant_list.give(person_id)

    def set_released(self, is_released: bool) -> None:
        self.is_released = is_released
        self._save()

    def hand_ins(self, *conditions: ColumnExpressionArgument[bool]) -> list[Upload]:
        """The oldest first."""
        found = self.store.rows(Upload, Upload.assignment == self.name, Upload.attempt.is_not(None), *conditions)
        return sorted(found, key=lambda upload: (upload.time, upload.attempt))

    def unrecorded(self, *conditions: ColumnExpressionArgument[bool]) -> set[str]:
        """The students with a hand-in that the gradebook lacks, or has by another version of the course."""
        is_outdated = Upload.recorded_with.is_distinct_from(self.version.id)
        return {upload.person_id for upload in self.hand_ins(is_outdated, *conditions)}

    def extensions(self) -> dict[str, datetime]:
        return {each.person_id: each.due for each in self.store.rows(Extension, Extension.assignment == self.name)}

    def extension_of(self, person_id: str) -> datetime | None:
        extension = self.store.row(Extension, (self.name, person_id))
        return extension.due if extension else None

    def set_extension(self, person_id: str, due: datetime | None) -> None:
        """Their hand-ins then have to be recorded again."""
        with self.store.change() as session:
            if due:
                session.merge(Extension(assignment=self.name, person_id=person_id, due=due))
            elif extension := session.get(Extension, (self.name, person_id)):
                session.delete(extension)
            theirs = update(Upload).where(Upload.assignment == self.name, Upload.person_id == person_id)
            session.execute(theirs.values(recorded_with=None))

    def has_time_left(self, extension: datetime | None) -> bool:
        """Whether work would still be on time. Without any deadline, there is no time to be left."""
        due, late = self.version.due, self.version.course.catalogue.late
        return lateness_of(FoundAttempt((), now()), due, extension, late).is_late is False

    def is_released_to(self, person_id: str) -> bool:
        """Nobody sees hidden answers while they can still hand in on time."""
        return self.is_released and not self.has_time_left(self.extension_of(person_id))

    def final_grades(self) -> Sequence[FinalGrade]:
        """Those that have been released to their students, and for which nothing waits."""
        if not self.is_released:
            return []
        unrecorded, extensions = self.unrecorded(), self.extensions()
        with self.folder.transaction():
            find_disputes(self.folder.book)
            students = self.folder.summaries()
        return [
            FinalGrade(student.name, student.score, student.max_score)
            for student in students
            if student.is_final and student.score is not None
            if student.name not in unrecorded and not self.has_time_left(extensions.get(student.name))
        ]
