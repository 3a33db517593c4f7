"""What real notebooks do, in real kernels. The warm launcher must give what the cold one gives."""

import json

import pytest
from helpers import (
    CATALOGUE,
    LOAD,
    RIGHT,
    SHARE,
    TOTAL,
    answers,
    check,
    document,
    make_course,
    markdown,
    notebook,
    said,
    snapshot,
    write,
)  # fmt: skip

from checker.errors import Unusable
from checker.submissions.notebooks import read_notebook


def between(*cells):
    return [LOAD, TOTAL, *cells, SHARE]


STUBBORN = """
import time
for _ in range(600):
    try:
        time.sleep(0.1)
    except BaseException:
        pass
"""
FULL_MARKS = {
    "error": (between("\n\n1 / 0"), "cell 3, line 3 stopped with ZeroDivisionError"),
    "syntax error": (between("a = 1\ndef ("), "cell 3, line 2 stopped with SyntaxError"),
    "endless and loud": (between("while True:\n    print('x' * 9999)"), "ran past the time limit"),
    "endless while awaiting": (between("import asyncio\nawait asyncio.sleep(60)"), "ran past the time limit"),
    "ignores the interrupt": (between(STUBBORN), "cell 3 ran past the time limit"),
    "exit": (between("exit()", "import sys\nsys.exit(1)"), "cell 3, line 1 called exit()"),
    "dies twice": (between("import os\nos._exit(0)", "import os\nos.abort()"), "cell 4 crashed the kernel"),
    "memory": (between("hog = [bytearray(b'x') * 2**24 for _ in range(48)]"), "cell 3 ran out of memory"),
    "input and debuggers": (
        between("input()", "breakpoint()\nimport pdb; pdb.set_trace()\n%debug"), "cell 3, line 1 asked for input",
    ),
    "displays": (
        between("from IPython.display import HTML, clear_output\ndisplay(HTML('x' * 10**7))\nclear_output()\n1"), "",
    ),
    "installs": (
        ["%pip install absent\n!pip install -q absent\nimport subprocess, sys\n"
         "subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'absent'])\n" + LOAD, TOTAL, SHARE],
        "Nothing is installed",
    ),
    "colab": (["from google.colab import drive\ndrive.mount('/content/drive')\n" + LOAD, TOTAL, SHARE], "colab"),
    "asks for colab": (
        ["try:\n    import google.colab\n    open = None\nexcept ImportError:\n    pass", *RIGHT], "",
    ),
    "moves and rewrites": ([*RIGHT, "open('data/numbers.txt', 'w').write('0')\n%cd .."], ""),
    "data above": ([LOAD.replace("data/", "../data/"), TOTAL, SHARE], ""),
    "any names": ([*RIGHT, "json = len = type = dict = print = get_ipython = sys = capture = None"], ""),
    "any syntax": (
        ["%%time\n" + LOAD, "import asyncio\nawait asyncio.sleep(0)\nwords = !echo a\n%time " + TOTAL,
         "%%capture\n" + SHARE, "pwd", "len?", "  indented = 1\n  too = 2", "assert words == ['a']"],
        "",
    ),
    "comments like our own requests": (["#!check later\n" + LOAD, '#!check {"read": []}\n' + TOTAL, SHARE], ""),
    "check cells": ([*RIGHT, "from checker import check\n\ncheck.setup()", "check(99)\ncheck.hint(1)"], ""),
    "tags and stale outputs": (
        [LOAD, LOAD, {"source": TOTAL, "metadata": {"tags": ["skip-execution"] * 2}, "id": "!", "outputs": [{}]}, SHARE],
        "",
    ),
}  # fmt: skip

