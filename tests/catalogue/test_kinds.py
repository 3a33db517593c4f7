"""What each kind of answer does beside judging: its part of the key, of a release, and of `check validate`."""

import datetime

import pandas as pd
import pytest
from helpers import named
from without_kernel import course_of, judge_against, key_for

from checker.catalogue.answers.kinds import KINDS
from checker.catalogue.key import Expected
from checker.grade.sentences import DIAGNOSES, ROWS
from checker.values.capture import capture

ABC = {"choices": ["a", "b", "c"]}


def answer_with(**keys):
    return course_of({"answers": [{"name": "x", **keys}]}).catalogue.exercises[0].answers[0]


FAULTS = {
    "never set": ("y = 1", {}),
    "fails": ("x = 1", {"name": "x / 0"}),
    "an earlier cell fails": ("x = 1\n1 / 0", {}),
    "a placeholder": ("x = [...]", {}),
    "too large": ("x = range(10**9)", {}),
    "a function": ("x = {'a': len}", {}),
    "an object": ("x = object()", {}),
    "an object as a choice": ("x = object()", ABC),
    "none of the choices": ("x = ['a', 'd']", ABC),
}


@pytest.mark.parametrize(("solution", "keys"), **named(FAULTS))
def test_a_solution_without_a_usable_value_is_a_fault_and_no_zero(solution, keys, snapshot):
    [outcome] = judge_against([solution], ["x = 1"], course_of({"answers": [{"name": "x", **keys}]})).values()
    assert (outcome.status, outcome.score) == ("fault", None)
    assert outcome.message == snapshot


def test_a_solution_that_is_one_of_the_choices_gives_the_right_one():
    assert judge_against(["x = 'B'"], ["x = 'b'"], course_of({"answers": ["x"], **ABC}))["x"].status == "passed"


def test_a_bug_in_judging_is_a_fault_and_no_zero(monkeypatch, snapshot):
    monkeypatch.setattr("checker.catalogue.answers.value.diagnose", lambda *_: 1 / 0)
    outcome = judge_against(["x = 1"], ["x = 1"], course_of({"answers": ["x"]}))["x"]
    assert (outcome.status, outcome.score, outcome.message) == ("fault", None, snapshot)


# Each case is the answer's keys, its mistake as written, and the value that this must mean where x is 7.
MISTAKES = {
    "an expression": ({}, "x + 1", 8),
    "a literal": ({}, "[1, 'a']", [1, "a"]),
    "beside a written-out number": ({"expect": 7}, "x + 1", 8),
    "bare words beside written-out text": ({"expect": "Paris"}, "Lyon", "Lyon"),
    "words in single quotes": ({"expect": "Paris"}, "'Lyon'", "Lyon"),
    "words in double quotes": ({"expect": "Paris"}, '"Lyon"', "Lyon"),
    "a choice": ({"expect": "a", **ABC}, "b", "b"),
    "a list of choices": ({"expect": ["a"], **ABC}, ["b", "c"], ["b", "c"]),
    "an expression beside choices": ({"expect": "a", **ABC}, "x + 1", 8),
}


@pytest.mark.parametrize(("keys", "written", "value"), **named(MISTAKES))
def test_a_mistake_goes_into_the_key(keys, written, value):
    mistakes = [] if "expect" in keys else [{"value": "x / 0", "say": "This one has no value."}]
    mistakes.append({"value": written, "say": "Mine.", "credit": 0.5})
    expected = key_for(course_of({"answers": [{"name": "x", "mistakes": mistakes, **keys}]}), ["x = 7"]).answers["1"][
        "x"
    ]
    assert expected.value == capture(keys.get("expect", 7))
    assert [(mistake.value, mistake.say, mistake.credit) for mistake in expected.mistakes] == [
        (capture(value), "Mine.", 0.5)
    ]


CONTRADICTIONS = {
    "a mistake that is no Python": {"mistakes": [{"value": "1 + " * 20, "say": "Mine."}]},
    "a mistake beside choices": {"mistakes": [{"value": "1 +", "say": "Mine."}], **ABC},
    "a mistake beside a bound": {"mistakes": [{"value": "1 +", "say": "Mine."}], "at_least": 1},
    "expect is no choice": {"expect": "d", **ABC},
    "a bound and expect": {"expect": 1, "at_most": 2},
    "crossed bounds": {"at_least": 2, "at_most": 1},
    "raises on a variable": {"raises": "KeyError"},
    "raises with two errors": {"name": "f()", "raises": "A, B"},
}
SOUND = {
    "one bound": {"at_most": 1},
    "the other bound": {"at_least": 1},
    "equal bounds": {"at_least": 1, "at_most": 1},
    "choices": ABC,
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
    "raises": ({"raises": "KeyError"}, {"raises": "Exception"}),
}


@pytest.mark.parametrize(("keys", "released"), **named(RELEASED))
def test_a_release_shows_how_an_answer_is_judged_and_no_more(keys, released):
    assert answer_with(**keys).for_release() == {"name": "x"} | released


def test_review_of_a_call_that_fails_is_an_error():
    course = course_of({"answers": [{"name": "why()", "review": "Why."}]})
    outcome = judge_against([], ["why = lambda: 1 / 0"], course)["why()"]
    assert (outcome.status, outcome.message) == (
        "error",
        "Not yet: why() stopped with ZeroDivisionError: division by zero.",
    )


def test_the_table_of_findings(snapshot):
    """Results hold these codes, and the class report shows these names."""
    assert [(row.code, row.status, row.for_teachers, *row.sentences) for row in ROWS] == snapshot
    assert all(DIAGNOSES[row.code] is row for kind in KINDS for row in kind.diagnoses)
