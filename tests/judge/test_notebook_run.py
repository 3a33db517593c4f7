"""What a run tells about its notebook, and what in it counts as a placeholder and not as an attempt."""

import pytest
from helpers import named
from without_kernel import judge_value, markdown_cell, run_of

from checker.judge.notebook_run import comes_from_placeholder, is_own_stub, is_placeholder_value, is_unwritten
from checker.kernel.observation import Failure
from checker.values.capture import capture

RUN = run_of(["x = 1\n", markdown_cell(" One "), "x = 2", "y = 0\nx = 3", markdown_cell("Two")])


def test_up_to_a_cell_it_has_no_later_code_but_all_markdown():
    assert [cell.number for cell in RUN.until(3).notebook.cells] == [1, 2, 3, 5]
    assert RUN.until(None) is RUN


def test_the_text_of_some_cells_is_either_their_code_or_their_markdown():
    assert RUN.text_of([1, 2, 3], is_code=True) == "x = 1\n\nx = 2"
    assert RUN.text_of([1, 2, 3], is_code=False) == "One"


def test_the_last_setting_of_a_name_is_in_the_last_cell_that_sets_it():
    assert [cell.number for cell in RUN.setters("x")] == [1, 3, 4]
    assert (RUN.last_setting("x").literal, RUN.last_setting("z")) == ("3", None)


@pytest.mark.parametrize("placeholder", [..., [..., 1], "...", "YOUR ANSWER HERE", "# TODO", NotImplemented], ids=repr)
def test_a_placeholder_is_not_an_attempt(placeholder):
    assert judge_value(placeholder, 3).status == judge_value(placeholder, None).status == "not_attempted"


STARTER = {"x": ("None", "[]", "'?'")}


@pytest.mark.parametrize(
    ("code", "value", "is_placeholder"),
    [
        ("x = []", [], True),
        ("x = []\nx.append(1)", [1], False),
        ("x = 0", 0, False),
        ("def x(): pass", None, True),
        ("y = 1", None, False),
        ("x = '___'", "___", True),
        ("x = '_' * 3", "___", False),
        ("y = 1", "___", True),
        ("x = 'Your answer ' + 'here'", "Your answer here", True),
        ("y = 1", "_" * 100, True),
        ("y = 1", "_" * 101, False),
    ],
)
def test_a_value_is_a_placeholder_if_it_is_the_starters_or_only_fills_the_gap(code, value, is_placeholder):
    assert is_placeholder_value(capture(value), "x", run_of([code], placeholders=STARTER)) is is_placeholder


@pytest.mark.parametrize(
    ("cells", "is_so"),
    [(["x = ..."], True), (["x = None"], True), (["x = []"], False), (["x = ...", "x = 1"], False), (["y = 1"], False)],
)
def test_a_name_is_unwritten_if_its_last_setting_leaves_nothing_to_use(cells, is_so):
    assert is_unwritten("x", run_of(cells, placeholders=STARTER)) is is_so


def test_none_is_written_where_the_starter_has_something_else():
    assert not is_unwritten("x", run_of(["x = None"]))


@pytest.mark.parametrize(
    ("cells", "given", "is_so"),
    [
        (["x = 1", "x = 2", "x = ..."], [1, 2], True),
        (["x = 1", "x = 2", "x = ..."], [3], False),
        (["x = 1", "x = 2", "class x: ..."], [], False),
        (["x = 1"], [], False),
        (["y = ..."], [], False),
    ],
)
def test_a_stub_is_the_students_own_unless_it_was_given_or_is_a_class(cells, given, is_so):
    assert is_own_stub("x", run_of(cells, given=given)) is is_so


DOTS = ("TypeError", "unsupported operand type(s) for +: 'Ellipsis' and 'int'")
NONE = ("TypeError", "'NoneType' object is not iterable")
# Each case is the error of `f(x)`, the notebook's cells, and whether a placeholder is to blame.
FAILURES = {
    "dots": (DOTS, ["x = ..."], True),
    "dots further back": (DOTS, ["z = ...", "y = z", "x = y"], True),
    "dots behind the other name": (DOTS, ["f = ...", "x = 1"], True),
    "dots that were replaced": (DOTS, ["x = 1", "x = ...", "x = 2"], False),
    "dots that are not used": (DOTS, ["y = ...", "x = 1"], False),
    "names that go in a circle": (DOTS, ["y = x", "x = y"], False),
    "NumPy's list of indexes": (("IndexError", "only integers and ellipsis are valid"), ["x = ..."], False),
    "a bare NotImplementedError": (("NotImplementedError", ""), [], True),
    "a library's NotImplementedError": (("NotImplementedError", "not for sparse input"), ["x = 1"], False),
    "a stub's NotImplementedError": (("NotImplementedError", "to do"), ["def f(x): raise NotImplementedError('to do')"], True),
    "another error without words": (("ValueError", ""), ["x = None"], False),
    "the starter's None": (NONE, ["x = None"], True),
    "a None that was computed": (NONE, ["x = print()"], False),
    "a stub that the course does not ask for": (NONE, ["def f(x): pass", "x = 1"], False),
}  # fmt: skip


@pytest.mark.parametrize(("error", "cells", "is_so"), **named(FAILURES))
def test_an_error_comes_from_a_placeholder_only_if_the_code_reaches_one(error, cells, is_so):
    failure = Failure(cause="exception", type=error[0], message=error[1])
    assert comes_from_placeholder(failure, "f(x)", run_of(cells, asked=["x"], placeholders=STARTER)) is is_so
