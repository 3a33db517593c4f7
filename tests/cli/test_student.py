"""The student's commands."""

import json
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest
from helpers import (
    CATALOGUE,
    CHECK,
    LOAD,
    RIGHT,
    SHARE,
    cli,
    is_gone,
    make_course,
    needs_posix,
    notebook,
    wait_for,
    write,
)
from typer.testing import CliRunner

from checker.cli import app
from checker.errors import Unusable
from checker.student.progress import Progress


@pytest.fixture
def here(course, monkeypatch):
    """Runs a command in the course's folder. It starts no process for that, which is quicker."""
    monkeypatch.chdir(course)
    return lambda *arguments, input="": CliRunner().invoke(app, arguments, input=input, catch_exceptions=False)


def test_a_wrong_answer_gives_status_1_and_is_next_in_the_overview(course, here):
    mine = notebook(course / "exercises" / "lab.ipynb", LOAD, "total = 25", SHARE)
    done = cli("exercise", 1, cwd=mine.parent)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout == "Check passed: share is right.\nNot yet: total is 25. You left out the last row.\n"
    assert "not yet" in here().stdout and "check exercise 1" in here().stdout


def test_right_answers_give_status_0_and_replace_damaged_progress(course, here):
    write(course / ".check-progress.json", '{"format": 1, "statuses": [')
    notebook(course / "exercises" / "lab.ipynb", *RIGHT)
    done = cli("all", "--course", course, cwd=course.parent)
    assert (done.returncode, done.stdout) == (0, "Check passed: (total, share) is right.\n")
    assert json.loads(here("--json").stdout)["next"] is None


def test_each_call_shows_one_more_hint(here):
    assert here("hint", "1").stdout == "Hint 1 of 2: Read the file.\n"
    assert here("hint").stdout.endswith("Hint 2 of 2: Add it up.\n")


def test_a_solution_is_shown_before_a_pass_only_if_the_student_agrees(here):
    assert "sum(" not in here("solution", "1", input="n\n").stdout
    assert "total = sum(numbers)" in here("solution", "1", input="y\n").stdout


def test_a_solution_is_shown_at_once_after_a_pass(course, here):
    Progress(statuses={"1": "passed"}).save(course)
    assert "total = sum(numbers)" in here("solution", "1").stdout


def test_json_stands_alone_and_holds_no_answer(course, tmp_path):
    path = notebook(tmp_path / "a.ipynb", "print('noise')\ntotal = '32'\nshare = 31.25")
    done = cli("exercise", 1, "--json", "--notebook", path, "--course", course)
    result = json.loads(done.stdout)
    assert (result["format"], result["score"], result["max_score"]) == (1, 0, 2)
    assert [a["diagnosis"] for a in result["exercises"][0]["answers"]] == ["number_as_text", "percent"]
    assert "32" not in json.dumps(result["exercises"]) and "0.3125" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["exercise", "9"], "no exercise 9"),
        (["all"], "check build"),
        (["all", "--notebook", "absent.ipynb"], "no file absent.ipynb"),
        (["all", "--notebook", "exercises.yaml"], "not a notebook"),
        (["all", "--data", "absent"], "no folder absent"),
        (["all", "--course", "data"], "no exercises.yaml"),
        (["init", "."], "holds a course already"),
        (["export", "canvas", ".", "--gradebook", "a.csv", "--to", "b.csv"], "not an output folder"),
    ],
)
def test_what_cannot_be_used_is_refused_in_one_line(here, arguments, words):
    with pytest.raises(Unusable, match=words) as refusal:
        here(*arguments)
    assert len(refusal.value.args) == 1 and "\n" not in refusal.value.args[0]


def test_a_refusal_goes_to_stderr_with_status_2(course):
    done = cli("exercise", 9, cwd=course)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "no exercise 9" in done.stderr


def test_a_broken_reference_is_our_fault_and_no_zero(tmp_path):
    course = make_course(tmp_path, CATALOGUE, [*RIGHT, "raise ValueError(total)"])
    done = cli("all", "--json", "--notebook", notebook(tmp_path / "a.ipynb", *RIGHT), cwd=course)
    result = json.loads(done.stdout)
    assert (done.returncode, result["score"], result["exercises"][0]["status"]) == (3, None, "fault")
    assert "32" not in json.dumps(result["exercises"])


@pytest.mark.slow
def test_a_students_text_stays_text_on_any_console(course, tmp_path):
    path = notebook(
        tmp_path / "a.ipynb", "total = '[red]\\x1b[2J日本'", "raise ValueError('\\x1b]0;x\\x07')\nshare = 1"
    )
    done = cli("all", "--course", course, "--notebook", path, env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (1, "")
    assert "\x1b" not in done.stdout and "\\x1b]0;x\\x07" in done.stdout


@pytest.mark.parametrize("command", ["", "exercise", "all", "hint", "solution", "watch", "init", "doctor"])
def test_help_names_no_python_type(here, command):
    text = here(*command.split(), "--help").stdout
    assert text.startswith("Usage:") and not re.search(r"<[\w \[\]]+>|TEXT|PATH|INTEGER", text)


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *CHECK[1:], "--help"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"pandas", "jupyter_client", "pydantic"}


@needs_posix
@pytest.mark.slow
def test_colour_on_a_terminal(course, tmp_path):
    import pexpect

    arguments = [*CHECK[1:], "all", "--course", str(course), "--notebook", str(notebook(tmp_path / "a.ipynb", *RIGHT))]
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    assert b"\x1b[32mCheck passed" in pexpect.spawn(CHECK[0], arguments, env=environment, timeout=60).read()


@needs_posix
@pytest.mark.parametrize("kind", ["fork", "cold"])
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL", "none"])
@pytest.mark.slow
def test_no_process_or_file_is_left(tmp_path, kind, ending):
    course = make_course(tmp_path / "course", CATALOGUE.replace("cell_seconds: 3", "cell_seconds: 60"))
    scratch, started, go = tmp_path / "scratch", tmp_path / "started", tmp_path / "go"
    scratch.mkdir()
    cell = f"""
        import _io, os, subprocess, tempfile, time
        tempfile.mkstemp(), subprocess.Popen(["sleep", "90"], start_new_session=True)
        _io.open({str(started)!r}, "w").close()
        while not os.path.exists({str(go)!r}):
            time.sleep(0.05)
    """
    command = [*CHECK, "all", "--notebook", notebook(tmp_path / "a.ipynb", cell)]
    environment = os.environ | {"TMPDIR": str(scratch), "CHECK_LAUNCHER": kind}
    with psutil.Popen(command, cwd=course, env=environment, stderr=subprocess.PIPE) as process:
        wait_for(started.exists)
        family = process.children(recursive=True)
        go.touch() if ending == "none" else process.send_signal(getattr(signal, ending))
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert len(family) >= 2
    wait_for(lambda: all(map(is_gone, family)) and not list(scratch.iterdir()), 10)
