"""A second `check grade` leaves a student alone only if it would give them just what they have."""

import shutil
from datetime import datetime

import pytest
from helpers import has_sandbox, notebook, write
from teacher_at_work import CATALOGUE, CLASS, LATE, ONE, STARTER, TWO, Teacher

from checker.errors import Fault
from checker.teacher import grading

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not has_sandbox(), reason="without the sandbox, everyone is graded again"),
]


@pytest.fixture
def regraded(teacher, monkeypatch):
    """Grades a class, and says who was graded. The usual class has been, once."""
    names, attempts_to_grade = [], grading.attempts_to_grade

    def noting(person, *more):
        names.append(person.name)
        return attempts_to_grade(person, *more)

    def graded(students=CLASS, confined=True, **options):
        names.clear()
        teacher.grade(students, confined=confined, **options)
        return sorted(names)

    monkeypatch.setattr(grading, "attempts_to_grade", noting)
    monkeypatch.setattr("teacher_at_work.notebook", saved_as_before)
    assert graded() == ["ann", "bob"]
    return graded


def saved_as_before(path, source):
    """`notebook` gives its cells new ids each time."""
    write(path, '{"nbformat": 4, "cells": [{"cell_type": "code", "source": "CODE"}]}'.replace("CODE", source))


def published(teacher):
    paths = (path for path in teacher.out.rglob("*.*") if ".check" not in path.parts and path.name != "marks.csv")
    return {path.relative_to(teacher.out): path.read_bytes() for path in paths}


def test_only_new_work_is_graded_and_the_files_are_those_of_a_fresh_grading(teacher, regraded, tmp_path):
    assert regraded() == []
    students = CLASS | {"bob": (ONE, TWO), "cy": (ONE, "z = 5")}
    assert regraded(students) == ["bob", "cy"]
    (teacher.out / "feedback" / "ann.html").unlink()
    assert regraded(students) == []
    fresh = Teacher(tmp_path / "fresh")
    fresh.grade(students, confined=True)
    assert published(teacher) == published(fresh)


def test_students_who_were_set_aside_come_back(teacher, regraded):
    before = teacher.table()
    assert regraded(LATE) == ["al"]
    assert regraded() == ["ann", "bob"] and teacher.table() == before
    assert regraded({"ann": CLASS["ann"]}) == [] and teacher.table() == before[:1]
    assert regraded() == ["bob"] and teacher.table() == before


def test_a_change_to_the_course_or_the_command_has_everyone_graded(teacher, regraded):
    everyone = ["ann", "bob"]
    write(teacher.course / "exercises.yaml", CATALOGUE.replace("points: 2", "points: 4"))
    assert regraded() == everyone and teacher.table()[0].startswith("ann,graded,6,")
    notebook(teacher.course / "exercises" / "one.ipynb", STARTER, "# new")
    assert regraded() == everyone
    assert regraded(exercise_ids=["1"]) == regraded() == everyone
    assert regraded(due=datetime(2026, 3, 1)) == everyone
    extensions = write(teacher.folder / "extensions.csv", "student,days\nbob,2\n")
    assert regraded(due=datetime(2026, 3, 1), extensions=extensions) == ["bob"]


def test_so_do_rerun_and_grading_without_the_sandbox(regraded):
    assert regraded(rerun=True) == regraded(confined=False) == regraded(confined=False) == ["ann", "bob"]


def test_a_change_to_a_module_that_one_student_uses_has_them_graded(teacher, regraded, tmp_path_factory, monkeypatch):
    module = write(tmp_path_factory.mktemp("library") / "lab_tools.py", "z = 4")
    monkeypatch.setenv("PYTHONPATH", str(module.parent))
    students = CLASS | {"ann": (ONE, "from lab_tools import z")}
    assert regraded(students) == ["ann", "bob"] and regraded(students) == []
    assert teacher.table()[0] == "ann,graded,4,4,2,1,1"
    write(module, "z = 44")
    shutil.rmtree(module.parent / "__pycache__", ignore_errors=True)
    assert regraded(students) == ["ann"] and teacher.table()[0] == "ann,graded,3,4,2,1,0"


def test_a_student_with_a_fault_is_tried_again(teacher, regraded, monkeypatch):
    def full_disk(*arguments):
        raise Fault("The disk is full.")

    students = CLASS | {"cy": (ONE, "z = 2 + 2 + 0")}
    with monkeypatch.context() as patch:
        patch.setattr("checker.run.pool.run", full_disk)
        assert regraded(students) == ["cy"] and teacher.table()[2].startswith("cy,fault")
    assert regraded(students) == ["cy"] and teacher.table()[2].startswith("cy,graded,4")
