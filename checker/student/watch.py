"""`check watch`: checks again whenever a save changes the code, and shows one exercise at a time."""

import asyncio
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import watchfiles
from prompt_toolkit import ANSI, Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from rich.console import Console
from rich.text import Text

from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.grader import HandedIn
from checker.grade.libraries import libraries
from checker.grade.plan import make_job
from checker.grade.result import CheckResult, ExerciseResult
from checker.grade.starters import Openings
from checker.grade.terminal import STYLES, line, say
from checker.judge.verdict import DONE
from checker.notebooks.cells import Submission
from checker.notebooks.layout import Located
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.student.checking import STUDENT_STEPS, find_work, students_grader
from checker.student.client import connect
from checker.student.hints import next_hints
from checker.student.on_server import RepeatedChecks
from checker.student.progress import Progress, bar, record

_QUIET_MS = 10  # a save is over once no file has changed for this long
_LONGEST_SAVE_MS = 200  # or after this long, if files keep changing
_WAKE_MS = 50  # how often the watcher reports when nothing has changed


def show_watch(course: Course, path: Path | None) -> None:
    """Run `check watch` until the student quits: on a full screen in a terminal, otherwise as printed lines."""
    exercises = course.exercises()
    find_work(course, exercises, path)  # a wrong path is refused before the screen opens
    if server := course.catalogue.server:
        client = connect(server)
        _show(Watch(course, path, RepeatedChecks(client, course, path).check), interrupt=client.stop.set)
        return

    with Launcher(libraries(course, course.catalogue.notebooks)) as launcher:
        grader = students_grader(course, exercises, path, partial(run, launcher=launcher))
    openings = Openings.in_course(grader.course)
    with Launcher(grader.key.imports) as launcher:

        def check_here(exercises: Sequence[Exercise], work: HandedIn) -> CheckResult:
            runner = partial(run, launcher=launcher)
            result = replace(grader, exercises=exercises).grade(work, runner, STUDENT_STEPS, openings).result
            launcher.prepare()
            return result

        launcher.prepare()
        _show(Watch(grader.course, path, check_here), interrupt=launcher.close)


def _show(watch: "Watch", interrupt: Callable[[], None]) -> None:
    if sys.stdin.isatty() and sys.stdout.isatty():
        _run_full_screen(watch, interrupt)
    else:
        watch.follow(partial(_print_if_finished, watch))


class Watch:
    """The state of `check watch`: each notebook's latest result, and the exercise that the student is on."""

    def __init__(
        self, course: Course, path: Path | None, check: Callable[[Sequence[Exercise], HandedIn], CheckResult]
    ) -> None:
        """`path` is the student's notebook or folder. Without it, the course's starters are watched."""
        self.course = course
        self.path = path
        self.check = check
        self.exercises = course.exercises()
        if not self.exercises:
            raise Unusable("This course has only hidden answers, so there is nothing to watch.")
        self.current = Progress.load(self.course.root).next_of(self.exercises) or self.exercises[0]
        self.results: dict[str, CheckResult | Unusable] = {}  # by notebook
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
        try:
            work = find_work(self.course, self.exercises if self.path else exercises, self.path).get(notebook)
        except Unusable as problem:  # perhaps caught in mid-save
            work = problem
        version = self._version_of(work)
        if self.checked_versions.get(notebook) == version:
            return False
        self.is_busy = True
        redraw()
        self.checked_versions[notebook] = version
        if isinstance(work, Unusable):
            self.results[notebook] = work
            return True
        try:
            self.results[notebook] = result = self.check(exercises, {notebook: work} if work else {})
            record(self.course.root, result)
        except Unusable as problem:  # from a server, so the next save tries again
            self.results[notebook] = problem
            self.checked_versions[notebook] = ""
        return True

    def _version_of(self, work: Submission | Unusable | None) -> str:
        """Text that changes with the code and its files, and with the prose if that may be an answer."""
        if not isinstance(work, Submission):
            return str(work)
        version = make_job(self.course, work, (), self.course.supplied, Located()).digest
        if any(answer.own_cell == "markdown" for exercise in self.exercises for answer in exercise.answers):
            version += fingerprint(*(cell.source for cell in work.notebook.cells))
        return version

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
        saved = Progress.load(self.course.root)
        self.hints = next_hints(self.current, saved)
        saved.save(self.course.root)

    def outcome(self, exercise: Exercise) -> ExerciseResult | None:
        """The exercise's latest result. None if its notebook has not been checked yet, or cannot be read."""
        result = self.results.get(exercise.notebook)
        if not isinstance(result, CheckResult):
            return None
        return next(outcome for outcome in result.exercises if outcome.id == exercise.id)

    def is_done(self, exercise: Exercise) -> bool:
        outcome = self.outcome(exercise)
        return outcome is not None and outcome.status in DONE


