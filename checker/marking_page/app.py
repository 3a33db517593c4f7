"""The web application, and its guards: the token, the origin, and a policy under which only our own script runs."""

import functools
import secrets
import threading
from collections.abc import Callable
from typing import Any

import flask
from flask import request

from checker.errors import Unusable
from checker.marking.store import Conflict, opened
from checker.marking_page import class_views, question_views
from checker.marking_page.desk import Desk
from checker.marking_page.visit import Visit
from checker.reports import pages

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
_ASSETS = {"marking.css": "text/css", "marking.js": "text/javascript"}


def make_app(desk: Desk, token: str, write_reports: Callable[[], list[str]]) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    app.jinja_env = templates = pages.environment(__package__)  # type: ignore[assignment]
    templates.globals["url_for"] = flask.url_for
    app.register_blueprint(class_views.views)
    app.register_blueprint(question_views.views)
    lock = threading.Lock()
    for endpoint, view in list(app.view_functions.items()):
        app.view_functions[endpoint] = _at_the_desk(view, desk, lock)
    app.add_url_rule("/assets/<name>", "asset", _asset)
    app.add_url_rule("/reports", "reports", lambda: _as_text(" ".join(write_reports()), 202), methods=["POST"])
    app.before_request(functools.partial(_refuse_strangers, token))
    app.url_defaults(functools.partial(_carry_along, token))
    app.after_request(_with_headers)
    app.register_error_handler(Conflict, lambda _: _as_text(_CONFLICT, 409))
    app.register_error_handler(Unusable, lambda problem: _as_text(" ".join(problem.args), 422))
    app.register_error_handler(404, lambda _: _as_text("This answer is no longer there. Go back to the overview.", 404))
    return app


def _at_the_desk(view: Callable[..., Any], desk: Desk, lock: threading.Lock) -> Callable[..., Any]:
    """One request at a time, each in a transaction that has ended before the teacher gets the reply."""

    def visiting(**arguments: Any) -> Any:
        with lock:
            try:
                with opened(desk.folder.path) as store:
                    desk.follow(store)
                    flask.g.visit = Visit(desk, store)
                    return view(**arguments)
            except Unusable:
                desk.forget_marks()  # the transaction may have failed after the desk took in its change
                raise

    return visiting


def _refuse_strangers(token: str) -> flask.Response | None:
    is_foreign = request.headers.get("Origin", request.host_url.rstrip("/")) != request.host_url.rstrip("/")
    if is_foreign or not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
        return _as_text("Open the address that `check mark` printed.", 403)
    return None


def _carry_along(token: str, endpoint: str, values: dict[str, Any]) -> None:
    """The token travels in each address. A cookie would also go to any other server on this machine."""
    values["token"] = token
    values.setdefault("names", request.args.get("names"))


def _asset(name: str) -> flask.Response:
    return flask.Response(flask.render_template(name), mimetype=_ASSETS[name]) if name in _ASSETS else flask.abort(404)


def _as_text(text: str, status: int) -> flask.Response:
    return flask.Response(text, status, mimetype="text/plain")


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    return response
