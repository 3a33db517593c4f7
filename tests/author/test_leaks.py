import pytest

from checker.author.leaks import gives_away
from checker.catalogue.shape import Exercise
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
