"""An author's tests. Each case is a test, code that passes it, and a near miss."""

import pytest
from helpers import named
from hypothesis import given
from hypothesis import strategies as st
from without_kernel import NOTEBOOK, course_of, judge_against, judge_answer, key_for

from checker.catalogue.key import Expected
from checker.grade.key import _after_second_run
from checker.judge.assertions.splitting import split
from checker.kernel.observation import Observation, Reading
from checker.values import Node

NP, PD = "import numpy as np\n", "import pandas as pd\n"
TWICE, SQUARE = "def f(n): return 2 * n", "def f(n): return n * n"
RAISES = "def f(n):\n    if n < 0: raise ValueError('negative')"
MONEY = "class Money:\n    def __init__(self, n): self.n = n\n    def __eq__(self, other): return self.n == other\n"
EQUALS_ALL = (
    "class All:\n    __eq__ = __le__ = __ge__ = __lt__ = __contains__ = lambda *a: True\n    __sub__ = lambda *a: 0\n"
)

# In these the right value is 4711 or holds it, and must not reach the kernel or a message.
SPLIT = {
    "equality": ("assert x == 4711", "x = 4711", "x = 4710"),
    "the right value first": ("assert 4711 == x", "x = 4711", "x = -4711 + 1"),
    "a list is not a tuple": ("assert x == [4711]", "x = [4711]", "x = (4711,)"),
    "a dict": ("assert x == {'a': 4711}", "import collections\nx = collections.Counter(a=4711)", "x = {'a': 1}"),
    "bounds": ("assert 1 < x <= 4711", "x = 4711", "x = 4712"),
    "a lower bound": ("assert x >= 4711", "x = 4711.0", "x = 5"),
    "a bound on text": ("assert x > 4711", "x = 4712", "x = 'many'"),
    "one of several": ("assert x in (1, 4711)", "x = 1", "x = 2"),
    "an item": ("assert 4711 in x", "x = {4711: 0}.keys()", "x = [1]"),
    "a column": ("assert 4711 in x", PD + "x = pd.DataFrame({4711: [1]})", PD + "x = pd.DataFrame({1: [4711]})"),
    "and": ("assert x is not None and x[0] == 4711", "x = [4711]", "x = None or [2]"),
    "or": ("assert x is None or x[0] == 4711", "x = None", "x = [1]"),
    "an error that or reaches": ("assert x is None or x[0] == 4711", "x = None", "x = 5"),
    "not": ("assert not x == 4711", "x = 1", "x = 4710 + 1"),
    "a difference": ("assert abs(x - 4711) < 0.01", "x = 4711.001", "x = 4709"),
    "a relative difference": ("assert np.abs(x - 4711) / 4711 < 0.001", "x = 4712", "x = 4800"),
    "isclose": ("assert np.isclose(x, 4711, atol=0.5)", "x = 4711.4", "x = 4712"),
    "math.isclose": ("from math import isclose\nassert isclose(x, 4711)", "x = 4711.0", "x = '4712'"),
    "allclose broadcasts": ("assert np.allclose(x, 4711)", "x = [4711, 4711]", "x = [4711, 1]"),
    "all of an array": ("assert (x == np.array([1, 4711])).all()", NP + "x = np.array([1, 4711])", NP + "x = np.array([1, 2])"),
    "np.all": ("assert np.all(x <= 4711)", NP + "x = np.ones(2)", NP + "x = np.array([1, 5000])"),
    "all of a generator": ("assert all(n < 4711 for n in x)", "x = [1, 2]", "x = [1, 5000]"),
    "a fraction": ("assert x == 4711 / 2", "from fractions import Fraction\nx = Fraction(4711, 2)", "x = 3"),
    "a sympy number": ("assert x == 4711", "import sympy\nx = sympy.Integer(4711)", "import sympy\nx = sympy.Symbol('a')"),
    "exactness": ("assert x == 4711.1", "x = 4711.1", "x = 4711.1 + 1e-9"),
    "text at the start": ("assert x.startswith('4711')", "x = '4711 ok'", "x = 'no'"),
    "a name for the right value": ("expected = [4711]\nresult = f(1)\nassert result == expected", "f = lambda n: [4711]", "f = lambda n: [n]"),
    "a table of cases": ("for n, want in [(0, 0), (2355.5, 4711)]:\n    assert f(n) == want", TWICE, SQUARE),
    "a dict of cases": ("cases = {2355.5: 4711}\nfor n, want in cases.items():\n    assert f(n) == want", TWICE, SQUARE),
    "the author's message": ("assert x == 4711, 'Add them all.'", "x = 4711", "x = 1"),
    "a message that is put together": ("want = 4711\nassert x == want, f'{x} should be {want}'", "x = 4711", "x = 1"),
    "if and raise": ("if x != 4711:\n    raise ValueError('Count again.')", "x = 4711", "x = 1"),
    "if, else and raise": ("if x == 4711:\n    print('Good')\nelse:\n    raise AssertionError", "x = 4711", "x = 1"),
    "a try that raises again": ("try:\n    assert x == 4711\nexcept AssertionError as e:\n    print('Look again.')\n    raise e", "x = 4711", "x = 1"),
    "a function that prints": ("assert f(2355.5) == 4711", TWICE, "def f(n): print(n)"),
    "a function that raises": ("assert f(2355.5) == 4711", TWICE, "def f(n): return 1 / 0"),
    "a test function": ("def test_it():\n    assert x == 4711", "x = 4711", "x = 1"),
    "numpy.testing": ("np.testing.assert_allclose(x, [4711], rtol=0.01)", "x = [4712]", "x = [5000]"),
    "an imported helper": ("from numpy.testing import assert_equal\nassert_equal(x, [4711], err_msg='Not so.')", "x = (4711,)", "x = [1]"),
    "nose": ("from nose.tools import assert_equal\nassert_equal(x, [4711])", "x = [4711]", "x = (4711,)"),
    "pandas.testing": ("pd.testing.assert_frame_equal(x, pd.DataFrame({'a': [4711]}))", PD + "x = pd.DataFrame({'a': [4711]})", PD + "x = pd.DataFrame({'a': [4711.0]})"),
    "equals": ("assert x.equals(pd.Series([4711]))", PD + "x = pd.Series([4711])", PD + "x = pd.Series([4711], index=[1])"),
    "pytest.approx": ("assert x == pytest.approx(4711, abs=1)", "x = 4711.5", "x = 4713"),
    "unittest's methods": ("import unittest\nt = unittest.TestCase()\nt.assertAlmostEqual(x, 4711, places=1)", "x = 4711.01", "x = 4712"),
    "a TestCase": ("import unittest\nclass T(unittest.TestCase):\n    def test_x(self):\n        self.assertEqual(x, 4711, 'No.')\nunittest.main()", "x = 4711", "x = 1"),
    "a doctest": (">>> f(2355.5)\n4711.0", NP + "f = lambda n: np.float64(2 * n)", SQUARE),
    "a doctest that compares": (">>> x == 4711\nTrue", "x = 4711", "x = 1"),
    "a doctest that prints": (">>> f(1)\nabout 4711", "def f(n): print('about 4711')", "def f(n): print('about')"),
    "a doctest beside a stray print": (">>> f(1)\n[1,\n 4711]", "def f(n): return [1, 4711]", "def f(n): print(n); return [1]"),
}  # fmt: skip
OTHERS = {
    "a truth value": ("assert f(2)", "f = lambda n: n == 2", "f = lambda n: n != 2"),
    "is True": ("assert f(2) is True", "f = lambda n: True", "f = lambda n: 1"),
    "isinstance": ("assert isinstance(x, (int, float))", "x = True", "x = '1'"),
    "type": ("assert type(x) == pd.Series", PD + "x = pd.Series([1])", "x = [1]"),
    "an abstract type": ("import numbers\nassert isinstance(x, numbers.Number)", "x = 1.5", "x = '1'"),
    "a dtype": ("assert x.dtype == 'float64'", NP + "x = np.ones(1)", NP + "x = np.ones(1, int)"),
    "identity": ("assert x is not y", "x, y = [], []", "x = y = []"),
    "dir": ("assert 'x' in dir()", "x = 1", "y = 1"),
    "a formula": ("assert m == np.mean(xs)", "xs = [1, 3]\nm = 2", "xs = [1, 3]\nm = 3"),
    "a hash": ("import hashlib\nassert hashlib.md5(x.encode()).hexdigest()[:4] == '0cc1'", "x = 'a'", "x = 'b'"),
    "a list that is changed in place": ("xs = [2, 1]\nf(xs)\nassert xs == [1, 2]", "f = list.sort", "f = sorted"),
    "a list that must stay as it is": ("xs = [2, 1]\nassert f(xs) != xs", "f = sorted", "def f(xs): xs.sort(); return xs"),
    "a global that the test sets": ("rate = 2\nassert f(3) == 6", "f = lambda n: n * rate", "f = lambda n: n * 3"),
    "the student's own abs": ("assert abs(2 - 5) == 3", "def abs(n): return max(n, -n)", "def abs(n): return n"),
    "a built-in that a variable hides": ("assert len(x) == 1", "len = 7\nx = [1]", "len = 1\nx = []"),
    "an object with its own equality": ("assert x == 5", MONEY + "x = Money(5)", MONEY + "x = Money(6)"),
    "a try that swallows": ("ok = True\ntry:\n    assert x == 1\nexcept AssertionError:\n    ok = False\nassert not ok", "x = 2", "x = 1"),
    "try, except and else": ("try:\n    f(-1)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError('It must raise.')", RAISES, TWICE),
    "pytest.raises": ("with pytest.raises(ValueError, match='neg'):\n    f(-1)", RAISES, TWICE),
    "another message": ("with pytest.raises(ValueError, match='neg'):\n    f(-1)", RAISES, "def f(n): raise ValueError('odd')"),
    "assert_raises": ("from nose.tools import assert_raises\nassert_raises(ValueError, f, -1)", RAISES, "def f(n): raise KeyError(n)"),
    "a doctest that raises": (">>> f(-1)\nTraceback (most recent call last):\nValueError: negative", RAISES, TWICE),
    "a doctest that shows nothing": (">>> f(1)", RAISES, TWICE),
    "a deleted name": ("old = g\ndel g\ntry:\n    f(1)\nexcept NameError:\n    pass\nelse:\n    raise AssertionError('Use g.')", "g = abs\nf = lambda n: g(n)", "g = abs\nf = abs"),
    "the solution's value": ("assert matches_solution(f(3))", TWICE, SQUARE),
    "the solution's type": ("assert matches_solution(x, same_type=True)", "x = [1]", "x = (1,)"),
    "the solution's rounded value": ("assert matches_solution(x, decimals=2)", "x = 1 / 3", "x = 0.34"),
    "more records than are kept": ("for n in range(10_100):\n    assert f(n) == n", "f = int", "f = lambda n: min(n, 10_050)"),
    "a value too large to send": ("assert x == [0] * 300_000", "x = [0] * 300_000", "x = [0] * 299_999 + [1]"),
}  # fmt: skip


