"""The feedback that a student gets at once. It is made apart from the gradebook, so no mark can find its way in."""

from dataclasses import dataclass

from checker.grade.grader import Grader
from checker.grade.result import CheckResult
from checker.gradebook.assignment import AskedExercise, Assignment
from checker.gradebook.groups import GroupMarks
from checker.gradebook.marks import new_result
from checker.gradebook.recording import GradedAttempt
from checker.gradebook.score import StudentRows, score
from checker.gradebook.tables import Attempt, Run, Student
from checker.notebooks.cells import Cell
from checker.teacher.feedback import feedback_for
from checker.teacher.html import render


@dataclass(frozen=True)
class _Unsaved:
    """Gives the cells and the figures of an attempt that no gradebook has."""

    assignment: Assignment
    attempt: GradedAttempt

    def cells(self, name: str) -> tuple[Cell, ...]:
        return next(notebook.cells for notebook in self.attempt.notebooks if notebook.about.file == name)

    def content(self, name: str) -> str:
        return name  # a figure has no other name until it is saved


def first_feedback(attempt: GradedAttempt, grader: Grader, with_page: bool) -> tuple[CheckResult, str]:
    """The result, and the feedback as HTML."""
    exercises = tuple(AskedExercise.of(exercise, is_left_out=False) for exercise in grader.exercises)
    assignment = Assignment(title=grader.course.catalogue.title, exercises=exercises)
    rows = StudentRows(Student(name="", file=""), notes=attempt.notes)
    rows.attempts[0] = Attempt(student_id=0, fingerprint="", time=attempt.time, details=attempt.details)
    rows.results = [new_result(0, id, answer.verdict, answer.given) for id, answer in attempt.answers.items()]
    for about, _, is_script, is_untouched in attempt.notebooks:
        facts = {"is_script": is_script, "is_untouched": is_untouched}
        rows.runs[0, about.notebook] = Run(
            attempt_id=0, notebook=about.notebook, about=about, cells=about.file, **facts
        )
    for note in attempt.notes:
        note.attempt_id = 0

    scored = score(rows, assignment, {}, GroupMarks())
    result = CheckResult(**{field: getattr(scored.result, field) for field in CheckResult.model_fields}).for_students()
    page = render("feedback_body", feedback=feedback_for(_Unsaved(assignment, attempt), scored)) if with_page else ""
    return result, page
