"""Gives each answer its verdict, and adds the causes of those that fail.

An answer's kind judges its value. What holds for every kind is here: an absent name, a placeholder, rules on the code.
"""

import ast
import logging
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.raises import RaisesAnswer
from checker.catalogue.answers.test import UNKNOWN_NAME, TestAnswer
from checker.catalogue.key import Expected, Key
from checker.catalogue.shape import Exercise
from checker.causes.errors import own_line
from checker.causes.find import FurtherRuns, find_causes
from checker.causes.flow import Flow, JudgedAnswer
from checker.causes.rules import FailedAnswer, explain, explain_together
from checker.judge import diagnoses
from checker.judge.code_rules import broken_rule
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.notebook_run import (
    NotebookRun,
    comes_from_placeholder,
    has_unwritten_method,
    is_own_stub,
    is_placeholder_value,
    is_untouched,
    is_unwritten,
    refuses_in_own_words,
)
from checker.judge.verdict import AnswerId, Verdict, Verdicts, fault, not_passed
from checker.kernel.observation import Failure, Reading
from checker.notebooks.leftovers import leftover_lines

_log = logging.getLogger(__name__)

# An answer with one of these has the right value, so "is not right" would mislead.
_ALWAYS_TOLD = (diagnoses.FORBIDDEN, diagnoses.UNUSED, diagnoses.TYPED_IN)
_DELETE_THE_LINE = (
    "That line is left over from the starter, and grading leaves it out. Delete it, and run the cell again."
)


def judge_exercise(exercise: Exercise, key: Mapping[str, Expected], run: NotebookRun) -> dict[str, Verdict]:
    """The verdict on each answer of the exercise, by the answer's key."""
    verdicts = {}
    for answer in exercise.answers:
        try:
            verdicts[answer.key] = _judge_answer(answer, key[answer.key], run)
        except Exception as error:  # a bug of ours costs this verdict, and no points
            verdicts[answer.key] = fault(f"judging it failed with {type(error).__name__}")
    readings = {answer.key: answer.reading_in(run) for answer in exercise.answers}
    explained = explain_together(exercise.answers, verdicts, key, run.observation)
    return {name: replace(verdict, reading=readings[name]) for name, verdict in explained.items()}


def _judge_answer(answer: Answer, expected: Expected, run: NotebookRun) -> Verdict:
    if expected.fault:
        return fault(expected.fault)
    if answer.is_placed:
        run = run.until(run.located.at(answer.exercise).after)
    reading, variable = answer.reading_in(run), answer.variable or answer.label
    if reading is None:
        verdict = _not_passed_at(answer.without_reading(run), _last_setter(variable, run))
    else:
        verdict = replace(answer.judge(reading, expected), cell=reading.cell or _last_setter(variable, run))
        verdict = _if_not_attempted(answer, reading, verdict, run) or verdict

    if verdict.status == "passed" and (answer.uses or answer.avoids):
        cells = run.located.of_answer(answer.exercise, answer.key).cells if answer.own_cell else ()
        if finding := broken_rule(answer.uses, answer.avoids, answer.names, cells, run):
            return _not_passed_at(finding, verdict.cell)
    if verdict.status == "not_attempted" and (finding := _stopped_at_leftover(answer, reading, run)):
        return _not_passed_at(finding, verdict.cell)
    if verdict.finding:
        return explain(verdict, FailedAnswer(answer, expected, reading, verdict.finding, run))
    return verdict


def _if_not_attempted(answer: Answer, reading: Reading, verdict: Verdict, run: NotebookRun) -> Verdict | None:
    """The verdict to give instead, if the reading comes only from a placeholder or from an absent name."""

    def about(name: str, diagnosis: Diagnosis = diagnoses.PLACEHOLDER) -> Verdict:
        return _not_passed_at(Finding(diagnosis, {"variable": name}), _last_setter(name, run))

    if stub := _stub_behind(answer, reading, run):
        return about(stub)
    is_from_kernel = reading is run.observation.readings.get(answer.question.id)
    if verdict.status == "passed" or not is_from_kernel:
        return None
    if reading.failure is None:
        variable, is_value = answer.variable or answer.label, answer.gives_one_value and answer.own_output != "printed"
        return about(variable) if is_value and is_placeholder_value(reading.value, variable, run) else None
    expected_names = answer.names[:1] if verdict.status == "fault" else answer.names
    if reading.failure.missing_name in expected_names and verdict.finding != UNKNOWN_NAME.finding:
        return about(reading.failure.missing_name, diagnoses.NOT_SET)
    if unwritten := [name for name in answer.names if is_unwritten(name, run)]:
        return about(unwritten[0])
    if answer.names and comes_from_placeholder(reading.failure, answer.code, run):
        return about(answer.names[0])
    return None


