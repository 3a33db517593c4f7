"""What the server keeps about the LMS. A change here needs a migration, as one in serve/tables.py does."""

from datetime import datetime

from sqlalchemy import Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from checker.serve.tables import Table


class Registration(Table, kw_only=True, eq=False):
    """What the LMS's admin gave the teacher. There is at most one."""

    __tablename__ = "lti_registration"

    issuer: Mapped[str] = mapped_column(primary_key=True)
    client_id: Mapped[str]
    deployment_id: Mapped[str]
    authorization_url: Mapped[str]
    token_url: Mapped[str]
    key_set_url: Mapped[str]


class LmsCourse(Table, kw_only=True, eq=False):
    """A course of the LMS that a teacher of this server has connected. No other may launch."""

    __tablename__ = "lti_course"

    id: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str]
    is_moodle: Mapped[bool]
    roster_url: Mapped[str]  # empty if the LMS does not offer it
    line_items_url: Mapped[str]


class LineItem(Table, kw_only=True, eq=False):
    """The column in the LMS's gradebook that belongs to the link to an assignment."""

    __tablename__ = "lti_line_item"

    course_id: Mapped[str] = mapped_column(ForeignKey("lti_course.id"), primary_key=True)
    assignment: Mapped[str] = mapped_column(primary_key=True)
    url: Mapped[str]


class Account(Table, kw_only=True, eq=False):
    """Which person a user of the LMS is."""

    __tablename__ = "lti_account"

    issuer: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str] = mapped_column(primary_key=True)
    course_id: Mapped[str] = mapped_column(default="")  # where they were last seen
    label: Mapped[str] = mapped_column(default="")  # as the LMS describes them
    person_id: Mapped[str | None]  # None once a teacher has said that they are not whom they resemble
    is_certain: Mapped[bool]  # otherwise they only resemble that person, and cannot sign in


class Arrival(Table, kw_only=True, eq=False):
    """A launch whose signature is right. It is kept until it expires, so that it counts only once."""

    __tablename__ = "lti_arrival"

    nonce: Mapped[str] = mapped_column(primary_key=True)
    ticket: Mapped[str | None]  # with which the browser that brought it goes on. None once that is used
    claims: Mapped[str]  # as JSON
    expires: Mapped[datetime]


class Delivery(Table, kw_only=True, eq=False):
    """The outbox: a student's newest final grade, and how sending it stands."""

    __tablename__ = "lti_delivery"

    assignment: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = mapped_column(primary_key=True)
    score: Mapped[float] = mapped_column(Double)
    max_score: Mapped[float] = mapped_column(Double)
    course_id: Mapped[str]  # this and the user's id are empty if the LMS does not know the student
    user_id: Mapped[str]
    line_item_url: Mapped[str]  # empty if no link has one
    is_sent: Mapped[bool]
    failures: Mapped[int]
    problem: Mapped[str]
    tried_at: Mapped[datetime | None] = mapped_column(default=None)
