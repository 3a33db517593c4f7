"""`check mark`: serves the app on loopback, under an address that nobody else can guess."""

import contextlib
import gc
import logging
import secrets
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import werkzeug
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.terminal import say
from checker.run.saved_runs import key_folder
from checker.teacher.publish import write_files
from checker.web.answers import ClassAnswers, load_libraries
from checker.web.app import make_app
from checker.web.folders import QUESTIONS_KEPT, OpenFolder, open_folders

if TYPE_CHECKING:
    from _typeshed.wsgi import WSGIApplication

_LOOPBACK = "127.0.0.1"
_PAUSE_SECONDS = 0.002  # between two pieces of work in the background, so that a request can go first


class Address(NamedTuple):
    port: int
    token: str


def serve(path: Path, port: int, opens_browser: bool) -> None:
    """Serve until Ctrl-C, and then bring the files up to date. Port 0 is the one of last time, or else any."""
    folders, asked = open_folders(path), threading.Event()
    listener, address = _listen(path, port)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # each line of its log would hold the token
    sys.setswitchinterval(0.001)  # a request gives way to the background at each query
    with listener:
        server = make_server(_LOOPBACK, 0, behind_token(folders, address.token, asked), True, fd=listener.fileno())
        url = f"http://{_LOOPBACK}:{address.port}/{address.token}/"
        say(f"Mark at {url}", "Every change is saved at once. Press Ctrl-C when you are done.")
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        threading.Thread(target=_work_ahead, args=[folders, asked], daemon=True).start()
        server.serve_forever()  # it returns at Ctrl-C
    for folder in folders.values():
        say(*write_files(folder.book.out))


def behind_token(folders: Mapping[str, OpenFolder], token: str, asked: threading.Event) -> "WSGIApplication":
    """The token begins each address. In a cookie, it would also go to any other server on this machine."""
    app = make_app(folders)
    app.config.update(TRUSTED_HOSTS=[_LOOPBACK, "localhost"])
    app.teardown_request(lambda _: asked.set())
    return DispatcherMiddleware(
        werkzeug.Response("Open the address that `check mark` printed.", 403), {f"/{token}": app}
    )


def _listen(path: Path, port: int) -> tuple[socket.socket, Address]:
    """A folder keeps its address, so that a tab which outlives the server can send what it still holds to the next."""
    saved = key_folder() / "addresses" / fingerprint(str(path.resolve()))
    with contextlib.suppress(OSError, ValueError):
        last_port, token = saved.read_text(encoding="ascii").split()
        if port in (0, int(last_port)):
            return socket.create_server((_LOOPBACK, int(last_port))), Address(int(last_port), token)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise Unusable(f"Port {port} cannot be used: {error.strerror}. Give another --port, or none.") from None
    address = Address(listener.getsockname()[1], secrets.token_urlsafe(24))
    with contextlib.suppress(OSError):  # without a cache, the address is new each time
        saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        saved.write_text(f"{address.port} {address.token}", encoding="ascii")
    return listener, address


def _work_ahead(folders: Mapping[str, OpenFolder], asked: threading.Event) -> None:
    """Between requests, do what the next pages would otherwise wait for."""
    asked.wait()  # the first page goes first
    load_libraries()
    for folder in folders.values():
        with contextlib.suppress(Unusable):
            _read_open_questions(folder)
    gc.freeze()  # all that is loaded by now stays, so collections need not go through it
    while asked.wait():
        asked.clear()
        for folder in folders.values():
            with contextlib.suppress(Unusable):  # the next page says what is wrong with the gradebook
                while folder.catch_up():
                    time.sleep(_PAUSE_SECONDS)


def _read_open_questions(folder: OpenFolder) -> None:
    with folder.transaction():
        waiting = dict.fromkeys(wait.answer for student in folder.summaries() for wait in student.waits)
    for id in list(waiting)[:QUESTIONS_KEPT]:
        time.sleep(_PAUSE_SECONDS)
        with folder.transaction():
            if asked := folder.book.assignment.answers.get(id):
                ClassAnswers(folder.book, asked, folder.roster.shown, folder.kept_rows(id)).open_from(0)
