"""What the notebook's code and errors say about an answer. The words are in __snapshots__/."""

import pytest
from helpers import named
from without_kernel import judge_answer, judge_cells

from checker.notebooks.leftovers import fingerprints_within

TOTAL, ODDS = {"total": 32}, {"odds(0.2)": 0.25}
DATA = {"supplied": ["data/other.txt", "data/numbers.txt"]}


def markdown(text):
    return {"source": text, "is_code": False}


# Each case is the cells, the right values, further arguments, and the first answer's status and diagnosis.
ERRORS = {
    "an error": (["x = {}\ntotal = x['sum']"], TOTAL, {}, "error", "cell_failed"),
    "an error without a message": (["assert 0\ntotal = 32"], TOTAL, {}, "error", "cell_failed"),
    "a syntax error": (["total = 32\ndef ("], TOTAL, {}, "error", "cell_failed"),
    "an error over a placeholder": (["total = ...", "total = 1 / 0"], TOTAL, {}, "error", "cell_failed"),
    "an error before a placeholder": (["total = 1 / 0", "total = ..."], TOTAL, {}, "not_attempted", "placeholder"),
    "the last of two attempts": (["total = [][0]", "total = 1 / 0"], TOTAL, {}, "error", "cell_failed"),
    "the first error of a chain": (["a = 1 / 0", "b = a", "total = b"], TOTAL, {}, "error", "cell_failed"),
    "the latest cell that should have set it": (["a = [][0]", "a = 1 / 0", "total = a"], TOTAL, {}, "error", "cell_failed"),
    "a name that nothing sets": (["total = numbers"], TOTAL, {}, "error", "cell_failed"),
    "a name set later": (["total = sum(numbers)", "numbers = [32]", "numbers = []"], TOTAL, {}, "error", "used_before_set"),
    "a name set later in the same cell": (["total = n\nn = 32"], TOTAL, {}, "error", "cell_failed"),
    "a module that fails": (["x = 1", "from absent_module import *"], TOTAL, {}, "error", "cell_failed"),
    "exit": (["raise SystemExit\ntotal = 32"], TOTAL, {}, "error", "cell_failed"),
    "input": (["class StdinNotImplementedError(Exception): pass\nraise StdinNotImplementedError\ntotal = 32"], TOTAL, {}, "error", "cell_failed"),
    **{
        f"a cell that ends in {cause}": (["total = 32"], TOTAL, {"stopped": {1: cause}}, "error", "cell_failed")
        for cause in ("timeout", "notebook_timeout", "memory", "disk", "crash", "not_run")
    },
    "backslashes in a path": (['x = 1\ntotal = open("C:\\Users\\numbers.txt")'], TOTAL, DATA, "error", "wrong_path"),
    "backslashes in a path to another file": (['total = open("C:\\Users\\mine.txt")'], TOTAL, DATA, "error", "wrong_path"),
    "backslashes in a course without files": (['total = open("C:\\Users\\mine.txt")'], TOTAL, {}, "error", "cell_failed"),
    "a file's name in another error": (["total = int('numbers.txt')"], TOTAL, DATA, "error", "cell_failed"),
    "a call that fails": (["def odds(p):\n    return p / 0"], ODDS, {}, "error", "call_failed"),
    "a call that lacks another name": (["def odds(p):\n    return q"], ODDS, {}, "error", "call_failed"),
    "a function whose cell fails": (["1 / 0\ndef odds(p):\n    return p"], ODDS, {}, "error", "cell_failed"),
    "an argument whose cell fails": (["odds = abs", "p = 1 / 0"], {"odds(p)": 1}, {}, "error", "cell_failed"),
}  # fmt: skip

