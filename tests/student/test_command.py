"""The student's commands, as processes."""

import json
import os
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
    job_of,
    make_course,
    needs_posix,
    notebook,
    wait_for,
    write,
)  # fmt: skip

from checker.errors import Fault
from checker.run import launcher
from checker.run import launcher as guest_process
from checker.run.runner import run


def test_the_working_loop(course):
    mine = notebook(course / "exercises" / "lab.ipynb", LOAD, "total = 25", SHARE)
    wrong = cli("exercise", 1, cwd=mine.parent)
    assert (wrong.returncode, wrong.stderr) == (1, "")
    assert wrong.stdout == "Check passed: share is right.\nNot yet: total is 25. You left out the last row.\n"
    assert "not yet" in (status := cli(cwd=course).stdout) and "check exercise 1" in status
    assert cli("hint", 1, cwd=course).stdout == "Hint 1 of 2: Read the file.\n"
    assert cli("hint", cwd=course).stdout.endswith("Hint 2 of 2: Add it up.\n")
    assert "sum(" not in cli("solution", 1, cwd=course, input="n\n").stdout
    assert "total = sum(numbers)" in cli("solution", 1, cwd=course, input="y\n").stdout

    write(course / ".check-progress.json", '{"format": 1, "statuses": [')
    notebook(mine, *RIGHT)
    right = cli("all", "--course", course)
    assert (right.returncode, right.stdout) == (0, "Check passed: (total, share) is right.\n")
    assert json.loads(cli("--json", cwd=course).stdout)["next"] is None
    assert "total = sum(numbers)" in cli("solution", 1, cwd=course).stdout


def test_json_stands_alone_and_holds_no_answer(course, tmp_path):
    path = notebook(tmp_path / "a.ipynb", "print('noise')\ntotal = '32'\nshare = 31.25")
    done = cli("exercise", 1, "--json", "--notebook", path, "--course", course)
    result = json.loads(done.stdout)
    assert (result["format"], result["score"], result["max_score"]) == (1, 0, 2)
    assert [a["diagnosis"] for a in result["exercises"][0]["answers"]] == ["number_as_text", "percent"]
    assert "32" not in json.dumps(result["exercises"]) and "0.3125" not in done.stdout


def test_the_key_follows_the_data(course, tmp_path):
    arguments = ("all", "--course", course, "--notebook", notebook(tmp_path / "a.ipynb", "total, share = 32, 0.3125"))
    write(tmp_path / "other" / "numbers.txt", "1\n3\n")
    assert [cli(*arguments, *more).returncode for more in ([], ["--data", tmp_path / "other"])] == [0, 1]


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
def test_what_cannot_be_used_gets_one_line_and_status_2(course, arguments, words):
    done = cli(*arguments, cwd=course)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_a_broken_reference_is_our_fault_and_no_zero(tmp_path):
    course = make_course(tmp_path, CATALOGUE, [*RIGHT, "raise ValueError(total)"])
    done = cli("all", "--json", "--notebook", notebook(tmp_path / "a.ipynb", *RIGHT), cwd=course)
    result = json.loads(done.stdout)
    assert (done.returncode, result["score"], result["exercises"][0]["status"]) == (3, None, "fault")
    assert "32" not in json.dumps(result["exercises"])


@pytest.mark.parametrize("failures", [2, 3])
def test_a_failed_start_is_retried_and_then_a_fault(monkeypatch, failures):
    broken, real = iter(range(failures)), guest_process.environment
    bad = {"PYTHONHASHSEED": "no number"}
    monkeypatch.setattr(guest_process, "environment", lambda *a: real(*a) | ({} if next(broken, None) is None else bad))
    job = job_of("x = 1", asking=["x"])
    with launcher.Launcher() as kernels:
        if failures < 3:
            assert run(job, kernels).readings["x"].value == 1
        else:
            with pytest.raises(Fault, match="did not start"):
                run(job, kernels)


def test_a_students_text_stays_text_on_any_console(course, tmp_path):
    path = notebook(
        tmp_path / "a.ipynb", "total = '[red]\\x1b[2J日本'", "raise ValueError('\\x1b]0;x\\x07')\nshare = 1"
    )
    done = cli("all", "--course", course, "--notebook", path, env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (1, "")
    assert "\x1b" not in done.stdout and "\\x1b]0;x\\x07" in done.stdout


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *CHECK[1:], "--help"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"pandas", "nbclient", "pydantic"}


@needs_posix
def test_colour_on_a_terminal(course, tmp_path):
    import pexpect

    arguments = [*CHECK[1:], "all", "--course", str(course), "--notebook", str(notebook(tmp_path / "a.ipynb", *RIGHT))]
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    assert b"\x1b[32mCheck passed" in pexpect.spawn(CHECK[0], arguments, env=environment, timeout=60).read()


@needs_posix
@pytest.mark.parametrize("kind", ["fork", "cold"])
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL", "none"])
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
