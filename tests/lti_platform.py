"""An LMS on the loopback. Code of `lti1p3platform` signs its launches, and checks the tool's assertions and tokens.

    with running_platform() as lms:
        lms.register(server_url, teachers_link)   # both ways, and connects the course as `una`
        page.goto(lms.launch_url("ann", "rain"))  # or `framed=True`
        lms.is_failing = True                     # its services answer 503, until that is set back
        lms.grades("rain")                        # {"ann": 4.0}; `lms.scores` has all that it took

The library leaves storage and the checks of a score to its user. Those here follow Canvas's and Moodle's sources.
"""

import contextlib
import functools
import logging
import re
import threading
from datetime import datetime
from urllib.parse import urlencode

import flask
import requests
from bs4 import BeautifulSoup
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from jwcrypto.jwk import JWK
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService, NamesRoleProvisioningService
from werkzeug.serving import make_server

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
VOCABULARY = "http://purl.imsglobal.org/vocab/lis/v2/"
STUDENT, TEACHER = [f"{VOCABULARY}membership#Learner"], [f"{VOCABULARY}membership#Instructor"]
ASSISTANT = [*TEACHER, f"{VOCABULARY}membership/Instructor#TeachingAssistant"]  # as in Canvas
COURSE = "course-1"
_FORM = """<form method="post" action="{{ launch_url }}"><input type="hidden" name="id_token" value="{{ id_token }}">
<input type="hidden" name="state" value="{{ state }}"></form><script>document.forms[0].submit()</script>"""


def member(id, name, roles=STUDENT, **more):
    details = {"email": f"{id}@school.example", "lis_person_sourcedid": id}
    return {"user_id": f"lms-{id}", "name": name, "roles": roles, **details, **more}


@functools.cache
def key_pair(name="platform"):
    key = JWK.generate(kty="RSA", size=2048)
    return key.export_to_pem(private_key=True, password=None).decode(), key.export_to_pem().decode()


@functools.cache
def private_key():
    return load_pem_private_key(key_pair()[0].encode(), None)


class _Registration(Registration):
    """It reads its private key once, and not twice for each token, which is slow."""

    def get_platform_private_key(self):
        return private_key()

    def get_kid(self):
        return self.get_jwks()[0]["kid"]


class _Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self, **_):
        return self._registration


class _Request(Request):
    def build_metadata(self, request):
        data = {"get_data": request.args.to_dict(), "form_data": request.form.to_dict()}
        return {"method": request.method, "headers": request.headers, "json": request.get_json(silent=True), **data}


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return flask.render_template_string(_FORM, **launch_data)


class _Gradebook(AssignmentsGradesService):
    find_lineitem = update_lineitem = delete_lineitem = get_results = None

    def __init__(self, lms):
        super().__init__(_Request(flask.request), lms.configuration, f"{lms.url}/items")
        self.lms = lms

    def find_lineitems(self, **_):
        return {"content": list(self.lms.line_items.values()), "has_next": False}

    def create_lineitem(self, item):
        return self.lms.add_line_item(f"made-{len(self.lms.line_items)}", item)

    def update_score(self, column, score):
        def second(each):
            return int(datetime.fromisoformat(each["timestamp"]).timestamp())

        user = score["userId"].removeprefix("lms-")
        if user in self.lms.refused or user not in self.lms.members or column not in self.lms.line_items:
            return UpdateScoreStatus.NOTAPPLIED
        theirs = [each for each in self.lms.scores if (each["column"], each["user"]) == (column, user)]
        if theirs and second(theirs[-1]) >= second(score):
            return UpdateScoreStatus.OLD_TIMESTAMP
        self.lms.scores.append(score | {"column": column, "user": user})
        return UpdateScoreStatus.SUCCESS


class _Roster(NamesRoleProvisioningService):
    def __init__(self, lms):
        super().__init__(_Request(flask.request), lms.configuration, f"{lms.url}/members")
        self.members = list(lms.members.values())

    def get_context_by_id(self):
        return Context(id=COURSE, label="W1", title="Weather")

    def get_member_data_page(self, page=1):
        end = 2 * int(page)
        self.has_next = end < len(self.members)
        return {"content": [dict(each) for each in self.members[end - 2 : end]], "has_next": self.has_next}


