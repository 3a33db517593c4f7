"""Checks on the course's own solution."""

from collections.abc import Iterator
from dataclasses import replace

from checker.answers.base import Answer
from checker.answers.test import TestAnswer
from checker.authoring.validation.trial import Trial
from checker.explain.errors import about_failed_cell
from checker.feedback import words
from checker.judge.notebook_run import NotebookRun
from checker.records import diagnoses
from checker.records.cell_marks import exercise_tag
from checker.records.course_layout import CATALOGUE, REFERENCES
from checker.records.key import Expected
from checker.records.observation import Reading
from checker.records.verdict import DONE, Verdict

_ABSENT = (diagnoses.NOT_SET, diagnoses.MISSPELT, diagnoses.NOT_REACHED, diagnoses.NOT_WRITTEN, diagnoses.NO_CELL)
_HOW_TO_PLACE = " Does its cell display or print anything? If so, give that cell the tag {}."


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
        advice = _HOW_TO_PLACE.format(exercise_tag(answer.exercise)) if answer.own_cell and first is None else ""
        return f"{answer.label} cannot be checked: {expected.fault}{cause}.{advice}"
    is_absent = verdict.finding is not None and verdict.finding.diagnosis in _ABSENT
    may_be_absent = not trial.solution.notebook.code if answer.question.kind == "test" else answer.is_written_out
    if verdict.status in DONE or (is_absent and may_be_absent):
        return None
    if _differs_between_runs(trial, answer):
        return f"{answer.label} differs between two runs. It needs a seed, in the reference and in the task."
    if isinstance(answer, TestAnswer) and verdict.reading and verdict.status == "wrong":
        return (
            f"the reference does not pass {answer.label}, at its line {answer.failing_line(verdict.reading, expected)}."
        )
    return f"the reference does not earn {answer.label}. {words.message(answer.label, verdict)}"


def _differs_between_runs(trial: Trial, answer: Answer) -> bool:
    second_run = trial.graded_solution.runs.get(trial.notebook)
    if second_run is None or not answer.needs_solution or answer.question.kind == "inputs":
        return False
    first = trial.first_observation.readings.get(answer.question.id)
    second = second_run.observation.readings.get(answer.question.id)
    return first is not None and second is not None and _content(first) != _content(second)


def _content(reading: Reading) -> str:
    return repr((reading.value, reading.output, list(map(_content, reading.parts))))
