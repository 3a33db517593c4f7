"""An imported nbgrader course grades as it did there."""

import pytest
from assignments import graded, imported, nbgrader_cell, solution
from helpers import LOAD, answers, markdown, write

ASSIGNMENT = [
    nbgrader_cell(LOAD, "load", locked=True),
    markdown("![](pic.png)"),
    solution("pair = [3, 7]", "pair"),
    graded("assert sum(pair) == 10", "pair_test", 2),
    solution("def twice(v):\n    ### BEGIN SOLUTION\n    return v + v\n    ### END SOLUTION", "twice"),
    graded(
        "n = 4\nassert twice(n) == 8\n### BEGIN HIDDEN TESTS\nassert twice(4711) == 9422\n### END HIDDEN TESTS", "a", 4
    ),
    graded("assert twice(n + 1) == 10", "b", 0),
    solution("xs = numbers[:2]", "xs"),
    graded("assert xs == [10, 15]", "xs_test"),
    solution("xs.append(3)", "more"),
    graded("assert xs == [10, 15, 3]", "more_test"),
    {"source": "1 / 0  # this is what an error looks like"},
    nbgrader_cell("Because of aardvarks.", "why", "markdown", grade=True, solution=True, points=3),
]
RIGHT = {"pair": "pair = [4, 6]", "twice": "twice = lambda v: 2 * v", "xs": "xs = [10, 15]", "more": "xs += [3]"}


def handout(assignment, **work):
    """The notebook that nbgrader hands out, with this work in the cells of these names."""
    cells = []
    for cell in assignment:
        flags = cell.get("metadata", {}).get("nbgrader", {})
        source = cell["source"].partition("### BEGIN HIDDEN")[0]
        if flags.get("solution"):
            is_code = cell["cell_type"] == "code"
            source = "# YOUR CODE HERE\nraise NotImplementedError()" if is_code else "YOUR ANSWER HERE"
        cells.append(cell | {"source": work.get(flags.get("grade_id"), source)})
    return cells


@pytest.fixture(scope="module")
def course(tmp_path_factory, warm):
    folder = tmp_path_factory.mktemp("nbgrader")
    write(folder / "old" / "pic.png", b"picture")
    return imported(folder, warm, *ASSIGNMENT)


def test_each_question_keeps_its_name_and_its_points(course):
    points = {exercise.id: exercise.max_score for exercise in course.course.exercises(hidden=True)}
    assert course.said.endswith("5 of 5 questions carried over.")
    assert points == {"pair": 2, "twice": 4, "xs": 1, "more": 1, "why": 3}


def test_the_starter_has_the_picture_but_no_solution_or_hidden_test(course):
    assert course.in_starter("[3, 7]", "v + v", "4711", "aardvarks", "append") == []
    assert (course.folder / "exercises" / "pic.png").read_bytes() == b"picture"


def test_right_work_in_the_old_handout_earns_its_points(course):
    assert course.scores(*handout(ASSIGNMENT, **RIGHT)) == {"pair": 2, "twice": 4, "xs": 1, "more": 1, "why": 0}


def test_the_handouts_raise_may_stay_above_right_work(course):
    stub = "# YOUR CODE HERE\nraise NotImplementedError()\n"
    work = {name: stub + code for name, code in RIGHT.items()}
    work["twice"] = "def twice(v):\n    raise NotImplementedError()\n    return 2 * v"
    assert course.scores(*handout(ASSIGNMENT, **work)) == {"pair": 2, "twice": 4, "xs": 1, "more": 1, "why": 0}


def test_the_untouched_handout_is_not_attempted(course):
    assert {exercise.status for exercise in course.result(*handout(ASSIGNMENT)).exercises} == {"not_attempted"}


def test_locked_cells_and_tests_run_as_the_author_wrote_them(course):
    tampered = {"load": "numbers = [1, 2]", "xs": "xs = numbers[:2]", "pair": "pair = [1]", "pair_test": "pass"}
    work = RIGHT | tampered | {"twice": "twice = lambda v: 2 * v % 100", "why": "So."}
    result = course.result(*handout(ASSIGNMENT, **work))
    assert [exercise.status for exercise in result.exercises] == ["wrong", "wrong", "passed", "passed", "needs_review"]
    assert answers(result)["a"].message == "Not yet: a hidden test does not pass."


UNUSUAL_TESTS = [
    {"source": "b = [4711, 2]"},
    solution("def leap(year):\n    short = year % 4\n    ### BEGIN SOLUTION\n    return short == 0\n    ### END SOLUTION", "leap"),
    graded("assert leap(2024)", "truth"),
    graded("float(sum(leap(year) for year in (4, 8)) / 2)", "partial"),
    graded("len([year for year in (4, 8) if leap(year) is True])", "counted", 2),
    {"source": "def share(f):\n    return (f(4) + f(8)) / 2"},
    graded("share(leap)", "helped"),
    graded("def unused(n):\n    assert n\nassert leap(8)\nlen('a number that is no score')", "shown"),
    solution("def greet():\n    print('hi')\nx = [n / 2 for n in b]", "greet"),
    graded("%%capture out\ngreet()", "capture", 0),
    graded("assert out.stdout == 'hi\\n'", "printed"),
    graded("assert b == [2 * n for n in x]", "reversed"),
]  # fmt: skip


@pytest.fixture(scope="module")
def unusual(tmp_path_factory, warm):
    return imported(tmp_path_factory.mktemp("nbgrader"), warm, *UNUSUAL_TESTS)


def test_a_placeholder_that_satisfies_a_test_earns_nothing(unusual):
    assert unusual.scores("b = [4711, 2]", "def leap(year):\n    short = year % 4\n    return ...")["leap"] == 0


def test_a_test_may_give_part_of_its_points_or_capture_output(unusual):
    work = {"leap": "leap = lambda year: year > 5", "greet": "greet = lambda: print('hi')\nx = [1, 1]"}
    found = answers(unusual.result(*handout(UNUSUAL_TESTS, **work)))
    scores = {name: answer.score for name, answer in found.items()}
    assert unusual.said.endswith("3 of 3 questions carried over.")
    assert scores == {
        "truth": 1,
        "partial": 0.5,
        "counted": 1,
        "helped": 0.5,
        "shown": 1,
        "capture": 0,
        "printed": 1,
        "reversed": 0,
    }
    assert "4711" not in found["reversed"].message
