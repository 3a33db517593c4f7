"""Lists of names in the teacher's messages."""

from collections.abc import Sequence

MAX_NAMED = 8


def some_names(names: Sequence[str]) -> str:
    """Such as "ann, bob", or for a long list "ann, bob, ... and 20 more"."""
    unnamed = len(names) - MAX_NAMED
    return ", ".join(names[:MAX_NAMED]) + (f" and {unnamed} more" if unnamed > 0 else "")
