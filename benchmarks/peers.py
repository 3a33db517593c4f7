"""The same course and submissions, set up for nbgrader."""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from checker.grade.key import KeyOptions, obtain_key
from checker.notebooks.check_cells import is_check_cell
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.values import Node

CHECK = Path(sys.executable).with_name("check")
# Peers get the same BLAS setting that our kernels do, and both sides get compiled bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def timed(command, cwd, statuses=(0,)):
    """Seconds, and what it printed."""
    programs = str(Path(command[0]).parent)
    environment = ENVIRONMENT | {"PATH": programs + os.pathsep + ENVIRONMENT["PATH"]}
    began = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode not in statuses:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return seconds, done.stdout


def install(home):
    """An environment of the peers' own. Returns its folder of programs."""
    if not (home / "bin" / "nbgrader").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        packages = ["nbgrader", "matplotlib", "pandas", "scikit-learn"]
        subprocess.run([home / "bin" / "python", "-m", "pip", "install", "--quiet", *packages], check=True)
    return home / "bin"


def assertions(course):
    """For each notebook, one test an exercise, as a peer's author would write it."""
    with Launcher() as launcher:
        key = obtain_key(course, course.exercises(), partial(run, launcher=launcher), KeyOptions())

    def test(answer, want):
        if isinstance(want, Node):
            return f"assert len({answer.name}) == {len(want.items)}"
        if isinstance(want, int | float):
            return f"assert abs({answer.name} - {want}) < 1e-3"
        return f"assert isinstance({answer.name}, str)" if answer.rubric else f"assert {answer.name} == {want!r}"

    return {
        notebook: {e.id: [test(a, key.answers[e.id][a.name].value) for a in e.answers] for e in exercises}
        for notebook, exercises in course.catalogue.notebooks.items()
    }


def for_peer(path, target, tests=None):
    """A copy without our check cells; for nbgrader, with its test cells."""
    document = json.loads(path.read_bytes())
    document["cells"] = [cell for cell in document["cells"] if not is_check_cell("".join(cell["source"]))]
    for id, lines in (tests or {}).items():
        role = {"grade": True, "solution": False, "locked": True, "task": False, "schema_version": 3}
        metadata = {"nbgrader": role | {"grade_id": f"e{id}", "points": 1}}
        cell = {"cell_type": "code", "id": f"e{id}", "execution_count": None, "outputs": []}
        document["cells"].append(cell | {"metadata": metadata, "source": "\n".join(lines)})
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(document), encoding="utf-8")
    return target


def nbgrader_autograde(programs, course, folder, students):
    for name, tests in assertions(course).items():
        for_peer(students[0] / name, folder / "source" / "lab" / name, tests)
        for student in students:
            for_peer(student / name, folder / "submitted" / student.name / "lab" / name, tests)
    shutil.copytree(course.data, folder / "source" / "lab" / "data")
    (folder / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'course'\n")
    timed([programs / "nbgrader", "generate_assignment", "lab"], folder)
    seconds, _ = timed([programs / "nbgrader", "autograde", "lab"], folder)
    assert len(list(folder.glob("autograded/*/lab/*.ipynb"))) == len(students) * len(course.catalogue.notebooks)
    return seconds
