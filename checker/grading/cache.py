"""Runs that need not be made twice."""

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path

import platformdirs

from checker.disk.fingerprint import fingerprint
from checker.disk.saving import save
from checker.records.run import Job, Observation

Runner = Callable[[Job], Observation]


def key_folder() -> Path:
    return Path(os.environ.get("CHECK_CACHE_DIR") or platformdirs.user_cache_path("check", appauthor=False))


def software() -> str:
    """Changes with the interpreter, any installed version, or our own code that a run goes through."""
    installed: set[str] = set()
    for folder in filter(os.path.isdir, sys.path):
        with contextlib.suppress(OSError):
            installed |= {name for name in os.listdir(folder) if name.endswith(".dist-info")}  # noqa: PTH208
    package = Path(__file__).parents[1]
    code = sorted(path for part in ("guest", "run", "values") for path in (package / part).rglob("*.py"))
    return fingerprint(sys.version, *sorted(installed), *(path.read_bytes() for path in code))


def cached(runner: Runner, folder: Path, salt: str = "", keep_failed: bool = True) -> Runner:
    """The runner, with each Observation saved under all that it depends on."""
    versions = software()

    def run(job: Job) -> Observation:
        path = folder / f"{fingerprint(job.digest, versions, salt)}.json"
        with contextlib.suppress(OSError, ValueError):  # absent or damaged
            return Observation.model_validate_json(path.read_bytes())
        observation = runner(job)
        failed = observation.failures or any(
            reading.failure and reading.failure.cause != "exception" for reading in observation.readings.values()
        )
        if keep_failed or not failed:
            with contextlib.suppress(OSError):  # a cache that cannot be written costs only time
                save(path, observation.model_dump_json(exclude_defaults=True))
        return observation

    return run
