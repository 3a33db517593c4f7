"""Finds the students whom `check grade` would only give the results that they have."""

import functools
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from checker.catalogue.key import Key
from checker.errors import Unusable
from checker.files import fingerprint
from checker.gradebook.book import Gradebook
from checker.gradebook.recording import GradedAttempt, Inputs, last_inputs, note_inputs
from checker.gradebook.tables import Student
from checker.notebooks.file_names import VARIANT_LIST
from checker.notebooks.folders import MAX_STUDENT_FILES, walk
from checker.run.saved_runs import file_digest, machine_digest
from checker.teacher.downloads import FoundAttempt, FoundStudent

if TYPE_CHECKING:
    from checker.teacher.grading import Request

MAX_BYTES = 20 * 2**20  # of one attempt; a larger one is quicker to grade from its saved runs


class Unchanged:
    """Keeps a fingerprint of all that goes into each student's results and files, and compares it the next time."""

    def __init__(self, book: Gradebook, request: "Request", key: Key) -> None:
        # Without the sandbox, a notebook may depend on anything.
        self._of_class = _fingerprint_for_all(request, key) if request.confined else None
        self._of_student: dict[int, str] = {}
        self._file_digest = functools.cache(file_digest)
        self._book = book
        self._before = {} if request.rerun else last_inputs(book)

    def includes(self, student: Student, person: FoundStudent, variant: int | None) -> bool:
        """Reads the student's work, and says whether the results of the last command still hold."""
        if self._of_class is None:
            return False
        about = ascii((student.names, student.file, student.extension, variant, person.doubt))
        try:
            work = [part for attempt in person.attempts for part in _parts_of(attempt)]
        except Unusable:
            return False
        self._of_student[student.id] = fingerprint(self._of_class, about, *work)
        before = self._before.get(student.id)
        return before is not None and before == self._inputs(student, before.outside_files)

    def note(self, student: Student, attempts: Sequence[GradedAttempt]) -> None:
        """Saves what these results were made from. After a fault, the student is graded again in any case."""
        if student.id in self._of_student and not any(attempt.has_fault for attempt in attempts):
            outside_files = sorted({file for attempt in attempts for file in attempt.outside_files})
            note_inputs(self._book, student.id, self._inputs(student, outside_files))

    def _inputs(self, student: Student, outside_files: list[str]) -> Inputs:
        digests = (self._file_digest(Path(file)) for file in outside_files)
        return Inputs(fingerprint(self._of_student[student.id], *digests), outside_files)


def _fingerprint_for_all(request: "Request", key: Key) -> str:
    """Of the command, the course, the machine's software, and our own code and templates."""
    course = {name: path for name, path in request.course.all_paths().items() if name != VARIANT_LIST}
    package = Path(__file__).parents[1]
    ours = (path for path in package.rglob("*.*") if path.suffix in (".py", ".html", ".css"))
    files = map(file_digest, (*course.values(), *sorted(ours)))
    options = ascii((request.exercise_ids, request.deadline, request.add, list(course)))
    as_read = (request.course.digest, request.course.supplied.digest)  # the files may have changed since
    return fingerprint(options, *as_read, key.model_dump_json(), machine_digest(), *files)


def _parts_of(attempt: FoundAttempt) -> Iterator[str]:
    files = list(islice(chain.from_iterable(map(walk, attempt.entries)), MAX_STUDENT_FILES))
    if len(files) == MAX_STUDENT_FILES or sum(file.size for _, file in files) > MAX_BYTES:
        raise Unusable("There is too much to read.")
    yield ascii((attempt.time, attempt.details))
    for name, file in files:
        yield fingerprint(name, file.read())