def _lines(watch: Watch) -> Iterator[Text]:
    """A progress bar, then the current exercise: its task, its result and the hints that were asked for."""
    exercise = watch.current
    done = sum(watch.is_done(other) for other in watch.exercises)
    yield bar(done, len(watch.exercises))
    yield Text()
    yield line(exercise.heading, "bold") + line(f"  ({watch.path or exercise.notebook})", "dim")
    for text in (exercise.task or "").splitlines():
        yield line(text)
    yield Text()

    result = watch.results.get(exercise.notebook)
    outcome = watch.outcome(exercise)
    if isinstance(result, Unusable):
        yield line(str(result), "red")
    elif result and outcome:
        for status, text, _ in outcome.lines():
            yield line(text, STYLES[status])
        for note in result.notes:
            yield line(f"Note: {note}", "dim")
    for hint in watch.hints:
        yield line(hint, "cyan")


def _print_if_finished(watch: Watch) -> None:
    if watch.is_busy:
        return
    watch.go_to_first_open()  # without a terminal there are no keys, so it moves on by itself
    say(*_lines(watch), "")


def _run_full_screen(watch: Watch, interrupt: Callable[[], None]) -> None:
    """Shows the screen until the student quits. The checks run in a second thread, so that the keys work meanwhile."""
    body = FormattedTextControl(lambda: _coloured_lines(watch), show_cursor=False)
    footer = FormattedTextControl(lambda: f" h hint   n next   q quit   | {_state_sentence(watch)}")
    layout = Layout(HSplit([Window(body), Window(footer, height=1, style="reverse")]))
    keys = KeyBindings()
    keys.add("h")(lambda event: watch.show_next_hint())
    keys.add("n")(lambda event: watch.go_to_next())
    for key in ("q", "c-c", "c-d"):
        keys.add(key)(lambda event: event.app.exit())
    app: Application[None] = Application(layout, key_bindings=keys, full_screen=True)

    with ThreadPoolExecutor(max_workers=1) as thread:

        async def follow() -> None:
            try:
                await asyncio.wrap_future(thread.submit(watch.follow, app.invalidate))
            except Exception as error:
                app.exit(exception=error)

        def start_following() -> None:
            app.create_background_task(follow())

        try:
            app.run(pre_run=start_following)
        finally:
            watch.stop.set()
            interrupt()  # ends a check that is under way


def _coloured_lines(watch: Watch) -> ANSI:
    """Turns rich's lines into text with escape codes, from which prompt_toolkit takes the colours."""
    console = Console(force_terminal=True, color_system="standard", legacy_windows=False)
    with console.capture() as captured:
        console.print(*_lines(watch), sep="\n")
    return ANSI(captured.get())


def _state_sentence(watch: Watch) -> str:
    if watch.is_busy:
        return "Checking..."
    advice = "Move on when you like." if watch.is_done(watch.current) else "Save to check again."
    return f"Check {watch.checks_finished} finished. {advice}"
