"""The marks by which a cell can be known again: its id, its tags, and what nbgrader and otter call it."""

import re

MAY_RAISE = "raises-exception"  # Jupyter's tag for a cell that is meant to raise an error
READ_ONLY = "read-only"  # the tag of a given cell that is run as it was handed out, whatever a student makes of it
_EXERCISE_TAG = "exercise-"


def id_mark(id: str) -> str:
    return f"id:{id}"


def tag_mark(tag: str) -> str:
    return f"tag:{tag}"


def nbgrader_mark(grade_id: str) -> str:
    return f"nbgrader:{grade_id}"


def closing_mark(exercise: str) -> str:
    """Of a cell that checks the exercise, or after which otter's metadata says to do so."""
    return f"closes:{exercise}"


def exercise_tag(id: str) -> str:
    return _EXERCISE_TAG + re.sub(r"[\s,]", "_", id)


def is_exercise_tag(tag: str) -> bool:
    return tag.startswith(_EXERCISE_TAG)
