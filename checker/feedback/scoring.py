"""Turns verdicts into points and messages."""

from collections.abc import Mapping, Sequence

from checker.answers.base import Answer
from checker.catalogue.shape import Exercise
from checker.feedback import words
from checker.feedback.result import AnswerResult, ExerciseResult, Result, total, worst
from checker.records.verdict import Verdict, Verdicts


def score(exercises: Sequence[Exercise], verdicts: Verdicts) -> Result:
    results = tuple(_score_exercise(exercise, verdicts[exercise.id]) for exercise in exercises)
    return Result(score=total(results), max_score=sum(exercise.points for exercise in exercises), exercises=results)


def _score_exercise(exercise: Exercise, verdicts: Mapping[str, Verdict]) -> ExerciseResult:
    points = exercise.points / len(exercise.answers)
    answers = tuple(_score_answer(answer, verdicts[answer.key], points) for answer in exercise.answers)
    return ExerciseResult(
        id=exercise.id,
        title=exercise.title,
        notebook=exercise.notebook,
        status=worst(answers),
        score=total(answers),
        max_score=exercise.points,
        answers=answers,
    )


def _score_answer(answer: Answer, verdict: Verdict, points: float) -> AnswerResult:
    return AnswerResult(
        name=answer.key,
        status=verdict.status,
        diagnosis=verdict.finding.diagnosis.code if verdict.finding else None,
        message=words.message(answer.label, verdict),
        score=None if verdict.status == "fault" else points * verdict.credit,
        max_score=points,
        cell=verdict.cell,
        hidden=answer.hidden,
        typed_in=verdict.typed_in,
    )
