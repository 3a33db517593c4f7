"""What each user does, from end to end. `.ci/others` runs this under Wine, on Colab's versions and on our lowest.

So it needs no library but the package's own, and nothing that only POSIX has.
"""

import json
import re
import subprocess
import sys
import urllib.parse
import urllib.request

import pytest
from helpers import (
    CATALOGUE,
    RIGHT,
    ROOT,
    cli,
    grade,
    grades,
    live,
    make_course,
    notebook,
    result_of,
    shown,
    wait_for,
    write,
)  # fmt: skip

pytestmark = pytest.mark.slow
SETUP = 'from checker import check\ncheck.setup("Exercises")'
# As a console does at Ctrl-C. A test has no console on Windows, so a file gives the sign.
INTERRUPTIBLE = """
import os, signal, sys, threading, time
from checker.cli import main
def press():
    while not os.path.exists("ctrl-c"):
        time.sleep(0.05)
    signal.raise_signal(signal.SIGINT) if os.name == "nt" else os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=press, daemon=True).start()
main()
"""
# Students are graded in no fixed order, so each run claims a turn by making a file. The first run ends at once, the
# second waits for Ctrl-C, and any later one finds both files and goes straight on.
SECOND_RUN_WAITS = """
import _io, contextlib, os, time
for turn, seconds in [("first", 0), ("second", 200)]:
    with contextlib.suppress(FileExistsError):
        _io.open(os.path.join({!r}, turn), "x").close()
        time.sleep(seconds)
        break
"""


@pytest.fixture
def start(tmp_path):
    """Starts `check` so that writing the file ctrl-c interrupts it."""
    processes = []

    def started(*arguments):
        command = [sys.executable, "-c", INTERRUPTIBLE, *map(str, arguments)]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        processes.append(subprocess.Popen(command, cwd=tmp_path, encoding="utf-8", **streams))
        return processes[-1]

    yield started
    for process in processes:
        process.kill()
        process.communicate()


