"""Answers with `raises`."""

import pytest
from helpers import named
from without_kernel import NOTEBOOK, answer_with, course_of, judge_against, judge_answer, key_for, notebook_of, run_here

from checker.catalogue.key import Expected
from checker.grade.grader import Grader
from checker.kernel.observation import Failure, Observation, Reading
from checker.notebooks.cells import Submission
from checker.notebooks.leftovers import fingerprints_within
from checker.values import Node

SOLUTION = "def mean(xs):\n    raise ValueError('no items')"
POINT = "import dataclasses\n@dataclasses.dataclass\nclass mean:\n    x: int\n    y: int"


def body(code):
    return f"def mean(xs):\n    {code}"


# Each case is the student's code, the error that is asked for, and the status.
CASES = {
    "that error": (SOLUTION, "ValueError", "passed"),
    "from a library": (body("return max(xs)"), "ValueError", "passed"),
    "a subclass": ("class Empty(ValueError): pass\n" + body("raise Empty"), "ValueError", "passed"),
    "the student's own error": ("class Empty(Exception): pass\n" + body("raise Empty"), "Empty", "passed"),
    "a dotted name": ("import json\n" + body("json.loads('')"), "json.JSONDecodeError", "passed"),
    "another name for the error": (body("open('')"), "IOError", "passed"),
    "a TypeError from inside": (body("raise TypeError"), "TypeError", "passed"),
    "NotImplementedError where it is asked for": (body("if not xs: raise NotImplementedError"), "NotImplementedError", "passed"),
    "a stub where NotImplementedError is asked for": (body("raise NotImplementedError()"), "NotImplementedError", "not_attempted"),
    "words like those of a mistaken call": (body("raise TypeError('mean() takes numbers')"), "TypeError", "passed"),
    "a TypeError that speaks of an ellipsis": (body("raise TypeError('no ellipsis')"), "TypeError", "passed"),
    "a NameError that is meant": (body("raise NameError('no such column')"), "NameError", "passed"),
    "an error that speaks of an ellipsis": (body("raise ValueError('no ellipsis')"), "ValueError", "passed"),
    "a built-in function's TypeError": ("mean = float", "TypeError", "passed"),
    "an AttributeError from inside": (body("return xs.total"), "AttributeError", "passed"),
    "text is raised": (body("raise 'no items'"), "TypeError", "error"),
    "other parameters behind a decorator": ("inner = lambda: 0\nmean = lambda *args: inner(*args)", "TypeError", "error"),
    "a name that is not defined": (body("return undefined"), "Exception", "error"),
    "a base class": (body("raise Exception('no items')"), "ValueError", "wrong"),
    "another error": (body("return sum(xs) / len(xs)"), "ValueError", "wrong"),
    "no error": (body("return 0"), "ValueError", "wrong"),
    "the error is returned": (body("return ValueError()"), "ValueError", "wrong"),
    "the error is printed": (body("print('ValueError')"), "ValueError", "wrong"),
    "other parameters": ("def mean():\n    raise TypeError", "TypeError", "error"),
    "no function but a number": ("mean = 3", "Exception", "error"),
    "waits for input": ("class StdinNotImplementedError(RuntimeError): pass\n" + body("raise StdinNotImplementedError"), "Exception", "error"),
    "absent": ("", "NameError", "not_attempted"),
    "dots": ("mean = ...", "TypeError", "not_attempted"),
    "returns dots": (body("return ..."), "ValueError", "not_attempted"),
    "fails on its dots": (body("n = ...\n    return 1 / n"), "TypeError", "not_attempted"),
    "a stub's error is a RuntimeError too": (body("raise NotImplementedError()"), "RuntimeError", "not_attempted"),
}  # fmt: skip


@pytest.mark.parametrize(("code", "error", "status"), **named(CASES))
def test_only_the_right_error_passes(code, error, status, snapshot):
    course = course_of({"answers": [{"name": "mean([])", "raises": error}]})
    outcome = judge_against([SOLUTION], [code], course)["mean([])"]
    assert (outcome.status, outcome.score) == (status, status == "passed")
    assert (outcome.diagnosis, outcome.message) == snapshot


def test_an_error_at_the_call_itself_counts_where_the_solution_has_it():
    course = course_of({"answers": [{"name": "mean([])", "raises": "TypeError"}]})
    assert judge_against([POINT], [POINT], course)["mean([])"].status == "passed"
    assert judge_against([], [POINT], course)["mean([])"].status == "error"


def test_an_absent_method_or_an_empty_class_is_no_attribute_error_that_was_asked_for():
    course = course_of({"answers": [{"name": "Box().size", "raises": "AttributeError"}]})
    hidden = "class Box:\n    _size = 1"
    guarded = "class Box:\n    @property\n    def size(self):\n        raise AttributeError"
    cases = [(hidden, hidden), (hidden, "class Box: ..."), (guarded, hidden)]
    statuses = [judge_against([solution], [code], course)["Box().size"].status for solution, code in cases]
    assert statuses == ["passed", "not_attempted", "error"]


