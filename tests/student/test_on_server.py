import hashlib
import json

import pytest
from every_kind import ALL_WRONG, SOLUTIONS, WRONG, filled_in, make_every_kind, saved, statuses
from helpers import RIGHT, cli, document, markdown, needs_sandbox, notebook, write
from serving import PEOPLE, serving
from typer.testing import CliRunner
from werkzeug import Response

from checker.author.build import built_starter
from checker.catalogue.course import open_course
from checker.cli import app
from checker.errors import Unusable
from checker.notebooks.cells import Submission
from checker.notebooks.reading import read_notebook
from checker.run.launcher import Launcher
from checker.student.doctor import examine
from checker.student.on_server import RepeatedChecks
from checker.student.progress import Progress
from checker.student.upload import packed
from checker.student.watch import Watch


def test_a_check_goes_to_the_server_and_starts_no_kernel(stand_in, monkeypatch):
    monkeypatch.setattr(Launcher, "prepare", pytest.fail)
    monkeypatch.chdir(stand_in.lab.parent)
    done = CliRunner().invoke(app, ["exercise", "2", "--link", stand_in.link], catch_exceptions=False)
    assert done.stdout.startswith("Not yet") and done.exit_code == 1
    assert stand_in.cells_sent() == RIGHT and Progress.load(stand_in.release).statuses == {"2": "wrong"}

    notebook(stand_in.lab, "import absent_library, json")
    report = {each.subject: each for each in examine(stand_in.course)}
    assert "Ann Lee" in report["Server"].text and report["Libraries"].text.startswith("absent_library is missing")


def test_a_notebook_without_its_outputs_is_read_as_the_same_cells(stand_in):
    metadata = {"id": "colab", "tags": ["exercise-1"], "nbgrader": {"grade_id": "q1"}, "otter": {"tests": ["q2"]}}
    code = {"id": "a", "source": "é = 1\n", "metadata": metadata, "execution_count": 7, "outputs": [{"text": "1"}]}
    text = markdown("![](attachment:a.png)") | {"id": "b", "attachments": {"a.png": {"image/png": "AAAA"}}}
    mine = read_notebook("lab.ipynb", document(code, text).encode())
    files = packed(stand_in.course, {"lab.ipynb": Submission(mine)}, {}, "token")
    assert read_notebook("lab.ipynb", files["lab.ipynb"]) == mine


def test_a_script_goes_as_it_is(stand_in, tmp_path):
    script = write(tmp_path / "mine.py", "\n\ntotal = 1\n")
    options = ["--notebook", str(script), "--course", str(stand_in.release), "--link", stand_in.link]
    CliRunner().invoke(app, ["exercise", "1", *options], catch_exceptions=False)
    assert stand_in.uploads == [{"lab.py": script.read_bytes()}]


def test_watch_spends_a_check_only_on_what_can_change_a_verdict(stand_in):
    course = stand_in.course
    watch = Watch(course, None, RepeatedChecks(stand_in.client(), course).check)

    def checks_after(content):
        write(stand_in.lab, content)
        watch._check_if_changed("lab.ipynb", lambda: None)
        return len(stand_in.uploads)

    text = markdown("Because.")
    assert checks_after(document(text, "total = 1")) == 1
    assert checks_after(document(text, {"source": "total = 1", "execution_count": 3})) == 1
    assert checks_after("") == checks_after(document(text, "total = 1")) == 1  # as when it is caught in mid-save
    assert checks_after(document(text, "", "total = 1")) == 1
    assert "`'cell 2'` in cell 3" in watch.outcome(watch.current).answers[0].message
    assert checks_after(document(markdown("Because of rain."), "total = 1")) == 2  # that answer was still open

    stand_in.replies = [Response("Wait until noon.", 429)]
    assert checks_after(document("total = 2")) == 2 and str(watch.results["lab.ipynb"]) == "Wait until noon."
    assert checks_after(document("total = 2")) == 3


def test_run_all_spends_two_checks(stand_in):
    course = stand_in.course
    checks = RepeatedChecks(stand_in.client(), course)
    work = {"lab.ipynb": Submission(read_notebook("lab.ipynb", stand_in.lab.read_bytes()))}
    for id in "1231":
        result = checks.check(course.exercises([id]), work)
        assert [exercise.id for exercise in result.exercises] == [id] and result.max_score == 1
    assert len(stand_in.uploads) == 2


@pytest.mark.parametrize("command", [["validate"], ["grade", "exercises", "--out", "../out", "--no-sandbox"]])
def test_a_teachers_command_refuses_the_release(stand_in, monkeypatch, command):
    monkeypatch.chdir(stand_in.release)
    with pytest.raises(Unusable, match=r"is a release.*Use the instructor's folder"):
        CliRunner().invoke(app, command, catch_exceptions=False)


@needs_sandbox
@pytest.mark.slow
def test_the_real_server_says_what_a_check_at_home_says(tmp_path):
    course = make_every_kind(tmp_path / "term" / "kinds")
    write(tmp_path / "roster.csv", PEOPLE)
    own = {"XDG_CONFIG_HOME": str(tmp_path / "config")}
    mine = saved(tmp_path / "mine.ipynb", filled_in(built_starter(open_course(course), "lab.ipynb"), SOLUTIONS | WRONG))
    here = json.loads(cli("all", "--notebook", mine, "--json", cwd=course).stdout)
    with serving(tmp_path) as (_, links):
        release = tmp_path / "keyless"
        assert cli("release", release, "--server", links["ann"].partition("/link/")[0], cwd=course).returncode == 0
        checked = cli("all", "--notebook", mine, "--json", "--link", links["ann"], cwd=release, env=own)
        handed_in = cli("submit", "--notebook", mine, "--json", cwd=release, env=own)
    there = json.loads(checked.stdout)
    assert statuses(there) == ALL_WRONG and checked.returncode == 1
    assert (there["exercises"], there["notes"]) == (here["exercises"], here["notes"])
    [file] = json.loads(handed_in.stdout)["receipt"]["files"]
    assert file["sha256"] == hashlib.sha256(mine.read_bytes()).hexdigest() and handed_in.returncode == 0
