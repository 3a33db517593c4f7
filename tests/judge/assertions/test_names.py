"""Which names are constants or a library's, and what a message may call an operand."""

import pytest
from helpers import named

from checker.judge.assertions.splitting import split

# Each case is a test, and what the operands of its last assertion are called.
LABELS = {
    "a call": ("assert f(3, a=[-1]) == 1", ["f(3, a=[-1])"]),
    "a description": ("assert len(x.items[0]) == 1", ["len(x.items[0])"]),
    "a description of nothing": ("assert list() == x + 1", [None]),
    "a description of what is not the student's": ("assert len(np.ones(1)) == 1", [None]),
    "a description of a sum": ("assert len(x[1 + n]) == 1", [None]),
    "a built-in function": ("assert abs(x) == 1", [None]),
    "a result with a name": ("n = 3\nresult = f(n)\nassert result[0] == 1", ["f(3)[0]"]),
    "a result of a result": ("a = f(1)\nb = g(a)\nassert b == 1", ["g(f(1))"]),
    "a result that may have changed": ("result = f(1)\nresult.sort()\nassert result == 1", [None]),
    "a result that is then a constant": ("result = f(1)\nresult = 2\nassert g(result) == 1", ["g(2)"]),
    "a call on a sum": ("assert f(x + 1) == 1", ["f(...)"]),
    "a method on a sum": ("assert a.f(x + 1) == 1", [None]),
    "a call on the test's own name": ("for n in x:\n    assert f(n) == 1", ["f(...)"]),
    "a call on a parameter": ("def check(n):\n    assert f(n) == 1", ["f(...)"]),
    "a parameter": ("def check(n):\n    assert n == 1", [None]),
    "the test's own function": ("def g(): pass\nassert g() == 1", [None]),
    "the test's own class": ("class G: pass\nassert G() == 1", [None]),
    "the longest call": (f"assert f({'1' * 67}) == 1", [f"f({'1' * 67})"]),
    "a longer call": (f"assert f({'1' * 68}) == 1", ["f(...)"]),
    "each of many": ("assert all(f(1) == 1 for _ in x)", [None]),
    "an example": (">>> n = 2\n>>> f(n)\n1", ["f(2)"]),
    "an example that is no expression": (">>> for n in x: print(n)\n1", [None]),
}


@pytest.mark.parametrize(("test", "labels"), **named(LABELS))
def test_only_a_plain_use_of_the_students_names_gets_a_label(test, labels):
    assert list(split(test).assertions[-1].labels) == labels


# Each case is what comes before `assert x == want`, and whether `want` is then compared outside the kernel.
CONSTANTS = {
    "a number": ("want = 1", True),
    "made from another constant": ("n = 1\nwant = [n]", True),
    "made by a library under another name": ("import numpy as numbers\nwant = numbers.ones(1)", True),
    "made by a name that the test has set": ("np = f()\nwant = np.ones(1)", False),
    "made by a library that is not allowed": ("import scipy as np\nwant = np.ones(1)", False),
    "computed": ("want = 1\nwant = f()", False),
    "a number that is passed on": ("want = 1\nf(want)", True),
    "a list that is passed on": ("want = [1]\nf(want)", False),
    "a list inside a tuple": ("want = ([1],)\nf(want)", False),
    "a list under two names": ("want = [1]\nother = want", False),
    "a list that an operand gets": ("want = [1]\nassert f(want)", False),
    "added to": ("want = 1\nwant += 1", False),
    "set in a block": ("want = 1\nif y:\n    want = 2", False),
    "set in a try": ("want = 1\ntry:\n    want = 2\nfinally:\n    pass", False),
    "set by a with": ("want = 1\nwith f() as want:\n    pass", False),
    "a list that a function uses": ("want = [1]\ndef g():\n    want.pop()", False),
    "a list that a raise uses": ("want = [1]\ntry:\n    raise KeyError(want)\nexcept KeyError:\n    pass", False),
    "a list that a generator uses": ("want = [1]\nassert all(n for n in f(want))", False),
}


@pytest.mark.parametrize(("before", "is_constant"), **named(CONSTANTS))
def test_a_name_is_a_constant_until_the_kernel_could_change_it(before, is_constant):
    assert len(split(f"{before}\nassert x == want").assertions[-1].operands) == (1 if is_constant else 2)


@pytest.mark.parametrize(
    ("block", "is_constant"),
    [
        ("def g():\n    assert x == want", False),
        ("while y:\n    assert x == want\n    want = 2", False),
        ("with y:\n    assert x == want\n    want = 2", True),
    ],
)
def test_a_constant_holds_inside_a_block_unless_that_may_run_later(block, is_constant):
    assert len(split(f"want = 1\n{block}").assertions[-1].operands) == (1 if is_constant else 2)
