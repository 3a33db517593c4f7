"""All that one server serves: its people, its assignments, and the grading that they share."""

from collections.abc import Callable
from pathlib import Path

import flask

from checker.catalogue.course import courses_in
from checker.errors import Unusable
from checker.gradebook.database import keep_in
from checker.gradebook.folder import keep_gradebook_in
from checker.notebooks.file_names import CATALOGUE
from checker.serve.assignments import Assignment
from checker.serve.corrections import Correction
from checker.serve.graders import WarmGraders
from checker.serve.grading import Grading
from checker.serve.people import People
from checker.serve.store import DATABASE, Store
from checker.serve.tables import now


class Term:
    def __init__(
        self, root: Path, out: Path, url: str, database: str | None = None, scheduler: str | None = None
    ) -> None:
        """`url` is the address that people use, without a slash at its end."""
        self.root, self.out, self.url, self._database = root.resolve(), out.resolve(), url, database
        self.sources = [self.root] if (root / CATALOGUE).is_file() else courses_in(self.root)
        if not self.sources:
            raise Unusable(f"There is no {CATALOGUE} in {root}, or in a folder directly in it.")
        (out / DATABASE).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if database:
            keep_in(out / DATABASE, database)
        self.store = Store(self.out)
        self.people = People(self.store, self.out, url)
        self.grading = Grading(WarmGraders([self.root, self.out], scheduler))
        self.assignments: dict[str, Assignment] = {}
        self.corrections: dict[str, Correction] = {}  # by assignment

    def open_assignments(self, say: Callable[[str], None]) -> None:
        """A course that is not valid is left out, and the others are served."""
        for source in self.sources:
            out = self.out / source.name
            try:
                if self._database:
                    keep_gradebook_in(out, self._database)
                self.assignments[source.name] = Assignment(source, out, self.store, self.url)
            except Unusable as error:
                say(f"{source.name} is left out.\n{error}")
        if not self.assignments:
            raise Unusable("There is nothing to serve.")
        for assignment in self.assignments.values():
            self.grading.go_on_with(assignment)

    def warm_up(self) -> None:
        """Start the kernels of the assignment that is due next, which also shows that grading can work here."""
        is_open = [each for each in self.assignments.values() if each.has_time_left(None)]
        soonest = min(is_open, key=lambda each: each.version.due or now(), default=list(self.assignments.values())[-1])
        with self.grading.graders.use(soonest.version) as grader:
            self.grading.queue.have_workers(grader.kernels.jobs)


def term() -> Term:
    """That of the app which has the request."""
    served: Term = flask.current_app.config["TERM"]
    return served


def find_assignment(name: str) -> Assignment:
    return term().assignments.get(name) or flask.abort(404, f"This server has no assignment called {name[:80]}.")
