"""Which of a teacher's marks applies to an answer, what it comes to, and when it has to be confirmed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from checker.files import fingerprint
from checker.grade.result import AnswerResult, points
from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.rubric import Rubric
from checker.gradebook.tables import Given, Mark, Result, SheetRow
from checker.judge.verdict import AnswerId

ROUNDING = 0.005  # a spreadsheet shows, and saves, a third as 0.33

# What a flag can say. Stored sheets hold these sentences, so they must not change.
ANSWER_CHANGED = "The answer changed after it was marked. Empty this cell to confirm the mark."
POINTS_CHANGED = "max_points changed after this was marked. Correct the points, then empty this cell."
TWO_MARKS = "This answer was given two marks. Correct the points, then empty this cell. The other one is in "


@dataclass(frozen=True)
class AppliedMark:
    """A mark as it applies to an answer now. Without `row`, the answer was never marked."""

    row: Mark | None = None
    points: float | None = None
    comment: str = ""  # what the student reads: the items that apply, and then the teacher's own words
    flag: str = ""  # why the points do not make a final score until the teacher confirms them


def mark_on(answer: Result | SheetRow, history: Sequence[Mark], rubric: Rubric) -> AppliedMark:
    """The latest mark on this very answer. If it has none, the latest on what the student gave instead, flagged."""
    if not history:
        return AppliedMark()
    own = [mark for mark in history if is_about(mark, answer)]
    mark = (own or history)[-1]
    return applied(mark, max_points_of(answer), rubric, has_changed=not own)


def applied(mark: Mark, max_points: float, rubric: Rubric, has_changed: bool = False) -> AppliedMark:
    """What a mark comes to, for an answer that is now worth `max_points`."""
    points = mark.points
    if points is None and mark.items is not None:
        points = rubric.points_for(mark.items, max_points)
    flag = mark.flag
    if points is not None and abs(mark.max_points - max_points) > ROUNDING:
        flag = flag or POINTS_CHANGED
    if points is not None and has_changed:
        flag = flag or ANSWER_CHANGED
    comment = "\n".join(filter(None, [*rubric.words_for(mark.items or ()), mark.comment]))
    if comment and has_changed and not flag:
        comment = f"On an earlier version of this answer: {comment}"
    return AppliedMark(mark, points, comment, flag)


def two_marks_flag(place: str, other_points: float | None, other_comment: str) -> str:
    return f"{TWO_MARKS}{place}: {points(other_points) or 'no points'}. {other_comment}".strip()


def is_about(mark: Mark | SheetRow, answer: Result | SheetRow) -> bool:
    """Whether the student gave the same both times."""
    return mark.fingerprint == answer.fingerprint or mark.work == answer.work


def new_mark(answer: Result | SheetRow, like: Mark | None, **changes: Any) -> Mark:
    """A mark on this answer as it is now. It has the content of `like`, apart from the changes, and no flag."""
    kept = {name: getattr(like, name) for name in ("items", "points", "comment", "is_individual") if like}
    return Mark(**(about(answer) | kept | changes))


def about(answer: Result | SheetRow) -> dict[str, Any]:
    """The columns that say whose answer it is, what they gave, and what it is worth."""
    names = ("student_id", "exercise", "answer", "fingerprint", "work")
    return {name: getattr(answer, name) for name in names} | {"max_points": max_points_of(answer)}


def max_points_of(answer: Result | SheetRow) -> float:
    return answer.verdict.max_score if isinstance(answer, Result) else answer.max_points


def new_result(
    student_id: int, id: AnswerId, verdict: AnswerResult, given: Given, unseen: str = "", code: str = ""
) -> Result:
    """A result with the fingerprints by which marks find it. Stored marks hold those, so the method must never change.

    `unseen` stands for any content that `given` does not show, and `code` for the code of the notebook. An answer
    without any value is known by what the checker said of it.
    """
    shown = (given.text, *given.figures)
    return Result(
        student_id=student_id,
        exercise=id[0],
        answer=id[1],
        status=verdict.status,
        verdict=verdict,
        given=given,
        fingerprint=fingerprint(*shown, unseen or ("" if given.text else verdict.message)),
        work=fingerprint(*shown, code),
    )


def not_graded(student_id: int, asked: AskedAnswer) -> Result:
    """Stands in for the result of an answer that was graded only for other students. It is never stored."""
    verdict = AnswerResult(
        name=asked.name,
        label=asked.label,
        status="not_attempted",
        diagnosis="not_graded",
        message="This exercise has not been graded. If you handed it in, tell your teacher.",
        score=0,
        max_score=asked.points,
        hidden=asked.is_hidden,
    )
    return new_result(student_id, asked.id, verdict, Given())
