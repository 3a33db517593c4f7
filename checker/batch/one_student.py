"""Grades one student of a class."""

import contextlib
from collections.abc import Mapping
from functools import reduce

from checker.batch import evidence
from checker.batch.deadlines import better_attempt
from checker.batch.obstacles import obstacles_in
from checker.batch.recording import Recorder
from checker.batch.roster import Student
from checker.batch.running import Running
from checker.catalogue.course import Course
from checker.errors import Unusable
from checker.grade.result import Result
from checker.judge.verdict import AnswerId
from checker.notebooks.cells import Notebook, Submission
from checker.notebooks.handin import HandIn, hand_in
from checker.notebooks.reading import read_notebook
from checker.output.stored import StudentRecord
from checker.output.student_result import StudentResult, StudentStatus


def read_starters(course: Course) -> dict[str, Notebook]:
    """The notebooks as students received them. A course that is used only for grading may have none."""
    starters = {}
    for name in course.catalogue.notebooks:
        with contextlib.suppress(OSError, Unusable):
            starters[name] = read_notebook(name, course.starter(name).read_bytes())
    return starters


def grade_student(
    student: Student, running: Running, starters: Mapping[str, Notebook], recorder: Recorder
) -> StudentRecord:
    deadlines, marked = recorder.deadlines, recorder.marked.get(student.id, {})
    records = (
        deadlines.with_lateness(_grade_attempt(attempt, running, starters, marked), attempt)
        for attempt in deadlines.attempts_to_grade(student)
    )
    return reduce(better_attempt, records)


def _grade_attempt(
    student: Student, running: Running, starters: Mapping[str, Notebook], marked: Mapping[AnswerId, str]
) -> StudentRecord:
    """An unexpected error becomes a fault in this student's result, so that everyone else is still graded."""
    grader = running.grader
    try:
        work = hand_in(student.entries, grader.course.outline, student.nearby)
        graded = grader.failed(student.doubt) if student.doubt else grader.grade(work.notebooks, running.runner)
    except Unusable:
        raise
    except Exception as error:
        work = HandIn({})
        graded = grader.failed(f"grading failed with {type(error).__name__}: {error}")
    about = {"student": student.id, "status": _status(graded.result, work), "passed_over": work.passed_over}
    return StudentRecord(
        result=StudentResult.model_validate(dict(graded.result) | about | student.details),
        given=evidence.given_answers(graded, marked),
        cells=evidence.notebook_cells(graded),
        scripts=tuple(name for name, run in graded.runs.items() if run.notebook.is_script),
        feedback_name=student.feedback_name,
        over_limit=evidence.is_over_limit(graded),
        obstacles={notebook: obstacles_in(run) for notebook, run in graded.runs.items()},
        untouched=tuple(name for name, starter in starters.items() if _is_unchanged(work.notebooks.get(name), starter)),
    )


def _is_unchanged(handed_in: Submission | Unusable | None, starter: Notebook) -> bool:
    return isinstance(handed_in, Submission) and _cell_texts(handed_in.notebook) == _cell_texts(starter)


def _cell_texts(notebook: Notebook) -> list[str]:
    return [cell.source.strip() for cell in notebook.cells if cell.source.strip()]


def _status(result: Result, work: HandIn) -> StudentStatus:
    if result.score is None:
        return "fault"
    wanted = {exercise.notebook for exercise in result.exercises}
    found = [work.notebooks[notebook] for notebook in wanted if notebook in work.notebooks]
    if not found:
        return "missing"
    return "graded" if any(isinstance(notebook, Submission) for notebook in found) else "unreadable"
