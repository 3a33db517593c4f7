"""What is said about a value that is there and is wrong. The words are in __snapshots__/."""

import datetime

import numpy as np
import pandas as pd
import pytest
from helpers import named
from without_kernel import judge_value, judge_values

from checker.catalogue.answers.kinds import KINDS
from checker.grade.sentences import DIAGNOSES, ROWS

TABLE = pd.DataFrame({"team": ["a", "b", "c"], "n": [3, 1, 2], "rate": [0.25, np.nan, 0.75]})
BY_TEAM = TABLE.set_index("team")
MATRIX = [[933, 63], [130, 53]]
METRICS = {"choices": ["precision", "recall"]}
ANY_ORDER = {"any_order": True}
THREE = {"decimals": 3}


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


# Each case is the student's value, the right one, the answer's keys, and the diagnosis.
CASES = {
    "a percentage": (45.7, 0.457, {}, "percent"),
    "a percentage, not rounded": (100 * 53 / 116, 0.457, THREE, "percent"),
    "a percentage of two digits": (46, 0.457, {}, "percent"),
    "a percentage of one digit is chance": (50, 0.457, {}, "value"),
    "a percentage within the tolerance": (45.1, 0.457, {"tolerance": 0.01}, "percent"),
    "a negative percentage": (-45.7, -0.457, {}, "percent"),
    "100 percent": (100, 1.0, {}, "percent"),
    "a count is no share": (100, 1, {}, "value"),
    "a number above 1 is no share": (150, 1.5, {}, "value"),
    "a percentage in a dict": ({"recall": 29.0}, {"recall": 0.29}, {}, "percent"),
    "a share": (0.291, 29.1, {}, "share"),
    "a share for a small percentage": (0.015, 1.5, {}, "share"),
    "a share for less than one percent": (0.005, 0.5, {}, "value"),
    "a hundredth of a large number": (1.5, 150, {}, "value"),
    "one minus": (0.543, 0.457, {}, "complement"),
    "one minus, rounded": (0.54, 0.457, {}, "complement"),
    "one minus a number above 1": (-0.5, 1.5, {}, "value"),
    "one minus zero": (1, 0, {}, "value"),
    "one minus one": (0, 1, {}, "value"),
    "inverted flags": ([0, 1, 1], [1, 0, 0], {}, "inverted"),
    "two inverted flags": ([False, False], [True, True], {}, "inverted"),
    "one inverted flag": ([False], [True], {}, "value"),
    "flags that partly agree": ([0, 1, 1], [1, 1, 1], {}, "value"),
    "the wrong sign": (-12, 12, {}, "sign"),
    "the wrong sign, rounded": (12.3, -12.345, {}, "sign"),
    "not rounded": (53 / 116, 0.457, THREE, "not_rounded"),
    "a large number not rounded": (500.0004, 500, THREE, "not_rounded"),
    "not rounded to one decimal": (0.26, 0.3, {"decimals": 1}, "not_rounded"),
    "not rounded, in a list": ([0.26, 0.14], [0.3, 0.1], {"decimals": 1}, "not_rounded"),
    "not rounded and not right": (0.4581, 0.457, THREE, "value"),
    "the reference is rounded": (53 / 116, 0.457, {}, "unrounded"),
    "the reference has two decimals": (0.2904, 0.29, {}, "unrounded"),
    "the reference has one decimal": (0.30412, 0.3, {}, "value"),
    "only one decimal more": (0.291, 0.29, {}, "value"),
    "off in the sixth digit": (0.353577, 0.353576, {}, "value"),
    "off in the third digit": (0.3546, 0.353576, {}, "value"),
    "a small percentage that lacks its rounding": (4.6897, 4.7, {}, "value"),
    "a share that lacks its rounding too": (53 / 116, 45.7, {"decimals": 1}, "share"),
    "a percentage as text that lacks its rounding": ("45.6897%", "45.7%", {}, "other_decimals"),
    "that a whole number is close would give it away": (12.004, 12, {}, "value"),
    "one is no rounded share": (1, 0.9, {}, "value"),
    "zero is no rounded share": (0, 1e-20, {}, "value"),
    "one more than a million": (1000001, 1000000, {}, "value"),
    "cents of a million": (1234567.81, 1234567.89, {}, "value"),
    "a million cut off": (1234567.0, 1234567.89, {}, "value"),
    "a float32 that is too far off": (1700001024.0, 1700000000, {}, "value"),
    "a tiny number": (2e-20, 1e-20, {}, "value"),
    "a huge number": (10**400, 1.5, {}, "value"),
    "a huge right number": (1.5, 10**400, {}, "value"),
    "infinity": (float("inf"), 1.5, {}, "value"),
    "the other truth value": (True, False, {}, "value"),
    "a truth value for a count": (True, 1, {}, "kind"),
    "a count for a truth value": (1, True, {}, "kind"),
    "a number as text": ("0.457", 0.457, {}, "number_as_text"),
    "a formatted number": (" -1,234.5% ", 0.457, {}, "number_as_text"),
    "words for a number": ("half", 0.457, {}, "kind"),
    "a number for text": (3, "Paris", {}, "kind"),
    "digits for a truth value": ("1", True, {}, "kind"),
    "letter case": ("PARIS ", "Paris", {}, "spelling"),
    "other text": ("Lyon", "Paris", {}, "value"),
    "long text": ("Lyon" * 30, "Paris", {}, "value"),
    "another date": (datetime.date(2026, 1, 3), datetime.date(2026, 2, 1), {}, "value"),
    "day and month": ([datetime.date(2026, 1, 2), datetime.date(2026, 3, 20)], [datetime.date(2026, 2, 1), datetime.date(2026, 3, 20)], {}, "day_and_month"),
    "day and month in only one date": ([datetime.date(2026, 1, 2), datetime.date(2026, 3, 4)], [datetime.date(2026, 2, 1), datetime.date(2026, 3, 4)], {}, "value"),
    "one sign among several": ([-1, -1, 0, 1], [1, -1, 0, 1], {}, "value"),
    "every sign": ([-3, 0, 2], [3, 0, -2], {}, "sign"),
    "one item that is 100 times too large": ([25.0, 0.4], [0.25, 0.4], {}, "value"),
    "every item in percent": ([25.0, 40.0], [0.25, 0.4], {}, "percent"),
    "one column in percent": (pd.DataFrame({"n": [1, 2], "s": [25.0, 40.0]}), pd.DataFrame({"n": [1, 2], "s": [0.25, 0.4]}), {}, "percent"),
    "the same items in more dimensions": (np.arange(12).reshape(2, 3, 2), np.arange(12).reshape(6, 2), {}, "shape"),
    "other items in more dimensions": (np.ones((2, 3, 2)), np.arange(12).reshape(6, 2), {}, "shape"),
    "too few rows of the right width": (np.ones((2, 2)), np.arange(12).reshape(6, 2), {}, "missing_rows"),
    "positions for a mask": ([0, 2], [True, False, True], {}, "form"),
    "other positions for a mask": ([0, 1], [True, False, True], {}, "missing_items"),
    "a mask for positions": ([True, False, True], [0, 2], {}, "form"),
    "repeats": ([4, 4, 7, 4], [4, 7], {}, "repeated"),
    "an extra item that is no repeat": ([4, 4, 8], [4, 7], {}, "extra_items"),
    "NaN for zero": ([float("nan"), 3], [0, 3], {}, "missing_value"),
    "one less than cut off": (0.665, 2 / 3, {}, "value"),
    "still squared": (2.0, 2**0.5, {}, "squared"),
    "a square by chance": (16, 4, {}, "value"),
    "a root too many": (3**0.5, 3.0, {}, "rooted"),
    "a no-break space": ("New\u00a0York", "New York", {}, "odd_characters"),
    "a decomposed letter": ("Espan\u0303a", "Espa\u00f1a", {}, "odd_characters"),
    "a stray record": ([{"a": 1, "b": 2}, {"a": 3, "b": 9}], [{"a": 3, "b": 4}, {"a": 1, "b": 2}], {"any_order": True}, "value"),
    "a stray record like no other": ([{"a": 8, "b": 9}], [{"a": 3, "b": 4}], {"any_order": True}, "stray"),
    "another duration": (datetime.timedelta(1), datetime.timedelta(2), {}, "value"),
    "a duration for a date": (datetime.timedelta(1), datetime.date(2026, 2, 1), {}, "kind"),
    "a method not called": (TABLE["n"].mean, 2.0, {}, "not_called"),
    "None": (None, 2.0, {}, "is_none"),
    "None for a list": (None, [1], {}, "is_none"),
    "NaN": (np.nan, 0, {}, "missing_value"),
    "None in a list": ([None], [1], {}, "missing_value"),
    "zero for a missing value": (0, None, {}, "value"),
    "a list for a missing value": ([1, 2], None, {}, "kind"),
    "NaN for a list": (np.nan, [1], {}, "kind"),
    "a list of one": ([0.457], 0.457, {}, "wrapped"),
    "a Series of one": (pd.Series([0.457]), 0.457, {}, "wrapped"),
    "a list of one for a dict": ([1], {"a": 1}, {}, "kind"),
    "a tuple for a number": ((1, 2), 0.457, {}, "kind"),
    "a matrix for a number": (np.eye(2), 0.457, {}, "kind"),
    "a number for a list": (1, [1, 1], {}, "kind"),
    "a set for an array": ({1, 2}, np.array([1, 2]), {}, "kind"),
    "a list for a Series with labels": ([3, 1, 2], BY_TEAM["n"], {}, "kind"),
    "a number for a Series": (3, TABLE["n"], {}, "kind"),
    "a table for a Series": (TABLE[["team", "n"]], BY_TEAM["n"], {}, "kind"),
    "a column for a flat array": (np.ones((2, 1)), np.ones(2), {}, "shape"),
    "a flat matrix": ([933, 63, 130, 53], MATRIX, {}, "shape"),
    "no rows at all": ([], MATRIX, {}, "missing_rows"),
    "rows for an empty list": (MATRIX, [], {}, "extra_items"),
    "a transposed square": (np.array(MATRIX).T, MATRIX, {}, "transposed"),
    "a transposed rectangle": (np.arange(6).reshape(2, 3).T, np.arange(6).reshape(2, 3), {}, "transposed"),
    "a transposed table": (BY_TEAM.T, BY_TEAM, {}, "transposed"),
    "ragged rows": ([[933, 130], [63]], MATRIX, {}, "value"),
    "items in another order": ([2, 1], [1, 2], {}, "order"),
    "rows in another order": (TABLE[::-1], TABLE, {}, "order"),
    "labels in another order": (BY_TEAM["n"][::-1], BY_TEAM["n"], {}, "order"),
    "labels in another order, inside a list": ([BY_TEAM["n"][::-1]], [BY_TEAM["n"]], {}, "order"),
    "too few items": ([1], [1, 2], {}, "missing_items"),
    "too many items": ([1, 2, 3], [1, 2], {}, "extra_items"),
    "too many items in a set": ({1, 2, 3}, {1, 2}, {}, "extra_items"),
    "too few rows": (TABLE[:2], TABLE, {}, "missing_rows"),
    "too many rows": (TABLE, TABLE[:2], {}, "extra_rows"),
    "too few labelled rows": (BY_TEAM[:2], BY_TEAM, {}, "missing_rows"),
    "a row too many": (BY_TEAM, BY_TEAM[:2], {}, "extra_row"),
    "a row for another": (pd.Series({1999: 2, 5: 1}), pd.Series([7, 7, 8]).value_counts(), {}, "extra_row"),
    "a key in another case": ({"f1": 1}, {"F1": 1}, {}, "missing_key"),
    "a key like none of theirs": ({"precision": 1}, {"zz": 1}, {}, "missing_key"),
    "a tuple as the missing key": ({}, {(1, "a"): 1}, {}, "missing_key"),
    "a key too many": ({"a": 1, "b": 2}, {"a": 1}, {}, "extra_key"),
    "a column too few": (TABLE.drop(columns="n"), TABLE, {}, "missing_column"),
    "a misspelt column": (TABLE.rename(columns={"rate": "rates"}), TABLE, {}, "missing_column"),
    "a column too many": (TABLE.assign(more=1), TABLE, {}, "extra_column"),
    "a cell of a table": (TABLE.assign(n=[3, 8, 9])[["n", "rate", "team"]], TABLE, {}, "value"),
    "a cell of a labelled table": (BY_TEAM.assign(n=[3, 1, 9]), BY_TEAM, {}, "value"),
    "inside a cell of a table": (pd.DataFrame({"a": [[1, 5]]}), pd.DataFrame({"a": [[1, 2]]}), {}, "value"),
    "deep in a structure": ({"a": [1, {"b": 7}]}, {"a": [1, {"b": 3}]}, {}, "value"),
    "far down a list": ([*range(5000), 7], range(5001), {}, "value"),
    "an item too often": ([1, 1, 2], [1, 2, 2], ANY_ORDER, "stray"),
    "a stray item of a set": ({1, 5}, {1, 2}, {}, "stray"),
    "a stray row": (TABLE.assign(n=[3, 1, 9]), TABLE, ANY_ORDER, "value"),
    "a stray row of a matrix": ([[1, 2], [6, 5]], [[3, 4], [1, 2]], ANY_ORDER, "stray"),
    "a stray row under a repeated label": (pd.Series([1, 5], [*"aa"]), pd.Series([1, 2], [*"aa"]), ANY_ORDER, "stray"),
    "a number that equals everything": (Agreeable(5), 0.457, {}, "value"),
    "an object whose methods all raise": ([Treacherous()], [0.457], {}, "kind"),
    "an iterator": (iter([1]), [1], {}, "kind"),
    "a list that holds itself": (circular(), [1], {}, "too_large"),
    "an endless range": (range(10**30), [1], {}, "too_large"),
    "a huge array": (np.broadcast_to(0, (10**6, 10**6)), [1], {}, "too_large"),
    "the other choice": ("recall", "precision", METRICS, "choice"),
    "a symbol as a choice": ("<", ">", {"choices": ["<", ">"]}, "choice"),
    "none of the choices": ("f1", "precision", METRICS, "not_a_choice"),
    "none of the choices, in a list": (["f1"], ["precision"], METRICS, "value"),
    "below the bound": (0.79, None, {"at_least": 0.8}, "too_low"),
    "above the bound": (3, None, {"at_most": 2}, "too_high"),
    "within the bound, but not rounded": (0.851234, None, {"at_least": 0.8, "decimals": 2}, "not_rounded"),
    "within the bound once rounded": (0.7961, None, {"at_least": 0.8, "decimals": 2}, "not_rounded"),
    "below the bound, and not rounded": (0.7512, None, {"at_least": 0.8, "decimals": 2}, "too_low"),
    "NaN against a bound": (np.nan, None, {"at_least": 0.8}, "kind"),
    "a number for review": (3, None, {"answers": [{"name": "x", "review": "Why."}]}, "kind"),
}  # fmt: skip


