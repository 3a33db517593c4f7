"""What a teacher does about the LMS: register it, connect its courses, fetch its roster, and watch grades go."""

from collections import Counter, defaultdict
from typing import Any

import flask
from flask import request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFProtect
from sqlalchemy import delete

from checker.errors import Unusable
from checker.gradebook.names import some_names
from checker.serve.lti import launch
from checker.serve.lti.accounts import Accounts, accounts_in
from checker.serve.lti.launch import TO_CONNECT, accounts, course_of, follow_link, outbox
from checker.serve.lti.messages import Launch
from checker.serve.lti.outbox import Outbox
from checker.serve.lti.platform import is_safe_address, registration_in
from checker.serve.lti.tables import Arrival, Delivery, LmsCourse, Registration
from checker.serve.sign_in import me
from checker.serve.term import Term, find_assignment, term
from checker.web.page import IN_AN_ASSIGNMENT

_FIELDS = {
    "issuer": "Issuer (platform id)",
    "client_id": "Client id",
    "deployment_id": "Deployment id",
    "authorization_url": "Authorization address",
    "token_url": "Access token address",
    "key_set_url": "Key set address",
}
_UNKNOWN = "They are not matched to anyone in the LMS. Fetch its roster on the People page, and look there."

pages = flask.Blueprint("lti", __name__)


def add_lti(app: flask.Flask, term: Term, csrf: CSRFProtect) -> None:
    app.config.update(LTI_ACCOUNTS=Accounts(term.store, term.people), LTI_OUTBOX=Outbox(term))
    app.config["FOR_OTHER_SITES"] = {"lti_launch.login", "lti_launch.launch"}
    app.jinja_env.globals.update(lti_people=_about_people, lti_grades=_about_grades)
    app.register_blueprint(pages)
    app.register_blueprint(launch.pages)
    csrf.exempt(launch.pages)
    app.after_request(_note_changes)


def start_outbox(app: flask.Flask) -> None:
    app.config["LTI_OUTBOX"].start()


def _note_changes(response: flask.Response) -> flask.Response:
    """Whatever the staff posts may change the grades of its assignment, or, if it has none, of all."""
    if request.method == "POST" and "person" in flask.g and me().role != "student":
        folder = (request.view_args or {}).get("folder")
        for name in term().assignments:
            if name == folder or (folder is None and request.blueprint == pages.name):
                outbox().note_change(name)
    return response


def _about_people() -> dict[str, Any]:
    store, people = term().store, {person.id: person for person in term().people.everyone()}
    courses = {course.id: course for course in store.rows(LmsCourse)}
    doubtful = [each for each in accounts_in(store) if not each.is_certain and each.course_id in courses]
    doubtful = sorted((each for each in doubtful if each.person_id in people), key=lambda each: each.person_id or "")
    claims = Counter(each.person_id for each in doubtful)
    return {
        "registration": registration_in(store),
        "fields": _FIELDS,
        "courses": list(courses.values()),
        "doubtful": [(each, people[each.person_id or ""], claims[each.person_id] > 1) for each in doubtful],
    }


def _about_grades(name: str) -> dict[str, Any] | None:
    if not term().store.rows(LmsCourse):
        return None
    labels = {person.id: person.label for person in term().people.everyone()}
    deliveries, failing = term().store.rows(Delivery, Delivery.assignment == name), defaultdict(list)
    for each in deliveries:
        if problem := each.problem if each.user_id else _UNKNOWN:
            failing[problem].append(labels.get(each.person_id, each.person_id))
    sent, failed = sum(each.is_sent for each in deliveries), sum(map(len, failing.values()))
    return {
        "sent": sent,
        "failed": failed,
        "waiting": len(deliveries) - sent - failed,
        "problems": {problem: some_names(sorted(names)) for problem, names in failing.items()},
        "is_behind": outbox().is_behind(name),
    }


def _to_people(**query: Any) -> ResponseReturnValue:
    return flask.redirect(flask.url_for("settings.people", **query), 303)


@pages.post("/people/lms")
def register() -> ResponseReturnValue:
    """A course's id means something only within its deployment, so another one starts with no course."""
    typed = {name: request.form.get(name, "").strip() for name in _FIELDS}
    for name, value in typed.items():
        if not value or not value.isprintable():
            raise Unusable(f"{_FIELDS[name]}: fill it in, as the LMS shows it.")
        if name.endswith("_url") and not is_safe_address(value):
            raise Unusable(f"{_FIELDS[name]}: give a whole address that starts with https://.")
    earlier = registration_in(term().store)
    if earlier and any(getattr(earlier, name) != typed[name] for name in ("issuer", "client_id", "deployment_id")):
        for course in term().store.rows(LmsCourse):
            accounts().disconnect(course.id)
    with term().store.change() as session:
        session.execute(delete(Registration))
        session.add(Registration(**typed))
    return _to_people()


@pages.route("/people/lms/connect", methods=["GET", "POST"])
def connect() -> ResponseReturnValue:
    """It asks first, since whoever teaches that course then is a teacher here."""
    arrival = term().store.row(Arrival, flask.session.get(TO_CONNECT, ""))
    if arrival is None or (request.method == "POST" and request.form["nonce"] != arrival.nonce):
        raise Unusable("Open the link in the LMS's course again.")
    message = Launch.model_validate_json(arrival.claims)
    if request.method == "GET":
        return flask.render_template("lti_connect.html", launch=message)
    del flask.session[TO_CONNECT]
    accounts().connect(course_of(message), message, me())
    return follow_link(message, me())


@pages.post("/people/lms/disconnect")
def disconnect() -> ResponseReturnValue:
    accounts().disconnect(request.form["course"])
    return _to_people()


@pages.post("/people/lms/roster")
def fetch_roster() -> ResponseReturnValue:
    before = {person.id for person in term().people.everyone()}
    accounts().fetch_roster()
    after = {person.id for person in term().people.everyone()}
    return _to_people(joined=len(after - before), left=len(before - after))


@pages.post("/people/lms/look-alikes")
def decide() -> ResponseReturnValue:
    """One user is `different`, or those who are ticked are the `same`."""
    if "different" in request.form:
        accounts().decide(request.form["different"], is_same=False)
    else:
        for user_id in request.form.getlist("same"):
            accounts().decide(user_id, is_same=True)
    return _to_people()


@pages.post(f"{IN_AN_ASSIGNMENT}/lms/<any(failed, all):which>")
def send_again(folder: str, which: str) -> ResponseReturnValue:
    outbox().try_again(find_assignment(folder).name, also_sent=which == "all")
    return flask.redirect(flask.url_for("hand_ins.show", folder=folder), 303)
