"""How one answer was judged."""

from dataclasses import dataclass
from typing import Literal

from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.kernel.observation import Reading

Status = Literal["passed", "wrong", "not_attempted", "error", "needs_review", "fault"]
DONE: tuple[Status, ...] = ("passed", "needs_review")  # nothing is left for the student to do


@dataclass(frozen=True)
class Verdict:
    """The status of one answer, what it earns, and why."""

    status: Status
    credit: float = 0  # the share of its points that the answer earns
    finding: Finding | None = None
    cell: int | None = None  # the cell to show beside the message
    typed_in: bool = False
    reading: Reading | None = None  # what the student gave
    remark: str | None = None  # a sentence to add to the message
    cause: Finding | None = None  # from the table of causes: where in the code it comes from
    follows: Finding | None = None  # if an earlier answer explains it; its `answer` is the key of that one


PASSED = Verdict("passed", credit=1)
AnswerId = tuple[str, str]  # the exercise's id and the answer's key
Verdicts = dict[str, dict[str, Verdict]]  # by the exercise's id and the answer's key


def not_passed(finding: Finding, credit: float = 0) -> Verdict:
    return Verdict(finding.diagnosis.status, credit, finding)


def fault(reason: str) -> Verdict:
    """The verdict for when the checker or the course has failed. It has no score, not a score of zero."""
    return not_passed(Finding(diagnoses.FAULT, {"reason": reason.rstrip(".")}))
