from assignments import Imported, graded, solution
from helpers import notebook


def test_a_test_that_its_own_solution_fails_is_left_out_and_saved(tmp_path, warm):
    notebook(tmp_path / "ps1" / "one.ipynb", solution("x = 42", "q"), graded("assert x == 42", "t"))
    notebook(tmp_path / "ps1" / "two.ipynb", solution("y = 1", "q"), graded("assert y == 2", "t"))
    course = Imported(tmp_path, warm, tmp_path / "ps1")
    assert "1 of 2 questions carried over" in course.said
    assert 'own solution does not pass "t"' in course.said
    assert "assert y == 2" in (course.folder / "not_carried_over.yaml").read_text()
    assert [exercise.id for exercise in course.course.exercises()] == ["one:q"]
