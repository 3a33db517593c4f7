"""What every request to the marking page has at hand."""

from dataclasses import dataclass
from typing import Any

import flask

from checker.files import fingerprint
from checker.marking.store import Conflict, Store
from checker.marking_page.desk import Desk, Student
from checker.marking_page.questions import Question


@dataclass(frozen=True)
class Visit:
    desk: Desk
    store: Store  # within one transaction

    @property
    def hides_names(self) -> bool:
        return flask.request.args.get("names") == "hidden"

    def name_of(self, student: str) -> str:
        known = self.desk.students[student]
        return f"Student {known.number}" if self.hides_names else known.record.result.name or student

    def question(self, token: str) -> Question:
        return self.desk.questions.get(token) or flask.abort(404)

    def student(self, token: str) -> Student:
        return next(
            (student for student in self.desk.students.values() if student.token == token), None
        ) or flask.abort(404)

    def require_unchanged(self, state: str) -> None:
        if flask.request.form.get("state") != state:
            raise Conflict

    def saved(self) -> Any:
        """Ends a change: it becomes one step that can be undone, and the teacher stays where they are."""
        self.store.remember_for_undo(flask.request.form.get("tab", ""), place())
        return go_to(place())

    def render(self, page: str, **content: object) -> str:
        return flask.render_template(f"{page}.html", visit=self, desk=self.desk, **content)


def current() -> Visit:
    visit: Visit = flask.g.visit
    return visit


def state_of(*things: object) -> str:
    return fingerprint(repr(things))[:12]


def place() -> str:
    """The path of the page that a change came from."""
    path = flask.request.form.get("place", "/")
    return path if path.startswith("/") and path.replace("/", "").isalnum() and "//" not in path else "/"


def go_to(path: str) -> Any:
    return flask.redirect(path + flask.url_for("class.overview").removeprefix("/"), 303)
