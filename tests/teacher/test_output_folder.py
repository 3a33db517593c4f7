"""Grading into a folder that is in use: --add, attention, and files that must not be lost."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, grades, make_course, notebook, result_of, rows, snapshot, write
from in_process import export_here, grade_here, printed

from checker.batch.announce import json_document
from checker.batch.publish import publish
from checker.errors import Unusable
from checker.output.folder import OutputFolder
from checker.output.guarding import locked

CATALOGUE = """
exercises:
  - {id: 1, notebook: one.ipynb, points: 2, answers: [{name: a, expect: 1}, {name: b, expect: 2}]}
  - {id: 2, notebook: one.ipynb, answers: [{name: c, expect: 3}]}
  - {id: 3, notebook: two.ipynb, answers: [{name: z, expect: 4}]}
"""
ONE, TWO, WRONG_ONE, STARTER = "a, b, c = 1, 2, 3", "z = 4", "a, b, c = 1, 0, 0", "a = 0\nb = ...\nc = ..."


@pytest.fixture(scope="module", autouse=True)
def shared_runs(tmp_path_factory):
    """Each notebook runs once for the whole module."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OutputFolder, "runs", tmp_path_factory.mktemp("runs"))
        yield


class Teacher:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self.course = make_course(folder / "course", CATALOGUE, None)
        notebook(self.course / "exercises" / "one.ipynb", STARTER)

    def grade(self, students, **options):
        """`students` has the code of each one's first and second notebook."""
        shutil.rmtree(self.folder / "class", ignore_errors=True)
        for student, sources in students.items():
            write(self.folder / "class" / student / "notes.md", "")
            for name, source in zip(("one", "two"), sources, strict=True):
                if source:
                    notebook(self.folder / "class" / student / f"{name}.ipynb", source)
        return grade_here(self.course, self.folder / "class", out=self.out, **options)

    def table(self):
        return (self.out / "grades.csv").read_text().splitlines()[1:]

    def reasons(self, student):
        return [attention["reason"] for attention in result_of(self.out, student)["attention"]]


@pytest.fixture
def teacher(tmp_path):
    return Teacher(tmp_path)


CLASS = {"ann": (ONE, TWO), "bob": (WRONG_ONE, TWO)}
LATE = {"al": (ONE, TWO)}


def test_adding_a_student_gives_the_same_files_as_grading_everyone(teacher, tmp_path):
    teacher.grade(CLASS)
    teacher.grade(LATE, add=True)
    at_once = Teacher(tmp_path / "at once")
    at_once.grade(CLASS)
    assert at_once.grade(CLASS | LATE).notes == []
    assert snapshot(teacher.out) == snapshot(at_once.out)


@pytest.mark.parametrize(
    ("students", "options", "table"),
    [(LATE, {}, ["al,graded,4,4,2,1,1"]), (CLASS, {"exercise_ids": ["3"]}, ["ann,graded,1,1,1", "bob,graded,1,1,1"])],
    ids=["fewer students", "fewer exercises"],
)
def test_a_smaller_command_says_what_it_leaves_out_and_add_brings_it_back(teacher, students, options, table):
    teacher.grade(CLASS)
    write(teacher.out / "marks.csv", "student,exercise,points\nbob,2,0.5\n")
    publish(teacher.out)
    before = teacher.table()
    assert "again with --add" in printed(teacher.grade(students, **options)) and teacher.table() == table
    assert "Brought back the earlier results of ann, bob" in printed(teacher.grade(students, add=True, **options))
    assert teacher.table()[-2:] == before == ["ann,graded,4,4,2,1,1", "bob,graded,2.5,4,1,0.5,1"]


def test_a_student_who_left_the_class_does_not_return_when_another_is_added(teacher):
    teacher.grade(CLASS)
    teacher.grade({"ann": CLASS["ann"]})
    teacher.grade(LATE, add=True)
    assert list(grades(teacher.out)) == ["al", "ann"]


def test_exercises_are_added_and_whoever_lacks_them_needs_attention(teacher):
    assert teacher.grade(CLASS, exercise_ids=["3"]).left_out == ["1", "2"]
    assert teacher.grade({"ann": (ONE, None)}, exercise_ids=["1", "2"], add=True).left_out == []
    assert teacher.table() == ["ann,graded,4,4,2,1,1", "bob,graded,1,4,0,0,1"]
    assert (teacher.reasons("ann"), teacher.reasons("bob")) == ([], ["not_graded"])
    teacher.grade({"bob": (ONE, None)}, add=True)
    assert teacher.table()[1] == "bob,graded,4,4,2,1,1" and teacher.reasons("bob") == []


def test_worse_work_under_a_known_name_may_be_another_student(teacher):
    teacher.grade(CLASS)
    assert "new work now counts: ann, bob" in printed(
        teacher.grade({"ann": CLASS["bob"], "bob": CLASS["ann"]}, add=True)
    )
    teacher.grade({"ann": CLASS["bob"]}, add=True)
    assert (teacher.reasons("ann"), teacher.reasons("bob")) == (["replaced_work"], [])


def test_nobody_is_added_to_results_that_were_out_of_other_points(teacher):
    teacher.grade(CLASS)
    before = snapshot(teacher.out)
    write(teacher.course / "exercises.yaml", CATALOGUE.replace("points: 2", "points: 8"))
    with pytest.raises(Unusable, match="exercise 1 have changed since ann was graded"):
        teacher.grade(LATE, add=True)
    assert snapshot(teacher.out) == before
    teacher.grade(CLASS, exercise_ids=["1", "2"], add=True)
    assert teacher.table() == ["ann,graded,10,10,8,1,1", "bob,graded,5,10,4,0,1"]


