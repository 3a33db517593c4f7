"""Answers with `inputs`."""

import pytest
from helpers import named
from without_kernel import answer_with, course_of, judge_answer, key_for

from checker.catalogue.key import Expected
from checker.grade.sentences import message
from checker.kernel.observation import Failure, Observation, Reading
from checker.values.capture import capture

MEDIAN = "import statistics\nf = statistics.median"
ON_LISTS = {"name": "f", "inputs": "[(list(range(n, 0, -1)),) for n in range(9, -1, -1)]"}
GREETING = "def f(name): print(f'Hello, {name}!')"
ONLY_SOME = "def f(n):\n    if not n: raise NotImplementedError\n    return n"

# Each case is an answer, a solution and a student's code.
RIGHT = {
    "inputs": (ON_LISTS, MEDIAN, "import statistics\ndef f(xs):\n    xs.sort()\n    return statistics.median(xs)"),
    "inputs from the solution's names": ({"name": "f", "inputs": "[(secret,)]"}, "secret = 3\nf = abs", "range = 1\nf = abs"),
    "inputs that are no tuples": ({"name": "f", "inputs": "range(3)"}, "f = str", "f = repr"),
    "inputs that are functions": ({"name": "f", "inputs": "[(abs, -1)]"}, "f = lambda g, n: g(n)", "f = lambda g, n: g(g(n))"),
    "an input that is not supported": ({"name": "f", "inputs": "[1, 0]"}, ONLY_SOME, ONLY_SOME),
    "inputs keep their types": ({"name": "f", "inputs": "[(np.ones(2, int),)]"}, "f = lambda a: 2", "f = lambda a: a.sum()"),
}  # fmt: skip
WRONG = {
    "the smallest input is named": (ON_LISTS, MEDIAN, "def f(xs):\n    if not xs: import statistics; statistics.median([])\n    return sorted(xs)[len(xs) // 2]"),
    "an input that must raise": (ON_LISTS, MEDIAN, "import statistics\nf = lambda xs: statistics.median(xs or [0])"),
    "an input that raises another error": (ON_LISTS, MEDIAN, "f = lambda xs: xs[0]"),
    "inputs to a function that prints": ({"name": "f", "inputs": "[(1,)]"}, "f = abs", "f = lambda n: print(n)"),
    "inputs to an empty function": (ON_LISTS, MEDIAN, "def f(xs):\n    return ..."),
    "a stub, where one input is not supported": ({"name": "f", "inputs": "[1, 0]"}, ONLY_SOME, "def f(n): raise NotImplementedError"),
    "inputs to no function": (ON_LISTS, MEDIAN, "y = 1"),
    "inputs that print": ({"name": "f", "inputs": "['Bo']", "printed": True}, GREETING, "f = print"),
}  # fmt: skip


@pytest.mark.parametrize(("answer", "solution", "student"), **named(RIGHT))
def test_right_code_passes(answer, solution, student):
    result = judge_answer(answer, solution, student)
    assert result.status == "passed", result.message


@pytest.mark.parametrize(("answer", "solution", "student"), **named(WRONG))
def test_wrong_code_is_told_why(answer, solution, student, snapshot):
    result = judge_answer(answer, solution, student)
    assert result.score == 0 and result.message == snapshot


def test_the_key_holds_none_of_the_solutions_words():
    key = key_for(course_of({"answers": [ON_LISTS]}), [MEDIAN])
    assert "StatisticsError" in key.model_dump_json() and "empty data" not in key.model_dump_json()


def test_a_solution_that_fails_on_every_input_is_our_fault():
    answer = {"name": "f", "inputs": "[1, 2]"}
    [expected] = key_for(course_of({"answers": [answer]}), ["def f(n): return n / 0"]).answers["1"].values()
    assert "gives no value for its inputs" in expected.fault
    assert judge_answer(answer, "def f(n): return n / 0", "def f(n): return n").score is None


def test_a_solution_that_gives_what_cannot_be_compared_is_our_fault():
    result = judge_answer({"name": "f", "inputs": "[1, 2]"}, "f = lambda n: object() if n > 1 else n", "f = abs")
    assert "in the course's own solution it is a value of type object, which cannot be compared" in result.message


@pytest.mark.parametrize(
    "readings", [{}, {"x in exercise 1": Reading(failure=Failure(cause="timeout"), parts=[Reading()])}]
)
def test_a_solution_that_was_not_asked_or_was_stopped_is_our_fault(readings):
    expected = answer_with(inputs="[1]").expected(Observation(readings=readings))
    assert expected == Expected(fault="the course's own solution gives no value for its inputs")


def test_the_students_kernel_gets_the_inputs_as_values_where_it_can():
    answer = answer_with(inputs="[(n,)]")
    as_values = answer.question_for_student(Expected(value=capture([(4711,)])))
    assert (as_values.inputs, "4711" in as_values.packed_inputs) == ("", True)
    assert answer.question_for_student(Expected(value=capture([(abs,)]))) == answer.question
    assert answer.question_for_student(Expected(fault="none")) == answer.question


@pytest.mark.parametrize(
    ("inputs", "call"),
    [
        ("[(5, 5), (7,)]", "f(7)"),
        ("[(-9,), (3,), (float('inf'),)]", "f(3)"),
        ("[('abc',), ('ab',)]", "f('ab')"),
        ("[(1, 1), (float('nan'), 1)]", "f(nan, 1)"),
        ("[(np.eye(2, dtype=int), 'a')]", "f(array([[1, 0], [0, 1]]), 'a')"),
        ("[(abs,)]", "f(...)"),
        ("['a' * 100]", f"f('{'a' * 76}...)"),
    ],
)
def test_the_call_with_the_fewest_and_smallest_arguments_is_named(inputs, call):
    result = judge_answer({"name": "f", "inputs": inputs}, "f = lambda *a: 1", "f = lambda *a: None")
    assert result.message == f"Not yet: {call} returns None. Does every way through the function end in return?"


def test_a_reply_with_another_number_of_calls_is_an_error():
    verdict = answer_with(inputs="[1]").judge(Reading(), Expected(value=capture([(1,)]), parts=[Reading(value=1)]))
    assert message("x", verdict) == "Not yet: x crashed the kernel."


def test_a_function_that_is_not_written_is_named_without_a_call():
    reading = Reading(parts=[Reading(failure=Failure(cause="exception", type="NotImplementedError"))])
    answer = answer_with(inputs="[1]", label="your function")
    verdict = answer.judge(reading, Expected(value=capture([(1,)]), parts=[Reading(value=1)]))
    assert (verdict.status, verdict.finding.facts, verdict.finding.label) == ("not_attempted", {"variable": "x"}, None)


def test_a_key_has_an_effect_if_it_has_one_on_any_call():
    answer = answer_with(inputs="[1, 2]")
    assert "tolerance" not in answer.effective_keys(Expected(parts=[Reading(value="a")]))
    assert "tolerance" in answer.effective_keys(Expected(parts=[Reading(value="a"), Reading(value=1)]))
    assert "tolerance" in answer.effective_keys(Expected(parts=[Reading(output="1.5")]))
