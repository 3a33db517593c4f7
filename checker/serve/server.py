"""`check serve`: opens the term, and serves it with Waitress."""

import contextlib
import logging
import socket
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

import filelock
import flask
from waitress.server import create_server

from checker.errors import Unusable
from checker.grade.terminal import line, say
from checker.gradebook.names import some_names
from checker.serve.app import make_server_app
from checker.serve.hub import find_service, sign_in_by_hub
from checker.serve.lti.pages import start_outbox
from checker.serve.people import LINKS, ROSTER, read_roster
from checker.serve.term import Term
from checker.student.protocol import MAX_UPLOAD_BYTES
from checker.teacher.publish import write_files
from checker.values.show import plural
from checker.web.background import work_between_requests

if TYPE_CHECKING:
    from _typeshed.wsgi import StartResponse, WSGIApplication, WSGIEnvironment

THREADS = 16
CONNECTIONS = 900  # most systems let a process open 1,024 files


@dataclass(frozen=True)
class Settings:
    """What one `check serve` command asks for."""

    root: Path
    out: Path
    roster: Path | None = None
    host: str = "127.0.0.1"
    port: int = 0
    url: str | None = None
    database: str | None = None
    scheduler: str | None = None


def serve(settings: Settings) -> None:
    """Serve until Ctrl-C, and then bring the output folders' files up to date."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    if service := find_service(settings.url):
        settings = replace(settings, host=service.host, port=service.port, url=service.url)
    people = read_roster(settings.roster) if settings.roster else None
    with _listen(settings) as listener, _only_server(settings.out):
        url = _address(settings, listener.getsockname()[1])
        term = Term(settings.root, settings.out, url, settings.database, settings.scheduler)
        with contextlib.closing(term.grading):
            term.people.enrol(people or (), ROSTER if people else None)
            teacher = term.people.first_teacher()
            say("Starting. A course that is new here is validated first.")
            term.open_assignments(lambda text: say(*(line(each, "red") for each in text.split("\n"))))
            term.warm_up()
            app = make_server_app(term)
            if service:
                sign_in_by_hub(app, service)
            work_between_requests(app, app.config["FOLDERS"])
            start_outbox(app)
            server = create_server(
                at_address(app, url),
                sockets=[listener],
                threads=THREADS,
                connection_limit=CONNECTIONS,
                asyncore_use_poll=True,
                channel_timeout=30,
                max_request_body_size=4 * MAX_UPLOAD_BYTES,  # past this Waitress hangs up, and our refusal is lost
                ident="check",
            )
            by_link = f"Sign in as {teacher.label} at {term.people.link_of(teacher)}"
            say(
                f"Serving {plural(len(term.assignments), 'assignment')} at {url}/",
                f"Everyone's personal link is in {settings.out / LINKS}.",
                "JupyterHub signs people in." if service else by_link,  # others read the Hub's log
            )
            server.run()  # it returns at Ctrl-C
    for assignment in term.assignments.values():
        try:
            say(*write_files(assignment.out))
        except Unusable as problem:
            say(*problem.args)
        if waiting := sorted(assignment.unrecorded()):
            say(f"Those files lack the latest work of {some_names(waiting)}. It is graded after the next start.")


def at_address(app: flask.Flask, url: str) -> "WSGIApplication":
    """The app as if each request had come to its public address. So no proxy's header is needed, or trusted.

    The proxy may pass on the address's path, or take it off.
    """
    address = urlsplit(url)
    prefix = unquote(address.path).encode().decode("latin-1")

    def application(environ: "WSGIEnvironment", start_response: "StartResponse") -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        path = path.removeprefix(prefix) if f"{path}/".startswith(f"{prefix}/") else path
        public = {"wsgi.url_scheme": address.scheme, "HTTP_HOST": address.netloc, "SCRIPT_NAME": prefix}
        return app(environ | public | {"PATH_INFO": path or "/"}, start_response)

    return application


def _listen(settings: Settings) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        return socket.create_server((settings.host, settings.port), family=family, backlog=1024)
    except OSError as error:
        where = f"{settings.host}, port {settings.port}"
        raise Unusable(f"Cannot listen at {where}: {error.strerror}. Give another --host or --port.") from None


def _address(settings: Settings, port: int) -> str:
    host = socket.getfqdn() if settings.host in ("0.0.0.0", "::", "") else settings.host
    url = settings.url or f"http://{f'[{host}]' if ':' in host else host}:{port}"
    address = urlsplit(url)
    if address.scheme not in ("http", "https") or not address.hostname or address.query or address.fragment:
        raise Unusable("Give --url the address that students use, such as https://school.example/check.")
    default_port = {"http": ":80", "https": ":443"}[address.scheme]  # a browser leaves it out of the origin
    return f"{address.scheme}://{address.netloc.lower().removesuffix(default_port)}{address.path.rstrip('/')}"


def _only_server(out: Path) -> contextlib.AbstractContextManager[object]:
    (out / ".check").mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        return filelock.FileLock(out / ".check" / "server.lock").acquire(timeout=0)
    except filelock.Timeout:
        raise Unusable(f"Another `check serve` is using {out}.") from None
