"""The limits of a run. Times that the catalogue does not give follow from how long the solution takes."""

from collections.abc import Iterable

from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Limits
from checker.run.job import RunLimits

ROOM_FOR_SLOWER_CODE = 5
ROOM_FOR_THE_SOLUTION = 20  # times the default, while nothing is known of its time


def limits_for_solution(course: Course) -> RunLimits:
    return _limits(course, ROOM_FOR_THE_SOLUTION)


def limits_for_students(course: Course, key: Key, notebooks: Iterable[str]) -> RunLimits:
    """The limits for a file that answers these notebooks."""
    return _limits(course, max((key.slower_by.get(notebook, 1) for notebook in notebooks), default=1))


def how_much_slower(longest_step_seconds: float, all_seconds: float) -> int:
    """By how much to multiply the default times, so that a solution which took so long has room.

    It is a power of two, since every notebook has to run again when a limit changes.
    """
    default, factor = Limits(), 1
    share = max(longest_step_seconds / default.cell_seconds, all_seconds / default.notebook_seconds)
    while factor < ROOM_FOR_SLOWER_CODE * share:
        factor *= 2
    return factor


def _limits(course: Course, factor: int) -> RunLimits:
    """The limits that the catalogue gives. A time that it leaves out is `factor` times the default."""
    given, default = course.catalogue.limits, Limits()
    return RunLimits(
        given.cell_seconds if "cell_seconds" in given.model_fields_set else factor * default.cell_seconds,
        given.notebook_seconds if "notebook_seconds" in given.model_fields_set else factor * default.notebook_seconds,
        given.memory_mb,
    )
