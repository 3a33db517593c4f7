"""Checking a student's own work, which every front end does alike."""

import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from helpers import CATALOGUE, LOAD, RIGHT, SECOND_EXERCISE, check, cli, grade, make_course, notebook, result_of, write

from checker.catalogue.course import open_course
from checker.errors import Unusable
from checker.student.checking import find_work

SETUP = "from checker import check\ncheck.setup()"


def test_the_key_follows_the_data(course, tmp_path, warm):
    mine = notebook(tmp_path / "a.ipynb", "total, share = 32, 0.3125")
    write(tmp_path / "other" / "numbers.txt", "1\n3\n")
    assert check(course, mine, warm).exit_status == 0
    assert check(course, mine, warm, data=tmp_path / "other").exit_status == 1


def test_a_folder_without_a_notebook_is_refused(course):
    opened = open_course(course)
    with pytest.raises(Unusable, match="no notebook in"):
        find_work(opened, opened.exercises(), course / "data")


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
def test_every_front_end_gives_the_same_grade(jupyter, tmp_path, cells):
    course = make_course(tmp_path / "course", CATALOGUE + SECOND_EXERCISE)
    path = notebook(tmp_path / "ann.ipynb", SETUP, *cells)
    command = cli("all", "--notebook", path, cwd=course).stdout
    exercises = json.loads(cli("all", "--json", "--notebook", path, cwd=course).stdout)["exercises"]

    at_once, searched = jupyter.open(course / "exercises").run_all(SETUP, *cells, "check()", "check.why()")[-2:]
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


def test_the_pytest_plugin_is_opt_in(course):
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=course, capture_output=True).returncode == 5
