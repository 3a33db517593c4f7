"""Checks again whenever a save changes the code."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import watchfiles
from rich.text import Text

from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Unusable
from checker.feedback.result import ExerciseResult, Result
from checker.grading.grader import Grader, own_work
from checker.practice import progress
from checker.practice.help import next_hints
from checker.practice.overview import bar
from checker.records.notebook import Submission
from checker.records.verdict import DONE
from checker.reports.terminal import STYLES, line
from checker.run.launcher import Launcher
from checker.run.runner import run


class Watch:
    def __init__(self, grader: Grader, path: Path | None, launcher: Launcher) -> None:
        self.grader, self.path, self.launcher = grader, path, launcher
        self.course, self.exercises = grader.course, list(grader.exercises)
        if not self.exercises:
            raise Unusable("This course has only hidden answers, so there is nothing to watch.")
        self.current = progress.Progress.load(self.course.root).next_of(self.exercises) or self.exercises[0]
        self.results: dict[str, Result | Unusable] = {}  # by notebook
        self.checked: dict[str, object] = {}  # the code that each result is for
        self.hints: list[str] = []
        self.is_busy = True
        self.checks = 0
        self.stop = threading.Event()

    def follow(self, changed: Callable[[], None]) -> None:
        """Until `stop` is set. A save made during a run waits in the watcher's queue."""
        paths = [self.path] if self.path else map(self.course.starter, by_notebook(self.exercises))
        folders = {path if path.is_dir() else path.parent for path in paths}
        saves = watchfiles.watch(
            *folders, step=10, debounce=200, rust_timeout=50, yield_on_timeout=True, stop_event=self.stop,
            recursive=bool(self.path and self.path.is_dir()),
        )  # fmt: skip
        for changes in saves:  # the first comes once the watcher is listening
            is_first = not self.checked
            if (changes or is_first) and sum(self._check(name, changed) for name in by_notebook(self.exercises)):
                if is_first:
                    self.go_to_first_open()
                self.is_busy = False
                self.checks += 1
                changed()
                self.launcher.prepare()

    def _check(self, notebook: str, changed: Callable[[], None]) -> bool:
        """False if the code is as it was."""
        exercises = by_notebook(self.exercises)[notebook]
        try:
            work = own_work(self.course, self.exercises if self.path else exercises, self.path).get(notebook)
        except Unusable as problem:  # perhaps caught in mid-save
            work = problem
        code = self.course.job(work, (), self.course.supplied).digest if isinstance(work, Submission) else str(work)
        if self.checked.get(notebook) == code:
            return False
        self.is_busy = True
        changed()
        if isinstance(work, Unusable):
            self.results[notebook] = work
        else:
            runner = partial(run, launcher=self.launcher)
            result = replace(self.grader, exercises=exercises).grade({notebook: work} if work else {}, runner).result
            progress.record(self.course.root, result)
            self.results[notebook] = result
        self.checked[notebook] = code
        return True

    def go_to_first_open(self) -> None:
        self.current = next((e for e in self.exercises if not self.is_done(e)), self.exercises[-1])

    def hint(self) -> None:
        saved = progress.Progress.load(self.course.root)
        self.hints = next_hints(self.current, saved)
        saved.save(self.course.root)

    def next(self) -> None:
        """On to the next exercise that is not done, or simply the next."""
        at = self.exercises.index(self.current) + 1
        others = self.exercises[at:] + self.exercises[: at - 1]
        self.current = next((e for e in others if not self.is_done(e)), (others or [self.current])[0])
        self.hints = []

    def _outcome(self, exercise: Exercise) -> ExerciseResult | None:
        result = self.results.get(exercise.notebook)
        return next(e for e in result.exercises if e.id == exercise.id) if isinstance(result, Result) else None

    def is_done(self, exercise: Exercise) -> bool:
        outcome = self._outcome(exercise)
        return outcome is not None and outcome.status in DONE

    def lines(self) -> Iterator[Text]:
        exercise = self.current
        result, outcome = self.results.get(exercise.notebook), self._outcome(exercise)
        yield bar(sum(map(self.is_done, self.exercises)), len(self.exercises))
        yield Text()
        yield line(exercise.heading, "bold") + line(f"  ({self.path or exercise.notebook})", "dim")
        yield from map(line, (exercise.task or "").splitlines())
        yield Text()
        if isinstance(result, Unusable):
            yield line(str(result), "red")
        elif result and outcome:
            yield from (line(text, STYLES[status]) for status, text, _ in outcome.lines())
            yield from (line(f"Note: {note}", "dim") for note in result.notes)
        yield from (line(hint, "cyan") for hint in self.hints)

    def state(self) -> str:
        if self.is_busy:
            return "Checking..."
        return f"Check {self.checks} finished. " + (
            "Move on when you like." if self.is_done(self.current) else "Save to check again."
        )
