"""A test is run or refused, and never skipped."""

import pytest
from helpers import named
from without_kernel import course_of, judge_against, judge_test, key_for

from checker.judge.assertions.splitting import split

RIGHT, WRONG = "def f(n): return n * n", "def f(n): return 2 * n"  # they agree on 2
PLAIN = "def test_plain():\n    assert f(2) == 4\n"
CHECK = "    assert f(3) == 9\n"
CASES = "@pytest.mark.parametrize('n, want', [(2, 4), (3, 9)])\n"
CASE = "import unittest\nclass T(unittest.TestCase):\n    def test_f(self):\n        self.assertEqual(f(3), 9)\n"
SUITE = CASE + "suite = unittest.TestLoader().loadTestsFromTestCase(T)\n"

RUN = {
    "parametrize": PLAIN + CASES + "def test_f(n, want):\n    assert f(n) == want",
    "parametrize twice": "@pytest.mark.parametrize('a', [1, 2])\n@pytest.mark.parametrize(['b'], [[1]])\ndef test_f(a, b):\n    assert f(a + b) == (a + b) ** 2",
    "parametrize on a method": "class TestF:\n    " + CASES + "    def test_f(self, n, want):\n        assert f(n) == want",
    "cases that are worked out": "@pytest.mark.parametrize('n', [2, pytest.param(3)])\ndef test_f(n):\n    assert f(n) == n ** 2",
    "a fixture": PLAIN + "@pytest.fixture\ndef three():\n    yield 3\ndef test_f(three):\n    assert f(three) == 9",
    "a fixture of pytest's": "def test_f(capsys):\n    print(f(3))\n    assert capsys.readouterr().out == '9\\n'",
    "a default": PLAIN + "def test_f(n=3):\n    assert f(n) == 9",
    "a class that sets itself up": "class TestF:\n    def setup_method(self):\n        self.n = 3\n    def test_f(self):\n        assert f(self.n) == 9",
    "a skip mark": PLAIN + "@pytest.mark.skip\ndef test_f():\n" + CHECK,
    "an xfail mark": PLAIN + "@pytest.mark.xfail\ndef test_f():\n" + CHECK,
    "a test that skips itself": "@pytest.mark.slow\ndef test_f():\n    if f(3) != 9:\n        print()\n        pytest.skip()",
    "a subtest": "import unittest\nclass T(unittest.TestCase):\n    def test_f(self):\n        with self.subTest():\n            self.assertRegex(str(f(3)), '9')",
    "unittest.main": CASE + "if __name__ == '__main__':\n    unittest.main()",
    "pytest.main": "import pytest\ndef test_f():\n" + CHECK + "pytest.main(['-q'])",
    "a runner": SUITE + "unittest.TextTestRunner().run(suite)",
    "a function beside a runner": SUITE.replace("f(3), 9", "f(2), 4") + "unittest.TextTestRunner().run(suite)\ndef test_f():\n" + CHECK,
    "doctest.testmod": "import doctest, types\nm = types.ModuleType('m', '>>> f(3)\\n9')\ndoctest.testmod(m, globs={'f': f}, verbose=False)",
    "a bare comparison": "f(3) == 9\nassert f(2) == 4",
    "a bare comparison in a test function": "def test_f():\n    np.isclose(f(3), 9)",
    "a bare comparison that is meant to raise": "with pytest.raises(TypeError):\n    f(3) < 'a'\nassert f(3) == 9",
    "a returned comparison": PLAIN + "def test_f():\n    return f(3) == 9",
    "a returned False": "def test_f():\n    if f(3) != 9:\n        return False\n    return True\ntest_f()",
    "a returned name": "def test_f(capsys):\n    ok = f(3) == 9\n    return ok",
    "a method that returns": "class TestF:\n    def test_f(self):\n        return f(3) == 9",
    "a result that is read": "def test_f(n):\n    return f(n) == 9\nassert test_f(3) and not test_f(2)",
    "a generator without all": "assert (f(n) == n * n for n in range(4))",
    "a list without all": "assert [f(n) == n * n for n in range(4)]",
    "a list that must have items": "assert [n for n in (0, 3) if f(3) == 9]",
    "two comparisons inside the brackets": "assert (f(2) == 4, f(3) == 9)",
    "a message inside the brackets": "assert (f(3) == 9, 'Square it.')",
    "a branch that the solution does not take": "def as_text(n):\n    assert n == '9'\nif isinstance(f(3), str):\n    as_text(f(3))\nelse:\n" + CHECK,
    "a loop over what is wrong": "for n in [n for n in (2, 3) if f(n) != n * n]:\n    raise AssertionError",
    "a class for the student's code": "class Three(int):\n    def __neg__(self):\n        assert False\nassert f(Three(3)) == 9",
}  # fmt: skip


