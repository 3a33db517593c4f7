"""Checks on what students are handed."""

import re
from collections.abc import Iterator, Sequence

from checker.answers.base import Answer
from checker.answers.marked_cell import MarkedCellAnswer
from checker.answers.test import HIDDEN, TestAnswer
from checker.answers.value import ValueAnswer
from checker.authoring.build import is_stale
from checker.authoring.validation.leaks import gives_away
from checker.authoring.validation.trial import Trial
from checker.catalogue.shape import Exercise
from checker.records.course_layout import STARTERS
from checker.records.verdict import DONE
from checker.starters.starter import StarterCell, starter_cells
from checker.syntax import markers, staff_lines
from checker.syntax.names import mentions

_ASSERTION = re.compile(r"^[ \t]*assert.*", re.MULTILINE)
_MIN_SECRET_CHARACTERS = 12


def starter_has_no_solution(trial: Trial) -> Iterator[str]:
    if any(markers.has_solution(cell.source) for cell in trial.starter.cells):
        yield f"{STARTERS}/{trial.notebook} still has a solution region. Run `check build --force`."


def starter_has_nothing_for_staff(trial: Trial) -> Iterator[str]:
    """By its markers, or by its text, which shows in a starter that someone has taken the markers out of."""
    secrets = dict(_secret_texts(trial))
    for cell in trial.starter.cells:
        text = _squeezed(cell.source)
        copied = (what for secret, what in secrets.items() if secret in text)
        if what := next(staff_lines.signs_of_staff_lines(cell.source), None) or next(copied, None):
            advice = "Take it out, or run `check build --force`."
            yield f"{STARTERS}/{trial.notebook} has {what} in its cell {cell.number}. {advice}"


def _secret_texts(trial: Trial) -> Iterator[tuple[str, str]]:
    """What `check build` would hand out as well is no secret."""
    cells = starter_cells(trial.course, trial.notebook)
    handed_out = _squeezed("".join(cell.part.source for cell in cells))
    for texts, what in ((_solutions_in(cells), "a solution"), (_hidden_assertions(trial), "a hidden test")):
        for text in map(_squeezed, texts):
            if len(text) >= _MIN_SECRET_CHARACTERS and text not in handed_out:
                yield text, what


def _solutions_in(cells: Sequence[StarterCell]) -> Iterator[str]:
    for cell in cells:
        if markers.has_solution(cell.solution):
            yield from (region.text for region in markers.regions(cell.solution) if region.is_solution)


def _hidden_assertions(trial: Trial) -> Iterator[str]:
    for _, answer, _ in trial.answers():
        if isinstance(answer, TestAnswer):
            hidden = str(answer.test) if answer.hidden else staff_lines.within(HIDDEN, str(answer.test))
            yield from (line for line in hidden.split("\n") if "assert" in line)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def starter_asserts_no_answer(trial: Trial) -> Iterator[str]:
    assertions = [line for cell in trial.starter.code for line in _ASSERTION.findall(cell.source)]
    for exercise, answer, expected in trial.answers():
        about_it = [line for line in assertions if answer.code and mentions(line, answer.code)]
        if isinstance(answer, ValueAnswer) and any(gives_away(a, expected.value, answer, exercise) for a in about_it):
            yield trial.about(exercise, f"an assert in the starter shows the answer to {answer.label}. Remove it.")


def starter_earns_nothing(trial: Trial) -> Iterator[str]:
    for exercise, answer in _earned_by_starter(trial):
        if not _may_be_free(trial, exercise, answer):
            yield trial.about(exercise, f"the starter already earns {answer.label}. Give it a placeholder.")


def starter_passes_no_test(trial: Trial) -> Iterator[str]:
    for exercise, answer in _earned_by_starter(trial):
        if _may_be_free(trial, exercise, answer) and exercise.points_of(answer):
            yield trial.about(exercise, f"the starter already passes {answer.label}, so everyone gets its points.")


def _earned_by_starter(trial: Trial) -> Iterator[tuple[Exercise, Answer]]:
    for exercise, answer, _ in trial.answers():
        verdict = trial.graded_starter.verdicts[exercise.id][answer.key]
        is_always_read = isinstance(answer, MarkedCellAnswer) and answer.cell == "notebook"
        if (verdict.status in DONE or verdict.credit * exercise.points_of(answer) > 0) and not is_always_read:
            yield exercise, answer


def _may_be_free(trial: Trial, exercise: Exercise, answer: Answer) -> bool:
    """A test may check what was given, or that something was left alone. But an unmarked solution passes them all."""
    has_markers = any(markers.has_solution(cell.source) for cell in trial.solution.notebook.cells)
    verdicts = trial.graded_starter.verdicts[exercise.id].values()
    is_a_test_or_unscored = isinstance(answer, TestAnswer) or not exercise.points_of(answer)
    return is_a_test_or_unscored and (has_markers or any(verdict.status not in DONE for verdict in verdicts))


def starter_is_up_to_date(trial: Trial) -> Iterator[str]:
    if is_stale(trial.course, trial.notebook):
        yield f"{STARTERS}/{trial.notebook} is missing or out of date. Run `check build`."
