"""Tries a corrected course on the class, so that the teacher sees whose score would change before anything does."""

import functools
import threading
from concurrent.futures import Future
from typing import Literal, NamedTuple

from checker.errors import Unusable
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import find_disputes
from checker.gradebook.recording import GradedAttempt
from checker.serve.assignments import Assignment
from checker.serve.fair_queue import Job, Priority
from checker.serve.grading import Grading, begin, save_student
from checker.serve.people import full_names
from checker.serve.tables import Person, Upload
from checker.serve.versions import Version, validated_copy
from checker.teacher.summary import StudentSummary, summaries


class ScoreChange(NamedTuple):
    before: StudentSummary
    after: StudentSummary


class Correction:
    """It works in the background from the moment it is made. A restart forgets it."""

    def __init__(self, assignment: Assignment, grading: Grading, url: str) -> None:
        self._assignment, self._grading = assignment, grading
        self.state: Literal["validating", "trying", "refused", "ready"] = "validating"
        self.version: Version | None = None
        self.problems: list[str] = []
        self.changes: list[ScoreChange] = []
        self._trials: dict[str, Future[list[GradedAttempt]]] = {}
        threading.Thread(target=self._work, args=[url], daemon=True).start()

    @property
    def progress(self) -> tuple[int, int]:
        trials = list(self._trials.values())
        return sum(trial.done() for trial in trials), len(trials)

    def apply(self) -> None:
        """Grade with the corrected course from now on, and grade the class again in the background."""
        if self.state != "ready" or self.version is None:
            raise Unusable("Wait until the corrected course has been tried.")
        self._assignment.set_version(self.version)
        latest = {upload.person_id: upload for upload in self._assignment.hand_ins(Upload.is_checked)}
        for upload in latest.values():  # so that its first feedback is corrected too
            self._grading.check(self._assignment, upload, Priority.GRADEBOOK)
        self._grading.go_on_with(self._assignment)

    def _work(self, url: str) -> None:
        assignment = self._assignment
        try:
            version = self.version = validated_copy(assignment.source, assignment.out, url)
            self._trials = {upload.person_id: Future() for upload in assignment.hand_ins(Upload.is_checked)}
            self.state = "trying"
            for id in self._trials:
                self._grading.queue.put((self, id), Job(id, Priority.TRIAL, functools.partial(self._try, version, id)))
            self.changes = self._compare(version, {id: trial.result() for id, trial in self._trials.items()})
            self.state = "ready"
        except Exception as error:  # the teacher is the one who can act on it
            self.problems, self.state = [*map(str, error.args)], "refused"

    def _try(self, version: Version, person_id: str) -> None:
        hand_ins = self._assignment.hand_ins(Upload.person_id == person_id, Upload.is_checked)
        try:
            with self._grading.graders.use(version) as grader:
                extension, variant = self._assignment.extension_of(person_id), self._assignment.variant_of(person_id)
                attempts = grader.for_the_gradebook(hand_ins, extension, variant)
            self._trials[person_id].set_result(attempts)
        except Exception as error:
            self._trials[person_id].set_exception(error)

    def _compare(self, version: Version, attempts: dict[str, list[GradedAttempt]]) -> list[ScoreChange]:
        """Do the whole regrade in one transaction, and take that back."""
        names = full_names(self._assignment.store.rows(Person))
        extensions, book = self._assignment.extensions(), Gradebook(self._assignment.out)
        with self._assignment.folder.paused(), book.transaction():
            before = {student.id: student for student in summaries(book, book.students())}
            begin(book, version)
            for id, its_attempts in attempts.items():
                save_student(book, version, id, names[id], its_attempts, extensions.get(id))
            find_disputes(book)
            after = summaries(book, book.students())
            book.session.rollback()
        pairs = (ScoreChange(before[student.id], student) for student in after if student.id in before)
        return [pair for pair in pairs if _outcome(pair.before) != _outcome(pair.after)]


def _outcome(student: StudentSummary) -> tuple[object, ...]:
    return student.score and round(student.score, 4), round(student.max_score, 4), student.is_final
