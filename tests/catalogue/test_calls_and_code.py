"""`inputs`, `printed`, `uses` and `avoids`, and points. Each case is an answer, a solution and a student's code."""

import pytest
from helpers import named
from without_kernel import course_of, judge_against, judge_answer, key_for

MEDIAN = "import statistics\nf = statistics.median"
ON_LISTS = {"name": "f", "inputs": "[(list(range(n, 0, -1)),) for n in range(9, -1, -1)]"}
GREETS, GREETING = {"name": "f('Bo')", "printed": True}, "def f(name): print(f'Hello, {name}!')"
SORTS = {"name": "f([3, 1])", "avoids": ["sorted", ".sort"], "uses": ["for"]}
LOOP = "def f(xs):\n    out = []\n    for _ in xs[:]:\n        out.append(xs.pop(xs.index(min(xs))))\n    return out"
TOTAL = "xs = [1, 2]\nx = 3"
RIGHT = {
    "inputs": (ON_LISTS, MEDIAN, "import statistics\ndef f(xs):\n    xs.sort()\n    return statistics.median(xs)"),
    "inputs from the solution's names": ({"name": "f", "inputs": "[(secret,)]"}, "secret = 3\nf = abs", "range = 1\nf = abs"),
    "inputs that are no tuples": ({"name": "f", "inputs": "range(3)"}, "f = str", "f = repr"),
    "inputs that are functions": ({"name": "f", "inputs": "[(abs, -1)]"}, "f = lambda g, n: g(n)", "f = lambda g, n: g(g(n))"),
    "inputs keep their types": ({"name": "f", "inputs": "[(np.ones(2, int),)]"}, "f = lambda a: 2", "f = lambda a: a.sum()"),
    "printing, with spaces at the end": (GREETS, GREETING, "def f(name): print(f'Hello, {name}! \\n')"),
    "printing float noise": (GREETS, "def f(n): print(0.3)", "def f(n): print(0.1 + 0.2)"),
    "printing within a tolerance": (GREETS | {"tolerance": 0.01}, "def f(n): print(0.33)", "def f(n): print(0.333)"),
    "printing in any order": (GREETS | {"any_order": True}, "def f(n): print('a\\nb')", "def f(n): print('b\\na')"),
    "a loop": (SORTS, LOOP, LOOP),
    "a look with what is forbidden": (SORTS, LOOP, f"{LOOP}\nprint(sorted([3, 1]) == f([3, 1]))  # sorted"),
    "an earlier attempt with it": (SORTS, LOOP, f"f = sorted\n{LOOP}"),
    "a variable named sum": ({"name": "x", "avoids": ["sum"]}, TOTAL, "sum = 0\nfor n in [1, 2]: sum += n\nx = sum"),
    "a comprehension is a for": ({"name": "x", "uses": ["for"]}, TOTAL, "x = sum(n for n in [1, 2])"),
    "recursion": ({"name": "f(2)", "uses": ["recursion"]}, "f = abs", "def f(n): return n and 1 + f(n - 1)"),
    "a library by another name": ({"name": "x", "uses": ["np.sum"]}, TOTAL, "from numpy import sum as add\nx = add([1, 2])"),
    "an operator": ({"name": "x", "uses": ["//"]}, TOTAL, "x = 7\nx //= 2"),
}  # fmt: skip
WRONG = {
    "the smallest input is named": (ON_LISTS, MEDIAN, "def f(xs):\n    if not xs: import statistics; statistics.median([])\n    return sorted(xs)[len(xs) // 2]"),
    "an input that must raise": (ON_LISTS, MEDIAN, "import statistics\nf = lambda xs: statistics.median(xs or [0])"),
    "an input that raises another error": (ON_LISTS, MEDIAN, "f = lambda xs: xs[0]"),
    "inputs to a function that prints": ({"name": "f", "inputs": "[(1,)]"}, "f = abs", "f = lambda n: print(n)"),
    "inputs to an empty function": (ON_LISTS, MEDIAN, "def f(xs):\n    return ..."),
    "inputs to no function": (ON_LISTS, MEDIAN, "y = 1"),
    "inputs that print": ({"name": "f", "inputs": "['Bo']", "printed": True}, GREETING, "f = print"),
    "printing other words": (GREETS, GREETING, "def f(name): print('Hi')"),
    "printing in small letters": (GREETS, GREETING, "def f(name): print(f'hello, {name} !')"),
    "printing nothing": (GREETS, GREETING, "def f(name): name.upper()"),
    "returning instead": (GREETS, GREETING, "def f(name): return f'Hello, {name}!'"),
    "printing a line too many": (GREETS, GREETING, "def f(name): print(f'Hello, {name}!\\nBye')"),
    "printing without end": (GREETS, GREETING, "def f(name): print('x' * 200_000)"),
    "printing another format": (GREETS, "def f(n): print('0.50')", "def f(n): print(0.5)"),
    "what is forbidden": (SORTS, LOOP, "def f(xs):\n    return sorted(xs)"),
    "a forbidden method": (SORTS, LOOP, "def f(xs):\n    for _ in xs: xs.sort()\n    return xs"),
    "in a helper further down": (SORTS, LOOP, "f = lambda xs: g(xs)\ndef g(xs): return sorted(xs)"),
    "under another name": (SORTS, LOOP, "order = sorted\nf = lambda xs: order(xs)"),
    "on the way to a variable": ({"name": "x", "avoids": [".sort"]}, "x = 1", "xs = [2, 1]\nxs.sort()\nx = xs[0]"),
    "a whole library": ({"name": "x", "avoids": ["numpy"]}, TOTAL, "import numpy as np\nx = np.sum([1, 2])"),
    "a loop somewhere else": ({"name": "x", "uses": ["loop"]}, TOTAL, "for n in []: pass\nx = 3"),
    "wrong, and forbidden too": (SORTS, LOOP, "f = lambda xs: sorted(xs)[:1]"),
    "under its label": ({"name": "x + 1", "label": "the count"}, TOTAL, "x = 5"),
}  # fmt: skip


