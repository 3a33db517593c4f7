"""Checks again whenever a save changes the code."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import watchfiles

from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.grader import Grader
from checker.grade.plan import make_job
from checker.grade.result import ExerciseResult, Result
from checker.judge.verdict import DONE
from checker.notebooks.cells import Submission
from checker.notebooks.layout import Located
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.student import progress
from checker.student.checking import find_work
from checker.student.hints import next_hints

_QUIET_MS = 10  # a save is over once no file has changed for this long
_LONGEST_SAVE_MS = 200  # or after this long, if files keep changing
_WAKE_MS = 50  # how often the watcher reports when nothing has changed

# What was found for one notebook: the student's work, the reason why it cannot be read, or nothing.
_Work = Submission | Unusable | None


class Watch:
    """The state of `check watch`: each notebook's latest result, and the exercise that the student is on."""

    def __init__(self, grader: Grader, path: Path | None, launcher: Launcher) -> None:
        """`path` is the student's notebook or folder. Without it, the course's starters are watched."""
        self.grader = grader
        self.path = path
        self.launcher = launcher
        self.course = grader.course
        self.exercises = list(grader.exercises)
        if not self.exercises:
            raise Unusable("This course has only hidden answers, so there is nothing to watch.")
        self.current = progress.Progress.load(self.course.root).next_of(self.exercises) or self.exercises[0]
        self.results: dict[str, Result | Unusable] = {}  # by notebook
        self.checked_versions: dict[str, str] = {}  # by notebook: the code that its result is for
        self.hints: list[str] = []
        self.is_busy = True
        self.checks_finished = 0
        self.stop = threading.Event()

    def follow(self, redraw: Callable[[], None]) -> None:
        """Check at once, then after each save, until `stop` is set. Calls `redraw` as a check starts and ends."""
        for was_saved in self._saves():
            is_first = not self.checked_versions
            if not (was_saved or is_first):
                continue
            checked = [self._check_if_changed(notebook, redraw) for notebook in by_notebook(self.exercises)]
            if not any(checked):
                continue
            if is_first:
                self.go_to_first_open()
            self.is_busy = False
            self.checks_finished += 1
            redraw()
            self.launcher.prepare()

    def _saves(self) -> Iterator[bool]:
        """Yields, many times a second, whether a file has changed.

        The first comes once the watcher is listening. A save made during a run waits in the watcher's queue.
        """
        paths = [self.path] if self.path else [self.course.starter(name) for name in by_notebook(self.exercises)]
        folders = {path if path.is_dir() else path.parent for path in paths}
        for changes in watchfiles.watch(
            *folders,
            step=_QUIET_MS,
            debounce=_LONGEST_SAVE_MS,
            rust_timeout=_WAKE_MS,
            yield_on_timeout=True,
            stop_event=self.stop,
            recursive=self.path is not None and self.path.is_dir(),
        ):
            yield bool(changes)

    def _check_if_changed(self, notebook: str, redraw: Callable[[], None]) -> bool:
        """Check one notebook, unless its code is as it was last time. Returns whether it was checked."""
        exercises = by_notebook(self.exercises)[notebook]
        work = self._read_work(notebook, exercises)
        version = self._version_of(work)
        if self.checked_versions.get(notebook) == version:
            return False
        self.is_busy = True
        redraw()
        if isinstance(work, Unusable):
            self.results[notebook] = work
        else:
            runner = partial(run, launcher=self.launcher)
            result = replace(self.grader, exercises=exercises).grade({notebook: work} if work else {}, runner).result
            progress.record(self.course.root, result)
            self.results[notebook] = result
        self.checked_versions[notebook] = version
        return True

    def _read_work(self, notebook: str, exercises: list[Exercise]) -> _Work:
        try:
            return find_work(self.course, self.exercises if self.path else exercises, self.path).get(notebook)
        except Unusable as problem:  # perhaps caught in mid-save
            return problem

    def _version_of(self, work: _Work) -> str:
        """Text that changes when the code or its files do, but not when only outputs or prose do."""
        if isinstance(work, Submission):
            return make_job(self.course, work, (), self.course.supplied, Located()).digest + self._prose_of(work)
        return str(work)

    def _prose_of(self, work: Submission) -> str:
        """Prose counts where it may be an answer."""
        has_written_answer = any(answer.own_cell == "markdown" for e in self.exercises for answer in e.answers)
        return fingerprint(*(cell.source for cell in work.notebook.cells if has_written_answer))

    def go_to_first_open(self) -> None:
        """Go to the first exercise that is not done, or to the last if all are."""
        still_open = [exercise for exercise in self.exercises if not self.is_done(exercise)]
        self.current = still_open[0] if still_open else self.exercises[-1]

    def go_to_next(self) -> None:
        """Go to the next exercise that is not done, or simply to the next. After the last comes the first."""
        position = self.exercises.index(self.current)
        others = self.exercises[position + 1 :] + self.exercises[:position]
        still_open = [exercise for exercise in others if not self.is_done(exercise)]
        if still_open:
            self.current = still_open[0]
        elif others:
            self.current = others[0]
        self.hints = []

    def show_next_hint(self) -> None:
        saved = progress.Progress.load(self.course.root)
        self.hints = next_hints(self.current, saved)
        saved.save(self.course.root)

    def outcome(self, exercise: Exercise) -> ExerciseResult | None:
        """The exercise's latest result. None if its notebook has not been checked yet, or cannot be read."""
        result = self.results.get(exercise.notebook)
        if not isinstance(result, Result):
            return None
        return next(outcome for outcome in result.exercises if outcome.id == exercise.id)

    def is_done(self, exercise: Exercise) -> bool:
        outcome = self.outcome(exercise)
        return outcome is not None and outcome.status in DONE
