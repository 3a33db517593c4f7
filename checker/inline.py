"""`check(4)` inside a notebook. Importing this is cheap: headless runs do, and then need nothing more."""

import contextlib
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from checker.student.live.session import LiveSession

HELP = """\
check(4)       gives feedback on exercise 4, and check() on all exercises of this notebook.
check.why(4)   searches your code for the cause of a wrong answer.
check.hint(4)  shows a hint for exercise 4. Run it again for the next one.
check.setup()  copies the course's data beside the notebook.
check.submit() hands the notebook in, if the course has a server."""


class Check:
    """Feedback on your variables as they are now: `check(4)`, `check.why(4)`, `check.hint(4)`, `check.setup()`."""

    def __init__(self) -> None:
        self._folders: list[Path] = []  # where to look for the course, even after a change of directory
        with contextlib.suppress(OSError):
            self._folders.append(Path.cwd())
        self._session: LiveSession | None = None

    def __call__(self, *ids: str | float) -> None:
        """Judge these exercises, or all of this notebook's."""
        if live := self._live():
            live.check(ids, sys._getframe(1).f_globals)

    def __repr__(self) -> str:
        return HELP

    def why(self, *ids: str | float) -> None:
        """Run the notebook from the top in another kernel, and search for the cause of each wrong answer."""
        if live := self._live():
            live.why(ids, sys._getframe(1).f_globals)

    def hint(self, id: str | float | None = None, *more: object) -> None:
        """Show a hint. Run the cell again for the next one."""
        if id is None or more:
            print(f"Say which one exercise you want a hint for.\n{HELP}")
        elif live := self._live():
            live.hint(id)

    def setup(self, course: str | None = None, source: str | None = None) -> None:
        """Copy the course's data and modules to the current folder. No file is replaced.

        `course` is the course's title. `source` is the path or address of its zip, as `check release` writes that.
        """
        if live := self._live():
            live.setup(course, source)

    def submit(self, link: str | None = None) -> None:
        """Hand this notebook in to the course's server, once you have said yes. `link` is your personal link."""
        if live := self._live():
            live.submit(link)

    def _live(self) -> "LiveSession | None":
        """The session, which starts at its first use. In a headless run there is none, and `check` does nothing."""
        from checker.kernel import HEADLESS

        if self._session is None and not os.environ.get(HEADLESS):
            from checker.student.live.session import LiveSession

            self._session = LiveSession(self._folders)
        return self._session
