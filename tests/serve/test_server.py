"""The real command: killed and started again, on PostgreSQL and a cluster, and without its libraries."""

import subprocess
import sys

import pytest
import requests
from dask_cluster import Cluster
from helpers import cli, grades
from serving import serving, until, work

pytestmark = pytest.mark.slow
pytest_plugins = ["postgres"]


def ask(link, path, content=None):
    server, _, token = link.partition("/link/")
    with requests.Session() as session:
        session.trust_env = False
        method, files = ("POST", {"files": ("lab.ipynb", content)}) if content else ("GET", None)
        reply = session.request(
            method, f"{server}/api/{path}", files=files, headers={"Authorization": f"Bearer {token}"}
        )
    assert reply.ok, reply.text
    return reply.json()


def score_of(link, id):
    return until(lambda: ask(link, f"uploads/{id}")["result"])["score"]


def recorded(folder):
    """The scores, as another command reads them while the server runs."""
    cli("export", "feedback", folder / "out" / "rain", "--to", folder / "feedback.zip")
    return {student: score for student, (_, score) in grades(folder / "out" / "rain").items()}


def test_what_has_a_receipt_is_graded_after_a_kill_and_an_endless_notebook_holds_up_nobody(folder):
    slow = work(total="import time\ntime.sleep(4)\ntotal = 5")
    with serving(folder) as (server, links):
        waiting = [ask(links["ann"], "rain/hand-ins", slow)["id"]]
        assert score_of(links["bob"], ask(links["bob"], "rain/hand-ins", work())["id"]) == 4
        waiting.append(ask(links["ann"], "rain/hand-ins", work())["id"])
        assert ask(links["ann"], f"uploads/{waiting[0]}")["state"] == "waiting"
        assert "Another `check serve`" in cli("serve", folder / "term", "--out", folder / "out", "--port", "0").stderr
        server.kill()
    with serving(folder) as (_, links):
        assert [score_of(links["ann"], id) for id in waiting] == [2, 4]
        until(lambda: recorded(folder) == {"ann": "4", "bob": "4"})


def test_postgresql_and_a_cluster_are_one_option_each(folder, postgres, start, tmp_path):
    cluster = Cluster(start, tmp_path)
    cluster.add_worker()
    with serving(folder, "--database", postgres, "--scheduler", cluster.address) as (_, links):
        reads_secrets = "import os\ntotal = 1000 + ('s3cret' in str(os.environ))"
        reply = ask(links["ann"], "rain/hand-ins", work(total=reads_secrets))
        assert score_of(links["ann"], reply["id"]) == 2 and "total is 1000" in str(
            ask(links["ann"], f"uploads/{reply['id']}")
        )
        until(lambda: recorded(folder) == {"ann": "2"})
    assert not list((folder / "out").rglob("*.sqlite3"))


def test_without_its_libraries_the_command_says_how_to_get_them(tmp_path):
    code = "import sys; sys.modules['waitress'] = sys.modules['waitress.server'] = None; from checker.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "serve", tmp_path, "--out", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 2 and "pip install '.[serve]'" in done.stderr