MISTAKES = {
    "error": ([LOAD, "x = {}\ntotal = x['sum']"], "error", "because cell 2, line 2 stopped with KeyError: 'sum'."),
    "root cause": (["1 / 0\n" + LOAD, TOTAL], "error", "because cell 1, line 1 stopped with ZeroDivisionError"),
    "error over a placeholder": (["total = ...", "total = 1 / 0"], "error", "cell 2, line 1"),
    "used too early": ([TOTAL, LOAD], "error", "cell 1, line 1 uses numbers before cell 2 sets it"),
    "kaggle path": (["total = open('/kaggle/input/x/numbers.txt')"], "error", "like 'data/numbers.txt'"),
    "windows path": (['total = open("C:\\Users\\me\\numbers.txt")'], "error", "like 'data/numbers.txt'"),
    "markdown": (["total = ...", markdown("`total = 32`")], "not_attempted", "cell 2, which is a Markdown cell"),
    "misspelt": ([LOAD, "Totals = 32"], "not_attempted", "Did you mean your Totals, in cell 2?"),
    "local": (["def f():\n    total = 32"], "not_attempted", "inside a function"),
    "None": (["total = None  # your code"], "not_attempted", "placeholder"),
    "nbgrader's stub": (["raise NotImplementedError()\ntotal = 1"], "not_attempted", "placeholder"),
    "prints": (["total = print(32)"], "wrong", "prints instead of returning"),
    "overwritten": ([*RIGHT, "total = 3"], "wrong", "total was right after cell 2, but cell 4 changed it to 3."),
    "known": (["total = 25"], "wrong", "total is 25. You left out the last row."),
    "out of order": (
        [{"source": "total = 1", "execution_count": 9}, {"source": "share = 1", "execution_count": 2}],
        "wrong", "cell 2 ran before cell 1",
    ),
    "hanging methods": (
        ["import time\nclass A:\n    __eq__ = __repr__ = __getattr__ = lambda *a: time.sleep(60)\ntotal = A()\ntotal"],
        "wrong", "type A",
    ),
    "forged reply": (
        ["import checker.guest.kernel as k\nk._as_json = lambda report: '{\"changed\": 7}'\ntotal = 32"],
        "error", "crashed the kernel",
    ),
}  # fmt: skip


@pytest.fixture
def both(course, tmp_path, warm, cold):
    def results(*cells, path=None):
        path = path or notebook(tmp_path / "work" / "mine.ipynb", *cells)
        before = snapshot(tmp_path)
        first, second = (check(course, path, launcher) for launcher in (cold, warm))
        assert snapshot(tmp_path) == before
        assert first.exercises == second.exercises
        return first

    return results


@pytest.mark.parametrize(("cells", "note"), FULL_MARKS.values(), ids=FULL_MARKS)
def test_right_answers_count_whatever_else_happens(both, cells, note):
    result = both(*cells)
    assert result.score == 2, said(result)
    assert note in " ".join(result.notes) if note else result.notes == ()


@pytest.mark.parametrize(("cells", "status", "words"), MISTAKES.values(), ids=MISTAKES)
def test_the_cause_is_named(both, cells, status, words):
    result = both(*cells)
    assert answers(result)["total"].status == status
    assert words in said(result)


def test_plots_open_no_window_and_behave_as_in_jupyter(tmp_path, warm):
    course = make_course(tmp_path, CATALOGUE.replace("cell_seconds: 3", "cell_seconds: 60"))
    plot = "%matplotlib tk\nimport matplotlib.pyplot as plt\nplt.switch_backend('TkAgg')\nplt.plot([1])\nplt.show()"
    path = notebook(tmp_path / "a.ipynb", plot, "plt.plot([2])", "assert not plt.get_fignums()", *RIGHT)
    result = check(course, path, warm)
    assert (result.score, result.notes) == (2, ())


def test_the_students_module_is_theirs_and_the_data_is_the_courses(both, tmp_path):
    write(tmp_path / "work" / "mine_too.py", "from deeper.tools import add")
    write(tmp_path / "work" / "deeper" / "tools.py", "add = sum")
    write(tmp_path / "work" / "data" / "numbers.txt", "1\n")
    assert both(LOAD, "from mine_too import add\ntotal = add(numbers)", SHARE).score == 2


FILES = {
    "lab (1).ipynb.txt": b"\xef\xbb\xbf" + document(*RIGHT, kernelspec={"name": "conda-x"}, widgets={"a": {}}).encode(),
    "bare.json": json.dumps({"cells": [{"cell_type": "code", "source": [code]} for code in RIGHT]}),
    "old.ipynb": json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": code} for code in RIGHT]}]}),
    "cells.py": "# %% [markdown]\n# Title\n" + "".join(f"# %%\r\n{code}\r\n" for code in between("1 / 0")),
    "plain.py": "!pip install x\n" + "\n".join(between("if 1:\n\n    1 / 0\nelse:\n    pass")),
    "colab.py": f"{LOAD}\n\n# Commented out IPython magic to ensure Python compatibility.\n# %%time\n# {TOTAL}\n\n{SHARE}",
}


