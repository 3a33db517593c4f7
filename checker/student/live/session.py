"""What `check(4)`, `check.why(4)`, `check.hint(4)`, `check.setup()` and `check.submit()` do."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text

from checker.catalogue.course import Course, open_course, shipped_root
from checker.catalogue.shape import Exercise, Server, by_notebook
from checker.errors import Fault, Unusable
from checker.grade.grader import Grader
from checker.grade.result import CheckResult
from checker.grade.terminal import one_line, result_lines
from checker.judge.notebook_run import NotebookRun
from checker.kernel.observation import Observation
from checker.notebooks.check_cells import as_argument
from checker.notebooks.file_names import CATALOGUE, KEY, REFERENCES
from checker.run.job import Runner
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.student import submit
from checker.student.checking import STUDENT_STEPS, students_grader, with_own_solution
from checker.student.client import connect
from checker.student.hints import hints_so_far, next_hints
from checker.student.install import copy_missing, fetch_course, find_course
from checker.student.live import sending
from checker.student.live.as_in_grading import LiveEncoding, LiveSeeds, LiveWarnings
from checker.student.live.history import History
from checker.student.live.jupyter import notebook_file, show, show_markdown, starting_folders
from checker.student.live.observing import LiveObserver
from checker.student.live.state import NOT_JUDGED, live_verdicts, with_differences
from checker.student.on_server import RepeatedChecks, awaits_text
from checker.student.progress import Progress, record

# The findings that leave open where the mistake is.
_VAGUE = ("value", "test_failed", "missing_rows", "extra_rows", "missing_items", "extra_items", "missing_value", "kind")
_NOTHING_FOUND = "the search found no small slip in exercise {}. Read the task again, and test your steps one by one."
_TEXT_AS_SAVED = "a check sees text cells only in the saved file. If you have written your answer, save it."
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
        show([(one_line(problem), "red") for problem in error.args])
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
        self._checks: RepeatedChecks | None = None  # if the course has a server
        self._seeds = LiveSeeds()
        self._encoding = LiveEncoding()
        self._warnings = LiveWarnings()
        self._history = History()

    @_showing_problems()
    def check(self, ids: Sequence[object], namespace: dict[str, Any]) -> None:
        """Judges the variables as they are now, shows the feedback, and saves the progress."""
        if server := self._current_course().catalogue.server:
            self._check_on_server(server, ids, namespace)
            return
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
        result = grader.result(verdicts, {}, [*notes, *grader.notes_on_method(grader.exercises, observed, verdicts)])
        if self._home:
            record(self._home, _without_unrun(result))
        warnings = self._warnings.new_ones(grader, observed, namespace)
        elsewhere = _in_other_notebook(result, grader.course, namespace)
        _show_result(result, [*elsewhere, *warnings, *self._advice(result, grader.course)])

    @_showing_problems()
    def why(self, ids: Sequence[object], namespace: dict[str, Any]) -> None:
        """Runs the notebook from the top in another kernel, which also searches for causes."""
        if server := self._current_course().catalogue.server:  # whose every check does that
            self._check_on_server(server, ids, namespace, is_search=True)
            return
        grader = self._grader(ids, namespace)
        work, notes = sending.as_saved_or_run(grader.course, self._history)
        with _other_kernel() as runner:
            grader = with_own_solution(grader, runner)
            result = grader.grade(dict.fromkeys(by_notebook(grader.exercises), work), runner, STUDENT_STEPS).result
        _show_result(result, [*notes, *_if_nothing_found(result, grader.course)])

    @_showing_problems()
    def submit(self, link: str | None) -> None:
        """Hands in this notebook, and the course's others that lie in its folder.

        It asks first, so that "Run All" hands in nothing by itself, and a run without a person nothing at all.
        """
        with submit.until_the_receipt():
            course = self._current_course()
            client = connect(submit.server_of(course), link, sending.ask_in_secret)
            question = f"Save your notebook. Then type yes to hand it in as {client.person().name}: "
            if sending.ask(one_line(question)).strip().casefold() not in ("y", "yes"):
                raise Unusable("To hand in, run this cell again and type yes.")
            work, saved = sending.to_hand_in(course, self._history)
            handed_in = submit.hand_in(client, course, work, saved)
        _show_lines(handed_in.receipt_lines())
        _show_lines(submit.feedback_lines(handed_in.with_feedback()))

    def _check_on_server(
        self, server: Server, ids: Sequence[object], namespace: dict[str, Any], is_search: bool = False
    ) -> None:
        """Has the server run the notebook from the top, as the student has it now."""
        course = self._current_course()
        exercises = course.exercises(self._ids(ids, namespace))
        work, notes = sending.as_it_is_now(course, self._history)
        client = connect(server, ask=sending.ask_in_secret)
        self._checks = replace(self._checks, client=client) if self._checks else RepeatedChecks(client, course)
        result = self._checks.check(exercises, dict.fromkeys(by_notebook(exercises), work))
        record(course.root, result)
        notes += [_TEXT_AS_SAVED] if awaits_text(result, exercises) else []
        notes += _if_nothing_found(result, course) if is_search else _in_other_notebook(result, course, namespace)
        _show_result(result, notes)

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
        self._file_times, self._graders, self._checks = _file_times(course), {}, None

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

    def _ids(self, given_ids: Sequence[object], namespace: dict[str, Any]) -> tuple[str, ...]:
        """Begins a check, and says which exercises or notebooks it is of."""
        course = self._current_course()
        self._history.refresh()
        ids = tuple(_exercise_id(course, id) for id in given_ids) or _notebooks_here(course, namespace)
        _refuse_other_notebooks(course, ids, namespace)
        return ids

    def _grader(self, given_ids: Sequence[object], namespace: dict[str, Any]) -> Grader:
        course, ids = self._current_course(), self._ids(given_ids, namespace)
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
    _show_lines(result_lines(result))


def _show_lines(lines: Iterable[Text]) -> None:
    show([(text.plain, str(text.style)) for text in lines])


def _if_nothing_found(result: CheckResult, course: Course) -> list[str]:
    unexplained = _unexplained(result, course)
    return [_NOTHING_FOUND.format(" or ".join(unexplained))] if unexplained else []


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
