"""Judging, without any kernel."""

import datetime
import decimal
import fractions
from collections import Counter, OrderedDict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from checker.catalogue.shape import Exercise
from checker.feedback.words import message
from checker.judge.causes import Run
from checker.judge.verdicts import judge
from checker.records.key import Expected, Mistaken
from checker.records.notebook import Notebook
from checker.records.run import Observation, Reading
from checker.values.capture import capture
from checker.values.show import as_python

TABLE = pd.DataFrame({"team": ["a", "b", "c"], "n": [3, 1, 2], "rate": [0.25, np.nan, 0.75]})
BY_TEAM = TABLE.set_index("team")
MATRIX = [[933, 63], [130, 53]]


def verdicts(got, want, mistakes=(), **options):
    exercise = Exercise.model_validate({"id": "1", "notebook": "a.ipynb", "answers": list(want), **options})
    key = {name: Expected(value=capture(value), mistakes=mistakes) for name, value in want.items()}
    observed = Observation(readings={name: Reading(value=capture(value)) for name, value in got.items()})
    travelled = Observation.model_validate_json(observed.model_dump_json(exclude_defaults=True))
    return judge(exercise, key, Run(Notebook(name="a", cells=()), travelled))


def verdict(got, want, **options):
    return verdicts({"x": got}, {"x": want}, **options)["x"]


class Agreeable(float):
    def __eq__(self, other):
        return True

    def __float__(self):
        raise RuntimeError


class Treacherous:
    def __eq__(self, other):
        return True

    def __getattribute__(self, name):
        raise SystemExit

    __repr__ = __iter__ = __len__ = __getattribute__


def circular():
    loop = []
    loop.append(loop)
    return loop


RIGHT = [
    *((number, 3, {}) for number in (3.0, np.int8(3), np.float16(3), np.array(3), decimal.Decimal(3), 3 + 0j)),
    (fractions.Fraction(2, 3), 2 / 3, {}),
    (np.longdouble(0.5), 0.5, {}),
    (pd.array([3], dtype="Int64")[0], 3, {}),
    (0.1 + 0.2, 0.3, {}),
    (0.1 + 0.2 - 0.3, 0, {}),
    *((np.float32(size), size, {}) for size in (0.457, 1.23e-20, 1.23e20, 1234567.89, 123456789)),
    ({"a": [0.1 + 0.2, {"b": np.float32(0.1)}]}, {"a": [0.3, {"b": 0.1}]}, {}),
    (float("inf"), float("inf"), {}),
    (10**400, 10**400, {}),
    *((empty, empty, {}) for empty in (0, False, "", [], {}, set(), None, pd.DataFrame())),
    *((missing, None, {}) for missing in (np.nan, pd.NA, pd.NaT, np.datetime64("NaT"))),
    (np.True_, True, {}),
    (np.array([True, False]), [1, 0], {}),
    *((items, [1, 2], {}) for items in ((1, 2), np.array([1.0, 2.0]), pd.Series([1, 2], [7, 9]), range(1, 3))),
    (pd.Index(["a", "b"]), {"a": 1, "b": 2}.keys(), {}),
    (OrderedDict(b=2, a=1), Counter("abb"), {}),
    ({"a": 3, "c": 2, "b": 1}, BY_TEAM["n"], {}),
    ({0.1 + 0.2, "a", (1, 2)}, {(1, 2), "a", 0.3}, {}),
    (np.array(MATRIX), MATRIX, {}),
    (TABLE[["rate", "n", "team"]], TABLE, {}),
    (TABLE.convert_dtypes().astype({"team": "category"}), TABLE, {}),
    (TABLE.sort_values("n").reset_index(drop=True), TABLE.sort_values("n"), {}),
    (TABLE, BY_TEAM, {}),
    (TABLE.set_index(["team", "n"]), TABLE, {}),
    (TABLE[::-1], TABLE, {"any_order": True}),
    (BY_TEAM[::-1], BY_TEAM, {"any_order": True}),
    ([[1.0, 9], [1.1, 5]], [[1.0, 5], [1.1, 9]], {"any_order": True, "tolerance": 0.2}),
    (np.datetime64("2026-05-01T00:00:00.000000000"), datetime.date(2026, 5, 1), {}),
    (pd.Series(pd.to_datetime(["2026-05-01 07:00"])), [datetime.datetime(2026, 5, 1, 7)], {}),
    (pd.Timestamp("2026-01-02 13:00+01:00"), pd.Timestamp("2026-01-02 12:00", tz="UTC"), {}),
    (datetime.date(2026, 1, 2), "2026-01-02", {}),
    (pd.Interval(0, 3), pd.Interval(0.0, 3.0), {}),
    (pd.Timedelta("1h"), datetime.timedelta(hours=1), {}),
    (0.589, 0.59, {"tolerance": 0.001}),
    ({"a": [101]}, {"a": [100]}, {"tolerance": {"relative": 0.01}}),
    (0.457, 53 / 116, {"decimals": 3}),
    (np.float32(0.457), 53 / 116, {"decimals": 3}),
    (0.063, 0.0625, {"decimals": 3}),
    (" PRECISION ", "precision", {"choices": ["precision", "recall"]}),
    (["B", "a"], ["a", "b"], {"choices": ["a", "b", "c"], "any_order": True}),
    (2.0, "2", {"choices": ["1", "2"]}),
    (0.8, None, {"at_least": 0.8, "at_most": 0.9}),
]

