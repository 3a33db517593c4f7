"""Lining up labels, and pairing items whose order is free."""

import itertools

import numpy as np
import pytest
from helpers import named
from hypothesis import given
from hypothesis import strategies as st

from checker.judge.compare import difference
from checker.judge.matching import align, find_stray, has_repeated_labels
from checker.judge.numbers import Options
from checker.values.buffers import Column
from checker.values.capture import capture

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)


def stray_among(items, right, options=None):
    """The position of the stray item, and how many pairs were compared to find it."""
    compared = []

    def compare(*arguments):
        compared.append(arguments)
        return difference(*arguments)

    return find_stray(capture(items).items, capture(right).items, options or Options(), compare), len(compared)


@given(st.lists(st.lists(scalars, max_size=3), max_size=8), st.randoms(use_true_random=False))
def test_any_order_takes_every_shuffle(items, random):
    assert stray_among(random.sample(items, len(items)), items)[0] is None


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 4), st.integers(0, 4)), max_size=5))
def test_any_order_passes_exactly_when_some_order_does(rows):
    given, right = [row[:2] for row in rows], [row[2:] for row in rows]
    some_order_fits = any(np.allclose(order, right, rtol=0, atol=2) for order in itertools.permutations(given))
    assert (stray_among(given, right, Options(2))[0] is None) == some_order_fits


# Each case is the student's items, the right ones, and the tolerance.
QUICK = {
    "texts": (list("dcba"), list("abcd"), 0),
    "records": ([{"b": n, "a": 3 - n} for n in range(4)], [{"a": n, "b": 3 - n} for n in range(4)], 0),
    "rows with the same numbers": ([[n, 3 - n] for n in range(4)], [[3 - n, n] for n in range(4)], 0),
    "sets": ([{8, 0}, {9, 1}, {0, 9}, {8, 1}], [{1, 8}, {9, 0}, {1, 9}, {0, 8}], 0),
    "numbers within a tolerance": ([4.1, 3.1, 2.1, 1.1], [2, 1, 4, 3], 0.2),
    "texts beside such numbers": ([[text, 1.1] for text in "dcba"], [[text, 1] for text in "badc"], 0.2),
}


@pytest.mark.parametrize(("items", "right", "tolerance"), **named(QUICK))
def test_items_that_look_alike_or_sort_alike_are_compared_once_each(items, right, tolerance):
    assert stray_among(items, right, Options(tolerance)) == (None, 4)


def test_among_many_items_one_is_compared_only_with_those_near_it():
    right = [["same", 0, n, 1000 + n] for n in range(150)]
    items = [["same", 0.1, n, 1000 + n] for n in range(1, 150)] + [["same", 0, 70, 1003]]
    stray, comparisons = stray_among(items, right, Options(0.2))
    assert stray == 149
    assert comparisons < 300


def test_the_nearest_of_many_items_is_taken_first():
    right = [[n, n] for n in range(150)]
    items = [[n + 0.1, n - 0.1] for n in range(1, 150)] + [[500, 500]]
    assert stray_among(items, right, Options(0.95)) == (149, 299)


def test_repeated_labels_are_lined_up_in_their_order():
    alignment = align(("b", "a", "a", "x", "a"), ("a", "y", "b", "a"))
    assert (alignment.order, alignment.missing, alignment.extra) == ([1, 0, 2], ["y"], ["x", "a"])


@pytest.mark.parametrize(
    ("labels", "has_repeats"),
    [
        ((1, 2), False),
        ((1, 1.0), True),
        (Column("int", np.array([1, 2])), False),
        (Column("int", np.array([1, 1])), True),
        (Column("float", np.array([0.3, 0.1 + 0.2])), True),
        (Column("coded", np.array([0, 0]), (capture(b"a"),)), True),
    ],
)
def test_labels_are_repeated_if_two_are_the_same(labels, has_repeats):
    assert has_repeated_labels(labels) is has_repeats


@pytest.mark.parametrize(
    ("keys", "similar"),
    [
        (["x", "TOTALS", "tote"], "TOTALS"),
        (["the_sum"], None),
        (["to_do_list"], "to_do_list"),
        (["t_a_l_l"], "t_a_l_l"),
    ],
)
def test_a_missing_key_is_named_with_the_students_most_similar_one(keys, similar):
    finding = difference(capture(dict.fromkeys(keys)), capture({"total": 1, "zzz": 2}), Options())
    assert (finding.facts["label"], finding.facts.get("similar")) == ("total", similar)
