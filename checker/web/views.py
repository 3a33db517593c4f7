"""The pages of `check mark`, and the changes that they make. Each request runs in one transaction."""

import base64
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import flask
from flask import request
from sqlalchemy import func, select

from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.result import points
from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.attention import token_of
from checker.gradebook.book import Conflict, Gradebook
from checker.gradebook.groups import as_row, find_disputes, shown_groups
from checker.gradebook.marks import ROUNDING, TWO_MARKS, new_mark
from checker.gradebook.rubric import Rubric
from checker.gradebook.score import scores
from checker.gradebook.spreadsheets import number, without_controls
from checker.gradebook.tables import Attempt, Change, Decision, Mark, SavedRubric, Student, StudentView
from checker.judge.verdict import AnswerId
from checker.notebooks.pictures import format_of
from checker.teacher.summary import StudentSummary, summaries
from checker.web.answers import ClassAnswers, Group, left_to_mark

MAX_ITEMS = 60  # in a rubric
MAX_TEXT_CHARACTERS = 5000
MAX_GROUPS = 50  # on a page, besides those that wait or have a mark

pages = flask.Blueprint("pages", __name__)


class Page:
    """What a request has at hand: the gradebook, and the class under the names that the teacher wants to see."""

    def __init__(self, book: Gradebook, warning: str | None) -> None:
        self.book = book
        self.warning = warning
        self.hides_names = request.args.get("names") == "hidden"
        self.students = {student.id: student for student in book.students()}

    def choose_attempts(self) -> bool:
        """Choose again which attempt counts, for those who have a late one and a new mark. Returns whether any has.

        This waits until the teacher moves on, so that an answer is never replaced while it is on the screen.
        """
        is_outdated = Attempt.student_id.not_in(select(StudentView.student_id).where(StudentView.is_current))
        has_others = select(Attempt.student_id).group_by(Attempt.student_id).having(func.count() > 1)
        attempts = self.book.rows(Attempt, is_outdated, Attempt.student_id.in_(has_others))
        late = {attempt.student_id for attempt in attempts if any(attempt.lateness.cost)} & self.students.keys()
        return bool(late and summaries(self.book, [self.students[id] for id in late]))

    def token_of(self, student_id: int) -> str:
        """Stands for a student in an address, and tells nothing of their name."""
        return fingerprint(self.students[student_id].name)[:12]

    @cached_property
    def numbers(self) -> dict[int, int]:
        """What each student is called while names are hidden."""
        return {id: number for number, id in enumerate(sorted(self.students, key=self.token_of), 1)}

    def name_of(self, student_id: int) -> str:
        student = self.students[student_id]
        return f"Student {self.numbers[student_id]}" if self.hides_names else student.full_name or student.name

    def student(self, token: str) -> Student:
        return next((each for id, each in self.students.items() if self.token_of(id) == token), None) or flask.abort(
            404
        )

    @staticmethod
    def question_token(id: AnswerId) -> str:
        return fingerprint(*id)[:10]

    def asked(self, token: str) -> AskedAnswer:
        asked = (each for exercise in self.book.assignment.graded for each in exercise.answers)
        return next((each for each in asked if self.question_token(each.id) == token), None) or flask.abort(404)

    def answers(self, token: str) -> ClassAnswers:
        return ClassAnswers(self.book, self.asked(token), list(self.students.values()))

    def group(self, answers: ClassAnswers, token: str) -> tuple[Group, int]:
        """The group with this token, or the answer of the student with it, and its position among the groups."""
        for position, group in enumerate(answers.groups):
            if group.token == token:
                return group, position
        answer = answers.by_student[self.student(token).id]
        position = next(position for position, group in enumerate(answers.groups) if answer in group.members)
        return Group(token, [answer], is_individual=True), position

    def render(self, template: str, **content: object) -> str:
        return flask.render_template(f"{template}.html", page=self, assignment=self.book.assignment, **content)

    def save(self, rows: Sequence[Mark | SavedRubric | Decision]) -> Any:
        """Record one step that this tab can undo. The teacher stays on the page that they were on."""
        place = request.form.get("place", "/")
        place = place if place.startswith("/") and place.replace("/", "").isalnum() and "//" not in place else "/"
        self.book.record(Change(source="check mark", tab=request.form.get("tab", ""), place=place), rows)
        return _go_to(place)


def _page() -> Page:
    page: Page = flask.g.page
    return page


def _go_to(path: str) -> Any:
    return flask.redirect(path + flask.url_for(".overview").removeprefix("/"), 303)


def _require_unchanged(state: str) -> None:
    if request.form.get("state") != state:
        raise Conflict


