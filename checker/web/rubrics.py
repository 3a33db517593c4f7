"""Adding an item to a question's rubric, and the page on which its items are changed."""

import flask
from flask import request

from checker.errors import Unusable
from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.groups import find_disputes
from checker.gradebook.rubric import Rubric
from checker.gradebook.tables import SavedRubric
from checker.web import forms
from checker.web.page import IN_AN_ASSIGNMENT, Page, with_page

MAX_ITEMS = 60

pages = flask.Blueprint("rubrics", __name__, url_prefix=f"{IN_AN_ASSIGNMENT}/rubric/<question>")


@pages.get("")
@with_page
def show(page: Page, question: str) -> str:
    asked = page.find_question(question)
    return page.render(
        "rubric", asked=asked, rubric=page.book.rubrics()[asked.id], seen=forms.newest(page.book, SavedRubric)
    )


@pages.post("")
@with_page
def change(page: Page, question: str) -> str:
    """Change the items that the form has. That scores everyone who has them again."""
    asked = page.find_question(question)
    before = rubric = page.book.rubrics()[asked.id]
    if forms.is_news(page.book):
        for item in (item for item in before.items if f"say-{item.token}" in request.form):
            say, worth = _read_item(asked, f"say-{item.token}", f"worth-{item.token}")
            is_removed = item.token in request.form.getlist("remove")
            rubric = rubric.with_changed(item.id, say=say, points=worth, is_removed=is_removed)
    if rubric != before:
        on_it = SavedRubric.exercise == asked.exercise, SavedRubric.answer == asked.name, ~SavedRubric.is_undone
        if forms.made_elsewhere(page.book, page.book.rows(SavedRubric, *on_it)[-1:]):
            forms.ask_first("These items were changed in another tab since you opened them.")
        _save(page, asked, rubric)
    return page.render("saved")


@pages.post("/new")
@with_page
def add(page: Page, question: str) -> str:
    asked = page.find_question(question)
    rubric = page.book.rubrics()[asked.id]
    say, worth = _read_item(asked, "say", "worth")
    if (say, worth) not in [(item.say, item.points) for item in rubric.in_use]:
        if len(rubric.in_use) >= MAX_ITEMS:
            raise Unusable(f"A rubric has at most {MAX_ITEMS} items.")
        # An item whose adding was undone keeps its id, which marks may still have.
        versions = page.book.rows(SavedRubric, SavedRubric.exercise == asked.exercise, SavedRubric.answer == asked.name)
        longest = max((version.rubric.items for version in versions), key=len, default=())
        for undone in longest[len(rubric.items) :]:
            rubric = rubric.with_item(undone.say, undone.points).with_changed(undone.id, is_removed=True)
        rubric = rubric.with_item(say, worth)
        _save(page, asked, rubric)
    return page.render("saved_item", asked=asked, rubric=rubric)


def _read_item(asked: AskedAnswer, say_field: str, worth_field: str) -> tuple[str, float]:
    say, worth = forms.read_text(say_field), forms.read_points(worth_field, -asked.points, asked.points)
    if not say:
        raise Unusable("An item needs some words.")
    return say, worth or 0


def _save(page: Page, asked: AskedAnswer, rubric: Rubric) -> None:
    forms.save(page.book, [SavedRubric(exercise=asked.exercise, answer=asked.name, rubric=rubric)])
    find_disputes(page.book, after_decisions=True)
