"""Grades every student, and saves each result as it finishes."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from checker.batch.one_student import grade_student
from checker.batch.request import Request
from checker.batch.running import Running, start_running
from checker.catalogue.shape import Exercise
from checker.marking.applying import with_marks
from checker.marking.reading import read_marks
from checker.output.file_names import file_names
from checker.output.folder import OutputFolder
from checker.output.stored import ClassRecord, CourseAnswer, StudentRecord
from checker.submissions.roster import find_students
from checker.submissions.student import Student

ShowProgress = Callable[[int, int], None]  # is given the number of students who are done, and of all students


def grade_class(request: Request, show_progress: ShowProgress) -> list[str]:
    """Grade into the output folder, and return the names of the files that are no student's work."""
    course, folder = request.course, OutputFolder(request.out)
    exercises = course.exercises(request.exercise_ids, hidden=True)
    roster = find_students(course.outline, request.paths, request.out, request.due)
    files = file_names([student.id for student in roster.students])
    class_record = ClassRecord(title=course.catalogue.title, files=files, slots=_course_answers(exercises))
    marks = read_marks(request.out, class_record).marks  # bad marks are refused before any work is done

    def save(record: StudentRecord) -> None:
        file = files[record.result.student]
        folder.save_record(file, record)
        folder.save_result(file, with_marks(record, marks))

    show_progress(0, len(roster.students))
    running = start_running(request, exercises, folder.runs)
    # The kernels are closed first, or after Ctrl-C the threads would wait for their notebooks to end.
    with ThreadPoolExecutor(running.jobs) as threads, contextlib.closing(running):
        folder.begin(class_record)
        _grade_in_parallel(roster.students, running, threads, save, show_progress)
    folder.finish(class_record)
    return roster.ignored


def _course_answers(exercises: Sequence[Exercise]) -> tuple[CourseAnswer, ...]:
    answers = []
    for exercise in exercises:
        share = exercise.points / len(exercise.answers)
        for answer in exercise.answers:
            answers.append(CourseAnswer(exercise=exercise.id, answer=answer.key, points=share, rubric=answer.rubric))
    return tuple(answers)


def _grade_in_parallel(
    students: Sequence[Student],
    running: Running,
    threads: ThreadPoolExecutor,
    save: Callable[[StudentRecord], None],
    show_progress: ShowProgress,
) -> None:
    stopped = threading.Event()

    def grade_and_save(student: Student) -> None:
        record = grade_student(student, running)
        if not stopped.is_set():  # a run that we cut short is no result
            save(record)

    try:
        tasks = [threads.submit(grade_and_save, student) for student in students]
        for done, task in enumerate(as_completed(tasks), 1):
            task.result()
            show_progress(done, len(students))
    finally:
        stopped.set()
        threads.shutdown(wait=False, cancel_futures=True)