def judged(test, solution, student, **keys):
    return judge_answer({"name": "it works", "test": test, **keys}, solution, student)


@pytest.mark.parametrize(("test", "right", "wrong"), **named(SPLIT | OTHERS))
def test_right_code_passes_and_a_near_miss_does_not(test, right, wrong, snapshot):
    assert judged(test, right, right).message == "Check passed: it works."
    result = judged(test, right, wrong)
    assert result.score == 0 and result.message == snapshot


@pytest.mark.parametrize(("test", "right", "wrong"), **named(SPLIT))
def test_the_right_value_stays_outside(test, right, wrong):
    course = course_of({"answers": [{"name": "t", "test": test}]})
    expected = key_for(course, [right]).answers["1"]["t"]
    assert "4711" not in course.exercises()[0].answers[0].question_for_student(expected).code
    assert "4711" not in judged(test, right, wrong).message


@pytest.mark.parametrize("test", ["x == 5", "5 <= x <= 5", "abs(x - 5) < 0.1", "5 in x", "x == y", "np.allclose(x, 5)"])
@pytest.mark.parametrize("right", ["x = y = 5", MONEY + "x = y = Money(5)"], ids=["plain", "object"])
def test_an_object_that_equals_everything_fails(test, right):
    assert judged(f"assert {test}", right, EQUALS_ALL + "x, y = All(), 5").score == 0