@pytest.mark.parametrize("name", FILES)
def test_files_are_read_however_they_were_saved(both, tmp_path, name):
    assert both(path=write(tmp_path / "work" / name, FILES[name])).score == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "is empty"),
        ("\n<!DOCTYPE html><html>", "web page"),
        ('{\n<<<<<<< HEAD\n"a": 1\n=======\n>>>>>>> theirs\n}', "merge-conflict"),
        (document("x <- 1", kernelspec={"name": "ir", "language": "R"}), "notebook in R"),
        (document("x")[:40], "cut off"),
        ("[1]", "no list of cells"),
        ("[" * 10**5, "not a notebook"),
        ("%PDF-1.7", "PDF"),
        (document(*["1"] * 5001), "limit of 5,000 cells"),
    ],
    ids=lambda cause: cause if len(cause) < 30 else "",
)
def test_an_unreadable_file_gets_one_line(content, cause):
    with pytest.raises(Unusable, match=cause) as refusal:
        read_notebook("lab.ipynb", content.encode())
    assert "\n" not in str(refusal.value)


def test_the_notebook_limit_keeps_what_came_before(tmp_path, warm):
    course = make_course(tmp_path, CATALOGUE.replace("notebook_seconds: 30", "notebook_seconds: 3"))
    result = check(course, notebook(tmp_path / "a.ipynb", *between(*["import time; time.sleep(2)"] * 5)), warm)
    assert [answer.status for answer in answers(result).values()] == ["passed", "error"]
    assert "reached its time limit at cell 4" in said(result)


def test_reruns_are_few(course, tmp_path, warm):
    result = check(course, notebook(tmp_path / "a.ipynb", *between(*["import os; os._exit(1)"] * 50)), warm)
    assert [answer.status for answer in answers(result).values()] == ["passed", "error"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("return p / (1 - p)", "passed", "is right"),
        ("print(p / (1 - p))", "wrong", "prints its result"),
        ("p / (1 - p)", "wrong", "returns None"),
        ("pass", "not_attempted", "placeholder"),
        ("return p / 0", "error", "odds(0.2) stopped with ZeroDivisionError"),
        ("while True: p += 0", "error", "time limit"),
        ("import os; os._exit(1)", "error", "crashed"),
    ],
)
def test_a_call_costs_only_its_own_answer(tmp_path, warm, body, status, words):
    text = """
        limits: {cell_seconds: 2}
        exercises:
          - {id: 1, notebook: a.ipynb, answers: [{name: odds(0.2), expect: 0.25}, {name: len(x), expect: 1}]}
    """
    path = notebook(tmp_path / "a.ipynb", f"def odds(p):\n    {body}", "x, len = [0], 5")
    result = check(make_course(tmp_path, text, None), path, warm)
    assert [answer.status for answer in answers(result).values()] == [status, "passed"]
    assert words in said(result)


def test_a_notebook_that_dirties_all_it_can_leaves_no_trace(course, tmp_path, warm):
    dirty = """
        import builtins, os, random, signal, sys, tempfile, numpy, pandas
        builtins.left = pandas.left = sys.modules["left"] = os.environ["LEFT"] = "x"
        random.seed(1), numpy.random.seed(1), os.umask(0o777), signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for folder in (".", "..", tempfile.gettempdir(), os.environ["TMPDIR"] + "/../home"):
            os.mkdir(folder + "/left")
        os.umask(0)
        for _ in range(1200 if os.name == "posix" else 5):
            os.mkdir("deep"), os.chdir("deep")
    """
    clean = """
        import builtins, glob, os, random, sys, numpy, pandas
        assert not {"left"} & {*dir(builtins), *dir(pandas), *sys.modules} and "LEFT" not in os.environ
        assert not glob.glob("../**/left", recursive=True) and not os.path.exists("deep") and os.umask(0) != 0o777
        assert len(In) == 2 and random.random() != random.Random(1).random()
    """
    assert check(course, notebook(tmp_path / "a.ipynb", *RIGHT, dirty), warm).notes == ()
    assert check(course, notebook(tmp_path / "b.ipynb", clean, *RIGHT), warm).notes == ()


def test_two_exercises_cannot_ask_for_a_variable_that_the_reference_sets_twice(tmp_path, warm):
    text = "exercises:\n- {id: 1, notebook: lab.ipynb, answers: [x]}\n- {id: 2, notebook: lab.ipynb, answers: [x]}"
    with pytest.raises(Unusable, match=r"yaml:3: Exercises 1 and 2 need different values of x"):
        check(make_course(tmp_path, text, ["x = 1", "x = 2"]), notebook(tmp_path / "a.ipynb", "x = 2"), warm)
