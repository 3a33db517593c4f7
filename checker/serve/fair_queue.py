"""Work that waits for a kernel. Students take turns, so one who sends much holds up only themselves."""

import itertools
import logging
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum

_log = logging.getLogger(__name__)


class Priority(IntEnum):
    FEEDBACK = 0  # a student is waiting for it
    GRADEBOOK = 1
    TRIAL = 2  # of a corrected course


@dataclass(frozen=True)
class Job:
    person_id: str
    priority: Priority
    run: Callable[[], None]


class FairQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[Hashable, Job] = {}  # the oldest first
        self._busy_with: set[str] = set()  # people
        self._last_turn: dict[tuple[Priority, str], int] = {}
        self._turns = itertools.count(1)
        self._workers = 0
        self.is_closed = False

    def put(self, key: Hashable, job: Job) -> None:
        """A job with the key of one that still waits takes its place."""
        with self._changed:
            self._waiting[key] = job
            self._changed.notify_all()

    def ahead_of(self, key: Hashable) -> int:
        """About how many jobs come before this one."""
        with self._changed:
            order = sorted(self._waiting, key=self._rank)
            return order.index(key) if key in self._waiting else 0

    def _rank(self, key: Hashable) -> tuple[int, int]:
        job = self._waiting[key]
        return job.priority, self._last_turn.get((job.priority, job.person_id), 0)

    def have_workers(self, count: int) -> None:
        """Start threads until there are so many."""
        with self._changed:
            for _ in range(self._workers, count):
                threading.Thread(target=self._work, daemon=True).start()
            self._workers = max(self._workers, count)

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()

    def _work(self) -> None:
        while job := self._next():
            try:
                job.run()
            except Exception:
                _log.exception("A job for %s failed.", job.person_id)
            with self._changed:
                self._busy_with.discard(job.person_id)
                self._changed.notify_all()

    def _next(self) -> Job | None:
        """Of the people with no job under way, the one whose last turn is longest ago."""
        with self._changed:
            while not self.is_closed:
                if free := [key for key, job in self._waiting.items() if job.person_id not in self._busy_with]:
                    job = self._waiting.pop(min(free, key=self._rank))
                    self._busy_with.add(job.person_id)
                    self._last_turn[job.priority, job.person_id] = next(self._turns)
                    return job
                self._changed.wait()
        return None
