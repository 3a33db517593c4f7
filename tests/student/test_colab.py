"""A teacher's release in a notebook that is far from its folder, as on Colab."""

import functools
import http.server
import os
import subprocess
import threading
import zipfile

import nbformat
import pytest
from helpers import CATALOGUE, RIGHT, cli, grade, grades, make_course, notebook, write

from checker.notebooks.check_cells import is_check_cell, setup_cell_for_colab

TITLE = 'Sums (1) "å"'


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The folder with the course and its release, whose zip is served on loopback."""
    folder = tmp_path_factory.mktemp("colab")
    course = make_course(folder / "course", f"title: '{TITLE}'{CATALOGUE}")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder / "release" / "colab")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        done = cli(
            "release", folder / "release", "--url", f"http://127.0.0.1:{server.server_port}/sums-1.zip", cwd=course
        )
        assert "put sums-1.zip from there at http" in done.stdout, done.stderr
        yield folder
        server.shutdown()


def first_cell(path):
    return next(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")


def test_a_starter_is_never_judged_against_another_course(released, jupyter, tmp_path):
    setup = first_cell(released / "release" / "exercises" / "lab.ipynb")
    for shown in jupyter.open(tmp_path).run_all(setup, "check(1)"):
        assert "belongs to the course" in shown


@pytest.mark.parametrize(
    ("name", "words"),
    [("absent.zip", "cannot be read"), ("page.zip", "not a zip"), ("other.zip", "does not hold the course")],
)
def test_a_wrong_zip_is_refused(jupyter, tmp_path, name, words):
    write(tmp_path / "page.zip", "<html>")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("course/../../../escaped.txt", "")
    assert words in jupyter.open(tmp_path).run("setup", f"from checker import check\ncheck.setup({TITLE!r}, {name!r})")
    assert not (tmp_path / "escaped.txt").exists()


def test_the_first_cell_fetches_the_course_even_after_a_try_that_failed(released, jupyter, tmp_path):
    jupyter.open(tmp_path).run("setup", f"from checker import check\ncheck.setup({TITLE!r}, 'absent.zip')")
    shown = jupyter.run_all(first_cell(released / "release" / "colab" / "lab.ipynb"), *RIGHT, "check(1)")
    assert shown[-1] == "Check passed: (total, share) is right."


def test_a_notebook_in_the_folder_of_another_course_is_told_so(released, jupyter):
    jupyter.open(released / "release" / "exercises")
    shown = jupyter.run("setup", "from checker import check\ncheck.setup('Rain')")
    assert "belongs to the course 'Rain', but `check` uses 'Sums" in shown


@pytest.mark.slow
def test_a_notebook_from_colab_is_graded_without_fetching_anything(released, tmp_path):
    by_address, by_upload = (
        first_cell(released / "release" / "colab" / "lab.ipynb"),
        setup_cell_for_colab(TITLE, "a.zip", None),
    )
    assert is_check_cell(by_address) and is_check_cell(by_upload) and not is_check_cell(by_upload + "\nx = 1")
    notebook(tmp_path / "class" / "ann.ipynb", by_address, *RIGHT)
    notebook(tmp_path / "class" / "bob.ipynb", "\n".join([by_upload, *RIGHT]))
    grade(released / "course", tmp_path / "class", out=tmp_path / "out")
    assert set(grades(tmp_path / "out").values()) == {("graded", "2")}
    done = cli("all", "--notebook", tmp_path / "class" / "ann.ipynb", cwd=released / "release")
    assert "Note" not in done.stdout and done.returncode == 0


@pytest.mark.slow
def test_grading_with_a_release_warns(released, tmp_path):
    mine = notebook(tmp_path / "ann.ipynb", *RIGHT)
    said = [grade(released / name, mine, out=tmp_path / name).stdout for name in ("release", "course")]
    assert ["This course is a release" in text for text in said] == [True, False]


def test_the_zip_holds_no_solution(released):
    with zipfile.ZipFile(released / "release" / "colab" / "sums-1.zip") as archive:
        [wheel] = [name for name in archive.namelist() if name.endswith(".whl")]
        names = [*archive.namelist(), *zipfile.ZipFile(archive.open(wheel)).namelist()]
    assert "course/exercises.key" in names and "checker/inline.py" in names
    assert [name for name in names if "reference/" in name] == []


IN_COLAB = """
import json, sys, nbformat, nbclient
cells = [nbformat.v4.new_code_cell(code) for code in sys.argv[1:]]
nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=300).execute()
print(cells[-1].outputs[0].data["text/plain"])
"""
UPLOAD = """
import pandas, sys, types
files = types.SimpleNamespace(upload=lambda: {{"sums-1 (1).zip": open({path!r}, "rb").read()}})
sys.modules["google"], sys.modules["google.colab"] = types.ModuleType("google"), types.SimpleNamespace(files=files)
"""


@pytest.mark.slow
@pytest.mark.skipif("COLAB_PYTHON" not in os.environ, reason="`.ci/others` makes an environment like Colab's")
@pytest.mark.parametrize("way", ["address", "upload"])
def test_one_cell_installs_the_package_and_changes_no_library(released, tmp_path, way):
    python = os.environ["COLAB_PYTHON"]

    def in_colab(*arguments):
        environment = os.environ | {"PATH": os.pathsep.join([os.path.dirname(python), os.environ["PATH"]])}  # noqa: PTH120
        done = subprocess.run([python, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    in_colab("-m", "pip", "uninstall", "--yes", "notebook-check", "latex2mathml")
    before = set(in_colab("-m", "pip", "list", "--format=freeze").split())
    colab = released / "release" / "colab"
    setup = first_cell(colab / "lab.ipynb") if way == "address" else setup_cell_for_colab(TITLE, "sums-1.zip", None)
    said = in_colab("-c", IN_COLAB, UPLOAD.format(path=str(colab / "sums-1.zip")), setup, *RIGHT, "check(1)")
    assert said.startswith("Check passed: (total, share) is right.\n")
    assert before < set(in_colab("-m", "pip", "list", "--format=freeze").split())
