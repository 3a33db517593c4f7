"""`check serve` as a JupyterHub service: where it listens, and signing in by the Hub's OAuth or a user's token."""

import os
import secrets
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urljoin, urlsplit

import flask
from flask import request, session
from flask.typing import ResponseReturnValue
from tornado.httputil import url_concat
from tornado.web import HTTPError
from werkzeug import Response

from checker.errors import Unusable
from checker.gradebook.roster_sheet import Role
from checker.serve.people import ROSTER
from checker.serve.sign_in import sign_in
from checker.serve.tables import Person
from checker.serve.term import Term, term
from checker.web.app import as_text

if TYPE_CHECKING:
    from jupyterhub.services.auth import HubOAuth

_SOURCE = "JupyterHub"
_HUB_SESSION = "jupyterhub-session-id"  # the Hub's cookie, which ends when one signs out there or closes the browser
_REMEMBER_SECONDS = 60  # what the Hub has said of a token
_VARIABLES = ("JUPYTERHUB_SERVICE_URL", "JUPYTERHUB_SERVICE_PREFIX", "JUPYTERHUB_API_TOKEN", "JUPYTERHUB_CLIENT_ID")

pages = flask.Blueprint("hub", __name__)


@dataclass(frozen=True)
class Service:
    host: str
    port: int
    url: str  # the address that people use
    oauth: "HubOAuth"


def find_service(url: str | None) -> Service | None:
    """The service that the Hub's variables describe, if any. A user's own server has all of them but the name."""
    if not os.environ.get("JUPYTERHUB_SERVICE_NAME"):
        return None
    if missing := [name for name in _VARIABLES if not os.environ.get(name)]:
        raise Unusable(f"A JupyterHub service needs {', '.join(missing)}. The Hub sets them for one with a `url`.")
    inside = urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"])
    if inside.scheme != "http" or not inside.hostname or not inside.port:
        raise Unusable("Give the JupyterHub service a `url` with http and a port, such as http://127.0.0.1:8765.")
    # Links and starters hold the address, so it cannot be left to whatever a request says.
    public = url or os.environ.get("JUPYTERHUB_PUBLIC_URL")
    if not public:
        raise Unusable("Set c.JupyterHub.public_url to the address at which people open the Hub, or give it as --url.")
    try:
        from jupyterhub.services.auth import HubOAuth
    except ModuleNotFoundError:
        raise Unusable("A JupyterHub service needs more. In the clone of check, run: pip install '.[hub]'") from None
    public = urljoin(public, os.environ["JUPYTERHUB_SERVICE_PREFIX"])
    return Service(inside.hostname, inside.port, public, HubOAuth(cache_max_age=_REMEMBER_SECONDS))


def sign_in_by_hub(app: flask.Flask, service: Service) -> None:
    served: Term = app.config["TERM"]
    if _has_roster(served):
        served.people.enrol((), _SOURCE)  # those who came before there was one
    app.config.update(HUB=service.oauth, SIGN_IN="hub.start")
    app.config["BEARERS"].append(_bearer)
    app.register_blueprint(pages)
    app.register_error_handler(HTTPError, lambda _: as_text("JupyterHub could not say who you are. Try again.", 502))
    flask.request_started.connect(_follow_the_hub, app)  # this comes before the guard, which must find them gone
    app.after_request(_sign_out_there_too)


def _oauth() -> "HubOAuth":
    return flask.current_app.config["HUB"]


@pages.get("/hub-sign-in")
def start() -> Response:
    return _ask_the_hub(request.host_url + quote(request.args.get("next", request.script_root).lstrip("/")))


def _ask_the_hub(then: str) -> Response:
    verifier, challenge, method = _oauth().generate_pkce_code_challenge()
    state = secrets.token_urlsafe()
    session["hub_question"] = {"state": state, "verifier": verifier, "then": then}
    query = {"state": state, "code_challenge": challenge, "code_challenge_method": method}
    return flask.redirect(url_concat(_oauth().login_url, query))


@pages.get("/oauth_callback")
def finish() -> ResponseReturnValue:
    if not session:
        flask.abort(400, f"Signing in needs cookies. Allow them, and open {request.url_root}")
    question = session.pop("hub_question", None)
    if question is None or question["state"] != request.args.get("state"):
        return flask.redirect(request.url_root)  # another tab has asked since
    earlier = dict(session)
    session.clear()
    token = _oauth().token_for_code(request.args["code"], code_verifier=question["verifier"])
    person = _bearer(token) or flask.abort(403, "JupyterHub does not know you.")
    sign_in(person)
    if earlier.get("hub_person") == person.id and "csrf_token" in earlier:
        session["csrf_token"] = earlier["csrf_token"]  # their other tabs go on working
    session.update(hub_person=person.id, hub_token=token, hub_session=request.cookies.get(_HUB_SESSION))
    session["hub_has_answered"] = True
    return flask.redirect(question["then"])


def _follow_the_hub(_: flask.Flask) -> None:
    """End a session with the Hub's own, and ask the Hub anew whenever a page is opened from outside.

    Nothing else shows that someone has signed in there over the person before.
    """
    if "hub_token" not in session or request.blueprint in ("hub", "api", "files") or request.endpoint == "static":
        return
    if session["hub_session"] != request.cookies.get(_HUB_SESSION) or not _bearer(session["hub_token"]):
        session.clear()
        return
    has_just_answered = session.pop("hub_has_answered", False)
    is_from_outside = not (request.referrer or "").startswith(request.url_root)
    is_opened = request.method == "GET" and request.headers.get("Sec-Fetch-Mode", "navigate") == "navigate"
    if is_opened and is_from_outside and not has_just_answered:
        flask.abort(_ask_the_hub(request.url))


def _sign_out_there_too(response: flask.Response) -> flask.Response:
    """Or the next page would sign the same person in again. A form may not redirect to the Hub's own subdomain."""
    if request.endpoint == "sign_in.sign_out" and response.status_code == 200:
        response.headers["Refresh"] = f"0; url={_oauth().hub_host}{_oauth().hub_prefix}logout"
    return response


def _bearer(token: str) -> Person | None:
    """None if this is no Hub user's token. A user who may not come in is told why."""
    user = _oauth().user_for_token(token)
    if user is None or user["kind"] != "user":
        return None
    if not _oauth().check_scopes(_oauth().access_scopes, user):
        scope = max(_oauth().access_scopes, key=len)
        flask.abort(403, f"JupyterHub does not let you use this service from here. Its admin can give you {scope}.")
    return _person(user) or flask.abort(
        403, f"JupyterHub knows you as {user['name']}, who is not in this course's roster. Ask your teacher to add you."
    )


def _person(user: dict[str, Any]) -> Person | None:
    """A roster alone decides who comes in, and as what. Without one, admins are teachers and the rest are students."""
    name, people = user["name"], term().people
    known = people.find(name) or next((each for each in people.everyone() if each.id.lower() == name.lower()), None)
    if known and known.source != _SOURCE:
        return known if known.source == ROSTER else None  # such as a student whose name is "teacher"
    if _has_roster(term()):
        return None
    role: Role = "teacher" if user["admin"] else "student"
    if known is None or known.role != role:
        known = Person(id=name, name="", role=role, source=_SOURCE)
        people.enrol([known])
    return known


def _has_roster(served: Term) -> bool:
    """A roster lasts when the server is started again without it."""
    return bool(served.store.rows(Person, Person.source == ROSTER))
