"""What runs a class's notebooks: the key, the kernels here or on a cluster, and the saved runs."""

import contextlib
import functools
import sys
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise, by_notebook
from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.classmates import Classmates
from checker.grade.courses_solution import CoursesSolution
from checker.grade.follow_through import FollowThrough
from checker.grade.grader import Grader, GradingStep, HandedIn, with_causes
from checker.grade.key import KeyOptions, obtain_key
from checker.grade.libraries import libraries
from checker.grade.other_variants import OtherVariants
from checker.grade.solution import is_library
from checker.grade.starters import Openings, with_placeholders
from checker.grade.terminal import line, say
from checker.grade.typed_in import TypedIn
from checker.notebooks.cells import Submission
from checker.notebooks.file_names import modules_among
from checker.notebooks.handin import hand_in
from checker.notebooks.needs import ON_FIRST_USE, modules_loaded_by
from checker.run.job import Runner
from checker.run.launcher import WAYS_TO_GRADE, Sandbox, require_sandbox
from checker.run.limits import cores, jobs_that_fit
from checker.run.once import once_for_each
from checker.run.pool import LocalPool, PoolWithoutTurns
from checker.run.saved_runs import CachedRunner, key_folder
from checker.teacher.downloads import FoundStudent

if TYPE_CHECKING:
    from checker.run.cluster import ClusterPool
    from checker.teacher.grading import Request


SAMPLE_SIZE = 24
MIN_STUDENTS = 3  # so that no single student chooses
MIN_SHARE = 0.25


