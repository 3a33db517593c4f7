"""Takes each upload through the queue: first to the student's feedback, and then into the gradebook.

The database says what is left to do, so a server that was killed goes on where it was.
"""

import functools
import logging
import shutil
import threading
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime

from sqlalchemy import update

from checker.grade.result import points
from checker.gradebook import recording
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import find_disputes
from checker.gradebook.recording import GradedAttempt
from checker.gradebook.tables import Attempt, Remembered
from checker.serve.assignments import Assignment
from checker.serve.fair_queue import FairQueue, Job, Priority
from checker.serve.first_feedback import first_feedback
from checker.serve.graders import WarmGraders
from checker.serve.people import full_names
from checker.serve.tables import FirstFeedback, Person, Upload
from checker.serve.versions import Version
from checker.teacher.deadlines import lateness_of
from checker.teacher.downloads import FoundStudent
from checker.teacher.grading import assignment_of

RETRY_SECONDS = 30
_MIN_WORKERS = 2  # so that one endless notebook never has them all
_DISPUTES_EVERY = 25  # students, while many wait to be recorded
_VERSION = "course version"
_log = logging.getLogger(__name__)


class Grading:
    def __init__(self, graders: WarmGraders) -> None:
        self.graders, self.queue = graders, FairQueue()
        self.problem = ""  # why the last job failed, until one succeeds
        self.queue.have_workers(_MIN_WORKERS)

    def go_on_with(self, assignment: Assignment) -> None:
        """Bring the gradebook to the assignment's version, and queue all that has not been graded with it."""
        with assignment.folder.transaction():
            begin(assignment.folder.book, assignment.version)
        unchecked = assignment.store.rows(Upload, Upload.assignment == assignment.name, ~Upload.is_checked)
        for upload in sorted(unchecked, key=lambda each: each.time):
            self.check(assignment, upload)
        for person_id in assignment.unrecorded():
            self.record(assignment, person_id)
        self._after_recording(assignment)

    def check(self, assignment: Assignment, upload: Upload, priority: Priority = Priority.FEEDBACK) -> None:
        self._put(upload.id, upload.person_id, priority, functools.partial(self._check, assignment, upload))

    def record(self, assignment: Assignment, person_id: str) -> None:
        work = functools.partial(self._record, assignment, person_id)
        self._put((assignment.name, person_id), person_id, Priority.GRADEBOOK, work)

    def close(self) -> None:
        self.queue.close()
        self.graders.close()

    def _put(self, key: Hashable, person_id: str, priority: Priority, work: Callable[[], None]) -> None:
        """Work that fails, as when the cluster or the database is away, is tried again later."""

        def run() -> None:
            try:
                work()
                self.problem = ""
            except Exception as error:
                if not self.queue.is_closed:
                    _log.exception("Grading failed for %s, and will be tried again.", person_id)
                    self.problem = str(error)
                    timer = threading.Timer(RETRY_SECONDS, self._put, [key, person_id, priority, work])
                    timer.daemon = True
                    timer.start()

        self.queue.put(key, Job(person_id, priority, run))

    def _check(self, assignment: Assignment, upload: Upload) -> None:
        earlier = assignment.hand_ins(Upload.person_id == upload.person_id, Upload.attempt < (upload.attempt or 0))
        with self.graders.use(assignment.version) as grader:
            self.queue.have_workers(grader.kernels.jobs)
            attempt, its_grader = grader.as_a_check(upload, earlier, assignment.variant_of(upload.person_id))
        if self.queue.is_closed:
            return  # its kernel was ended, which is no verdict
        result, page = first_feedback(attempt, its_grader, with_page=upload.attempt is not None)
        with assignment.store.change() as session:
            session.merge(FirstFeedback(upload_id=upload.id, result=result.model_dump_json(), page=page))
            row = session.get_one(Upload, upload.id)
            row.is_checked, row.has_fault, row.recorded_with = True, result.score is None, None
            row.score = (
                "no score" if result.score is None else f"{points(result.score, 2)} of {points(result.max_score, 2)}"
            )
        if upload.attempt:
            self.record(assignment, upload.person_id)
        else:
            shutil.rmtree(assignment.out / upload.folder, ignore_errors=True)

    def _record(self, assignment: Assignment, person_id: str) -> None:
        version, extension = assignment.version, assignment.extension_of(person_id)
        hand_ins = assignment.hand_ins(Upload.person_id == person_id, Upload.is_checked)
        if not hand_ins:
            return
        name = full_names(assignment.store.rows(Person))[person_id]
        with self.graders.use(version) as grader:
            attempts = grader.for_the_gradebook(hand_ins, extension, assignment.variant_of(person_id))
        with assignment.folder.transaction():
            if self.queue.is_closed or version is not assignment.version:
                return  # a newer version has queued this student again
            save_student(assignment.folder.book, version, person_id, name, attempts, extension)
        if extension == assignment.extension_of(person_id):
            with assignment.store.change() as session:
                done = update(Upload).where(Upload.id.in_([upload.id for upload in hand_ins]))
                session.execute(done.values(recorded_with=version.id))
        self._after_recording(assignment)

    def _after_recording(self, assignment: Assignment) -> None:
        """Look for disputes now and then, and end a regrade once no student's results are by an earlier version."""
        with assignment.folder.transaction():
            book, waiting = assignment.folder.book, assignment.unrecorded(Upload.is_checked)
            if not waiting:
                recording.finish(book)
            if len(waiting) % _DISPUTES_EVERY == 0:
                find_disputes(book)


def begin(book: Gradebook, version: Version) -> None:
    """Begin to grade the gradebook's students with this version, unless it has begun."""
    known = book.session.get(Remembered, _VERSION)
    if known is None or known.text != version.id:
        asked = assignment_of(version.course, version.course.exercises(hidden=True))
        recording.begin(book, asked, book.students(), add=False)
        book.session.merge(Remembered(name=_VERSION, made_from="", text=version.id))


def save_student(
    book: Gradebook, version: Version, id: str, name: str, attempts: Sequence[GradedAttempt], extension: datetime | None
) -> None:
    """These attempts take the place of the student's earlier results. Their marks stay."""
    begin(book, version)
    [student] = recording.enrol(book, [FoundStudent(id, ())])
    student.full_name, student.extension = name or None, extension
    recording.save_attempts(book, student.id, attempts, add=False)
    for attempt in book.rows(Attempt, Attempt.student_id == student.id):
        attempt.lateness = lateness_of(attempt, version.due, extension, version.course.catalogue.late)