NOT_ATTEMPTED = {
    "nothing": (["other = 1"], TOTAL, {}, "not_attempted", "not_set"),
    "no function": ([], ODDS, {}, "not_attempted", "not_set"),
    "dots": (["x = 1", "total = ..."], TOTAL, {}, "not_attempted", "placeholder"),
    "None": (["total = None  # your code"], TOTAL, {}, "not_attempted", "placeholder"),
    "a function of pass": (["def odds(p):\n    'Doc.'\n    pass"], ODDS, {}, "not_attempted", "placeholder"),
    "a function of dots": (["def odds(p):\n    return ..."], ODDS, {}, "not_attempted", "placeholder"),
    "a function that is not implemented": (["def odds(p):\n    raise NotImplementedError()"], ODDS, {}, "not_attempted", "placeholder"),
    "a function that is half written": (["def odds(p):\n    q = ...\n    return p / q"], ODDS, {}, "not_attempted", "placeholder"),
    "a placeholder that is called": (["odds = None"], ODDS, {}, "not_attempted", "placeholder"),
    "a placeholder as the argument": (["odds = abs", "p = ..."], {"odds(p)": 1}, {}, "not_attempted", "placeholder"),
    "a cell that is not implemented": (["if True: raise NotImplementedError()\ntotal = 1"], TOTAL, {}, "not_attempted", "unfinished"),
    "computed from dots": (["n = ...", "total = n + 1"], TOTAL, {}, "not_attempted", "unfinished"),
    "computed from an answer that is None": (["n = None", "total = n + 1"], TOTAL | {"n": 1}, {}, "not_attempted", "unfinished"),
    "computed from another None": (["n = None", "total = n + 1"], TOTAL, {}, "error", "cell_failed"),
    "another error beside an answer that is None": (["n = None", "total = 1 / 0 + n"], TOTAL | {"n": 1}, {}, "error", "cell_failed"),
    "in Markdown": (["total = ...", markdown("`total = 32`")], TOTAL, {}, "not_attempted", "in_markdown"),
    "a placeholder in Markdown": ([markdown("total = ...")], TOTAL, {}, "not_attempted", "not_set"),
    "only mentioned in Markdown": ([markdown("Set total.")], TOTAL, {}, "not_attempted", "not_set"),
    "misspelt": (["totals = 1", "Totals = 1", "Totals = 32"], TOTAL, {}, "not_attempted", "misspelt"),
    "misspelt beside the placeholder": (["total = ...", "totals = 32"], TOTAL, {}, "not_attempted", "misspelt"),
    "loosely alike": (["totel = 32"], TOTAL, {}, "not_attempted", "misspelt"),
    "loosely alike beside the placeholder": (["total = ...", "totel = 32"], TOTAL, {}, "not_attempted", "placeholder"),
    "a misspelt placeholder": (["totals = ..."], TOTAL, {}, "not_attempted", "not_set"),
    "another number is another quantity": (["precision_2 = 1"], {"precision_3": 1}, {}, "not_attempted", "not_set"),
    "the number is left off": (["precision = 1"], {"precision_3": 1}, {}, "not_attempted", "misspelt"),
    "the number is left off beside the placeholder": (["precision = 1", "precision_3 = ..."], {"precision_3": 1}, {}, "not_attempted", "placeholder"),
    "another answer is no slip": (["totals = 1"], TOTAL | {"totals": 1}, {}, "not_attempted", "not_set"),
    "a name that two cells use": (["totals = 1", "totals"], TOTAL, {}, "not_attempted", "misspelt"),
    "a name that many cells use": (["totals = 1", "totals", "totals"], TOTAL, {}, "not_attempted", "not_set"),
    "only case and underscores differ": (["To_tal = 1", "To_tal", "To_tal"], TOTAL, {}, "not_attempted", "misspelt"),
    "inside a function": (["def f():\n    total = 32"], TOTAL, {}, "not_attempted", "not_reached"),
    "in a branch not taken": (["if 0: total = 1", "if 0: total = 32"], TOTAL, {}, "not_attempted", "not_reached"),
    "deleted": (["total = 32", "del total"], TOTAL, {}, "not_attempted", "not_reached"),
}  # fmt: skip