@pytest.mark.parametrize(("given", "right", "keys", "diagnosis"), **named(CASES))
def test_a_wrong_value_is_named_and_keeps_the_secret(given, right, keys, diagnosis, snapshot):
    outcome = judge_value(given, right, **keys)
    assert (outcome.status, outcome.score, outcome.diagnosis) == ("wrong", 0, diagnosis)
    assert not any(secret in outcome.message for secret in ("0.457", "933", "Paris", "is 'precision'"))
    assert outcome.message == snapshot


RIGHT = {"p": 0.457, "r": 0.29}
THAT_IS_R = {"mistakes": [(0.29, "That is r.", 0.5)]}
# Each case is the student's values, the right ones, and the exercise's keys.
SEVERAL_ANSWERS = {
    "exchanged": ({"p": 0.29, "r": 0.457}, RIGHT, {}),
    "exchanged and not rounded": ({"p": 0.28962, "r": 0.45689}, RIGHT, THREE),
    "exchanged, with the author's advice": ({"p": 0.29, "r": 0.457}, RIGHT, THAT_IS_R),
    "exchanged choices": ({"p": "recall", "r": "precision"}, {"p": "precision", "r": "recall"}, METRICS),
    "exchanged beside a third": ({"n": 1, "p": 0.29, "r": 0.457}, {"n": 7} | RIGHT, {}),
    "exchanged with only one other": ({"a": 2, "b": 1, "c": 1}, {"a": 1, "b": 2, "c": 2}, {}),
    "exchanged one way only": ({"p": 0.29, "r": 5}, RIGHT, {}),
    "exchanged the other way only": ({"p": 5, "r": 0.457}, RIGHT, {}),
    "exchanged with a hidden answer": ({"p": 0.29, "r": 0.457}, RIGHT, {"answers": ["p", {"name": "r", "hidden": True}]}),
    "no exchange with a bound": ({"p": 0.9, "r": 0.457}, RIGHT, {"answers": ["p", {"name": "r", "at_least": 0.8}]}),
    "a mistake that is another answer is not shown": ({"p": 0.29, "r": 5}, RIGHT, THAT_IS_R),
    "a mistake that is another choice is shown": ({"p": "recall", "r": "recall"}, {"p": "precision", "r": "recall"}, METRICS | {"mistakes": [("recall", "Mine.", 0)]}),
}  # fmt: skip


@pytest.mark.parametrize(("given", "right", "keys"), **named(SEVERAL_ANSWERS))
def test_answers_that_explain_each_other(given, right, keys, snapshot):
    outcomes = judge_values(given, right, **keys).values()
    assert [f"{each.status}, {each.score}, {each.diagnosis}: {each.message}" for each in outcomes] == snapshot


def test_the_table_of_findings(snapshot):
    """Results hold these codes, and the class report shows these names."""
    assert [(row.code, row.status, row.for_teachers, *row.sentences) for row in ROWS] == snapshot
    assert all(DIAGNOSES[row.code] is row for kind in KINDS for row in kind.diagnoses)
