"""Puts a teacher's marks into a student's result."""

from collections.abc import Mapping

from checker.grade.result import AnswerResult, points, total, worst
from checker.marking.entries import Decision
from checker.marking.marks import AnswerId, Mark
from checker.output.stored import Lateness, StudentRecord
from checker.output.student_result import StudentResult


def with_marks(record: StudentRecord, marks: Mapping[AnswerId, Mark]) -> StudentResult:
    """The student's result, with each mark in place of the automatic score and the totals added up again."""
    result = record.result
    exercises = []
    for exercise in result.exercises:
        answers = []
        for answer in exercise.answers:
            mark = marks.get(AnswerId(result.student, exercise.id, answer.name))
            answers.append(_marked(answer, mark, record.given[exercise.id][answer.name].digest) if mark else answer)
        totals = {"answers": tuple(answers), "status": worst(answers), "score": total(answers)}
        exercises.append(exercise.model_copy(update=totals))
    score = total(exercises)
    status = "graded" if result.status == "fault" and score is not None else result.status
    return result.model_copy(update={"exercises": tuple(exercises), "score": score, "status": status})


def with_total(result: StudentResult, record: StudentRecord, decision: Decision) -> StudentResult:
    """After the penalty for lateness and the teacher's adjustment."""
    if result.score is None:
        return result
    penalty, adjustment = penalty_and_adjustment(result.score, record, decision)
    changes = {"penalty": penalty, "adjustment": adjustment, "adjustment_reason": decision.reason or None}
    return result.model_copy(update=changes | {"score": result.score - penalty + adjustment})


def penalty_and_adjustment(score: float, record: StudentRecord, decision: Decision) -> tuple[float, float]:
    """Neither takes the score below 0."""
    lateness = record.lateness or Lateness()
    penalty = max(0, min(lateness.share * record.result.max_score, score - lateness.floor))
    return penalty, max(decision.adjustment, penalty - score)


def _marked(answer: AnswerResult, mark: Mark, digest: str) -> AnswerResult:
    if mark.points is None:
        return answer.model_copy(update={"comment": mark.comment if mark.digest in (None, digest) else None})
    score = min(mark.points, answer.max_score)  # the answer may be worth less than when it was marked
    return answer.model_copy(
        update={
            "score": score,
            "status": "passed" if score >= answer.max_score - 1e-4 else "wrong",
            "diagnosis": "marked",
            "message": f"Marked by hand: {answer.called}, {points(score)} of {points(answer.max_score)}.",
            "comment": mark.comment or None,
            "stale_mark": bool(mark.flag_for(digest)),
        }
    )
