"""Finding the tests that no wrong answer fails."""

import pytest
from helpers import named
from without_kernel import NOTEBOOK, course_of, key_for, notebook_of, run_here

from checker.author import wrong_answers
from checker.grade.grader import Grader
from checker.notebooks.cells import Submission

SOLUTION = "import unittest\ndef f(n): return n * 3\nx, y = [1], [1]\nclass Box:\n    size = 1"
CASE = "class T(unittest.TestCase):\n    def test_f(self):\n        self.assertEqual(f(3), 9)\n"
CAN_FAIL = {
    "a comparison": "assert f(3) == 9",
    "a value and itself, and more": "assert f(2) == f(2)\nassert f(2) == 6",
    "two calls": "assert f(2) == f(2.0)",
    "a truth": "assert f(3)",
    "a branch": "if x:\n    print()\nelse:\n    assert False",
    "anything but one value": "assert f(3) != 5",
    "two objects": "assert x is not y",
    "an attribute": "assert hasattr(Box(), 'size')",
    "an error": "with pytest.raises(TypeError):\n    f(None)",
    "data that must stay": "xs = [1]\nf(xs)\nassert xs == [1]",
    "a runner": CASE + "unittest.TextTestRunner().run(unittest.TestLoader().loadTestsFromTestCase(T))",
}
CANNOT_FAIL = {
    "a value and itself": "assert f(2) == f(2)",
    "a print": "print(f(3))",
    "a function that is not called": "assert f",
    "or True": "assert f(3) == 9 or True",
    "or a number": "assert f(3) == 9 or 10",
    "an assertion that is caught": "try:\n    assert f(3) == 9\nexcept AssertionError:\n    print('No.')",
    "a branch that nothing takes": "r = f(3)\nif False:\n    assert r == 9",
    "a result that nobody reads": CASE + "r = unittest.TextTestRunner().run(unittest.TestLoader().loadTestsFromTestCase(T))",
}  # fmt: skip


def always_passes(test, solution, **keys):
    course = course_of({"answers": [{"name": "t", "test": test, **keys}]})
    grader, work = Grader(course, course.exercises(), key_for(course, solution)), Submission(notebook_of(solution))
    run = grader.grade({NOTEBOOK: work}, run_here).runs[NOTEBOOK]
    return bool(wrong_answers.tests_that_always_pass(grader, work, run, run_here))


@pytest.mark.parametrize("test", **named(CAN_FAIL | CANNOT_FAIL))
def test_a_test_is_found_only_if_no_wrong_answer_fails_it(test):
    assert always_passes(test, [SOLUTION]) == (test in CANNOT_FAIL.values())


def test_without_a_solution_all_names_are_wrong_at_once():
    assert always_passes("def check():\n    assert f(x) == 9\nprint(f(x))", [])
    assert not always_passes("assert f(x) == 9", [])


def test_a_test_without_points_need_not_fail():
    assert not always_passes("print(f(3))", [SOLUTION], points=0)
