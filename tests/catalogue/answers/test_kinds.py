"""What each kind of answer does beside judging: its points, its part of a release, and of `check validate`."""

import datetime

import pandas as pd
import pytest
from helpers import named
from without_kernel import answer_with, course_of, judge_against, run_of

from checker.catalogue.key import Expected
from checker.grade.sentences import sentence
from checker.values.capture import capture

ABC = {"choices": ["a", "b", "c"]}

CONTRADICTIONS = {
    "a mistake that is no Python": {"mistakes": [{"value": "1 + " * 20, "say": "Mine."}]},
    "a mistake beside choices": {"mistakes": [{"value": "1 +", "say": "Mine."}], **ABC},
    "a mistake beside a bound": {"mistakes": [{"value": "1 +", "say": "Mine."}], "at_least": 1},
    "expect is no choice": {"expect": "d", **ABC},
    "a bound and expect": {"expect": 1, "at_most": 2},
    "crossed bounds": {"at_least": 2, "at_most": 1},
    "raises on a variable": {"raises": "KeyError"},
    "raises with two errors": {"name": "f()", "raises": "A, B"},
    "inputs and expect": {"inputs": "[1]", "expect": 1},
    "inputs and a mistake": {"inputs": "[1]", "mistakes": [{"value": 1, "say": "Mine."}]},
    "inputs that are no Python": {"inputs": "[1,"},
    "inputs that are nested too deeply": {"inputs": "-" * 10_000 + "1"},
    "inputs that are statements": {"inputs": "xs = [1]"},
    "printed on a variable": {"printed": True},
    "a rule that is no term": {"uses": ["for"], "avoids": ["two words"]},
    "a rule beside inputs": {"inputs": "[1]", "uses": ["two words"]},
    "a test that is no Python": {"test": "assert ("},
    "a test that cannot fail": {"test": "print('Well done')"},
    "a test that gives points and has none": {"test": "x", "gives_points": True},
}
SOUND = {
    "one bound": {"at_most": 1},
    "the other bound": {"at_least": 1},
    "equal bounds": {"at_least": 1, "at_most": 1},
    "choices": ABC,
    "inputs": {"inputs": "[1]"},
    "printed on a call": {"name": "f()", "printed": True},
    "rules": {"uses": ["for"], "avoids": [".sort"]},
    "a test": {"test": "assert x"},
    "a test that only provides": {"test": "n = 1", "provides": ["n"]},
    "a test that gives its points": {"test": "1", "gives_points": True, "points": 1},
    "an output at its cell": {"cell": "shown", "at": "cell"},
    "expect is a choice": {"expect": "B", **ABC},
    "a dotted error": {"name": "f()", "raises": "json.JSONDecodeError"},
}


@pytest.mark.parametrize("keys", **named(CONTRADICTIONS))
def test_keys_that_contradict_each_other(keys, snapshot):
    assert answer_with(**keys).contradiction() == snapshot


@pytest.mark.parametrize("keys", **named(SOUND))
def test_keys_that_go_together(keys):
    assert answer_with(**keys).contradiction() is None


def test_a_name_is_spelled_as_python_spells_it():
    assert [answer_with(name=name).code for name in ("\N{MICRO SIGN}", "'\N{MICRO SIGN}'")] == ["\N{GREEK SMALL LETTER MU}", "'\N{MICRO SIGN}'"]  # fmt: skip


ALL = {"tolerance": 1, "decimals": 1, "any_order": True}
# Each case is the answer's keys, its right value, and the keys that have no effect.
IDLE_KEYS = {
    "a number": (ALL, 1.5, {"any_order"}),
    "text": (ALL, "a", set(ALL)),
    "a list of numbers": (ALL, ["a", 1], set()),
    "a set": (ALL, {"a"}, {"tolerance", "decimals"}),
    "a Series": (ALL, pd.Series([1]), set()),
    "a table": (ALL, pd.DataFrame([[1]]), set()),
    "a dict of numbers": (ALL, {"a": 1}, {"any_order"}),
    "a dict of lists": (ALL, {"a": [1]}, set()),
    "a duration": (ALL, datetime.timedelta(1), {"decimals", "any_order"}),
    "a complex number": (ALL, 1j, {"decimals", "any_order"}),
    "a date": (ALL, datetime.date(2026, 1, 1), set(ALL)),
    "choices": (ALL | {"choices": ["1", "2"]}, [1], {"tolerance", "decimals"}),
    "a bound": (ALL | ABC | {"at_least": 1}, None, {"tolerance", "any_order", "choices"}),
    "a bound with a mistake": (ALL | {"at_least": 1, "mistakes": [{"value": 0, "say": "Mine."}]}, None, {"any_order"}),
    "review with rules": ({"review": "Why.", "uses": ["for"], "avoids": ["while"]}, None, {"uses", "avoids"}),
    "review": (ALL | {"review": "Why.", "hidden": True}, None, set(ALL)),
}


