"""Bounds the work of a search by counting, so that it ends at the same point on every machine."""

import contextlib
import sys
import time
from collections.abc import Iterator

FIRST_STEP_LIMIT = 200_000  # passes through a loop or a function, in one statement or question
MIN_STEP_LIMIT = 1500
_STEP_MARGIN = 10  # an edit may make so many times the passes of the student's own code
_MIN_SECONDS, _TIME_MARGIN = 0.15, 20  # only against a list or a number that doubles in every pass


class TooLong(BaseException):
    pass


class StepCounter:
    """It is called in each pass through one of the student's loops or functions."""

    def __init__(self) -> None:
        self._limit, self._seconds = FIRST_STEP_LIMIT, 2.0
        self._most_steps, self._most_seconds = 0, 0.0
        self.restart()

    def restart(self) -> None:
        self._steps, self._started, self._cpu_at_start = 0, time.perf_counter(), time.process_time()

    def __call__(self) -> None:
        self._steps += 1
        is_late = time.perf_counter() - self._started > self._seconds
        if self._steps > self._limit or (is_late and time.process_time() - self._cpu_at_start > self._seconds):
            self._steps = FIRST_STEP_LIMIT + 1
            self._limit = min(self._limit, max(MIN_STEP_LIMIT, _STEP_MARGIN * self._most_steps))
            raise TooLong

    def note_as_usual(self) -> None:
        """What has run since the restart was the student's own code."""
        if self._steps <= self._limit:
            self._most_steps = max(self._most_steps, self._steps)
            self._most_seconds = max(self._most_seconds, time.process_time() - self._cpu_at_start)

    def tighten(self) -> None:
        self._limit = max(MIN_STEP_LIMIT, _STEP_MARGIN * self._most_steps)
        self._seconds = max(_MIN_SECONDS, _TIME_MARGIN * self._most_seconds)


@contextlib.contextmanager
def counting_calls(counts: dict[int, int], position: int) -> Iterator[None]:
    """Adds the number of function calls and returns to `counts[position]`."""

    def count(*event: object) -> None:
        counts[position] += 1

    counts.setdefault(position, 0)
    sys.setprofile(count)
    try:
        yield
    finally:
        sys.setprofile(None)


def cost_of_data(thing: object) -> int:
    """Work on a large table or array makes few calls. This is worth about as many as would take that long."""
    size = getattr(thing, "size", 0) if type(thing).__name__ in ("DataFrame", "Series", "ndarray") else 0
    return int(size) // 20