@pytest.mark.parametrize(("answer", "solution", "student"), **named(RIGHT))
def test_right_code_passes(answer, solution, student):
    result = judge_answer(answer, solution, student)
    assert result.status == "passed", result.message


@pytest.mark.parametrize(("answer", "solution", "student"), **named(WRONG))
def test_wrong_code_is_told_why(answer, solution, student, snapshot):
    result = judge_answer(answer, solution, student)
    assert result.score == 0 and result.message == snapshot


def test_the_key_holds_none_of_the_solutions_words():
    key = key_for(course_of({"answers": [ON_LISTS]}), [MEDIAN])
    assert "StatisticsError" in key.model_dump_json() and "empty data" not in key.model_dump_json()


RUBRIC = [{"say": "Labels", "points": 1}, {"say": "Bins", "points": 2}, {"say": "Late", "points": -1}]
POINTS = {
    "the rest is shared": ({"points": 5, "answers": [{"name": "a", "points": 3}, "b", "c"]}, [3, 1, 1], 5),
    "without a total, the rest share one": ({"answers": [{"name": "a", "points": 3}, "b", "c"]}, [3, 0.5, 0.5], 4),
    "a rubric's items add up": ({"answers": [{"name": "a", "review": RUBRIC}]}, [3], 3),
    "a hidden answer takes its own along": ({"points": 5, "answers": [{"name": "a", "points": 3, "hidden": True}, "b"]}, [3, 2], 2),
}  # fmt: skip


@pytest.mark.parametrize(("keys", "points", "visible"), **named(POINTS))
def test_points(keys, points, visible):
    [exercise] = course_of(keys).catalogue.exercises
    assert [exercise.points_of(answer) for answer in exercise.answers] == points
    assert (exercise.max_score, exercise.visible().max_score) == (sum(points), visible)


@pytest.mark.parametrize(("student", "score"), [("a, b = 1, 2", 1), ("a, b = 1, 3", 0), ("a = 1", 0)])
def test_all_or_nothing(student, score):
    results = judge_against(["a, b = 1, 2"], [student], course_of({"all_or_nothing": True, "answers": ["a", "b"]}))
    assert sum(result.score for result in results.values()) == score


def test_a_lambda_may_be_recursive():
    recursive = "f = lambda n: 1 if n < 2 else n * f(n - 1)"
    assert judge_answer({"name": "f(4)", "uses": ["recursion"]}, recursive, recursive).status == "passed"
    assert judge_answer({"name": "f(4)", "uses": ["recursion"]}, recursive, "f = lambda n: 24").status == "wrong"
