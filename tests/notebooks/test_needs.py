"""What code needs from outside."""

import pytest

from checker.notebooks.needs import reached_without_import


@pytest.mark.parametrize(
    ("cells", "is_reached"),
    [
        (["import scipy as sp", "sp.stats.norm"], True),
        (["import scipy", "scipy.stats.norm", "import scipy.stats"], True),
        (["import scipy", "from scipy.stats import norm", "scipy.stats.t"], False),
        (["import scipy", "from scipy import stats", "scipy.stats.t"], False),
        (["import scipy", "table.scipy.stats, other.stats"], False),
    ],
)
def test_a_forgotten_import_is_read_from_the_code(cells, is_reached):
    assert ("scipy.stats" in reached_without_import(cells)) == is_reached
