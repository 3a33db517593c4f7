"""The teacher's app: its pages, its scripts and styles, and the policy under which a browser shows them."""

import functools
import mimetypes
from collections.abc import Mapping
from pathlib import Path

import flask
from flask import request
from werkzeug.exceptions import HTTPException

import checker.teacher
from checker.errors import Unusable
from checker.files import fingerprint
from checker.gradebook.marks import TWO_MARKS
from checker.teacher.html import environment
from checker.web import export, history, marking, overview, rubrics, students
from checker.web.folders import OpenFolder
from checker.web.forms import Doubt
from checker.web.page import NAMES_COOKIE

MAX_REQUEST_BYTES = 200_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; font-src 'self'; img-src 'self' data:; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_PROBLEMS = {
    404: "This is no longer in the gradebook. A regrade may have taken it away.",
    413: "That is larger than the page takes.",
    500: "The checker failed. Its terminal says where.",
}


def make_app(folders: Mapping[str, OpenFolder]) -> flask.Flask:
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say that it is plain text
    app = flask.Flask(__name__)
    app.config.update(FOLDERS=folders, MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.jinja_env = templates = environment("checker.web")  # type: ignore[assignment]
    templates.filters.update(fingerprint=fingerprint)
    templates.globals.update(url_for=flask.url_for, request=request, folders=folders)
    templates.globals.update(NAMES_COOKIE=NAMES_COOKIE, TWO_MARKS=TWO_MARKS)
    shared = Path(checker.teacher.__file__).with_name("static")
    app.register_blueprint(flask.Blueprint("files", __name__, static_folder=shared, static_url_path="/files"))
    for module in (overview, marking, rubrics, students, history, export):
        app.register_blueprint(module.pages)
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)
    app.register_error_handler(Unusable, functools.partial(_refusal, 422))
    app.register_error_handler(Doubt, functools.partial(_refusal, 409))
    app.register_error_handler(HTTPException, _failure)
    return app


def _refuse_other_sites() -> flask.Response | None:
    own = request.host_url.rstrip("/")
    return None if request.headers.get("Origin", own) == own else _as_text("Another site may not use this page.", 403)


def _refusal(status: int, problem: Exception) -> flask.Response:
    return _as_text(" ".join(problem.args), status)


def _failure(error: HTTPException) -> flask.Response:
    return _as_text(_PROBLEMS.get(error.code or 500, error.description or ""), error.code or 500)


def _as_text(text: str, status: int) -> flask.Response:
    return flask.Response(text, status, mimetype="text/plain")


def _with_headers(response: flask.Response) -> flask.Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response
