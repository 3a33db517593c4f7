"""Notebooks whose calls change what later calls see."""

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
