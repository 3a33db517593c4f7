"""A release with a key of format 2, and every kind of answer. These files never change."""

from every_kind import ALL_RIGHT, ALL_WRONG, statuses
from helpers import ROOT, check

STORED = ROOT / "tests" / "format_2"


def test_the_release_gives_the_same_results(warm):
    assert statuses(check(STORED / "release", STORED / "solved.ipynb", warm)) == ALL_RIGHT
    assert statuses(check(STORED / "release", STORED / "wrong.ipynb", warm)) == ALL_WRONG
