"""`check grade`: finds the students, grades them into the output folder, and publishes it."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from checker.batch.deadlines import deadlines_for
from checker.batch.one_student import grade_student, read_starters
from checker.batch.publish import publish
from checker.batch.recording import Recorder
from checker.batch.request import Request
from checker.batch.roster import Student, find_students
from checker.batch.running import start_running
from checker.batch.summary import Summary
from checker.catalogue.shape import Exercise
from checker.output.file_names import file_names
from checker.output.folder import OutputFolder
from checker.output.guarding import locked, refuse_changed_grades, refuse_foreign_files

ShowProgress = Callable[[int, int], None]  # is given the number of students who are done, and of all students

_FROM_A_RELEASE = (
    "This course is a release, which has no hidden tests and no second data, and whose key students can decode. "
    "For marks, grade with the course that it was made from."
)


def grade_class(request: Request, show_progress: ShowProgress) -> Summary:
    folder = OutputFolder(request.out)
    exercises = request.course.exercises(request.exercise_ids, hidden=True)
    roster = find_students(request.course.outline, request.paths, request.out, request.due)
    ids = [student.id for student in roster.students]
    refuse_foreign_files(folder, file_names(ids).values())
    with locked(folder):
        refuse_changed_grades(folder)
        deadlines = deadlines_for(request, roster.students)
        recorder = Recorder(request, ids, exercises, deadlines)
        _grade_in_parallel(request, roster.students, exercises, recorder, show_progress)
        recorder.finish()
        summary = publish(request.out)
    summary.ignored = roster.ignored
    summary.notes += [*recorder.notes, *deadlines.notes]
    if request.course.is_release:
        summary.notes.append(_FROM_A_RELEASE)
    return summary


def _grade_in_parallel(
    request: Request,
    students: Sequence[Student],
    exercises: Sequence[Exercise],
    recorder: Recorder,
    show_progress: ShowProgress,
) -> None:
    show_progress(0, len(students))
    starters = read_starters(request.course)
    running = start_running(request, exercises, OutputFolder(request.out).runs, students)
    stopped = threading.Event()

    def grade_and_save(student: Student) -> None:
        record = grade_student(student, running, starters, recorder)
        if not stopped.is_set():  # a run that we cut short is no result
            recorder.save(record)

    # The kernels are closed first, or after Ctrl-C the threads would wait for their notebooks to end.
    with ThreadPoolExecutor(running.jobs) as threads, contextlib.closing(running):
        recorder.begin()
        try:
            tasks = [threads.submit(grade_and_save, student) for student in students]
            for done, task in enumerate(_as_they_end(tasks), 1):
                task.result()
                show_progress(done, len(students))
        finally:
            stopped.set()
            threads.shutdown(wait=False, cancel_futures=True)


def _as_they_end(tasks: Sequence[Future[None]]) -> Iterator[Future[None]]:
    """It waits a moment at a time, because on Windows Ctrl-C does not end a wait."""
    ended: queue.Queue[Future[None]] = queue.Queue()
    for task in tasks:
        task.add_done_callback(ended.put)
    left = len(tasks)
    while left:
        with contextlib.suppress(queue.Empty):
            yield ended.get(timeout=0.2)
            left -= 1
