"""The page of all changes, and undoing and redoing one."""

import flask
from flask import request
from flask.typing import ResponseReturnValue

from checker.errors import Unusable
from checker.gradebook.history import set_undone, steps
from checker.gradebook.tables import Change
from checker.web.page import IN_AN_ASSIGNMENT, Page, with_page

ON_A_PAGE = 40

pages = flask.Blueprint("history", __name__, url_prefix=f"{IN_AN_ASSIGNMENT}/history")


@pages.get("")
@with_page
def show(page: Page) -> str:
    before = request.args.get("before", type=int)
    found = steps(page.book, *([Change.id < before] if before else []), most=ON_A_PAGE + 1)
    return page.render("history", steps=found[:ON_A_PAGE], has_more=len(found) > ON_A_PAGE)


@pages.post("/<any(undo, redo):action>/<int:id>")
@with_page
def reverse(page: Page, action: str, id: int) -> ResponseReturnValue:
    """The address names the change, so this is never one that the teacher has not seen. It then shows its place."""
    found = steps(page.book, Change.id == id, most=1)
    if not found:
        raise Unusable(f"There is nothing to {action}.")
    set_undone(page.book, found[0].change, action == "undo")
    return flask.redirect(page.url("history.show") if "stay" in request.args else page.place_of(found[0].row), 303)
