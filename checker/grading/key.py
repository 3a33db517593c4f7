"""Gets the key: the values that the course's solution gives when it is run as any notebook is."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from checker.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.exercise_checks import clash
from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Unusable
from checker.grading.cache import cached, key_folder
from checker.grading.released_key import read_released_key
from checker.grading.solution import imported_libraries, is_library, observe_solution
from checker.records.course_layout import CATALOGUE
from checker.records.job import Runner
from checker.records.key import Expected, Key
from checker.records.notebook import Files
from checker.records.observation import Observation
from checker.values import is_a, is_missing


def obtain_key(
    course: Course, exercises: Sequence[Exercise], runner: Runner, confined: bool = False, files: Files | None = None
) -> Key:
    """The key for the notebooks of these exercises: from a release's file, else from the cache, else by running.

    A key for the sandbox is made in the sandbox. A course that cannot work there is then a fault, and not a class
    full of zeros. `files` stands in for the course's files.
    """
    if course.is_release:
        return read_released_key(course, exercises)
    runner = cached(runner, key_folder(), str(confined), keep_failed=False)
    return make_key(course, by_notebook(exercises), runner, files or course.supplied)


def libraries(course: Course, notebooks: Iterable[str]) -> tuple[str, ...]:
    """The modules for kernels to have ready before there is a key."""
    return read_released_key(course, ()).imports if course.is_release else imported_libraries(course, notebooks)


def make_key(course: Course, notebooks: Collection[str], runner: Runner, files: Files) -> Key:
    return key_from(course, {name: observe_solution(course, name, runner, files) for name in notebooks}, files)


def key_from(course: Course, solutions: Mapping[str, Observation], files: Files) -> Key:
    """`solutions` holds the run of the solution on these files, for each notebook."""
    answers = {}
    modules = list(imported_libraries(course, solutions))
    for notebook, solution in solutions.items():
        exercises = course.catalogue.notebooks[notebook]
        _refuse_clashes(course, exercises, solution)
        # Libraries load parts of themselves on first use, which would otherwise happen in every kernel.
        modules += filter(is_library, solution.modules)
        for exercise in exercises:
            answers[exercise.id] = {answer.key: _expected(answer, solution, notebook) for answer in exercise.answers}
    return Key(answers=answers, imports=tuple(dict.fromkeys(modules)), data=files.digest)


def _expected(answer: Answer, solution: Observation, notebook: str) -> Expected:
    if answer.needs_solution and solution.failures:  # any value after a failed cell may be wrong
        cell, failure = next(iter(solution.failures.items()))
        cause = failure.type or failure.cause  # students read this, so the error's message stays out
        return Expected(fault=f"the course's own solution to {notebook} fails in its cell {cell} ({cause})")
    return answer.expected(solution)


def _refuse_clashes(course: Course, exercises: Sequence[Exercise], solution: Observation) -> None:
    """Two exercises must not ask for a variable that the solution sets twice, since only its last value counts."""
    problems = []
    for name in filter(lambda name: _is_set_twice(name, solution), solution.history):
        askers = [e for e in exercises if any(a.code == name and a.needs_solution for a in e.answers)]
        if len(askers) > 1:
            line = course.line_of(askers[1])
            problems.append(f"{course.root / CATALOGUE}:{line}: {clash(name, askers[0], askers[1])}")
    if problems:
        raise Unusable(*problems)


def _is_set_twice(name: str, solution: Observation) -> bool:
    values = [reading.value for reading in solution.history[name]]
    return len({repr(value) for value in values if not is_missing(value) and not is_a(value, "placeholder")}) > 1
