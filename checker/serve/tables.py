"""The server's own tables. Marks and scores are in each assignment's gradebook. Times are in UTC.

A change here needs a file in migrations/versions/, and its name as `REVISION`.
"""

from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import JSON, ForeignKey, Index, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, mapped_column

from checker.gradebook.roster_sheet import Role
from checker.gradebook.tables import keep_states_safe

REVISION = "1"


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Table(MappedAsDataclass, DeclarativeBase, kw_only=True, eq=False):
    type_annotation_map = {str: Text, Literal: Text, list[str]: JSON}


keep_states_safe(Table)


class Secret(Table, kw_only=True, eq=False):
    """A key that the server makes once, such as the one that signs links and sessions."""

    __tablename__ = "secret"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class Person(Table, kw_only=True, eq=False):
    __tablename__ = "person"

    id: Mapped[str] = mapped_column(primary_key=True)  # `student` in the roster, and in grades.csv
    name: Mapped[str]
    role: Mapped[Role]
    email: Mapped[str] = mapped_column(default="")
    source: Mapped[str]  # the list that has them, such as "roster". When it no longer does, they are not active
    is_active: Mapped[bool] = mapped_column(default=True)
    link_number: Mapped[int] = mapped_column(default=1)  # the next ends their link and their sessions

    @property
    def label(self) -> str:
        return self.id if self.name in ("", self.id) else f"{self.name} ({self.id})"


class Served(Table, kw_only=True, eq=False):
    """How an assignment stands."""

    __tablename__ = "served"

    name: Mapped[str] = mapped_column(primary_key=True)  # that of its folder
    version: Mapped[str]  # the fingerprint of the copy of the course that it is graded with
    is_released: Mapped[bool] = mapped_column(default=False)


class Extension(Table, kw_only=True, eq=False):
    __tablename__ = "extension"

    assignment: Mapped[str] = mapped_column(ForeignKey("served.name"), primary_key=True)
    person_id: Mapped[str] = mapped_column(ForeignKey("person.id"), primary_key=True)
    due: Mapped[datetime]


class Upload(Table, kw_only=True, eq=False):
    """A hand-in or a check. Its files are on disk before its row is."""

    __tablename__ = "upload"
    __table_args__ = (Index("ix_upload_whose", "assignment", "person_id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    assignment: Mapped[str] = mapped_column(ForeignKey("served.name"))
    person_id: Mapped[str] = mapped_column(ForeignKey("person.id"))
    time: Mapped[datetime]
    folder: Mapped[str]  # from the assignment's output folder
    size: Mapped[int]
    attempt: Mapped[int | None]  # counted from 1. A check has none
    receipt: Mapped[str | None] = mapped_column(default=None)  # as JSON
    exercises: Mapped[list[str]] = mapped_column(default_factory=list)  # those of a check; none means all
    feedback_at: Mapped[datetime | None]  # from when the student sees it. None until the marks are released
    # These follow from grading.
    is_checked: Mapped[bool] = mapped_column(default=False)
    has_fault: Mapped[bool] = mapped_column(default=False)
    score: Mapped[str] = mapped_column(default="")  # in words, without what is hidden
    recorded_with: Mapped[str | None] = mapped_column(default=None)  # the course's version, once the gradebook has it


class FirstFeedback(Table, kw_only=True, eq=False):
    """What a student is told of an upload at once. It owes nothing to hidden answers or to marks."""

    __tablename__ = "first_feedback"

    upload_id: Mapped[str] = mapped_column(ForeignKey("upload.id"), primary_key=True)
    result: Mapped[str]  # as JSON
    page: Mapped[str]  # as HTML; empty for a check