WRONG = {
    "overwritten": (["total = 32", "x = 1", "total = 3"], TOTAL, {}, "wrong", "overwritten"),
    "overwritten after being right twice": (["total = 32", "total = 1", "total = 32.0", "total = 3"], TOTAL, {}, "wrong", "overwritten"),
    "overwritten by a placeholder": (["total = 32", "total = ..."], TOTAL, {}, "wrong", "overwritten"),
    "overwritten by its own text": (["total = 32", "total = '32'"], TOTAL, {}, "wrong", "overwritten"),
    "overwritten by a known mistake": (["total = 32", "total = 25"], TOTAL, {"mistakes": [(25, "Mine.", 0.5)]}, "wrong", "overwritten"),
    "altered in place": (["xs = [1, 2]", "xs[0] = 5"], {"xs": [1, 2]}, {}, "wrong", "overwritten"),
    "overwritten, then exchanged": (["a, b = 1, 2", "a, b = b, a"], {"a": 1, "b": 2}, {}, "wrong", "overwritten"),
    "never right": (["total = 5", "total = 3"], TOTAL, {}, "wrong", "value"),
    "an earlier None was no answer": (["x = None", "x = 3"], {"x": None}, {}, "wrong", "value"),
    "earlier text for review was not right": (["x = 'Why.'", "x = 3"], {"x": None}, {"answers": [{"name": "x", "review": "Why."}]}, "wrong", "kind"),
    "the result of print": (["total = print(32)"], TOTAL, {}, "wrong", "is_none"),
    "a function that prints": (["def odds(p):\n    print(p)"], ODDS, {}, "wrong", "prints"),
    "a function without return": (["def odds(p):\n    p / (1 - p)"], ODDS, {}, "wrong", "no_return"),
    "a function's wrong value": (["def odds(p):\n    return 1", "def odds(p):\n    return 2 * p"], ODDS, {}, "wrong", "value"),
    "a function of pass, where None is right": (["def f():\n    pass"], {"f()": None}, {}, "not_attempted", "placeholder"),
    "a function that finds None": (["def f():\n    return {}.get(1)"], {"f()": None}, {}, "passed", None),
    "a variable that is rightly None": (["x = None"], {"x": None}, {}, "passed", None),
    "NumPy's index error names the ellipsis": (["import numpy\na = numpy.ones(4)\nlater = ...", "total = a[len(a) / 2]\nmore = ..."], TOTAL, {}, "error", "cell_failed"),
    "another error that names the ellipsis": (["later = ...", "total = int('ellipsis')"], TOTAL, {}, "error", "cell_failed"),
    "dots as an index": (["import numpy\na = numpy.ones((2, 2))[..., 0]", "total = {}[str(a) and 'ellipsis']"], TOTAL, {}, "error", "cell_failed"),
    "a library's NotImplementedError": (["import pandas\ntotal = pandas.isna(pandas.MultiIndex.from_tuples([(1, 2)]))"], TOTAL, {}, "error", "cell_failed"),
    "a stub with words in its error": (["def f():\n    x = 1\n    raise NotImplementedError('Write me.')", "total = f()"], TOTAL, {}, "not_attempted", "unfinished"),
    "a stub in a module": (["exec('raise NotImplemented' + 'Error')\ntotal = 32"], TOTAL, {}, "not_attempted", "unfinished"),
    "dots that a later cell has replaced": (["a = ...", "a = 'ellipsis'", "total = int(a)"], TOTAL, {}, "error", "cell_failed"),
    "an unused answer that is None": (["n = None", "total = [].sort() + 1"], TOTAL | {"n": 1}, {}, "error", "cell_failed"),
    "a call on the starter's empty list": (["xs = []"], {"xs[0]": 1}, {"starter": ["xs = []"]}, "error", "call_failed"),
    "dots two cells back": (["a = ...", "b = [a]", "total = b[0] + 1"], TOTAL, {}, "not_attempted", "unfinished"),
}  # fmt: skip

