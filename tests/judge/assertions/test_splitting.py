"""The code that a test leaves for the kernel."""

import pytest
from helpers import named

from checker.judge.assertions.splitting import split


def kernel_code(test, **options):
    """Without the calls that only note the line, and with `__check__.record` as `record`."""
    lines = split(test, **options).code.replace("__check__.", "").split("\n")
    return "\n".join(line for line in lines if line and not line.lstrip().startswith(("reached(", "entered(")))


CODE = {
    "and": ("assert x and (y == 1 and z)", "record(0, truth(x))\nrecord(1, y)\nrecord(2, truth(z))"),
    "all of many": ("assert all([n > 1 for n in x if n])", "[record(0, n) for n in x if n]"),
    "a right value with a name": ("want = 1\nassert x == want", "record(0, x)"),
    "one that the kernel needs too": ("want = 1\nassert f(want) == want", "want = 1\nrecord(0, f(want))"),
    "one that is added to": ("want = 1\nassert x == want\nwant += 1", "want = 1\nrecord(0, x)\nwant += 1"),
    "one that is only in a message": ("want = 1\nassert x, f'{want}'", "record(0, truth(x))"),
    "a constant for the student's code": ("rate = 2\nassert x", "rate = 2\nrecord(0, truth(x))"),
    "a block that is left empty": ("if y:\n    'Words.'\n    want = 1\nwant = 2\nassert x == want", "if y:\n    pass\nrecord(0, x)"),
    "an import of helpers": ("import os, pytest\nfrom nose.tools import eq_\neq_(x, 1)", "import os, pytest\nrecord(0, x)"),
    "helpers that are still called": ("import pytest\npytest.fail()", "import pytest\npytest.fail()"),
    "all helpers": ("from nose.tools import *", "from nose.tools import *"),
    "a table of cases": ("for n, (a, b) in [(1, [2, 3])]:\n    assert f(n) == a + b", "n = 1\nrecord(0, f(n))"),
    "zipped tables": ("for n, want in zip([1, 2], (3, 4, 5)):\n    assert f(n) == want", "n = 1\nrecord(0, f(n))\nn = 2\nrecord(1, f(n))"),
    "a starred row": ("for n, *m in [(1, 2)]:\n    assert f(n)", "n, *m = (1, 2)\nrecord(0, truth(f(n)))"),
    "a row of another length": ("for n, m in [(1, 2, 3)]:\n    assert f(n)", "n, m = (1, 2, 3)\nrecord(0, truth(f(n)))"),
    "the test's own raise": ("f()\nraise ValueError('No.')", "f()\nwith objecting(0):\n    raise ValueError('No.')"),
    "an AssertionError loses its words": ("raise AssertionError(f'{x} is not 1')", "with objecting(0):\n    raise AssertionError"),
    "a bare AssertionError": ("raise AssertionError", "with objecting(0):\n    raise AssertionError"),
    "an example": (">>> n = x; f(n)\n1", "with example(0, False):\n    n = x\n    show(f(n))"),
    "a case of match": ("match x:\n    case 1:\n        assert y", "match x:\n    case 1:\n        record(0, truth(y))"),
    "each block of a try": ("try:\n    assert a\nexcept KeyError:\n    assert b\nelse:\n    assert c\nfinally:\n    assert d", "try:\n    record(0, truth(a))\nexcept KeyError:\n    record(3, truth(b))\nelse:\n    record(1, truth(c))\nfinally:\n    record(2, truth(d))"),
    "a helper on constants": ("np.testing.assert_equal(1, 1)", "with asserting(0):\n    np.testing.assert_equal(1, 1)"),
}  # fmt: skip


@pytest.mark.parametrize(("test", "code"), **named(CODE))
def test_the_kernel_gets_only_what_it_needs(test, code):
    assert kernel_code(test) == code


LOOPS = {
    "a row of the student's": "for n in [1, x]:\n    f(n)",
    "no rows": "for n in []:\n    f(n)",
    "a break": "for n in [1]:\n    break",
    "an else": "for n in [1]:\n    f(n)\nelse:\n    f(0)",
    "zipped with the student's": "for n in zip([1], x):\n    f(n)",
    "a dict of the student's": "for n in {1: x}.items():\n    f(n)",
    "a dict within a dict": "for n in {**{1: 2}, 3: 4}.items():\n    f(n)",
    "a table that the loop changes": "ns = [1]\nfor n in ns:\n    ns.pop()",
    "too many rows": f"for n in {[1] * 101}:\n    f(n)",
}


@pytest.mark.parametrize("loop", **named(LOOPS))
def test_a_loop_stays_unless_it_is_over_a_short_table_of_constants(loop):
    assert kernel_code(loop) == loop


def test_a_table_may_have_a_hundred_cases():
    assert len(split(f"for n in {[1] * 100}:\n    assert f(n)").assertions) == 100


