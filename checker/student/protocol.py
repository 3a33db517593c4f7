"""What a student's `check` and `check serve` say to each other. Releases outlast servers, so fields are only added.

A personal link is SERVER/link/TOKEN. Each request has the header `Authorization: Bearer TOKEN`.

    GET  SERVER/api/me                      Person
    POST SERVER/api/ASSIGNMENT/checks       Reply. The form has `files`, and perhaps `exercise`. Both may be repeated
    POST SERVER/api/ASSIGNMENT/hand-ins     Reply. The form has `files`
    GET  SERVER/api/uploads/ID              Reply

The files are notebooks or zips. A refusal has a status from 400 up, and a sentence for the student as plain text.
"""

from typing import Literal

from checker.grade.result import CheckResult
from checker.values.record import Record

MAX_UPLOAD_BYTES = 30_000_000


class Person(Record):
    student: str
    name: str


class ReceivedFile(Record):
    name: str
    size: int
    sha256: str


class Receipt(Record):
    """It is given once the files are on the server's disk."""

    code: str
    student: str
    assignment: str  # its title
    attempt: int  # counted from 1
    time: str  # ISO text, in the course's time zone
    is_late: bool
    files: tuple[ReceivedFile, ...]


class Reply(Record):
    """How a check or a hand-in stands."""

    format: Literal[1] = 1
    id: str
    receipt: Receipt | None = None  # of a hand-in
    # A hand-in past the teacher's limit on checks counts like any other, and its feedback is withheld for a while.
    state: Literal["waiting", "done", "withheld"]
    message: str = ""  # a sentence on why there is no result yet
    wait_seconds: float = 0  # before asking again
    result: CheckResult | None = None
    page: str | None = None  # the address at which a hand-in is shown
