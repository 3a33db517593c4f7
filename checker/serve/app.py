"""The server's app: the teacher's app with the students' pages, behind sign-in and limits."""

from datetime import timedelta
from urllib.parse import urlsplit

import flask
from flask import request
from flask_limiter import Limiter, RateLimitExceeded
from flask_wtf.csrf import CSRFError, CSRFProtect, generate_csrf

from checker.serve import api, own_pages, staff_pages
from checker.serve.lti.pages import add_lti
from checker.serve.sign_in import guard, may, me
from checker.serve.term import Term
from checker.student.protocol import MAX_UPLOAD_BYTES
from checker.web.app import as_text, make_app

REQUESTS = "600 per minute"  # of one person
UPLOADS = "60 per minute"  # running a whole notebook may send a check for each exercise
_UPLOADING = ("api.check", "api.submit", "own.submit")
_SESSION = timedelta(days=30)


def make_server_app(term: Term) -> flask.Flask:
    app = make_app({name: each.folder for name, each in term.assignments.items()}, "checker.serve")
    address = urlsplit(term.url)
    app.config.update(
        TERM=term,
        SECRET_KEY=term.store.secret("signing"),
        SESSION_COOKIE_NAME="check_session",
        SESSION_COOKIE_PATH=address.path or "/",
        SESSION_COOKIE_SECURE=address.scheme == "https",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=_SESSION,
        WTF_CSRF_TIME_LIMIT=None,  # a page may be open all day
        WTF_CSRF_SSL_STRICT=False,  # the origin is checked for every request
    )
    app.jinja_env.globals.update(term=term, me=me, may=may, csrf_token=generate_csrf)
    for pages in (own_pages.pages, api.pages, staff_pages.hand_ins, staff_pages.settings):
        app.register_blueprint(pages)

    # Each request passes these in this order, so a stranger's or a flood's upload is refused before it is parsed.
    guard(app)
    _limit_rates(app)
    app.before_request(_limit_size)
    csrf = CSRFProtect(app)
    csrf.exempt(api.pages)
    add_lti(app, term, csrf)
    app.register_error_handler(
        CSRFError, lambda _: as_text("This page is from an earlier sign-in. Load it again.", 403)
    )
    return app


def _limit_rates(app: flask.Flask) -> None:
    def is_stranger() -> bool:
        return "person" not in flask.g  # behind a proxy they cannot be told apart, and they cost next to nothing

    Limiter(
        lambda: me().id,
        app=app,
        storage_uri="memory://",
        application_limits=[REQUESTS],
        application_limits_exempt_when=is_stranger,
        default_limits=[UPLOADS],
        default_limits_exempt_when=lambda: request.endpoint not in _UPLOADING,
    )
    app.register_error_handler(RateLimitExceeded, _too_fast)


def _too_fast(error: RateLimitExceeded) -> flask.Response:
    return as_text(
        f"That is past the limit of {error.limit.limit.amount} in a minute. Wait a minute, and try again.", 429
    )


def _limit_size() -> None:
    if request.endpoint in (*_UPLOADING, "export.grades"):
        request.max_content_length = MAX_UPLOAD_BYTES
