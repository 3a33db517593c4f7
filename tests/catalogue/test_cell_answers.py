"""What a cell displays or prints, text in Markdown, and a solution that cannot be used."""

import pytest
from without_kernel import course_of, judge_answer, key_for

from checker.catalogue.answers.review import _answers_in_prose
from checker.catalogue.key import Expected
from checker.kernel.observation import Reading


def answer_of(**keys):
    return course_of({"answers": [{"name": "x", **keys}]}).catalogue.exercises[0].answers[0]


def status_of(cell, right, last, *earlier):
    reading = Reading(value=last, parts=tuple(Reading(value=value) for value in earlier))
    return answer_of(cell=cell).judge(reading, Expected(value=right)).status


@pytest.mark.parametrize(
    ("cell", "right", "outputs", "status"),
    [
        ("shown", 4711, [4711], "passed"),
        ("shown", 4711, [4712], "wrong"),
        ("shown", 4711, [1, 2, 4711], "passed"),
        ("shown", 4711, [1, 2, 4712], "wrong"),
        ("shown", True, [False, True], "wrong"),
        ("shown", False, [True, False], "wrong"),
        ("printed", "Total: 5\n", ["Total: 5"], "passed"),
        ("printed", "Total: 5\n", ["Total: 6"], "wrong"),
        ("printed", "Total: 5\n", ["done", "Total: 5"], "passed"),
        ("printed", "True\n", ["False\n", "True\n"], "wrong"),
    ],
)
def test_any_of_the_students_cells_may_hold_the_answer_unless_it_is_a_truth_value(cell, right, outputs, status):
    assert status_of(cell, right, *outputs) == status


def test_a_cells_output_cannot_be_taken_at_the_end():
    assert answer_of(cell="shown", at="end").contradiction() == "`at: end` cannot go with `cell`"
    assert answer_of(cell="shown").contradiction() is None


def test_a_solution_must_give_its_value_twice():
    answer, expected = answer_of(), Expected(value=4711)
    assert answer.after_second_run(expected, Reading(value=4711)) == expected
    assert "needs a seed" in answer.after_second_run(expected, Reading(value=4712)).fault
    assert "needs a seed" in answer.after_second_run(expected, None).fault
    assert answer_of(expect=4711).after_second_run(expected, None) == expected


def test_a_solution_that_fails_on_every_input_is_our_fault():
    answer = {"name": "f", "inputs": "[1, 2]"}
    [expected] = key_for(course_of({"answers": [answer]}), ["def f(n): return n / 0"]).answers["1"].values()
    assert "gives no value for its inputs" in expected.fault
    assert judge_answer(answer, "def f(n): return n / 0", "def f(n): return n").score is None


@pytest.mark.parametrize(
    ("text", "is_answer"),
    [("why = 'It is skewed.'", True), ("why = ...", False), ("Say why.", False), ("other = 'It is skewed.'", False)],
)
def test_a_variable_may_be_set_in_markdown(text, is_answer):
    assert _answers_in_prose(text, "why") is is_answer
