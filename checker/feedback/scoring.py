"""Turns verdicts into points and messages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from checker.answers.base import Answer
from checker.catalogue.shape import Exercise
from checker.feedback import words
from checker.feedback.result import AnswerResult, Cause, ExerciseResult, Result, total, worst
from checker.records.verdict import Verdict, Verdicts


def score(exercises: Sequence[Exercise], verdicts: Verdicts) -> Result:
    results = tuple(_score_exercise(exercise, verdicts[exercise.id]) for exercise in exercises)
    return Result(score=total(results), max_score=sum(exercise.max_score for exercise in exercises), exercises=results)


def _score_exercise(exercise: Exercise, verdicts: Mapping[str, Verdict]) -> ExerciseResult:
    verdicts = _all_or_nothing(verdicts) if exercise.all_or_nothing else verdicts
    answers = tuple(_score_answer(a, verdicts[a.key], exercise.points_of(a)) for a in exercise.answers)
    return ExerciseResult(
        id=exercise.id,
        title=exercise.title,
        notebook=exercise.notebook,
        status=worst(answers),
        score=total(answers),
        max_score=exercise.max_score,
        answers=answers,
    )


def _all_or_nothing(verdicts: Mapping[str, Verdict]) -> Mapping[str, Verdict]:
    if not any(verdict.status in ("wrong", "error", "not_attempted") for verdict in verdicts.values()):
        return verdicts
    return {key: replace(verdict, credit=0) for key, verdict in verdicts.items()}


def _score_answer(answer: Answer, verdict: Verdict, points: float) -> AnswerResult:
    own_words = answer.passed_message() if verdict.status == "passed" else None
    return AnswerResult(
        name=answer.key,
        label=answer.label if answer.label != answer.key else None,
        status=verdict.status,
        diagnosis=verdict.finding.diagnosis.code if verdict.finding else None,
        message=own_words or words.message(answer.label, verdict),
        score=None if verdict.status == "fault" else points * verdict.credit,
        max_score=points,
        cell=verdict.cell,
        cause=_cause_of(verdict),
        follows_from=str(verdict.follows.facts["answer"]) if verdict.follows else None,
        hidden=answer.visible() is None,
        typed_in=verdict.typed_in,
    )


def _cause_of(verdict: Verdict) -> Cause | None:
    place = verdict.cause.place if verdict.cause else None
    return (
        Cause(cell=place.cell or None, line=place.line, kind=verdict.cause.diagnosis.code)
        if verdict.cause and place
        else None
    )
