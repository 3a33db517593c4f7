"""Saves runs, so that none is made twice. A saved run is used only while all that it depended on is unchanged."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import platformdirs

from checker.files import fingerprint, save, save_if_changed
from checker.kernel.observation import Observation
from checker.notebooks.names import mentions
from checker.run.job import Job, Runner
from checker.run.launcher import KEPT_IN_SANDBOX, python_path
from checker.run.software import our_code_digest
from checker.values.buffers_in_json import Store
from checker.values.record import Record

MAX_HASHED_BYTES = 50 * 2**20  # a larger file is known by its size and its time


def key_folder() -> Path:
    """The user's cache folder, which holds keys and the runs that they were made from."""
    return Path(os.environ.get("CHECK_CACHE_DIR") or platformdirs.user_cache_path("check", appauthor=False))


def machine_digest() -> str:
    """A fingerprint of the interpreter, all installed versions, our own code, and the settings of a kernel."""
    variables = [os.environ.get(name, "") for name in (*KEPT_IN_SANDBOX, "CHECK_LAUNCHER")]
    settings = (sys.version, sys.platform, time.tzname, python_path(), variables)
    return fingerprint(ascii(settings), our_code_digest(), *sorted(_installed()), *sorted(_on_python_path()))


class _SavedRun(Record):
    observation: Observation
    outside_files: dict[str, str]  # the digest that each had, by its path


@dataclass(frozen=True)
class CachedRunner:
    """A Runner that saves each Observation in `folder`. A Fault passes through, and so is never saved."""

    runner: Runner
    folder: Path
    confined: bool
    rerun: bool = False  # make every run again
    keeps_failures: bool = True
    repetition: int = 0  # tells apart several runs of one job

    def __call__(self, job: Job) -> Observation:
        path = self.folder / f"{fingerprint(job.digest, self._machine, *self._variables_named_in(job))}.json"
        saved = None if self.rerun else _load(path, self._buffers)
        if saved is not None:
            return saved
        with contextlib.suppress(OSError):  # so that an outdated run is gone even if this one is not saved
            path.unlink()
        observation = self.runner(job)
        if self._is_worth_saving(observation):
            digests = {file: file_digest(Path(file)) for file in observation.outside_files}
            with contextlib.suppress(OSError, ValueError):  # a cache that cannot be written costs only time
                saved_run = _SavedRun(observation=observation, outside_files=digests)
                save(path, saved_run.model_dump_json(exclude_defaults=True, context=self._buffers))
        return observation

    @property
    def _buffers(self) -> Store:
        """Where large values are saved, each only once, since most of a class has the same one."""
        folder = self.folder / "buffers"
        return Store(partial(_keep_buffer, folder), partial(_fetch_buffer, folder))

    def _is_worth_saving(self, observation: Observation) -> bool:
        if any(incident.kind == "network_used" for incident in observation.all_incidents):
            return False  # nothing tells whether the other side has changed
        if not self.confined and any(incident.kind == "missing_file" for incident in observation.all_incidents):
            return False  # the file may be there next time
        return self.keeps_failures or not (observation.failures or observation.met_a_limit)

    @cached_property
    def _machine(self) -> str:
        return fingerprint(ascii((self.confined, self.repetition)), machine_digest())

    def _variables_named_in(self, job: Job) -> list[str]:
        """The environment variables that the code names, with their values. In the sandbox it can read none."""
        code = "\n".join(source for source in job.cells.values() if "environ" in source or "getenv" in source)
        named = [] if self.confined or not code else [name for name in os.environ if mentions(code, name)]
        return [f"{name}={os.environ[name]}" for name in sorted(named)]


def _keep_buffer(folder: Path, data: bytes) -> str:
    name = fingerprint(data)
    save_if_changed(folder / name, data)
    return name


def _fetch_buffer(folder: Path, name: str) -> bytes:
    data = (folder / Path(name).name).read_bytes()
    if fingerprint(data) != name:
        raise ValueError("it is damaged")
    return data


def _load(path: Path, buffers: Store) -> Observation | None:
    try:
        saved = _SavedRun.model_validate_json(path.read_bytes(), context=buffers)
    except (OSError, ValueError):  # it is absent or damaged
        return None
    is_current = all(file_digest(Path(file)) == digest for file, digest in saved.outside_files.items())
    return saved.observation if is_current else None


def file_digest(path: Path) -> str:
    """A fingerprint of a file. The path comes from a kernel, so it may name anything, such as an endless device."""
    try:
        status = path.stat()
        if not path.is_file() or not 0 < status.st_size <= MAX_HASHED_BYTES:
            return f"{status.st_size} bytes at {status.st_mtime_ns}"
        return fingerprint(path.read_bytes())
    except (OSError, ValueError):
        return "absent"


def _installed() -> Iterator[str]:
    """Each library's folder of metadata, whose name holds its version."""
    for folder in sys.path:
        with contextlib.suppress(OSError):
            yield from (name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info")))  # noqa: PTH208


def _on_python_path() -> Iterator[str]:
    """The names that can be imported from there. A run that lacked one of them may now end otherwise."""
    for folder in map(Path, python_path()):
        yield from (path.name for path in folder.glob("*.py"))
        yield from (path.parent.name for path in folder.glob("*/__init__.py"))
