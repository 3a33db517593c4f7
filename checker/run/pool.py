"""Runs several notebooks at once on this machine. A limit or a crash counts only for a run that had it alone."""

import contextlib
import threading
from collections.abc import Iterator, Sequence

from checker.errors import Fault
from checker.kernel.observation import Observation
from checker.run.job import Job
from checker.run.launcher import Launcher, Sandbox
from checker.run.runner import run, run_shared

# Beside others, a step may take twice as long as the longest of any finished notebook, before its own is set aside to
# run alone. So an endless notebook uses up its time limit once and not twice, and a course whose cells are slow for
# everyone still runs side by side.
SHARED_STEP_FACTOR = 2
MIN_SHARED_STEP_SECONDS = 2.0


class LocalPool:
    """A Runner for any number of threads. Each run that is under way has a launcher of its own."""

    def __init__(self, imports: Sequence[str], sandbox: Sandbox | None, is_shared: bool) -> None:
        """`is_shared` says whether several threads will run notebooks at once."""
        self._imports, self._sandbox, self._is_shared = imports, sandbox, is_shared
        self._turns = Turns()
        self._shared_step_seconds = MIN_SHARED_STEP_SECONDS
        self._idle: list[Launcher] = []
        self._all: list[Launcher] = []
        self._lock = threading.Lock()
        self._closed = False

    @property
    def is_idle(self) -> bool:
        return 0 < len(self._idle) == len(self._all)

    def prepare(self, servers: int) -> None:
        """Has so many servers start in the background."""
        with contextlib.ExitStack() as holding, contextlib.suppress(OSError):  # the first run meets the same error
            for _ in range(servers):
                holding.enter_context(self._launcher()).prepare()

    def run(self, job: Job) -> Observation:
        """Runs the job beside others, and again alone if it met any trouble there."""
        with self._launcher() as launcher:
            if job.is_search:
                with self._turns.shared():
                    return run(job, launcher)
            observation = None
            while observation is None:
                seconds_before = self._shared_step_seconds
                if self._is_shared:
                    with self._turns.shared():
                        observation = self._learning_from(run_shared(job, launcher, lambda: self._shared_step_seconds))
                if observation is None:
                    with self._turns.alone():
                        # Another notebook may have shown meanwhile that this course's cells are slow for everyone.
                        if not self._is_shared or self._shared_step_seconds < SHARED_STEP_FACTOR * seconds_before:
                            observation = self._learning_from(run(job, launcher))
            return observation

    def _learning_from(self, observation: Observation | None) -> Observation | None:
        """Learns from a finished notebook how long a step may take. Call this before the next one has its turn."""
        if observation and not observation.met_a_limit:
            allowed = SHARED_STEP_FACTOR * observation.longest_step_seconds
            self._shared_step_seconds = max(self._shared_step_seconds, allowed)
        return observation

    @contextlib.contextmanager
    def _launcher(self) -> Iterator[Launcher]:
        with self._lock:
            if self._closed:
                raise Fault("The run was stopped.")
            if not self._idle:
                self._all.append(Launcher(self._imports, self._sandbox))
                self._idle.append(self._all[-1])
            launcher = self._idle.pop()
        try:
            yield launcher
        finally:
            self._idle.append(launcher)

    def close(self) -> None:
        """Ends all servers, and so the runs that are under way."""
        with self._lock:
            self._closed = True
        for launcher in self._all:
            launcher.close()


class PoolWithoutTurns(LocalPool):
    """For a server, where an endless notebook must not stop the others. Its caller runs no more than one for a core."""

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