DOTS = {"starter": ["x = ...", "def f():\n    return ..."]}
X, F = {"x": 5}, {"f()": "word"}
PLACEHOLDERS = {
    "a written function returns empty text": (["def f():\n    return 'word'[:0]"], F, {}, "wrong", "value"),
    "a written function returns blanks": (["def f():\n    return '_' * 4"], F, {}, "wrong", "value"),
    "a written function returns todo": (["def f():\n    return ['todo'][0]"], F, {}, "wrong", "value"),
    "a function returns only blanks": (["def f():\n    return '___'"], F, DOTS, "not_attempted", "placeholder"),
    "a title that was never set": (["class Axes:\n    title = ''\nax = Axes()"], {"ax.title": "word"}, {}, "wrong", "value"),
    "None where the task offers it": (["x = None"], X, {"task": "Use `None` if it is undefined."}, "wrong", "value"),
    "None where it is a choice": (["x = None"], {"x": "some"}, {"choices": ["some", "None"]}, "wrong", "value"),
    "None where the starter had dots": (["x = None"], X, DOTS, "wrong", "value"),
    "None where the starter had it": (["x = None"], X, {"starter": ["x = None"], "task": "Or None."}, "not_attempted", "placeholder"),
    "None for two at once": (["x, y = None, None"], X, {"starter": ["x, y = None, None"]}, "not_attempted", "placeholder"),
    "empty text where the starter had dots": (["x = ''"], X, DOTS, "wrong", "kind"),
    "empty text from an unknown starter": (["x = ''"], X, {}, "not_attempted", "placeholder"),
    "the starter's zero": (["x = 0"], X, {"starter": ["x = 0"], "mistakes": [(0, "Mine.", 0.5)]}, "not_attempted", "placeholder"),
    "the starter's zero, then added to": (["x = 0\nx += 0"], X, {"starter": ["x = 0"]}, "wrong", "value"),
    "the starter's empty list": (["x = []"], {"x": [1]}, {"starter": ["x = []"]}, "not_attempted", "placeholder"),
    "the starter's list, then appended to": (["x = []\nx.append(2)"], {"x": [1]}, {"starter": ["x = []"]}, "wrong", "value"),
    "the starter's function of empty text": (["def f():\n    'Doc.'\n    return ''"], F, {"starter": ["def f():\n    return ''"]}, "not_attempted", "placeholder"),
    "a value that the starter gives is no placeholder": (["x = 3"], X, {"starter": ["x = 3"]}, "wrong", "value"),
    "long text that ends like an invitation": ([f"x = '{'.' * 100} todo'"], X, {}, "wrong", "kind"),
}  # fmt: skip

TRIPS = {"trips": [1.0, float("nan")]}
RIGHT_TRIPS = "trips = [1.0, float('nan')]"
LATER = "weekend_trips = 2  # trips"
CHANGED_IN_CELL_2 = {
    "by its name, with a NaN in it": ([RIGHT_TRIPS, "trips[0] = 2.0", LATER], TRIPS),
    "in an array with a NaN in it": (["import numpy\ntrips = numpy.array([1, numpy.nan])", "trips[0] = 2", LATER], TRIPS),
    "through another name": ([RIGHT_TRIPS + "\nsame = trips", "same[0] = 2.0", LATER], TRIPS),
    "through a function": ([RIGHT_TRIPS + "\ndef spoil():\n    trips[0] = 2.0", "spoil()", LATER], TRIPS),
    "through a method": ([RIGHT_TRIPS + "\nclass A:\n    def spoil(self):\n        trips[0] = 2.0\na = A()", "a.spoil()", LATER], TRIPS),
    "in a value too large to follow": (["trips = [0] * 6000", "trips[0] = 2", LATER], {"trips": [0] * 6000}),
}  # fmt: skip


@pytest.mark.parametrize(("cells", "right"), **named(CHANGED_IN_CELL_2))
def test_a_change_is_laid_to_the_cell_that_made_it(cells, right):
    answer = judge_cells(cells, right).exercises[0].answers[0]
    assert (answer.status, answer.cell) == ("wrong", 2)
    assert "cell 2 changed it" in answer.message or len(right["trips"]) > 5000


@pytest.mark.parametrize(
    ("cells", "right", "more", "status", "diagnosis"), **named(ERRORS | NOT_ATTEMPTED | WRONG | PLACEHOLDERS)
)
def test_the_cause_is_named(cells, right, more, status, diagnosis, snapshot):
    result = judge_cells(cells, right, **more)
    answer = result.exercises[0].answers[0]
    assert (answer.status, answer.diagnosis) == (status, diagnosis)
    assert [f"cell {answer.cell}, score {answer.score}: {answer.message}", *result.notes] == snapshot


