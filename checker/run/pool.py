"""Kernels on this machine, as many as there are notebooks running at once."""

import os
import sys
import threading
from collections.abc import Sequence

from checker.errors import Fault
from checker.records.job import Job
from checker.records.observation import Observation
from checker.run.launcher import Launcher, Sandbox
from checker.run.runner import run


class LocalPool:
    def __init__(self, imports: Sequence[str], sandbox: Sandbox | None) -> None:
        self.settings = (imports, sandbox)
        self.slots = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self._idle: list[Launcher] = []
        self._all: list[Launcher] = []
        self._lock = threading.Lock()
        self._closed = False

    @property
    def is_idle(self) -> bool:
        return 0 < len(self._idle) == len(self._all)

    def run(self, job: Job) -> Observation:
        with self._lock:
            if self._closed:
                raise Fault("The run was stopped.")
            if not self._idle:
                self._all.append(Launcher(*self.settings))
                self._idle.append(self._all[-1])
            launcher = self._idle.pop()
        try:
            return run(job, launcher)
        finally:
            self._idle.append(launcher)

    def close(self) -> None:
        """Also ends the runs that are under way."""
        with self._lock:
            self._closed = True
        for launcher in self._all:
            launcher.close()
