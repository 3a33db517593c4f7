"""Answers that are what a cell displays or prints."""

import pytest
from without_kernel import answer_with, run_of

from checker.catalogue.key import Expected
from checker.grade.sentences import message, sentence
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import MAX_OUTPUT_CHARACTERS, Question
from checker.values import Node


def status_of(cell, right, last, *earlier):
    reading = Reading(value=last, parts=tuple(Reading(value=value) for value in earlier))
    return answer_with(cell=cell).judge(reading, Expected(value=right)).status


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
    assert answer_with(cell="shown", at="end").contradiction() == "`at: end` cannot go with `cell`"
    assert answer_with(cell="shown").contradiction() is None


@pytest.mark.parametrize("cell", ["shown", "printed"])
def test_it_asks_for_that_output_at_its_own_place(cell):
    assert answer_with(cell=cell).question == Question("x in exercise 1", "", kind=cell, place=("1", "x"))


@pytest.mark.parametrize(("cell", "right"), [("shown", 5), ("printed", "5")])
def test_a_written_out_value_needs_no_solution_and_is_text_if_it_is_printed(cell, right):
    assert answer_with(cell=cell, expect=5).expected(Observation()) == Expected(value=right)


@pytest.mark.parametrize(
    ("cell", "right", "reason"),
    [
        ("printed", "a" * MAX_OUTPUT_CHARACTERS, None),
        ("printed", "a" * (MAX_OUTPUT_CHARACTERS + 1), "the course's own solution prints more than 100,000 characters"),
        ("shown", "a" * (MAX_OUTPUT_CHARACTERS + 1), None),
        ("shown", Node("too_large"), "in the course's own solution it is too large, which cannot be compared"),
    ],
    ids=range(4),
)
def test_a_solution_must_give_an_output_that_can_be_compared(cell, right, reason):
    assert answer_with(cell=cell).why_unusable(right) == reason


@pytest.mark.parametrize(
    ("cell", "place", "words", "number"),
    [
        ("shown", {"written": [1, 2, 3]}, "cell 3 displays nothing. End it with the result, on a line of its own.", 3),
        ("printed", {"written": [1, 2, 3]}, "cell 3 prints nothing. Use print to show the result.", 3),
        ("shown", {"own": [1, 2, 3]}, "nothing is written in the cell for x yet.", 3),
        (
            "shown",
            {},
            "the cell for x was not found. Write your answer below its task, in the notebook that you were given.",
            None,
        ),
    ],
)
def test_without_an_output_the_student_hears_about_the_cell(cell, place, words, number):
    finding = answer_with(cell=cell).without_reading(run_of(["a = 1", "b = 2", "c = 3"], **place))
    assert (sentence(finding, "x"), finding.place and finding.place.cell) == (words, number)


@pytest.mark.parametrize(
    ("cell", "given", "words"),
    [
        ("printed", "no", "Not yet: your cell for x prints the line 'no', which is not right."),
        ("printed", "old", "Not yet: x is 'old'. Mine."),
        ("shown", "no", "Not yet: x is 'no', which is not right."),
    ],
)
def test_what_is_printed_is_said_of_the_cell(cell, given, words):
    expected = Expected(value="yes", mistakes=[{"value": "old", "say": "Mine."}])
    assert message("x", answer_with(cell=cell).judge(Reading(value=given), expected)) == words


def test_a_tolerance_applies_to_what_is_printed():
    assert answer_with(cell="printed", tolerance=0.1).compare("1.55", "1.5") is None


@pytest.mark.parametrize(
    ("cell", "idle"), [("printed", {"decimals", "strict", "printed"}), ("shown", {"any_order", "printed"})]
)
def test_keys_that_have_no_effect_on_an_output(cell, idle):
    answer = answer_with(cell=cell)
    assert type(answer).model_fields.keys() - answer.effective_keys(Expected(value=1.5)) == idle
