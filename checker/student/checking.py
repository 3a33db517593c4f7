"""Checks the work of the student at this machine, for `check exercise`, `check all`, `check watch` and pytest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Unusable
from checker.grade.courses_solution import CoursesSolution
from checker.grade.grader import Grader, HandedIn, with_causes, with_warnings
from checker.grade.key import KeyOptions, obtain_key
from checker.grade.result import CheckResult
from checker.grade.starters import with_placeholders
from checker.notebooks.cells import Submission
from checker.notebooks.file_names import STARTERS
from checker.notebooks.folders import on_disk, submission_at
from checker.notebooks.handin import hand_in, pair
from checker.run.job import Runner
from checker.run.launcher import Launcher, require_sandbox
from checker.run.runner import run
from checker.run.saved_runs import CachedRunner, key_folder
from checker.student.progress import record

STUDENT_STEPS = (with_causes, with_warnings)
_WAYS_OUT = "Use WSL 2 on Windows, or CI. If you trust the notebook, leave out --sandbox."


def check_and_record(
    launcher: Launcher, course: Course, ids: Sequence[str], work: Path | None, confined: bool, link: str | None = None
) -> CheckResult:
    """Checks the notebook or folder `work`, and saves the student's progress."""
    exercises = course.exercises(ids)
    if confined and not course.catalogue.server:  # which confines every notebook
        launcher = Launcher(sandbox=require_sandbox([course.root, key_folder()], _WAYS_OUT))
    with launcher:
        result = check_work(course, exercises, work, partial(run, launcher=launcher), confined, link)
    record(course.root, result)
    return result


def check_work(
    course: Course,
    exercises: Sequence[Exercise],
    path: Path | None,
    runner: Runner,
    confined: bool = False,
    link: str | None = None,
) -> CheckResult:
    """Grades the notebook or folder at `path` as a student's own check does, and saves no progress.

    If the course has a server, that does the grading. `link` is the student's personal link to it.
    """
    work = find_work(course, exercises, path)
    if server := course.catalogue.server:
        from checker.student.client import connect  # its libraries are slow to load
        from checker.student.on_server import check_on_server

        return check_on_server(connect(server, link), course, exercises, work, path)
    if link:
        raise Unusable("This course is checked on your own computer. Leave out --link.")
    notebooks = [each.notebook for each in work.values() if isinstance(each, Submission)]
    if (variants := course.catalogue.variants) and (number := variants.named_by(notebooks)):
        course = course.as_variant(number)
    return students_grader(course, exercises, path, runner, confined).grade(work, runner, STUDENT_STEPS).result


def students_grader(
    course: Course, exercises: Sequence[Exercise], path: Path | None, runner: Runner, confined: bool = False
) -> Grader:
    """A grader for the work at `path`. `runner` runs the solution, if the key has to be made."""
    has_hidden = any(answer.visible() is not answer for exercise in exercises for answer in exercise.answers)
    course = course if has_hidden else course.as_students_get_it()
    key = obtain_key(course, exercises, runner, KeyOptions(confined))
    starters = course.root / STARTERS
    in_starters = path is None or path.resolve().is_relative_to(starters) or starters.is_relative_to(path.resolve())
    key = with_placeholders(key, course, student_works_in_starters=in_starters)
    return with_own_solution(Grader(course, exercises, key), runner, confined)


def with_own_solution(grader: Grader, runner: Runner, confined: bool = False) -> Grader:
    """A grader that compares wrong answers with the course's solution, which `runner` traces if it has to."""
    cached = CachedRunner(runner, key_folder(), confined, keeps_failures=False)
    return replace(grader, right_solutions=[CoursesSolution(grader.course, grader.key, cached)])


def find_work(course: Course, exercises: Sequence[Exercise], path: Path | None) -> HandedIn:
    """The student's notebooks: the file or folder at `path`, or else those in the course's exercises folder."""
    wanted = list(by_notebook(exercises))
    if path is None:
        return {notebook: _in_starter(course, notebook) for notebook in wanted}
    if path.is_dir():
        found = hand_in([on_disk(path.resolve(), course.private)], course.expected_notebooks).notebooks
        if not found:
            raise Unusable(f"There is no notebook in {path}.")
        if not any(isinstance(work, Submission) for work in found.values()):
            raise Unusable(*dict.fromkeys(map(str, found.values())))
        return found
    submission = submission_at(path, course.private)
    fitting = pair(course.expected_notebooks, {path.name: submission.notebook})
    return dict.fromkeys([notebook for notebook in wanted if notebook in fitting] or wanted, submission)


def _in_starter(course: Course, notebook: str) -> Submission:
    starter = course.starter(notebook)
    if not starter.exists():
        raise Unusable(f"There is no {starter}. Give --notebook FILE, or write it with `check build`.")
    return submission_at(starter, course.private)


def checked_files(course: Course, result: CheckResult, work: Path | None) -> dict[str, Path]:
    """The file that stood for each of the course's notebooks."""
    if work is None or not work.is_dir():
        return {name: work or course.starter(name) for name in course.catalogue.notebooks}
    found = {entry.notebook: entry.file for entry in result.notebooks}
    return {name: work / found.get(name, name) for name in course.catalogue.notebooks}
