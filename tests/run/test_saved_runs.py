"""Keys and saved runs depend on all that they really depend on."""

import pytest
from helpers import CATALOGUE, cli, grade, grades, job_of, make_course, notebook, write

from checker.kernel.observation import Incident, Observation
from checker.run.saved_runs import CachedRunner

ONE_ANSWER = "exercises: [{id: 1, notebook: lab.ipynb, answers: [x]}]"


@pytest.mark.parametrize("edited", ["helper.py", "factor.txt"])
@pytest.mark.slow
def test_an_edit_on_the_python_path_gives_a_new_key_and_new_runs(tmp_path, edited):
    module = "from pathlib import Path\nvalue = lambda: 2 * int(Path(__file__).with_name('factor.txt').read_text())"
    files = {"helper.py": module, "factor.txt": "2"}
    for name, content in files.items():
        write(tmp_path / "lib" / name, content)
    course = make_course(tmp_path / "course", ONE_ANSWER, ["import helper\nx = helper.value()"])
    notebook(tmp_path / "class" / "ann.ipynb", "from helper import value\nx = value()")
    notebook(tmp_path / "class" / "bob.ipynb", "x = 4")

    def scores():
        environment = {"PYTHONPATH": str(tmp_path / "lib"), "PYTHONDONTWRITEBYTECODE": "1"}
        grade(course, tmp_path / "class", out=tmp_path / "out", options=["--jobs", "1"], env=environment)
        return [score for _, score in grades(tmp_path / "out").values()]

    assert scores() == ["1", "1"]
    write(tmp_path / "lib" / edited, files[edited].replace("2", "3"))
    assert scores() == ["1", "0"]


def runs_needed(folder, observation, change, code="x = 1", confined=False):
    """How many runs three requests take, with a change before the last."""
    runs = []
    for step in range(3):
        if step == 2:
            change()
        CachedRunner(lambda job: runs.append(job) or observation, folder / "runs", confined)(job_of(code))
    return len(runs)


def test_a_change_to_a_file_outside_the_notebooks_folder_needs_a_new_run(tmp_path):
    path = write(tmp_path / "a.txt", "1")
    assert runs_needed(tmp_path, Observation(outside_files=[str(path)]), lambda: write(path, "2")) == 2


def test_a_module_that_appears_on_the_python_path_needs_a_new_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert runs_needed(tmp_path, Observation(), lambda: write(tmp_path / "new.py", "")) == 2


@pytest.mark.parametrize(("name", "confined", "runs"), [("TZ", True, 2), ("LEVEL", False, 2), ("LEVEL", True, 1), ("OTHER", False, 1)])  # fmt: skip
def test_an_environment_variable_counts_only_if_it_reaches_the_notebook(tmp_path, monkeypatch, name, confined, runs):
    code = "import os\nx = os.environ.get('LEVEL')"
    assert runs_needed(tmp_path, Observation(), lambda: monkeypatch.setenv(name, "UTC-3"), code, confined) == runs


def test_a_run_that_used_the_network_is_never_saved(tmp_path):
    assert runs_needed(tmp_path, Observation(incidents={1: [Incident(kind="network_used")]}), lambda: None) == 3


@pytest.mark.slow
def test_a_solution_without_a_seed_is_a_fault_on_that_answer_alone(tmp_path):
    cells = ["import random\nshare = random.random()\ntotal = 32"]
    course, path = make_course(tmp_path / "course", CATALOGUE, cells), notebook(tmp_path / "ann.ipynb", *cells)
    done = grade(course, path, out=tmp_path / "out")
    assert done.returncode == 3 and "needs a seed" in done.stdout
    assert grades(tmp_path / "out") == {"ann": ("fault", "")}
    at_home = cli("all", "--notebook", path, cwd=course)
    assert at_home.returncode == 3 and "total is right" in at_home.stdout
