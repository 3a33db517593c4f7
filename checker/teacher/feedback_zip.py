"""The zip of feedback, in which each file is named so that the LMS gives it to its student, and what is new in it."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from checker.files import zipped
from checker.gradebook.book import Gradebook
from checker.gradebook.names import some_names
from checker.gradebook.score import Score, scores
from checker.gradebook.tables import Remembered
from checker.teacher.feedback import feedback_page
from checker.teacher.feedback_in_work import feedback_notebook, feedback_script
from checker.teacher.summary import StudentSummary, summaries
from checker.values.show import plural

_LAST_ZIP = "feedback zip"
_STUDENTS_IN_A_TRANSACTION = 5
_PAUSE_SECONDS = 0.02  # SQLite keeps no queue, so whoever waits gets their turn only in a pause
_HOW_TO_UPLOAD = {
    "canvas": "In Canvas, upload it with Re-Upload Submissions.",
    "moodle": "In Moodle, upload it with Upload multiple feedback files in a zip.",
    "brightspace": "In Brightspace, upload it with Add Feedback Files.",
    "blackboard": "Blackboard has no upload for such a zip, so attach each page to its student's attempt.",
}


class PlannedFile(NamedTuple):
    student_id: int
    name: str  # in the zip
    outcome: Literal["new", "changed", "same"]  # since the last zip that was made from this folder
    is_final: bool


@dataclass(frozen=True)
class FeedbackPlan:
    files: list[PlannedFile]
    notes: list[str]


def plan_feedback(book: Gradebook, students: Sequence[StudentSummary]) -> FeedbackPlan:
    """What the zip would hold. It renders no page. Call it inside a transaction."""
    remembered = book.session.get(Remembered, _LAST_ZIP)
    last: dict[str, str] = json.loads(remembered.text) if remembered else {}
    files, unnamed = [], []
    for student, name in zip(students, _file_names(students), strict=True):
        if str(student.id) not in last:
            files.append(PlannedFile(student.id, name, "new", student.is_final))
        elif last[str(student.id)] != student.feedback_fingerprint:
            files.append(PlannedFile(student.id, name, "changed", student.is_final))
        else:
            files.append(PlannedFile(student.id, name, "same", student.is_final))
        if student.lms and name != _name_for_lms(student):
            unnamed.append(student.name)

    notes = [f"The zip has {plural(len(files), 'feedback page')}."]
    if remembered:
        differing = [who.name for who, file in zip(students, files, strict=True) if file.outcome != "same"]
        notes.append(f"New or changed since the last zip: {some_names(differing) or 'none'}.")
    platforms = {student.lms for student in students}
    notes += [words for lms, words in _HOW_TO_UPLOAD.items() if lms in platforms]
    if unnamed:
        notes.append(
            f"The LMS will not know these pages: {some_names(unnamed)}. Attach them yourself. "
            "If a notebook was handed in, it is enough to grade the download again."
        )
    if unfinished := [student.name for student in students if not student.is_final]:
        notes.append(f"These pages have no final score yet, and say so: {some_names(unfinished)}.")
    return FeedbackPlan(files, notes)


def feedback_zip(book: Gradebook) -> bytes:
    """Make the zip, and remember what it holds. Call it outside a transaction."""
    content, students = unremembered_zip(book)
    remember_zip(book, students)
    return content


def unremembered_zip(book: Gradebook) -> tuple[bytes, list[StudentSummary]]:
    """The zip, and each student as they were when their file was made. Marking can go on meanwhile."""
    with book.transaction():
        students = book.students()
    held: list[StudentSummary] = []
    contents = []
    for start in range(0, len(students), _STUDENTS_IN_A_TRANSACTION):
        some = students[start : start + _STUDENTS_IN_A_TRANSACTION]
        with book.transaction():
            book.require_finished()
            held += summaries(book, some)
            for name, score in zip(_file_names(held)[start:], scores(book, some), strict=True):
                contents.append(_feedback_as(name.rpartition(".")[2], book, score))
        time.sleep(_PAUSE_SECONDS)
    return zipped(dict(zip(_file_names(held), contents, strict=True))), held


def remember_zip(book: Gradebook, students: Sequence[StudentSummary]) -> None:
    held = {student.id: student.feedback_fingerprint for student in students}
    with book.transaction():
        book.session.merge(Remembered(name=_LAST_ZIP, made_from="", text=json.dumps(held)))


def _file_names(students: Sequence[StudentSummary]) -> list[str]:
    """The name that the LMS expects for each, or else that of their page in the output folder."""
    names, taken = [], set()
    for student in students:
        name = _name_for_lms(student)
        names.append(name if name and name not in taken else f"{student.file}.html")
        taken.add(names[-1])
    return names


def _name_for_lms(student: StudentSummary) -> str | None:
    name = (student.feedback_name or "").replace("\\", "_")
    # Canvas gives a file the name of the student's own, so a page would come as lab.ipynb and not open.
    return None if student.lms == "canvas" and name.endswith(".html") else name


def _feedback_as(ending: str, book: Gradebook, score: Score) -> bytes:
    """The content of a student's feedback file with this ending."""
    if ending == "zip":
        return zipped({"feedback.html": _feedback_as("html", book, score)})
    if ending == "html":
        text = feedback_page(book, score)
    else:
        text = feedback_script(book, score) if ending == "py" else feedback_notebook(book, score)
    return text.encode(errors="replace")
