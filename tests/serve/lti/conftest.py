"""The server's app beside the loopback LMS. Its one assignment has grades that a test sets, so no kernel starts."""

import re
from types import SimpleNamespace

import pytest
import requests
from helpers import write
from lti_platform import form_in, key_pair, running_platform
from serving import PEOPLE

from checker.serve.app import make_server_app
from checker.serve.assignments import FinalGrade
from checker.serve.people import ROSTER, read_roster
from checker.serve.term import Term

URL = "http://localhost"


class Browser:
    def __init__(self, school, id=None):
        self.school, self.client = school, school.app.test_client()
        if id:
            self.client.get(school.term.people.link_of(school.term.people.find(id)))

    def signed_launch(self, user, assignment="rain", **link):
        """The fields that the LMS has this browser post."""
        login = requests.get(self.school.lms.launch_url(user, assignment, **link), allow_redirects=False)
        to_lms = self.client.get(login.headers["Location"], headers={"Sec-Fetch-Dest": "document"})
        return form_in(requests.get(to_lms.location).text)[1]

    def bring(self, fields):
        return self.client.post("/lti/launch", data=fields, headers={"Origin": self.school.lms.url})

    def finish(self, fields):
        reply = self.bring(fields)
        return self.client.get(reply.location) if reply.status_code == 303 else reply

    def launch(self, user, assignment="rain", **link):
        return self.finish(self.signed_launch(user, assignment, **link))

    def post(self, path, **fields):
        csrf = re.search(r'data-csrf="([^"]+)"', self.client.get("/people").text)[1]
        return self.client.post(path, data=fields | {"csrf_token": csrf})

    def connect(self, **link):
        question = self.launch("una", "", **link).location
        return self.client.post(question, data=form_in(self.client.get(question).text)[1])

    @property
    def who(self):
        """The id and the role of the person who is signed in."""
        with self.client.session_transaction() as session:
            person = self.school.term.people.with_token(session.get("_user_id", ""))
        return person and (person.id, person.role)


class School:
    def __init__(self, folder, lms):
        write(folder / "term" / "exercises.yaml", "")
        self.lms, self.term, self.grades = lms, Term(folder / "term", folder / "out", URL), {}
        self.term.store.secret("lti", lambda: key_pair("tool")[0])
        self.term.people.enrol(read_roster(write(folder / "roster.csv", PEOPLE)), ROSTER)
        self.rain = SimpleNamespace(name="rain", title="Rainfall", folder=None, is_released=True)
        self.rain.final_grades = lambda: [FinalGrade(id, score, 6) for id, score in self.grades.items()]
        self.term.assignments["rain"] = self.rain
        self.app = make_server_app(self.term)
        lms.add_tool(URL)
        lms.registration.set_tool_key_set(self.app.test_client().get("/lti/keys").json)
        self.teacher = self.browser("una")
        assert self.teacher.post("/people/lms", **lms.details).status_code == 303
        assert self.teacher.connect().status_code == 303

    def browser(self, id=None):
        return Browser(self, id)

    def comes_in_as(self, user):
        browser = self.browser()
        browser.launch(user)
        return browser.who

    def people(self):
        return {person.id: person.role for person in self.term.people.everyone()}


@pytest.fixture
def lms():
    with running_platform() as platform:
        yield platform


@pytest.fixture
def school(tmp_path, lms):
    made = School(tmp_path, lms)
    yield made
    made.term.grading.close()