@pytest.mark.parametrize("test", **named(RUN))
def test_it_passes_right_code_and_no_other(test):
    course = course_of({"answers": [{"name": "t", "test": test}]})
    assert [judge_against([RIGHT], [code], course)["t"].status for code in (RIGHT, WRONG)] == ["passed", "wrong"]


# Each case is a test after a plain one, and the line of what never runs.
REFUSED = {
    "a function that nothing calls": ("def check_f():\n" + CHECK, 3),
    "an argument that is no fixture": ("def test_f(n):\n" + CHECK, 3),
    "two functions of one name": ("def test_plain():\n" + CHECK, 1),
    "an async test": ("async def test_f():\n" + CHECK, 3),
    "a generator": ("def test_f():\n    yield\n" + CHECK, 3),
    "a class with another name": ("class Checks:\n    def test_f(self):\n    " + CHECK, 4),
    "a method with another name": (CASE + "    def tset_g(self):\n        self.assertRegex(f(3), '9')", 7),
    "a loop over nothing": ("for n in range(3, 0):\n" + CHECK, 3),
    "an error that is never waited for": ("def check_f():\n    with pytest.raises(TypeError):\n        f('a')", 3),
}


@pytest.mark.parametrize(("test", "line"), **named(REFUSED))
def test_assertions_that_never_run_are_the_courses_fault(test, line):
    result = judge_test(PLAIN + test, RIGHT, WRONG)
    assert result.score is None and f"the assertions below line {line} of the test are never run" in result.message


def test_a_case_that_unittest_skips_is_the_courses_fault():
    assert judge_test(CASE.replace("    def", "    @unittest.skip('')\n    def"), RIGHT, WRONG).status == "fault"


def test_students_get_a_function_that_only_hidden_lines_call():
    test = "def check_f():\n" + CHECK + "assert f(2) == 4\n### BEGIN HIDDEN TESTS\ncheck_f()\n### END HIDDEN TESTS"
    course = course_of({"answers": [{"name": "t", "test": test}]}).as_students_get_it()
    assert judge_against([RIGHT], [RIGHT], course)["t"].status == "passed"


def test_the_right_values_of_parametrize_stay_outside_and_the_case_is_named():
    test = "CASES = [(2, 4), (69, 4761)]\n@pytest.mark.parametrize('n, want', CASES)\ndef test_f(n, want):\n    assert f(n) == want"
    course = course_of({"answers": [{"name": "t", "test": test}]})
    expected = key_for(course, [RIGHT]).answers["1"]["t"]
    assert "4761" not in course.exercises()[0].answers[0].question_for_student(expected).code
    assert judge_test(test, RIGHT, WRONG).message == "Not yet: f(69) is 138, which is not right."


def test_a_returned_comparison_moves_no_number_and_its_right_value_stays_outside():
    test = split("def test_f():\n    return f(69) == 4761\nf(1) == 1\nassert (f(1) == 1, f(2) == 4)\nassert f(3) == 9")
    assert [assertion.number for assertion in test.assertions] == [1_000_000, -1, 0, 1]
    assert "4761" not in test.code
