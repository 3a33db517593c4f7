"""Who a request is from, and what each role may reach. A page that is not listed here is for teachers alone."""

from dataclasses import dataclass

import flask
import flask_login
from flask import request
from flask.typing import ResponseReturnValue

from checker.gradebook.roster_sheet import Role
from checker.serve.tables import Person
from checker.serve.term import term

_FOR_ANYONE = {"static", "files", "sign_in", "hub", "lti_launch"}
_MARKING = {"overview", "marking", "rubrics", "students", "history", "second_looks", "hand_ins"}
_BLUEPRINTS: dict[Role, set[str]] = {"student": {"own", "api"}, "assistant": {"own", "api", *_MARKING}}

pages = flask.Blueprint("sign_in", __name__)


@dataclass
class _User(flask_login.UserMixin):  # type: ignore[misc]
    person: Person

    def get_id(self) -> str:
        """A session lasts only as long as the person's link does."""
        return term().people.token_of(self.person)


def guard(app: flask.Flask) -> None:
    """Let no request past without the role that its page needs.

    Other ways to sign in add a function from a bearer's token to its person to the setting BEARERS, and may name the
    endpoint that a stranger is sent to as SIGN_IN.
    """
    app.config.update(BEARERS=[], SIGN_IN=None)
    logins = flask_login.LoginManager(app)
    logins.user_loader(lambda token: _User(person) if (person := term().people.with_token(token)) else None)
    app.before_request(_require_role)
    app.register_blueprint(pages)


def sign_in(person: Person) -> None:
    flask.session.clear()
    flask.session.permanent = True
    flask_login.login_user(_User(person))


def me() -> Person:
    """The person who has made this request."""
    person: Person = flask.g.person
    return person


def may(endpoint: str) -> bool:
    """Whether this person may reach that endpoint."""
    return me().role == "teacher" or endpoint.partition(".")[0] in _BLUEPRINTS[me().role]


def _require_role() -> ResponseReturnValue | None:
    if request.endpoint is None or request.endpoint.partition(".")[0] in _FOR_ANYONE:
        return None
    # The API takes no cookie, and a page takes nothing else. So only pages need a guard against forged requests.
    person = _bearer() if request.blueprint == "api" else _in_session()
    if person is None:
        return _to_sign_in()
    flask.g.person, flask.g.who = person, person.label
    if request.endpoint == "overview.start" and person.role == "student":
        return flask.redirect(flask.url_for("own.assignments"))
    if not may(request.endpoint):
        flask.abort(403, f"This page is not for your role. You are signed in as {person.label}.")
    return None


def _in_session() -> Person | None:
    return getattr(flask_login.current_user, "person", None)


def _bearer() -> Person | None:
    token = request.authorization.token if request.authorization else None
    finders = (term().people.with_token, *flask.current_app.config["BEARERS"])
    return next((person for find in finders if token and (person := find(token))), None)


def _to_sign_in() -> ResponseReturnValue:
    if request.blueprint == "api":
        flask.abort(401, "Your link is not known here. If it was replaced, give the new one.")
    if request.method != "GET" or "HX-Request" in request.headers:
        flask.abort(401, "You are signed out. Sign in again in another tab, and go on here.")
    if endpoint := flask.current_app.config["SIGN_IN"]:
        return flask.redirect(flask.url_for(endpoint, next=request.script_root + request.path))
    return flask.render_template("signed_out.html"), 401


@pages.route("/link/<token>", methods=["GET", "POST"])
def link(token: str) -> ResponseReturnValue:
    """Someone who is signed in already is asked first, so that another's link cannot quietly collect their work."""
    person, current = term().people.with_token(token), _in_session()
    if person is None:
        return flask.render_template("signed_out.html", is_old_link=True), 401
    if request.method == "GET" and current and current.id != person.id:
        return flask.render_template("other_link.html", person=person, current=current)
    if current is None or current.id != person.id:
        sign_in(person)
    return flask.redirect(flask.url_for("overview.start"), 303)


@pages.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    flask.session.clear()
    return flask.render_template("signed_out.html")
