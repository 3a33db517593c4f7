"""Values as the teacher reads them beside the key's."""

import numpy as np
import pandas as pd
import pytest

from checker.catalogue.key import Expected
from checker.kernel.observation import Reading
from checker.teacher.given_values import _as_text, _shown_in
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


def test_a_preview_stands_for_its_table_and_other_values_count_where_they_may_decide():
    table = pd.DataFrame({"n": range(50)})
    last = Reading(value=capture(table.head()), whole=capture(table), parts=(Reading(value=3),))
    expected = Expected(value=capture(table + 1)).with_leeway(takes_preview=True)
    assert _shown_in(last, expected, waits=False) == capture(table)
    assert _shown_in(last, expected, waits=True).items == (3, capture(table))
