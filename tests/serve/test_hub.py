"""`check serve` as a JupyterHub service: under a real Hub, and beside one that only says who a token is."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from unittest import mock
from urllib.parse import urljoin

import pytest
import requests
from bs4 import BeautifulSoup
from helpers import CHECK, ROOT, needs_sandbox, rows, tool, write
from serving import PEOPLE, make_term, until, work

from checker.errors import Unusable
from checker.serve.app import make_server_app
from checker.serve.hub import find_service, sign_in_by_hub
from checker.serve.people import ROSTER, read_roster
from checker.serve.term import Term
from checker.student.links import from_hub

pytest.importorskip("jupyterhub")

PROXY = str(ROOT / ".tools/node_modules/.bin/configurable-http-proxy")
ACCESS = "access:services!service=check"
VARIABLES = {
    "JUPYTERHUB_SERVICE_NAME": "check",
    "JUPYTERHUB_SERVICE_URL": "http://127.0.0.1:8765",
    "JUPYTERHUB_SERVICE_PREFIX": "/services/check/",
    "JUPYTERHUB_API_TOKEN": "secret",
    "JUPYTERHUB_CLIENT_ID": "service-check",
    "JUPYTERHUB_PUBLIC_URL": "https://hub.example/services/check/",
}
# A user's server that only notes what the Hub has given it.
USERS_SERVER = """
import http.server, json, os, pathlib, urllib.parse
pathlib.Path("environment.json").write_text(json.dumps(dict(os.environ)))
port = urllib.parse.urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"]).port
http.server.HTTPServer(("127.0.0.1", port), http.server.SimpleHTTPRequestHandler).serve_forever()
"""


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def running_hub(folder, public, ports, **settings):
    """Anyone signs in with any password. `settings` are further ones of JupyterHub."""
    command = [*CHECK, "serve", "term", "--out", "out", "--students", "roster.csv"]
    service = {"name": "check", "url": f"http://127.0.0.1:{ports[3]}", "command": command, "timeout": 120}
    service |= {"oauth_no_confirm": True, "environment": {"CHECK_CACHE_DIR": os.environ["CHECK_CACHE_DIR"]}}
    config = {
        "JupyterHub": {
            "public_url": public,
            "services": [service],
            "load_roles": [{"name": "user", "scopes": ["self", ACCESS]}],
            "bind_url": f"http://127.0.0.1:{ports[0]}/jupyter/",
            "hub_bind_url": f"http://127.0.0.1:{ports[1]}",
            "authenticator_class": "dummy",
            "spawner_class": "simple",
            **settings,
        },
        "Spawner": {
            "server_token_scopes": ["users:activity!user", "access:servers!server", ACCESS],
            "cmd": [sys.executable, "-c", USERS_SERVER],
        },
        "SimpleLocalProcessSpawner": {"home_dir_template": f"{folder}/home/{{username}}"},
        "Authenticator": {"allow_all": True, "admin_users": ["root"]},
        "ConfigurableHTTPProxy": {"command": [tool(PROXY)], "api_url": f"http://127.0.0.1:{ports[2]}"},
    }
    log, settings_file = folder / "hub.log", write(folder / "hub.json", json.dumps(config))
    with log.open("w") as output:
        hub = subprocess.Popen([sys.executable, "-m", "jupyterhub", "-f", settings_file], cwd=folder, stdout=output, stderr=output)  # fmt: skip
    try:
        until(lambda: hub.poll() is not None or "JupyterHub is now running" in log.read_text(), 150)
        assert hub.poll() is None, log.read_text()
        yield
    finally:
        hub.terminate()
        hub.wait(60)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """Its address and its folder."""
    folder, ports = tmp_path_factory.mktemp("hub"), free_ports(4)
    make_term(folder)
    write(folder / "roster.csv", PEOPLE.replace("ann,", "Ann,"))
    public = f"http://127.0.0.1:{ports[0]}/jupyter/"
    with running_hub(folder, public, ports):
        yield public, folder


def submit(browser, page, files=None, **fields):
    form = BeautifulSoup(page.text, "html.parser").select("form")[-1]
    hidden = {each["name"]: each["value"] for each in form.select("input[type=hidden]")}
    return browser.post(urljoin(page.url, form["action"]), hidden | fields, files=files, headers={"Referer": page.url})


def sign_in(url, name):
    browser = requests.Session()
    return browser, submit(browser, browser.get(url), username=name, password="any")


@pytest.mark.slow
@needs_sandbox
def test_under_a_real_hub(hub):
    """One test, so that parallel workers do not each start a Hub."""
    public, folder = hub
    url = f"{public}services/check/"

    # A student signs in, comes to the page that she asked for, and hands in.
    ann, page = sign_in(f"{url}me/rain/", "ann")
    assert page.url == f"{url}me/rain/"
    assert "Ann Lee (Ann)" in page.text
    assert "Ann Lee" in ann.get(url).text  # in another tab, which must not outdate the first one's form
    receipt = submit(ann, page, files={"files": ("lab.ipynb", work())})
    assert receipt.url.startswith(f"{url}me/attempts/"), receipt.text
    assert ann.get(f"{url}people").status_code == 403

    # Her own server's token works for the API, and one of hers without the scope does not.
    def as_bearer(token):
        return requests.get(f"{url}api/me", headers={"Authorization": f"Bearer {token}"})

    ann.get(f"{public}hub/spawn")
    noted = folder / "home/ann/environment.json"
    with mock.patch.dict(os.environ, json.loads(until(lambda: noted.exists() and noted.read_text()))):
        token = from_hub(url.rstrip("/")).token  # as `check submit` finds it
    assert as_bearer(token).json()["student"] == "Ann"
    ann.get(f"{public}hub/home")
    xsrf = {"X-XSRFToken": ann.cookies.get("_xsrf", path="/jupyter/hub/")}
    narrow = ann.post(f"{public}hub/api/users/ann/tokens", json={"scopes": ["read:users!user"]}, headers=xsrf)
    refusal = as_bearer(narrow.json()["token"])
    assert (refusal.status_code, ACCESS in refusal.text) == (403, True)
    assert as_bearer("made-up").status_code == 401

    # Signing out there signs her out here at once, even in a tab that is open.
    assert "Ann Lee" in ann.get(f"{url}me/", headers={"Referer": page.url}).text
    ann.get(f"{public}hub/logout")
    assert "/hub/login" in ann.get(f"{url}me/", headers={"Referer": page.url}).url

    # Someone signs in there over her, which leaves the Hub's session as it is.
    shared, _ = sign_in(url, "ann")
    shared.get(f"{public}hub/home")
    xsrf = shared.cookies.get("_xsrf", path="/jupyter/hub/")
    shared.post(f"{public}hub/login?next=/jupyter/hub/home", {"username": "bob", "password": "any", "_xsrf": xsrf})
    page = shared.get(f"{url}me/")
    assert "Bob Roy" in page.text
    assert submit(shared, page).headers["Refresh"] == f"0; url={public}hub/logout"

    # The roster gives the roles, and leaves out even an admin.
    assert sign_in(f"{url}people", "una")[1].status_code == 200
    _, refusal = sign_in(url, "root")
    assert (refusal.status_code, "root, who is not in this course's roster" in refusal.text) == (403, True)

    links, log = [row["link"] for row in rows(folder / "out/links.csv")], (folder / "hub.log").read_text()
    assert all(link.startswith(f"{url}link/") for link in links)
    assert [each for each in (token, *(link.rpartition("/")[2] for link in links)) if each in log] == []


@pytest.fixture
def variables(monkeypatch):
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    return monkeypatch


def test_the_address_is_the_hubs_or_the_one_that_is_given(variables):
    assert find_service(None).url == "https://hub.example/services/check/"
    assert find_service("https://other.example").url == "https://other.example/services/check/"
    variables.delenv("JUPYTERHUB_SERVICE_NAME")  # as in a terminal of a user's server
    assert find_service(None) is None


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("JUPYTERHUB_PUBLIC_URL", "", "public_url"),
        ("JUPYTERHUB_SERVICE_PREFIX", "", "needs JUPYTERHUB_SERVICE_PREFIX"),
        ("JUPYTERHUB_SERVICE_URL", "https://127.0.0.1:8765", "with http and a port"),
    ],
)
def test_a_service_that_cannot_work_says_what_it_lacks(variables, name, value, words):
    variables.setenv(name, value)
    with pytest.raises(Unusable, match=words):
        find_service(None)


@pytest.fixture
def term(tmp_path):
    write(tmp_path / "term/rain/exercises.yaml", "")
    term = Term(tmp_path / "term", tmp_path / "out", "http://localhost")
    with contextlib.closing(term.grading):
        yield term


def client_of(term, variables):
    """Its Hub takes each token for its user's name. Root is an admin, and robot is a service."""

    def user_for_token(name):
        return {"kind": "service" if name == "robot" else "user", "name": name, "admin": name == "root", "scopes": [ACCESS]}  # fmt: skip

    app, service = make_server_app(term), find_service(None)
    variables.setattr(service.oauth, "user_for_token", user_for_token)
    variables.setattr(service.oauth, "token_for_code", lambda code, code_verifier: code)
    sign_in_by_hub(app, service)
    return app.test_client()


