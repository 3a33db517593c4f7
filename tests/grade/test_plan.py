"""A verdict never depends on which exercises are checked, or how often."""

import random

import numpy as np
import pytest
from helpers import named
from without_kernel import course_of, judge_against

from checker.catalogue.key import Key
from checker.grade.plan import plan_for_student
from checker.kernel.answering import answer_questions
from checker.student.live.undo import undoing

ACCOUNT = """
class Account:
    balance = 0
    def deposit(self, amount):
        self.balance += amount
        return self.balance
account = Account()
"""
# Each case is a notebook, and two calls that change what they see.
WITH_STATE = {
    "an object": (ACCOUNT, "account.deposit(10)", "account.deposit(5)"),
    "an object with slots": ("class A:\n    __slots__ = ('n', 'unset')\n    def up(self):\n        self.n += 1\n        return self.n\na = A()\na.n = 0", "a.up()", "a.up() + 0"),
    "a class attribute": ("class A:\n    made = 0\nclass B(A):\n    @classmethod\n    def up(cls):\n        A.made += 1\n        return A.made", "B.up()", "B.up() + 0"),
    "a property": ("n = []\nclass A:\n    @property\n    def up(self):\n        n.append(1)\n        return len(n)\na = A()", "a.up", "a.up + 0"),
    "a global": ("n = 0\ndef up():\n    global n\n    n += 1\n    return n", "up()", "up() + 0"),
    "a global inside a comprehension": ("seen = set()\ndef up():\n    return [seen.add(len(seen)) or len(seen) for _ in 'a']", "up()", "up() + []"),
    "a closure": ("def counter(n=0):\n    def up():\n        nonlocal n\n        n += 1\n        return n\n    return up\nup = counter()", "up()", "up() + 0"),
    "a default argument": ("def add(x, xs=[]):\n    xs.append(x)\n    return list(xs)", "add(1)", "add(2)"),
    "a list inside a dict": ("stacks = {'a': ([1, 2, 3],)}", "stacks['a'][0].pop()", "len([stacks['a'][0].pop()] + stacks['a'][0])"),
    "the order of a dict": ("d = dict(a=1, b=2, c=3)", "d.pop(next(iter(d.keys())))", "d.pop(next(iter(d.keys()))) + 0"),
    "a bound method": ("from collections import deque\ntake = deque([1, 2, 3]).popleft", "take()", "take() + 0"),
    "an array": ("import numpy\na = numpy.zeros(2)\ndef up():\n    a[0] += 1\n    return a[0]", "up()", "up() + 0"),
    "a table": ("import pandas\nt = pandas.DataFrame({'a': [1, 2, 3]})\ndef grow():\n    t.loc[len(t)] = 0\n    return len(t)", "grow()", "grow() + 0"),
    "a generator": ("evens = (2 * n for n in range(99))", "next(evens)", "next(evens) + 0"),
    "an iterator in a class": ("import itertools\nclass T:\n    ids = itertools.count(1)\n    def __init__(self):\n        self.id = next(T.ids)", "T().id", "T().id + 0"),
    "an iterator in an object": ("class Deck:\n    def deal(self):\n        return next(self.cards)\ndeck = Deck()\ndeck.cards = map(abs, range(99))", "deck.deal()", "deck.deal() + 0"),
    "a slot that was not set": ("class A:\n    __slots__ = ('n',)\n    def up(self):\n        self.n = getattr(self, 'n', 0) + 1\n        return self.n\na = A()", "a.up()", "a.up() + 0"),
    "a dict with its own __setitem__": ("class Tally(dict):\n    def __setitem__(self, key, n):\n        super().__setitem__(key, self.get(key, 0) + n)\nt = Tally(a=1)\ndef up():\n    t['a'] = 1\n    return t['a']", "up()", "up() + 0"),
    "an OrderedDict": ("from collections import OrderedDict\nd = OrderedDict.fromkeys('abc')\ndef turn():\n    d.move_to_end(next(iter(d)))\n    return list(d)", "turn()", "turn() + []"),
    "a queue": ("import queue\nq = queue.Queue()\nfor n in range(9): q.put(n)", "q.get_nowait()", "q.get_nowait() + 0"),
    "an array of the standard library": ("import array\na = array.array('i', range(9))", "a.pop()", "a.pop() + 0"),
    "a cache": ("import functools\ncalls = []\n@functools.cache\ndef f(n):\n    calls.append(n)\n    return len(calls)", "f(len(calls))", "f(len(calls)) + 0"),
    "Python's seeded generator": ("import random\nrandom.seed(1)\ndef draw():\n    return random.random()", "draw()", "draw() + 0"),
    "a generator of Python's": ("import random\nrng = random.Random(1)", "rng.random()", "rng.random() + 0"),
    "NumPy's seeded generator": ("import numpy\nnumpy.random.seed(1)\ndef draw():\n    return numpy.random.rand()", "draw()", "draw() + 0"),
    "a generator of NumPy's": ("import numpy\nrng = numpy.random.default_rng(1)\ndef draw(rng):\n    return rng.random()", "draw(rng)", "draw(rng) + 0"),
    "a RandomState": ("import numpy\nrng = numpy.random.RandomState(1)", "rng.rand()", "rng.rand() + 0"),
}  # fmt: skip


