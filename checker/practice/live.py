"""`check(4)` in a running notebook. It is practice, and gives no marks."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from checker.catalogue.course import Course, find_root, open_course, shipped_root
from checker.errors import Fault, Unusable
from checker.feedback.result import Result
from checker.grading.grader import Grader
from checker.grading.one_student import students_grader
from checker.practice import progress
from checker.practice.help import next_hints
from checker.practice.install import copy_missing
from checker.practice.jupyter import shell, show, starting_folders
from checker.practice.live_cells import LiveCells
from checker.practice.live_observer import LiveObserver
from checker.practice.live_places import LivePlaces, located, with_cells_to_mark
from checker.practice.live_warnings import LiveWarnings
from checker.records.course_layout import CATALOGUE, KEY, REFERENCES
from checker.records.job import Job
from checker.records.observation import Observation
from checker.records.question import Question
from checker.reports.terminal import result_lines
from checker.run.launcher import Launcher
from checker.starters.starter import needs_setup


class Live:
    def __init__(self, folders: Sequence[Path]) -> None:
        """`folders` are where to look for the course."""
        self._folders = folders
        self._home: Path | None = None  # the student's course folder; the shipped course keeps no progress
        self._progress_without_home = progress.Progress()
        self._course: Course | None = None
        self._file_times: dict[Path, int] = {}
        self._graders: dict[tuple[str, ...], Grader] = {}  # by the ids of their exercises
        self._observer = LiveObserver()
        self._warnings = LiveWarnings()
        self._places = LivePlaces()
        self._cells: LiveCells | None = None

    def check(self, ids: Sequence[object], namespace: dict[str, Any]) -> None:
        with _showing_problems():
            course = self._current_course()
            result = self._result(course, tuple(_exercise_id(course, id) for id in ids), namespace)
            if self._home:
                progress.record(self._home, result)
            show([(text.plain, str(text.style)) for text in result_lines(result)])

    def hint(self, id: object) -> None:
        with _showing_problems():
            course = self._current_course()
            [exercise] = course.exercises([_exercise_id(course, id)])
            saved = progress.Progress.load(self._home) if self._home else self._progress_without_home
            show([(hint, "cyan") for hint in next_hints(exercise, saved)])
            if self._home:
                saved.save(self._home)

    def setup(self) -> None:
        with _showing_problems():
            if kept := copy_missing(self._current_course().supplied_paths(), Path.cwd()):
                show([(f"Kept your own {', '.join(kept)}. A check from the top uses the course's.", "yellow")])

    def _current_course(self) -> Course:
        """It is opened again only when one of its files has changed."""
        if self._course is None or self._file_times != _file_times(self._course):
            self._home = find_root(*starting_folders(), *self._folders, Path.cwd())
            self._course = open_course(self._home or shipped_root())
            self._file_times, self._graders = _file_times(self._course), {}
            self._watch_cells(self._course)
        return self._course

    def _watch_cells(self, course: Course) -> None:
        if self._cells:
            self._cells.stop()
        is_needed = shell() and needs_setup(course, course.catalogue.exercises)
        self._cells = LiveCells(course.catalogue, shell()) if is_needed else None
        if self._cells:
            self._cells.watch()

    def _seed(self, course: Course, namespace: dict[str, Any], question: Question) -> None:
        if self._cells:
            self._cells.seeder.begin(course.catalogue.seed if question.seed is None else question.seed, namespace)

    def _result(self, course: Course, ids: tuple[str, ...], namespace: dict[str, Any]) -> Result:
        if ids not in self._graders:
            self._graders[ids] = students_grader(course, course.exercises(ids), None, _run_solution)
        grader = self._graders[ids]
        questions, runs = self._places.questions(grader, self._cells)
        notebook, observation = self._observer.observe(
            namespace, questions, runs, partial(self._seed, course, namespace)
        )
        run = grader.as_run(notebook, self._places.completed(observation, questions, grader), grader.exercises)
        run = replace(run, located=located(notebook, questions, grader))
        result = grader.result(with_cells_to_mark(grader.judge(grader.exercises, run), grader), {})
        return result.model_copy(update={"notes": (*result.notes, *self._warnings.new_ones(grader, run, namespace))})


def _exercise_id(course: Course, given: object) -> str:
    """The id that the student meant. Python reads 1.10 as 1.1."""
    pattern = rf"{re.escape(str(given))}0*" if isinstance(given, float) else re.escape(str(given))
    found = [exercise.id for exercise in course.catalogue.exercises if re.fullmatch(pattern, exercise.id)]
    if len(found) > 1:
        raise Unusable(f'That could be exercise {" or ".join(found)}. Put it in quotes, like "{found[-1]}".')
    return found[0] if found else str(given)


def _run_solution(job: Job) -> Observation:
    from checker.run.runner import run

    # In a thread, because the notebook's own event loop is running in this one.
    with ThreadPoolExecutor(1) as thread, Launcher() as launcher:
        return thread.submit(run, job, launcher).result()


def _file_times(course: Course) -> dict[Path, int]:
    references = (course.root / REFERENCES / notebook for notebook in course.catalogue.notebooks)
    paths = (course.root / CATALOGUE, course.root / KEY, *references, *course.supplied_paths().values())
    return {path: path.stat().st_mtime_ns for path in paths if path.exists()}


@contextlib.contextmanager
def _showing_problems() -> Iterator[None]:
    """An exception would stop "Run all" at a check cell."""
    try:
        yield
    except Unusable as error:
        show([(problem, "red") for problem in error.args])
    except (Fault, OSError) as error:
        show([(f"The checker failed, so there is no verdict. {error}", "magenta")])
