"""Text that a teacher reads."""

import pytest
from without_kernel import answer_with, course_of, judge_against, judge_value, markdown_cell, run_of

from checker.catalogue.key import Expected
from checker.grade.sentences import message
from checker.kernel.observation import Reading


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("false alarms", "needs_review"),
        ("todo: more", "needs_review"),
        (" ", "not_attempted"),
        ("...", "not_attempted"),
    ],
)
def test_text_for_review_is_never_scored(text, status, snapshot):
    outcome = judge_value(text, "false alarms", answers=[{"name": "x", "review": "false alarms"}])
    assert (outcome.status, outcome.score) == (status, 0)
    assert outcome.message == snapshot


def test_review_of_a_call_that_fails_is_an_error():
    course = course_of({"answers": [{"name": "why()", "review": "Why."}]})
    outcome = judge_against([], ["why = lambda: 1 / 0"], course)["why()"]
    assert (outcome.status, outcome.message) == (
        "error",
        "Not yet: why() stopped with ZeroDivisionError: division by zero.",
    )


WHY = answer_with(name="why", review="Says why.", label="your reason")


@pytest.mark.parametrize(
    ("text", "is_answer"),
    [("why = 'It is skewed.'", True), ("why = ...", False), ("Say why.", False), ("other = 'It is skewed.'", False)],
)
def test_a_variable_may_be_set_in_markdown(text, is_answer):
    reading = WHY.reading_in(run_of([markdown_cell(text)]))
    assert reading == (Reading(value=text, cell=1) if is_answer else None)


@pytest.mark.parametrize(
    ("value", "read"),
    [("It is skewed.", "It is skewed."), ("X", "X"), ("TODO", "One\n\nTwo"), (" .", "One\n\nTwo"), (3, "One\n\nTwo")],
)
def test_markdown_at_its_place_counts_only_if_the_variable_has_no_text(value, read):
    cells = [
        markdown_cell("why = 'As an example.'"),
        markdown_cell("One"),
        markdown_cell("Two"),
        "y = 1",
        markdown_cell("Far"),
    ]
    run = run_of(cells, {"why": Reading(value=value)}, written=[2, 3, 4], given=[1])
    assert WHY.reading_in(run) == Reading(value=read, cell=None if read == value else 3)


def test_the_starters_own_text_is_no_answer():
    run = run_of(
        ["why = 'Say it.'", markdown_cell("Mine.")],
        {"why": Reading(value="Say it.")},
        written=[2],
        placeholders={"why": ("'Say it.'",)},
    )
    assert WHY.reading_in(run).value == "Mine."


def test_text_without_words_is_a_placeholder():
    assert message("x", WHY.judge(Reading(value="?"), Expected())).startswith("Not yet: why still has its placeholder.")


def test_a_rubric_of_items_is_shown_with_their_points():
    assert (
        answer_with(review=[{"say": "Labels", "points": 1}, {"say": "Late", "points": -0.5}]).rubric
        == "Labels (1)\nLate (-0.5)"
    )
