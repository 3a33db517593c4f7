"""Checks on what students are handed."""

import re
from collections.abc import Iterator

from checker.answers.value import ValueAnswer
from checker.authoring.build import is_stale
from checker.authoring.validation.leaks import gives_away
from checker.authoring.validation.trial import Trial
from checker.records.course_layout import STARTERS
from checker.records.verdict import DONE
from checker.syntax import markers
from checker.syntax.names import mentions

_ASSERTION = re.compile(r"^[ \t]*assert.*", re.MULTILINE)


def starter_has_no_solution(trial: Trial) -> Iterator[str]:
    if any(markers.has_solution(cell.source) for cell in trial.starter.cells):
        yield f"{STARTERS}/{trial.notebook} still has a solution region. Run `check build --force`."


def starter_asserts_no_answer(trial: Trial) -> Iterator[str]:
    assertions = [line for cell in trial.starter.code for line in _ASSERTION.findall(cell.source)]
    for exercise, answer, expected in trial.answers():
        about_it = [line for line in assertions if mentions(line, answer.code)]
        if isinstance(answer, ValueAnswer) and any(gives_away(a, expected.value, answer, exercise) for a in about_it):
            yield trial.about(exercise, f"an assert in the starter shows the answer to {answer.label}. Remove it.")


def starter_earns_nothing(trial: Trial) -> Iterator[str]:
    for exercise, answer, _ in trial.answers():
        verdict = trial.graded_starter.verdicts[exercise.id][answer.key]
        if verdict.status in DONE or verdict.credit * exercise.points > 0:
            yield trial.about(exercise, f"the starter already earns {answer.label}. Give it a placeholder.")


def starter_is_up_to_date(trial: Trial) -> Iterator[str]:
    if is_stale(trial.course, trial.notebook):
        yield f"{STARTERS}/{trial.notebook} is missing or out of date. Run `check build`."
