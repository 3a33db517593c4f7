"""Serves the marking pages on loopback, behind their guards: a token, the origin, and a policy for scripts."""

import functools
import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flask
from flask import request
from werkzeug.serving import make_server

from checker.errors import Unusable
from checker.grade.terminal import say
from checker.gradebook.book import Conflict, Gradebook
from checker.gradebook.folder import locked, open_gradebook
from checker.gradebook.groups import find_disputes
from checker.gradebook.sheet import CSV_NAME, WORKBOOK_NAME, sheet_path, state_of
from checker.gradebook.sheet_import import import_marks
from checker.teacher.html import environment
from checker.teacher.publish import publish
from checker.web.answers import load_libraries
from checker.web.views import Page, pages

MAX_REQUEST_BYTES = 200_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_CONFLICT = "This was changed meanwhile, in another tab, in the sheet or by a regrade. Your last change was not saved."
_UNFINISHED = "`check grade` has not finished, so some of these are the earlier answers. Your marks are saved."
_ASSETS = {"marking.css": "text/css", "marking.js": "text/javascript"}
_LOOPBACK = "127.0.0.1"


def serve(out: Path, port: int, opens_browser: bool) -> None:
    """Serve until Ctrl-C, and then bring the files up to date. Port 0 is any free one."""
    book, token = open_gradebook(out), secrets.token_urlsafe(24)
    with book.transaction():
        book.require_finished()
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise Unusable(f"Port {port} cannot be used: {error.strerror}. Give another --port, or none.") from None
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # each line of its log would hold the token
    with listener:
        server = make_server(_LOOPBACK, port, make_app(book, token), True, fd=listener.fileno())
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        say(f"Mark at {address}", "Every change is saved at once. Press Ctrl-C when you are done.")
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        preload = threading.Timer(1, load_libraries)  # after the first page
        preload.daemon = True
        preload.start()
        server.serve_forever()  # it returns at Ctrl-C
    say(*_write_files(out))


def _write_files(out: Path) -> list[str]:
    try:
        with locked(out):
            notes = publish(Gradebook(out)).notes
    except OSError as error:
        raise Unusable(f"Cannot write {error.filename}: {error.strerror}. Your marks are saved.") from None
    return [f"The grades, the report and the feedback in {out} are up to date.", *notes]


def make_app(book: Gradebook, token: str) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    app.jinja_env = templates = environment("checker.web")  # type: ignore[assignment]
    templates.globals["url_for"] = flask.url_for
    app.register_blueprint(pages)
    requests = _OneAtATime(book)
    for endpoint, view in list(app.view_functions.items()):
        app.view_functions[endpoint] = functools.partial(requests.answer, view)
    app.add_url_rule("/assets/<name>", "asset", _asset)
    app.add_url_rule("/reports", "reports", lambda: _as_text(" ".join(_write_files(book.out)), 202), methods=["POST"])
    app.before_request(functools.partial(_refuse_strangers, token))
    app.url_defaults(functools.partial(_carry_along, token))
    app.after_request(_with_headers)
    app.register_error_handler(Unusable, lambda problem: _as_text(" ".join(problem.args), 422))
    app.register_error_handler(404, lambda _: _as_text("This answer is no longer there. Go back to the overview.", 404))
    return app


class _OneAtATime:
    """Answers each request in a transaction that has ended before the teacher gets the reply."""

    def __init__(self, book: Gradebook) -> None:
        self._book = book
        self._lock = threading.Lock()
        self._sheets: object = None  # their state when their marks were last taken in
        self._sheet_problem: str | None = None

    def answer(self, view: Callable[..., Any], **arguments: Any) -> Any:
        with self._lock:
            self._take_in_sheets()
            with self._book.transaction():
                saved = self._book.saved_assignment
                unfinished = _UNFINISHED if saved and saved.being_graded else None
                flask.g.page = Page(self._book, self._sheet_problem or unfinished)
                try:
                    return view(**arguments)
                except Conflict:
                    return _as_text(_CONFLICT, 409)

    def _take_in_sheets(self) -> None:
        sheets = [state_of(sheet_path(self._book.out, name)) for name in (CSV_NAME, WORKBOOK_NAME)]
        if sheets != self._sheets:
            try:
                with self._book.transaction():
                    import_marks(self._book)
                    find_disputes(self._book)
                self._sheets, self._sheet_problem = sheets, None
            except (Unusable, OSError) as problem:
                self._sheet_problem = " ".join(map(str, problem.args[:3]))


def _refuse_strangers(token: str) -> flask.Response | None:
    is_foreign = request.headers.get("Origin", request.host_url.rstrip("/")) != request.host_url.rstrip("/")
    if is_foreign or not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
        return _as_text("Open the address that `check mark` printed.", 403)
    return None


def _carry_along(token: str, endpoint: str, values: dict[str, Any]) -> None:
    """Put the token in each address. A cookie would also go to any other server on this machine."""
    values["token"] = token
    values.setdefault("names", request.args.get("names"))


def _asset(name: str) -> flask.Response:
    return flask.Response(flask.render_template(name), mimetype=_ASSETS[name]) if name in _ASSETS else flask.abort(404)


def _as_text(text: str, status: int) -> flask.Response:
    return flask.Response(text, status, mimetype="text/plain")


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    return response
