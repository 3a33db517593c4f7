"""Serves the marking page on loopback until Ctrl-C, and then brings the reports up to date."""

import logging
import secrets
import socket
import threading
import webbrowser
from pathlib import Path

from werkzeug.serving import make_server

from checker.batch.publish import publish
from checker.errors import Unusable
from checker.grade.terminal import say
from checker.marking_page.app import make_app
from checker.marking_page.desk import Desk
from checker.output.guarding import locked

_LOOPBACK = "127.0.0.1"


def serve(out: Path, port: int, opens_browser: bool) -> None:
    """Port 0 is any free one."""
    desk, token = Desk(out), secrets.token_urlsafe(24)

    def write_reports() -> list[str]:
        try:
            with locked(desk.folder):
                return [f"The grades, the report and the feedback in {out} are up to date.", *publish(out).notes]
        except OSError as error:
            raise Unusable(f"Cannot write {error.filename}: {error.strerror}. Your marks are saved.") from None

    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # each line of its log would hold the token
    with _listening(port) as listener:
        server = make_server(_LOOPBACK, port, make_app(desk, token, write_reports), True, fd=listener.fileno())
        address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        say(f"Mark at {address}", "Every change is saved at once. Press Ctrl-C when you are done.")
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()  # it returns at Ctrl-C
    say(*write_reports())


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise Unusable(f"Port {port} cannot be used: {error.strerror}. Give another --port, or none.") from None
