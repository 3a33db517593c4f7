import pytest
from helpers import cli, make_course, write

from checker.author.build import build_starters
from checker.catalogue.course import open_course


@pytest.fixture(params=["lab.ipynb", "lab.py"])
def name(request):
    return request.param


def build(folder, name, task="First.", force=False):
    """Builds a course of one exercise, and returns the path of its starter."""
    text = f"exercises: [{{id: 1, notebook: {name}, task: {task}, solution: x = 1, answers: [x]}}]"
    build_starters(open_course(make_course(folder, text, None)), force)
    return folder / "exercises" / name


def edit(starter):
    write(starter, starter.read_text().replace("x = ...", "x = 5"))


def test_a_starter_that_was_built_is_replaced(tmp_path, name):
    build(tmp_path, name)
    assert "Second." in build(tmp_path, name, task="Second.").read_text()


def test_an_edited_starter_is_left_alone(tmp_path, name):
    edit(starter := build(tmp_path, name))
    before = starter.read_text()
    assert build(tmp_path, name, task="Second.").read_text() == before


def test_force_replaces_an_edited_starter(tmp_path, name):
    edit(build(tmp_path, name))
    assert "x = ..." in build(tmp_path, name, force=True).read_text()


@pytest.mark.slow
def test_the_command_stops_at_an_edited_starter_unless_it_is_forced(tmp_path):
    edit(build(tmp_path, "lab.ipynb"))
    refused, forced = cli("build", cwd=tmp_path), cli("build", "--force", cwd=tmp_path)
    assert (refused.returncode, "--force replaces it" in refused.stderr) == (2, True)
    assert (forced.returncode, forced.stdout) == (0, "Wrote exercises/lab.ipynb.\n")
