"""What runs on a Dask worker. It gets a Job, which holds no answer, and sends back an Observation."""

import threading
from dataclasses import dataclass, replace
from typing import Any

from distributed import WorkerPlugin, get_worker

from checker.errors import Unusable
from checker.grading.cache import key_folder
from checker.records.job import Job
from checker.records.notebook import Files
from checker.run.isolation import require_sandbox
from checker.run.pool import LocalPool
from checker.run.software import Software, differences


@dataclass(frozen=True)
class Settings:
    """What is the same for every job of one `check grade`."""

    imports: tuple[str, ...]
    private: tuple[str, ...] | None  # the paths to hide; None if notebooks run unconfined
    course: str  # its digest; another course gets new servers, which have room for its openings


@dataclass(frozen=True)
class Needs:
    modules: tuple[str, ...]  # those that the solution or the job's notebook imports
    versions: dict[str, str]  # of the libraries behind them, on the machine that made the key


class Refused(Exception):
    """The worker must not run the job. The arguments are its address and the reason."""


class Kernels(WorkerPlugin):
    """Keeps a worker's fork servers warm from one notebook to the next."""

    name = "check-kernels"
    idempotent = True

    def setup(self, worker: Any) -> None:
        self.software = Software()
        self._is_shared = worker.state.nthreads > 1
        self._pools: dict[Settings, LocalPool] = {}
        self._lock = threading.Lock()

    def pool(self, settings: Settings) -> LocalPool:
        with self._lock:
            if settings not in self._pools:
                for earlier in [other for other, pool in self._pools.items() if pool.is_idle]:
                    self._pools.pop(earlier).close()
                private = settings.private
                sandbox = None if private is None else require_sandbox([*private, key_folder()])
                self._pools[settings] = LocalPool(settings.imports, sandbox, self._is_shared)
            return self._pools[settings]

    def teardown(self, worker: Any) -> None:
        for pool in self._pools.values():
            pool.close()


def forget_libraries(dask_worker: Any) -> None:
    """A library may have been installed on the worker since the last command."""
    dask_worker.plugins[Kernels.name].software = Software()


def run_on_worker(job: Job, course_files: dict[str, bytes], settings: Settings, needs: Needs) -> str:
    worker = get_worker()
    kernels = worker.plugins[Kernels.name]
    assert isinstance(kernels, Kernels)
    if found := differences(needs.versions, kernels.software.versions(needs.modules)):
        raise Refused(worker.address, f"{'; '.join(found)}.")
    try:
        pool = kernels.pool(settings)
    except Unusable as problem:
        raise Refused(worker.address, str(problem)) from None
    return pool.run(replace(job, course_files=Files(course_files))).model_dump_json(exclude_defaults=True)


def content_of(files: Files) -> dict[str, bytes]:
    return dict(files.content)