@pytest.mark.parametrize(("given", "diagnosis"), [("totals = [30, 2]", "not_set"), ("n = 1", "misspelt")])
def test_a_name_that_the_starter_gave_is_no_slip(monkeypatch, given, diagnosis):
    monkeypatch.setattr("checker.grade.grader.given_statements", lambda course: fingerprints_within(given))
    assert judge_cells(["n = 1\ntotals = [30, 2]"], TOTAL).exercises[0].answers[0].diagnosis == diagnosis


# Each is code that gives 0.4, with the right value, and whether the code shows that it was rounded.
ROUNDED = {
    "typed": ("x = 0.4", 0.42, True),
    "rounded": ("x = round(21 / 50, 1)", 0.42, True),
    "rounded by a method": ("import numpy\nshare = numpy.float64(0.42).round(decimals=1)\nx = share", 0.42, True),
    "rounded by a variable": ("n = 1\nx = round(21 / 50, n)", 0.42, True),
    "rounded to a zero": ("x = round(0.4012, 2)", 0.4012, True),
    "formatted": ("x = float(f'{21 / 50:.1f}')", 0.42, True),
    "computed": ("x = 2 / 5", 0.42, False),
    "beside other decimals": ("def score(c):\n    print(c)\n    return 2 / 5\nx = score(c=0.4)", 0.42, False),
    "with a whole number on the way": ("n = int(10 * 0.5) // 1\nx = 2 / n", 0.42, False),
    "rounded to more decimals than agree": ("x = round(2 / 5, 3)", 0.42, False),
    "beside rounding that is not behind it": ("y = round(0.42, 1)\nx = 2 / 5", 0.42, False),
}


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize(("code", "right", "is_rounded"), **named(ROUNDED))
def test_a_value_is_called_rounded_only_if_the_code_rounds_so_far(code, right, is_rounded, hidden):
    answer = judge_answer({"name": "x", "hidden": hidden}, f"x = {right}", code)
    assert answer.diagnosis == ("rounded_too_far" if is_rounded else "value")


@pytest.mark.parametrize(("code", "diagnosis"), [("int(2 / 3 * 1000) / 1000", "cut_off"), ("333 / 500", "value")])
def test_a_value_is_called_cut_off_only_if_the_code_cuts(code, diagnosis):
    assert judge_answer("x", "x = 2 / 3", f"x = {code}").diagnosis == diagnosis


# Each case is the text of the cell that does not run, the next cell, and the name that the message gives, if any.
NOT_CODE = {
    "a variable": ("more = 2", "total = 30 + more", "more"),
    "among words": ("My data:\n`more = 2`", "total = 30 + more", "more"),
    "an import": ("import math", "total = math.floor(32.5)", "math"),
    "a function": ("def add(a):\n    return a + 2", "total = add(30)", "add"),
    "a column": ("table['b'] = 2", "total = table['a'] + table['b']", "table"),
    "a step": ("table.update(b=2)", "total = sum(table.values())", "table"),
    "only a mention": ("Use more.", "total = 30 + more", None),
    "words that Python can read": ("table: numbers", "total = sum(table.values())", None),
    "another name": ("less = 2", "total = 30 + more", None),
}


@pytest.mark.parametrize(("text", "code", "name"), **named(NOT_CODE))
def test_a_cell_that_is_needed_and_is_no_code_cell_is_named(text, code, name):
    [answer] = judge_cells(["table = {'a': 30}", markdown(text), code], TOTAL).exercises[0].answers
    assert answer.status != "passed" and ("not a code cell" in answer.message) == bool(name)
    assert not name or f"The code for `{name}` in cell 2 does not run" in answer.message


def test_a_cell_that_a_call_needs_is_named():
    [answer] = judge_cells([markdown("ONE = 1"), "def odds(p):\n    return p / (ONE - p)"], ODDS).exercises[0].answers
    assert "The code for `ONE` in cell 1 does not run" in answer.message
