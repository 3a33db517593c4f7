import logging

import pytest


@pytest.fixture(autouse=True)
def errors_in_finding_causes_are_raised(monkeypatch):
    """Grading only logs them, so a test that expects no cause would pass on a bug."""

    def raise_it(record):
        raise

    monkeypatch.setattr(logging.getLogger("checker.grade.verdicts"), "filters", [raise_it])
