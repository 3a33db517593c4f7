"""Compares stored results with the exercises that the course has now, and fills the gaps that --add can leave."""

import math
from collections.abc import Sequence

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.review import ReviewAnswer
from checker.catalogue.shape import Exercise
from checker.grade.result import AnswerResult, ExerciseResult
from checker.output.combining import only_exercises, with_exercises
from checker.output.stored import CourseAnswer, GivenAnswer, RubricItem, StudentRecord

NOT_GRADED = "not_graded"  # the diagnosis of an answer that no command has graded for this student


def course_answers(exercise: Exercise) -> list[CourseAnswer]:
    return [
        CourseAnswer(
            exercise=exercise.id,
            answer=answer.key,
            points=exercise.points_of(answer),
            rubric=answer.rubric,
            items=_rubric_items(answer),
            task=exercise.task,
            is_code=answer.own_cell == "code",
        )
        for answer in exercise.answers
    ]


def _rubric_items(answer: Answer) -> tuple[RubricItem, ...]:
    items = answer.review if isinstance(answer, ReviewAnswer) and isinstance(answer.review, tuple) else ()
    return tuple(RubricItem(say=item.say, points=item.points) for item in items)


def fits(result: ExerciseResult, exercises: Sequence[Exercise]) -> bool:
    """Whether the course still has this exercise, with the same answers and points."""
    same_id = [exercise for exercise in exercises if exercise.id == result.id]
    asked = {answer.answer: answer.points for exercise in same_id for answer in course_answers(exercise)}
    if asked.keys() != {answer.name for answer in result.answers}:
        return False
    return all(math.isclose(answer.max_score, asked[answer.name], abs_tol=1e-4) for answer in result.answers)


def is_gap(result: ExerciseResult) -> bool:
    return any(answer.diagnosis == NOT_GRADED for answer in result.answers)


def graded_only(record: StudentRecord) -> StudentRecord:
    return only_exercises(record, [exercise.id for exercise in record.result.exercises if not is_gap(exercise)])


def completed(record: StudentRecord, exercises: Sequence[Exercise]) -> StudentRecord:
    """The record with exactly these exercises, in their order. One that it lacks scores 0 and says why."""
    results = {result.id: result for result in record.result.exercises}
    given = dict(record.given)
    for exercise in exercises:
        if exercise.id not in results:
            results[exercise.id] = _gap(exercise)
            given[exercise.id] = {answer.key: GivenAnswer.nothing() for answer in exercise.answers}
    return with_exercises(record.model_copy(update={"given": given}), [results[exercise.id] for exercise in exercises])


def _gap(exercise: Exercise) -> ExerciseResult:
    answers = tuple(
        AnswerResult(
            name=answer.key,
            status="not_attempted",
            diagnosis=NOT_GRADED,
            message="This exercise has not been graded. If you handed it in, tell your teacher.",
            score=0,
            max_score=asked.points,
            hidden=answer.hidden,
        )
        for answer, asked in zip(exercise.answers, course_answers(exercise), strict=True)
    )
    return ExerciseResult(
        id=exercise.id,
        title=exercise.title,
        notebook=exercise.notebook,
        status="not_attempted",
        score=0,
        max_score=exercise.max_score,
        answers=answers,
    )
