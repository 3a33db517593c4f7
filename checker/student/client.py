"""A student's side of protocol.py: requests to `check serve`, with a sentence for whatever goes wrong."""

import contextlib
import getpass
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote

import requests

from checker.catalogue.shape import Server
from checker.errors import Unusable
from checker.grade.terminal import one_line
from checker.student import links
from checker.student.protocol import Person, Reply
from checker.values.record import Record

SILENT_SECONDS = 60  # without any data going or coming
QUEUE_SECONDS = 900  # of waiting for feedback
_MAX_SENTENCE = 1000
_HOW_TO_GIVE = "Paste it when a check asks for it, or run `check all --link LINK` once."
_Sent = TypeVar("_Sent", bound=Record)

Ask = Callable[[str], str]  # shows a question, and returns what the student types, or nothing if nobody is there


def ask_in_terminal(question: str) -> str:
    with contextlib.suppress(EOFError):
        return getpass.getpass(question) if sys.stdin and sys.stdin.isatty() else ""
    return ""


def connect(server: Server, link: str | None = None, ask: Ask = ask_in_terminal) -> "Client":
    """A client with this link, or else the saved one, the Hub's token, or one that is asked for. A new one is kept."""
    url = server.url.rstrip("/")
    if not link and (known := links.saved(url) or links.from_hub(url)):
        return Client(known, server.assignment)
    link = link or ask(one_line(f"Paste your personal link to {url}, which will not show, and press Enter: "))
    if not link:
        raise Unusable(one_line(f"{url} needs the personal link that your teacher sent you. {_HOW_TO_GIVE}"))
    client = Client(links.from_link(url, link), server.assignment)
    client.person()  # a link that does not work must not replace one that does
    with contextlib.suppress(OSError):  # it still serves this time
        links.keep(client.access)
    return client


@dataclass(frozen=True)
class Client:
    """Speaks for one student about one assignment. Each failure is an Unusable."""

    access: links.Access
    assignment: str
    stop: threading.Event = field(default_factory=threading.Event)  # ends a wait

    def person(self) -> Person:
        return self._request(Person, "GET", ["me"])

    def check(self, files: Mapping[str, bytes], exercises: Sequence[str]) -> Reply:
        form = [("files", file) for file in files.items()]
        return self._request(Reply, "POST", [self.assignment, "checks"], files=form, data={"exercise": exercises})

    def hand_in(self, files: Mapping[str, bytes]) -> Reply:
        form = [("files", file) for file in files.items()]
        return self._request(Reply, "POST", [self.assignment, "hand-ins"], files=form)

    def wait_for(self, reply: Reply) -> Reply:
        """Asks again until the upload is through the queue."""
        deadline = time.monotonic() + QUEUE_SECONDS
        while reply.state == "waiting":
            if self.stop.wait(min(max(reply.wait_seconds, 0.05), 30)) or time.monotonic() > deadline:
                raise Unusable(one_line(f"The server is too busy to give feedback now. {reply.message}"))
            reply = self._request(Reply, "GET", ["uploads", reply.id])
        return reply

    def _request(self, kind: type[_Sent], method: str, path: Sequence[str], **form: Any) -> _Sent:
        url = self.access.url
        address = "/".join([url, "api", *(quote(part, safe="") for part in path)])
        try:
            # A redirect is not followed, as it could take the work and the token anywhere.
            response = requests.request(
                method, address, auth=self.access, timeout=SILENT_SECONDS, allow_redirects=False, **form
            )
        except requests.exceptions.SSLError:
            problem = f"The connection to {url} is not secure. Try another network, or tell your teacher."
        except requests.Timeout:
            problem = f"{url} did not answer within {SILENT_SECONDS} seconds. Try again."
        except requests.RequestException:
            problem = f"{url} cannot be reached. If you are online, the server may be down: try again in a while."
        else:
            with contextlib.suppress(ValueError):
                if 200 <= response.status_code < 300:
                    return kind.model_validate_json(response.content)
            problem = self._refusal(response)
        raise Unusable(one_line(problem))

    def _refusal(self, response: requests.Response) -> str:
        """The server's own sentence. Anything but plain text is from something on the way, such as a proxy."""
        url, status = self.access.url, response.status_code
        is_sentence = status >= 400 and response.headers.get("Content-Type", "").startswith("text/plain")
        sentence = response.content.decode(errors="replace").strip()[:_MAX_SENTENCE] if is_sentence else ""
        if status == 401 and self.access.is_from_hub:
            return f"{url} does not know you by your JupyterHub sign-in. Ask your teacher to add you."
        if status == 401 and sentence:
            links.forget(self.access)  # so that the next try asks for the new one
            return f"{sentence} {_HOW_TO_GIVE}"
        if status == 413 and not sentence:
            return f"Your files are too large for {url}. Clear your notebook's outputs, or tell your teacher."
        if status >= 500 and not sentence:
            return f"{url} is down or busy (error {status}). Try again in a while."
        return sentence or (
            f"What answered at {url} is not the course's server (status {status}). "
            "If this network has a sign-in page, open that in a browser first. Otherwise tell your teacher."
        )
