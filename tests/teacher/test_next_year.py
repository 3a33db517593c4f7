"""The YAML that a group's page offers gives next year's class what the teacher gave this one."""

import pytest
import yaml
from class_without_kernel import KEY, grade
from helpers import result_of
from in_process import Tab

from checker.catalogue.answers.shown import ShownAnswer
from checker.catalogue.key import Expected
from checker.judge.verdict import Verdict
from checker.kernel.observation import Reading
from checker.teacher.given_values import _given_value

pytestmark = pytest.mark.slow

SERIES = "import pandas as pd\nx = pd.Series(rain)"
CASES = {
    "a number": ({}, KEY, "x = max(rain) / 7"),
    "text": ({"expect": "wet"}, "", "x = 'it\\'s: damp'"),
    "a choice": ({"choices": ["wet", "dry"], "expect": "wet"}, "", "x = 'dry'"),
    "a Series": ({}, SERIES, f"{SERIES} + 7"),
    "a value too long to write out": ({}, "x = list(range(100))", "x = [n * n for n in range(100)]"),
}


def offered(out, answer, solution, code, **mark):
    grade(out, {"ann": code}, [{"name": "x"} | answer], solution)
    tab = Tab(out).open("ann", "x")
    tab.mark(**mark)
    button = tab.html.select_one("[data-copies]")
    return button and yaml.safe_load(button["data-copies"])[0]


@pytest.mark.parametrize("points", [2, 0.5])
@pytest.mark.parametrize(("answer", "solution", "code"), CASES.values(), ids=CASES)
def test_the_yaml_gives_the_same_points_and_words(tmp_path, answer, solution, code, points):
    entry = offered(tmp_path / "now", answer, solution, code, points=points, comment="Not: the #1 way.")
    grade(tmp_path / "next", {"bob": code}, [answer | entry], solution)
    [result] = result_of(tmp_path / "next", "bob")["exercises"][0]["answers"]
    assert result["score"] == points and ("Not: the #1 way." in result["message"]) == (points < 2)


@pytest.mark.parametrize("answer", [{"at_least": 20}, {"avoids": ["max"]}])
def test_nothing_is_offered_that_the_catalogue_cannot_say(tmp_path, answer):
    assert offered(tmp_path, answer, "x = 30", "x = max(rain)", points=2) is None


@pytest.mark.parametrize(("code", "is_offered"), [("max(rain)", True), ("print(min(rain))\nmax(rain)", False)])
def test_a_cell_is_offered_only_if_it_shows_one_value(code, is_offered):
    answer = ShownAnswer.model_construct(name="it", exercise="1", cell="shown")
    reading = Reading(value=9.37, parts=(Reading(value=1),) if "print" in code else ())
    verdict = Verdict("wrong", reading=reading)
    assert bool(_given_value(answer, Expected(value=16.37), verdict, None).lists) == is_offered
    assert not _given_value(answer, Expected(value=16.37, each=(Expected(value=2),)), verdict, None).lists
