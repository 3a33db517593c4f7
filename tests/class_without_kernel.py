"""Grades a class into a gradebook from each student's code, without a kernel."""

from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

from helpers import document
from in_process import publish_here
from without_kernel import course_of, key_for, run_here

from checker.grade.grader import Grader, with_causes
from checker.grade.starters import Openings
from checker.gradebook import recording
from checker.gradebook.assignment import AskedExercise, Assignment
from checker.gradebook.book import Gradebook
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.notebooks.cells import Submission
from checker.notebooks.handin import HandIn
from checker.notebooks.reading import read_notebook
from checker.teacher.attempts import grade_attempt
from checker.teacher.downloads import FoundAttempt

DATA = "rain = [1, 2, 4, 9.37]"
KEY = "x = sum(rain)"  # the key has 16.37


def as_typed_in(file):
    """Stands in for the step that finds such answers."""
    verdict = file.verdicts["1"]["x"]
    if "# typed" not in file.run.notebook.cells[-1].source:
        return file
    held = replace(verdict, status="needs_review", credit=0, typed_in=True, finding=Finding(diagnoses.TYPED_IN))
    return replace(file, verdicts={"1": {"x": held}})


def from_memory(code, *_):
    return HandIn({"lab.ipynb": Submission(read_notebook("lab.ipynb", document(DATA, code).encode()))})


@mock.patch("checker.teacher.attempts.hand_in", from_memory)
def grade(out, students, answers=("x",), solution=KEY, add=False, points=2, further=(), **keys):
    """`students` has each one's code. Each answer of the first exercise is worth `points`. `further` ones follow it."""
    course = course_of({"answers": list(answers), "points": points * len(answers), **keys}, *further)
    exercises = course.catalogue.exercises
    grader = Grader(course, exercises, key_for(course, [DATA, solution]))
    steps = [with_causes, as_typed_in] if answers == ("x",) else [with_causes]
    kernels = SimpleNamespace(grader=grader, runner=run_here, steps=steps, openings=Openings(), of_variant=None)
    book = Gradebook(out)
    with book.transaction():
        people = [SimpleNamespace(name=name, full_name=None, lms=None, lms_id=None) for name in students]
        enrolled = recording.enrol(book, people)
        assignment = Assignment(title="Rain", exercises=[AskedExercise.of(each, False) for each in exercises])
        recording.begin(book, assignment, enrolled, add)
        for student, code in zip(enrolled, students.values(), strict=True):
            recording.save_attempts(book, student.id, [grade_attempt(FoundAttempt(code), None, kernels, {})], add)
        recording.finish(book)
    return publish_here(out)