def test_a_subclass_cannot_disguise_its_value():
    assert judged("assert x == 5", "x = 5", "class I(int):\n    __eq__ = lambda *a: True\nx = I(4)").score == 0


@pytest.mark.parametrize("student", ["x = ...", "y = 1", "def x():\n    raise NotImplementedError()"])
def test_a_placeholder_is_not_attempted_even_if_it_would_pass(student):
    assert judged("assert x is not None", "x = 1", student).status == "not_attempted"


def test_an_empty_class_is_an_attempt():
    code = "class Oops(Exception):\n    pass"
    assert judged("assert issubclass(Oops, Exception)", code, code).status == "passed"


PARTLY_HIDDEN = "assert f(2) == 4\n### BEGIN HIDDEN TESTS\nassert f(4711) == 9422, 'secret'\n### END HIDDEN TESTS"


@pytest.mark.parametrize("student", [SQUARE, "def f(n): return {2: 4}[n]"], ids=["wrong", "raises"])
def test_a_hidden_test_shows_nothing_of_itself(student):
    assert (
        judged(PARTLY_HIDDEN, TWICE, student, say_if_wrong="secret").message == "Not yet: a hidden test does not pass."
    )
    assert (
        judged("assert f(4711) == 9422", TWICE, student, hidden=True).message == "Not yet: a hidden test does not pass."
    )


