"""What runs a class's notebooks: the keys, the kernels here or on a cluster, and the saved runs."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from checker.batch.class_imports import class_imports
from checker.batch.request import Request
from checker.batch.roster import Student
from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Unusable
from checker.grade.follow_through import FollowThrough
from checker.grade.grader import Grader
from checker.grade.key import KeyOptions, libraries, obtain_key
from checker.grade.openings import Openings
from checker.grade.placeholders import with_placeholders
from checker.grade.terminal import line, say
from checker.run.accidents import cores, jobs_that_fit
from checker.run.isolation import WAYS_TO_GRADE, require_sandbox
from checker.run.job import Runner
from checker.run.launcher import Sandbox
from checker.run.pool import LocalPool
from checker.run.saved_runs import CachedRunner, key_folder

if TYPE_CHECKING:
    from checker.run.cluster import ClusterPool


@dataclass(frozen=True)
class Running:
    grader: Grader
    runner: Runner
    jobs: int  # how many notebooks to run at once
    close: Callable[[], None]  # also ends the runs that are under way


def start_running(
    request: Request, exercises: Sequence[Exercise], saved_runs: Path, students: Sequence[Student]
) -> Running:
    """Make the keys and open a pool of kernels. The caller must close what this returns."""
    hidden_paths = (request.course.root, key_folder(), request.out, *request.paths)
    private = tuple(str(path.resolve()) for path in hidden_paths)
    sandbox = _local_sandbox(request, private)
    grader = _grader(request, exercises, sandbox)
    pool: LocalPool | ClusterPool
    if request.scheduler:
        pool = _cluster(request.scheduler, grader, private if request.confined else None)
        jobs = request.jobs or pool.jobs
    else:
        jobs = jobs_that_fit(min(request.jobs or cores(), len(students)))
        pool = LocalPool(grader.key.imports, sandbox, is_shared=jobs > 1)
    closing = contextlib.ExitStack()
    closing.callback(pool.close)
    if isinstance(pool, LocalPool) and (request.rerun or not saved_runs.exists()):  # otherwise none may be needed
        pool.prepare(jobs)
    imports = class_imports(request.course, students, grader.key.imports)
    grader = replace(grader, openings=Openings.in_course(request.course, imports))
    if request.course.catalogue.has_follow_through and not request.course.is_release:
        here = pool if isinstance(pool, LocalPool) else LocalPool(grader.key.imports, sandbox, is_shared=False)
        closing.callback(here.close)
        run_solution = CachedRunner(here.run, saved_runs, sandbox is not None, request.rerun)
        grader = replace(grader, follow_through=FollowThrough(request.course, grader.key, run_solution))
    return Running(grader, CachedRunner(pool.run, saved_runs, request.confined, request.rerun), jobs, closing.close)


def _local_sandbox(request: Request, private: Sequence[str]) -> Sandbox | None:
    if not request.confined:
        return None
    try:
        return require_sandbox(private, *WAYS_TO_GRADE)
    except Unusable:
        if not request.scheduler:
            raise
        return None  # only the reference runs here


def _grader(request: Request, exercises: Sequence[Exercise], sandbox: Sandbox | None) -> Grader:
    """Make the keys on this machine, wherever the students' notebooks will run."""
    course = request.course
    options = KeyOptions(confined=sandbox is not None, rerun=request.rerun, is_for_marks=True)
    pool = LocalPool(libraries(course, by_notebook(exercises)), sandbox, is_shared=False)
    with contextlib.closing(pool):
        key = obtain_key(course, exercises, pool.run, options)
        on_second_data = replace(options, files=course.second_supplied)
        second_key = obtain_key(course, exercises, pool.run, on_second_data) if course.second_supplied else None
    return Grader(
        course,
        exercises,
        with_placeholders(key, course, student_works_in_starters=False),
        second_key,
        finds_causes=True,
    )


def _cluster(address: str, grader: Grader, private: tuple[str, ...] | None) -> "ClusterPool":
    try:
        from checker.run.cluster import ClusterPool, Settings
    except ImportError:
        raise Unusable("--scheduler needs Dask. Install this package with its `cluster` extra.") from None
    settings = Settings(grader.key.imports, private, grader.course.digest)
    return ClusterPool(address, settings, lambda text: say(line(text, "yellow"), error=True))
