"""`uses` and `avoids`."""

import pytest
from helpers import named
from without_kernel import judge_answer, run_of

from checker.judge.code_rules import broken_rule

SORTS = {"name": "f([3, 1])", "avoids": ["sorted", ".sort"], "uses": ["for"]}
LOOP = "def f(xs):\n    out = []\n    for _ in xs[:]:\n        out.append(xs.pop(xs.index(min(xs))))\n    return out"
TOTAL = "xs = [1, 2]\nx = 3"

# Each case is an answer, a solution and a student's code.
RIGHT = {
    "a loop": (SORTS, LOOP, LOOP),
    "a look with what is forbidden": (SORTS, LOOP, f"{LOOP}\nprint(sorted([3, 1]) == f([3, 1]))  # sorted"),
    "an earlier attempt with it": (SORTS, LOOP, f"f = sorted\n{LOOP}"),
    "a variable named sum": ({"name": "x", "avoids": ["sum"]}, TOTAL, "sum = 0\nfor n in [1, 2]: sum += n\nx = sum"),
    "a comprehension is a for": ({"name": "x", "uses": ["for"]}, TOTAL, "x = sum(n for n in [1, 2])"),
    "recursion": ({"name": "f(2)", "uses": ["recursion"]}, "f = abs", "def f(n): return n and 1 + f(n - 1)"),
    "a library by another name": ({"name": "x", "uses": ["np.sum"]}, TOTAL, "from numpy import sum as add\nx = add([1, 2])"),
    "an operator": ({"name": "x", "uses": ["//"]}, TOTAL, "x = 7\nx //= 2"),
    "a comparison": ({"name": "x", "uses": ["in"]}, TOTAL, "x = 3 if 1 in [1, 2] else 0"),
}  # fmt: skip
WRONG = {
    "what is forbidden": (SORTS, LOOP, "def f(xs):\n    return sorted(xs)"),
    "a forbidden method": (SORTS, LOOP, "def f(xs):\n    for _ in xs: xs.sort()\n    return xs"),
    "in a helper further down": (SORTS, LOOP, "f = lambda xs: g(xs)\ndef g(xs): return sorted(xs)"),
    "under another name": (SORTS, LOOP, "order = sorted\nf = lambda xs: order(xs)"),
    "on the way to a variable": ({"name": "x", "avoids": [".sort"]}, "x = 1", "xs = [2, 1]\nxs.sort()\nx = xs[0]"),
    "a whole library": ({"name": "x", "avoids": ["numpy"]}, TOTAL, "import numpy as np\nx = np.sum([1, 2])"),
    "a loop somewhere else": ({"name": "x", "uses": ["loop"]}, TOTAL, "for n in []: pass\nx = 3"),
    "wrong, and forbidden too": (SORTS, LOOP, "f = lambda xs: sorted(xs)[:1]"),
}  # fmt: skip


@pytest.mark.parametrize(("answer", "solution", "student"), **named(RIGHT))
def test_right_code_passes(answer, solution, student):
    result = judge_answer(answer, solution, student)
    assert result.status == "passed", result.message


@pytest.mark.parametrize(("answer", "solution", "student"), **named(WRONG))
def test_wrong_code_is_told_why(answer, solution, student, snapshot):
    result = judge_answer(answer, solution, student)
    assert result.score == 0 and result.message == snapshot


def test_a_lambda_may_be_recursive():
    recursive = "f = lambda n: 1 if n < 2 else n * f(n - 1)"
    assert judge_answer({"name": "f(4)", "uses": ["recursion"]}, recursive, recursive).status == "passed"
    assert judge_answer({"name": "f(4)", "uses": ["recursion"]}, recursive, "f = lambda n: 24").status == "wrong"


def said(run, uses=(), avoids=(), names=("x",), cells=()):
    finding = broken_rule(uses, avoids, names, cells, run)
    return finding and (finding.diagnosis.code, finding.facts["construct"], finding.place and str(finding.place))


@pytest.mark.parametrize(
    ("term", "words"),
    [("comprehension", "a comprehension"), ("slice", "a slice"), ("recursion", "recursion"), ("while", "`while`")],
)
def test_the_first_term_that_is_lacking_is_named(term, words):
    assert said(run_of(["x = 1 + 2"]), uses=["+", term, "for"]) == ("unused", words, None)


