"""Runs every check on every notebook of a course."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from checker.author import checks as answer_checks
from checker.author import checks as starter_checks
from checker.author.build import require_sources
from checker.author.checks import (
    hints_are_whole,
    messages_keep_answers_secret,
    mistakes_get_their_messages,
    solution_earns_everything,
    solution_needs_nothing_outside,
    solution_runs_on_second_data,
    solution_runs_without_errors,
)
from checker.author.trial import Trial, starter_notebook
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise
from checker.grade.grader import Grader
from checker.grade.key import key_from
from checker.grade.placeholders import placeholders_in, with_edits
from checker.grade.solution import imported_libraries, observe_solution
from checker.run.isolation import sandbox_if_any
from checker.run.job import Runner
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.run.saved_runs import key_folder
from checker.values.show import plural

# What these find keeps a course from being released.
PROBLEM_CHECKS = (
    solution_runs_without_errors,
    solution_earns_everything,
    solution_runs_on_second_data,
    answer_checks.no_call_only_prints,
    answer_checks.answers_have_their_own_cells,
    starter_checks.starter_has_no_solution,
    starter_checks.starter_has_nothing_for_staff,
    starter_checks.starter_asserts_no_answer,
    starter_checks.starter_earns_nothing,
    mistakes_get_their_messages,
    messages_keep_answers_secret,
)
# Students check their work without the hidden tests and files.
_WITHOUT_HIDDEN_CHECKS = (solution_runs_without_errors, solution_earns_everything)
# What these find is worth knowing, and does no student harm.
NOTE_CHECKS = (
    starter_checks.starter_is_up_to_date,
    starter_checks.starter_passes_no_test,
    answer_checks.assertions_are_split,
    answer_checks.calls_return_something,
    answer_checks.written_out_calls_are_in_the_solution,
    answer_checks.every_key_has_an_effect,
    answer_checks.no_value_is_noise_around_zero,
    hints_are_whole,
)


@dataclass(frozen=True)
class Validation:
    key: Key  # for the course as students get it
    problems: list[str]
    notes: list[str]
    summary: str


def validate_course(course: Course, confined: bool) -> Validation:
    """`confined` says whether the course will be graded in the sandbox. It is tried there, if this machine has one."""
    require_sources(course)
    sandbox = sandbox_if_any([course.root, key_folder()]) if confined else None
    checks = (*PROBLEM_CHECKS, solution_needs_nothing_outside) if confined else PROBLEM_CHECKS
    with Launcher(imported_libraries(course, course.catalogue.notebooks), sandbox) as launcher:
        key, trials = _start_trials(course, partial(run, launcher=launcher))
        problems, notes = _found_by(checks, trials), _found_by(NOTE_CHECKS, trials)
        if course.as_students_get_it() is not course and not problems:
            key, trials = _start_trials(course.as_students_get_it(), partial(run, launcher=launcher))
            problems = [f"Without what is hidden: {text}" for text in _found_by(_WITHOUT_HIDDEN_CHECKS, trials)]
    summary = f"{plural(len(problems), 'problem')}." if problems else _is_valid(course.catalogue.exercises)
    return Validation(key, problems, notes, summary)


def _start_trials(course: Course, runner: Runner) -> tuple[Key, list[Trial]]:
    """The key is made afresh, and never taken from the cache."""
    notebooks = course.catalogue.notebooks
    solutions = {name: observe_solution(course, name, runner, course.supplied) for name in notebooks}
    starters = {name: starter_notebook(course, name) for name in notebooks}
    placeholders = {name: placeholders_in(starters[name], notebooks[name]) for name in notebooks}
    key = key_from(course, solutions, course.supplied)
    layouts = {name: with_edits(layout, starters[name]) for name, layout in key.layouts.items()}
    key = key.model_copy(update={"placeholders": placeholders, "layouts": layouts})
    asked = {name: [exercise for exercise in course.asked[name] if exercise.answers] for name in notebooks}
    return key, [Trial(name, Grader(course, asked[name], key), solutions[name], runner) for name in notebooks]


def _found_by(checks: Sequence[Callable[[Trial], Iterator[str]]], trials: Sequence[Trial]) -> list[str]:
    return [text for trial in trials for check in checks for text in check(trial)]


def _is_valid(exercises: Sequence[Exercise]) -> str:
    answers = [answer for exercise in exercises for answer in exercise.answers]
    mistakes = sum(len(answer.mistakes) for answer in answers if isinstance(answer, ValueAnswer))
    return f"The course is valid: {plural(len(exercises), 'exercise')}, {plural(mistakes, 'known mistake')}."