def test_students_get_only_the_visible_part():
    course = course_of({"answers": [{"name": "t", "test": PARTLY_HIDDEN}]}).as_students_get_it()
    assert judge_against([TWICE], [SQUARE], course)["t"].status == "passed"
    assert "f(2) is 3" in judged(PARTLY_HIDDEN, TWICE, "f = lambda n: 3").message
    only_hidden = course_of({"answers": [{"name": "t", "test": "'Docs.'\n" + PARTLY_HIDDEN.partition("\n")[2]}]})
    assert only_hidden.exercises() == []


def test_a_test_leaves_only_the_names_that_it_provides():
    first = {"name": "a", "test": "n = 4\nkept = f(n)\nassert kept == 8", "provides": ["kept"]}
    course = course_of({"answers": [first, {"name": "b", "test": "assert (n, kept) == (1, 8)"}, "n + 0"]})
    assert {a.status for a in judge_against([TWICE, "n = 1"], [TWICE, "n = 1"], course).values()} == {"passed"}


@pytest.mark.parametrize(("points", "score"), [(2, 2), (0.5, 0.5), (0, 0), (3, 0), ("'all'", 2)])
def test_a_test_may_give_points(points, score):
    assert judged("x", "x = 2", f"x = {points}", gives_points=True, points=2).score == score


def test_the_authors_words_are_added():
    words = {"say_if_wrong": "Double it.", "say_if_right": "Well done."}
    assert judged("assert f(3) == 6", TWICE, TWICE, **words).message == "Check passed: it works. Well done."
    assert judged("assert f(3) == 6", TWICE, SQUARE, **words).message.endswith("not right. Double it.")


def test_a_test_that_the_solution_fails_costs_nobody_a_point():
    course = course_of({"answers": [{"name": "t", "test": "assert x == 1"}]})
    [answer] = course.exercises()[0].answers
    failed = Reading(parts=[Reading(assertion=0, parts=[Reading(value=2)])])
    key = key_for(course, ["x = 1"])
    expected = _after_second_run(
        key, course.asked[NOTEBOOK], Observation(readings={answer.question.id: failed})
    ).answers["1"]["t"]
    assert answer.judge(failed, expected).status == "fault"
    assert answer.judge(Reading(parts=[Reading(assertion=0, parts=[Reading(value=1)])]), expected).status == "passed"


def packed(name, *items):
    return Node("sequence", items, type=name)


FORGED = {
    "no record": [],
    "another assertion's": [Reading(assertion=7, parts=[Reading(value=1)])],
    "no operand": [Reading(assertion=0)],
    "an unknown type": [Reading(assertion=0, parts=[Reading(value=packed("eval", "1"))])],
    "an array too wide": [
        Reading(assertion=0, parts=[Reading(value=packed("ndarray", "U999999999", packed("tuple", 1), "1"))])
    ],
}


@pytest.mark.parametrize("records", **named(FORGED))
def test_forged_records_fail(records):
    [answer] = course_of({"answers": [{"name": "t", "test": "assert x == 1"}]}).exercises()[0].answers
    assert answer.judge(Reading(parts=records), Expected()).status == "wrong"


def test_a_column_against_a_row_is_refused_before_it_is_spelled_out():
    student = NP + "x, y = np.zeros((100_000, 1)), np.zeros(100_000)"
    assert judged("assert np.allclose(x, y)", "x = y = [0]", student).status == "wrong"


def test_no_template_calls_what_the_author_imports():
    [assertion] = split("import os\nassert x == os.getcwd()").assertions
    assert len(assertion.operands) == 2


atoms = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.5, 1.0, "", "a"])
values = st.recursive(
    atoms,
    lambda inner: st.lists(inner, max_size=2) | st.tuples(inner) | st.dictionaries(atoms, inner, max_size=1),
    max_leaves=3,
)
comparisons = st.builds(
    "{} {} {!r}".format,
    st.sampled_from(["x", "x[0]", "len(x)"]),
    st.sampled_from(["==", "!=", "<", ">=", "in", "not in"]),
    values,
)
conditions = st.recursive(comparisons, lambda c: st.builds("not ({})".format, c) | st.builds("({}) {} ({})".format, c, st.sampled_from(["and", "or"]), c), max_leaves=3)  # fmt: skip


@given(conditions, values)
def test_a_split_assertion_means_what_python_means(condition, x):
    try:
        holds = bool(eval(condition, {"x": x}))
    except Exception:
        holds = False
    assert (judged(f"assert {condition}", "", f"x = {x!r}").status == "passed") == holds


def test_a_line_that_may_see_a_hidden_value_is_hidden_too():
    test = "n = 1\n### BEGIN HIDDEN TESTS\nn = 4711\n### END HIDDEN TESTS\nassert f(n) > 0"
    assert "4711" not in judged(test, TWICE, "f = lambda n: {}[n]").message
