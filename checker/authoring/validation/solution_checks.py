"""Checks on the course's own solution."""

from collections.abc import Iterator
from dataclasses import replace

from checker.answers.base import Answer
from checker.authoring.validation.trial import Trial
from checker.explain.errors import about_failed_cell
from checker.feedback import words
from checker.judge.notebook_run import NotebookRun
from checker.records import diagnoses
from checker.records.course_layout import CATALOGUE, REFERENCES
from checker.records.key import Expected
from checker.records.verdict import DONE, Verdict

_ABSENT = (diagnoses.NOT_SET, diagnoses.MISSPELT, diagnoses.NOT_REACHED)


def solution_runs_without_errors(trial: Trial) -> Iterator[str]:
    yield from _failed_cells(trial, trial.first_run, "")


def solution_runs_on_second_data(trial: Trial) -> Iterator[str]:
    if not trial.first_observation.failures and trial.run_on_second_data:
        yield from _failed_cells(trial, trial.run_on_second_data, "With second_data, ")


def _failed_cells(trial: Trial, run: NotebookRun, prefix: str) -> Iterator[str]:
    exercise_with_solution = {exercise.solution: exercise for exercise in trial.exercises}
    for cell in run.notebook.code:
        failure = run.observation.failures.get(cell.number)
        if failure is None:
            continue
        finding, file = about_failed_cell(cell, run), f"{REFERENCES}/{trial.notebook}"
        if exercise := exercise_with_solution.get(cell.source):
            place = f"the solution of exercise {exercise.id}, line {failure.line or 1}"
            finding, file = replace(finding, place=None).with_facts(place=place), CATALOGUE
        yield f"{file}: {prefix}{words.sentence(finding)}"


def solution_needs_nothing_outside(trial: Trial) -> Iterator[str]:
    """The sandbox has no network, and no file that is not the course's. This shows even where it cannot be tried."""
    for incident in dict.fromkeys(trial.first_observation.all_incidents):
        if incident.kind in ("network_used", "network_refused"):
            advice = "Put the file in the data folder, and list its address under `urls`."
            yield f"The solution to {trial.notebook} reads {incident.subject}, but grading has no network. {advice}"
        elif incident.kind == "outside_file_read":
            advice = "Put the file in the data folder."
            yield f"The solution to {trial.notebook} reads {incident.subject}, which grading cannot see. {advice}"


def solution_earns_everything(trial: Trial) -> Iterator[str]:
    """On a second run, which takes the same values twice."""
    if trial.first_observation.failures:
        return
    for exercise, answer, expected in trial.answers():
        verdict = trial.graded_solution.verdicts[exercise.id][answer.key]
        if problem := _why_not_earned(trial, answer, expected, verdict):
            yield trial.about(exercise, problem)


def _why_not_earned(trial: Trial, answer: Answer, expected: Expected, verdict: Verdict) -> str | None:
    first = trial.first_observation.readings.get(answer.question.id)
    if expected.fault:
        cause = f" ({first.failure.type}: {first.failure.message})" if first and first.failure else ""
        return f"{answer.label} cannot be checked: {expected.fault}{cause}."
    is_absent = verdict.finding is not None and verdict.finding.diagnosis in _ABSENT
    if verdict.status in DONE or (is_absent and answer.is_written_out):
        return None
    if _differs_between_runs(trial, answer):
        return f"{answer.label} differs between two runs. It needs a seed, in the reference and in the task."
    return f"the reference does not earn {answer.label}. {words.message(answer.label, verdict)}"


def _differs_between_runs(trial: Trial, answer: Answer) -> bool:
    second_run = trial.graded_solution.runs.get(trial.notebook)
    if second_run is None or not answer.needs_solution:
        return False
    first = trial.first_observation.readings.get(answer.question.id)
    second = second_run.observation.readings.get(answer.question.id)
    return first is not None and second is not None and repr(first.value) != repr(second.value)