def account(constructor="pass", take="raise ValueError"):
    return f"class Account:\n    def __init__(self, n): {constructor}\n    def take(self, n): {take}"


LAZY, EAGER = "def f(n):\n    raise ValueError\n    yield", "def f(n):\n    raise ValueError"
TAKE, REFUSES = "Account(5).take(9)", account("raise ValueError")
# Each case is a call that must raise a ValueError, the solution, the student's code, and the diagnosis.
STEPS = {
    "the same step": (TAKE, account(), account(), None),
    "the constructor": (TAKE, account(), REFUSES, "early_error"),
    "the constructor, without a solution": (TAKE, "", REFUSES, "early_error"),
    "an argument": ("Account.take(Account(5), 9)", account(), REFUSES, "early_error"),
    "the constructor, as in the solution": (TAKE, REFUSES, REFUSES, None),
    "a later step than the solution's": (TAKE, REFUSES, account(), "late_error"),
    "before a generator runs": ("list(f(-1))", LAZY, EAGER, None),
    "while a generator runs": ("next(f(-1))", EAGER, LAZY, None),
    "in a comprehension": ("[f(n) for n in range(2)]", EAGER, EAGER, None),
}


@pytest.mark.parametrize(("call", "solution", "student", "diagnosis"), **named(STEPS))
def test_the_error_must_come_from_the_step_that_raises_it_in_the_solution(call, solution, student, diagnosis):
    result = judge_answer({"name": call, "raises": "ValueError"}, solution, student)
    assert (result.diagnosis, result.score) == (diagnosis, diagnosis is None)
    assert diagnosis is None or " Account(5)" in result.message.partition("error")[2]


def test_a_key_that_does_not_know_the_step_takes_any():
    failure = Failure(cause="exception", type="ValueError", bases=("ValueError",), end_column=10)
    stored = Expected(value=Node("sequence", ("ValueError", False), type="tuple", fields=("error", "may_be_a_slip")))
    assert answer_with(name=TAKE, raises="Exception").judge(Reading(failure=failure), stored).status == "passed"


def test_a_class_as_the_starter_gave_it_has_not_raised_not_implemented():
    stub = "class Shape:\n    def area(self):\n        raise NotImplementedError()"
    course = course_of({"answers": [{"name": "Shape().area()", "raises": "NotImplementedError"}]})
    grader = Grader(course, course.exercises(), key_for(course, [stub]))
    vars(grader)["_given"] = frozenset(fingerprints_within(stub))
    work = [Submission(notebook_of([code])) for code in (stub, stub + "\n    sides = 0")]
    assert [grader.grade({NOTEBOOK: one}, run_here).result.exercises[0].status for one in work] == [
        "not_attempted",
        "passed",
    ]


METHOD = "class Shape:\n    def area(self):\n        # YOUR CODE HERE\n        raise NotImplementedError()"
FUNCTION = "def area():\n    raise NotImplementedError()"


@pytest.mark.parametrize(
    ("call", "stub"), [("Shape().area()", METHOD), ("area()", FUNCTION)], ids=["method", "function"]
)
@pytest.mark.parametrize("is_test", [False, True])
def test_not_implemented_counts_in_the_students_own_words_and_not_from_a_stub(call, stub, is_test):
    keys = (
        {"test": f"with pytest.raises(NotImplementedError):\n    {call}"}
        if is_test
        else {"raises": "NotImplementedError"}
    )
    right = stub.replace("Error()", "Error('abstract')")
    statuses = [judge_answer({"name": call, **keys}, right, code).status for code in (right, stub)]
    assert statuses == ["passed", "not_attempted"]


def test_a_limit_is_no_error_that_was_asked_for():
    [answer] = course_of({"answers": [{"name": "f()", "raises": "Exception"}]}).catalogue.exercises[0].answers
    failure = Failure(cause="memory", type="MemoryError", bases=("MemoryError", "Exception"))
    assert answer.judge(Reading(failure=failure), answer.expected(Observation())).status == "error"


@pytest.mark.parametrize(
    ("error", "words", "is_a_slip"),
    [("TypeError", "f() takes 1 argument", True), ("TypeError", "no items", False), ("NameError", "", False)],
)
def test_the_key_holds_the_error_and_whether_the_solution_raises_it_by_a_slip(error, words, is_a_slip):
    failure = Failure(cause="exception", type=error, bases=(error,), message=words)
    answer = answer_with(name="f()", raises="a.b.TypeError")
    stored = answer.expected(Observation(readings={"f()": Reading(failure=failure)})).value
    assert stored == Node(
        "sequence", ("TypeError", is_a_slip, 0), type="tuple", fields=("error", "may_be_a_slip", "calls_before")
    )


def test_an_attribute_error_on_dots_is_not_the_one_that_was_asked_for():
    failure = Failure(cause="exception", type="AttributeError", bases=("AttributeError",), message="'ellipsis' object")
    answer = answer_with(name="f()", raises="AttributeError")
    assert answer.judge(Reading(failure=failure), answer.expected(Observation())).status == "error"
