"""Finds right answers that were typed in, by running the notebook again on the course's second data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.key import Expected, Key
from checker.catalogue.shape import Exercise
from checker.grade.plan import make_job, plan_for_student
from checker.judge import diagnoses
from checker.judge.compare import difference
from checker.judge.finding import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.numbers import Options
from checker.judge.verdict import Verdict, Verdicts
from checker.kernel.observation import Observation
from checker.notebooks.cells import Files, Submission
from checker.notebooks.names import settings
from checker.run.job import Runner


def mark_typed_in(
    course: Course,
    second_key: Key,
    exercises: Sequence[Exercise],
    verdicts: Verdicts,
    submission: Submission,
    run: NotebookRun,
    runner: Runner,
) -> Verdicts:
    """The verdicts, with `typed_in` set on each answer that stays the same where the solution's changes."""
    suspects = [_with_suspects_only(e, verdicts[e.id], second_key.answers[e.id], run) for e in exercises]
    suspects = [exercise for exercise in suspects if exercise.answers]
    if not suspects or course.second_supplied is None:
        return verdicts
    questions = plan_for_student(course, suspects, second_key)
    renewed = _with_second_data(submission, course.second_supplied)
    again = runner(make_job(course, renewed, questions, course.second_supplied, run.located))
    marked = {id: dict(by_answer) for id, by_answer in verdicts.items()}
    for exercise in suspects:
        for answer in exercise.answers:
            if _stayed_the_same(answer, run, again):
                verdict = verdicts[exercise.id][answer.key]
                marked[exercise.id][answer.key] = _as_typed_in(verdict, course.catalogue.typed_in_credit)
    return marked


def _with_suspects_only(
    exercise: Exercise, verdicts: Mapping[str, Verdict], second: Mapping[str, Expected], run: NotebookRun
) -> Exercise:
    """A suspect is an answer that passed, and that would not pass on the second data if it stayed as it is."""

    def ought_to_change(answer: Answer) -> bool:
        if verdicts[answer.key].status != "passed" or not answer.needs_solution or second[answer.key].fault:
            return False
        return answer.judge(run.observation.readings[answer.question.id], second[answer.key]).status != "passed"

    return exercise.model_copy(update={"answers": tuple(filter(ought_to_change, exercise.answers))})


def _with_second_data(submission: Submission, second: Files) -> Submission:
    """The student's own copy of a data file changes too, or an honest notebook would look typed in."""
    by_name = {PurePosixPath(path).name: data for path, data in second.content.items() if path.startswith("data/")}
    files = {path: by_name.get(PurePosixPath(path).name, data) for path, data in submission.files.content.items()}
    return replace(submission, files=Files(files))


def _stayed_the_same(answer: Answer, run: NotebookRun, again: Observation) -> bool:
    before, after = run.observation.readings[answer.question.id], again.readings.get(answer.question.id)
    if after is None or after.failure or difference(after.value, before.value, Options()):
        return False
    if (after.output, after.parts) != (before.output, before.parts) or _has_new_failure(answer, run, again):
        return False
    # A value that stayed because its computation failed this time proves nothing.
    return not any(_newly_fails_before_setting(name, run, again) for name in answer.names)


def _has_new_failure(answer: Answer, run: NotebookRun, again: Observation) -> bool:
    cells = run.located.of_answer(answer.exercise, answer.key).cells if answer.own_cell else ()
    return any(cell in again.failures and cell not in run.observation.failures for cell in cells)


def _newly_fails_before_setting(name: str, run: NotebookRun, again: Observation) -> bool:
    for cell in run.setters(name):
        failure = None if cell.number in run.observation.failures else again.failures.get(cell.number)
        if failure and (failure.line or 0) <= settings(cell.source)[name].line:
            return True
    return False


def _as_typed_in(verdict: Verdict, credit: float) -> Verdict:
    if credit == 1:
        return replace(verdict, typed_in=True)
    return replace(verdict, typed_in=True, credit=credit, status="wrong", finding=Finding(diagnoses.TYPED_IN))
