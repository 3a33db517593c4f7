"""The table of students, and each one's page, which adjusts the total and settles what needs attention."""

import base64
import itertools
from typing import Any

import flask
from flask import request

from checker.errors import Unusable
from checker.grade.result import points
from checker.gradebook.attention import token_of
from checker.gradebook.marks import ROUNDING
from checker.gradebook.score import Score, scores
from checker.gradebook.tables import Decision
from checker.notebooks.pictures import format_of
from checker.teacher.feedback import feedback_for
from checker.teacher.summary import summaries
from checker.web import forms
from checker.web.page import IN_AN_ASSIGNMENT, Page, with_page

pages = flask.Blueprint("students", __name__, url_prefix=IN_AN_ASSIGNMENT)


@pages.get("/students")
@with_page
def table(page: Page) -> str:
    students = page.summary.by_name
    if page.hides_names:
        students.sort(key=lambda student: page.numbers[student.id])
    return page.render("students", students=students)


@pages.get("/students/<int:id>")
@with_page
def show(page: Page, id: int) -> str:
    score = _score_of(page, id)
    result = score.result
    return page.render(
        "student",
        score=score,
        decision=_decisions_on(page, id)[-1],
        seen=forms.newest(page.book, Decision),
        attention={token_of(each, result): each for each in (*result.attention, *result.settled)},
        files=feedback_for(page.book, score, lambda text: page.their_text(text, id)).files,
        remarks=summaries(page.book, [score.student])[0].remarks,
    )


@pages.post("/students/<int:id>/adjustment")
@with_page
def adjust(page: Page, id: int) -> str:
    if forms.is_news(page.book):
        result = _score_of(page, id).result
        adjustment = forms.read_points("adjustment", -result.max_score, result.max_score) or 0
        reason = forms.read_text("reason")
        if adjustment and not reason:
            raise Unusable("Give a reason, which the student will see.")
        decisions = _decisions_on(page, id)
        last = decisions[-1]
        adjusting = [new for old, new in itertools.pairwise(decisions) if _adjustment_of(old) != _adjustment_of(new)]
        if forms.made_elsewhere(page.book, adjusting[-1:]):
            forms.ask_first(f"In another tab, the adjustment has become {points(last.adjustment, 2)}. {last.reason}")
        total = (result.score or 0) - result.adjustment + adjustment
        if adjustment > 0 and total > result.max_score + ROUNDING:
            forms.ask_first(f"That makes {points(total, 2)} of {points(result.max_score, 2)} points.")
        _decide(page, last, adjustment=adjustment, reason=reason)
    return page.render("saved_decision", score=_score_of(page, id))


@pages.post("/students/<int:id>/attention/<token>")
@with_page
def settle(page: Page, id: int, token: str) -> str:
    last = _decisions_on(page, page.find_student(id).id)[-1]
    if forms.is_news(page.book):
        others = set(last.settled) - {token}
        _decide(page, last, settled=sorted(others | {token} if "settled" in request.form else others))
    return page.render("saved")


@pages.get("/figure/<name>")
@with_page
def figure(page: Page, name: str) -> flask.Response:
    picture = page.book.content(name)
    return flask.Response(base64.b64decode(picture), mimetype=f"image/{format_of(picture) or 'png'}")


def _score_of(page: Page, id: int) -> Score:
    [score] = scores(page.book, [page.find_student(id)])
    return score


def _decisions_on(page: Page, id: int) -> list[Decision]:
    """The oldest first, after a blank one."""
    return [Decision(student_id=id), *page.book.rows(Decision, Decision.student_id == id, ~Decision.is_undone)]


def _adjustment_of(decision: Decision) -> tuple[float, str]:
    return decision.adjustment, decision.reason


def _decide(page: Page, last: Decision, **changes: Any) -> None:
    before: dict[str, Any] = {"adjustment": last.adjustment, "reason": last.reason, "settled": last.settled}
    if before | changes != before:
        forms.save(page.book, [Decision(student_id=last.student_id, **(before | changes))])
