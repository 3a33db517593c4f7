"""How notebooks share one machine. A limit or a crash counts only for a run that had the machine to itself."""

import contextlib
import threading
from collections.abc import Iterator

MIN_PATIENCE_SECONDS = 2.0
PATIENCE_FACTOR = 2


class NeedsMachine(Exception):
    """A run that shared the machine was slow, met a limit or crashed. It must be made again, alone."""


class Patience:
    """How long a step may take on the shared machine, before its notebook is set aside to run alone.

    It is twice the longest step of any notebook that has finished. So an endless notebook uses up its time limit
    once and not twice, and a course whose cells are slow for everyone still runs side by side.
    """

    def __init__(self) -> None:
        self.seconds = MIN_PATIENCE_SECONDS

    def learn(self, longest_step: float) -> None:
        self.seconds = max(self.seconds, PATIENCE_FACTOR * longest_step)


class Turns:
    """Any number of runs share the machine, or one has it alone. While one waits for that, no other starts."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._sharing = 0
        self._wanting_it_alone = 0
        self._alone = threading.Lock()

    @contextlib.contextmanager
    def shared(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._wanting_it_alone == 0)
            self._sharing += 1
        try:
            yield
        finally:
            with self._changed:
                self._sharing -= 1
                self._changed.notify_all()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        with self._changed:
            self._wanting_it_alone += 1
            self._changed.wait_for(lambda: self._sharing == 0)
        try:
            with self._alone:
                yield
        finally:
            with self._changed:
                self._wanting_it_alone -= 1
                self._changed.notify_all()
