"""A student's own pages: their assignments, handing in, their attempts, and their marks once those are released."""

import io
from typing import Any, NamedTuple

import flask
from flask import request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from checker.catalogue.course import files_below
from checker.errors import Unusable
from checker.files import zipped
from checker.gradebook.score import Score, scores
from checker.gradebook.tables import SecondLook, Student
from checker.judge.verdict import AnswerId
from checker.serve.assignments import Assignment
from checker.serve.sign_in import me
from checker.serve.tables import FirstFeedback, Upload
from checker.serve.term import find_assignment, term
from checker.serve.uploads import is_withheld, receive, reply_on
from checker.teacher.deadlines import deadline_of
from checker.teacher.feedback import feedback_for
from checker.web import forms

pages = flask.Blueprint("own", __name__, url_prefix="/me")


class Standing(NamedTuple):
    """How one student stands in one assignment."""

    assignment: Assignment
    hand_ins: list[Upload]
    deadline: str
    has_extension: bool
    has_time_left: bool
    is_released: bool

    @property
    def is_closed(self) -> bool:
        return self.is_released and bool(self.hand_ins)


def _standing(assignment: Assignment) -> Standing:
    extension = assignment.extension_of(me().id)
    deadline = deadline_of(assignment.version.due, extension)
    return Standing(
        assignment,
        assignment.hand_ins(Upload.person_id == me().id),
        deadline=assignment.version.in_words(deadline) if deadline else "",
        has_extension=deadline != assignment.version.due,
        has_time_left=assignment.has_time_left(extension),
        is_released=assignment.is_released_to(me().id),
    )


@pages.get("/")
def assignments() -> str:
    return flask.render_template("own_assignments.html", standings=list(map(_standing, term().assignments.values())))


@pages.get("/<name>/")
def assignment(name: str) -> str:
    return _assignment_page(find_assignment(name))


def _assignment_page(assignment: Assignment, problem: str = "") -> str:
    standing, marks = _standing(assignment), None
    if standing.is_closed and not assignment.unrecorded(Upload.person_id == me().id):
        with assignment.folder.transaction():
            marks = _marks(assignment)
    content = {"link": term().people.link_of(me()), "is_withheld": is_withheld}
    return flask.render_template("own_assignment.html", standing=standing, marks=marks, problem=problem, **content)


def _marks(assignment: Assignment) -> dict[str, Any] | None:
    book, score = assignment.folder.book, _own_score(assignment)
    if score is None:
        return None
    looks = {look.answer_id: look for look in book.rows(SecondLook, SecondLook.student_id == score.student.id)}
    answers = [(name, looks.get(id)) for id, name in _names_for_students(score).items()]
    return {"feedback": feedback_for(book, score), "answers": answers}


def _own_score(assignment: Assignment) -> Score | None:
    book = assignment.folder.book
    students = [
        each for each in book.rows(Student, Student.name == me().id) if each.id in assignment.folder.roster.shown
    ]
    return next(iter(list(scores(book, students))), None)


def _names_for_students(score: Score) -> dict[AnswerId, str]:
    """A hidden answer's own name may give its input away."""
    return {
        (exercise.id, answer.name): f"{exercise.heading}, {shown.called}"
        for exercise in score.result.exercises
        for answer, shown in zip(exercise.answers, exercise.for_students().answers, strict=True)
    }


@pages.get("/<name>/starter.zip")
def starter(name: str) -> flask.Response:
    assignment = find_assignment(name)
    path = assignment.version.starter_zip(term().url, assignment.variant_of(me().id))
    return flask.send_file(path, as_attachment=True, download_name=f"{name}.zip")


@pages.post("/<name>/")
def submit(name: str) -> ResponseReturnValue:
    assignment = find_assignment(name)
    try:
        return flask.redirect(flask.url_for(".attempt", id=hand_in(assignment).id), 303)
    except Unusable as problem:
        return _assignment_page(assignment, str(problem)), 422
    except HTTPException as problem:
        return _assignment_page(assignment, str(problem.description)), problem.code or 400


def hand_in(assignment: Assignment) -> Upload:
    if me().role != "student":
        raise Unusable("Only a student can hand in. To try the assignment, use `check exercise` in its starter.")
    upload = receive(assignment, me(), request.files.getlist("files"))
    term().grading.check(assignment, upload)
    return upload


def own_upload(id: str) -> tuple[Assignment, Upload]:
    """Another person's is as unknown as one that does not exist."""
    upload = term().store.row(Upload, id)
    if upload is None or upload.person_id != me().id:
        flask.abort(404, "You have no such hand-in or check.")
    return find_assignment(upload.assignment), upload


@pages.get("/attempts/<id>")
def attempt(id: str) -> str:
    assignment, upload = own_upload(id)
    reply = reply_on(assignment, upload, term().grading)
    feedback = term().store.row(FirstFeedback, id) if reply.state == "done" else None
    page = Markup(feedback.page) if feedback else None  # we rendered it
    return flask.render_template("own_attempt.html", assignment=assignment, upload=upload, reply=reply, feedback=page)


@pages.get("/attempts/<id>/files.zip")
def files(id: str) -> flask.Response:
    return files_of(*own_upload(id))


def files_of(assignment: Assignment, upload: Upload) -> flask.Response:
    """Always as a zip to download, so that no browser shows what a student wrote as a page."""
    name = f"{assignment.name}-{upload.id}"
    content = zipped({inner: path.read_bytes() for inner, path in files_below(assignment.out / upload.folder, name)})
    return flask.send_file(io.BytesIO(content), as_attachment=True, download_name=f"{name}.zip")


@pages.post("/<name>/second-look")
def second_look(name: str) -> ResponseReturnValue:
    """Each answer can be asked about once."""
    assignment, reason = find_assignment(name), forms.read_text("reason")
    if not _standing(assignment).is_closed:
        raise Unusable("You can ask for a second look once your marks are released.")
    with assignment.folder.transaction():
        book, score = assignment.folder.book, _own_score(assignment)
        chosen = (
            [id for id, name in _names_for_students(score).items() if name == request.form["answer"]] if score else []
        )
        if not (score and chosen and reason):
            raise Unusable("Choose an answer, and say why it should be looked at again.")
        [(exercise, answer), *_] = chosen
        earlier = book.rows(SecondLook, SecondLook.student_id == score.student.id)
        if all(look.answer_id != (exercise, answer) for look in earlier):
            book.session.add(SecondLook(student_id=score.student.id, exercise=exercise, answer=answer, reason=reason))
    return flask.redirect(flask.url_for(".assignment", name=name, _anchor="second-look"), 303)
