"""When two numbers are the same, and what a wrong one is taken for."""

import decimal
import fractions
import math

import numpy as np
import pandas as pd
import pytest
from helpers import named
from hypothesis import given
from hypothesis import strategies as st
from without_kernel import (
    judge_value,
)

from checker.judge.numbers import Options, same_number, widest_difference, wrong_number

# Each case is the right value, one that passes, a near miss, and the answer's keys.
NUMBERS = {
    "a float for a whole number": (3, 3.0, 3.0001, {}),
    "a NumPy integer": (3, np.int8(3), np.int8(4), {}),
    "a float16": (3, np.float16(3), np.float16(3.002), {}),
    "a long double": (0.5, np.longdouble(0.5), np.longdouble(0.501), {}),
    "an array without dimensions": (3, np.array(3), np.array([3]), {}),
    "a Decimal": (3, decimal.Decimal(3), decimal.Decimal("3.01"), {}),
    "a large whole Decimal": (10**30 + 1, decimal.Decimal(10**30 + 1), decimal.Decimal(10**30 + 2), {}),
    "a Fraction": (2 / 3, fractions.Fraction(2, 3), fractions.Fraction(667, 1000), {}),
    "a complex number that is real": (3, 3 + 0j, 3 + 0.001j, {}),
    "a complex number": (0.3 + 1j, 0.1 + 0.2 + 1j, 0.3 - 1j, {}),
    "a nullable integer": (3, pd.array([3], dtype="Int64")[0], pd.NA, {}),
    "a millionth below 1000": (0.3, 0.3 * (1 + 9e-7), 0.3 * (1 + 1.1e-6), {}),
    "a millionth just below 1000": (999.1, 999.1 * (1 - 9e-7), 999.1 * (1 - 1.1e-6), {}),
    "a billionth from 1000 up": (1000.1, 1000.1 * (1 + 9e-10), 1000.1 * (1 + 1.1e-9), {}),
    "a billionth at 1000 itself": (999.9999999, 999.99999999, 1000.0005, {}),
    "a float32 from 1000 up": (1234567.89, np.float32(1234567.89), np.float32(1234568.25), {}),
    "a reference in float32": (np.float32(1234.5678), 1234.5678, 1234.5682, {}),
    "a whole float32 past 2**24": (123456789, np.float32(123456789), np.float32(123456830), {}),
    "whole numbers below 2**24": (16_000_001, 16_000_001.0, 16_000_000.0, {}),
    "whole numbers that are no float32": (1e15 + 1, 1e15 + 9, 1e15 + 13, {}),
    "a tiny float32": (1.23e-20, np.float32(1.23e-20), 0, {}),
    "a huge float32": (1.23e20, np.float32(1.23e20), 1.2301e20, {}),
    "past the largest float32": (1e39, 1e39, 1.0000001e39, {}),
    "noise around zero": (0, 1e-12, 1.1e-12, {}),
    "negative noise around zero": (0, -9e-13, -1.1e-12, {}),
    "exact integers": (10**17 + 1, 10**17 + 1, 10**17 + 2, {}),
    "integers past any float": (10**400, 10**400, 10**400 + 1, {"tolerance": 2, "decimals": 1}),
    "infinity": (float("inf"), float("inf"), 1e307, {"tolerance": {"relative": 2}}),
    "noise at depth": ({"a": [0.3, {"b": 0.1}]}, {"a": [0.1 + 0.2, {"b": np.float32(0.1)}]}, {"a": [0.3, {"b": 0.1001}]}, {}),
    "a tolerance below": (0.59, 0.589, 0.58899, {"tolerance": 0.001}),
    "a tolerance above": (0.59, 0.591, 0.59101, {"tolerance": 0.001}),
    "a tolerance in float32": (0, np.float32(0.1), 0.1000002, {"tolerance": 0.1}),
    "a tolerance on a large number": (1e9 + 0.1, 1e9 + 2.2, 1e9 + 2.2001, {"tolerance": 2.1}),
    "a relative tolerance": ({"a": [-100]}, {"a": [-101]}, {"a": [-101.01]}, {"tolerance": {"relative": 0.01}}),
    "a tolerance relative to the right value": (100, 50, 151, {"tolerance": {"relative": 0.5}}),
    "the wider of two tolerances": (10, 11, 11.1, {"tolerance": {"absolute": 1, "relative": 0.05}}),
    "decimals": (53 / 116, 0.457, 0.456, {"decimals": 3}),
    "decimals, with noise": (0.3, 0.1 + 0.2, 0.3 + 1e-12, {"decimals": 3}),
    "decimals, with noise around zero": (0, 0.1 + 0.2 - 0.3, 1e-15, {"decimals": 3}),
    "decimals in float32": (53 / 116, np.float32(0.457), np.float32(0.4570002), {"decimals": 3}),
    "more decimals than a float32 holds": (98765.4321, np.float32(98765.432), 98765.43, {"decimals": 3}),
    "no decimals": (7.6, 8, 7, {"decimals": 0}),
    "an exact half, rounded up": (0.0625, 0.063, 0.064, {"decimals": 3}),
    "an exact half, rounded down": (0.0635, 0.063, 0.062, {"decimals": 3}),
    "just short of a half": (0.06249, 0.062, 0.063, {"decimals": 3}),
    "decimals and a tolerance": (0.4569, 0.458, 0.4575, {"decimals": 3, "tolerance": 0.001}),
    "a lower bound": (None, 0.8, 0.79999, {"at_least": 0.8}),
    "an upper bound": (None, 2, 2.0001, {"at_most": 2}),
    "noise at a lower bound": (None, 0.7 + 0.1, 0.91, {"at_least": 0.8, "at_most": 0.9}),
    "noise at an upper bound": (None, 0.1 + 0.2, 0.19, {"at_least": 0.2, "at_most": 0.3}),
    "a bound of zero": (None, 0, -0.001, {"at_least": 0}),
    "a bound and decimals": (None, 0.85, 0.851234, {"at_least": 0.8, "decimals": 2}),
    "a bound, decimals and infinity": (None, float("inf"), float("-inf"), {"at_least": 0.8, "decimals": 2}),
    "a bound needs a number": (None, 1, True, {"at_least": 0.5}),
}  # fmt: skip


