"""Grades one student of a class."""

from checker.batch import evidence
from checker.batch.running import Running
from checker.errors import Unusable
from checker.feedback.result import Result
from checker.output.stored import StudentRecord
from checker.output.student_result import StudentResult, StudentStatus
from checker.records.notebook import Submission
from checker.submissions.handin import HandIn, hand_in
from checker.submissions.student import Student


def grade_student(student: Student, running: Running) -> StudentRecord:
    """An unexpected error becomes a fault in this student's result, so that everyone else is still graded."""
    grader = running.grader
    try:
        work = hand_in(student.entries, grader.course.outline)
        graded = grader.failed(student.doubt) if student.doubt else grader.grade(work.notebooks, running.runner)
    except Unusable:
        raise
    except Exception as error:
        work = HandIn({})
        graded = grader.failed(f"grading failed with {type(error).__name__}: {error}")
    about = {"student": student.id, "status": _status(graded.result, work), "passed_over": work.passed_over}
    return StudentRecord(
        result=StudentResult.model_validate(dict(graded.result) | about | student.details),
        given=evidence.given_answers(graded),
        code=evidence.cited_code(graded),
        over_limit=evidence.is_over_limit(graded),
    )


def _status(result: Result, work: HandIn) -> StudentStatus:
    if result.score is None:
        return "fault"
    wanted = {exercise.notebook for exercise in result.exercises}
    found = [work.notebooks[notebook] for notebook in wanted if notebook in work.notebooks]
    if not found:
        return "missing"
    return "graded" if any(isinstance(notebook, Submission) for notebook in found) else "unreadable"