def succeeds(*arguments, cwd=None):
    done = cli(*arguments, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_student_checks_the_shipped_course(tmp_path):
    course = tmp_path / "My course å"
    succeeds("init", course)
    done = cli("exercise", "4", "--notebook", ROOT / "examples" / "submissions" / "typical_mistakes.ipynb", cwd=course)
    assert done.returncode == 1 and "That is a percentage" in done.stdout, done.stdout + done.stderr


def test_the_help_the_version_and_the_doctor(course):
    help = succeeds("grade", "--help")
    assert re.search(r"PATHS are folders, notebooks.*--out DIR +Where the results go", help, re.DOTALL)
    assert "\\[" not in help
    assert re.fullmatch(r"check \d[\w.]+\n", succeeds("--version"))
    assert "This machine can check" in succeeds("doctor", cwd=course)


def test_a_live_notebook_names_an_error_and_finds_a_cause(course):
    cells = [
        "total = share = 1 / 0",
        "from checker import check\ncheck(1)",
        SETUP,
        *RIGHT[:2],
        "share = numbers[1] / total",
    ]
    outputs = live(course / "exercises", *cells, "check.why(1)", RIGHT[2], "check(1)")
    assert "ZeroDivisionError" in shown(outputs[1])
    assert "cell 6" in shown(outputs[6])
    assert shown(outputs[8]) == "Check passed: (total, share) is right."


def test_accents_get_the_verdict_of_the_terminal(tmp_path, monkeypatch):
    reading = "names = open('data/names.txt', errors='replace').read().split()"
    course = make_course(tmp_path, "exercises: [{id: 1, notebook: lab.ipynb, answers: [names]}]", [reading])
    write(course / "exercises" / "data" / "names.txt", write(course / "data" / "names.txt", "Zoë Åsa").read_bytes())
    for name, value in {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "LC_ALL": "C"}.items():
        monkeypatch.setenv(name, value)
    by_pathlib = "import pathlib\nnames = pathlib.Path('data/names.txt').read_text().split()"
    outputs = live(course / "exercises", reading, SETUP, "check(1)", reading, "check(1)", by_pathlib, "check(1)")
    assert "cell 1 read data/names.txt in this computer's encoding" in shown(outputs[2])
    assert shown(outputs[4]) == shown(outputs[6]) == "Check passed: names is right."


def test_an_author_goes_from_nothing_to_a_release(tmp_path):
    succeeds("new", tmp_path / "course")
    succeeds("release", tmp_path / "handout", cwd=tmp_path / "course")
    right = "import pandas\nmean_celsius = pandas.read_csv('C:/Users/ann/weather.csv').celsius.mean()"
    assert "Check passed" in succeeds(
        "all", "--notebook", notebook(tmp_path / "a.ipynb", right), cwd=tmp_path / "handout"
    )


def test_an_assignment_is_imported_graded_marked_and_exported(tmp_path, start):
    rain, course, out = ROOT / "examples" / "rain", tmp_path / "course", tmp_path / "graded"
    assert "3 of 3 questions" in succeeds("new", course, "--from", rain / "source")
    succeeds("grade", min((rain / "submissions").iterdir()), "--out", out, "--course", course, "--no-sandbox")
    server = start("mark", out, "--no-browser")
    address = server.stdout.readline().split()[-1]
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    link = re.search(r'href="([^"]+/question/[^"]+)"', browser.open(address).read().decode())[1]
    page = browser.open(urllib.parse.urljoin(address, link)).read().decode()
    action, inside = re.search(r'(?s)<form id="mark" action="([^"]+)"(.*?)</form>', page).groups()
    fields = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', inside)) | {"points": "1", "comment": ""}
    before = grades(out)
    browser.open(urllib.parse.urljoin(address, action), urllib.parse.urlencode(fields).encode())
    for name in re.findall(r'<script src="([^"]+)"', page):
        assert browser.open(urllib.parse.urljoin(address, name)).headers.get_content_type() == "text/javascript"
    write(tmp_path / "ctrl-c", "")
    assert server.wait(60) == 0
    assert sum(float(score) for _, score in grades(out).values()) > sum(float(s) for _, s in before.values())
    assert "Wrote" in succeeds(
        "export", "canvas", out, "--gradebook", rain / "gradebook.csv", "--to", tmp_path / "a.csv"
    )


def test_an_endless_and_a_crashing_cell_cost_only_themselves(tmp_path):
    course = make_course(tmp_path / "course", CATALOGUE.replace("cell_seconds: 3", "cell_seconds: 2"))
    notebook(tmp_path / "class" / "endless.ipynb", "while True: pass", *RIGHT)
    notebook(tmp_path / "class" / "crashing.ipynb", "import os; os._exit(7)", *RIGHT)
    succeeds("grade", tmp_path / "class", "--out", tmp_path / "out", "--course", course, "--no-sandbox", "--jobs", "1")
    assert grades(tmp_path / "out") == {"crashing": ("graded", "2"), "endless": ("graded", "2")}
    notes = [result_of(tmp_path / "out", student)["notes"][0] for student in ("crashing", "endless")]
    assert "crash" in notes[0] and "time" in notes[1]


def test_ctrl_c_stops_at_once_and_the_same_command_goes_on(tmp_path, start):
    course, out = (
        make_course(tmp_path / "course", CATALOGUE.replace(": 3,", ": 300,").replace(": 30,", ": 300,")),
        tmp_path / "out",
    )
    for name in ("ann", "bob"):  # their first cells differ, since identical notebooks would share one saved run
        notebook(tmp_path / "class" / f"{name}.ipynb", f"{name} = 1", SECOND_RUN_WAITS.format(str(tmp_path)), *RIGHT)
    command = ["grade", tmp_path / "class", "--out", out, "--course", course, "--no-sandbox", "--jobs", "1"]
    grader = start(*command)
    wait_for(lambda: (tmp_path / "second").exists() and any(out.glob(".check/runs/*.json")), 120)
    write(tmp_path / "ctrl-c", "")
    assert grader.wait(30) == 130 and "run the same command" in grader.stdout.read()
    saved = {path: path.stat().st_mtime_ns for path in out.glob(".check/runs/*.json")}
    succeeds(*command)
    assert set(grades(out).values()) == {("graded", "2")}
    assert len(saved) == 1 and all(path.stat().st_mtime_ns == time for path, time in saved.items())


KINDS = """
seed: 3
exercises:
  - id: 1
    notebook: lab.ipynb
    answers:
      - {name: "double(None)", raises: TypeError}
      - {name: double, inputs: "[(n,) for n in range(5)]", avoids: [sum]}
      - {name: "greet('Zoë')", printed: true}
      - {name: it doubles, test: "assert double(2) == 4"}
      - draw
      - table
  - {id: 2, notebook: lab.ipynb, answers: [{name: the value, cell: shown}, {name: the plot, cell: figure}]}
"""
SOLVED = [
    "def double(x):\n    return 2 * x\ndef greet(name):\n    print('Hi', name)",
    "import random, pandas\ndraw = random.random()\ntable = pandas.DataFrame({'n': range(4000), 'word': ['a', 'b'] * 2000})",
    {
        "source": "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()\ndouble(21)",
        "metadata": {"tags": ["exercise-2"]},
    },
]


def test_each_kind_of_answer(tmp_path):
    course = make_course(tmp_path / "course", KINDS, SOLVED)
    wrong = [
        SOLVED[0].replace("2 * x", "x or 1").replace("Hi", "Ho"),
        SOLVED[1].replace("'b'", "'c'").replace("m()", "m() / 2"),
    ]
    notebook(tmp_path / "class" / "right.ipynb", *SOLVED)
    notebook(tmp_path / "class" / "wrong.ipynb", *wrong, SOLVED[2])
    done = grade(course, tmp_path / "class", out=tmp_path / "out")
    for student, status in (("right", "passed"), ("wrong", "wrong")):
        exercises = result_of(tmp_path / "out", student)["exercises"]
        statuses = [answer["status"] for exercise in exercises for answer in exercise["answers"]]
        assert statuses == [status] * 7 + ["needs_review"], done.stdout + json.dumps(exercises)
