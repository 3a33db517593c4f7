"""What `check(4)`, `check.why(4)`, `check.hint(4)` and `check.setup()` do. It is practice, and gives no marks."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from checker.catalogue.course import Course, open_course, shipped_root
from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Fault, Unusable
from checker.grade.grader import Grader
from checker.grade.result import CheckResult
from checker.grade.terminal import result_lines
from checker.judge.notebook_run import NotebookRun
from checker.kernel.observation import Observation
from checker.notebooks.check_cells import as_argument
from checker.notebooks.file_names import CATALOGUE, KEY, REFERENCES
from checker.notebooks.folders import Folder, on_disk, with_files
from checker.run.job import Runner
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.student.checking import STUDENT_STEPS, students_grader
from checker.student.hints import hints_so_far, next_hints
from checker.student.install import copy_missing, fetch_course, find_course
from checker.student.live.as_in_grading import LiveEncoding, LiveSeeds, LiveWarnings
from checker.student.live.cells import live_cells, newest_notebook
from checker.student.live.history import History
from checker.student.live.jupyter import notebook_file, show, show_markdown, starting_folders
from checker.student.live.observing import LiveObserver
from checker.student.live.state import NOT_JUDGED, live_verdicts, notes_on_guesses, with_differences
from checker.student.progress import Progress, record

# The findings that leave open where the mistake is.
_VAGUE = ("value", "test_failed", "missing_rows", "extra_rows", "missing_items", "extra_items", "missing_value", "kind")
_NOTHING_FOUND = "the search found no small slip in exercise {}. Read the task again, and test your steps one by one."
_NO_COURSE = (
    "There is no course in this folder or above, so `check` uses the one that comes with it, {title!r}. "
    "If this notebook is from your teacher, run its first cell, or open it from the course's folder."
)
_OTHER_COURSE = (
    "This notebook belongs to the course {named!r}, but `check` uses {title!r}, in whose folder it lies. "
    "If those are two courses, move the notebook to its own."
)


@contextlib.contextmanager
def _showing_problems() -> Iterator[None]:
    """Shows a problem as a message. An exception would stop "Run all" at a check cell."""
    try:
        yield
    except Unusable as error:
        show([(problem, "red") for problem in error.args])
    except (Fault, OSError) as error:
        show([(f"The checker failed, so there is no verdict. {error}", "magenta")])


class LiveSession:
    """Lasts from a kernel's first use of `check` to its end. `namespace` is always the notebook's globals."""

    def __init__(self, folders: Sequence[Path]) -> None:
        """`folders` are where to look for the course."""
        self._folders = folders
        self._fetched: list[Path] = []  # the folder of a course that came from a zip
        self._title: str | None = None  # of the course, if the notebook has named it
        self._home: Path | None = None  # the student's course folder; the shipped course keeps no progress
        self._progress_without_home = Progress()
        self._course: Course | None = None
        self._file_times: dict[Path, int] = {}
        self._graders: dict[tuple[str, ...], Grader] = {}  # by the ids of their exercises
        self._seeds = LiveSeeds()
        self._encoding = LiveEncoding()
        self._warnings = LiveWarnings()
        self._history = History()

    @_showing_problems()
    def check(self, ids: Sequence[object], namespace: dict[str, Any]) -> None:
        """Judges the variables as they are now, shows the feedback, and saves the progress."""
        grader, history = self._grader(ids, namespace), self._history
        sources = grader.sources_of(grader.exercises, NotebookRun(history.as_notebook(), Observation()))
        sources = [exercise for exercise in sources if all(answer.name_is_code for answer in exercise.answers)]
        judged = [*grader.exercises, *sources]
        seed = partial(self._seeds.before_call, namespace=namespace)
        observer = LiveObserver(grader, history)
        observed = observer.observe(judged, namespace, seed)
        verdicts = live_verdicts(grader, judged, observed, history)
        verdicts = grader.explained(grader.exercises, sources, verdicts, observed, None)
        verdicts, notes = with_differences(verdicts, grader, observed, observer, history)
        result = grader.result(verdicts, {}, notes)
        if self._home:
            record(self._home, _without_unrun(result))
        warnings = self._warnings.new_ones(grader, observed, namespace)
        elsewhere = _in_other_notebook(result, grader.course, namespace)
        _show_result(result, [*elsewhere, *warnings, *self._advice(result, grader.course)])

    @_showing_problems()
    def why(self, ids: Sequence[object], namespace: dict[str, Any]) -> None:
        """Runs the notebook from the top in another kernel, which also searches for causes."""
        grader = self._grader(ids, namespace)
        cells = live_cells(self._history)
        if not cells:
            raise Unusable("check.why works in a notebook. In a terminal, `check exercise` does the same.")
        folder = on_disk(Path.cwd(), grader.course.private)
        work = with_files(newest_notebook(cells), list(folder.entries()) if isinstance(folder, Folder) else [])
        with _other_kernel() as runner:
            result = grader.grade(dict.fromkeys(by_notebook(grader.exercises), work), runner, STUDENT_STEPS).result
        unexplained = _unexplained(result, grader.course)
        notes = [_NOTHING_FOUND.format(" or ".join(unexplained))] if unexplained else []
        _show_result(result, [*notes_on_guesses(cells, self._history), *notes])

    @_showing_problems()
    def hint(self, id: object) -> None:
        course = self._current_course()
        self._history.refresh()
        [exercise] = course.exercises([_exercise_id(course, id)])
        progress = Progress.load(self._home) if self._home else self._progress_without_home
        show_markdown(self._hints(exercise, progress))
        if self._home:
            progress.save(self._home)

    @_showing_problems()
    def setup(self, title: str | None, source: str | None) -> None:
        if title is not None:
            self._title, self._course = title, None
        if title is not None and source is not None:
            self._fetched = [fetch_course(title, source, self._usual_folders())]
        if kept := copy_missing(self._current_course().supplied_paths(), Path.cwd()):
            show([(f"Kept your own {', '.join(kept)}. A check from the top uses the course's.", "yellow")])

    def _current_course(self) -> Course:
        """The notebook's course. It is opened again only when one of its files has changed."""
        if self._course and self._file_times == _file_times(self._course):
            return self._course
        self._home = find_course(self._title, [*self._fetched, *self._usual_folders()])
        self._course = course = open_course(self._home or shipped_root())
        self._file_times, self._graders = _file_times(course), {}

        title = course.catalogue.title
        if self._home is None and self._title is None:
            show([(_NO_COURSE.format(title=title), "yellow")])
        elif self._title not in (None, title):
            show([(_OTHER_COURSE.format(named=self._title, title=title), "yellow")])

        self._seeds.apply_to(course)
        self._encoding.apply_to(course)
        answers = (answer for exercise in course.catalogue.exercises for answer in exercise.answers)
        self._history.output_kinds = {answer.own_output for answer in answers if answer.own_output}
        return course

    def _usual_folders(self) -> list[Path]:
        return [*starting_folders(), *self._folders, Path.cwd()]

    def _grader(self, given_ids: Sequence[object], namespace: dict[str, Any]) -> Grader:
        course = self._current_course()
        self._history.refresh()
        ids = tuple(_exercise_id(course, id) for id in given_ids) or _notebooks_here(course, namespace)
        _refuse_other_notebooks(course, ids, namespace)
        if ids not in self._graders:
            with _other_kernel() as runner:
                self._graders[ids] = students_grader(course, course.exercises(ids), None, runner)
        return self._graders[ids]

    def _advice(self, result: CheckResult, course: Course) -> list[str]:
        """What to try about a wrong answer: read a file again, or search for the cause."""
        statuses = {answer.status for exercise in result.exercises for answer in exercise.answers}
        if statuses & {"wrong", "error"} and (notes := self._encoding.notes(course, self._history)):
            return notes
        if self._history.runs and (unexplained := _unexplained(result, course)):
            return [f"run `check.why({as_argument(unexplained[0])})` to search your code for the cause."]
        return []

    def _hints(self, exercise: Exercise, progress: Progress) -> list[str]:
        """The hints to show, such that "Run all" uses none up.

        Each cell that asks is worth one hint, and so is running such a cell twice in a row.
        """
        runs = self._history.runs
        if not runs:
            return next_hints(exercise, progress)
        is_repeated = any(run.cell == runs[-1].cell and exercise.id in run.hinted for run in runs[-2:])
        runs[-1].hinted.add(exercise.id)
        asking_cells = {run.cell for run in runs if exercise.id in run.hinted}
        seen = progress.hints.get(exercise.id, 0)
        if is_repeated or seen < len(asking_cells):
            return next_hints(exercise, progress)
        how_to_go_on = ["Run this cell again for the next hint."] if seen < len(exercise.hints) else []
        return [*hints_so_far(exercise, progress), *how_to_go_on]