class Platform:
    """Its members are those of `serving.PEOPLE`, with their ids as the school's."""

    def __init__(self):
        self.members = {
            "ann": member("ann", "Ann Lee"),
            "bob": member("bob", "Bob Roy"),
            "tia": member("tia", "Tia Oak", ASSISTANT),
            "tom": member("tom", "Tom Elm", ASSISTANT),
            "una": member("una", "Una Ash", TEACHER),
        }
        self.scores, self.line_items, self.requests = [], {}, []
        self.is_failing, self.refused = False, set()  # the students whose scores it refuses
        self.links_have_columns, self.claims = True, {}  # these claims replace those of each launch
        self.server = make_server("127.0.0.1", 0, self._app(), threaded=True)
        self.url = self.next_page_at = (
            f"http://localhost:{self.server.port}"  # to a browser, another site than 127.0.0.1
        )
        self.registration = _Registration().set_iss("https://lms.example").set_client_id("7").set_deployment_id("7:a")
        self.registration.set_platform_public_key(key_pair()[1])
        self.details = {
            "issuer": "https://lms.example",
            "client_id": "7",
            "deployment_id": "7:a",
            "authorization_url": f"{self.url}/authorize",
            "token_url": f"{self.url}/token",
            "key_set_url": f"{self.url}/keys",
        }

    @property
    def configuration(self):
        return _Configuration(registration=self.registration)

    def add_tool(self, server_url):
        """What the LMS's admin does."""
        self.registration.set_oidc_login_url(f"{server_url}/lti/login").set_launch_url(f"{server_url}/lti/launch")
        self.registration.set_tool_key_set_url(f"{server_url}/lti/keys")

    def register(self, server_url, teachers_link, teacher="una"):
        """All that the admin and the teacher do, up to a connected course."""
        self.add_tool(server_url)
        with requests.Session() as browser:
            browser.headers["Sec-Fetch-Dest"] = "document"
            csrf = re.search(r'data-csrf="([^"]+)"', browser.get(teachers_link).text)[1]
            browser.post(f"{server_url}/people/lms", self.details | {"csrf_token": csrf}).raise_for_status()
            page = browser.get(self.launch_url(teacher))
            for _ in ("the launch", "the question whether to connect"):
                address, fields = form_in(page.text)
                page = browser.post(address or page.url, fields)
                page.raise_for_status()

    def launch_url(self, user, assignment="", course=COURSE, framed=False):
        query = urlencode({"user": user, "link": f"{course}/{assignment}"})
        return f"{self.url}/{'course' if framed else 'start'}?{query}"

    def grades(self, column):
        """A link's column has the name of its assignment."""
        return {each["user"]: each["scoreGiven"] for each in self.scores if each["column"] == column}

    def add_line_item(self, name, item):
        return self.line_items.setdefault(name, item | {"id": f"{self.url}/items/{name}?type_id=1"})  # as in Moodle

    def _app(self):
        app = flask.Flask(__name__)
        app.before_request(self._before)
        app.add_url_rule("/keys", "keys", lambda: self.configuration.get_jwks())
        for view in (self.course, self.start, self.authorize, self.token, self.items):
            app.add_url_rule(f"/{view.__name__}", view_func=view, methods=["GET", "POST"])
        app.add_url_rule("/members", view_func=self.roster)
        app.add_url_rule("/items/<column>/scores", view_func=self.score, methods=["POST"])
        return app

    def _before(self):
        self.requests.append(flask.request.url)
        if self.is_failing and flask.request.endpoint in ("token", "items", "roster", "score"):
            flask.abort(503)

    def course(self):
        return flask.render_template_string('<iframe src="/start?{{ request.query_string.decode() }}"></iframe>')

    def start(self):
        login = _Login(None, self.configuration)
        login.set_lti_message_hint(flask.request.args["link"])
        return flask.redirect(login.initiate_login(flask.request.args["user"]))

    def authorize(self):
        given = flask.request.args
        assert given["redirect_uri"] == self.registration.get_launch_url()
        assert (given["scope"], given["response_type"], given["response_mode"]) == ("openid", "id_token", "form_post")
        who, (course, assignment) = self.members[given["login_hint"]], given["lti_message_hint"].split("/")
        launch = _Launch(_Request(flask.request), self.configuration)
        launch.set_user_data(who["user_id"], who["roles"], who["name"], who["email"])
        launch.set_launch_context_claim(course, context_title="Weather")
        launch.set_resource_link_claim(f"link-{assignment}")
        launch.set_custom_parameters_claim({"assignment": assignment} if assignment else {})
        column = assignment and self.links_have_columns and self.add_line_item(assignment, {"label": assignment})["id"]
        launch.set_ags(f"{self.url}/items", column).set_nrps(f"{self.url}/members")
        launch.set_extra_claims({f"{CLAIM}lis": {"person_sourcedid": who["lis_person_sourcedid"]}} | self.claims)
        return launch.lti_launch()

    def token(self):
        return self.configuration.get_access_token(flask.request.form.to_dict())

    def items(self):
        service = _Gradebook(self)
        if flask.request.method == "POST":
            return _reply(service.handle_resp(service.handle_create_lineitem))
        found = service.handle_resp(service.handle_get_lineitems)
        return found.result["content"] if found.result else _reply(found)

    def score(self, column):
        assert flask.request.content_type == "application/vnd.ims.lis.v1.score+json"
        assert flask.request.args["type_id"] == "1"
        service = _Gradebook(self)
        return _reply(service.handle_resp(service.handle_update_score, line_item_id=column))

    def roster(self):
        service = _Roster(self)
        reply = _reply(service.handle_resp(service.handle_get_members))
        if reply.status_code == 200 and service.has_next:
            page = flask.request.args.get("page", 1, type=int) + 1
            reply.headers["Link"] = f'<{self.next_page_at}/members?page={page}>; rel="next"'
        return reply


def _reply(response):
    return flask.make_response(response.result or {"message": response.message}, response.code)


def form_in(page):
    """The address and the fields of the page's last form."""
    form = BeautifulSoup(page, "html.parser").select("form")[-1]
    return form.get("action"), {each["name"]: each["value"] for each in form.select("input")}


@contextlib.contextmanager
def running_platform():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    platform = Platform()
    threading.Thread(target=platform.server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield platform
    finally:
        platform.server.shutdown()
