"""The limits of a run. Times that the catalogue does not give follow from how long the solution takes."""

from collections.abc import Iterable

from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Limits
from checker.run.job import RunLimits

ROOM_FOR_SLOWER_CODE = 5
ROOM_FOR_THE_SOLUTION = 20  # times the default, while nothing is known of its time


def limits_for_solution(course: Course) -> RunLimits:
    default = Limits()
    return _limits(
        course, ROOM_FOR_THE_SOLUTION * default.cell_seconds, ROOM_FOR_THE_SOLUTION * default.notebook_seconds
    )


def limits_for_students(course: Course, key: Key, notebooks: Iterable[str]) -> RunLimits:
    """The limits for a file that answers these notebooks."""
    default, slower_by = Limits(), max((key.slower_by.get(notebook, 1) for notebook in notebooks), default=1)
    return _limits(course, slower_by * default.cell_seconds, slower_by * default.notebook_seconds)


def how_much_slower(longest_step_seconds: float, all_seconds: float) -> int:
    """By how much to multiply the default times, so that a solution which took so long has room.

    It is a power of two, since every notebook has to run again when a limit changes.
    """
    default, factor = Limits(), 1
    share = max(longest_step_seconds / default.cell_seconds, all_seconds / default.notebook_seconds)
    while factor < ROOM_FOR_SLOWER_CODE * share:
        factor *= 2
    return factor


def _limits(course: Course, cell_seconds: float, notebook_seconds: float) -> RunLimits:
    """The limits that the catalogue gives, with these times for those that it does not."""
    given = course.catalogue.limits
    return RunLimits(
        given.cell_seconds if "cell_seconds" in given.model_fields_set else cell_seconds,
        given.notebook_seconds if "notebook_seconds" in given.model_fields_set else notebook_seconds,
        given.memory_mb,
    )