@pytest.fixture(autouse=True)
def _keep_random_state():
    states = random.getstate(), np.random.get_state()
    yield
    random.setstate(states[0])
    np.random.set_state(states[1])


@pytest.mark.parametrize(("code", "first", "second"), **named(WITH_STATE))
def test_the_solution_passes_each_exercise_alone(code, first, second):
    course = course_of({"answers": [first]}, {"answers": [second]})
    for ids in (["1"], ["2"], ["2", "1"], []):
        assert {answer.status for answer in judge_against([code], [code], course, ids).values()} == {"passed"}


@pytest.mark.parametrize(("code", "first", "second"), **named(WITH_STATE))
def test_a_live_check_leaves_everything_as_it_was(code, first, second):
    course = course_of({"answers": [first]}, {"answers": [second]})
    questions = plan_for_student(course, course.exercises(), Key(answers={}))
    namespace = {"__name__": "__main__"}
    exec(code, namespace)
    checks = []
    for _ in range(2):
        with undoing(namespace, questions, [code]):
            checks.append(answer_questions(namespace, questions))
    for_real, again = answer_questions(namespace, questions), answer_questions(namespace, questions)
    assert checks == [for_real, for_real]
    assert again != for_real and not any("failure" in reading for reading in for_real.values())


def test_a_live_check_keeps_the_students_own_iterators():
    code = "def total(n=0):\n    while True:\n        n += yield n\ng, items = total(), iter([1])\nnext(g)\nadd = lambda n: g.send(n)"
    course, namespace = course_of({"answers": ["add(5)", "type(items).__name__"]}), {"__name__": "__main__"}
    questions = plan_for_student(course, course.exercises(), Key(answers={}))
    exec(code, namespace)
    before = namespace["g"], namespace["items"]
    with undoing(namespace, questions, [code]):
        assert [reading["value"] for reading in answer_questions(namespace, questions).values()] == [5, "list_iterator"]
    assert (namespace["g"], namespace["items"]) == before


def test_a_written_out_value_sees_the_same_calls_in_the_key():
    course = course_of(
        {"answers": [{"name": "account.deposit(10)", "expect": 10}]}, {"answers": ["account.deposit(5)"]}
    )
    assert {answer.status for answer in judge_against([ACCOUNT], [ACCOUNT], course).values()} == {"passed"}


def test_only_what_is_needed_is_asked_and_hidden_answers_come_last():
    hidden = {"name": "f(9)", "hidden": True}
    course = course_of({"answers": ["a", hidden, "f(1)"]}, {"answers": ["f(2)", "b", "f(1)"]}, {"answers": ["f(3)"]})

    def asked(ids, hidden=False):
        return [question.code for question in plan_for_student(course, course.exercises(ids, hidden), Key(answers={}))]

    assert asked(["1"]) == ["a", "f(1)"]
    assert asked(["2"]) == ["b", "f(1)", "f(2)"]
    assert asked(["1"], hidden=True) == ["a", "f(1)", "f(2)", "f(3)", "f(9)"]


CALLS = ["clean(xs)", "clean(v=xs)", "clean(*[xs])", "clean(**{'v': xs})", "clean(rows[0])", "[clean(v=xs)][0]"]


@pytest.mark.parametrize("call", CALLS)
def test_a_function_cannot_alter_an_argument_for_later_answers(call):
    data = "xs = [1, 2]\nrows = ([1, 2],)"
    course = course_of({"answers": [call, "len(xs) + len(rows[0])"]})
    altering = "def clean(v):\n    v.pop()\n    return v"
    outcomes = judge_against([data, "def clean(v):\n    return v[:-1]"], [data, altering], course)
    assert [answer.status for answer in outcomes.values()] == ["passed", "passed"]


def test_a_method_call_inside_an_argument_does_alter_its_object():
    course = course_of({"answers": ["abs(xs.pop())", {"name": "len(xs)", "expect": 1}]})
    assert [answer.status for answer in judge_against(["xs = [1, 2]"], ["xs = [1, 2]"], course).values()] == [
        "passed"
    ] * 2


def test_an_argument_that_cannot_be_copied_is_passed_as_it_is():
    code = "xs = [(n for n in [1])]"
    assert judge_against([code], [code], course_of({"answers": ["len(xs)"]}))["len(xs)"].status == "passed"
