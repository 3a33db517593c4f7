"""What `check exercise` and `check submit` ask of the server. student/protocol.py describes it."""

import flask
from flask import request

from checker.serve.assignments import Assignment
from checker.serve.own_pages import hand_in, own_upload
from checker.serve.sign_in import me
from checker.serve.tables import Upload
from checker.serve.term import find_assignment, term
from checker.serve.uploads import receive, reply_on
from checker.student import protocol

pages = flask.Blueprint("api", __name__, url_prefix="/api")


@pages.get("/me")
def person() -> flask.Response:
    return flask.jsonify(protocol.Person(student=me().id, name=me().name or me().id).model_dump())


@pages.post("/<name>/checks")
def check(name: str) -> flask.Response:
    assignment = find_assignment(name)
    upload = receive(assignment, me(), request.files.getlist("files"), request.form.getlist("exercise"))
    term().grading.check(assignment, upload)
    return _reply(assignment, upload)


@pages.post("/<name>/hand-ins")
def submit(name: str) -> flask.Response:
    assignment = find_assignment(name)
    return _reply(assignment, hand_in(assignment))


@pages.get("/uploads/<id>")
def state(id: str) -> flask.Response:
    return _reply(*own_upload(id))


def _reply(assignment: Assignment, upload: Upload) -> flask.Response:
    page = flask.url_for("own.attempt", id=upload.id, _external=True) if upload.attempt else None
    reply = reply_on(assignment, upload, term().grading).model_copy(update={"page": page})
    return flask.Response(reply.model_dump_json(), mimetype="application/json")
