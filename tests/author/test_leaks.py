import pytest
from helpers import make_course
from without_kernel import notebook_of

from checker.author.leaks import cells_with_secrets, gives_away
from checker.catalogue.course import open_course
from checker.catalogue.shape import Exercise
from checker.catalogue.starters import starter_cells
from checker.values.capture import capture


@pytest.mark.parametrize(
    ("text", "value", "leaks"),
    [("About 0.46.", 0.4569, True), ("Say 45.7%.", 0.457, True), ("Use 3 decimals.", 3, False), ("It is 4.", 4, True),
     ("Between 0 and 1.", 1, False), ("F1 of x_1.", 1, False), ("Try paris.", "Paris", True), ("Not 14.", 4, False),
     ("Near 12,345.", 12345, True)],
)  # fmt: skip
def test_what_counts_as_giving_the_answer_away(text, value, leaks):
    exercise = Exercise(id="1", notebook="a.ipynb", task="At cut-off 3.", answers=["x"])
    assert gives_away(text, capture(value), exercise.answers[0], exercise) == leaks


@pytest.mark.parametrize(
    ("left_in", "found"),
    [
        ("## Hidden Test ##\nw == 42", ["a hidden test"]),
        ("assert x + 4711 == 4712", ["a hidden test"]),
        ("x = len('a long way') - 9", ["a solution"]),
        ("x = ...", []),
    ],
)
def test_a_secret_in_a_starter_is_found_by_its_marker_or_by_its_text(tmp_path, left_in, found):
    text = "exercises: [{id: 1, notebook: lab.ipynb, answers: [x, {name: t, hidden: true, test: assert x + 4711 == 4712}]}]"
    course = open_course(make_course(tmp_path, text, ["x = len('a long way') - 9  # SOLUTION"]))
    answers = course.catalogue.exercises[0].answers
    secrets = cells_with_secrets(notebook_of([left_in]), starter_cells(course, "lab.ipynb"), answers)
    assert [what for _, what in secrets] == found
