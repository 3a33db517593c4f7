"""How an answer was judged."""

from typing import Literal

from checker.records.base import Record

Status = Literal["passed", "wrong", "not_attempted", "error", "needs_review", "fault"]
DONE: tuple[Status, ...] = ("passed", "needs_review")


class Finding(Record):
    code: str
    where: str = ""  # the way into a structure, such as ['recall']
    facts: dict[str, str] = {}  # from the student's own work, or the author's words
    cell: int | None = None


class Verdict(Record):
    status: Status
    credit: float = 0
    finding: Finding | None = None
    cell: int | None = None
    typed_in: bool = False


Grade = dict[str, dict[str, Verdict]]  # by exercise and answer
