"""Runs jobs on a Dask cluster, on those of its workers that have the same libraries as this machine.

A worker gets a Job, which holds no answer, and sends back an Observation.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass, replace
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from checker.errors import Fault, Unusable
from checker.kernel.observation import Observation
from checker.notebooks.cells import Files
from checker.run.job import Job
from checker.run.launcher import require_sandbox
from checker.run.pool import LocalPool
from checker.run.saved_runs import key_folder
from checker.run.software import Software, differences, modules_imported_by

CONNECT_SECONDS = 30
LOOK_SECONDS = 0.5
ANSWER_SECONDS = 10  # for the scheduler to answer
CLOSE_SECONDS = 2


@dataclass(frozen=True)
class ClusterSettings:
    """What is the same for every job of one `check grade`."""

    imports: tuple[str, ...]
    private: tuple[str, ...] | None  # the paths to hide; None if notebooks run unconfined
    course: str  # its digest; another course gets new servers, which have room for its openings


@dataclass(frozen=True)
class NeededLibraries:
    modules: tuple[str, ...]  # those that the solution or the job's notebook imports
    versions: dict[str, str]  # of the libraries behind them, on the machine that made the key


class WorkerRefused(Exception):
    """The worker must not run the job. The arguments are its address and the reason."""


class ClusterPool:
    """A Runner that sends each job to a worker.

    A call to Dask can wait for long when the scheduler is gone, so no thread that we wait for makes one.
    """

    def __init__(self, address: str, settings: ClusterSettings, tell: Callable[[str], None]) -> None:
        """`tell` shows the teacher a sentence at once."""
        self._address, self._settings, self._tell = address, settings, tell
        self._software = Software()
        self._course_files: dict[str, Any] = {}  # futures, by digest
        self._refused: dict[str, str] = {}  # the reason, by the worker's address
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._client = _connect(address)
        self._threads: dict[str, int] = self._client.nthreads()  # by worker; kept up to date by `_watch`
        self.jobs = 2 * sum(self._threads.values())  # so that no worker waits for us
        threading.Thread(target=self._watch, daemon=True).start()

    def run(self, job: Job) -> Observation:
        modules = (*self._settings.imports, *modules_imported_by(job))
        needs = NeededLibraries(modules, self._software.versions(modules))
        while True:
            try:
                if reply := self._try(job, needs):
                    return Observation.model_validate_json(reply)
            except WorkerRefused as refusal:
                self._refuse(*refusal.args)
            except (KilledWorker, CancelledError, OSError) as error:
                raise Fault(f"The cluster lost this run ({type(error).__name__}).") from error

    def close(self) -> None:
        self._closed.set()
        closing = threading.Thread(target=self._client.close, daemon=True)
        closing.start()
        closing.join(CLOSE_SECONDS)

    def _try(self, job: Job, needs: NeededLibraries) -> str | None:
        """Returns the Observation as JSON, or None if the workers that the job was meant for are gone."""
        allowed = self._allowed_workers()
        arguments = (replace(job, course_files=Files()), self._shared(job.course_files), self._settings, needs)
        task = self._client.submit(run_on_worker, *arguments, pure=False, workers=allowed)
        outcome: Future[str] = Future()
        threading.Thread(target=_wait_for, args=(task, outcome), daemon=True).start()
        while not wait([outcome], LOOK_SECONDS).done:
            self._require_connection()
            if allowed and not self._threads.keys() & allowed:
                return None
        return outcome.result()

    def _allowed_workers(self) -> list[str] | None:
        """Those that have not been refused. None means any, including those that join later."""
        self._require_connection()
        if not self._refused:
            return None
        while not self._threads:
            time.sleep(LOOK_SECONDS)
            self._require_connection()
        allowed = [worker for worker in self._threads if worker not in self._refused]
        if not allowed:
            raise Unusable("No worker is left that can run these notebooks. Mend one, and run the same command again.")
        return allowed

    def _require_connection(self) -> None:
        if self._closed.is_set():
            raise Fault("The run was stopped.")
        if self._client.status in ("closing", "closed"):
            raise Fault(f"The scheduler at {self._address} is gone.")

    def _shared(self, files: Files) -> Any:
        """Sends the course's files once. They go as a task, which the scheduler makes again if its worker dies."""
        with self._lock:
            if files.digest not in self._course_files:
                self._course_files[files.digest] = self._client.submit(content_of, files, pure=False)
            return self._course_files[files.digest]

    def _refuse(self, worker: str, reason: str) -> None:
        with self._lock:
            if worker not in self._refused:
                self._refused[worker] = reason
                self._tell(f"The worker at {worker} is refused: {reason}")

    def _watch(self) -> None:
        """Tells the teacher whenever grading has to wait for a worker or for the scheduler."""
        told = None
        while not self._closed.wait(LOOK_SECONDS):
            waiting_for = self._what_is_lacking()
            if waiting_for and waiting_for != told and not self._closed.is_set():
                self._tell(f"{waiting_for} Press Ctrl-C to stop; the same command goes on from there.")
            told = waiting_for

    def _what_is_lacking(self) -> str | None:
        if self._client.status == "running":
            with contextlib.suppress(Exception):  # Dask raises many kinds of error as its scheduler goes down
                self._threads = self._client.sync(self._ask_for_threads, callback_timeout=ANSWER_SECONDS)
                return None if self._threads else f"Waiting for a worker. Start one with `dask worker {self._address}`."
        return f"Waiting for the scheduler at {self._address}, which does not answer."

    async def _ask_for_threads(self) -> Any:
        return await self._client.nthreads()  # on the client's own loop, this can be awaited


