"""The screen and the keys of `check watch`."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from prompt_toolkit import ANSI, Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from rich.console import Console

from checker.catalogue.course import Course
from checker.grading.key import libraries
from checker.grading.one_student import find_work, students_grader
from checker.grading.openings import Openings
from checker.practice.watch import Watch
from checker.practice.watch_text import body_lines, state_sentence
from checker.reports.terminal import say
from checker.run.launcher import Launcher
from checker.run.runner import run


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