@pages.get("/")
def overview() -> str:
    page = _page()
    page.choose_attempts()
    # Scoring everyone again takes seconds in a large class, and a mark on a text raises no need for attention.
    last = {view.student_id: StudentSummary.model_validate_json(view.summary) for view in page.book.rows(StudentView)}
    to_see = [each for id, each in page.students.items() if id not in last or last[id].may_need_attention]
    attention = [summary for summary in summaries(page.book, to_see) if summary.attention]
    left = left_to_mark(page.book, page.book.rubrics())
    return page.render("overview", left=left, attention=attention, groups=shown_groups(page.book, most=1))


@pages.get("/students")
def students() -> str:
    page = _page()
    everyone = summaries(page.book, list(page.students.values()))
    if page.hides_names:
        everyone.sort(key=lambda student: page.numbers[student.id])
    return page.render("students", everyone=everyone)


@pages.get("/student/<who>")
def student(who: str) -> str:
    page = _page()
    [score] = scores(page.book, [page.student(who)])
    result, decision = score.result, _decision_on(score.student)
    return page.render(
        "student",
        score=score,
        result=result,
        decision=decision,
        state=_state_of(decision),
        attention={token_of(each, result): each for each in (*result.attention, *result.settled)},
        notebooks={run.notebook: page.book.cells(run.cells) for run in score.runs.values()},
    )


@pages.post("/student/<who>")
def decide(who: str) -> Any:
    page = _page()
    student = page.student(who)
    decision = _decision_on(student)
    _require_unchanged(_state_of(decision))
    adjustment, reason, settled = decision.adjustment, decision.reason, decision.settled
    if "settle" in request.form:
        settled = sorted({*settled} ^ {request.form["settle"]})
    else:
        most = sum(answer.points for exercise in page.book.assignment.graded for answer in exercise.answers)
        adjustment = _read_points(request.form["adjustment"].strip() or "0", -most, most)
        reason = _read_text(request.form["reason"])
        if adjustment and not reason:
            raise Unusable("Give a reason, which the student will see. Nothing was saved.")
    return page.save([Decision(student_id=student.id, adjustment=adjustment, reason=reason, settled=settled)])


def _decision_on(student: Student) -> Decision:
    decisions = _page().book.rows(Decision, Decision.student_id == student.id, ~Decision.is_undone)
    return decisions[-1] if decisions else Decision(student_id=student.id)


def _state_of(shown: Decision | Rubric) -> str:
    content = shown.model_dump() if isinstance(shown, Rubric) else (shown.adjustment, shown.reason, shown.settled)
    return fingerprint(ascii(content))[:12]


@pages.post("/undo")
def undo() -> Any:
    place = _page().book.undo(request.form.get("tab", ""))
    if place is None:
        raise Unusable("There is nothing to undo in this tab.")
    find_disputes(_page().book)
    return _go_to(place)


@pages.get("/groups/<which>")
def groups(which: str) -> str:
    page = _page()
    asked = page.asked(which)
    shown = shown_groups(page.book, MAX_GROUPS, only=asked.id)
    exercise = page.book.assignment.exercise(asked.exercise)
    return page.render("groups", asked=asked, exercise=exercise, which=which, groups=shown, two_marks=TWO_MARKS)


@pages.post("/groups/<which>/<id>")
def decide_group(which: str, id: str) -> Any:
    """Give a group points and a comment, or take them away. That also confirms a flagged mark."""
    page, form = _page(), request.form
    asked = page.asked(which)
    on_the_page = shown_groups(page.book, MAX_GROUPS, only=asked.id)
    shown = next((each for each in on_the_page if each.group.id == id), None) or flask.abort(404)
    _require_unchanged(shown.state)
    typed = form.get("give") or form["points"].strip()
    content = {
        "points": _read_points(typed, 0, asked.points) if typed else None,
        "comment": _read_text(form["comment"]),
    }
    reply = page.save([new_mark(as_row(shown.group, asked), None, **({} if "clear" in form else content))])
    find_disputes(page.book)
    return reply


@pages.get("/question/<which>/<who>")
def answer(which: str, who: str) -> str:
    page = _page()
    answers = page.answers(which)
    group, position = page.group(answers, who)
    return page.render(
        "question",
        answers=answers,
        exercise=page.book.assignment.exercise(answers.asked.exercise),
        which=which,
        group=group,
        position=position,
        two_marks=TWO_MARKS,
        rubric_state=_state_of(answers.rubric),
        left=sum(answer.is_open for answer in answers.by_student.values()),
    )


