"""The ways to write an assertion, and what else a test may hold."""

import ast

import pytest

from checker.judge.assertions.script import read_test
from checker.judge.assertions.splitting import split


def meaning(test):
    """For each assertion: what is recorded, what is decided outside, and the author's message."""
    return [
        ([ast.unparse(operand.for_kernel()) for operand in each.operands], ast.unparse(each.template), each.message)
        for each in split(test).assertions
    ]


NOSE = "from nose.tools import assert_is_not_none, assert_equals, eq_, ok_\n"
SAME_AS = {
    "self.assertTrue(x == 1, 'No.')": "assert x == 1, 'No.'",
    "self.assertFalse(x, msg='No.')": "assert not x, 'No.'",
    "self.assertFalse(not x)": "assert x",
    "self.assertIsNone(x, 'No.')": "assert x is None, 'No.'",
    "self.assertIsInstance(x, int, 'No.')": "assert isinstance(x, int), 'No.'",
    "self.assertLess(x, 1)": "assert x < 1",
    "self.assertNotIn(1, x)": "assert 1 not in x",
    "self.assertEquals(x, 1)": "assert x == 1",
    NOSE + "assert_is_not_none(x)": "assert x is not None",
    NOSE + "assert_equals(x, 1)": "assert x == 1",
    NOSE + "eq_(x, 1)\nok_(y)": "assert x == 1\nassert y",
    "if not x:\n    raise ValueError('No.')": "assert x, 'No.'",
    "if x > 1:\n    print(x)\n    print('No.')\n    raise ValueError(x)\nelse:\n    pass": "assert not x > 1, 'No.'",
    "if x != 1:\n    print('No.', x)\n    raise ValueError": "assert x == 1",
    "if x:\n    pass\nelse:\n    raise ValueError('No.')": "assert x, 'No.'",
    ">>> x == 1\nFalse": "assert not x == 1",
    "# A comment\n>>> not x or y < 1\nnp.True_": "assert not x or y < 1",
    ">>> n = 1; np.isclose(x, n)\nTrue": "assert np.isclose(x, 1)",
    ">>> isinstance(x, int)\nTrue": "assert isinstance(x, int)",
    ">>> assert x\n>>> y  # doctest: +SKIP\n1": "assert x",
    ">>> assert x  # doctest: -SKIP": "assert x",
    ">>> np.testing.assert_equal(x, 1)": "np.testing.assert_equal(x, 1)",
    ">>> x == 1\nTrue\n### BEGIN HIDDEN TESTS\n>>> y == 1\nTrue\n### END HIDDEN TESTS": "assert x == 1 and y == 1",
}


@pytest.mark.parametrize(("test", "plain"), SAME_AS.items())
def test_each_way_to_write_an_assertion_means_a_plain_one(test, plain):
    assert meaning(test) == meaning(plain)


@pytest.mark.parametrize(
    ("test", "template", "words"),
    [
        ("self.assertListEqual(x, [1], 'No.')", "_helper('unittest.assertListEqual')(_operand(0), [1])", "No."),
        ("self.assertListEqual(x, [1], msg='No.')", "_helper('unittest.assertListEqual')(_operand(0), [1])", "No."),
        ("self.assertAlmostEqual(x, 1, 2)", "_helper('unittest.assertAlmostEqual')(_operand(0), 1, 2)", None),
        (
            "assert_allclose(x, 1, 2, atol=3)",
            "_helper('numpy.testing.assert_allclose')(_operand(0), 1, 2, atol=3)",
            None,
        ),
        (
            "pd.util.testing.assert_index_equal(x, [1])",
            "_helper('pandas.testing.assert_index_equal')(_operand(0), [1])",
            None,
        ),
        (">>> f(1)\nTrue", "_shows(_operand(0), 'True\\n', 0)", None),
        (">>> x == 1 or y\nTrue", "_shows(_operand(0), 'True\\n', 0)", None),
        (">>> x == 1\n1", "_shows(_operand(0), '1\\n', 0)", None),
        (">>> for n in x: print(n)\n1", "_shows(_operand(0), '1\\n', 0)", None),
    ],
)
def test_a_helper_that_compares_and_a_doctests_text_are_used_outside(test, template, words):
    assert [found[1:] for found in meaning(test)] == [(template, words)]


@pytest.mark.parametrize(
    "test",
    [
        "self.assertRegex(x, 'a')",
        "self.assertEqual(*x)",
        "self.assertion(x, 1)",
        "Equal(x, 1)",
        "if x:\n    f()\n    raise error",
        "if x:\n    raise error\nelse:\n    f()",
        "if x:\n    f()\nelse:\n    raise error",
    ],
)
def test_any_other_statement_runs_in_the_kernel_as_it_is(test):
    assert (split(test).assertions, split(test).code) == ((), f"__check__.reached(1)\n{test}")


@pytest.mark.parametrize(
    ("test", "code"),
    [
        ("self.assertRaises(KeyError, f, 1, a=2)", "__check__.raises(KeyError, f, 1, a=2)"),
        ("self.assertRaisesRegex(KeyError, 'no', f, a=2)", "__check__.raises(KeyError, f, a=2, match='no')"),
        ("print(pytest.raises(KeyError, f))", "print(__check__.raises(KeyError, f))"),
    ],
)
def test_waiting_for_an_error_needs_no_library(test, code):
    assert split(test).code.endswith(f"\n{code}")


@pytest.mark.parametrize(
    ("test", "can_fail"),
    [
        ("pass\nimport os\nfrom os import path\n'Words.'\ndef helper(): f()", False),
        ("print('Well', 'done')", False),
        ("print(x)", True),
        ("n = [1]", False),
        ("n = f(1)", True),
        ("f()", True),
    ],
)
def test_a_test_can_fail_only_if_it_uses_something(test, can_fail):
    assert split(test).can_fail is can_fail


def test_an_example_keeps_its_line():
    assert [statement.lineno for statement in read_test("\n>>> n = 1\n>>> f(n)\n2\n>>> x == 1\nTrue")] == [2, 3, 5]
