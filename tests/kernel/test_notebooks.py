"""What real notebooks do, in real kernels."""

import json
from functools import partial
from pathlib import Path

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
    named,
    needs_sandbox,
    notebook,
    said,
    snapshot,
    write,
)  # fmt: skip
from notebook_cases import (
    FINDING_THE_DATA,
    FULL_MARKS,
    MISTAKES,
    NOT_FINDING_IT,
    ONLY_AT_HOME,
    between,
    everyday_course,
    filled_in,
    students_machine,
)

from checker.catalogue.course import open_course
from checker.errors import Unusable
from checker.notebooks.reading import read_notebook
from checker.run.runner import run
from checker.student.checking import check_work


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with students_machine(tmp_path_factory.mktemp("disk")) as places:
        yield places


@pytest.fixture(scope="module")
def course(tmp_path_factory, machine):
    return everyday_course(tmp_path_factory.mktemp("course"), machine)


@pytest.fixture
def checked(course, machine, tmp_path, warm):
    """Checks cells, or a file, and requires that no file was changed."""

    def result(*cells, path=None, launcher=warm):
        path = path or notebook(tmp_path / "work" / "mine.ipynb", *(filled_in(cell, machine) for cell in cells))
        folders = (tmp_path, course, Path(machine["DISK"]))
        before = list(map(snapshot, folders))
        outcome = check(course, path, launcher)
        assert list(map(snapshot, folders)) == before
        return outcome

    return result


@pytest.mark.parametrize(("cells", "note"), **named(FULL_MARKS | FINDING_THE_DATA))
def test_right_answers_count_whatever_else_happens(checked, machine, cells, note):
    result = checked(*cells)
    assert result.score == 2, said(result)
    assert filled_in(note, machine) in " ".join(result.notes) if note else result.notes == ()


@pytest.mark.parametrize(("cells", "status", "words"), **named(MISTAKES | NOT_FINDING_IT))
def test_the_cause_is_named(checked, cells, status, words):
    result = checked(*cells)
    assert answers(result)["total"].status == status
    assert words in said(result)


@pytest.mark.parametrize("name", ["dies twice", "ignores the interrupt", "a scratch file by an absolute path"])
def test_the_portable_launcher_gives_the_same(checked, cold, name):
    cells, note = (FULL_MARKS | FINDING_THE_DATA)[name]
    result = checked(*cells, launcher=cold)
    assert result.score == 2 and note in " ".join(result.notes)


@needs_sandbox
@pytest.mark.parametrize(("cells", "warning", "in_grading"), **named(ONLY_AT_HOME))
def test_what_works_only_at_home_is_warned_of(checked, machine, cold, cells, warning, in_grading):
    at_home, confined = checked(*cells, launcher=cold), checked(*cells)
    assert at_home.score == 2 and warning in said(at_home)
    assert confined.score == 0 and filled_in(in_grading, machine) in said(confined)


def test_a_copy_beside_the_notebook_gives_way_and_another_file_is_to_be_handed_in(checked, tmp_path):
    write(tmp_path / "work" / "numbers.txt", "1\n")
    write(tmp_path / "work" / "extra.txt", "0\n")
    result = checked(LOAD.replace("data/", ""), "total = sum(numbers) + int(open('extra.txt').read())", SHARE)
    assert result.score == 2 and len(result.notes) == 2
    assert "reads 'extra.txt', which is not one of the course's files. Hand it in" in result.notes[1]


def test_a_module_named_like_a_library_that_was_loaded_early(checked, tmp_path):
    write(tmp_path / "work" / "numpy.py", "add = sum")
    assert checked(LOAD, "import numpy\ntotal = numpy.add(numbers)", SHARE).score == 2


def test_a_path_in_the_authors_own_call_is_taken_exactly(tmp_path, warm):
    text = """
        exercises:
          - id: 1
            notebook: a.ipynb
            answers:
              - {name: "load('gone/numbers.txt')", raises: FileNotFoundError}
              - {name: "load(gone)", raises: FileNotFoundError}
              - {name: "open('gone/a.txt', 'w')", raises: FileNotFoundError}
              - {name: "load_mine('numbers.txt')", expect: "10"}
    """
    cells = [
        "gone = 'old/numbers.txt'\nload = lambda path: open(path).read(2)",
        "load_mine = lambda name: load('C:/' + name)",
    ]
    result = check(make_course(tmp_path / "course", text, None), notebook(tmp_path / "a.ipynb", *cells), warm)
    assert result.score == 1, said(result)


def test_a_hidden_call_shows_no_file_name(tmp_path, warm):
    text = "exercises: [{id: 1, notebook: a.ipynb, answers: [{name: \"f('secret')\", expect: 3, hidden: true}]}]"
    course = open_course(make_course(tmp_path / "course", text, None))
    path = notebook(tmp_path / "a.ipynb", "def f(folder):\n    return len(open(folder + '/numbers.txt').readlines())")
    result = check_work(course, course.exercises(hidden=True), path, partial(run, launcher=warm))
    assert (result.score, result.notes) == (1, ())


def test_plots_open_no_window_and_behave_as_in_jupyter(tmp_path, warm):
    course = make_course(tmp_path, CATALOGUE.replace("cell_seconds: 3", "cell_seconds: 60"))
    plot = "%matplotlib tk\nimport matplotlib.pyplot as plt\nplt.switch_backend('TkAgg')\nplt.plot([1])\nplt.show()"
    path = notebook(tmp_path / "a.ipynb", plot, "plt.plot([2])", "assert not plt.get_fignums()", *RIGHT)
    result = check(course, path, warm)
    assert (result.score, result.notes) == (2, ())


def test_the_students_module_is_theirs_and_the_data_is_the_courses(checked, tmp_path):
    write(tmp_path / "work" / "mine_too.py", "from deeper.tools import add")
    write(tmp_path / "work" / "deeper" / "tools.py", "add = sum")
    write(tmp_path / "work" / "data" / "numbers.txt", "1\n")
    assert checked(LOAD, "from mine_too import add\ntotal = add(numbers)", SHARE).score == 2


FILES = {
    "lab (1).ipynb.txt": b"\xef\xbb\xbf" + document(*RIGHT, kernelspec={"name": "conda-x"}, widgets={"a": {}}).encode(),
    "bare.json": json.dumps({"cells": [{"cell_type": "code", "source": [code]} for code in RIGHT]}),
    "old.ipynb": json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": code} for code in RIGHT]}]}),
    "cells.py": "# %% [markdown]\n# Title\n" + "".join(f"# %%\r\n{code}\r\n" for code in between("1 / 0")),
    "plain.py": "!pip install x\n" + "\n".join(between("if 1:\n\n    1 / 0\nelse:\n    pass")),
    "colab.py": f"{LOAD}\n\n# Commented out IPython magic to ensure Python compatibility.\n# %%time\n# {TOTAL}\n\n{SHARE}",
}


@pytest.mark.parametrize("name", FILES)
def test_files_are_read_however_they_were_saved(checked, tmp_path, name):
    assert checked(path=write(tmp_path / "work" / name, FILES[name])).score == 2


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
        system = sys.modules[os.name]
        for _ in range(1200 if os.name == "posix" else 5):
            system.mkdir("deep"), system.chdir("deep")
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
