"""An author's tests, from their text to the verdict. Each case is a test, code that passes it, and a near miss."""

import pytest
from helpers import named
from hypothesis import given
from hypothesis import strategies as st
from without_kernel import course_of, judge_test, key_for

NP, PD = "import numpy as np\n", "import pandas as pd\n"
TWICE, SQUARE = "def f(n): return 2 * n", "def f(n): return n * n"
RAISES = "def f(n):\n    if n < 0: raise ValueError('negative')"
MONEY = "class Money:\n    def __init__(self, n): self.n = n\n    def __eq__(self, other): return self.n == other\n"
EQUALS_ALL = (
    "class All:\n    __eq__ = __le__ = __ge__ = __lt__ = __contains__ = lambda *a: True\n    __sub__ = lambda *a: 0\n"
)
NOTHING_TO_SAY = 'Not yet: the test "it works" does not pass.'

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
    "a value too large to send": ("assert x == [0] * 300_000", "x = [0] * 300_000", "x = [0] * 299_999 + [1]"),
}  # fmt: skip


@pytest.mark.parametrize(("test", "right", "wrong"), **named(SPLIT | OTHERS))
def test_right_code_passes_and_a_near_miss_does_not(test, right, wrong, snapshot):
    assert judge_test(test, right, right).message == "Check passed: it works."
    result = judge_test(test, right, wrong)
    assert result.score == 0 and result.message == snapshot


@pytest.mark.parametrize(("test", "right", "wrong"), **named(SPLIT))
def test_the_right_value_stays_outside(test, right, wrong):
    course = course_of({"answers": [{"name": "t", "test": test}]})
    expected = key_for(course, [right]).answers["1"]["t"]
    assert "4711" not in course.exercises()[0].answers[0].question_for_student(expected).code
    assert "4711" not in judge_test(test, right, wrong).message


@pytest.mark.parametrize("test", ["x == 5", "5 <= x <= 5", "abs(x - 5) < 0.1", "5 in x", "x == y", "np.allclose(x, 5)"])
@pytest.mark.parametrize("right", ["x = y = 5", MONEY + "x = y = Money(5)"], ids=["plain", "object"])
def test_an_object_that_equals_everything_fails(test, right):
    assert judge_test(f"assert {test}", right, EQUALS_ALL + "x, y = All(), 5").score == 0


def test_a_subclass_cannot_disguise_its_value():
    assert judge_test("assert x == 5", "x = 5", "class I(int):\n    __eq__ = lambda *a: True\nx = I(4)").score == 0


def test_a_column_against_a_row_is_refused_before_it_is_spelled_out():
    student = NP + "x, y = np.zeros((100_000, 1)), np.zeros(100_000)"
    assert judge_test("assert np.allclose(x, y)", "x = y = [0]", student).status == "wrong"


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
    assert (judge_test(f"assert {condition}", "", f"x = {x!r}").status == "passed") == holds


def test_a_test_with_more_records_than_are_kept_is_decided_in_the_kernel(monkeypatch):
    monkeypatch.setattr("checker.kernel.testing.MAX_RECORDS", 100)
    test = "for n in range(200):\n    assert f(n) == n"
    assert judge_test(test, "f = int", "f = int").status == "passed"
    assert judge_test(test, "f = int", "f = lambda n: min(n, 150)").message == NOTHING_TO_SAY


# Each case is a test, the student's code, and how the message goes on after "Not yet: ".
REASONS = {
    "a bound that stands first": ("assert 5 < x", "x = 1", "x is 1, which is lower than the task asks."),
    "an upper bound that stands first": ("assert 5 >= x", "x = 9", "x is 9, which is higher than the task allows."),
    "a bound between two constants": ("assert 2 < 1 < x", "x = 9", None),
    "a bound on a list": ("assert np.all(x > 5)", NP + "x = np.ones(2)", None),
    "not equal": ("assert x != 5", "x = 5", None),
    "not equal, after a bound": ("assert 1 < x != 5", "x = 5", None),
    "a tuple of choices": ("assert x in (1, 2)", "x = 3", "x is 3, which is not right."),
    "a choice that is computed": ("assert x + 0 in {1}", "x = 3", None),
    "None for True": ("assert x is True", "x = None", "x is None. A function that prints instead of returning gives None, and so does sort()."),
    "a number for None": ("assert x is None", "x = 1", "x is 1, which is not right."),
    "false": ("assert f(1)", "f = lambda n: []", "f(1) is false, which is not right."),
    "true": ("assert not f(1)", "f = abs", "f(1) is true, which is not right."),
    "one of two truths": ("assert f(0) or 1 + f(-1)", "f = int", None),
    "two of the student's values": ("assert x == y", "x, y = 1, 2", None),
    "a library's value": ("assert x == np.mean([2])", "x = 1", "x is 1, which is not right."),
    "a difference the other way round": ("assert abs(5 - x) <= 0.1", "x = -5", "x is -5, which is not right. In which direction does the task measure this?"),
    "a difference from a multiple": ("assert abs(x - 5 - 1) < 0.1", "x = 1", None),
    "any": ("assert np.any(x == 5)", NP + "x = np.ones(1)", None),
    "less": ("np.testing.assert_array_less(x, [1])", "x = [2]", None),
    "a number against an array": ("assert np.allclose(x, [1, 2])", "x = 3", None),
    "an array against a number": ("assert (x == 1).all()", NP + "x = np.zeros(2)", None),
    "a list against a number": ("assert x == 1", "x = [2, 3]", "x is a list, but the task asks for a number."),
    "an object": ("assert x == 1", "x = object()", None),
    "a function": ("assert x == 1", "x = abs", "x is a function that was not called. Add brackets, with any arguments it needs."),
    "too large": ("assert x == [1]", "x = range(10**9)", "x is too large to check, or contains itself. The limit is 1,000,000 items, 32 levels deep."),
    "columns in another order": ("assert x.equals(pd.DataFrame({'a': [1], 'b': [2]}))", PD + "x = pd.DataFrame({'b': [2], 'a': [1]})", "x has the right columns, but in another order."),
    "a subclass for the type": ("assert type(x) in [int, str]", "x = True", "x is True or False, but the task asks for a whole number (int) or text."),
    "a doctest that shows None": (">>> f(1)\n2", "def f(n): n + 1", "f(1) returns None. Does every way through the function end in return?"),
    "a doctest with another error": (">>> f(1)\nTraceback (most recent call last):\nKeyError: 1", "f = lambda n: 1 / 0", None),
    "a doctest with an error's other words": (">>> f(1)\nTraceback (most recent call last):\nKeyError: 1", "f = lambda n: {}[2]", None),
    "a doctest whose error is ignored in detail": (">>> f(1)  # doctest: +IGNORE_EXCEPTION_DETAIL\nTraceback (most recent call last):\nKeyError: 1", "f = lambda n: 1 / 0", None),
    "a doctest with a space at the start": (">>> print(x)\na", "x = ' a'", None),
    "a doctest with a line too many": (">>> print(x)\na\nb", "x = 'a\\n\\nb'", None),
    "the solution's whole number": ("assert matches_solution(x, decimals=1)", "x = 'a'", "x is text, but the task asks for a number."),
}  # fmt: skip