def class_imports(course: Course, students: Sequence[FoundStudent], loaded: Collection[str]) -> frozenset[str]:
    """The installed libraries that much of a class imports, less those that are `loaded` anyway. No code is run."""
    sample = students[:: max(len(students) // SAMPLE_SIZE, 1)]
    counts = Counter(module for student in sample for module in _modules_of(student, course))
    common = (module for module, count in counts.items() if count >= max(MIN_STUDENTS, MIN_SHARE * len(sample)))
    of_course = modules_among(course.supplied.content)
    return frozenset(
        module
        for module in common
        if module not in loaded and module.partition(".")[0] not in of_course and _may_load_early(module)
    )


def _modules_of(student: FoundStudent, course: Course) -> set[str]:
    submissions = (work for work in _work_of(student, course).values() if isinstance(work, Submission))
    return {module for work in submissions for cell in work.notebook.code for module in modules_loaded_by(cell.source)}


def _work_of(student: FoundStudent, course: Course) -> HandedIn:
    with contextlib.suppress(Exception):  # grading this student tells what is wrong
        return hand_in(student.attempts[-1].entries, course.expected_notebooks).notebooks
    return {}


def _may_load_early(module: str) -> bool:
    parts = module.split(".")
    if parts[0] in sys.stdlib_module_names or not is_library(module):
        return False
    return (module in ON_FIRST_USE or not any(part.startswith("_") for part in parts)) and _is_installed(parts)


def _is_installed(parts: Sequence[str]) -> bool:
    """Whether the module can be imported. `importlib.util.find_spec` would import its packages to tell."""
    folders: Sequence[str] = [folder for folder in sys.path if folder]
    for part in parts:
        spec = PathFinder.find_spec(part, folders) if folders else None
        if spec is None:
            return False
        folders = list(spec.submodule_search_locations or ())
    return True


@dataclass(frozen=True)
class Kernels:
    """All that a class is graded with."""

    grader: Grader
    runner: Runner
    steps: Sequence[GradingStep]
    openings: Openings
    jobs: int  # how many students to grade at once
    close: Callable[[], None]  # also ends the runs that are under way
    unsaved_runner: Runner
    run_here: Runner  # on this machine, for a solution
    key_for: Callable[[Course, Sequence[Exercise]], Key]  # for another form of the course
    classmates: Classmates
    # In a course with variants: those of each variant, and for None those of the course as its author has it.
    of_variant: "Callable[[int | None], Kernels] | None" = None


def start_kernels(
    request: "Request", exercises: Sequence[Exercise], saved_runs: Path, students: Sequence[FoundStudent]
) -> Kernels:
    """Make the key and open a pool of kernels. The caller must close what this returns."""
    sandbox, variants = _local_sandbox(request), request.course.catalogue.variants
    here = _local_pool(request, libraries(request.course, by_notebook(exercises)), sandbox, len(students))
    pool: LocalPool | ClusterPool = here
    # On a server, each thread runs one notebook. Otherwise some judge while others wait for a kernel.
    jobs = here.size if request.is_on_a_server else 2 * here.size
    with ThreadPoolExecutor(here.size) as threads, contextlib.ExitStack() as after_an_error:
        after_an_error.callback(here.close)
        if not request.scheduler and (request.rerun or request.is_on_a_server or not saved_runs.exists()):
            here.prepare()
        options = KeyOptions(confined=sandbox is not None, rerun=request.rerun, is_for_marks=True)
        key = _key(request.course, exercises, here.run, replace(options, threads=threads))
        grader, imports = Grader(request.course, exercises, key), class_imports(request.course, students, key.imports)
        # Each variant may need an opening of its own, and those would all load the class's libraries.
        at_start, imports = ((*key.imports, *sorted(imports)), frozenset()) if variants else (key.imports, imports)
        here.load(at_start)
        if request.scheduler:
            pool = _cluster(request.scheduler, grader, _private(request) if request.confined else None)
            jobs = request.jobs or pool.jobs
            after_an_error.callback(pool.close)
        closing = after_an_error.pop_all()
    runner = CachedRunner(pool.run, saved_runs, request.confined, request.rerun)
    run_solution = CachedRunner(here.run, saved_runs, sandbox is not None, request.rerun)

    def key_for(course: Course, its_exercises: Sequence[Exercise]) -> Key:
        return _key(course, its_exercises, here.run, options)

    @once_for_each
    def grader_of(number: int) -> Grader:
        course = request.course.as_variant(number)
        return Grader(course, exercises, key_for(course, exercises))

    @once_for_each
    def kernels_of(number: int | None) -> Kernels:
        its = grader if number is None else grader_of(number)
        its = replace(its, right_solutions=[CoursesSolution(its.course, its.key, run_solution)])
        openings, of_variant = Openings.in_course(its.course, imports), kernels_of if variants else None
        classmates = Classmates(its, runner, openings)
        for student in () if variants else sorted(students, key=lambda student: fingerprint(student.name)):
            classmates.add(student.name, functools.partial(_work_of, student, its.course))
        steps: list[GradingStep] = [with_causes]
        if not its.course.is_release:  # which has no solution to run
            steps += (
                [FollowThrough(its.course, its.key, run_solution)] if its.course.catalogue.has_follow_through else []
            )
            steps.append(TypedIn(its.course, its.key, run_solution))
        steps += [OtherVariants(variants, grader_of)] if variants else []
        its = classmates.for_comparing(its)
        return Kernels(
            its, runner, steps, openings, jobs, closing.close, pool.run, here.run, key_for, classmates, of_variant
        )

    return kernels_of(None)


def _private(request: "Request") -> tuple[str, ...]:
    return tuple(str(path.resolve()) for path in (request.course.root, key_folder(), request.out, *request.paths))


def _local_sandbox(request: "Request") -> Sandbox | None:
    if not request.confined:
        return None
    try:
        return require_sandbox(_private(request), *WAYS_TO_GRADE)
    except Unusable:
        if not request.scheduler:
            raise
        return None  # only the reference runs here


def _local_pool(request: "Request", imports: Sequence[str], sandbox: Sandbox | None, students: int) -> LocalPool:
    if request.scheduler:
        return LocalPool(imports, sandbox)
    if request.is_on_a_server:
        return PoolWithoutTurns(imports, sandbox, jobs_that_fit(cores()))
    return LocalPool(imports, sandbox, jobs_that_fit(min(request.jobs or cores(), students)))


def _key(course: Course, exercises: Sequence[Exercise], run_here: Runner, options: KeyOptions) -> Key:
    """The key is made on this machine, wherever the students' notebooks will run."""
    return with_placeholders(obtain_key(course, exercises, run_here, options), course, student_works_in_starters=False)


def _cluster(address: str, grader: Grader, private: tuple[str, ...] | None) -> "ClusterPool":
    try:
        from checker.run.cluster import ClusterPool, ClusterSettings
    except ImportError:
        raise Unusable("--scheduler needs Dask. Install this package with its `cluster` extra.") from None
    settings = ClusterSettings(grader.key.imports, private, grader.course.digest)
    return ClusterPool(address, settings, lambda text: say(line(text, "yellow"), error=True))
