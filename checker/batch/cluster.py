"""Kernels on Dask workers. A worker gets a Job, which holds no answer, and sends back an Observation."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from checker.errors import Fault, Unusable
from checker.grading.cache import key_folder
from checker.records.job import Job
from checker.records.notebook import Files
from checker.records.observation import Observation
from checker.run.isolation import require_sandbox
from checker.run.pool import LocalPool

CONNECT_SECONDS = 30
_WAY_OUT = "That is on a worker. Give --no-sandbox"


class _Kernels(WorkerPlugin):
    """Keeps a worker's fork servers warm from one notebook to the next."""

    name = "check-kernels"
    idempotent = True

    def setup(self, worker: Any) -> None:
        self.pools: dict[object, LocalPool] = {}
        self.lock = threading.Lock()

    def pool(self, imports: tuple[str, ...], private: tuple[str, ...] | None) -> LocalPool:
        with self.lock:
            if (imports, private) not in self.pools:
                for other in [key for key, pool in self.pools.items() if pool.is_idle]:  # earlier courses'
                    self.pools.pop(other).close()
                sandbox = None if private is None else require_sandbox([*private, key_folder()], _WAY_OUT)
                self.pools[imports, private] = LocalPool(imports, sandbox)
            return self.pools[imports, private]

    def teardown(self, worker: Any) -> None:
        for pool in self.pools.values():
            pool.close()


def _run_on_worker(
    job: Job, supplied: dict[str, bytes], imports: tuple[str, ...], private: tuple[str, ...] | None
) -> str:
    kernels = get_worker().plugins[_Kernels.name]
    assert isinstance(kernels, _Kernels)
    return (
        kernels.pool(imports, private)
        .run(replace(job, course_files=Files(supplied)))
        .model_dump_json(exclude_defaults=True)
    )


class ClusterPool:
    def __init__(self, address: str, imports: Sequence[str], private: Sequence[str] | None) -> None:
        """Without `private`, notebooks run unconfined."""
        self.settings = (tuple(imports), None if private is None else tuple(private))
        self._supplied: dict[str, Any] = {}
        self._lock = threading.Lock()
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Unusable(f"No Dask scheduler answers at {address} ({error}). Start `dask scheduler`.") from None
        try:
            self.client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            self.client.register_plugin(_Kernels())
            if private is not None:
                self.client.run(require_sandbox, (), _WAY_OUT)
        except TimeoutError:
            self.close()
            raise Unusable(f"The scheduler at {address} has no worker. Start `dask worker {address}`.") from None
        self.slots: int = 2 * sum(self.client.nthreads().values())  # so that no worker waits for us

    def run(self, job: Job) -> Observation:
        with self._lock:
            if job.course_files.digest not in self._supplied:
                # A task, not scattered data: the scheduler can make it again when its worker dies.
                self._supplied[job.course_files.digest] = self.client.submit(_content, job.course_files, pure=False)
        supplied = self._supplied[job.course_files.digest]
        try:
            task = self.client.submit(
                _run_on_worker, replace(job, course_files=Files()), supplied, *self.settings, pure=False
            )
            return Observation.model_validate_json(task.result())
        except (KilledWorker, CancelledError, OSError) as error:
            raise Fault(f"The cluster lost this run ({type(error).__name__}).") from error

    def close(self) -> None:
        self.client.close()


def _content(files: Files) -> dict[str, bytes]:
    return dict(files.content)
