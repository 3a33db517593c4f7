"""Gets the key: from a release's exercises.key, or by running the course's solution as any notebook is run."""

import base64
import re
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.key import Expected, Key
from checker.catalogue.load import clash
from checker.catalogue.shape import Exercise, by_notebook
from checker.catalogue.starters import layout_of
from checker.causes.method import telling_uses
from checker.errors import Unusable
from checker.grade.leeway import with_leeway
from checker.grade.limits import how_much_slower
from checker.grade.solution import imported_libraries, is_library, observe_solution, solution_of
from checker.kernel.observation import Observation
from checker.notebooks.cells import Files
from checker.notebooks.file_names import CATALOGUE, KEY
from checker.notebooks.names import positional_names
from checker.run.job import Runner
from checker.run.saved_runs import CachedRunner, key_folder
from checker.values import is_a, is_missing

# Code that names one of these may give another value each time.
_CHANCE = re.compile(r"rand|sample|shuffle|permut|choice|train_test_split|uuid|secrets|\.(now|today|time)\(", re.I)
RUNS_AGAINST_CHANCE = 4  # one throw of a die comes out the same again too often


@dataclass(frozen=True)
class KeyOptions:
    """How to run the solution, if the key has to be made."""

    # A key for the sandbox is made in it. A course that cannot work there is then a fault, not a class of zeros.
    confined: bool = False
    rerun: bool = False  # ignore the cache
    is_for_marks: bool = False  # take more time to be sure that the solution always gives the same values
    threads: Executor | None = None  # to repeat the solution several times at once, if the runner can do that


def obtain_key(course: Course, exercises: Sequence[Exercise], runner: Runner, options: KeyOptions) -> Key:
    """The key for the notebooks of these exercises: from a release's file, else from the cache, else by running."""
    if course.is_release:
        key = read_released_key(course)
        if any(answer.key not in key.answers.get(e.id, {}) for e in exercises for answer in e.answers):
            raise Unusable(f"{course.root / KEY} was made for another {CATALOGUE}. Download the course again.")
        return key
    cached = CachedRunner(runner, key_folder(), options.confined, options.rerun, keeps_failures=False)
    notebooks, files = by_notebook(exercises), course.supplied
    solutions = {name: observe_solution(course, name, cached, files) for name in notebooks}
    key = key_from(course, solutions, files)
    for notebook in notebooks:
        runners = [replace(cached, repetition=n + 1) for n in range(_repetitions(course, notebook, key, options))]
        observe = partial(observe_solution, course, notebook, files=files, key=key)
        for again in options.threads.map(observe, runners) if options.threads else map(observe, runners):
            key = _after_second_run(key, course.asked[notebook], again)
    return with_leeway(key, course, solutions, replace(cached, keeps_failures=True))


def key_from(course: Course, solutions: Mapping[str, Observation], files: Files) -> Key:
    """Makes the key from a run of the solution on these files, for each notebook."""
    answers = {}
    modules = list(imported_libraries(course, solutions))
    for notebook, solution in solutions.items():
        exercises = course.asked[notebook]
        _refuse_clashes(course, exercises, solution)
        # Libraries load parts of themselves on first use, which would otherwise happen in every kernel.
        modules += filter(is_library, solution.modules)
        for exercise in exercises:
            answers[exercise.id] = {answer.key: _expected(answer, solution, notebook) for answer in exercise.answers}
    layouts = {notebook: layout for notebook in solutions if (layout := layout_of(course, notebook)).cells}
    slower_by = {name: how_much_slower(run.longest_step_seconds, run.seconds) for name, run in solutions.items()}
    imports = tuple(dict.fromkeys(modules))
    uses = {name: tuple(sorted({use.kind for use in telling_uses(run.model_uses)})) for name, run in solutions.items()}
    return Key(
        answers=answers, imports=imports, data=files.digest, layouts=layouts, slower_by=slower_by, model_uses=uses
    )


