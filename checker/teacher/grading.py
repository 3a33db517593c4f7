"""`check grade`: finds the students, grades them into the gradebook, and writes the output folder's files."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.catalogue.tasks import tasks_of
from checker.errors import Unusable
from checker.gradebook import recording
from checker.gradebook.assignment import AskedExercise, Assignment
from checker.gradebook.book import Gradebook
from checker.gradebook.folder import SAVED_RUNS, is_output_folder, locked, open_gradebook
from checker.gradebook.names import some_names
from checker.gradebook.recording import GradedAttempt
from checker.gradebook.sheet_import import import_marks
from checker.gradebook.tables import Attempt, Student
from checker.gradebook.variant_list import VariantList
from checker.notebooks.file_names import VARIANT_LIST
from checker.notebooks.handin import hand_in
from checker.teacher.attempts import fingerprint_of, grade_attempt, read_starters
from checker.teacher.deadlines import attempts_to_grade, lateness_of, on_unknown_times, set_extensions
from checker.teacher.downloads import FoundStudent
from checker.teacher.kernels import start_kernels
from checker.teacher.publish import publish, refuse_changed_grades, refuse_foreign_files, write_students_files
from checker.teacher.roster import could_be_anyones, find_students, is_named_after_the_course, one_student_or_a_class
from checker.teacher.shared_code import own_code_in
from checker.teacher.similar import given_in
from checker.teacher.summary import ClassSummary
from checker.teacher.unchanged import Unchanged

ShowProgress = Callable[[int, int], None]  # is given the number of students who are done, and of all to grade
_Graded = tuple[Student, list[GradedAttempt]]
_FROM_A_RELEASE = (
    "This course is a release, which has no hidden tests and cannot find typed-in answers, and whose key students can "
    "decode. For marks, grade with the course that it was made from."
)


@dataclass(frozen=True)
class Request:
    """What one `check grade` command asks for."""

    course: Course
    paths: Sequence[Path]  # the submissions
    out: Path
    exercise_ids: Sequence[str] = ()  # none means all
    jobs: int | None = None
    scheduler: str | None = None
    confined: bool = True
    due: datetime | None = None
    extensions: Path | None = None
    add: bool = False  # keep the results that the folder holds
    rerun: bool = False  # ignore saved runs and keys
    student: str | None = None  # whose work all of `paths` is
    is_on_a_server: bool = False  # students wait for each run, and it is not known how many will come

    @property
    def deadline(self) -> datetime | None:
        return self.due or self.course.catalogue.due


def grade_class(request: Request, show_progress: ShowProgress) -> ClassSummary:
    """Each run is saved as it ends and each student within a second, so a stopped command can go on."""
    course, out = request.course, request.out
    exercises = course.exercises(request.exercise_ids, hidden=True)
    roster = find_students(course.expected_notebooks, request.paths, out, request.student)
    if is_output_folder(out):
        book = open_gradebook(out)
    else:
        refuse_foreign_files(out, [student.name for student in roster.students])
        book = Gradebook(out)

    with locked(out):
        notes = _take_in_marks(book)
        with book.transaction():
            refuse_changed_grades(book)
            found = _told_apart(book, request, roster.students)
        notes += _grade_students(book, request, found, exercises, show_progress)
        summary = publish(book)
    notes += on_unknown_times(found, request.deadline, course.catalogue.late)
    notes += [_FROM_A_RELEASE] if course.is_release else []
    return replace(summary, ignored=roster.ignored, notes=list(dict.fromkeys([*summary.notes, *notes])))


def _take_in_marks(book: Gradebook) -> list[str]:
    """Before the answers change, since a row that the teacher added is about the answer that they saw."""
    # A row may name a student whom this command brings. Any that is still bad afterwards is refused then.
    with contextlib.suppress(Unusable), book.transaction():
        return import_marks(book)[1]
    return []


def _told_apart(book: Gradebook, request: Request, found: list[FoundStudent]) -> list[FoundStudent]:
    """The students under their names in the gradebook. If --add might merge two people or split one, this asks."""
    known, expected = book.rows(Student), request.course.expected_notebooks
    if request.student:
        fitting = [student for student in known if student.name == request.student] or [
            student
            for student in known
            if request.student.casefold() in (str(n).casefold() for n in student.names if n)
        ]
        if len(fitting) > 1:
            raise Unusable(f"{request.student} fits {' and '.join(each.name for each in fitting)}. Give one of those.")
        return [replace(found[0], name=fitting[0].name)] if fitting else found
    shown = {student.name: student for student in book.students()} if request.add else {}
    for student in found:
        if student.folder in shown and student.name not in shown:
            raise one_student_or_a_class(student.folder, [each.name for each in found if each.folder == student.folder])
        is_alone = student.folder is not None and len(found) == 1
        is_doubtful = could_be_anyones(student.name, expected) or (
            is_alone and is_named_after_the_course(student.name, expected)
        )
        if student.name in shown and not student.lms_id and is_doubtful:
            [attempt] = student.attempts
            this_work = fingerprint_of(attempt, hand_in(attempt.entries, expected))
            if not book.rows(Attempt, Attempt.student_id == shown[student.name].id, Attempt.fingerprint == this_work):
                raise Unusable(
                    f"{request.out} has other work under the name {student.name}, which could be anyone's. "
                    f"Say whose this is with --student NAME. If it is the same person's, give --student {student.name}."
                )
    return found


def _grade_students(
    book: Gradebook,
    request: Request,
    found: Sequence[FoundStudent],
    exercises: Sequence[Exercise],
    show_progress: ShowProgress,
) -> list[str]:
    """Returns what the teacher should know."""
    course, due, late = request.course, request.deadline, request.course.catalogue.late
    show_progress(0, len(found))
    starters, assignment = read_starters(course), assignment_of(course, exercises)
    given_code = frozenset(assignment.given_code)
    variant_list = VariantList(course, course.root / VARIANT_LIST) if course.catalogue.variants else None
    kernels = start_kernels(request, exercises, request.out / SAVED_RUNS, found)

    def variant_of(student: Student) -> int | None:
        return variant_list.of(student.names) if variant_list else None

    def grade(person: FoundStudent, student: Student) -> _Graded:
        chosen = attempts_to_grade(person, due, student.extension, late)
        attempts = [
            grade_attempt(each, person.doubt, kernels, starters, variant=variant_of(student)) for each in chosen
        ]
        for notebook in attempts[-1].notebooks:  # now, beside the other notebooks, and not on one core at the end
            own_code_in(notebook.about.notebook, notebook.cells, given_code)
        return student, attempts

    resubmitted = []
    # The kernels are closed first, or after Ctrl-C the threads would wait for their notebooks to end.
    with ThreadPoolExecutor(kernels.jobs) as threads, contextlib.closing(kernels):
        with book.transaction():
            students = recording.enrol(book, found)
            on_extensions = set_extensions(request.extensions, students, due)
            people, unchanged = dict(zip(students, found, strict=True)), Unchanged(book, request, kernels.grader.key)
            kept = {each.id for each in students if unchanged.includes(each, people[each], variant_of(each))}
            notes = recording.begin(book, assignment, students, request.add, kept) + on_extensions
        try:
            tasks = (threads.submit(grade, people[each], each) for each in students if each.id not in kept)
            done = 0
            for ended in _as_they_end(tasks):
                with book.transaction():
                    for student, attempts in ended:
                        if recording.save_attempts(book, student.id, attempts, request.add):
                            resubmitted.append(student.name)
                        _set_lateness(book, request, student, {attempt.fingerprint for attempt in attempts})
                        unchanged.note(student, attempts)
                    write_students_files(book, [student for student, _ in ended])
                done += len(ended)
                show_progress(done, len(found) - len(kept))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
    with book.transaction():
        recording.finish(book)
    if resubmitted:
        notes.append(f"The folder already had these students, and now has new work: {some_names(sorted(resubmitted))}.")
    return notes


def _set_lateness(book: Gradebook, request: Request, student: Student, graded: Collection[str]) -> None:
    """Attempts that were `graded` now get this command's deadline. Others keep theirs, but follow a new extension."""
    for attempt in book.rows(Attempt, Attempt.student_id == student.id):
        is_graded = attempt.fingerprint in graded
        due = request.deadline if is_graded else None
        due = due or (attempt.lateness.due if request.add else None)
        if is_graded or due or student.extension:
            attempt.lateness = lateness_of(attempt, due, student.extension, request.course.catalogue.late)


def assignment_of(course: Course, exercises: Sequence[Exercise]) -> Assignment:
    chosen = {exercise.id for exercise in exercises}
    tasks = {id: task for notebook in course.catalogue.notebooks for id, task in tasks_of(course, notebook).items()}
    everything = course.catalogue.exercises
    asked = (AskedExercise.of(each, each.id not in chosen, tasks[each.id].text.strip()) for each in everything)
    return Assignment(
        title=course.catalogue.title,
        exercises=tuple(asked),
        has_penalties=course.catalogue.late is not None,
        given_code=given_in(course, read_starters(course)),
    )


def _as_they_end(tasks: Iterator[Future[_Graded]]) -> Iterator[list[_Graded]]:
    """What the tasks return, a second's worth at a time, since saving several students together costs less.

    That also keeps each wait short, and on Windows Ctrl-C does not end a wait.
    """
    waiting = list(tasks)
    while waiting:
        ended = wait(waiting, timeout=1, return_when=FIRST_EXCEPTION).done
        if ended:
            yield [task.result() for task in waiting if task in ended]
            waiting = [task for task in waiting if task not in ended]
