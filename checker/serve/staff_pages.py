"""The pages that the teacher's app gains on a server: the hand-ins of an assignment, and the people.

Assistants see `hand_ins`. Only teachers reach `settings`.
"""

from collections import defaultdict

import flask
from flask import request
from flask.typing import ResponseReturnValue

from checker.catalogue.course import open_course
from checker.catalogue.shape import read_moment
from checker.errors import Unusable
from checker.serve.assignments import Assignment
from checker.serve.corrections import Correction
from checker.serve.own_pages import files_of
from checker.serve.sign_in import me, sign_in
from checker.serve.tables import Person, Upload
from checker.serve.term import find_assignment, term
from checker.serve.versions import version_id
from checker.web.page import IN_AN_ASSIGNMENT, Page, with_page

hand_ins = flask.Blueprint("hand_ins", __name__, url_prefix=f"{IN_AN_ASSIGNMENT}/hand-ins")
settings = flask.Blueprint("settings", __name__)


@hand_ins.get("")
@with_page
def show(page: Page) -> str:
    assignment, by_person = find_assignment(page.folder.name), defaultdict(list)
    for upload in assignment.hand_ins():
        by_person[upload.person_id].append(upload)
    extensions, graded = assignment.extensions(), page.summary.students
    return page.render(
        "hand_ins",
        served=assignment,
        students=[person for person in term().people.everyone() if person.role == "student"],
        hand_ins=by_person,
        graded={student.name: student for student in graded},
        extensions=extensions,
        seen_by=sum(not assignment.has_time_left(extensions.get(id)) for id in by_person),
        has_faults=any(student.fault for student in graded) or bool(assignment.hand_ins(Upload.has_fault)),
        unrecorded=assignment.unrecorded(),
        problem=term().grading.problem,
        has_changed=_has_changed(assignment),
        correction=term().corrections.get(assignment.name),
    )


def _has_changed(assignment: Assignment) -> bool:
    try:
        return version_id(open_course(assignment.source)) != assignment.version.id
    except (Unusable, OSError):
        return True  # trying it says what is wrong


@hand_ins.get("/<id>.zip")
def files(folder: str, id: str) -> flask.Response:
    assignment = find_assignment(folder)
    return files_of(assignment, next(iter(assignment.hand_ins(Upload.id == id)), None) or flask.abort(404))


def _back_to(folder: str) -> ResponseReturnValue:
    return flask.redirect(flask.url_for("hand_ins.show", folder=folder), 303)


@settings.post(f"{IN_AN_ASSIGNMENT}/<any(release, withdraw):action>")
def release(folder: str, action: str) -> ResponseReturnValue:
    find_assignment(folder).set_released(action == "release")
    return _back_to(folder)


@settings.post(f"{IN_AN_ASSIGNMENT}/extension")
def extend(folder: str) -> ResponseReturnValue:
    """Without a time, the student's extension ends."""
    assignment, person, typed = find_assignment(folder), _named_person(), request.form["due"].strip()
    try:
        due = assignment.version.in_utc(read_moment(typed)) if typed else None
    except (ValueError, OverflowError) as problem:
        raise Unusable(f"The deadline cannot be read: {problem}.") from None
    assignment.set_extension(person.id, due)
    term().grading.record(assignment, person.id)
    return _back_to(folder)


@settings.post(f"{IN_AN_ASSIGNMENT}/grade-again")
def grade_again(folder: str) -> ResponseReturnValue:
    """For the students whom a fault has left without a score."""
    assignment = find_assignment(folder)
    for upload in assignment.hand_ins(Upload.has_fault):
        term().grading.check(assignment, upload)
    with assignment.folder.transaction():
        for student in (student for student in assignment.folder.summaries() if student.fault):
            term().grading.record(assignment, student.name)
    return _back_to(folder)


@settings.post(f"{IN_AN_ASSIGNMENT}/correction")
def try_correction(folder: str) -> ResponseReturnValue:
    earlier = term().corrections.get(folder)
    if earlier is None or earlier.state in ("ready", "refused"):
        term().corrections[folder] = Correction(find_assignment(folder), term().grading, term().url)
    return _back_to(folder)


@settings.post(f"{IN_AN_ASSIGNMENT}/correction/<version>")
def apply_correction(folder: str, version: str) -> ResponseReturnValue:
    """The address names the version whose changes the teacher saw."""
    correction = term().corrections.get(folder)
    if correction is None or correction.version is None or correction.version.id != version:
        raise Unusable("That is no longer the corrected course. Open this page again.")
    correction.apply()
    del term().corrections[folder]
    return _back_to(folder)


@settings.get("/people")
def people() -> str:
    return flask.render_template("people.html", people=term().people)


@settings.post("/people/link")
def replace_link() -> ResponseReturnValue:
    """That also signs them out. A teacher who replaces their own stays signed in here."""
    person = _named_person()
    term().people.replace_link(person.id)
    if person.id == me().id:
        sign_in(_named_person())
        return "", 204, {"HX-Refresh": "true"}  # the new session has another token against forgery
    return flask.redirect(flask.url_for(".people", replaced=person.id), 303)


def _named_person() -> Person:
    return term().people.find(request.form["person"]) or flask.abort(404, "There is no such person.")
