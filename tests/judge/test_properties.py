"""What holds for any values at all."""

import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from without_kernel import judge_value

from checker.judge.numbers import Options, same_number, widest_difference
from checker.values.capture import capture
from checker.values.show import as_python

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=4),
    max_leaves=12,
)


@given(values, st.booleans())
def test_every_value_equals_itself_and_its_stub(value, any_order):
    assert judge_value(value, value, any_order=any_order).status == "passed"
    assert judge_value(eval(as_python(capture(value))), value).status == "passed"


@given(values, values, st.sampled_from([{}, {"decimals": 2}, {"any_order": True}, {"tolerance": 0.1}]))
def test_any_two_values_get_a_verdict_in_words(given, right, keys):
    outcome = judge_value(given, right, **keys)
    assert outcome.status != "fault"
    assert outcome.message.startswith(("Check passed", "Not yet"))


@given(st.floats(1e-30, 1e30))
def test_noise_passes_and_an_error_fails_at_any_size(number):
    assert judge_value(np.float32(number), number).status == "passed"
    assert judge_value(number * (1 + 1e-15), number).status == "passed"
    assert judge_value(number * 1.0001, number).status == "wrong"


@given(st.lists(st.lists(scalars, max_size=3), max_size=8), st.randoms(use_true_random=False))
def test_any_order_takes_every_shuffle(items, random):
    assert judge_value(random.sample(items, len(items)), items, any_order=True).status == "passed"


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 4), st.integers(0, 4)), max_size=5))
def test_any_order_passes_exactly_when_some_order_does(rows):
    given, right = [row[:2] for row in rows], [row[2:] for row in rows]
    some_order_fits = any(np.allclose(order, right, rtol=0, atol=2) for order in itertools.permutations(given))
    assert (judge_value(given, right, any_order=True, tolerance=2).status == "passed") == some_order_fits


@given(
    st.floats(-1e6, 1e6),
    st.floats(-1.5, 1.5),
    st.builds(Options, st.sampled_from([0, 1e-9, 0.3]), st.sampled_from([0, 0.01, 0.6]), st.sampled_from([None, 0, 2])),
)
def test_no_right_number_lies_beyond_the_widest_difference(right, step, options):
    allowed = max(options.absolute_tolerance, (options.relative_tolerance or 1e-6) * abs(right))
    given = right + step * allowed if options.decimals is None else round(right + step * allowed, options.decimals)
    assert not same_number(given, right, options) or abs(given - right) <= widest_difference(given, options)
