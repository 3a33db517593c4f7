"""The action and the workflows in examples/ci/."""

import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml
from helpers import CONFINEMENT, LOAD, RIGHT, ROOT, SHARE, needs_posix, notebook, tool, write


def test_the_workflow_examples_pass_actionlint(tmp_path):
    shutil.copy(ROOT / "action.yml", tmp_path)
    (tmp_path / ".git").mkdir()
    for example in (ROOT / "examples" / "ci").glob("github-*.yml"):
        # With a local path, actionlint also checks the inputs against the action itself.
        write(tmp_path / ".github" / "workflows" / example.name, example.read_text().replace("OWNER/check@main", "./"))
    shutil.copytree(ROOT / ".github", tmp_path / ".github", dirs_exist_ok=True)
    done = subprocess.run([tool("actionlint")], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_posix
@pytest.mark.parametrize(("out", "status"), [("", 1), ("results", 0)])
@pytest.mark.slow
def test_the_actions_script(course, tmp_path, out, status):
    notebook(tmp_path / "my work" / "lab.ipynb", LOAD, SHARE)
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    inputs = {"COURSE": str(course), "WORK": "my work", "OUT": out, "SANDBOX": str(not CONFINEMENT).lower()}
    assert set(step["env"]) == {*inputs, "PYTHON"}
    environment = os.environ | inputs | {"PYTHON": sys.executable}
    done = subprocess.run(["bash", "-ec", step["run"]], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert (tmp_path / out / "grades.csv").exists() if out else "share is right" in done.stdout


@needs_posix
@pytest.mark.slow
def test_the_gitlab_examples_script(course, tmp_path):
    job = yaml.safe_load((ROOT / "examples" / "ci" / "gitlab-ci.yml").read_text())["check"]
    notebook(tmp_path / "repository" / "exercises" / "lab.ipynb", *RIGHT)
    write(tmp_path / "repository" / "exercises.yaml", "the student's own")
    script = "\n".join(job["script"]).replace("check grade", " ".join(["check grade", *CONFINEMENT]))
    programs = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"  # noqa: PTH120
    environment = os.environ | {"COURSE": str(course), "CI_PROJECT_DIR": str(tmp_path / "repository"), "PATH": programs}
    subprocess.run(["bash", "-ec", script], cwd=tmp_path / "repository", env=environment, check=True)
    [case] = ElementTree.parse(tmp_path / "repository" / job["artifacts"]["reports"]["junit"]).iter("testcase")
    assert len(case) == 0
