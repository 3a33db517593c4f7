"""Replying to a student who has asked for an answer to be looked at again."""

import flask

from checker.errors import Unusable
from checker.gradebook.book import Gradebook
from checker.gradebook.tables import Result, SecondLook
from checker.web import forms
from checker.web.page import IN_AN_ASSIGNMENT, Page, with_page

pages = flask.Blueprint("second_looks", __name__, url_prefix=f"{IN_AN_ASSIGNMENT}/second-look")


def second_look_on(book: Gradebook, result: Result) -> SecondLook | None:
    theirs = book.rows(SecondLook, SecondLook.student_id == result.student_id)
    return next((look for look in theirs if look.answer_id == result.answer_id), None)


@pages.post("/<int:id>")
@with_page
def reply(page: Page, id: int) -> str:
    look = page.book.session.get(SecondLook, id) or flask.abort(404)
    if forms.is_news(page.book):
        if not (text := forms.read_text("reply")):
            raise Unusable("Write the student a few words.")
        if look.reply and look.replied_by != forms.who():
            forms.ask_first(f"{look.replied_by or 'Someone else'} has replied already: {look.reply}")
        look.reply, look.replied_by = text, forms.who()
    return page.render("saved_reply", second_look=look)
