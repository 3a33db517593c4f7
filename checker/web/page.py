"""What a request for a page of one assignment has at hand, and where the app's links lead."""

import functools
import secrets
from collections.abc import Callable
from functools import cached_property
from typing import Any

import flask
from flask.typing import ResponseReturnValue

from checker.files import fingerprint
from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.history import last_step, last_undone
from checker.gradebook.marks import AppliedMark, applied
from checker.gradebook.rubric import Rubric
from checker.gradebook.tables import DecidedRow, Decision, Group, Mark, SavedRubric, Student
from checker.judge.verdict import AnswerId
from checker.teacher.links import Links
from checker.teacher.summary import ClassSummary
from checker.web.answers import TOKEN_LENGTH, ClassAnswers
from checker.web.folders import OpenFolder
from checker.web.forms import who
from checker.web.hidden_names import without_name

NAMES_COOKIE = "names"
IN_AN_ASSIGNMENT = "/assignment/<folder>"  # the beginning of its addresses


class Page(Links):
    def __init__(self, folder: OpenFolder) -> None:
        self.folder, self.book, self.roster = folder, folder.book, folder.roster
        self.hides_names = flask.request.cookies.get(NAMES_COOKIE) == "hidden"
        self.lagging = 0  # how many students `summary` has as they were before the last changes
        self.visit = secrets.token_hex(8)  # tells this showing of the page from any other
        super().__init__(self.book.assignment, list(self.roster.everyone.values()))

    def render(self, template: str, **content: object) -> str:
        steps = {"last_step": last_step(self.book, who()), "last_undone": last_undone(self.book, who())}
        return flask.render_template(f"{template}.html", page=self, assignment=self.book.assignment, **steps, **content)

    @cached_property
    def summary(self) -> ClassSummary:
        """In a large class, it may lag a few seconds behind a change for many students. The page then says so."""
        students, self.lagging = self.folder.summaries_at_hand()
        return ClassSummary(self.book.out, self.assignment, students)

    @cached_property
    def _saved_rubrics(self) -> dict[AnswerId, Rubric]:
        return self.book.saved_rubrics()

    def applied(self, mark: Mark) -> AppliedMark:
        """What a mark of the history comes to, with the rubric as it is now."""
        return applied(mark, mark.max_points, self._saved_rubrics.get(mark.answer_id, Rubric()))

    def value_of(self, group_id: str) -> str:
        """A group's value in one line."""
        return " ".join(self.book.session.get_one(Group, group_id).text.split()) or "a typed-in value"

    def find_student(self, id: int) -> Student:
        return self.roster.shown.get(id) or flask.abort(404)

    def find_question(self, token: str) -> AskedAnswer:
        asked = self.book.assignment.answers.values()
        return next((each for each in asked if _token_of(each.id) == token), None) or flask.abort(404)

    def answers_to(self, asked: AskedAnswer) -> ClassAnswers:
        return ClassAnswers(self.book, asked, list(self.roster.shown), self.folder.kept_answers(asked.id))

    # Names

    @cached_property
    def numbers(self) -> dict[int, int]:
        """What each student is called while names are hidden. The order tells nothing of their names."""
        shuffled = sorted(self.roster.everyone, key=lambda id: fingerprint(str(id), self.folder.name))
        return {id: number for number, id in enumerate(shuffled, 1)}

    def name(self, student_id: int) -> str:
        return f"Student {self.numbers[student_id]}" if self.hides_names else super().name(student_id)

    def other_names(self, student_id: int) -> str:
        return "" if self.hides_names else super().other_names(student_id)

    def their_text(self, text: str, student_id: int) -> str:
        return without_name(text, self.roster.everyone[student_id]) if self.hides_names else text

    # Links

    def url(self, endpoint: str, **values: Any) -> str:
        return flask.url_for(endpoint, folder=self.folder.name, **values)

    def question(self, endpoint: str, id: AnswerId, **values: Any) -> str:
        return self.url(endpoint, question=_token_of(id), **values)

    def student(self, student_id: int, exercise: str | None = None) -> str:
        return f"{self._students_url}/{student_id}" + (f"#{self.anchors[exercise]}" if exercise else "")

    def answer(self, id: AnswerId, student_id: int) -> str:
        return self.question("marking.like", id, student_id=student_id)

    def own_answer(self, id: AnswerId, student_id: int) -> str:
        return self.question("marking.show", id, token=f"student-{student_id}")

    def unmarked(self, id: AnswerId) -> str:
        return self.question("marking.next_open", id)

    def flagged(self, id: AnswerId, student_id: int) -> str:
        return self.question("marking.like", id, student_id=student_id, own="mark")

    def place_of(self, row: DecidedRow) -> str:
        """Where a mark, a rubric or a decision is shown."""
        if isinstance(row, Decision):
            return self.student(row.student_id)
        if isinstance(row, SavedRubric):
            return self.question("rubrics.show", row.answer_id)
        if row.student_id is None:
            return self.question("marking.show", row.answer_id, token=row.fingerprint[:TOKEN_LENGTH])
        return (self.own_answer if row.is_individual else self.flagged)(row.answer_id, row.student_id)

    def exercise(self, id: str) -> str:
        return self.url("overview.reteach", _anchor=self.anchors.get(id))

    def students(self, by_exercise: str | None = None) -> str:
        return self._students_url + (super().students(by_exercise) if by_exercise else "")

    @cached_property
    def _students_url(self) -> str:
        return self.url("students.table")

    def similar(self, number: int) -> str:
        return self.url("overview.similar", group=number)


def _token_of(id: AnswerId) -> str:
    return fingerprint(*id)[:10]


def folders() -> dict[str, OpenFolder]:
    """Those that the app serves, by name."""
    served: dict[str, OpenFolder] = flask.current_app.config["FOLDERS"]
    return served


def find_folder(name: str) -> OpenFolder:
    return folders().get(name) or flask.abort(404)


def with_page(view: Callable[..., ResponseReturnValue]) -> Callable[..., ResponseReturnValue]:
    """Give a view its Page, and run it in one transaction, which has ended before the teacher gets the reply."""

    @functools.wraps(view)
    def answer(folder: str, **arguments: object) -> ResponseReturnValue:
        opened = find_folder(folder)
        with opened.transaction():
            return view(Page(opened), **arguments)

    return answer
