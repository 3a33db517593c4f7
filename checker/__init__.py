"""A notebook autograder that says what is wrong and why. In a notebook: `from checker import check`."""

from checker.inline import Check as _Check

__all__ = ["check"]

check = _Check()
