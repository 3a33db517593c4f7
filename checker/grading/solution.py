"""The course's own solution to a notebook: the reference, followed by each `solution` in the catalogue."""

import importlib.util
import sys
from collections.abc import Iterable
from dataclasses import replace

from checker.catalogue.course import Course
from checker.grading.plan import make_job, plan_for_solution
from checker.records.job import Runner
from checker.records.notebook import Cell, Files, Notebook, Submission
from checker.records.observation import Observation
from checker.syntax.names import imports


def solution_of(course: Course, notebook: str) -> Submission:
    reference = course.reference(notebook) or Submission(Notebook(name=notebook, cells=()))
    cells = list(reference.notebook.cells)
    for exercise in course.catalogue.notebooks[notebook]:
        if exercise.solution:
            cells.append(Cell(number=cells[-1].number + 1 if cells else 1, source=exercise.solution))
    return replace(reference, notebook=reference.notebook.model_copy(update={"cells": tuple(cells)}))


def observe_solution(course: Course, notebook: str, runner: Runner, course_files: Files) -> Observation:
    """Run the solution as any notebook is run. If the catalogue has everything written out, nothing runs."""
    solution = solution_of(course, notebook)
    answers = [answer for exercise in course.catalogue.notebooks[notebook] for answer in exercise.answers]
    if not solution.notebook.code and not any(a.needs_solution or a.questions_for_solution for a in answers):
        return Observation()
    job = make_job(course, solution, plan_for_solution(course.catalogue, notebook), course_files)
    return runner(replace(job, lists_modules=True))


def imported_libraries(course: Course, notebooks: Iterable[str]) -> tuple[str, ...]:
    """The installed modules that the solutions import, for a kernel to have ready."""
    found = set()
    for notebook in notebooks:
        solution = solution_of(course, notebook)
        files = (*course.supplied.content, *solution.files.content)
        beside_notebook = {name.split("/")[0].removesuffix(".py") for name in files}
        for cell in solution.notebook.code:
            found |= {module for module in imports(cell.source) if module.partition(".")[0] not in beside_notebook}
    return tuple(sorted(filter(is_library, found)))


def is_library(module: str) -> bool:
    """Whether it is installed, and safe to load before a notebook asks for it."""
    package = module.partition(".")[0]
    if package in ("checker", "google") or package.startswith("_"):
        return False
    return package in sys.modules or importlib.util.find_spec(package) is not None
