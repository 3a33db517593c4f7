"""What is new in a zip of feedback."""

import io
import zipfile

import pytest
from teacher_at_work import CLASS, LATE, ONE, TWO, Teacher

from checker.gradebook.folder import open_gradebook
from checker.gradebook.tables import Change, Decision
from checker.teacher.export import export_feedback
from checker.teacher.feedback_zip import feedback_zip, plan_feedback
from checker.teacher.summary import summaries


def planned(book):
    with book.transaction():
        return {file.name: file.outcome for file in plan_feedback(book, summaries(book, book.students())).files}


def test_the_plan_says_whose_feedback_differs_from_the_last_zip(tmp_path, monkeypatch):
    monkeypatch.setattr("checker.teacher.feedback_zip._STUDENTS_IN_A_TRANSACTION", 2)
    teacher = Teacher(tmp_path)
    teacher.grade(CLASS)
    book = open_gradebook(teacher.out)
    with pytest.raises(OSError, match="course"):
        export_feedback(teacher.out, teacher.course)
    assert planned(book) == {"ann.html": "new", "bob.html": "new"}
    feedback_zip(book)

    teacher.grade(CLASS | LATE | {"ann": (f"{ONE}  # a remark", TWO)})
    assert planned(book) == {"al.html": "new", "ann.html": "changed", "bob.html": "same"}
    archive = zipfile.ZipFile(io.BytesIO(feedback_zip(book)))
    assert archive.namelist() == list(planned(book)) and b"bob" in archive.read("bob.html")

    with book.transaction():
        book.record(Change(source="test"), [Decision(student_id=book.students()[2].id, adjustment=1, reason="Fair.")])
    assert "New or changed since the last zip: bob." in export_feedback(teacher.out, tmp_path / "feedback.zip")
    assert set(planned(book).values()) == {"same"}
