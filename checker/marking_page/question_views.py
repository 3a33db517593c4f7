"""The page for one question across the class."""

from typing import Any

import flask
from flask import request

from checker.errors import Unusable
from checker.marking.entries import Rubric
from checker.marking.page_marks import rubric_in
from checker.marking_page.questions import Group, Question
from checker.marking_page.sitting import Sitting, read_points, read_text
from checker.marking_page.visit import current, state_of

MAX_ITEMS = 60

views = flask.Blueprint("question", __name__, url_prefix="/question/<which>")


def _sitting(which: str, who: str) -> tuple[Sitting, Group]:
    """`who` stands for a group of identical answers, or for one student."""
    visit = current()
    question = visit.question(which)
    if group := next((group for group in question.groups if group.token == who), None):
        return Sitting(visit.desk, question, group.members, is_individual=False), group
    answer = question.answers[visit.student(who).record.result.student]
    group = next(group for group in question.groups if any(member is answer for member in group.members))
    return Sitting(visit.desk, question, [answer], is_individual=True), group


@views.get("/<who>")
def answer(which: str, who: str) -> str:
    visit, (sitting, group) = current(), _sitting(which, who)
    question = sitting.question
    position, rubric = question.groups.index(group), rubric_in(visit.store, question.asked)
    return visit.render(
        "question",
        question=question,
        sitting=sitting,
        who=who,
        rubric=rubric,
        rubric_state=state_of(rubric),
        position=position,
        left=len(visit.desk.open_answers(question)),
    )


def _open_groups(question: Question) -> list[Group]:
    return [group for group in question.groups if any(map(current().desk.why_open, group.members))]


@views.get("/")
@views.get("/<who>/next")
def next_open(which: str, who: str | None = None) -> Any:
    """The next answer that waits for the teacher, in this question or else in another."""
    visit = current()
    question = visit.question(which)
    here = question.groups.index(_sitting(which, who)[1]) if who else -1
    waiting = {group.token for group in _open_groups(question)}
    following = [*question.groups[here + 1 :], *question.groups[: here + 1]]
    group = next((group for group in following if group.token in waiting), None if who else following[0])
    if group:
        return flask.redirect(flask.url_for(".answer", which=which, who=_first_open(question, group)))
    other = next((other for other, count in visit.desk.open_counts().items() if count), None)
    return flask.redirect(flask.url_for(".next_open", which=other) if other else flask.url_for("class.overview"))


def _first_open(question: Question, group: Group) -> str:
    """The group, unless all that is open in it is a mark of one student's own."""
    desk = current().desk
    sitting = Sitting(desk, question, group.members, is_individual=False)
    own = [answer for answer in sitting.apart if desk.why_open(answer)]
    return (
        desk.students[own[0].id.student].token if own and not any(map(desk.why_open, sitting.together)) else group.token
    )


@views.post("/<who>")
def mark(which: str, who: str) -> Any:
    visit, (sitting, _) = current(), _sitting(which, who)
    visit.require_unchanged(sitting.state)
    rubric = rubric_in(visit.store, sitting.question.asked)
    if request.form.get("toggle", "1") not in {"1", *(str(item.id) for item in rubric.in_use)}:
        flask.abort(404)
    visit.store.put(Rubric, {sitting.question.key: rubric}, can_be_undone=False)
    sitting.save(sitting.changed_by(request.form, rubric), visit.store)
    visit.desk.take_in(visit.store, sitting.question, [answer.id for answer in sitting.together])
    return visit.saved()


@views.post("/rubric")
def change_rubric(which: str) -> Any:
    visit = current()
    question = visit.question(which)
    rubric = rubric_in(visit.store, question.asked)
    visit.require_unchanged(state_of(rubric))
    visit.store.put(Rubric, {question.key: rubric}, can_be_undone=False)
    visit.store.put(Rubric, {question.key: _changed(rubric, question.asked.points)})
    visit.desk.take_in(visit.store, question, [answer.id for answer in question.answers.values()])
    return visit.saved()


def _changed(rubric: Rubric, most: float) -> Rubric:
    id = request.form.get("item", type=int)
    if id and "remove" in request.form:
        return rubric.with_changed(id, is_removed=True)
    say, points = read_text(request.form["say"]), read_points(request.form["worth"], -most, most)
    if not say or (id is None and len(rubric.in_use) >= MAX_ITEMS):
        raise Unusable(f"An item needs some words, and a rubric has at most {MAX_ITEMS}. Nothing was saved.")
    return rubric.with_changed(id, say=say, points=points) if id else rubric.with_item(say, points)


@views.get("/<who>/figure/<int:number>")
def figure(which: str, who: str, number: int) -> Any:
    figures = _sitting(which, who)[0].members[0].figures
    folder = current().desk.folder.path.resolve()
    return flask.send_from_directory(folder, figures[number]) if number < len(figures) else flask.abort(404)