def _expected(answer: Answer, solution: Observation, notebook: str) -> Expected:
    if answer.needs_solution and solution.failures:  # any value after a failed cell may be wrong
        cell, failure = next(iter(solution.failures.items()))
        cause = failure.type or failure.cause  # students read this, so the error's message stays out
        if any(incident.kind == "network_refused" for incident in solution.all_incidents):
            cause = "it needs the network, and grading has none"
        return Expected(fault=f"the course's own solution to {notebook} fails in its cell {cell} ({cause})")
    return answer.expected(solution)


def _refuse_clashes(course: Course, exercises: Sequence[Exercise], solution: Observation) -> None:
    """Refuses two exercises that ask for a variable which the solution sets twice: only its last value counts."""
    problems = []
    for name in filter(lambda name: _is_set_twice(name, solution), solution.history):
        askers = [e for e in exercises if any(a.question.id == name and a.needs_solution for a in e.answers)]
        if len(askers) > 1:
            line = course.line_of(askers[1])
            problems.append(f"{course.root / CATALOGUE}:{line}: {clash(name, askers[0], askers[1])}")
    if problems:
        raise Unusable(*problems)


def _is_set_twice(name: str, solution: Observation) -> bool:
    values = [reading.value for reading in solution.history[name]]
    return len({repr(value) for value in values if not is_missing(value) and not is_a(value, "placeholder")}) > 1


# Values that come out otherwise each time


def _repetitions(course: Course, notebook: str, key: Key, options: KeyOptions) -> int:
    """How often to run the solution again, to find a value that comes out otherwise each time."""
    exercises = course.asked[notebook]
    if not any(a.needs_second_run and not key.answers[e.id][a.key].fault for e in exercises for a in e.answers):
        return 0
    uses_chance = any(_CHANCE.search(cell.source) for cell in solution_of(course, notebook).notebook.code)
    uses_chance = uses_chance and any(a.needs_solution for e in exercises for a in e.answers)
    if options.is_for_marks:
        return RUNS_AGAINST_CHANCE if uses_chance else 1
    return 1 if uses_chance else 0


def _after_second_run(key: Key, exercises: Sequence[Exercise], again: Observation) -> Key:
    """The key, with a fault for each answer that the solution did not give again."""
    answers = {id: dict(expected) for id, expected in key.answers.items()}
    for exercise in exercises:
        for answer in exercise.answers:
            expected = answers[exercise.id][answer.key]
            if not expected.fault:
                reading = again.readings.get(answer.question.id)
                answers[exercise.id][answer.key] = answer.after_second_run(expected, reading)
    return key.model_copy(update={"answers": answers})


# exercises.key, the key in a release. It is compressed and not encrypted, so a student can decode it.


def read_released_key(course: Course) -> Key:
    """Opens the key of a release, whichever format it was written in."""
    if course.catalogue.server:
        raise Unusable(f"{course.root} is a release without a key: a server checks it. Use the instructor's folder.")
    path = course.root / KEY
    header, _, body = path.read_bytes().partition(b"\n")
    try:
        key = Key.model_validate_json(zlib.decompress(base64.b64decode(body)))
    except (ValueError, zlib.error):
        key = None
    if key is None or header.strip() != _header(key):
        raise Unusable(f"{path} is damaged, or needs a newer check. Download the course again, or upgrade.")
    return _from_format_1(key, course) if key.format == 1 else key


def encode_key(key: Key) -> bytes:
    """The content of exercises.key: a line with the format, and the key as compressed JSON."""
    return _header(key) + b"\n" + base64.encodebytes(zlib.compress(key.model_dump_json().encode()))


def _header(key: Key) -> bytes:
    return f"check-key {key.format}".encode()


def _from_format_1(key: Key, course: Course) -> Key:
    """Notes how the values of such a key were made: a call got copies of its positional arguments only."""
    questions = (answer.question for exercise in course.catalogue.exercises for answer in exercise.answers)
    copied = {question.id: positional_names(question.code) for question in questions}
    return key.model_copy(update={"copied_arguments": copied})
