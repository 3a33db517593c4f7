"""Does between requests what the next pages would otherwise wait for: loading libraries, and scoring students again."""

import contextlib
import gc
import sys
import threading
import time
from collections.abc import Iterator, Mapping

import flask

from checker.errors import Unusable
from checker.web.answers import load_libraries
from checker.web.folders import QUESTIONS_KEPT, OpenFolder
from checker.web.page import Page

_QUIET_SECONDS = 0.03  # a redirect's second request comes sooner than that


class _Traffic:
    """Tells when requests have come, and when there is a gap between them."""

    def __init__(self) -> None:
        self.has_come = threading.Event()
        self._running: set[int] = set()  # their threads
        self._last_end = 0.0

    def begin(self) -> None:
        """Only a teacher's pages count. A server's students never leave a gap."""
        if "folder" in (flask.request.view_args or ()) or flask.request.blueprint == "overview":
            self._running.add(threading.get_ident())

    def end(self, _: BaseException | None) -> None:
        if threading.get_ident() in self._running:
            self._running.discard(threading.get_ident())
            self._last_end = time.monotonic()
            self.has_come.set()

    def wait_for_a_gap(self) -> None:
        while self._running or time.monotonic() - self._last_end < _QUIET_SECONDS:
            time.sleep(_QUIET_SECONDS / 4)


def work_between_requests(app: flask.Flask, folders: Mapping[str, OpenFolder]) -> None:
    """Start the thread, which lasts as long as the process."""
    traffic = _Traffic()
    app.before_request(traffic.begin)
    app.teardown_request(traffic.end)
    sys.setswitchinterval(0.001)  # a request gives way to the thread at each query
    threading.Thread(target=_work, args=[app, folders, traffic], daemon=True).start()


def _work(app: flask.Flask, folders: Mapping[str, OpenFolder], traffic: _Traffic) -> None:
    traffic.has_come.wait()  # the first page goes first
    traffic.wait_for_a_gap()
    load_libraries()
    for name in app.jinja_env.list_templates():
        app.jinja_env.get_template(name)
    for folder in folders.values():
        with contextlib.suppress(Unusable):  # the next page says what is wrong with the gradebook
            for address in list(_first_pages(app, folder)):
                traffic.wait_for_a_gap()
                if next_address := app.test_client().get(address).location:
                    app.test_client().get(next_address)  # and no further, since signing in may lead to another site
        folder.has_background = True
    gc.freeze()  # all that is loaded by now stays, so collections need not go through it
    while traffic.has_come.wait():
        traffic.has_come.clear()
        for folder in folders.values():
            try:
                traffic.wait_for_a_gap()
                for _ in folder.catch_up():
                    traffic.wait_for_a_gap()
                folder.has_background = True
            except Exception:
                folder.has_background = False  # so a page does the work itself, and says what is wrong


def _first_pages(app: flask.Flask, folder: OpenFolder) -> Iterator[str]:
    """The addresses of the pages that are much slower the first time, such as those of the questions that wait."""
    with app.test_request_context(), folder.transaction():
        page, students = Page(folder), folder.summaries()
        waiting = dict.fromkeys(wait.answer for student in students for wait in student.waits)
        yield from map(page.unmarked, list(waiting)[:QUESTIONS_KEPT])
        yield from (page.student(student.id) for student in students[:1])
        yield from (page.students(), page.url("overview.reteach"))
