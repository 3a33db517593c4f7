"""Finds right answers that were typed in, by running the notebook again on the course's second data."""

from dataclasses import replace
from pathlib import PurePosixPath

from checker.catalogue.answers.base import Answer
from checker.catalogue.key import Key
from checker.grade.grader import JudgedFile
from checker.grade.plan import make_job, plan_for_student
from checker.grade.verdicts import updated
from checker.judge import diagnoses
from checker.judge.compare import difference
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.numbers import Options
from checker.judge.verdict import Verdict
from checker.kernel.observation import Observation
from checker.notebooks.cells import Files, Submission
from checker.notebooks.names import settings


def with_typed_in(second_key: Key, file: JudgedFile) -> JudgedFile:
    """The step that sets `typed_in` on each right answer that stays the same where the solution's changes.

    `second_key` is the key that was made on the second data.
    """
    course, run = file.grader.course, file.run

    def ought_to_change(answer: Answer) -> bool:
        verdict, second = file.verdicts[answer.exercise][answer.key], second_key.answers[answer.exercise][answer.key]
        if verdict.status != "passed" or not answer.needs_solution or second.fault:
            return False
        return answer.judge(run.observation.readings[answer.question.id], second).status != "passed"

    cut = (e.model_copy(update={"answers": tuple(filter(ought_to_change, e.answers))}) for e in file.exercises)
    exercises = [exercise for exercise in cut if exercise.answers]
    if not exercises or course.second_supplied is None:
        return file
    questions = plan_for_student(course, exercises, second_key)
    submission = _with_second_data(file.submission, course.second_supplied)
    job = make_job(course, submission, questions, course.second_supplied, run.located)
    again = file.runner(replace(job, opening=file.job.opening))
    typed_in = {
        (exercise.id, answer.key): _as_typed_in(
            file.verdicts[exercise.id][answer.key], course.catalogue.typed_in_credit
        )
        for exercise in exercises
        for answer in exercise.answers
        if _stayed_the_same(answer, run, again)
    }
    return replace(file, verdicts=updated(file.verdicts, typed_in))


def _with_second_data(submission: Submission, second: Files) -> Submission:
    """Changes the student's own copy of a data file too, or an honest notebook would look typed in."""
    by_name = {PurePosixPath(path).name: data for path, data in second.content.items() if path.startswith("data/")}
    files = {path: by_name.get(PurePosixPath(path).name, data) for path, data in submission.files.content.items()}
    return replace(submission, files=Files(files))


def _stayed_the_same(answer: Answer, run: NotebookRun, again: Observation) -> bool:
    before, after = run.observation.readings[answer.question.id], again.readings.get(answer.question.id)
    if after is None or after.failure or difference(after.value, before.value, Options()):
        return False
    if (after.output, after.parts) != (before.output, before.parts):
        return False
    # A value that stayed because its computation failed this time proves nothing.
    new_failures = {cell: failure for cell, failure in again.failures.items() if cell not in run.observation.failures}
    if answer.own_cell and new_failures.keys() & run.located.of_answer(answer.exercise, answer.key).cells:
        return False
    for name in answer.names:
        for cell in run.setters(name):
            failure = new_failures.get(cell.number)
            if failure and (failure.line or 0) <= settings(cell.source)[name].line:
                return False
    return True


def _as_typed_in(verdict: Verdict, credit: float) -> Verdict:
    if credit == 1:
        return replace(verdict, typed_in=True)
    return replace(verdict, typed_in=True, credit=credit, status="wrong", finding=Finding(diagnoses.TYPED_IN))