@pytest.mark.parametrize(("right", "passes", "near_miss", "keys"), **named(NUMBERS))
def test_the_value_passes_and_its_near_miss_does_not(right, passes, near_miss, keys):
    outcomes = [judge_value(value, right, **keys) for value in (passes, near_miss)]
    assert [(outcome.status, outcome.score) for outcome in outcomes] == [("passed", 1), ("wrong", 0)]


@given(st.floats(1e-30, 1e30))
def test_noise_passes_and_an_error_fails_at_any_size(number):
    assert same_number(float(np.float32(number)), number, Options())
    assert same_number(number * (1 + 1e-15), number, Options())
    assert not same_number(number * 1.0001, number, Options())


@given(
    st.floats(-1e6, 1e6),
    st.floats(-1.5, 1.5),
    st.builds(Options, st.sampled_from([0, 1e-9, 0.3]), st.sampled_from([0, 0.01, 0.6]), st.sampled_from([None, 0, 2])),
)
def test_no_right_number_lies_beyond_the_widest_difference(right, step, options):
    allowed = max(options.absolute_tolerance, (options.relative_tolerance or 1e-6) * abs(right))
    given = right + step * allowed if options.decimals is None else round(right + step * allowed, options.decimals)
    assert not same_number(given, right, options) or abs(given - right) <= widest_difference(given, options)


@pytest.mark.parametrize(
    ("number", "options", "widest"),
    [
        (0, Options(), 1.000006e-12),
        (-1000, Options(), 0.002000004001),
        (10, Options(absolute_tolerance=1), 1.000026),
        (10, Options(relative_tolerance=0.5), 10.00008),
        (10, Options(relative_tolerance=0.5, decimals=0), 11.500092),
        (0, Options(decimals=1), 0.0500004),
        (10, Options(relative_tolerance=1), math.inf),
    ],
)
def test_the_widest_difference_is_little_more_than_what_passes(number, options, widest):
    assert widest_difference(number, options) == pytest.approx(widest, rel=1e-8, abs=0)


# Each case is the student's number, the right one, `decimals`, and the diagnosis. Most lie at the edge of a rule.
EDGES = {
    "a percentage of 1": (100.0, 1.0, None, "percent"),
    "a percentage of a little more": (100.5, 1.005, None, "value"),
    "a share of 100": (0.999, 100, None, "value"),
    "a share within the rounding of 100": (0.99999999, 100, None, "share"),
    "a share of a little more than 100": (0.99, 100.5, 0, "value"),
    "a share of 1": (0.01, 1, None, "value"),
    "1 is no share": (1, 100, None, "value"),
    "a half rounded to a neighbour": (3, 2.5, None, "value"),
    "a half rounded at a decimal": (0.3, 0.25, None, "rounded_too_far"),
    "rounded further than asked": (0.46, 0.457, 3, "rounded_too_far"),
    "rounded to a whole number": (52340.0, 52340.03, None, "rounded_too_far"),
    "a small number rounded to a whole one": (2, 1.6, None, "rounded_too_far"),
    "rounded as far as asked": (0.456, 0.4567, 3, "value"),
    "four decimals for two": (0.2901, 0.29, None, "unrounded"),
    "four decimals for three": (0.2911, 0.291, None, "unrounded"),
    "five decimals for four": (0.29111, 0.2911, None, "unrounded"),
    "more decimals of another number": (0.3011, 0.29, None, "value"),
    "one minus a small share": (0.99, 0.01, None, "complement"),
    "one minus, with a single digit": (0.7, 0.34, None, "value"),
    "the sign, with exactly two digits": (-1.0, 1.04, None, "value"),
    "the sign, at ten": (-10, 10.4, None, "sign"),
    "the sign, below ten": (-9, 9.4, None, "value"),
    "the sign, rounded as asked": (-12.34, 12.31, 0, "sign"),
    "cut off at two decimals": (1.66, 1.667, None, "cut_off"),
    "cut off at one decimal": (16.6, 16.67, None, "value"),
    "cut off to two digits": (0.66, 0.667, None, "value"),
    "cut off to three digits": (1.01, 1.018, None, "cut_off"),
    "cut off below zero": (-1.66, -1.667, None, "cut_off"),
    "cut off where rounding is asked": (1.66, 1.667, 2, "value"),
    "one too high in the last place": (1.68, 1.667, None, "value"),
    "the square of three decimals": (1.234**2, 1.234, None, "squared"),
    "the square of a share": (0.123**2, 0.123, None, "squared"),
    "the square of two decimals": (1.23**2, 1.23, None, "value"),
    "the square of a negative number": (1.234**2, -1.234, None, "value"),
    "a negative number is no square": (-2, 1.234, None, "value"),
    "nearly the largest float": (1e307, -1e307, None, "value"),
    "a very large float": (1e305, -1e305, None, "sign"),
}


@pytest.mark.parametrize(("number", "right", "decimals", "diagnosis"), **named(EDGES))
def test_a_relation_is_named_only_where_it_is_no_chance(number, right, decimals, diagnosis):
    assert wrong_number(number, right, Options(decimals=decimals)).diagnosis.code == diagnosis
