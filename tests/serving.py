"""A made-up term on `check serve`: in this process for quick tests, or as the real command."""

import contextlib
import io
import re
import signal
import subprocess
import time

from helpers import CHECK, LOAD, TOTAL, document, make_course, rows, write
from in_process import Tab

from checker.serve.app import make_server_app
from checker.serve.people import ROSTER, read_roster
from checker.serve.term import Term
from checker.student.protocol import Reply

CATALOGUE = """
title: Rainfall
exercises:
  - {id: 1, notebook: lab.ipynb, task: Set `total`., points: 2, answers: [total]}
  - id: 2
    notebook: lab.ipynb
    task: Write `twice`.
    points: 2
    answers: [twice(4), {name: twice(31337), hidden: true}]
  - {id: 3, notebook: lab.ipynb, task: Say `why`., answers: [{name: why, review: Names the storm., points: 2}]}
"""
TWICE = "def twice(n):\n    return 2 * n"
PEOPLE = """student,name,role,email
ann,Ann Lee,student,ann@school.example
bob,Bob Roy,student,bob@school.example
tia,Tia Oak,assistant,tia@school.example
tom,Tom Elm,assistant,tom@school.example
una,Una Ash,teacher,una@school.example
"""


def make_term(folder, top="", names=("rain",)):
    """`top` has further keys of the catalogue. The roster is folder/roster.csv."""
    for name in names:
        cells = [LOAD, *({"source": code, "metadata": {"tags": [f"exercise-{n}"]}} for n, code in enumerate((TOTAL, TWICE, "why = 'A storm.'"), 1))]  # fmt: skip
        make_course(folder / "term" / name, top + CATALOGUE, cells)
        subprocess.run([*CHECK, "build"], cwd=folder / "term" / name, check=True, capture_output=True)
    write(folder / "roster.csv", PEOPLE)
    return folder / "term"


def work(total=TOTAL, twice=TWICE, why="It rained."):
    return document(LOAD, total, twice, f"why = {why!r}")


def until(condition, seconds=60):
    """What the condition gives, once that is true."""
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "It did not happen in time."
        time.sleep(0.05)
    return found


class Visitor(Tab):
    """One person's browser and terminal. Without a link, they are a stranger."""

    def __init__(self, app, link=None):
        self.app, self.client, self.step, self.csrf = app, app.test_client(), 0, ""
        self.token = link and link.rpartition("/")[2]
        if link:
            self.go(f"/link/{self.token}")

    def go(self, path):
        super().go(path)
        found = re.search(r'(?:data-csrf|name="csrf_token" value)="([^"]+)"', self.page)
        self.csrf = found[1] if found else self.csrf
        return self

    def send(self, address, fields, stay=False):
        return super().send(address, fields | {"csrf_token": self.csrf}, stay)

    def press_button(self, words, **fields):
        form = next(button.find_parent("form") for button in self.html.select("main button") if words in button.text)
        return self.send(
            form["action"], {each["name"]: each.get("value", "") for each in form.select("input[name]")} | fields
        )

    def api(self, path, content=None, name="lab.ipynb", **fields):
        """The HTTP reply. With `content`, that is uploaded."""
        data = content is not None and {"files": (io.BytesIO(content.encode()), name), **fields}
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.client.open(f"/api/{path}", method="POST" if data else "GET", data=data or None, headers=headers)

    def upload(self, path, content, **fields):
        """The Reply, once it no longer waits."""
        first = self.api(path, content, **fields)
        assert first.status_code == 200, first.text

        def finished():
            reply = Reply.model_validate_json(self.api(f"uploads/{first.json['id']}").text)
            return reply.state != "waiting" and reply

        return until(finished)


class Site:
    """The server's app in this process, with real kernels."""

    def __init__(self, folder, url="http://localhost", **options):
        self.term = Term(folder / "term", folder / "out", url, **options)
        self.term.people.enrol(read_roster(folder / "roster.csv"), ROSTER)
        self.problems = []
        self.term.open_assignments(self.problems.append)
        self.app = make_server_app(self.term)

    def visitor(self, id=None):
        return Visitor(self.app, id and self.term.people.link_of(self.term.people.find(id)))

    def wait_until_recorded(self):
        until(lambda: not any(each.unrecorded() for each in self.term.assignments.values()))

    def close(self):
        self.term.grading.close()


@contextlib.contextmanager
def serving(folder, *options, env=None):
    """Yields the real command's process, and each person's link. It is stopped as a teacher would, unless it was killed."""
    command = [*CHECK, "serve", folder / "term", "--out", folder / "out", "--students", folder / "roster.csv"]
    with subprocess.Popen(
        [*command, "--port", "0", *map(str, options)], stdout=subprocess.PIPE, text=True, env=env
    ) as server:
        try:
            said = ""
            while "Sign in as" not in said:
                said += (line := server.stdout.readline())
                assert line, said
            yield server, {row["student"]: row["link"] for row in rows(folder / "out" / "links.csv")}
        finally:
            server.send_signal(signal.SIGTERM)
            server.wait(60)
