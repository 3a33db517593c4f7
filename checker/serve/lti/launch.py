"""The way from a link in the LMS to being signed in. Anyone may reach these pages.

`login` gives the browser a cookie and sends it to the LMS, which posts a signed token to `launch`. A browser sends no
cookies with another site's post, so `launch` passes it on to `enter`, where they come.
"""

import json
import secrets
from datetime import UTC, datetime
from urllib.parse import urlencode

import flask
import flask_login
from flask import request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from sqlalchemy import delete, select

from checker.errors import Unusable
from checker.serve.lti.accounts import Accounts
from checker.serve.lti.messages import Launch
from checker.serve.lti.outbox import Outbox
from checker.serve.lti.platform import LEEWAY_SECONDS, own_key, require_registration, verified_claims
from checker.serve.lti.tables import Arrival, LineItem, LmsCourse
from checker.serve.sign_in import sign_in
from checker.serve.tables import Person, now
from checker.serve.term import find_assignment, term

TO_CONNECT = "lti_nonce"  # in a teacher's session: the launch whose course they are asked to connect
_LOGIN_SECONDS = 600
_AGAIN = "Open the link in your course again."

pages = flask.Blueprint("lti_launch", __name__, url_prefix="/lti")


def accounts() -> Accounts:
    found: Accounts = flask.current_app.config["LTI_ACCOUNTS"]
    return found


def outbox() -> Outbox:
    found: Outbox = flask.current_app.config["LTI_OUTBOX"]
    return found


@pages.errorhandler(Unusable)
def _refusal(problem: Unusable) -> ResponseReturnValue:
    return flask.render_template("lti_refused.html", problem=str(problem)), 403


@pages.after_request
def _allow_frames(response: flask.Response) -> flask.Response:
    """What `login` shows has nothing but a link to itself, so the LMS may put it in a frame."""
    if request.endpoint == "lti_launch.login":
        response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'self'; script-src 'self'"
    return response


@pages.get("/keys")
def keys() -> ResponseReturnValue:
    return {"keys": [own_key(term().store).as_dict(private=False)]}


@pages.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    registration, given = require_registration(term().store), request.values
    client_id = registration.client_id
    if (given.get("iss"), given.get("client_id", client_id)) != (registration.issuer, client_id):
        raise Unusable("This link's issuer or client id is not the one on this server's People page.")
    hints = {name: given[name] for name in ("login_hint", "lti_message_hint") if name in given}
    if request.headers.get("Sec-Fetch-Dest") != "document" and "own_window" not in given:
        address = f"{request.base_url}?{urlencode({'iss': registration.issuer, 'own_window': 'yes', **hints})}"
        return flask.render_template("lti_window.html", address=address)

    state, nonce = secrets.token_hex(16), secrets.token_hex(16)
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": client_id,
        "redirect_uri": flask.url_for(".launch", _external=True),
        "state": state,
        "nonce": nonce,
    }
    url = registration.authorization_url
    response = flask.redirect(f"{url}{'&' if '?' in url else '?'}{urlencode(query | hints)}", 303)
    path, is_secure = flask.url_for(".enter"), request.is_secure
    response.set_cookie(
        f"lti_{state}", nonce, _LOGIN_SECONDS, path=path, secure=is_secure, httponly=True, samesite="Lax"
    )
    return response


@pages.post("/launch")
def launch() -> ResponseReturnValue:
    """The ticket is new, so whoever began the login cannot go on with a launch that another's browser brought."""
    registration = require_registration(term().store)
    if "id_token" not in request.form:
        raise Unusable(f"The LMS did not sign you in. {_AGAIN}")
    claims = json.dumps(verified_claims(registration, request.form["id_token"]))
    message, ticket = _read(claims), secrets.token_urlsafe()
    if message.deployment_id != registration.deployment_id:
        raise Unusable(f"This link's deployment, {message.deployment_id}, is not the one on this server's People page.")
    expires = datetime.fromtimestamp(message.exp + 2 * LEEWAY_SECONDS + _LOGIN_SECONDS, UTC).replace(tzinfo=None)
    with term().store.change() as session:
        session.execute(delete(Arrival).where(Arrival.expires < now()))
        if session.get(Arrival, message.nonce):
            raise Unusable(f"This launch has been used. {_AGAIN}")
        session.add(Arrival(nonce=message.nonce, ticket=ticket, claims=claims, expires=expires))
    return flask.redirect(flask.url_for(".enter", state=request.form.get("state", ""), ticket=ticket), 303)


