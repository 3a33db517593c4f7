"""Grades every student, and saves each result as it finishes."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from checker.batch.publish import save_result
from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise, by_notebook
from checker.disk.fingerprint import fingerprint
from checker.errors import Unusable
from checker.feedback.result import StudentResult
from checker.grading.cache import Runner, cached, key_folder
from checker.grading.grader import Graded, Grader
from checker.grading.key import libraries, obtain_key
from checker.marking.marks import Marks
from checker.output.folder import Given, Register, Sheaf, Slot, Store, file_names
from checker.records.notebook import Submission
from checker.records.run import Reading
from checker.records.verdict import Finding
from checker.run.isolation import require_sandbox
from checker.run.launcher import Sandbox
from checker.run.pool import LocalPool
from checker.submissions.attempts import Student
from checker.submissions.handin import HandIn, hand_in
from checker.submissions.roster import Roster
from checker.values.show import as_python, shorten, show

if TYPE_CHECKING:
    from checker.batch.cluster import ClusterPool

MAX_TEXT = 30_000  # a spreadsheet's cell holds no more
MAX_CODE = 5000


@dataclass(frozen=True)
class Batch:
    course: Course
    paths: Sequence[Path]
    out: Path
    ids: Sequence[str] = ()
    jobs: int | None = None
    scheduler: str | None = None
    confined: bool = True
    due: datetime | None = None


def grade_class(batch: Batch, advance: Callable[[int, int], None]) -> list[str]:
    """Calls `advance` with the students done and their number. Returns the files that are nobody's work."""
    course, store = batch.course, Store(batch.out)
    exercises = course.exercises(batch.ids, hidden=True)
    roster = Roster(course.outline, batch.paths, batch.out, batch.due)
    slots = (
        Slot(exercise=e.id, answer=a.name, points=e.points / len(e.answers), rubric=a.review)
        for e in exercises
        for a in e.answers
    )
    files = file_names([student.id for student in roster.students])
    register = Register(title=course.catalogue.title, files=files, slots=tuple(slots))
    marks = Marks(batch.out, register)  # bad marks are refused before any work is done
    private = [str(path.resolve()) for path in (course.root, key_folder(), batch.out, *batch.paths)]
    try:
        sandbox = require_sandbox(private, "Give --no-sandbox") if batch.confined else None
    except Unusable:
        if not batch.scheduler:
            raise
        sandbox = None  # only the reference runs here
    advance(0, len(files))
    grader = _grader(course, exercises, sandbox)
    stopped = threading.Event()

    def grade_one(student: Student) -> None:
        sheaf = _sheaf(student, grader, runner)
        if not stopped.is_set():  # a run that we cut short is no result
            store.save_sheaf(files[student.id], sheaf)
            save_result(store, files[student.id], marks.apply(sheaf))

    pool = _cluster(batch, grader.key.imports, private) if batch.scheduler else LocalPool(grader.key.imports, sandbox)
    with ThreadPoolExecutor(batch.jobs or pool.slots) as threads, contextlib.closing(pool):
        store.begin(register)
        runner = cached(pool.run, store.runs, str(batch.confined))
        try:
            for done, task in enumerate(as_completed(threads.submit(grade_one, s) for s in roster.students), 1):
                task.result()
                advance(done, len(files))
        finally:
            stopped.set()
            threads.shutdown(wait=False, cancel_futures=True)
    store.tidy()
    store.save_register(register.model_copy(update={"is_complete": True}))
    return roster.ignored


def _grader(course: Course, exercises: Sequence[Exercise], sandbox: Sandbox | None) -> Grader:
    """The keys are made on this machine, whatever runs the students."""
    with contextlib.closing(LocalPool(libraries(course, by_notebook(exercises)), sandbox)) as pool:
        supplies = filter(None, (course.supplied, course.second_supplied))
        return Grader(course, exercises, *(obtain_key(course, exercises, pool.run, bool(sandbox), s) for s in supplies))


def _cluster(batch: Batch, imports: Sequence[str], private: Sequence[str]) -> "ClusterPool":
    try:
        from checker.batch.cluster import ClusterPool
    except ImportError:
        raise Unusable("--scheduler needs Dask. Install this package with its `cluster` extra.") from None
    return ClusterPool(batch.scheduler or "", imports, private if batch.confined else None)


def _sheaf(student: Student, grader: Grader, runner: Runner) -> Sheaf:
    try:
        work = hand_in(student.entries, grader.course.outline)
        graded = grader.failed(student.doubt) if student.doubt else grader.grade(work.notebooks, runner)
    except Unusable:
        raise
    except Exception as error:  # whatever one submission sets off, everyone else is graded
        work, graded = HandIn({}), grader.failed(f"grading failed with {type(error).__name__}: {error}")
    relevant = [work.notebooks[e.notebook] for e in grader.exercises if e.notebook in work.notebooks]
    status = "graded" if any(isinstance(w, Submission) for w in relevant) else "unreadable" if relevant else "missing"
    about = {"student": student.id, "status": "fault" if graded.result.score is None else status}
    result = StudentResult.model_validate(
        dict(graded.result) | about | student.details | {"passed_over": work.passed_over}
    )
    failures = [
        failure
        for run in graded.runs.values()
        for failure in (*run.observation.failures.values(), *(r.failure for r in run.observation.readings.values()))
    ]
    given, code = _evidence(graded)
    return Sheaf(result=result, given=given, code=code, over_limit=any(f and f.cause != "exception" for f in failures))


def _evidence(graded: Graded) -> tuple[dict[str, dict[str, Given]], dict[str, dict[int, str]]]:
    given: dict[str, dict[str, Given]] = {}
    code: dict[str, dict[int, str]] = {}
    for exercise in graded.result.exercises:
        run = graded.runs.get(exercise.notebook)
        readings = run.observation.readings if run else {}
        given[exercise.id] = {
            name: _given(readings.get(name), v.finding) for name, v in graded.grade[exercise.id].items()
        }
        cited = {answer.cell for answer in exercise.answers}
        cells = {c.number: shorten(c.source, MAX_CODE) for c in run.notebook.cells if c.number in cited} if run else {}
        code.setdefault(exercise.notebook, {}).update(cells)
    return given, code


def _given(reading: Reading | None, finding: Finding | None) -> Given:
    if reading is None or reading.failure:
        return Given(digest=fingerprint()[:10], text="")
    python = as_python(reading.value)
    python = python if python and len(python) < 2000 else None
    text = shorten(reading.value, MAX_TEXT) if isinstance(reading.value, str) else python or show(reading.value)
    advice = finding.facts.get("say") if finding and finding.code == "known_mistake" else None
    return Given(digest=fingerprint(repr(reading.value))[:10], text=text, python=python, advice=advice)