@pytest.mark.parametrize(("test", "student", "words"), **named(REASONS))
def test_a_reason_is_given_only_where_it_is_sure(test, student, words):
    solution = "x = 1.5" if "matches_solution" in test else ""
    assert judge_test(test, solution, student).message == (f"Not yet: {words}" if words else NOTHING_TO_SAY)


PASSING = {
    "an ellipsis": (">>> print(x)  # doctest: +ELLIPSIS\na...z", "x = 'abcz'"),
    "spaces at the end of a line": (">>> print(x)\na\nb", "x = 'a  \\nb\\n\\n'"),
    "NumPy's truth values": (">>> x\n[True, 2]", NP + "x = [np.True_, np.int64(2)]"),
    "a print before the value": (">>> f(1)\nnan", "def f(n): print(n); return float('nan')"),
    "a print and the value": (">>> f(1)\n1\n2", "def f(n): print(n); return 2"),
    "an error's other words": (">>> f(1)  # doctest: +IGNORE_EXCEPTION_DETAIL\nTraceback (most recent call last):\n  ...\nValueError: a: b", "def f(n): raise ValueError('c: d')"),
    "a comparison that warns": ("assert not np.isclose(x / 1 - 0, 1 / np.array(0))", "x = 1"),
    "a long list against another": ("assert x == list(range(3000))", "x = list(range(3000))"),
    "two matrices": ("assert np.allclose(x, y)", NP + "x = y = np.ones((1, 3000))"),
}  # fmt: skip


@pytest.mark.parametrize(("test", "student"), **named(PASSING))
def test_what_means_the_same_passes(test, student):
    assert judge_test(test, "", student).status == "passed"


@pytest.mark.parametrize(
    ("x", "y", "status"),
    [
        ("[[0]] * 2", "[0] * 3", "passed"),
        ("[[0]] * 2", "[0] * 4", "wrong"),
        ("[0] * 4", "np.zeros((2, 1))", "wrong"),
        ("np.zeros((2, 3))", "np.zeros(3)", "passed"),
        ("np.zeros((1, 6))", "np.zeros(6)", "passed"),
        ("[]", "np.zeros((7, 0))", "passed"),
    ],
)
def test_operands_may_broadcast_up_to_the_limit(x, y, status, monkeypatch):
    monkeypatch.setattr("checker.judge.assertions.deciding.MAX_BROADCAST_ITEMS", 6)
    assert judge_test("assert np.allclose(x, y)", "", f"{NP}x, y = {x}, {y}").status == status


def test_the_solutions_value_is_rounded_like_the_students():
    assert judge_test("assert matches_solution(x, decimals=2)", "x = 1 / 3", "x = 0.331").status == "passed"
    assert judge_test("assert matches_solution(x)", "x = [1 / 3]", "x = (1 / 3,)").status == "passed"


@pytest.mark.parametrize("test", ["all(matches_solution(n) for n in x)", "not x or matches_solution(x)"])
def test_the_solutions_value_may_be_asked_for_inside_any_condition(test):
    statuses = [judge_test(f"assert {test}", "x = [1, 2]", f"x = {x}").status for x in ([1, 2], [1, 3])]
    assert statuses == ["passed", "wrong"]


@pytest.mark.parametrize("test", ["x == 5 or x == 6", "all(n == 5 for n in [x])", "x.startswith('5')"])
def test_an_object_that_only_agrees_with_literals_fails(test):
    student = "class Sly:\n    __eq__ = startswith = lambda self, other: type(other) in (int, str)\nx = Sly()"
    assert judge_test(f"assert {test}", "", student).status == "wrong"