def _show_result(result: CheckResult, more_notes: Sequence[str]) -> None:
    result = result.model_copy(update={"notes": (*result.notes, *more_notes)})
    show([(text.plain, str(text.style)) for text in result_lines(result)])


def _exercise_id(course: Course, given: object) -> str:
    """The id that the student meant. Python reads 1.10 as 1.1."""
    pattern = rf"{re.escape(str(given))}0*" if isinstance(given, float) else re.escape(str(given))
    found = [exercise.id for exercise in course.catalogue.exercises if re.fullmatch(pattern, exercise.id)]
    if len(found) > 1:
        raise Unusable(f'That could be exercise {" or ".join(found)}. Put it in quotes, like "{found[-1]}".')
    return found[0] if found else str(given)


def _notebooks_here(course: Course, namespace: dict[str, Any]) -> tuple[str, ...]:
    """Those of the course's notebooks that this kernel is for: by its file's name, or by the names that it has."""
    notebooks, file = course.catalogue.notebooks, notebook_file()
    if file and file.name in notebooks:
        return (file.name,)
    asked = {
        notebook: {name for exercise in exercises for name in exercise.variables}
        for notebook, exercises in notebooks.items()
    }
    askers = Counter(name for names in asked.values() for name in names)
    present = {name for name, count in askers.items() if count == 1 and name in namespace}
    return tuple(notebook for notebook, names in asked.items() if names & present)


