"""Answers a request for one of the course's files from that file, and notes any other use of the network."""

import email
import errno
import io
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import wrapt

from checker.kernel.cells import IncidentLog
from checker.kernel.surroundings.file_hooks import replace_function
from checker.kernel.surroundings.paths import CourseFiles, who_is_asking
from checker.notebooks.file_names import is_address, path_in_address, plain_address


class Network:
    """Wraps urllib, requests and the look-up of hosts. The hooks idle until `begin` is called."""

    def __init__(self, log: IncidentLog) -> None:
        self._log = log
        self._course_files: CourseFiles | None = None
        self._urls: dict[str, str] = {}
        self.is_closed = False
        self._address: str | None = None  # the one that is being fetched

    def begin(self, course_files: CourseFiles, urls: Mapping[str, str], is_closed: bool) -> None:
        self._course_files, self.is_closed = course_files, is_closed
        self._urls = {plain_address(address): file for address, file in urls.items()}

    def install(self) -> None:
        replace_function("socket", "getaddrinfo", self._look_up_host)
        replace_function("time", "sleep", self._sleep)
        wrapt.register_post_import_hook(self._hook_urllib, "urllib.request")
        wrapt.register_post_import_hook(self._hook_requests, "requests.sessions")

    def course_file_for(self, address: str) -> str | None:
        """The real path of the course's file that stands in for the address, if there is one."""
        if self._course_files is None or not is_address(address):
            return None
        listed = self._urls.get(plain_address(address))
        named = [listed] if listed else self._course_files.index.matches(path_in_address(address))
        if len(named) > 1:
            self._log.add("ambiguous_file", address, named)
        if len(named) != 1:
            return None
        if not listed:
            self._log.add("course_file_used", address, named)
        self._course_files.has_given_data = True
        return self._course_files.in_work(named[0])

    def note_use(self, address: str) -> None:
        self._log.add("network_refused" if self.is_closed else "network_used", address)

    def _look_up_host(self, look_up: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Notes or refuses a connection. Nearly every one begins here, whichever library makes it."""
        host = args[0] if args else kwargs.get("host")
        if self._course_files is not None and host:
            self.note_use(self._address or (host.decode() if isinstance(host, bytes) else str(host)))
            if self.is_closed:
                raise OSError(errno.ENETUNREACH, "there is no network during grading")
        return look_up(*args, **kwargs)

    def _sleep(self, sleep: Callable[[float], None], seconds: float, /) -> None:
        """Skips the waits between a refused downloader's tries, which would use up the cell's time."""
        is_retrying = (
            self._course_files is not None
            and self._log.count("network_refused")
            and (sys.exception() is not None or who_is_asking(self._course_files.in_work(".")) != "student")
        )
        if not is_retrying:
            sleep(seconds)

    def _fetch(self, address: str, fetch: Callable[[], Any]) -> Any:
        """Fetches for real, so that the look-up of the host is noted under the whole address."""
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