def test_a_cell_that_was_given_or_is_a_test_does_not_count():
    cells = ["xs = sorted([1])", "x = xs[0]"]
    assert said(run_of(cells), avoids=["sorted"]) == ("forbidden", "`sorted`", "cell 1, line 1")
    assert said(run_of(cells, given=[1]), avoids=["sorted"]) is None
    assert said(run_of(cells, tests=[1]), avoids=["sorted"]) is None


def test_for_a_cells_output_its_code_counts_with_all_that_it_needs():
    run = run_of(["n = 0\nxs = sorted([1])", "print(max(xs))", "print(min(xs))"])
    assert said(run, avoids=["min", "max"], names=(), cells=[2]) == ("forbidden", "`max`", "cell 2, line 1")
    assert said(run, avoids=["sorted"], names=(), cells=[2]) == ("forbidden", "`sorted`", "cell 1, line 2")


def test_the_students_own_module_counts_if_it_is_imported():
    modules = {"mine": "def f(xs): return sorted(xs)", "other": "y = max(1, 2)"}
    run = run_of(["import math, mine\nx = mine.f([])"], student_modules=modules)
    assert said(run, avoids=["max", "sorted"]) == ("forbidden", "`sorted`", None)


def test_only_the_students_own_function_excuses_a_built_in_name():
    assert said(run_of(["def sum(xs): return 0\nx = sum([])"]), avoids=["sum"]) is None
    assert said(run_of(["from builtins import sum\nx = sum([])"]), avoids=["sum"]) is not None
    assert said(run_of(["def mean(xs): return 0\nx = mean([])"]), avoids=["mean"]) is not None


NP = "import numpy as np\n"
WAYS_TO_MAX = [
    NP + "x = np.max(v)",
    NP + "x = np.amax(v)",
    NP + "x = np.nanmax(v)",
    NP + "top = np.max\nx = top(v)",
    NP + "max = np.max\nx = max(v)",
    NP + "def max(v): return np.max(v)\nx = max(v)",
    "from numpy import max as top\nx = top(v)",
    "from numpy import *\nx = amax(v)",
    "x = v.max()",
    "import builtins\nx = builtins.max(v)",
    "x = __builtins__.max(v)",
    "x = getattr(v, 'max')()",
    "x = v.agg('max')",
    "x = v.agg(top=('goals', 'max'))",
    "x = eval('max(v)')",
    "max = max(v)\nx = max",
]
NO_MAX = [
    "import sys\nx = -sys.float_info.max",
    NP + "x = np.iinfo(int).max",
    NP + "x = np.argmax(v)",
    "class Top:\n    def max(self): return 1\nx = Top().max()",
    "class Top:\n    def __init__(self): self.max = 0\nx = Top().max",
    "x = {'max': 1}['max']",
    "x = v.agg(top=('max', 'first'))",
    "def f(v, max=0): return max\nx = f(v)",
    "f = lambda v: max(v)\nmax = lambda v: v[0]\nx = f(v)",
]


@pytest.mark.parametrize("code", WAYS_TO_MAX + NO_MAX)
def test_a_bare_name_stands_for_any_function_or_method_of_that_name(code):
    assert (said(run_of([code]), avoids=["max"]) is not None) == (code in WAYS_TO_MAX)


@pytest.mark.parametrize(
    ("term", "code", "is_found"),
    [
        ("builtins.sum", "x = sum(v)", True),
        ("builtins.sum", NP + "x = np.sum(v) + v.sum()", False),
        ("builtins.sum", "from numpy import sum\nx = sum(v)", False),
        (".sum", "x = sum(v)", False),
        ("numpy.mean", "from numpy import *\nx = mean(v)", True),
        ("numpy.mean", NP + "x = getattr(np, 'mean')(v)", True),
        ("numpy", "x = __import__('numpy').ones(1)", True),
        ("numpy", "from numpy import *\nv = [1]\nx = len(v)", False),
    ],
)
def test_a_name_with_a_dot_stands_only_for_that(term, code, is_found):
    assert (said(run_of([code]), avoids=[term]) is not None) is is_found


def test_a_forbidden_comprehension_is_found_in_its_cell():
    assert said(run_of(["y = 1", "x = [n for n in [y]]"]), avoids=["for"])[2].startswith("cell 2")