def status_of(client, name):
    return client.get("/api/me", headers={"Authorization": f"Bearer {name}"}).status_code


def test_without_a_roster_admins_teach_and_the_rest_are_students_until_there_is_one(term, variables, tmp_path):
    term.people.first_teacher()
    client = client_of(term, variables)
    assert [status_of(client, name) for name in ("cy", "root", "teacher", "robot")] == [200, 200, 403, 401]
    assert [term.people.find(name).role for name in ("cy", "root")] == ["student", "teacher"]

    link = term.people.token_of(term.people.find("root"))
    term.people.enrol(read_roster(write(tmp_path / "roster.csv", PEOPLE)), ROSTER)
    client = client_of(term, variables)
    assert [status_of(client, name) for name in ("ann", "cy", "root", "teacher")] == [200, 403, 403, 403]
    assert term.people.with_token(link) is None


def test_only_the_answer_to_this_browsers_question_signs_in_and_it_leads_to_no_other_site(term, variables):
    client = client_of(term, variables)
    assert "needs cookies" in client.get("/oauth_callback?code=cy&state=any").text

    client.get("/hub-sign-in")
    client.get("/oauth_callback?code=cy&state=another")
    assert client.get("/me/").location.startswith("/hub-sign-in")

    state = client.get("/hub-sign-in?next=//other.example/").location.partition("state=")[2].partition("&")[0]
    assert client.get(f"/oauth_callback?code=cy&state={state}").location.startswith("http://localhost/")
    assert client.get("/me/").status_code == 200
