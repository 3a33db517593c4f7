"""`check(4)` in a running notebook. It is practice, and gives no marks.

Hints in a live notebook, where "Run All" runs a hint's cell without anyone asking for more.
"""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from checker.catalogue.course import Course, open_course, shipped_root
from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Fault, Unusable
from checker.grade.grader import Grader
from checker.grade.result import Result
from checker.grade.terminal import result_lines
from checker.judge import diagnoses
from checker.judge.notebook_run import NotebookRun
from checker.kernel.observation import Observation
from checker.kernel.question import Question
from checker.notebooks.check_cells import as_argument
from checker.notebooks.course_folder import CATALOGUE, KEY, REFERENCES
from checker.run.job import Job, Runner
from checker.run.launcher import Launcher
from checker.student import progress
from checker.student.checking import students_grader
from checker.student.hints import hints_so_far, next_hints
from checker.student.install import copy_missing
from checker.student.live.course import brought, home_of
from checker.student.live.grading import LiveEncoding, LiveWarnings, differs_from_grading
from checker.student.live.history import History, LiveCells, needs_watching
from checker.student.live.jupyter import notebook_file, shell, show, show_markdown, starting_folders
from checker.student.live.observer import LiveObserver
from checker.student.live.places import LivePlaces, located, with_cells_to_mark
from checker.student.live.state import as_submission, with_kernel_state
from checker.student.progress import Progress