def _stub_behind(answer: Answer, reading: Reading, run: NotebookRun) -> str | None:
    """The name of a placeholder that must earn nothing, even if it happens to pass a test such as `x is not None`."""
    if isinstance(answer, TestAnswer):
        stubs = [name for name in answer.names if is_own_stub(name, run)]
        if "NotImplementedError" in answer.code:  # to raise it may be the task
            stubs = [name for name in stubs if not refuses_in_own_words(name, run)]
            stubs += [name for name in answer.names if has_unwritten_method(name, answer.code, run)]
        return next(iter(stubs), None)
    # An empty function returns None, and an empty class has no attribute.
    if answer.question.is_variable or reading.value is not None or answer.variable is None:
        return None
    if reading.failure and reading.failure.missing_name:
        return None
    if reading.failure and reading.failure.type == "NotImplementedError":
        # To raise it may be the task, and the starter's stub does that too.
        is_stub = is_unwritten(answer.variable, run) and not reading.failure.message
        is_stub = is_stub or all(is_untouched(name, run) for name in answer.names)
        is_stub = is_stub or any(has_unwritten_method(name, answer.code, run) for name in answer.names)
        return answer.variable if is_stub and isinstance(answer, RaisesAnswer) else None
    return answer.variable if is_unwritten(answer.variable, run) else None


def _stopped_at_leftover(answer: Answer, reading: Reading | None, run: NotebookRun) -> Finding | None:
    """Names the leftover `raise` that kept the answer from a value. Only a live notebook has run such a line."""
    readings = (reading, *reading.parts) if reading else ()
    stops: list[tuple[Failure | None, int | None]] = [(part.failure, None) for part in readings]
    for cell in (cell for name in answer.names for cell in run.setters(name)[-1:]):
        stops.append((run.observation.failures.get(cell.number), cell.number))
    sources = {cell.number: cell.source for cell in run.notebook.code}
    for failure, number in stops:
        if failure is None or failure.type != "NotImplementedError":
            continue
        place = own_line(failure, run) or (run.notebook.place(number, failure.line) if number else None)
        if place and place.line in leftover_lines(sources.get(place.cell, ""), run.is_given):
            return Finding(diagnoses.CELL_FAILED, {"failure": failure}, place=place, advice=_DELETE_THE_LINE)
    return None


def _not_passed_at(finding: Finding, cell: int | None) -> Verdict:
    """A verdict that shows the finding's own cell, or else this one."""
    return replace(not_passed(finding), cell=finding.place.cell if finding.place else cell)


def _last_setter(variable: str, run: NotebookRun) -> int | None:
    cells = run.setters(variable)
    return cells[-1].number if cells else None


# Causes


def judged_answers(exercises: Sequence[Exercise], key: Key, verdicts: Verdicts) -> list[JudgedAnswer]:
    """Each answer that no teacher marks, with its right value and its verdict."""
    return [
        JudgedAnswer(answer, key.answers[exercise.id][answer.key], verdicts[exercise.id][answer.key])
        for exercise in exercises
        for answer in exercise.answers
        if not answer.is_only_read
    ]


def add_causes(
    verdicts: Verdicts,
    answers: Sequence[JudgedAnswer],
    run: NotebookRun,
    is_given: Callable[[ast.stmt], bool],
    mistakes_of_method: Sequence[Finding],
    further: FurtherRuns | None,
) -> Verdicts:
    """Adds to these verdicts the causes that can be found. `answers` also holds those that they may come from."""
    visible = [judged for judged in answers if not judged.answer.hidden]
    shown = {judged.id for judged in visible if judged.answer.exercise in verdicts}
    if not any(judged.fails and judged.id in shown for judged in visible):
        return verdicts
    try:
        return updated(verdicts, find_causes(visible, shown, Flow(run, is_given), mistakes_of_method, further))
    except Exception as error:  # a bug of ours costs the causes, and no verdict
        # The error's message stays out, since it might quote a right value.
        raised_in = traceback.extract_tb(error.__traceback__)[-1]
        _log.error("Looking for causes failed with %s in %s.", type(error).__name__, raised_in.name)
        return verdicts


def without_explanations(verdicts: Verdicts) -> Verdicts:
    """For `explain: false`: of a wrong value, it is only said that it is not right."""

    def bare(verdict: Verdict) -> Verdict:
        if verdict.status != "wrong" or verdict.finding is None or verdict.finding.diagnosis in _ALWAYS_TOLD:
            return verdict
        return replace(verdict, finding=Finding(diagnoses.NOT_RIGHT))

    return {id: {key: bare(verdict) for key, verdict in by_key.items()} for id, by_key in verdicts.items()}


def updated(verdicts: Verdicts, changes: Mapping[AnswerId, Verdict]) -> Verdicts:
    """A copy of the verdicts with some of them replaced."""
    return {
        id: {key: changes.get((id, key), verdict) for key, verdict in by_key.items()} for id, by_key in verdicts.items()
    }
