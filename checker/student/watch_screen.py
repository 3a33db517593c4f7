"""The screen and the keys of `check watch`.

What `check watch` says.
"""

import asyncio
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from prompt_toolkit import ANSI, Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from rich.console import Console
from rich.text import Text

from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.grade.key import libraries
from checker.grade.openings import Openings
from checker.grade.terminal import STYLES, line, say
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.student.checking import find_work, students_grader
from checker.student.overview import bar
from checker.student.watch import Watch


def body_lines(watch: Watch) -> Iterator[Text]:
    """A progress bar, then the current exercise: its task, its result and the hints that were asked for."""
    exercise = watch.current
    done = sum(watch.is_done(other) for other in watch.exercises)
    yield bar(done, len(watch.exercises))
    yield Text()
    yield line(exercise.heading, "bold") + line(f"  ({watch.path or exercise.notebook})", "dim")
    for text in (exercise.task or "").splitlines():
        yield line(text)
    yield Text()
    yield from _result_lines(watch, exercise)
    for hint in watch.hints:
        yield line(hint, "cyan")


def _result_lines(watch: Watch, exercise: Exercise) -> Iterator[Text]:
    result = watch.results.get(exercise.notebook)
    outcome = watch.outcome(exercise)
    if isinstance(result, Unusable):
        yield line(str(result), "red")
    elif result and outcome:
        for status, text, _ in outcome.lines():
            yield line(text, STYLES[status])
        for note in result.notes:
            yield line(f"Note: {note}", "dim")


def state_sentence(watch: Watch) -> str:
    if watch.is_busy:
        return "Checking..."
    advice = "Move on when you like." if watch.is_done(watch.current) else "Save to check again."
    return f"Check {watch.checks_finished} finished. {advice}"


def show_watch(course: Course, path: Path | None) -> None:
    """Run `check watch` until the student quits: on a full screen in a terminal, otherwise as printed lines."""
    exercises = course.exercises()
    find_work(course, exercises, path)  # a wrong path is refused before the screen opens
    with Launcher(libraries(course, course.catalogue.notebooks)) as launcher:
        grader = students_grader(course, exercises, path, partial(run, launcher=launcher))
    with Launcher(grader.key.imports) as launcher:
        launcher.prepare()
        watch = Watch(replace(grader, openings=Openings.in_course(course)), path, launcher)
        if sys.stdin.isatty() and sys.stdout.isatty():
            _run_full_screen(watch)
        else:
            watch.follow(partial(_print_if_finished, watch))


def _print_if_finished(watch: Watch) -> None:
    if watch.is_busy:
        return
    watch.go_to_first_open()  # without a terminal there are no keys, so it moves on by itself
    say(*body_lines(watch), "")


def _run_full_screen(watch: Watch) -> None:
    """The checks run in a second thread, so that the keys work during a check."""
    app: Application[None] = Application(_layout(watch), key_bindings=_keys(watch), full_screen=True)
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
            watch.launcher.close()  # ends a run that is under way


def _layout(watch: Watch) -> Layout:
    body = FormattedTextControl(lambda: _coloured_body(watch), show_cursor=False)
    footer = FormattedTextControl(lambda: f" h hint   n next   q quit   | {state_sentence(watch)}")
    return Layout(HSplit([Window(body), Window(footer, height=1, style="reverse")]))


def _coloured_body(watch: Watch) -> ANSI:
    """The lines are rich's and the screen is prompt_toolkit's. Escape codes carry the colours between them."""
    console = Console(force_terminal=True, color_system="standard", legacy_windows=False)
    with console.capture() as captured:
        console.print(*body_lines(watch), sep="\n")
    return ANSI(captured.get())


def _keys(watch: Watch) -> KeyBindings:
    keys = KeyBindings()
    keys.add("h")(lambda event: watch.show_next_hint())
    keys.add("n")(lambda event: watch.go_to_next())
    for key in ("q", "c-c", "c-d"):
        keys.add(key)(lambda event: event.app.exit())
    return keys
