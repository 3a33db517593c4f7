"""Runs several notebooks at once on this machine. Trouble that the others may have caused is tried again alone."""

import contextlib
import queue
import threading
from collections.abc import Iterator, Sequence

from checker.kernel.observation import Observation
from checker.run.job import Job
from checker.run.launcher import Launcher, Sandbox
from checker.run.runner import run
from checker.run.supervisor import QUICK_STEP_SECONDS, MustRunAlone, NotQuick, Way

MAX_SLOW_SHARE = 0.1


class LocalPool:
    """A Runner for any number of threads. Each run that is under way has a launcher of its own."""

    def __init__(self, imports: Sequence[str], sandbox: Sandbox | None, size: int = 1) -> None:
        """`size` notebooks run at once, and others wait."""
        self.size = size
        self._turns = Turns()
        self._finished = self._finished_slowly = 0
        self._all = [Launcher(imports, sandbox) for _ in range(size)]
        self._idle = queue.LifoQueue[Launcher]()  # the latest has its server running
        for launcher in self._all:
            self._idle.put(launcher)

    @property
    def is_idle(self) -> bool:
        return self._finished > 0 and self._idle.qsize() == self.size

    def prepare(self) -> None:
        """Has all servers start in the background."""
        with contextlib.suppress(OSError):  # the first run meets the same error
            for launcher in self._all:
                launcher.prepare()

    def load(self, modules: Sequence[str]) -> None:
        """Has kernels start with these modules too. No notebook may be running."""
        for launcher in self._all:
            launcher.load(modules)

    def run(self, job: Job) -> Observation:
        """Runs the job beside others, and again alone if they may have got in its way."""
        with self._launcher() as launcher:
            if job.is_search:
                with self._turns.shared():
                    return run(job, launcher)
            observation = self._run_beside_others(job, launcher) if self.size > 1 else None
            if observation is None:
                with self._turns.alone():
                    observation = run(job, launcher)
        if not observation.met_a_limit:
            self._finished += 1
            self._finished_slowly += observation.longest_step_seconds > QUICK_STEP_SECONDS
        return observation

    def _run_beside_others(self, job: Job, launcher: Launcher) -> Observation | None:
        """Tries the quick way first, unless this course's cells are slow. None if the job must run alone."""
        with self._turns.shared(), contextlib.suppress(MustRunAlone):
            if self._finished_slowly <= MAX_SLOW_SHARE * self._finished:
                with contextlib.suppress(NotQuick):
                    return run(job, launcher, Way.QUICK)
            return run(job, launcher, Way.BESIDE_OTHERS)
        return None

    @contextlib.contextmanager
    def _launcher(self) -> Iterator[Launcher]:
        launcher = self._idle.get()
        try:
            yield launcher
        finally:
            self._idle.put(launcher)

    def close(self) -> None:
        """Ends all servers, and so the runs that are under way."""
        for launcher in self._all:
            launcher.close()


class PoolWithoutTurns(LocalPool):
    """For a server, where an endless notebook must not stop the others."""

    def run(self, job: Job) -> Observation:
        with self._launcher() as launcher:
            return run(job, launcher)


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