@pytest.mark.parametrize(("keys", "right", "idle"), **named(IDLE_KEYS))
def test_keys_that_have_no_effect(keys, right, idle):
    answer = answer_with(**keys)
    assert answer.written_keys - answer.effective_keys(Expected(value=capture(right))) == idle


SECRET = {"mistakes": [{"value": 1, "say": "Mine."}], "hidden": False}
RELEASED = {
    "a value": (ALL | SECRET | {"expect": 2}, {"tolerance": {"absolute": 1}, "decimals": 1, "any_order": True}),
    "choices": (ABC | SECRET | {"expect": "a"}, ABC),
    "bounds": (SECRET | {"at_least": 1, "at_most": 2}, {"at_least": 1, "at_most": 2}),
    "review": ({"review": "Says why."}, {"review": "Your teacher reads this."}),
    "a label and points": ({"label": "the sum", "points": 2}, {"label": "the sum", "points": 2}),
    "a rubric's points": (
        {"review": [{"say": "Why.", "points": 2}]},
        {"review": "Your teacher reads this.", "points": 2},
    ),
    "rules": ({"uses": ["for"], "at": "cell"}, {"uses": ["for"], "at": "cell"}),
    "raises": ({"raises": "KeyError"}, {"raises": "Exception"}),
}


@pytest.mark.parametrize(("keys", "released"), **named(RELEASED))
def test_a_release_shows_how_an_answer_is_judged_and_no_more(keys, released):
    assert answer_with(**keys).for_release() == {"name": "x"} | released


RUBRIC = [{"say": "Labels", "points": 1}, {"say": "Bins", "points": 2}, {"say": "Late", "points": -1}]
POINTS = {
    "the rest is shared": ({"points": 5, "answers": [{"name": "a", "points": 3}, "b", "c"]}, [3, 1, 1], 5),
    "without a total, the rest share one": ({"answers": [{"name": "a", "points": 3}, "b", "c"]}, [3, 0.5, 0.5], 4),
    "a rubric's items add up": ({"answers": [{"name": "a", "review": RUBRIC}]}, [3], 3),
    "a hidden answer takes its own along": ({"points": 5, "answers": [{"name": "a", "points": 3, "hidden": True}, "b"]}, [3, 2], 2),
}  # fmt: skip


@pytest.mark.parametrize(("keys", "points", "visible"), **named(POINTS))
def test_points(keys, points, visible):
    [exercise] = course_of(keys).catalogue.exercises
    assert [exercise.points_of(answer) for answer in exercise.answers] == points
    assert (exercise.max_score, exercise.visible().max_score) == (sum(points), visible)


@pytest.mark.parametrize(("student", "score"), [("a, b = 1, 2", 1), ("a, b = 1, 3", 0), ("a = 1", 0)])
def test_all_or_nothing(student, score):
    results = judge_against(["a, b = 1, 2"], [student], course_of({"all_or_nothing": True, "answers": ["a", "b"]}))
    assert sum(result.score for result in results.values()) == score


# Each case is the answer's keys, and the id and the place of its question.
QUESTIONS = {
    "at the end, it is shared": ({}, "x", ()),
    "at its cell": ({"at": "cell"}, "x in exercise 1", ("1", "x")),
    "with what it prints": ({"name": "f()", "printed": True}, "f() in exercise 1", ()),
    "hidden inputs": ({"inputs": "[1]", "hidden": True}, "x (hidden) in exercise 1", ()),
    "a test": ({"test": "assert x"}, "x in exercise 1", ("1", "x")),
    "a test at the end": ({"test": "assert x", "at": "end"}, "x in exercise 1", ()),
    "a marked cell": ({"cell": "text"}, "x in exercise 1", ("1", "x")),
}


@pytest.mark.parametrize(("keys", "id", "place"), **named(QUESTIONS))
def test_only_a_plain_question_at_the_end_is_shared_between_answers(keys, id, place):
    question = answer_with(**keys).question
    assert (question.id, question.place) == (id, place)


@pytest.mark.parametrize(("name", "variable"), [("odds(0.2)", "odds"), ("1 + 1", "1 + 1")])
def test_an_answer_without_a_reading_names_what_is_not_set(name, variable):
    assert sentence(answer_with(name=name).without_reading(run_of([]))) == f"there is no {variable} in the notebook."
