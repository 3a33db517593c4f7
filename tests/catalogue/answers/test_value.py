"""Answers that are compared with one right value, and the mistakes that an author expects."""

import pytest
from helpers import named
from without_kernel import answer_with, course_of, judge_against, judge_answer, judge_value, key_for

from checker.catalogue.key import Expected
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import MAX_OUTPUT_CHARACTERS
from checker.values.capture import capture

ABC = {"choices": ["a", "b", "c"]}
METRICS = {"choices": ["precision", "recall"]}
THREE = {"decimals": 3}
GREETS, GREETING = {"name": "f('Bo')", "printed": True}, "def f(name): print(f'Hello, {name}!')"

# Each case is an answer, a solution and a student's code.
RIGHT = {
    "printing, with spaces at the end": (GREETS, GREETING, "def f(name): print(f'Hello, {name}! \\n')"),
    "printing float noise": (GREETS, "def f(n): print(0.3)", "def f(n): print(0.1 + 0.2)"),
    "printing within a tolerance": (GREETS | {"tolerance": 0.01}, "def f(n): print(0.33)", "def f(n): print(0.333)"),
    "printing in any order": (GREETS | {"any_order": True}, "def f(n): print('a\\nb')", "def f(n): print('b\\na')"),
}  # fmt: skip
WRONG = {
    "printing other words": (GREETS, GREETING, "def f(name): print('Hi')"),
    "printing in small letters": (GREETS, GREETING, "def f(name): print(f'hello, {name} !')"),
    "printing nothing": (GREETS, GREETING, "def f(name): name.upper()"),
    "returning instead": (GREETS, GREETING, "def f(name): return f'Hello, {name}!'"),
    "printing a line too many": (GREETS, GREETING, "def f(name): print(f'Hello, {name}!\\nBye')"),
    "printing without end": (GREETS, GREETING, "def f(name): print('x' * 200_000)"),
    "printing another format": (GREETS, "def f(n): print('0.50')", "def f(n): print(0.5)"),
    "under its label": ({"name": "x + 1", "label": "the count"}, "x = 3", "x = 5"),
}  # fmt: skip


@pytest.mark.parametrize(("answer", "solution", "student"), **named(RIGHT))
def test_right_code_passes(answer, solution, student):
    result = judge_answer(answer, solution, student)
    assert result.status == "passed", result.message


@pytest.mark.parametrize(("answer", "solution", "student"), **named(WRONG))
def test_wrong_code_is_told_why(answer, solution, student, snapshot):
    result = judge_answer(answer, solution, student)
    assert result.score == 0 and result.message == snapshot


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


MINE = (0.54321, "Mine.", 0.5)
# Each case is the student's value, the right one, the author's mistakes, the answer's keys, and the score.
KNOWN_MISTAKES = {
    "as it is": (0.54321, 0.457, [MINE], {}, 0.5),
    "rounded": (0.543, 0.457, [MINE], THREE, 0.5),
    "not rounded": (0.54321, 0.457, [MINE], THREE, 0.5),
    "within the tolerance": (0.55, 0.457, [MINE], THREE | {"tolerance": 0.01}, 0.5),
    "a near miss": (0.544, 0.457, [MINE], THREE, 0),
    "the first that fits": (5, 1, [(4, "No.", 0.1), (5, "First.", 0.2), (5, "Second.", 0.3)], {}, 0.2),
    "a structure": ([2, 3], [1, 2], [([2, 3], "Mine.", 0)], {}, 0),
    "a choice": ("RECALL", "precision", [("precision", "No.", 0.1), ("recall", "Mine.", 0.5)], METRICS, 0.5),
    "none of the choices": ("f1", "precision", [("f2", "No.", 0.1), ("f1", "Mine.", 0.5)], METRICS, 0.5),
    "outside a bound": (0.5, None, [(0.5, "Mine.", 0.25)], {"at_least": 0.8}, 0.25),
    "never for a placeholder": (..., 1, [(..., "Mine.", 0.5)], {}, 0),
    "never for the right value": (1, 1, [(1, "Mine.", 0.5)], {}, 1),
}


@pytest.mark.parametrize(("given", "right", "mistakes", "keys", "score"), **named(KNOWN_MISTAKES))
def test_the_authors_mistakes_come_first(given, right, mistakes, keys, score, snapshot):
    outcome = judge_value(given, right, mistakes=mistakes, **keys)
    assert outcome.score == score
    assert (outcome.status, outcome.diagnosis, outcome.message) == snapshot


def test_a_solution_must_give_its_value_twice():
    answer, expected = answer_with(), Expected(value=4711)
    assert answer.after_second_run(expected, Reading(value=4711)) == expected
    unusable = Expected(fault="the course's own solution gives another value each time it runs, and needs a seed")
    assert answer.after_second_run(expected, Reading(value=4712)) == unusable
    assert answer.after_second_run(expected, None) == unusable
    assert answer_with(expect=4711).after_second_run(expected, None) == expected


def test_a_solution_that_is_a_function_is_told_to_be_called():
    reason = "in the course's own solution it is a function, so the catalogue must give a call of it or `inputs`"
    assert answer_with().why_unusable(capture(abs)) == reason


@pytest.mark.parametrize(
    ("more", "fault"), [(0, None), (1, "the course's own solution prints more than 100,000 characters")]
)
def test_a_solution_may_print_up_to_the_limit(more, fault):
    answer = answer_with(name="f()", printed=True)
    solution = Observation(readings={answer.question.id: Reading(output="a" * (MAX_OUTPUT_CHARACTERS + more))})
    assert answer.expected(solution).fault == fault


def test_a_written_out_value_counts_beside_what_the_solution_prints():
    answer = answer_with(name="f()", printed=True, expect=5, mistakes=[{"value": 4, "say": "Mine."}])
    expected = answer.expected(Observation(readings={answer.question.id: Reading(value=6, output="Hello")}))
    assert expected == Expected(value=5, output="Hello", mistakes=[{"value": 4, "say": "Mine."}])


@pytest.mark.parametrize(
    ("reading", "expected", "diagnosis"),
    [
        (Reading(value="a"), Expected(output="a"), "returns"),
        (Reading(value="a", printed=True), Expected(output="a"), "value"),
        (Reading(value="a"), Expected(output=""), "value"),
        (Reading(value="a"), Expected(value="b", output="a"), "value"),
    ],
)
def test_returning_is_blamed_only_where_the_solution_only_prints(reading, expected, diagnosis):
    assert answer_with(name="f()", printed=True).judge(reading, expected).finding.diagnosis.code == diagnosis


@pytest.mark.parametrize(
    ("strict", "off"),
    [(True, ("labels", "column_order", "types")), (False, ()), ("types", ("types",)), (["labels"], ("labels",))],
)
def test_strict_is_a_truth_value_a_name_or_a_list(strict, off):
    assert answer_with(strict=strict).options.strict == off
