"""What of a cell's output makes its group."""

import pandas as pd

from checker.catalogue.key import Expected
from checker.kernel.observation import Reading
from checker.teacher.given_values import _shown_in
from checker.values.capture import capture


def test_a_preview_stands_for_its_table_and_other_values_count_where_they_may_decide():
    table = pd.DataFrame({"n": range(50)})
    last = Reading(value=capture(table.head()), whole=capture(table), parts=(Reading(value=3),))
    expected = Expected(value=capture(table + 1)).with_leeway(takes_preview=True)
    assert _shown_in(last, expected, waits=False) == capture(table)
    assert _shown_in(last, expected, waits=True).items == (3, capture(table))
