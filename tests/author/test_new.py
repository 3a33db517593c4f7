import pytest
from assignments import imported
from helpers import cli, markdown, notebook

from checker.catalogue.course import open_course

pytestmark = pytest.mark.slow


def test_the_author_is_told_what_was_only_guessed(tmp_path, warm):
    course = imported(
        tmp_path, warm, markdown("Write it."), "def fine(days):\n    return min(days, 10)\nprint(fine(2))"
    )
    assert "its questions are a guess" in course.said
    assert "so a wrong fine may pass" in course.said


def test_named_answers_are_grouped_by_cell_and_other_cells_that_use_them_are_listed(tmp_path):
    path = notebook(tmp_path / "hw.ipynb", "xs = [2, 1]\nb = 2", "sorted(xs)", "c = 3\nthing = object()")
    done = cli("new", tmp_path / "new", "--from", path, "--answers", "xs", "b", "c", "thing")
    assert "thing cannot be checked" in done.stdout, done.stdout + done.stderr
    assert "cell 2 (xs)" in done.stdout
    assert [exercise.variables for exercise in open_course(tmp_path / "new").exercises()] == [("xs", "b"), ("c",)]
