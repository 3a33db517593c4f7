"""What stays outside the kernel, for each form of a condition."""

import ast
import re

import pytest
from helpers import named

from checker.judge.assertions.splitting import split

# Each case is a condition, its template, and the operands as the kernel evaluates them.
# In a template, <0> is short for `_operand(0)` and @abs for `_library('abs')`. An operand's `truth` is `__check__.truth`.
CASES = {
    "a comparison": ("f(3) == 9", "<0> == 9", ["f(3)"]),
    "two operands": ("0 < x <= y", "0 < <0> <= <1>", ["x", "y"]),
    "no comparison": ("f(3)", "<0>", ["truth(f(3))"]),
    "only constants": ("1 == 1", "<0>", ["truth(1 == 1)"]),
    "not": ("not x", "not <0>", ["truth(x)"]),
    "or": ("x or y == 1", "<0> or <1> == 1", ["truth(x)", "attempt(lambda: y)"]),
    "and inside or": ("x and y or z", "<0> and <1> or <2>", ["truth(x)", "attempt(lambda: truth(y))", "attempt(lambda: truth(z))"]),
    "or inside and inside or": ("a or ((b or c) and d)", "<0> or ((<1> or <2>) and <3>)", ["truth(a)", *(f"attempt(lambda: truth({name}))" for name in "bcd")]),
    "an assignment that or may skip": ("x or (y := 1) == 1", "<0>", ["truth(x or (y := 1) == 1)"]),
    "an assignment that always runs": ("(y := x) == 1", "<0> == 1", ["(y := x)"]),
    "a look at the scope that or may skip": ("x or 'y' in dir()", "<0>", ["truth(x or 'y' in dir())"]),
    "is None": ("x is not None", "<0> is not None", ["singleton(x)"]),
    "is False": ("x is False", "<0> is False", ["singleton(x)"]),
    "identity": ("x is y", "<0>", ["truth(x is y)"]),
    "in": ("x not in y", "<0> not in <1>", ["x", "members(y)"]),
    "isinstance": ("isinstance(x, (int, np.ndarray))", "_is_instance(<0>, 'builtins.int', 'numpy.ndarray')", ["bases(x)"]),
    "type": ("type(x) is str", "_has_type(<0>, 'builtins.str')", ["bases(x)"]),
    "one of several types": ("type(x) in [int, float]", "_has_type(<0>, 'builtins.int', 'builtins.float')", ["bases(x)"]),
    "the student's own type": ("type(x) == Point", "<0>", ["truth(type(x) == Point)"]),
    "closeness": ("np.isclose(x, 1, atol=y)", "@numpy.isclose(<0>, 1, atol=<1>)", ["x", "y"]),
    "starred arguments": ("np.isclose(*x)", "<0>", ["truth(np.isclose(*x))"]),
    "starred options": ("np.isclose(x, 1, **y)", "<0>", ["truth(np.isclose(x, 1, **y))"]),
    "all of a comparison": ("all(x == 1)", "@all(<0> == 1)", ["x"]),
    "all of a call that compares": ("np.isclose(x, 1).all()", "@numpy.isclose(<0>, 1).all()", ["x"]),
    "all of a name": ("all(x)", "<0>", ["truth(all(x))"]),
    "all with an option": ("np.all(x == 1, axis=0)", "<0>", ["truth(np.all(x == 1, axis=0))"]),
    "any along an axis": ("(x == 1).any(axis=None)", "(<0> == 1).any(axis=None)", ["x"]),
    "any with another option": ("(x == 1).any(skipna=False)", "<0>", ["truth((x == 1).any(skipna=False))"]),
    "a method that compares": ("x.endswith('a')", "<0>.endswith('a')", ["x"]),
    "another method": ("x.count('a')", "<0>", ["truth(x.count('a'))"]),
    "a measure of a difference": ("round(abs(x - 5) / y, 2) < 1", "@round(@abs(<0> - 5) / <1>, 2) < 1", ["x", "y"]),
    "a measure of no difference": ("abs(x / 5) < 1", "<0> < 1", ["abs(x / 5)"]),
    "a measure with a second operand": ("max(x - 5, y) < 1", "<0> < 1", ["max(x - 5, y)"]),
    "a measure with starred options": ("max(x - 5, **y) < 1", "<0> < 1", ["max(x - 5, **y)"]),
    "the student's own function of a difference": ("f(x - 5) < 1", "<0> < 1", ["f(x - 5)"]),
    "approx": ("x == pytest.approx(y, abs=1)", "<0> == @pytest.approx(<1>, abs=1)", ["x", "y"]),
    "approx with stars": ("x == pytest.approx(*y)", "<0> == <1>", ["x", "pytest.approx(*y)"]),
    "a constant from a library": ("x == np.array([-1, 2 * np.pi])", "<0> == @numpy.array([-1, 2 * @numpy.pi])", ["x"]),
    "a function that is not allowed outside": ("x == np.load('a')", "<0> == <1>", ["x", "np.load('a')"]),
    "the solution's value": ("matches_solution(x, decimals=2)", "matches_solution(<0>, decimals=2)", ["meaning(x)"]),
    "the solution's value, misused": ("matches_solution(x, y)", "<0>", ["truth(matches_solution(x, y))"]),
}  # fmt: skip


def in_short(node):
    text = ast.unparse(node).replace("__check__.", "")
    return re.sub(r"_library\('(.*?)'\)", r"@\1", re.sub(r"_operand\((\d)\)", r"<\1>", text))


@pytest.mark.parametrize(("condition", "template", "operands"), **named(CASES))
def test_a_condition_becomes_a_template_and_its_operands(condition, template, operands):
    [assertion] = split(f"assert {condition}").assertions
    assert in_short(assertion.template) == template
    assert [in_short(operand.for_kernel()) for operand in assertion.operands] == operands


def test_no_template_calls_what_the_author_imports():
    [assertion] = split("import os\nassert x == os.getcwd()").assertions
    assert len(assertion.operands) == 2
