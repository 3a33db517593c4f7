"""The course's own solution to a notebook: the reference, followed by each `solution` in the catalogue."""

import importlib.util
import sys
from collections.abc import Iterable
from dataclasses import replace

from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.starters import layout_of, starter_cells
from checker.grade.limits import limits_for_solution, limits_for_students
from checker.grade.plan import make_job, plan_for_solution, plan_for_student
from checker.kernel.observation import Observation
from checker.notebooks.cells import MAY_RAISE, Cell, Files, Notebook, Submission, closing_mark, tag_mark
from checker.notebooks.file_names import modules_among
from checker.notebooks.layout import Layout
from checker.notebooks.locating import locate
from checker.notebooks.names import imports
from checker.run.job import Job, Runner


def solution_of(course: Course, notebook: str) -> Submission:
    """The solution as a notebook that was handed in."""
    parameters = (Cell(number=1, source=course.parameters_cell),) if course.parameters_cell else ()
    reference = course.reference(notebook) or Submission(Notebook(name=notebook, cells=parameters))
    cells = list(reference.notebook.cells)
    for exercise in course.catalogue.notebooks[notebook]:
        if exercise.solution:
            cells.append(Cell(number=cells[-1].number + 1 if cells else 1, source=exercise.solution))
    return replace(reference, notebook=reference.notebook.model_copy(update={"cells": tuple(cells)}))


def marked_solution(course: Course, notebook: str, layout: Layout) -> Submission:
    """The solution with the marks that the starter's cells have, so that every place in it is found for sure."""
    solution = solution_of(course, notebook)
    if not layout.cells:
        return solution
    starter = starter_cells(course, notebook)
    marks = {cell.content.number: cell.content.marks for cell in starter if cell.exercises and cell.content.number}
    exercises = [exercise for exercise in course.catalogue.notebooks[notebook] if exercise.solution]
    for cell, exercise in zip(reversed(solution.notebook.cells), reversed(exercises), strict=False):
        own = (other.content.marks for other in starter if other.content.is_code and exercise.id in other.exercise_ids)
        marks[cell.number] = (*next(own, ()), closing_mark(exercise.id))
    cells = [
        cell.model_copy(update={"marks": (*cell.marks, *marks.get(cell.number, ()))})
        for cell in solution.notebook.cells
    ]
    return replace(solution, notebook=solution.notebook.model_copy(update={"cells": tuple(cells)}))


def observe_solution(
    course: Course, notebook: str, runner: Runner, files: Files, key: Key | None = None
) -> Observation:
    """Runs the solution as any notebook is run. If the catalogue has everything written out, nothing runs.

    With the `key`, it is asked just what a student is asked.
    """
    job = solution_job(course, notebook, files, key)
    answers = [answer for exercise in course.asked[notebook] for answer in exercise.answers]
    if not job.cells and not any(a.needs_solution or a.questions_for_solution for a in answers):
        return Observation()
    return runner(job)


def solution_job(course: Course, notebook: str, files: Files, key: Key | None = None) -> Job:
    layout = key.layouts.get(notebook, Layout()) if key else layout_of(course, notebook)
    solution = marked_solution(course, notebook, layout)
    questions = plan_for_student(course, course.asked[notebook], key) if key else plan_for_solution(course, notebook)
    job = make_job(course, solution, questions, files, locate(solution.notebook, layout))
    tagged = [cell.number for cell in solution.notebook.cells if tag_mark(MAY_RAISE) in cell.marks]
    limits = limits_for_students(course, key, [notebook]) if key else limits_for_solution(course)
    return replace(job, limits=limits, lists_modules=True, may_raise=tuple(tagged))


def imported_libraries(course: Course, notebooks: Iterable[str]) -> tuple[str, ...]:
    """The installed modules that the solutions import, for a kernel to have ready."""
    found = set()
    for notebook in notebooks:
        solution = solution_of(course, notebook)
        files = (*course.supplied.content, *solution.files.content)
        beside_notebook = modules_among(files)
        for cell in solution.notebook.code:
            found |= {module for module in imports(cell.source) if module.partition(".")[0] not in beside_notebook}
    return tuple(sorted(filter(is_library, found)))


def is_library(module: str) -> bool:
    """Whether it is installed, and safe to load before a notebook asks for it."""
    package = module.partition(".")[0]
    if package in ("checker", "google") or package.startswith("_"):
        return False
    return package in sys.modules or importlib.util.find_spec(package) is not None
