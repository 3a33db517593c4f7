import csv
import functools
import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
import zipfile
from functools import partial
from pathlib import Path

import psutil
import pytest

from checker.catalogue.answers.base import question_about
from checker.catalogue.course import open_course
from checker.run.job import Job, RunLimits
from checker.run.launcher import sandbox_if_any
from checker.run.runner import run
from checker.student.checking import check_work

ROOT = Path(__file__).resolve().parents[1]
LARKFIELD = ROOT.parent / "shared" / "larkfield"
CHECK = [sys.executable, "-m", "checker"]


@functools.cache
def has_sandbox():
    return sandbox_if_any([]) is not None


needs_sandbox = pytest.mark.skipif(not has_sandbox(), reason="needs Linux with Landlock")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
CONFINEMENT = [] if has_sandbox() else ["--no-sandbox"]

CATALOGUE = """
limits: {cell_seconds: 3, notebook_seconds: 30, memory_mb: 512}
exercises:
  - id: 1
    title: Sums
    notebook: lab.ipynb
    task: Set total and share.
    points: 2
    answers:
      - name: total
        mistakes: [{value: total - 7, say: You left out the last row.}]
      - share
    hints: [Read the file., Add it up.]
"""
SECOND_EXERCISE = """
  - id: 2
    title: Halves
    notebook: lab.ipynb
    solution: "half = lambda x: x / 2"
    answers: [half(3), {name: half(None), raises: TypeError}]
"""
LOAD = "numbers = [int(line) for line in open('data/numbers.txt')]"
TOTAL, SHARE = "total = sum(numbers)", "share = numbers[0] / sum(numbers)"
RIGHT = [LOAD, TOTAL, SHARE]  # 32 and 0.3125


def document(*cells, **metadata):
    """A cell is its code, or a dict of whatever differs from a code cell."""
    base = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [base | (cell if isinstance(cell, dict) else {"source": textwrap.dedent(cell)}) for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells})


def markdown(text):
    return {"cell_type": "markdown", "source": text}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def notebook(path, *cells, **metadata):
    return write(path, document(*cells, **metadata))


def make_course(folder, catalogue=CATALOGUE, reference=RIGHT):
    write(folder / "exercises.yaml", textwrap.dedent(catalogue))
    write(folder / "data" / "numbers.txt", "10\n15\n7\n")
    if reference:
        notebook(folder / "reference" / "lab.ipynb", *reference)
    return folder


def cli(*arguments, cwd=None, env=None, input=""):
    done = subprocess.run(
        [*CHECK, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=240,
    )
    assert "Looking for causes failed" not in done.stderr, done.stderr  # the command only logs it
    return done


def grade(course, *paths, out, options=(), env=None):
    return cli("grade", *paths, "--out", out, "--course", course, *CONFINEMENT, *options, env=env)


def check(course, path, launcher, data=None):
    opened = open_course(course, data)
    return check_work(opened, opened.exercises(), path, partial(run, launcher=launcher))


def job_of(*cells, asking=(), seconds=30):
    questions = tuple(map(question_about, asking))
    return Job(dict(enumerate(cells, 1)), questions, RunLimits(seconds, 4 * seconds, 512))


def answers(result):
    return {answer.name: answer for exercise in result.exercises for answer in exercise.answers}


def said(result):
    return "\n".join([*(answer.message for answer in answers(result).values()), *result.notes])


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grades(out):
    return {row["student"]: (row["status"], row["score"]) for row in rows(out / "grades.csv")}


def result_of(out, student):
    return json.loads((out / "results" / f"{student}.json").read_bytes())


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {name: p.read_bytes() for p in files if not (name := p.relative_to(folder).as_posix()).startswith(".check")}


def released_files(folder):
    """Without the zip for Colab, which must hold the same course."""
    files = snapshot(folder)
    [name] = [name for name in files if name.endswith(".zip")]
    with zipfile.ZipFile(io.BytesIO(files.pop(name))) as archive:
        inside = {n.removeprefix("course/"): archive.read(n) for n in archive.namelist() if n.startswith("course/")}
    assert inside == {name: data for name, data in files.items() if not name.startswith("colab/")}
    return files


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return outcome


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def named(cases):
    """The arguments of `pytest.mark.parametrize` for a dict of cases, each under its name."""
    return {"argvalues": cases.values(), "ids": list(cases)}


def library(folder, version):
    """A made-up library, installed in a folder for PYTHONPATH."""
    write(folder / "weigh.py", "add = sum")
    write(folder / f"weigh_lib-{version}.dist-info" / "METADATA", f"Name: weigh-lib\nVersion: {version}\n")
    write(folder / f"weigh_lib-{version}.dist-info" / "top_level.txt", "weigh\n")
    write(folder / f"weigh_lib-{version}.dist-info" / "RECORD", "weigh.py,,\n")
    return str(folder)


def live(folder, *cells):
    """The outputs of each cell, from a stock kernel."""
    import nbformat
    from nbclient import NotebookClient

    folder.mkdir(parents=True, exist_ok=True)
    document = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in cells])
    NotebookClient(document, allow_errors=True, timeout=120, resources={"metadata": {"path": folder}}).execute()
    return [cell.outputs for cell in document.cells]


def shown(outputs):
    [output] = outputs
    return output.data["text/plain"]


BROWSER_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def tool(name):
    """Optional on a developer's machine; CI must have it."""
    path = shutil.which(name)
    assert path or not os.environ.get("CI"), f"{name} is missing"
    return path or pytest.skip(f"needs {name}")


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()