WRONG = [
    (45.7, 0.457, {}, "percent", "x is 45.7. That is a percentage"),
    (100 * 53 / 116, 0.457, {"decimals": 3}, "percent", "percentage"),
    ({"recall": 29.0}, {"recall": 0.29}, {}, "percent", "x['recall'] is 29"),
    (0.457, 45.7, {}, "share", "give a percentage"),
    (0.543, 0.457, {}, "complement", "one minus"),
    ([0, 1, 1], [1, 0, 0], {}, "inverted", "opposite"),
    (-12, 12, {}, "sign", "sign"),
    (53 / 116, 0.457, {"decimals": 3}, "not_rounded", "only lacks its rounding"),
    (500.0004, 500, {"decimals": 3}, "not_rounded", "3 decimals"),
    (53 / 116, 0.457, {}, "unrounded", "not rounded"),
    (0.46, 0.457, {"decimals": 3}, "rounded_too_far", "too far"),
    (0.67, 2 / 3, {}, "rounded_too_far", "too far"),
    ("0.457", 0.457, {}, "number_as_text", "is text"),
    ("PARIS", "Paris", {}, "spelling", "letter case"),
    (TABLE["n"].mean, 2.0, {}, "not_called", "not called"),
    (None, 2.0, {}, "is_none", "prints instead of returning"),
    (np.nan, 0, {}, "missing_value", "NaN"),
    (0, None, {}, "value", "x is 0"),
    (1000001, 1000000, {}, "value", "1000001"),
    (1000001.0, 1000000, {}, "value", "1000001"),
    (1234567.81, 1234567.89, {}, "value", "not right"),
    (1234567.0, 1234567.89, {}, "value", "not right"),
    (52340.0, 52340.03, {}, "rounded_too_far", "too far"),
    (1700001024.0, 1700000000, {}, "value", "not right"),
    (pd.Series({1999: 2, 5: 1}), pd.Series([7, 7, 8]).value_counts(), {}, "extra_row", "row 1999, which does not"),
    (TABLE[["team", "n"]], BY_TEAM["n"], {}, "kind", "a Series with labels"),
    (2e-20, 1e-20, {}, "value", "2e-20"),
    (0, 1e-20, {}, "value", "x is 0"),
    (10**400, 1.5, {}, "value", "..."),
    (True, 1, {}, "kind", "True or False"),
    ([0.457], 0.457, {}, "wrapped", "one item"),
    (1, [1, 1], {}, "kind", "asks for a list"),
    (np.ones((2, 1)), np.ones(2), {}, "shape", "wrong shape"),
    ([933, 63, 130, 53], MATRIX, {}, "shape", "rows and columns"),
    (np.array(MATRIX).T, MATRIX, {}, "transposed", "transposed"),
    (np.arange(6).reshape(2, 3).T, np.arange(6).reshape(2, 3), {}, "transposed", "transposed"),
    (BY_TEAM.T, BY_TEAM, {}, "transposed", "transposed"),
    (TABLE[::-1], TABLE, {}, "order", "another order"),
    (BY_TEAM["n"][::-1], BY_TEAM["n"], {}, "order", "another order"),
    ({"f1": 1}, {"F1": 1}, {}, "missing_key", "x has no key 'F1'. It has 'f1'."),
    ({"a": 1, "b": 2}, {"a": 1}, {}, "extra_key", "'b'"),
    (TABLE.drop(columns="n"), TABLE, {}, "missing_column", "'n'"),
    (TABLE.assign(more=1), TABLE, {}, "extra_column", "'more'"),
    (TABLE[:2], TABLE, {}, "missing_rows", "2 rows"),
    (BY_TEAM, BY_TEAM[:2], {}, "extra_row", "'c'"),
    ([3, 1, 2], BY_TEAM["n"], {}, "kind", "labels"),
    (TABLE.assign(n=[3, 8, 9]), TABLE, {}, "value", "x['n'].iloc[1] is 8"),
    (BY_TEAM.assign(n=[3, 1, 9]), BY_TEAM, {}, "value", "x['n'].loc['c'] is 9"),
    ([*range(5000), 7], range(5001), {}, "value", "x[5000] is 7"),
    ([1, 1, 2], [1, 2, 2], {"any_order": True}, "stray", "too often"),
    ({1, 5}, {1, 2}, {}, "stray", "5"),
    (Agreeable(5), 0.457, {}, "value", "x is 5"),
    pytest.param([Treacherous()], [0.457], {}, "kind", "Treacherous", id="treacherous"),
    ((n for n in [1]), [1], {}, "kind", "generator"),
    (circular(), [1], {}, "too_large", "contains itself"),
    (range(10**30), [1], {}, "too_large", "1,000,000"),
    (np.broadcast_to(0, (10**6, 10**6)), [1], {}, "too_large", "limit"),
    ("recall", "precision", {"choices": ["precision", "recall"]}, "choice", "not the right choice"),
    ("<", ">", {"choices": ["<", ">"]}, "choice", "not the right choice"),
    ("f1", "precision", {"choices": ["precision", "recall"]}, "not_a_choice", "not one of"),
    (0.79, None, {"at_least": 0.8}, "too_low", "lower"),
    (3, None, {"at_most": 2}, "too_high", "higher"),
    (np.nan, None, {"at_least": 0.8}, "kind", "missing"),
]


