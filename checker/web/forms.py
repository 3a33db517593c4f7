"""Reads the forms that change the gradebook.

A form holds all that it stands for, and not a difference. So the browser can send it again whenever it is in doubt.
`visit` tells which showing of a page it is from, `seen` is the newest row then, and `step` goes up with each edit.
"""

from collections.abc import Collection, Sequence

import flask
from flask import request
from sqlalchemy import func, select

from checker.errors import Unusable
from checker.grade.result import points
from checker.gradebook.book import Gradebook
from checker.gradebook.history import FROM_THE_CATALOGUE
from checker.gradebook.marks import ROUNDING
from checker.gradebook.spreadsheets import number, without_controls
from checker.gradebook.tables import Change, DecidedRow, ReceivedForm

MAX_TEXT_CHARACTERS = 5000
MAX_STEP = 2**63 - 1


class Doubt(Exception):
    """The teacher is asked, and can then have the form saved anyway."""


def who() -> str | None:
    """The name of the person who is signed in. `check mark` has only one teacher, and no name."""
    name: str | None = flask.g.get("who")
    return name


def ask_first(question: str) -> None:
    if "anyway" not in request.form:
        raise Doubt(question)


def is_news(book: Gradebook) -> bool:
    """Note that the form has come. It is no news if it has come before in this state, or in a later one."""
    id, step = f"{request.form['visit']} {request.form['form']}", min(read_number("step"), MAX_STEP)
    received = book.session.get(ReceivedForm, id)
    if received and received.step >= step:
        return False
    book.session.merge(ReceivedForm(id=id, step=step))
    return True


def newest(book: Gradebook, table: type[DecidedRow]) -> int:
    """What a form has as `seen`."""
    return book.session.scalar(select(func.max(table.id))) or 0


def made_elsewhere(book: Gradebook, rows: Collection[DecidedRow]) -> dict[int, Change]:
    """By the row's id, the changes behind those of these rows that the form's page neither showed nor made."""
    seen = read_number("seen")
    unseen = [row for row in rows if row.id > seen]
    changes = {each.id: each for each in book.rows(Change, Change.id.in_({row.change_id for row in unseen}))}
    return {
        row.id: change
        for row in unseen
        if (change := changes[row.change_id]).visit != request.form["visit"] and change.source != FROM_THE_CATALOGUE
    }


def save(book: Gradebook, rows: Sequence[DecidedRow]) -> None:
    book.record(Change(source="check mark", who=who(), visit=request.form["visit"]), rows)


def read_number(field: str) -> int:
    return request.form.get(field, 0, type=int)


def read_points(field: str, least: float, most: float) -> float | None:
    """None if the field is empty."""
    text = request.form[field].strip().replace("\u2212", "-")
    if not text:
        return None
    value = number(text)
    if value is None or not least - ROUNDING <= value <= most + ROUNDING:
        raise Unusable(f"Points must be a number from {points(least, 2)} to {points(most, 2)}, and not {text[:20]}.")
    return most if abs(value - most) <= ROUNDING else max(value, least)


def read_text(field: str) -> str:
    text = request.form[field].replace("\r\n", "\n").strip()
    if len(text) > MAX_TEXT_CHARACTERS:
        raise Unusable(f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}. Shorten it.")
    return without_controls(text)