def _read(claims: str) -> Launch:
    try:
        return Launch.model_validate_json(claims)
    except ValidationError as error:
        claim = str(error.errors()[0]["loc"][0]).rpartition("/")[2]
        raise Unusable(f"This is no launch of a link by a member of a course: its `{claim}` does not fit.") from None


@pages.get("/enter")
def enter() -> ResponseReturnValue:
    cookie = f"lti_{request.args.get('state')}"
    with term().store.change() as session:
        arrival = session.get(Arrival, request.cookies.get(cookie, ""))
        if arrival is None or arrival.ticket is None or arrival.ticket != request.args.get("ticket"):
            raise Unusable(f"This launch has been used, or began in another browser or long ago. {_AGAIN}")
        arrival.ticket = None
    response = flask.make_response(_sign_in_by(_read(arrival.claims)))
    response.delete_cookie(cookie, path=flask.url_for(".enter"))
    return response


def _sign_in_by(message: Launch) -> ResponseReturnValue:
    signed_in: Person | None = getattr(flask_login.current_user, "person", None)
    if message.role is None:
        raise Unusable("The LMS does not list you as a student, an assistant or a teacher of this course.")
    if term().store.row(LmsCourse, message.course_id) is None:
        if not (signed_in and signed_in.role == message.role == "teacher"):
            raise Unusable(
                "This course is not connected to this server yet. To connect it, its teacher signs in here with "
                "their personal link, and then opens the course's link in the same browser."
            )
        flask.session[TO_CONNECT] = message.nonce
        return flask.redirect(flask.url_for("lti.connect"), 303)

    person = accounts().admit(course_of(message), message, signed_in)
    if person is None:
        raise Unusable(
            "You seem to be in this server's roster already. Open your personal link, and then the course's link in "
            "the same browser. Or ask your teacher to confirm on the People page that it is you."
        )
    if signed_in is None or signed_in.id != person.id:
        sign_in(person)
    return follow_link(message, person)


def course_of(message: Launch) -> LmsCourse:
    """As the launch describes it. One link may lack a service that another has."""
    known = term().store.row(LmsCourse, message.course_id)
    return LmsCourse(
        id=message.course_id,
        title=message.course_title or message.course_id,
        is_moodle=message.product == "moodle",
        roster_url=message.roster_url or (known.roster_url if known else ""),
        line_items_url=message.line_items_url or (known.line_items_url if known else ""),
    )


def follow_link(message: Launch, person: Person) -> ResponseReturnValue:
    """Keep what the launch says about its course and its column, and go where the link leads."""
    name, course = message.assignment and find_assignment(message.assignment).name, course_of(message)
    with term().store.change() as session:
        if session.get(LmsCourse, course.id):
            session.merge(course)
        if name and message.line_item_url:
            is_related = (LineItem.assignment == name) | (LineItem.url == message.line_item_url)
            earlier = LineItem.course_id == course.id, is_related
            if person.role == "teacher":  # nobody else can move an assignment's grades to another column
                session.execute(delete(LineItem).where(*earlier))
            if session.scalar(select(LineItem).where(*earlier)) is None:
                session.add(LineItem(course_id=course.id, assignment=name, url=message.line_item_url))
    if not name:
        return flask.redirect(flask.url_for("overview.start"), 303)
    if person.role == "student":
        return flask.redirect(flask.url_for("own.assignment", name=name), 303)
    outbox().note_change(name)
    return flask.redirect(flask.url_for("hand_ins.show", folder=name), 303)