@pytest.mark.parametrize(("got", "want", "options"), RIGHT, ids=range(len(RIGHT)))
def test_right_answers_pass(got, want, options):
    assert verdict(got, want, **options).status == "passed"


@pytest.mark.parametrize(("got", "want", "options", "code", "words"), WRONG, ids=range(len(WRONG)))
def test_wrong_answers_are_named_and_keep_the_secret(got, want, options, code, words):
    outcome = verdict(got, want, **options)
    assert (outcome.status, outcome.credit, outcome.finding.code) == ("wrong", 0, code)
    assert words in message("x", outcome)
    if code != "share":
        assert not any(secret in message("x", outcome) for secret in ("0.457", "933", "Paris", "precision"))


@pytest.mark.parametrize("placeholder", [..., [..., 1], "...", "YOUR ANSWER HERE", NotImplemented])
def test_a_placeholder_is_not_an_attempt(placeholder):
    assert verdict(placeholder, 3).status == verdict(placeholder, None).status == "not_attempted"


def test_exchanged_answers_share_one_message():
    outcome = verdicts({"p": 0.29, "r": 0.457}, {"p": 0.457, "r": 0.29})
    assert {message(name, own) for name, own in outcome.items()} == {"Not yet: p and r are the wrong way round."}


@pytest.mark.parametrize("got", [0.543, 0.54321])
def test_the_authors_mistake_comes_first_rounded_or_not(got):
    outcome = verdict(got, 0.457, decimals=3, mistakes=(Mistaken(value=0.54321, say="Mine.", credit=0.5),))
    assert message("x", outcome).endswith("Mine.")
    assert outcome.credit == 0.5


def test_a_mistake_that_is_another_answer_is_not_shown():
    outcome = verdicts({"p": 0.29, "r": 5}, {"p": 0.457, "r": 0.29}, (Mistaken(value=0.29, say="That is r."),))
    assert message("p", outcome["p"]) == "Not yet: p is not right. That is r."


@pytest.mark.parametrize(("text", "status"), [("false alarms", "needs_review"), ("", "not_attempted"), (3, "wrong")])
def test_text_for_review_is_never_scored(text, status):
    outcome = verdict(text, None, answers=[{"name": "x", "review": "false alarms"}])
    assert (outcome.status, outcome.credit) == (status, 0)


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=4),
    max_leaves=12,
)


@given(values, st.booleans())
def test_every_value_equals_itself_and_its_stub(value, any_order):
    assert verdict(value, value, any_order=any_order).status == "passed"
    assert verdict(eval(as_python(capture(value))), value).status == "passed"


@given(values, values, st.sampled_from([{}, {"decimals": 2}, {"any_order": True}, {"tolerance": 0.1}]))
def test_any_two_values_get_a_verdict_in_words(got, want, options):
    outcome = verdict(got, want, **options)
    assert outcome.status != "fault"
    assert message("x", outcome).startswith(("Check passed", "Not yet"))


@given(st.floats(1e-30, 1e30))
def test_noise_passes_and_an_error_fails_at_any_size(number):
    assert verdict(np.float32(number), number).status == verdict(number * (1 + 1e-15), number).status == "passed"
    assert verdict(number * 1.0001, number).status == "wrong"


@given(st.lists(st.lists(scalars, max_size=3), max_size=8), st.randoms(use_true_random=False))
def test_any_order_takes_every_shuffle(items, random):
    assert verdict(random.sample(items, len(items)), items, any_order=True).status == "passed"
