"""Values as the teacher reads them beside the key's."""

import re

import numpy as np
import pandas as pd
import pytest

from checker.teacher.html import differences
from checker.teacher.value_text import as_text, part_that_differs
from checker.values.capture import capture

CASES = {
    "a number": (0.1 + 0.2, "0.3"),
    "printed lines": ("a\nb\n", "a\nb"),
    "a dict": ({"a": [1, None]}, "{'a': [1, None]}"),
    "a long array": (np.arange(9000), "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, ... 9,000 in all]"),
    "a series": (pd.Series({"a": 1, "bc": 22}), "a Series with 2 rows\n 'a'   1\n'bc'  22"),
    "an empty table": (pd.DataFrame(), "a DataFrame with 0 rows"),
    "a large table": (
        pd.DataFrame({"n": range(9000)}),
        "a DataFrame with 9000 rows and 1 column\n   'n'\n" + "\n".join(f"{n}    {n}" for n in range(6)),
    ),
}


@pytest.mark.parametrize("value, text", CASES.values(), ids=CASES)
def test_a_value_as_text(value, text):
    assert as_text(capture(value)) == text


TABLE = pd.DataFrame(np.arange(3000).reshape(100, 30))


@pytest.mark.parametrize(
    ("given", "right", "theirs", "keys"),
    [
        (0.29, 0.457, ["0.29"], ["0.457"]),
        ("<b>", "<i>", ["b"], ["i"]),
        ([*range(500), -1, 501], list(range(502)), ["-1"], ["500"]),
        (TABLE.replace(1525, -1), TABLE, ["-1"], ["1525"]),
        (TABLE[0][:99], TABLE[0], ["99"], ["100", "99", "2970"]),
    ],
)
def test_the_difference_is_shown_and_marked_wherever_it_is(given, right, theirs, keys):
    given, right = capture(given), capture(right)
    part = part_that_differs(given, right)
    sides = differences(as_text(given, part), as_text(right, part))
    assert [re.findall("<mark>(.*?)</mark>", side) for side in sides] == [theirs, keys] and "<b>" not in sides[0]
