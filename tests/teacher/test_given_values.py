"""Values as the teacher reads them beside the key's."""

import numpy as np
import pandas as pd
import pytest

from checker.teacher.given_values import _as_text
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
    assert _as_text(capture(value)) == text
