"""The starter's `raise NotImplementedError()`, left beside the student's work."""

import pytest
from helpers import named
from without_kernel import course_of, judge_answer, key_for, notebook_of, run_here

from checker.grade.grader import Grader
from checker.grade.plan import make_job
from checker.grade.sentences import message
from checker.notebooks.cells import Submission
from checker.notebooks.layout import Located
from checker.notebooks.leftovers import fingerprints_within, leftover_lines
from checker.notebooks.parsing import statement_fingerprint

RAISE = "raise NotImplementedError()"
STARTER = "def f(xs):\n    total = 0\n    ...\n    return total\nprint(f([]))"

# Each case is a cell, and the lines that are left over.
CELLS = {
    "at the top": (f"# YOUR CODE HERE\n{RAISE}\nx = 1", {2}),
    "at the end": (f"x = 1\n{RAISE}  # remove this", {2}),
    "in a function": (f"def g(n):\n    {RAISE}\n    return n", {2}),
    "with words": ("def g(n):\n    raise NotImplementedError('To do')\n    return n", {2}),
    "in a branch, above work": (f"def g(n):\n    if n:\n        {RAISE}\n        n = 1\n    return n", {3}),
    "below the work of a method": (f"class A:\n    def __init__(self):\n        self.n = 1\n        {RAISE}\n    def g(self):\n        {RAISE}", {4}),
    "at the end of a loop": (f"for n in [1]:\n    x = n\n    {RAISE}", {3}),
    "between the starter's lines, with work": (STARTER.replace("...", f"{RAISE}\n    total += sum(xs)"), {3}),
    "between the starter's lines": (STARTER.replace("...", RAISE), set()),
    "above the starter's line": (f"{RAISE}\nprint(f([]))", set()),
    "a stub": (f"def g(n):\n    'Words.'\n    {RAISE}\n    pass\nx = 1", set()),
    "at the end of a branch": (f"def g(n):\n    if n:\n        {RAISE}\n    print(n)", set()),
    "for all other arguments": (f"def g(n):\n    if n:\n        return 1\n    {RAISE}", set()),
    "the student's own note": ("def g(n):\n    n += 1\n    raise NotImplementedError('To do')", set()),
    "another error": ("x = 'NotImplementedError'\nraise ValueError()\nx = 1", set()),
}  # fmt: skip


@pytest.mark.parametrize(("cell", "lines"), **named(CELLS))
def test_a_raise_is_left_over_only_beside_own_work_and_where_it_cannot_be_meant(cell, lines):
    given = fingerprints_within(STARTER)
    assert leftover_lines(cell, lambda statement: statement_fingerprint(statement) in given) == lines


RIGHT = "def f(n):\n    return 2 * n"
LEFT = {"above the function": (f"{RAISE}\n{RIGHT}", 1), "inside it": (RIGHT.replace("\n", f"\n    {RAISE}\n"), 2)}


@pytest.mark.parametrize(("code", "line"), **named(LEFT))
def test_the_line_costs_nothing(code, line):
    assert judge_answer("f(2)", RIGHT, code).status == "passed"
    assert judge_answer("f(2)", RIGHT, code.replace("2 *", "3 *")).status == "wrong"


@pytest.mark.parametrize("answer", ["f(2)", {"name": "f", "inputs": "[1]"}, {"name": "t", "test": "assert f(2) == 4"}])
@pytest.mark.parametrize(("code", "line"), **named(LEFT))
def test_where_the_line_has_run_the_student_is_told_to_delete_it(answer, code, line):
    course = course_of({"answers": [answer]})
    exercises, notebook = course.exercises(), notebook_of([code])
    grader = Grader(course, exercises, key_for(course, [RIGHT]))
    as_written = make_job(course, Submission(notebook), grader.questions(exercises), course.supplied, Located())
    [verdict] = grader.judge(exercises, grader.as_run(notebook, run_here(as_written), exercises))["1"].values()
    assert f"cell 1, line {line} stopped" in message("f", verdict) and "Delete it" in message("f", verdict)