def _connect(address: str) -> Client:
    logging.disable(logging.ERROR)  # we say what is wrong; Dask sets its own levels, and would add tracebacks
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Unusable(f"No Dask scheduler answers at {address} ({error}). Start `dask scheduler`.") from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise Unusable(f"The scheduler at {address} has no worker. Start `dask worker {address}`.") from None
    client.register_plugin(WorkerPools())
    client.run(forget_libraries)
    return client


def _wait_for(task: Any, outcome: "Future[str]") -> None:
    try:
        outcome.set_result(task.result())
    except BaseException as error:
        outcome.set_exception(error)


# What follows runs on a worker.


def run_on_worker(job: Job, course_files: dict[str, bytes], settings: ClusterSettings, needs: NeededLibraries) -> str:
    """Returns the job's Observation as JSON, unless this worker has other libraries or no sandbox."""
    worker = get_worker()
    pools = worker.plugins[WorkerPools.name]
    assert isinstance(pools, WorkerPools)
    if found := differences(needs.versions, pools.software.versions(needs.modules)):
        raise WorkerRefused(worker.address, f"{'; '.join(found)}.")
    try:
        pool = pools.pool(settings)
    except Unusable as problem:
        raise WorkerRefused(worker.address, str(problem)) from None
    return pool.run(replace(job, course_files=Files(course_files))).model_dump_json(exclude_defaults=True)


class WorkerPools(WorkerPlugin):
    """Keeps a worker's fork servers warm from one notebook to the next."""

    name = "check-pools"
    idempotent = True

    def setup(self, worker: Any) -> None:
        self.software = Software()
        self._threads = worker.state.nthreads
        self._pools: dict[ClusterSettings, LocalPool] = {}
        self._lock = threading.Lock()

    def pool(self, settings: ClusterSettings) -> LocalPool:
        with self._lock:
            if settings not in self._pools:
                for earlier in [other for other, pool in self._pools.items() if pool.is_idle]:
                    self._pools.pop(earlier).close()
                private = settings.private
                sandbox = None if private is None else require_sandbox([*private, key_folder()])
                self._pools[settings] = LocalPool(settings.imports, sandbox, self._threads)
            return self._pools[settings]

    def teardown(self, worker: Any) -> None:
        for pool in self._pools.values():
            pool.close()


def forget_libraries(dask_worker: Any) -> None:
    """Has a worker read its versions anew, since a library may have been installed since the last command."""
    dask_worker.plugins[WorkerPools.name].software = Software()


def content_of(files: Files) -> dict[str, bytes]:
    return dict(files.content)