class LiveHints:
    """Each cell that asks is worth one hint, and so is running such a cell twice in a row."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._asking: dict[str, dict[int, int]] = defaultdict(dict)  # by exercise: each cell's latest count

    def paragraphs(self, exercise: Exercise, progress: Progress) -> list[str]:
        if not self._history.runs:
            return next_hints(exercise, progress)
        run, asking = self._history.runs[-1], self._asking[exercise.id]
        is_repeated = asking.get(run.cell, -1) >= run.count - 1
        asking[run.cell] = run.count
        wants_more = is_repeated or progress.hints.get(exercise.id, 0) < len(asking)
        shown = next_hints(exercise, progress) if wants_more else hints_so_far(exercise, progress)
        has_more = progress.hints.get(exercise.id, 0) < len(exercise.hints)
        return [*shown, "Run this cell again for the next hint."] if has_more and not wants_more else shown


# The findings that leave open where the mistake is.
_OPEN = ("value", "test_failed", "missing_rows", "extra_rows", "missing_items", "extra_items", "missing_value", "kind")
_NOTHING_FOUND = "the search found no small slip in exercise {}. Read the task again, and test your steps one by one."
_NO_COURSE = (
    "There is no course in this folder or above, so `check` uses the one that comes with it, {title!r}. "
    "If this notebook is from your teacher, run its first cell, or open it from the course's folder."
)
_OTHER_COURSE = (
    "This notebook belongs to the course {named!r}, but `check` uses {title!r}, in whose folder it lies. "
    "If those are two courses, move the notebook to its own."
)


class Live:
    def __init__(self, folders: Sequence[Path]) -> None:
        """`folders` are where to look for the course."""
        self._folders = folders
        self._brought: list[Path] = []  # the folder of a course that came from a zip
        self._home: Path | None = None  # the student's course folder; the shipped course keeps no progress
        self._title: str | None = None  # of the course, if the notebook has named it
        self._progress_without_home = progress.Progress()
        self._course: Course | None = None
        self._file_times: dict[Path, int] = {}
        self._graders: dict[tuple[str, ...], Grader] = {}  # by the ids of their exercises
        self._history = History(shell())
        self._observer = LiveObserver(self._history)
        self._places = LivePlaces(self._history)
        self._hints = LiveHints(self._history)
        self._warnings = LiveWarnings()
        self._cells: LiveCells | None = None
        self._encoding = LiveEncoding(shell()) if differs_from_grading() else None

    def check(self, ids: Sequence[object], namespace: dict[str, Any]) -> None:
        with _showing_problems():
            result = self._result(self._grader(ids, namespace), namespace)
            if self._home:
                progress.record(self._home, _without_unrun(result))
            _show_result(result)

    def why(self, ids: Sequence[object], namespace: dict[str, Any]) -> None:
        with _showing_problems():
            grader = self._grader(ids, namespace)
            work = as_submission(self._history, grader.course)
            if not work.notebook.cells:
                raise Unusable("check.why works in a notebook. In a terminal, `check exercise` does the same.")
            with _scratch_runner() as runner:
                result = grader.grade(dict.fromkeys(by_notebook(grader.exercises), work), runner).result
            if (left := _unexplained(result)) and grader.course.catalogue.explain:
                result = result.model_copy(update={"notes": (*result.notes, _NOTHING_FOUND.format(" or ".join(left)))})
            _show_result(result)

    def hint(self, id: object) -> None:
        with _showing_problems():
            course = self._current_course()
            self._history.refresh()
            [exercise] = course.exercises([_exercise_id(course, id)])
            saved = progress.Progress.load(self._home) if self._home else self._progress_without_home
            show_markdown(self._hints.paragraphs(exercise, saved))
            if self._home:
                saved.save(self._home)

    def setup(self, title: str | None, source: str | None) -> None:
        with _showing_problems():
            if title is not None:
                self._title, self._course = title, None
            if title is not None and source is not None:
                self._brought = [brought(title, source, self._usual_folders())]
            if kept := copy_missing(self._current_course().supplied_paths(), Path.cwd()):
                show([(f"Kept your own {', '.join(kept)}. A check from the top uses the course's.", "yellow")])

    def _current_course(self) -> Course:
        """It is opened again only when one of its files has changed."""
        if self._course is None or self._file_times != _file_times(self._course):
            self._home = home_of(self._title, [*self._brought, *self._usual_folders()])
            self._course = open_course(self._home or shipped_root())
            self._say_if_in_doubt(self._course.catalogue.title)
            if self._encoding:
                self._encoding.apply_to(self._course)
            self._file_times, self._graders = _file_times(self._course), {}
            self._watch_cells(self._course)
        return self._course

    def _say_if_in_doubt(self, title: str) -> None:
        if self._home is None and self._title is None:
            show([(_NO_COURSE.format(title=title), "yellow")])
        elif self._title not in (None, title):
            show([(_OTHER_COURSE.format(named=self._title, title=title), "yellow")])

    def _usual_folders(self) -> list[Path]:
        return [*starting_folders(), *self._folders, Path.cwd()]

    def _watch_cells(self, course: Course) -> None:
        if self._cells:
            self._cells.stop()
        is_needed = shell() and needs_watching(course.catalogue)
        self._cells = LiveCells(course.catalogue, shell()) if is_needed else None
        if self._cells:
            self._cells.watch()

    def _seed(self, course: Course, namespace: dict[str, Any], question: Question) -> None:
        if self._cells:
            self._cells.seeder.begin(course.catalogue.seed if question.seed is None else question.seed, namespace)

    def _grader(self, given_ids: Sequence[object], namespace: dict[str, Any]) -> Grader:
        course = self._current_course()
        self._history.refresh()
        ids = tuple(_exercise_id(course, id) for id in given_ids) or _notebooks_here(course, namespace)
        if ids not in self._graders:
            with _scratch_runner() as runner:
                self._graders[ids] = students_grader(course, course.exercises(ids), None, runner)
        return self._graders[ids]

    def _result(self, grader: Grader, namespace: dict[str, Any]) -> Result:
        sources = grader.sources_of(grader.exercises, NotebookRun(self._history.as_notebook(), Observation()))
        sources = [e for e in sources if all(answer.name_is_code for answer in e.answers)]
        questions, runs = self._places.questions(grader, sources, self._cells)
        seed = partial(self._seed, grader.course, namespace)
        notebook, observation = self._observer.observe(namespace, questions, runs, seed)
        run = grader.as_run(notebook, self._places.completed(observation, sources, grader), grader.exercises)
        run = replace(run, located=located(notebook, questions, grader))
        judged = [*grader.exercises, *sources]
        verdicts = with_kernel_state(grader.judge(judged, run), judged, run, self._history)
        verdicts = grader.explained(grader.exercises, sources, verdicts, run, None)
        result = grader.result(with_cells_to_mark(verdicts, grader), {})
        advice = _advice(result) if self._history.runs and grader.course.catalogue.explain else []
        if self._encoding and any(
            answer.status in ("wrong", "error") for e in result.exercises for answer in e.answers
        ):
            advice = [*self._encoding.notes(self._history)] or advice
        notes = (*result.notes, *self._warnings.new_ones(grader, run, namespace), *advice)
        return result.model_copy(update={"notes": notes})


def _show_result(result: Result) -> None:
    show([(text.plain, str(text.style)) for text in result_lines(result)])


def _notebooks_here(course: Course, namespace: dict[str, Any]) -> tuple[str, ...]:
    """Those of the course's notebooks that this kernel is for: by its file's name, or by the names that it has."""
    notebooks, file = course.catalogue.notebooks, notebook_file()
    if file and file.name in notebooks:
        return (file.name,)
    askers = Counter(name for exercises in notebooks.values() for name in {n for e in exercises for n in e.variables})
    present = {name for name, count in askers.items() if count == 1 and name in namespace}
    return tuple(name for name, exercises in notebooks.items() if any(present & set(e.variables) for e in exercises))


def _without_unrun(result: Result) -> Result:
    """An exercise whose cells have not run in this kernel keeps the state that it had."""
    unrun = (diagnoses.NOT_SET_YET.code, diagnoses.NOT_RUN_YET.code)
    exercises = (e for e in result.exercises if not any(answer.diagnosis in unrun for answer in e.answers))
    return result.model_copy(update={"exercises": tuple(exercises)})


def _unexplained(result: Result) -> list[str]:
    """The ids of the exercises in which a value is wrong and nothing says why."""
    return [
        exercise.id
        for exercise in result.exercises
        if any(
            a.status == "wrong" and not (a.cause or a.follows_from) and a.diagnosis in _OPEN for a in exercise.answers
        )
    ]


def _advice(result: Result) -> list[str]:
    return [f"run `check.why({as_argument(id)})` to search your code for the cause." for id in _unexplained(result)[:1]]


def _exercise_id(course: Course, given: object) -> str:
    """The id that the student meant. Python reads 1.10 as 1.1."""
    pattern = rf"{re.escape(str(given))}0*" if isinstance(given, float) else re.escape(str(given))
    found = [exercise.id for exercise in course.catalogue.exercises if re.fullmatch(pattern, exercise.id)]
    if len(found) > 1:
        raise Unusable(f'That could be exercise {" or ".join(found)}. Put it in quotes, like "{found[-1]}".')
    return found[0] if found else str(given)


@contextlib.contextmanager
def _scratch_runner() -> Iterator[Runner]:
    """It starts a kernel only when it is called. That takes a thread, as the notebook's event loop has this one."""

    def in_a_thread(job: Job) -> Observation:
        from checker.run.runner import run

        return thread.submit(run, job, launcher).result()

    with ThreadPoolExecutor(1) as thread, Launcher() as launcher:
        yield in_a_thread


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
