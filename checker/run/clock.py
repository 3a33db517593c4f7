"""Counts the time that is the student's: their code computes, or it sleeps or waits by its own choice.

Time in which it is ready to run and has no core, waits for the disk, or is stopped, is not theirs. Nor is time in
which the grader itself was stopped. In such stretches, only the processor time that the code really got counts.
"""

import contextlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

LONGEST_GAP_SECONDS = 1.0  # between two looks; after a longer one, the grader was stopped or starved
_BUSY_PERCENT = 90
_HELD_UP_ON_LINUX = (b"R", b"D")  # ready to run, or waiting for the disk


class Clock:
    def __init__(self, kernel: psutil.Process, may_stop_itself: bool) -> None:
        self._kernel = kernel
        self._may_stop_itself = may_stop_itself
        self._processor_seconds: dict[int, float] = {}  # by process, at the last look
        self._processor_time_used([kernel])
        self.restart()

    def restart(self) -> None:
        """Call this as a step begins."""
        self.seconds = 0.0  # the student's
        self.waited_seconds = 0.0  # the rest, as far as we were there to see it
        self._last_look = time.monotonic()

    def look(self, family: Sequence[psutil.Process], server: psutil.Process) -> None:
        """Call this many times a second. `family` is the kernel with all that it has started."""
        passed, used = self._time_passed(), self._processor_time_used(family)
        if passed > LONGEST_GAP_SECONDS:
            self.seconds += min(passed, used)
        elif self._is_held_up(family, server):
            self.seconds += min(passed, used)
            self.waited_seconds += max(passed - used, 0)
        else:
            self.seconds += passed

    def finish(self) -> None:
        """Call this as a step ends. Since the last look, there is only its processor time to go by."""
        self.seconds += min(self._time_passed(), self._processor_time_used([self._kernel]))

    def _time_passed(self) -> float:
        before, self._last_look = self._last_look, time.monotonic()
        return self._last_look - before

    def _processor_time_used(self, processes: Sequence[psutil.Process]) -> float:
        used = 0.0
        for process in processes:
            with contextlib.suppress(psutil.Error):
                times = process.cpu_times()
                total = times.user + times.system + times.children_user + times.children_system
                used += max(total - self._processor_seconds.get(process.pid, 0), 0)
                self._processor_seconds[process.pid] = total
        return used

    def _is_held_up(self, family: Sequence[psutil.Process], server: psutil.Process) -> bool:
        # A confined kernel needs the server's consent to start a thread, so a stopped server holds it up too.
        if not self._may_stop_itself and any(map(_is_stopped, (*family, server))):
            return True
        if sys.platform == "linux":
            return any(map(_has_waiting_thread, family))
        return is_machine_busy()


def _is_stopped(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def _has_waiting_thread(process: psutil.Process) -> bool:
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{process.pid}/task").iterdir():
            if (thread / "stat").read_bytes().rpartition(b") ")[2].startswith(_HELD_UP_ON_LINUX):
                return True
    return False


def is_machine_busy() -> bool:
    """Other systems do not tell whether a thread is waiting for a core. It may be, if no core has been idle."""
    return psutil.cpu_percent() > _BUSY_PERCENT
