"""`check serve` as it is run for a class: behind a proxy, under a path, and stopped by a signal."""

import contextlib
from pathlib import Path

import psutil
import pytest
import requests
from bs4 import BeautifulSoup
from helpers import needs_sandbox, write
from serving import make_term, serving, until, work
from werkzeug.test import Client

from checker.serve.app import make_server_app
from checker.serve.server import at_address
from checker.serve.term import Term

URL = "https://school.example/stats/check"


@pytest.mark.parametrize("passed_on", ["/stats/check", ""], ids=["with the path", "without the path"])
def test_addresses_and_cookies_are_the_public_ones_whatever_the_proxy_says(tmp_path, passed_on):
    write(tmp_path / "term/rain/exercises.yaml", "")
    term = Term(tmp_path / "term", tmp_path / "out", URL)
    with contextlib.closing(term.grading):
        client = Client(at_address(make_server_app(term), URL), use_cookies=False)
        headers = {"Host": "127.0.0.1:8765", "X-Forwarded-Host": "other.example", "Origin": "https://school.example"}

        def sent(method, path, **form):
            return client.open(passed_on + path, method=method, headers=headers, data=form)

        def keep_cookie(reply):
            cookie, *attributes = reply.headers["Set-Cookie"].split("; ")
            assert {"Secure", "Path=/stats/check"} <= set(attributes)
            headers["Cookie"] = cookie
            return reply

        link = term.people.link_of(term.people.first_teacher())
        assert keep_cookie(sent("GET", link.removeprefix(URL))).location == "/stats/check/"
        assert sent("GET", "/me").location == f"{URL}/me/"
        page = BeautifulSoup(keep_cookie(sent("GET", "/me/")).text, "html.parser")
        style = page.select("link[rel=stylesheet]")[0]["href"]
        assert style.startswith("/stats/check/")
        with sent("GET", style.removeprefix("/stats/check")) as reply:
            assert reply.status_code == 200

        token = page.select_one("[name=csrf_token]")["value"]
        assert keep_cookie(sent("POST", "/names/hidden", csrf_token=token)).status_code == 303
        headers["Origin"] = "https://other.example"
        assert "Another site" in sent("POST", "/sign-out").text


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def processes_once_begun(server):
    """All that the server has started, if a notebook has written the file `begun`."""
    started = psutil.Process(server.pid).children(recursive=True)
    with contextlib.suppress(psutil.NoSuchProcess):
        return any(Path(each.cwd(), "begun").exists() for each in started) and started


@pytest.mark.slow
@needs_sandbox
def test_no_process_outlasts_the_server_however_it_is_stopped(tmp_path):
    make_term(tmp_path)
    for stop, status in (("kill", -9), ("terminate", 0)):
        with serving(tmp_path) as (server, links):
            url, _, token = links["ann"].rpartition("/link/")
            address, headers = f"{url}/api/rain/hand-ins", {"Authorization": f"Bearer {token}"}
            too_large = requests.post(address, files={"files": ("lab.zip", bytes(70_000_000))}, headers=headers)
            assert too_large.text == "That is past the limit of 30 MB."

            slow = work(twice="import time\nopen('begun', 'w').close()\ntime.sleep(100)")
            assert requests.post(address, files={"files": ("lab.ipynb", slow)}, headers=headers).ok
            started = until(lambda: processes_once_begun(server))
            getattr(server, stop)()
            assert server.wait(20) == status
            until(lambda: not any(map(is_running, started)), 10)  # noqa: B023
