"""`check mark`: serves the app on loopback, under an address that nobody else can guess."""

import contextlib
import logging
import secrets
import socket
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import flask
import werkzeug
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.terminal import say
from checker.run.saved_runs import key_folder
from checker.teacher.publish import write_files
from checker.web.app import make_app
from checker.web.background import work_between_requests
from checker.web.folders import open_folders

if TYPE_CHECKING:
    from _typeshed.wsgi import WSGIApplication

_LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
    port: int
    token: str


def serve(path: Path, port: int, opens_browser: bool) -> None:
    """Serve until Ctrl-C, and then bring the files up to date. Port 0 is the one of last time, or else any."""
    folders = open_folders(path)
    app = make_app(folders)
    work_between_requests(app, folders)
    listener, address = _listen(path, port)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # each line of its log would hold the token
    with listener:
        server = make_server(_LOOPBACK, 0, behind_token(app, address.token), True, fd=listener.fileno())
        url = f"http://{_LOOPBACK}:{address.port}/{address.token}/"
        say(f"Mark at {url}", "Every change is saved at once. Press Ctrl-C when you are done.")
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.serve_forever()  # it returns at Ctrl-C
    for folder in folders.values():
        say(*write_files(folder.book.out))


def behind_token(app: flask.Flask, token: str) -> "WSGIApplication":
    """The token begins each address. In a cookie, it would also go to any other server on this machine."""
    app.config.update(TRUSTED_HOSTS=[_LOOPBACK, "localhost"])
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