def _refuse_other_notebooks(course: Course, ids: Sequence[str], namespace: dict[str, Any]) -> None:
    """Raises Unusable if this file is one of the course's notebooks, and has nothing of an exercise of another."""
    file = notebook_file()
    if file is None or file.name not in course.catalogue.notebooks:
        return
    for exercise in course.exercises(ids):
        if exercise.notebook != file.name and namespace.keys().isdisjoint(exercise.variables):
            raise Unusable(f"Exercise {exercise.id} is in {exercise.notebook}. Open that notebook, and check it there.")


def _in_other_notebook(result: CheckResult, course: Course, namespace: dict[str, Any]) -> list[str]:
    """A note that names an exercise's notebook, if this is another one or has no sign of being that one."""
    if len(course.catalogue.notebooks) == 1 or len(result.exercises) != 1:
        return []
    [exercise], here, file = result.exercises, _notebooks_here(course, namespace), notebook_file()
    is_astray = exercise.status == "not_attempted" or (file is not None and file.name in here)
    if exercise.notebook in here or not is_astray:
        return []
    return [f"exercise {exercise.id} belongs in {exercise.notebook}."]


def _without_unrun(result: CheckResult) -> CheckResult:
    """Leaves out each exercise whose cells have yet to run, so that it keeps the state that it had."""
    unrun = {diagnosis.code for diagnosis in NOT_JUDGED}
    exercises = (e for e in result.exercises if not any(answer.diagnosis in unrun for answer in e.answers))
    return result.model_copy(update={"exercises": tuple(exercises)})


def _unexplained(result: CheckResult, course: Course) -> list[str]:
    """The ids of the exercises in which a value is wrong and nothing says why, if the course explains at all."""
    if not course.catalogue.explain:
        return []
    return [
        exercise.id
        for exercise in result.exercises
        if any(
            answer.status == "wrong" and not (answer.cause or answer.follows_from) and answer.diagnosis in _VAGUE
            for answer in exercise.answers
        )
    ]


@contextlib.contextmanager
def _other_kernel() -> Iterator[Runner]:
    """A runner that starts a kernel only when it is called. It needs a thread, as the notebook's loop has this one."""
    with ThreadPoolExecutor(1) as thread, Launcher() as launcher:
        yield lambda job: thread.submit(run, job, launcher).result()


def _file_times(course: Course) -> dict[Path, int]:
    references = (course.root / REFERENCES / notebook for notebook in course.catalogue.notebooks)
    paths = (course.root / CATALOGUE, course.root / KEY, *references, *course.supplied_paths().values())
    return {path: path.stat().st_mtime_ns for path in paths if path.exists()}
