"""Saves runs, so that none is made twice."""

import contextlib
import os
import sys
from pathlib import Path

import platformdirs

from checker.disk.fingerprint import fingerprint
from checker.disk.saving import save
from checker.records.job import Job, Runner
from checker.records.observation import Observation

_PACKAGES_IN_A_RUN = ("guest", "records", "run", "syntax", "values")


def key_folder() -> Path:
    return Path(os.environ.get("CHECK_CACHE_DIR") or platformdirs.user_cache_path("check", appauthor=False))


def software_digest() -> str:
    """Changes with the interpreter, any installed version, or our own code that a run goes through."""
    installed: set[str] = set()
    for folder in filter(os.path.isdir, sys.path):
        with contextlib.suppress(OSError):
            installed |= {name for name in os.listdir(folder) if name.endswith(".dist-info")}  # noqa: PTH208
    package = Path(__file__).parents[1]
    code = sorted(path for part in _PACKAGES_IN_A_RUN for path in (package / part).rglob("*.py"))
    return fingerprint(sys.version, *sorted(installed), *(path.read_bytes() for path in code))


def cached(runner: Runner, folder: Path, salt: str = "", keep_failed: bool = True) -> Runner:
    """The runner, with each Observation saved in `folder` under a fingerprint of all that it depends on."""
    software = software_digest()

    def run(job: Job) -> Observation:
        path = folder / f"{fingerprint(job.digest, software, salt)}.json"
        with contextlib.suppress(OSError, ValueError):  # it is absent or damaged
            return Observation.model_validate_json(path.read_bytes())
        observation = runner(job)
        if keep_failed or not (observation.failures or observation.met_a_limit):
            with contextlib.suppress(OSError):  # a cache that cannot be written costs only time
                save(path, observation.model_dump_json(exclude_defaults=True))
        return observation

    return run
