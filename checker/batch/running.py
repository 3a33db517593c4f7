"""What runs a class's notebooks: the keys, the kernels here or on a cluster, and the saved runs."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from checker.batch.request import Request
from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Unusable
from checker.grading.cache import cached, key_folder
from checker.grading.grader import Grader
from checker.grading.key import libraries, make_key, obtain_key
from checker.grading.starters import with_placeholders
from checker.records.job import Runner
from checker.run.isolation import require_sandbox
from checker.run.launcher import Sandbox
from checker.run.pool import LocalPool

if TYPE_CHECKING:
    from checker.batch.cluster import ClusterPool


@dataclass(frozen=True)
class Running:
    grader: Grader
    runner: Runner
    jobs: int  # how many notebooks to run at once
    close: Callable[[], None]  # also ends the runs that are under way


def start_running(request: Request, exercises: Sequence[Exercise], saved_runs: Path) -> Running:
    """Make the keys and open a pool of kernels. The caller must close what this returns."""
    hidden_paths = (request.course.root, key_folder(), request.out, *request.paths)
    private = [str(path.resolve()) for path in hidden_paths]
    sandbox = _local_sandbox(request, private)
    grader = _grader(request, exercises, sandbox)
    imports = grader.key.imports
    pool = _cluster(request, imports, private) if request.scheduler else LocalPool(imports, sandbox)
    to_close = contextlib.ExitStack()
    folder = to_close.enter_context(_cache_folder(saved_runs, request.rerun))
    to_close.callback(pool.close)
    return Running(grader, cached(pool.run, folder, str(request.confined)), request.jobs or pool.slots, to_close.close)


@contextlib.contextmanager
def _cache_folder(folder: Path, rerun: bool) -> Iterator[Path]:
    """For --rerun, an empty folder, whose new runs replace the saved ones at the end."""
    if not rerun:
        yield folder
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as empty:
        try:
            yield Path(empty)
        finally:
            for path in Path(empty).glob("*.json"):
                path.replace(folder / path.name)


def _local_sandbox(request: Request, private: Sequence[str]) -> Sandbox | None:
    if not request.confined:
        return None
    try:
        return require_sandbox(private, "Give --no-sandbox")
    except Unusable:
        if not request.scheduler:
            raise
        return None  # only the reference runs here


def _grader(request: Request, exercises: Sequence[Exercise], sandbox: Sandbox | None) -> Grader:
    """Make the keys on this machine, wherever the students' notebooks will run."""
    course = request.course
    data_sets = [files for files in (course.supplied, course.second_supplied) if files]
    with contextlib.closing(LocalPool(libraries(course, by_notebook(exercises)), sandbox)) as pool:
        if request.rerun and not course.is_release:
            with _cache_folder(key_folder(), rerun=True) as folder:
                runner = cached(pool.run, folder, str(bool(sandbox)), keep_failed=False)
                keys = [make_key(course, by_notebook(exercises), runner, files) for files in data_sets]
        else:
            keys = [obtain_key(course, exercises, pool.run, bool(sandbox), files) for files in data_sets]
    return Grader(course, exercises, with_placeholders(keys[0], course, student_works_in_starters=False), *keys[1:])


def _cluster(request: Request, imports: Sequence[str], private: Sequence[str]) -> "ClusterPool":
    try:
        from checker.batch.cluster import ClusterPool
    except ImportError:
        raise Unusable("--scheduler needs Dask. Install this package with its `cluster` extra.") from None
    return ClusterPool(request.scheduler or "", imports, private if request.confined else None)
