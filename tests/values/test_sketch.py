"""A sketch tells whether a large value is likely the right one."""

import numpy as np
import pandas as pd
import pytest

from checker.values.capture import capture
from checker.values.sketch import fits_sketch, is_sketch, sketched

NUMBERS = list(range(300))
TABLE = pd.DataFrame({"n": NUMBERS, "text": list(map(str, NUMBERS))})


def test_only_a_large_value_is_sketched():
    assert sketched(capture([1, 2])) == capture([1, 2])
    assert is_sketch(sketched(capture(NUMBERS)))


@pytest.mark.parametrize(
    ("given", "right", "any_order", "fits"),
    [
        (np.array(NUMBERS, float), NUMBERS, False, True),
        (NUMBERS[::-1], NUMBERS, False, False),
        (NUMBERS[::-1], NUMBERS, True, True),
        ([7, *NUMBERS[1:]], NUMBERS, True, False),
        (TABLE[["text", "n"]], TABLE, False, True),
        (TABLE.assign(text="a"), TABLE, False, False),
    ],
)
def test_a_sketch_fits_only_the_value_that_it_was_made_of(given, right, any_order, fits):
    assert fits_sketch(sketched(capture(given)), capture(right), any_order) is fits
