import pytest

from checker.errors import Unusable
from checker.notebooks import markers


@pytest.mark.parametrize(
    ("code", "solutions"),
    [
        ("a = 1\n### BEGIN SOLUTION\nb = 2\n### END SOLUTION", ["b = 2"]),
        ("a = (1 +\n     2)  # SOLUTION\nb = 3", ["a = (1 +\n     2)"]),
        ("x = solve(a)  # solution of the system", []),
        ("text = '# SOLUTION'", []),
    ],
)
def test_a_solution_is_a_region_or_a_whole_marked_statement(code, solutions):
    assert markers.solutions_in(code) == solutions


@pytest.mark.parametrize("code", ["### BEGIN SOLUTION\nx = 1", "x = 1\n### END SOLUTION"])
def test_a_marker_without_its_partner_is_refused(code):
    with pytest.raises(Unusable):
        markers.regions(code)