def test_what_a_test_provides_stays_as_it_is():
    test = "import pytest\nwant = 1\ndef check(n):\n    assert n == 1"
    assert kernel_code(f"{test}\nassert x == want", provides=("pytest", "want", "check")) == f"{test}\nrecord(0, x)"


@pytest.mark.parametrize(
    ("test", "code"),
    [
        ("assert x == 1, 'No.'", "assert honest(x) == 1"),
        ("assert x in y", "assert honest(x) in honest(y)"),
        ("assert x is None", "assert x is None"),
        ("assert_allclose(x, 1)", "assert_allclose(honest(x), 1)"),
    ],
)
def test_an_assertion_that_is_left_to_the_kernel_guards_what_it_compares(test, code):
    assert kernel_code(test, unsplit=(0,)) == f"with asserting(0):\n    {code}"


def test_an_assertion_that_is_left_to_the_kernel_keeps_its_line_and_message():
    [assertion] = split("f()\nassert x == 1, 'No.'", unsplit=(0,)).assertions
    assert (assertion.line, assertion.message, assertion.is_only_a_truth) == (2, "No.", True)


CHECK = "def check():\n    assert x\n"


@pytest.mark.parametrize(
    ("test", "is_split"),
    [
        ("try:\n    assert x\nexcept:\n    pass", [False]),
        ("try:\n    assert x\nexcept (KeyError, Exception):\n    assert y", [False, True]),
        ("try:\n    assert x\nexcept AssertionError:\n    f()\n    f()\n    raise", [True]),
        ("try:\n    f()\nexcept AssertionError:\n    pass\nelse:\n    assert x", [True]),
        ("with contextlib.suppress(AssertionError):\n    assert x", [False]),
        ("with pytest.raises(AssertionError):\n    assert x", [False]),
        ("with pytest.raises(KeyError):\n    assert x", [True]),
        (CHECK + "check()", [True]),
        (CHECK + "try:\n    check()\nexcept AssertionError:\n    pass", [False]),
        (CHECK + "unittest.TextTestRunner()", [False]),
    ],
)
def test_an_assertion_that_the_test_may_catch_is_left_to_the_kernel(test, is_split):
    assert [assertion.template is not None for assertion in split(test).assertions] == is_split


@pytest.mark.parametrize(
    ("test", "is_certain"),
    [
        ("assert x", True),
        (">>> x\n1", True),
        ("if y:\n    assert x", False),
        (CHECK, False),
        ("assert all(n for n in x)", False),
    ],
)
def test_only_an_assertion_at_the_top_is_sure_to_be_reached(test, is_certain):
    assert split(test).assertions[0].is_certain is is_certain


@pytest.mark.parametrize(
    ("condition", "is_only_a_truth"),
    [("f(x == 1)", True), ("f(x > 1) or y", True), ("f(x == y)", False), ("f(1)", False), ("f(x == 1) == 2", False)],
)
def test_a_comparison_with_a_constant_that_stays_in_the_kernel_is_known(condition, is_only_a_truth):
    assert split(f"assert {condition}").assertions[0].is_only_a_truth is is_only_a_truth


@pytest.mark.parametrize(
    ("test", "messages"),
    [
        ("assert x and y, 'No.'", ["No.", "No."]),
        ("words = 'No.'\nassert x, words", ["No."]),
        ("assert x, 5", [None]),
        (
            "try:\n    assert x\n    assert y, 'Own.'\nexcept AssertionError:\n    raise ValueError('No.')",
            ["No.", "Own.", "No."],
        ),
    ],
)
def test_the_authors_message_is_kept_if_it_is_written_out(test, messages):
    assert [assertion.message for assertion in split(test).assertions] == messages


def test_each_assertion_knows_its_line():
    assert [assertion.line for assertion in split("f()\nassert x\nraise KeyError()").assertions] == [2, 3]
    assert [(assertion.line, assertion.is_always_split) for assertion in split(">>> n = 1\n>>> f()\n1").assertions] == [
        (2, True)
    ]


def test_the_notebooks_names_begin_with_those_in_operands():
    assert split("n = setup(np.pi)\nassert len(f(n)) == x").names == ("f", "x", "setup")


def test_an_error_may_be_anywhere_in_its_statement():
    test = split("f()\nif x:\n    f()\nf()")
    assert [test.lines_of_statement_at(line) for line in (1, 2, 3)] == [{1}, {2, 3}, {2, 3}]


def test_forms_that_the_first_releases_did_not_count_leave_the_other_numbers_alone():
    cases = "@pytest.mark.parametrize('n', [1, 2])\ndef test_f(n):\n    assert f(n)\n"
    numbers = [(each.number, each.line) for each in split(f"x == 1\n{cases}assert y").assertions]
    assert numbers == [(-1, 1), (0, 4), (-2, 4), (-3, 4), (1, 5)]
