"""The screen and the keys of `check watch`."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from prompt_toolkit import ANSI, Application
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from rich.console import Console

from checker.catalogue.course import Course
from checker.grading.grader import Grader, own_work
from checker.grading.key import libraries, obtain_key
from checker.practice.watch import Watch
from checker.reports.terminal import say
from checker.run.launcher import Launcher
from checker.run.runner import run


def show_watch(course: Course, path: Path | None) -> None:
    exercises = course.exercises()
    own_work(course, exercises, path)  # a wrong path is refused before the screen opens
    with Launcher(libraries(course, course.catalogue.notebooks)) as launcher:
        key = obtain_key(course, exercises, partial(run, launcher=launcher))
    with Launcher(key.imports) as launcher:
        launcher.prepare()
        watch = Watch(Grader(course, exercises, key), path, launcher)
        if sys.stdin.isatty() and sys.stdout.isatty():
            _full_screen(watch)
        else:
            watch.follow(lambda: None if watch.is_busy else _print(watch))


def _print(watch: Watch) -> None:
    """Without a terminal there are no keys, so it moves on by itself."""
    watch.go_to_first_open()
    say(*watch.lines(), "")


def _full_screen(watch: Watch) -> None:
    def body() -> ANSI:
        console = Console(force_terminal=True, color_system="standard", legacy_windows=False)
        with console.capture() as captured:
            console.print(*watch.lines(), sep="\n")
        return ANSI(captured.get())

    keys = KeyBindings()
    keys.add("h")(lambda event: watch.hint())
    keys.add("n")(lambda event: watch.next())
    for key in ("q", "c-c", "c-d"):
        keys.add(key)(lambda event: event.app.exit())
    footer = FormattedTextControl(lambda: f" h hint   n next   q quit   | {watch.state()}")
    windows = [Window(FormattedTextControl(body, show_cursor=False)), Window(footer, height=1, style="reverse")]
    app: Application[None] = Application(Layout(HSplit(windows)), key_bindings=keys, full_screen=True)

    with ThreadPoolExecutor(1) as thread:

        async def follow() -> None:
            try:
                await asyncio.wrap_future(thread.submit(watch.follow, app.invalidate))
            except Exception as error:
                app.exit(exception=error)

        def begin() -> None:
            app.create_background_task(follow())

        try:
            app.run(pre_run=begin)
        finally:
            watch.stop.set()
            watch.launcher.close()  # ends a run that is under way
