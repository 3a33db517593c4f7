"""`check(4)` in a live kernel, `check watch` in a real terminal, and the pytest plugin."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest
from helpers import (
    CATALOGUE,
    CHECK,
    LOAD,
    RIGHT,
    ROOT,
    SHARE,
    TOTAL,
    cli,
    document,
    grade,
    live,
    make_course,
    needs_posix,
    notebook,
    result_of,
    shown,
    wait_for,
    write,
)  # fmt: skip

from checker.student.progress import Progress

SETUP = "from checker import check\ncheck.setup()"
SECOND = """
  - id: 2
    title: Halves
    notebook: lab.ipynb
    solution: "half = lambda x: x / 2"
    answers: [half(3), {name: half(None), raises: TypeError}]
"""


def test_in_a_notebook(course):
    outputs = live(
        course / "exercises",
        SETUP,
        "\n".join([*RIGHT, "import os, psutil\nos.chdir('/')\nnames = set(globals()) | {'names'}"]),
        "check(1)",
        "total = '<b>'",
        "check(1)",
        "assert not {n for n in set(globals()) - names if n[0] != '_'} and not psutil.Process().children()",
        "check.hint(1)",
        "check(9)",
    )
    assert shown(outputs[2]) == "Check passed: (total, share) is right."
    assert "total was right after cell 2, but cell 4 changed it" in shown(outputs[4])
    assert outputs[4][0].data["text/html"].count("<div") == 2 and outputs[5] == []
    assert shown(outputs[6]) == "Hint 1 of 2: Read the file."
    assert "no exercise 9" in shown(outputs[7])
    assert json.loads((course / ".check-progress.json").read_bytes())["statuses"] == {"1": "wrong"}


def test_a_live_check_changes_nothing_and_can_be_repeated(tmp_path):
    text = "exercises:\n" + "".join(
        f"- {{id: {n}, notebook: lab.ipynb, answers: [stack.pop() + {n}]}}\n" for n in (1, 2)
    )
    course = make_course(tmp_path, text, ["stack = [10, 20, 30]"])
    checks = ["check(2)", "check(1)", "check(1)", "check(2)"]
    outputs = live(course / "exercises", SETUP, "stack = [10, 20, 30]", *checks, "stack")
    assert [shown(output).partition(":")[0] for output in outputs[2:]] == ["Check passed"] * 4 + ["[10, 20, 30]"]


def test_outside_jupyter_it_prints_and_with_a_key_it_starts_nothing(course):
    script = "from checker import check\ntotal, share = 32, 31.25\ncheck(1)"
    guard = "import subprocess\nsubprocess.Popen.__init__ = None\n"
    for code in (script, guard + script):
        done = subprocess.run([sys.executable, "-c", code], cwd=course, capture_output=True, text=True)
        assert done.stdout.endswith("share is 31.25. That is a percentage; give a share between 0 and 1.\n"), (
            done.stderr
        )


def test_far_from_any_course_the_shipped_one_serves(tmp_path):
    cells = [SETUP, "import pandas\nassert len(pandas.read_csv('data/valid.csv')) == 1179", "precision_3 = 45.7"]
    before = Progress.load(ROOT)
    outputs = live(tmp_path, *cells, "check(4)", "check.hint(4)", "check.hint(4)")
    assert "uses the one that comes with it" in shown(outputs[0])
    assert outputs[1] == [] and "percentage" in shown(outputs[3]) and "Hint 2 of 3" in shown(outputs[5])
    assert Progress.load(ROOT) == before


@pytest.mark.parametrize(
    "cells",
    [
        [*RIGHT, "def half(x):\n    return x / 2"],
        [LOAD, "total = 25", "share = '0.3125'", "def half(x):\n    print(x / 2)"],
        ["total = None", "shares = 1", "def half(x):\n    return x / 0"],
    ],
    ids=["right", "wrong", "unfinished"],
)
@pytest.mark.slow
def test_every_front_end_gives_the_same_grade(tmp_path, cells):
    course = make_course(tmp_path / "course", CATALOGUE + SECOND)
    path = notebook(tmp_path / "ann.ipynb", SETUP, *cells)
    command = cli("all", "--notebook", path, cwd=course).stdout
    exercises = json.loads(cli("all", "--json", "--notebook", path, cwd=course).stdout)["exercises"]

    at_once, searched = map(shown, live(course / "exercises", SETUP, *cells, "check()", "check.why()")[-2:])
    searched = re.sub(r"\nNote: the search found no small slip.*", "", searched)
    assert searched + "\n" == command and at_once.splitlines()[-1] == command.splitlines()[-1]
    grade(course, path, out=tmp_path / "out")
    assert result_of(tmp_path / "out", "ann")["exercises"] == exercises
    plugin = [sys.executable, "-m", "pytest", "--check", f"--check-notebook={path}", "--junitxml=r.xml"]
    subprocess.run([*plugin, "-o", "junit_family=xunit1"], cwd=course, capture_output=True)
    cases = list(ElementTree.parse(course / "r.xml").iter("testcase"))
    for case, exercise in zip(cases, exercises, strict=True):
        assert [p.get("value") for p in case.iter("property")][0] == exercise["status"]  # noqa: RUF015
        wrong = [answer["message"] for answer in exercise["answers"] if answer["status"] != "passed"]
        assert bool(wrong) == (case.find("failure") is not None)
        assert all(message in case.find("failure").text for message in wrong)


def test_the_plugin_is_opt_in(course):
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=course, capture_output=True).returncode == 5


@needs_posix
@pytest.mark.parametrize("kind", ["fork", "cold"])
def test_watch_in_a_terminal(tmp_path, kind):
    import pexpect
    import pyte

    course, log = make_course(tmp_path / "course", CATALOGUE + SECOND), tmp_path / "log"
    count = f"import _io; _io.open({str(log)!r}, 'a').write('x')"  # `open` would not reach it
    path = notebook(course / "exercises" / "lab.ipynb", count, "total = 25")
    screen = pyte.Screen(100, 30)
    stream = pyte.ByteStream(screen)
    environment = os.environ | {"TERM": "xterm", "CHECK_LAUNCHER": kind, "PROMPT_TOOLKIT_NO_CPR": "1"}
    watch = pexpect.spawn(CHECK[0], [*CHECK[1:], "watch"], cwd=course, env=environment, dimensions=(30, 100))

    def see(*phrases):
        def is_shown():
            with contextlib.suppress(pexpect.TIMEOUT):
                stream.feed(watch.read_nonblocking(2**16, 0.05))
            return all(phrase in "\n".join(screen.display) for phrase in phrases)

        wait_for(is_shown)

    with watch:
        see("0 of 2 done", "Exercise 1: Sums", "left out the last row", "h hint", "n next", "q quit")
        watch.send("h")
        see("Hint 1 of 2")
        write(path, document({"source": count, "execution_count": 7, "outputs": [{"text": "new"}]}, "total = 25"))
        time.sleep(1)
        assert log.read_text() == "x"
        notebook(path, count, "import time; time.sleep(1)", LOAD, TOTAL)
        wait_for(lambda: log.read_text() == "xx")
        notebook(path, count, LOAD, TOTAL, SHARE)  # during that run
        see("1 of 2 done", "(total, share) is right", "Exercise 1")
        write(path, "{")
        see("cut off")
        notebook(path, *RIGHT)
        watch.send("n")
        see("Exercise 2: Halves", "there is no half")
        watch.send("q")
        watch.expect(pexpect.EOF)
    assert watch.exitstatus == 0
