"""Answers a request for one of the course's files from that file, and notes any other use of the network."""

import email
import errno
import io
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import wrapt

from checker.kernel.surroundings.file_hooks import replace_function
from checker.kernel.surroundings.incidents import IncidentLog
from checker.kernel.surroundings.paths import StandIns, who_is_asking
from checker.notebooks.file_names import is_address, path_in_address, plain_address


class Network:
    """Install its hooks before any library is loaded. They idle until `begin` is called."""

    def __init__(self, log: IncidentLog) -> None:
        self._log = log
        self._stand_ins: StandIns | None = None
        self._urls: dict[str, str] = {}
        self.is_closed = False
        self._address: str | None = None  # the one that is being fetched

    def begin(self, stand_ins: StandIns, urls: Mapping[str, str], is_closed: bool) -> None:
        self._stand_ins, self.is_closed = stand_ins, is_closed
        self._urls = {plain_address(address): file for address, file in urls.items()}

    def install(self) -> None:
        replace_function("socket", "getaddrinfo", self._look_up_host)
        replace_function("time", "sleep", self._sleep)
        wrapt.register_post_import_hook(self._hook_urllib, "urllib.request")
        wrapt.register_post_import_hook(self._hook_requests, "requests.sessions")

    def course_file_for(self, address: str) -> str | None:
        """The real path of the course's file that stands in for the address, if there is one."""
        if self._stand_ins is None or not is_address(address):
            return None
        listed = self._urls.get(plain_address(address))
        named = [listed] if listed else self._stand_ins.index.matches(path_in_address(address))
        if len(named) > 1:
            self._log.add("ambiguous_file", address, named)
        if len(named) != 1:
            return None
        if not listed:
            self._log.add("course_file_used", address, named)
        self._stand_ins.has_given_data = True
        return self._stand_ins.in_work(named[0])

    def note_use(self, address: str) -> None:
        self._log.add("network_refused" if self.is_closed else "network_used", address)

    def _look_up_host(self, look_up: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Nearly every connection begins here, whichever library makes it."""
        host = args[0] if args else kwargs.get("host")
        if self._stand_ins is not None and host:
            self.note_use(self._address or (host.decode() if isinstance(host, bytes) else str(host)))
            if self.is_closed:
                raise OSError(errno.ENETUNREACH, "there is no network during grading")
        return look_up(*args, **kwargs)

    def _sleep(self, sleep: Callable[[float], None], seconds: float, /) -> None:
        """Downloaders wait between their tries, which would use up the cell's time."""
        if not self._is_retrying():
            sleep(seconds)

    def _is_retrying(self) -> bool:
        if self._stand_ins is None or not self._log.count("network_refused"):
            return False
        return sys.exception() is not None or who_is_asking(self._stand_ins.in_work(".")) != "student"

    def _fetch(self, address: str, fetch: Callable[[], Any]) -> Any:
        self._address = address
        try:
            return fetch()
        finally:
            self._address = None

    def _hook_urllib(self, urllib_request: Any) -> None:
        """pandas, NumPy, scikit-learn and seaborn all download through urllib."""

        def open_address(open_for_real: Callable[..., Any], _: object, args: Any, kwargs: Any) -> Any:
            request = args[0] if args else kwargs["fullurl"]
            address = getattr(request, "full_url", request)
            file = self.course_file_for(address)
            if file is None:
                return self._fetch(address, lambda: open_for_real(*args, **kwargs))
            content = Path(file).read_bytes()
            headers = email.message_from_string(f"Content-Length: {len(content)}\n")
            response = urllib_request.addinfourl(io.BytesIO(content), headers, address, 200)
            response.msg = response.reason = "OK"
            response.getheader = headers.get
            return response

        wrapt.wrap_function_wrapper(urllib_request, "OpenerDirector.open", open_address)

    def _hook_requests(self, sessions: Any) -> None:
        def send(send_for_real: Callable[..., Any], adapter: Any, args: Any, kwargs: Any) -> Any:
            request = args[0] if args else kwargs["request"]
            file = self.course_file_for(request.url)
            if file is None:
                return self._fetch(request.url, lambda: send_for_real(*args, **kwargs))
            content = Path(file).read_bytes()
            headers = {"Content-Length": str(len(content))}
            urllib3 = sys.modules["urllib3"]  # requests has loaded it
            response = urllib3.HTTPResponse(io.BytesIO(content), headers, 200, reason="OK", preload_content=False)
            return adapter.build_response(request, response)

        wrapt.wrap_function_wrapper(sessions, "HTTPAdapter.send", send)
