"""The verdict on each answer of an exercise: it is judged, placeholders are set apart, and causes are looked for."""

from collections.abc import Mapping
from dataclasses import replace

from checker.catalogue.answers.base import Answer
from checker.catalogue.key import Expected
from checker.catalogue.shape import Exercise
from checker.causes.case import Case
from checker.causes.rules import explain, explain_together
from checker.judge import diagnoses
from checker.judge.code_rules import broken_rule
from checker.judge.finding import Diagnosis, Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.placeholders import comes_from_placeholder, is_own_stub, is_placeholder_value, is_unwritten
from checker.judge.verdict import Verdict, fault, not_passed
from checker.kernel.observation import Failure, Reading


def judge_exercise(exercise: Exercise, key: Mapping[str, Expected], run: NotebookRun) -> dict[str, Verdict]:
    verdicts = {}
    for answer in exercise.answers:
        try:
            verdicts[answer.key] = _explained_verdict(answer, key[answer.key], run)
        except Exception as error:  # a bug of ours costs this verdict, and no points
            verdicts[answer.key] = fault(f"judging it failed with {type(error).__name__}")
    readings = {answer.key: answer.reading_in(run) for answer in exercise.answers}
    explained = explain_together(exercise.answers, verdicts, key, run.observation)
    return {name: replace(verdict, reading=readings[name]) for name, verdict in explained.items()}


def _explained_verdict(answer: Answer, expected: Expected, run: NotebookRun) -> Verdict:
    if expected.fault:
        return fault(expected.fault)
    run = run.until(run.located.at(answer.exercise).after) if answer.is_placed else run
    verdict = _verdict(answer, expected, run)
    if verdict.status == "passed" and (answer.uses or answer.avoids):
        return _with_rules_on_code(verdict, answer, run)
    return explain(verdict, Case(answer, expected, verdict.finding, run)) if verdict.finding else verdict


def _verdict(answer: Answer, expected: Expected, run: NotebookRun) -> Verdict:
    variable = answer.variable or answer.label
    reading = answer.reading_in(run)
    if reading is None:
        finding = answer.without_reading(run)
        return replace(not_passed(finding), cell=finding.place.cell if finding.place else _last_setter(variable, run))
    verdict = replace(answer.judge(reading, expected), cell=reading.cell or _last_setter(variable, run))
    if stub := _stub_behind(answer, reading, run):
        return _not_attempted(diagnoses.PLACEHOLDER, stub, run)
    is_from_kernel = reading is run.observation.readings.get(answer.question.id)
    if verdict.status == "passed" or not is_from_kernel:
        return verdict
    return _if_unfinished(answer, reading, run) or verdict


def _if_unfinished(answer: Answer, reading: Reading, run: NotebookRun) -> Verdict | None:
    variable = answer.variable or answer.label
    if reading.failure:
        return _lacking_name(answer, reading.failure, run)
    if answer.question.kind in ("value", "shown") and is_placeholder_value(reading.value, variable, run):
        return _not_attempted(diagnoses.PLACEHOLDER, variable, run)
    return None


def _with_rules_on_code(verdict: Verdict, answer: Answer, run: NotebookRun) -> Verdict:
    cells = run.located.of_answer(answer.exercise, answer.key).cells if answer.own_cell else ()
    finding = broken_rule(answer.uses, answer.avoids, answer.names, cells, run)
    if finding is None:
        return verdict
    return replace(not_passed(finding), cell=finding.place.cell if finding.place else verdict.cell)


def _stub_behind(answer: Answer, reading: Reading, run: NotebookRun) -> str | None:
    """A placeholder earns nothing, even if it happens to pass a test such as `x is not None`."""
    if answer.question.kind == "test":
        return next((name for name in answer.names if is_own_stub(name, run)), None)
    return answer.variable if _comes_from_empty_definition(answer, reading, run) else None


def _comes_from_empty_definition(answer: Answer, reading: Reading, run: NotebookRun) -> bool:
    """An empty function returns None, and an empty class has no attribute. Neither earns anything, right or not."""
    if answer.question.is_variable or reading.value is not None or answer.variable is None:
        return False
    if reading.failure and (reading.failure.missing_name or reading.failure.type == "NotImplementedError"):
        return False
    return is_unwritten(answer.variable, run)


def _lacking_name(answer: Answer, failure: Failure, run: NotebookRun) -> Verdict | None:
    """The verdict on a call that failed only because one of its names is absent or unfinished."""
    names = answer.names
    if failure.missing_name in names:
        return _not_attempted(diagnoses.NOT_SET, failure.missing_name, run)
    unwritten = [name for name in names if is_unwritten(name, run)]
    if unwritten or (names and comes_from_placeholder(failure, answer.code, run)):
        return _not_attempted(diagnoses.PLACEHOLDER, (unwritten or names)[0], run)
    return None


def _not_attempted(diagnosis: Diagnosis, variable: str, run: NotebookRun) -> Verdict:
    return replace(not_passed(Finding(diagnosis, {"variable": variable})), cell=_last_setter(variable, run))


def _last_setter(variable: str, run: NotebookRun) -> int | None:
    cells = run.setters(variable)
    return cells[-1].number if cells else None