@pages.get("/question/<which>/")
@pages.get("/question/<which>/<who>/next")
def next_open(which: str, who: str | None = None) -> Any:
    """Go to the next answer that waits for the teacher, in this question or else in another."""
    page = _page()
    answers = page.answers(which)
    after = page.group(answers, who)[1] + 1 if who else 0
    if page.choose_attempts():
        answers = page.answers(which)
    for group in [*answers.groups[after:], *answers.groups[:after]]:
        if any(answer.is_open for answer in group.together):
            return flask.redirect(flask.url_for(".answer", which=which, who=group.token))
        if own := next((answer for answer in group.apart if answer.is_open), None):
            return flask.redirect(flask.url_for(".answer", which=which, who=page.token_of(own.result.student_id)))
    if who is None:
        return flask.redirect(flask.url_for(".answer", which=which, who=answers.groups[0].token))
    other = next((id for id, (left, _) in left_to_mark(page.book, page.book.rubrics()).items() if left), None)
    return flask.redirect(
        flask.url_for(".next_open", which=page.question_token(other)) if other else flask.url_for(".overview")
    )


@pages.post("/question/<which>/<who>")
def mark(which: str, who: str) -> Any:
    """Mark a group. Any change also confirms the mark for the answers as they are now."""
    page = _page()
    answers = page.answers(which)
    group, _ = page.group(answers, who)
    _require_unchanged(group.state)
    first = group.together[0]
    before = new_mark(first.result, first.mark.row)
    changes = {"is_individual": group.is_individual or before.is_individual} | _changes_to(before, answers.rubric)
    _keep_rubric(page.book, answers)
    return page.save([new_mark(answer.result, before, **changes) for answer in group.together])


def _changes_to(mark: Mark, rubric: Rubric) -> dict[str, Any]:
    form: Mapping[str, str] = request.form
    if "toggle" in form:
        item = next((item for item in rubric.in_use if str(item.id) == form["toggle"]), None) or flask.abort(404)
        return {"items": rubric.toggled(mark.items or (), item.id) or None, "points": None}
    if "none" in form:
        return {"items": [], "points": None}
    if "clear" in form:
        return {"items": None, "points": None, "comment": "", "is_individual": False}
    if "points" in form:
        return {"points": _read_points(form["points"], 0, mark.max_points) if form["points"].strip() else None}
    comment = _read_text(form["comment"]) if "comment" in form else mark.comment
    return {"comment": comment, "points": None if mark.points is None else min(mark.points, mark.max_points)}


def _keep_rubric(book: Gradebook, answers: ClassAnswers) -> None:
    """Save the rubric as the catalogue gives it, so that the items of a mark keep their ids when that changes."""
    exercise, name = answers.asked.id
    if book.saved_rubrics().get(answers.asked.id) != answers.rubric:
        book.record(
            Change(source="the catalogue"), [SavedRubric(exercise=exercise, answer=name, rubric=answers.rubric)]
        )


@pages.post("/question/<which>/rubric")
def change_rubric(which: str) -> Any:
    page = _page()
    answers = page.answers(which)
    rubric, asked = answers.rubric, answers.asked
    _require_unchanged(_state_of(rubric))
    id = request.form.get("item", type=int)
    if id and "remove" in request.form:
        rubric = rubric.with_changed(id, is_removed=True)
    else:
        say, worth = _read_text(request.form["say"]), _read_points(request.form["worth"], -asked.points, asked.points)
        if not say or (id is None and len(rubric.in_use) >= MAX_ITEMS):
            raise Unusable(f"An item needs some words, and a rubric has at most {MAX_ITEMS}. Nothing was saved.")
        rubric = rubric.with_changed(id, say=say, points=worth) if id else rubric.with_item(say, worth)
    return page.save([SavedRubric(exercise=asked.exercise, answer=asked.name, rubric=rubric)])


@pages.get("/figure/<name>")
def figure(name: str) -> Any:
    picture = _page().book.content(name)
    return flask.Response(base64.b64decode(picture), mimetype=f"image/{format_of(picture) or 'png'}")


def _read_points(text: str, least: float, most: float) -> float:
    value = number(text.strip().replace("\u2212", "-"))
    if value is None or not least - ROUNDING <= value <= most + ROUNDING:
        raise Unusable(f"Points must be a number from {points(least, 2)} to {points(most, 2)}. Nothing was saved.")
    return most if abs(value - most) <= ROUNDING else max(value, least)


def _read_text(text: str) -> str:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise Unusable(f"That is past the limit of {MAX_TEXT_CHARACTERS:,} characters. Nothing was saved.")
    return without_controls(text.replace("\r\n", "\n").strip())