def test_only_the_same_command_finishes_a_stopped_one(teacher):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    teacher.grade(CLASS)
    with pytest.raises(KeyboardInterrupt):
        teacher.grade(LATE, add=True, show_progress=stop)
    with pytest.raises(Unusable, match="did not finish"):
        teacher.grade({"cy": (ONE, TWO)}, add=True)
    teacher.grade(LATE, add=True)
    assert list(grades(teacher.out)) == ["al", "ann", "bob"]


def test_a_student_is_added_to_a_folder_of_the_first_release(tmp_path):
    stored = shutil.copytree(ROOT / "tests" / "format_1", tmp_path / "stored")
    late = shutil.copy(stored / "ann.ipynb", stored / "zed.ipynb")
    ann, _ = grade_here(stored / "course", late, out=stored / "out", add=True).students
    assert (ann.score, ann.is_final, rows(stored / "out" / "marks.csv")[0]["comment"]) == (2, True, "Say more.")


ATTENTION = {
    "right": ((ONE, TWO), []),
    "wrong": ((WRONG_ONE, TWO), []),
    "nothing": ((None, None), ["no_notebook"]),
    "one of two": ((ONE, None), ["notebook_missing"]),
    "the starter": ((STARTER, TWO), ["untouched_starter"]),
    "only placeholders": ((ONE, "z = ..."), ["untouched_starter"]),
    "last week": (("a = 'apples'\nprice = 2", TWO), ["other_notebook"]),
}


def test_a_loss_from_outside_the_task_needs_attention_and_replaces_no_grade(teacher):
    summary = teacher.grade({student: sources for student, (sources, _) in ATTENTION.items()})
    expected = {student: reasons for student, (_, reasons) in ATTENTION.items()}
    assert {student: teacher.reasons(student) for student in ATTENTION} == expected
    for student in json_document(summary)["students"]:
        assert student["attention"] == result_of(teacher.out, student["student"])["attention"]
        assert all(attention["message"] in printed(summary) for attention in student["attention"])

    book = write(teacher.folder / "book.csv", "Username,Lab Points Grade\n" + "".join(f"{s},9\n" for s in ATTENTION))
    export_here("brightspace", teacher.out, book)
    assert [row["Lab Points Grade"] for row in rows(book)] == ["4", "2", "9", "9", "9", "9", "9"]

    write(teacher.out / "marks.csv", "student,exercise,points\none of two,3,0\n")
    export_here("brightspace", teacher.out, book)
    assert teacher.reasons("one of two") == [] and rows(book)[3]["Lab Points Grade"] == "3"


def test_one_skipped_exercise_is_no_untouched_starter_and_its_export_is_partial(teacher):
    teacher.grade({"ann": ("a, b = 1, 2\nc = ...", None)}, exercise_ids=["2"])
    book = write(teacher.folder / "book.csv", "Username,Lab Points Grade\nann,3\n")
    assert "The run was partial" in export_here("brightspace", teacher.out, book)
    assert teacher.reasons("ann") == [] and rows(book)[0]["Lab Points Grade"] == "3"


def test_a_folder_in_use_is_refused(teacher):
    teacher.grade(CLASS)
    before = snapshot(teacher.out)
    with locked(OutputFolder(teacher.out)):
        with pytest.raises(Unusable, match="is using"):
            teacher.grade(LATE)
        with pytest.raises(Unusable, match="is using"):
            export_here("canvas", teacher.out, teacher.folder / "book.csv")
    assert snapshot(teacher.out) == before


@pytest.mark.parametrize("name", ["grades.csv", "report.html", "feedback/ann.html"])
def test_a_file_of_the_teachers_own_is_not_overwritten(teacher, name):
    write(teacher.out / name, "mine")
    with pytest.raises(Unusable, match="not ours"):
        teacher.grade(CLASS)
    assert snapshot(teacher.out) == {name: b"mine"}


def test_grades_that_the_teacher_edited_are_not_overwritten(teacher):
    teacher.grade(CLASS)
    with pytest.raises(Unusable, match="belongs to the output folder"):
        export_here("canvas", teacher.out, teacher.out / "marks.csv")
    path = teacher.out / "grades.csv"
    edited = write(path, path.read_bytes().replace(b"bob,graded,2", b"bob,graded,3")).read_bytes()
    with pytest.raises(Unusable, match="Rename or delete it"):
        teacher.grade(CLASS)
    assert path.rename(teacher.out / "mine.csv").read_bytes() == edited
    teacher.grade(CLASS)
    assert grades(teacher.out)["bob"] == ("graded", "2")


def test_a_sheet_that_is_open_in_excel_is_named(teacher, monkeypatch):
    replace = Path.replace

    def as_on_windows(draft, target):
        if target.name == "grades.csv":
            raise PermissionError(13, "Access is denied", str(draft))
        return replace(draft, target)

    teacher.grade(CLASS)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.raises(OSError, match="Close it") as refusal:
            teacher.grade(LATE, add=True)
    assert refusal.value.filename == str(teacher.out / "grades.csv")
    teacher.grade(LATE, add=True)
    assert len(teacher.table()) == 3
