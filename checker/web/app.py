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
from checker.web import export, history, marking, overview, rubrics, second_looks, students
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
    500: "The checker failed. Its terminal says where.",
}


def make_app(folders: Mapping[str, OpenFolder], *packages: str) -> flask.Flask:
    """`packages` have further templates."""
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say that it is plain text
    app = flask.Flask(__name__)
    app.config.update(FOLDERS=folders, MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.jinja_env = templates = environment(*packages, "checker.web")  # type: ignore[assignment]
    templates.filters.update(fingerprint=fingerprint)
    templates.globals.update(url_for=flask.url_for, request=request, folders=folders)
    templates.globals.update(may=lambda endpoint: True)  # on a server, that depends on the role
    templates.globals.update(NAMES_COOKIE=NAMES_COOKIE, TWO_MARKS=TWO_MARKS)
    shared = Path(checker.teacher.__file__).with_name("static")
    app.register_blueprint(flask.Blueprint("files", __name__, static_folder=shared, static_url_path="/files"))
    for module in (overview, marking, rubrics, students, history, second_looks, export):
        app.register_blueprint(module.pages)
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)
    app.register_error_handler(Unusable, functools.partial(_refusal, 422))
    app.register_error_handler(Doubt, functools.partial(_refusal, 409))
    app.register_error_handler(HTTPException, _failure)
    return app


def _refuse_other_sites() -> flask.Response | None:
    if request.endpoint in flask.current_app.config.get("FOR_OTHER_SITES", ()):
        return None
    own = request.host_url.rstrip("/")
    return None if request.headers.get("Origin", own) == own else as_text("Another site may not use this page.", 403)


def _refusal(status: int, problem: Exception) -> flask.Response:
    return as_text(" ".join(problem.args), status)


def _failure(error: HTTPException) -> flask.Response:
    """In our own words, unless whoever raised it gave some."""
    status, has_own_words = error.code or 500, error.description != type(error).description
    if status == 413:
        return as_text(f"That is past the limit of {(request.max_content_length or 0) / 10**6:g} MB.", status)
    return as_text(_PROBLEMS[status] if status in _PROBLEMS and not has_own_words else error.description or "", status)


def as_text(text: str, status: int) -> flask.Response:
    return flask.Response(text, status, mimetype="text/plain")


def _with_headers(response: flask.Response) -> flask.Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response
