"""Kernels on this machine, as many as there are notebooks running at once."""

import contextlib
import threading
from collections.abc import Iterator, Sequence

from checker.errors import Fault
from checker.kernel.observation import Observation
from checker.run.job import Job
from checker.run.launcher import Launcher, Sandbox
from checker.run.runner import run, run_shared
from checker.run.sharing import PATIENCE_FACTOR, Patience, Turns


class LocalPool:
    def __init__(self, imports: Sequence[str], sandbox: Sandbox | None, is_shared: bool) -> None:
        """`is_shared` says whether several threads will run notebooks at once."""
        self._imports, self._sandbox, self._is_shared = imports, sandbox, is_shared
        self._turns, self._patience = Turns(), Patience()
        self._idle: list[Launcher] = []
        self._all: list[Launcher] = []
        self._lock = threading.Lock()
        self._closed = False

    @property
    def is_idle(self) -> bool:
        return 0 < len(self._idle) == len(self._all)

    def prepare(self, servers: int) -> None:
        """Has so many start in the background."""
        with contextlib.ExitStack() as holding, contextlib.suppress(OSError):  # the first run meets the same error
            for _ in range(servers):
                holding.enter_context(self._launcher()).prepare()

    def run(self, job: Job) -> Observation:
        with self._launcher() as launcher:
            if job.is_search:
                with self._turns.shared():
                    return run(job, launcher)
            while True:
                patience_before = self._patience.seconds
                if observation := self._run_beside_others(job, launcher):
                    return self._learning_from(observation)
                with self._turns.alone():
                    # Another notebook may have shown meanwhile that this course's cells are slow for everyone.
                    if not self._is_shared or self._patience.seconds < PATIENCE_FACTOR * patience_before:
                        return self._learning_from(run(job, launcher))

    def _run_beside_others(self, job: Job, launcher: Launcher) -> Observation | None:
        if not self._is_shared:
            return None
        with self._turns.shared():
            return run_shared(job, launcher, self._patience)

    def _learning_from(self, observation: Observation) -> Observation:
        if not observation.met_a_limit:
            self._patience.learn(observation.longest_step_seconds)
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
        """Also ends the runs that are under way."""
        with self._lock:
            self._closed = True
        for launcher in self._all:
            launcher.close()
