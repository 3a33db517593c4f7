"""The right values: what the references give when they go through the same runner as any notebook."""

import ast
import base64
import importlib.util
import sys
import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from checker.catalogue.course import Course
from checker.catalogue.load import clash
from checker.catalogue.shape import Answer, Exercise, by_notebook, in_asking_order
from checker.errors import Unusable
from checker.grading.cache import Runner, cached, key_folder
from checker.records.course_layout import CATALOGUE, KEY
from checker.records.key import Expected, Key, Mistaken
from checker.records.notebook import Cell, Files, Notebook, Submission
from checker.records.run import Observation, Reading
from checker.syntax.names import imports
from checker.values import is_a, is_missing, leaves
from checker.values.capture import capture
from checker.values.show import describe

_HEADER = b"check-key 1\n"


def obtain_key(
    course: Course, exercises: Sequence[Exercise], runner: Runner, confined: bool = False, supplied: Files | None = None
) -> Key:
    """For the notebooks of these exercises: from a release's file, else from the cache, else by running.

    A key for the sandbox is made in the sandbox. A course that cannot work there is then our fault, not zeros.
    """
    if course.is_release:
        return _read_key(course, exercises)
    runner = cached(runner, key_folder(), str(confined), keep_failed=False)
    return make_key(course, by_notebook(exercises), runner, supplied or course.supplied)


def make_key(course: Course, notebooks: Collection[str], runner: Runner, supplied: Files) -> Key:
    answers = {}
    modules = list(libraries(course, notebooks))
    for notebook in notebooks:
        exercises = course.catalogue.notebooks[notebook]
        observation = observe_solution(course, notebook, runner, supplied)
        _refuse_clashes(course, exercises, observation)
        # Libraries load parts of themselves on first use, which would otherwise happen in every kernel.
        modules += [module for module in observation.modules if _is_installed(module)]
        for exercise in exercises:
            answers[exercise.id] = {a.name: _expected(a, observation, notebook) for a in exercise.answers}
    return Key(answers=answers, imports=tuple(dict.fromkeys(modules)), data=supplied.digest)


def observe_solution(course: Course, notebook: str, runner: Runner, supplied: Files | None = None) -> Observation:
    solution, asked = solution_of(course, notebook), _questions(course.catalogue.notebooks[notebook])
    if not asked and not solution.notebook.code:
        return Observation()
    return runner(replace(course.job(solution, asked, supplied or course.supplied), lists_modules=True))


def solution_of(course: Course, notebook: str) -> Submission:
    """The reference notebook, if there is one, followed by each `solution` of the catalogue."""
    reference = course.reference(notebook) or Submission(Notebook(name=notebook, cells=()))
    cells = list(reference.notebook.cells)
    for exercise in course.catalogue.notebooks[notebook]:
        if exercise.solution:
            cells.append(Cell(number=cells[-1].number + 1 if cells else 1, source=exercise.solution))
    return replace(reference, notebook=reference.notebook.model_copy(update={"cells": tuple(cells)}))


def libraries(course: Course, notebooks: Iterable[str]) -> tuple[str, ...]:
    """The installed modules that the references import, for a kernel to have ready."""
    if course.is_release:
        return _read_key(course, ()).imports
    found = set()
    for notebook in notebooks:
        solution = solution_of(course, notebook)
        local = {name.split("/")[0].removesuffix(".py") for name in (*course.supplied.content, *solution.files.content)}
        for module in (module for cell in solution.notebook.code for module in imports(cell.source)):
            if module.partition(".")[0] not in local and _is_installed(module):
                found.add(module)
    return tuple(sorted(found))


def _is_installed(module: str) -> bool:
    package = module.partition(".")[0]
    if package in ("checker", "google") or package.startswith("_"):
        return False
    return package in sys.modules or importlib.util.find_spec(package) is not None


def _questions(exercises: Sequence[Exercise]) -> list[str]:
    answers = in_asking_order(exercises)
    wrong = [answer.code_of(mistake) for answer in answers for mistake in answer.mistakes]
    return [answer.name for answer in answers if answer.needs_reference] + [c for c in wrong if not _literal(c)]


def _literal(code: str) -> Reading | None:
    try:
        return Reading(value=capture(ast.literal_eval(code)))
    except (ValueError, TypeError):
        return None


def read_mistake(code: str, observation: Observation) -> Reading | None:
    return _literal(code) or observation.readings.get(code)


def _expected(answer: Answer, observation: Observation, notebook: str) -> Expected:
    mistakes = tuple(
        Mistaken(value=reading.value, say=mistake.say, credit=mistake.credit)
        for mistake in answer.mistakes
        if (reading := read_mistake(answer.code_of(mistake), observation)) and not reading.failure
    )
    if not answer.needs_reference:
        return Expected(value=answer.expected, mistakes=mistakes)
    reading = observation.readings.get(answer.name)
    # Students read these reasons, so they quote nothing from the reference.
    if observation.failures:  # any value after a failed cell may be wrong
        cell, failure = next(iter(observation.failures.items()))
        cause = failure.type or failure.cause
        return Expected(fault=f"the course's own solution to {notebook} fails in its cell {cell} ({cause})")
    if reading is None or reading.failure:
        return Expected(fault="the course's own solution gives no value for it")
    for leaf in leaves(reading.value):
        if is_a(leaf, "placeholder", "too_large", "function", "opaque"):
            return Expected(fault=f"in the course's own solution it is {describe(leaf)}, which cannot be compared")
        if answer.choices and not answer.choice(leaf):
            return Expected(fault="the course's own solution is not among the choices")
    return Expected(value=reading.value, mistakes=mistakes)


def _refuse_clashes(course: Course, exercises: Sequence[Exercise], observation: Observation) -> None:
    """Two exercises ask for a variable that the reference sets twice: only its last value could count."""
    problems = []
    for name, versions in observation.history.items():
        askers = [e for e in exercises if any(a.name == name and a.needs_reference for a in e.answers)]
        values = {repr(v.value) for v in versions if not is_missing(v.value) and not is_a(v.value, "placeholder")}
        if len(askers) > 1 and len(values) > 1:
            line = course.line_of(askers[1])
            problems.append(f"{course.root / CATALOGUE}:{line}: {clash(name, askers[0], askers[1])}")
    if problems:
        raise Unusable(*problems)


def seal(key: Key) -> bytes:
    """Unreadable at a glance, and no more than that."""
    return _HEADER + base64.encodebytes(zlib.compress(key.model_dump_json().encode()))


def _read_key(course: Course, exercises: Sequence[Exercise]) -> Key:
    path = course.root / KEY
    header, _, body = path.read_bytes().partition(b"\n")
    try:
        key = Key.model_validate_json(zlib.decompress(base64.b64decode(body)))
    except (ValueError, zlib.error):
        key = None
    if key is None or header.strip() != _HEADER.strip():
        raise Unusable(f"{path} is damaged, or needs a newer check. Download the course again, or upgrade.")
    if any(answer.name not in key.answers.get(e.id, {}) for e in exercises for answer in e.answers):
        raise Unusable(f"{path} was made for another {CATALOGUE}. Download the course again.")
    return key
