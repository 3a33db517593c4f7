import ast
import random

import numpy as np
import pandas as pd
import pytest

from checker.kernel.steps import fingerprints
from checker.kernel.steps.models import ModelFollower
from checker.kernel.steps.tracing import Tracer

CODE = """
import sklearn, pandas as pd
calls = []
def noted(value):
    calls.append(value)
    return value
class Base:
    def score(self, *args, by=1, **more):
        return sum(args) * by + len(more)
class Model(Base):
    def score(self, n):
        return super().score(*(k for k in range(n)), by=noted(2), **{"z": 0})
limit = 2
table = pd.DataFrame({"a": [1, 2, 3]})
table.loc[table.a > limit, "b"] = 5
counts = {"k": 0}
counts[noted("k")] += noted(1)
match counts:
    case {"k": 1}: first, *rest = [n for n in (3, 4, 5) if (last := n)]
x = [Model().score(4), len(table.query("a > @limit")), table.b.sum(), counts, rest[::-1], last, f"{limit + 1:>{3}}"]
x += [noted(1) < noted(0) < noted(9), calls]
"""


def run(code, follower):
    tree, namespace = ast.parse(code), {}
    exec(compile(ast.fix_missing_locations(follower.visit(tree)) if follower else tree, "<cell>", "exec"), namespace)
    return namespace


@pytest.mark.parametrize("follower", [ModelFollower, Tracer])
def test_code_that_is_followed_does_just_what_it_did(follower):
    assert run(CODE, follower())["x"] == run(CODE, None)["x"]


def whole(thing):
    tracer = Tracer()
    return tracer.finish("", {"x": thing})[0]["results"][0]["whole"]


def test_a_fingerprint_goes_by_content_alone():
    chance = random.Random(1)
    for _ in range(30):
        numbers = [chance.randrange(-99, 99) / chance.choice([1, 7]) for _ in range(chance.randint(2, 30))]
        alike = [tuple(numbers), np.array(numbers) * 3 / 3, pd.Series(numbers, index=numbers), np.c_[numbers]]
        assert {whole(each) for each in alike} == {whole(numbers)}
        assert whole([numbers[0] + 0.001, *numbers[1:]]) != whole(numbers)
    assert whole(pd.DataFrame({"a": [1, 2], "b": [True, False]})) == whole(np.array([[1.0, 1.0], [2.0, 0.0]]))


def test_a_long_loop_is_followed_only_at_first_and_too_much_data_not_at_all(monkeypatch):
    tracer = Tracer()
    run("for n in range(10_000): x = abs(n)", tracer)
    assert 1 < len(tracer.finish("", {})) < 20
    monkeypatch.setattr(fingerprints, "MAX_CELLS", 100)
    tracer = Tracer()
    assert run("x = sum(list(range(200)))", tracer)["x"] == 19900
    assert tracer.finish("", {}) == []
