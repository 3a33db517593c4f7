"""Grading into a folder that is in use: --add, what is set aside, and who is who."""

import contextlib

import pytest
from helpers import grades, notebook, snapshot, write
from in_process import grade_here, printed, publish_here, scores, type_in_sheet
from made_up_class import make_rainfall, work
from teacher_at_work import CATALOGUE, CLASS, LATE, ONE, TWO, WRONG_ONE, Teacher

from checker.errors import Unusable
from checker.gradebook.folder import open_gradebook
from checker.gradebook.tables import Attempt

pytestmark = pytest.mark.slow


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
    publish_here(teacher.out)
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


def test_the_results_of_an_earlier_attempt_are_kept_and_do_not_count(teacher):
    teacher.grade(CLASS)
    teacher.grade({"bob": CLASS["ann"]}, add=True)
    book = open_gradebook(teacher.out)
    with book.transaction():
        standings = [result.standing for result in book.results() if result.exercise == "2"]
    assert standings == ["counts", "passed_over", "counts"]


def test_worse_work_under_a_known_name_may_be_another_student(teacher):
    teacher.grade(CLASS)
    assert "now has new work: ann, bob" in printed(teacher.grade({"ann": CLASS["bob"], "bob": CLASS["ann"]}, add=True))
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


def test_results_that_are_out_of_other_points_are_not_brought_back(teacher):
    teacher.grade(CLASS)
    write(
        teacher.course / "exercises.yaml", CATALOGUE.replace("points: 2, ", "").replace("ipynb,", "ipynb, points: 4,")
    )
    teacher.grade(LATE)
    assert "ann, bob were not brought back" in printed(teacher.grade(LATE, add=True))
    assert teacher.table() == ["al,graded,12,12,4,4,4"]


def test_without_add_only_the_new_work_counts_even_after_a_repeat_with_add(teacher):
    teacher.grade(CLASS)
    for add in (False, True):
        teacher.grade({"ann": (WRONG_ONE, None)}, add=add)
        assert teacher.table()[0] == "ann,graded,1,4,1,0,0"


def test_every_hand_in_is_kept_once_and_the_last_one_given_counts(teacher):
    for one in (ONE, WRONG_ONE, ONE, ONE):
        teacher.grade({"ann": (one, TWO)}, add=True)
    book = open_gradebook(teacher.out)
    with book.transaction():
        assert len(book.rows(Attempt)) == 2
    assert teacher.table() == ["ann,graded,4,4,2,1,1"] and teacher.reasons("ann") == []


def test_one_exercise_of_older_work_replaces_only_that_exercise(teacher):
    teacher.grade({"ann": (WRONG_ONE, TWO)})
    teacher.grade({"ann": (ONE, TWO)}, add=True)
    teacher.grade({"ann": (WRONG_ONE, TWO)}, add=True, exercise_ids=["2"])
    assert teacher.table() == ["ann,graded,3,4,2,0,1"]


@pytest.mark.parametrize("add", [False, True])
def test_a_mark_stays_with_a_student_whom_the_lms_renames(tmp_path, shared_runs, add):
    course, out = make_rainfall(tmp_path / "course"), tmp_path / "out"
    grade_here(course, write(tmp_path / "a" / "leeann_101_9001_lab.ipynb", work()).parent, out=out)
    type_in_sheet(out, {"leeann_101": {"points": "3"}})
    grade_here(course, write(tmp_path / "b" / "smithann_101_9001_lab.ipynb", work()).parent, out=out, add=add)
    assert scores(out) == {"smithann_101": "8"} and publish_here(out).students[0].is_final
    assert [path.name for path in (out / "results").iterdir()] == ["smithann_101.json"]
    type_in_sheet(out, added=[{"student": "leeann_101", "exercise": "3", "points": "2"}])
    assert scores(out) == {"smithann_101": "10"}


def test_two_peoples_notebooks_of_one_name_are_not_merged_without_asking(teacher):
    first, second = (notebook(teacher.folder / who / "one.ipynb", code) for who, code in (("a", ONE), ("b", WRONG_ONE)))
    for _ in range(2):  # the same work again is no question
        grade_here(teacher.course, first, out=teacher.out, add=True)
    with pytest.raises(Unusable, match="Say whose this is with --student"):
        grade_here(teacher.course, second, out=teacher.out, add=True)
    grade_here(teacher.course, second, out=teacher.out, add=True, student="bob")
    assert scores(teacher.out) == {"bob": "1", "one": "3"}


def test_a_students_folder_with_a_renamed_notebook_is_not_split_without_asking(teacher):
    teacher.grade(CLASS)
    again = notebook(teacher.folder / "again" / "bob" / "sums.ipynb", ONE).parent
    with pytest.raises(Unusable, match="bob could be one student's work, or that of sums"):
        grade_here(teacher.course, again, out=teacher.out, add=True)
    grade_here(teacher.course, again, out=teacher.out, add=True, student="BOB")
    assert scores(teacher.out) == {"ann": "4", "bob": "4"}


@pytest.mark.parametrize("name", ["one2", "one_answers", "submission", "one_about_rain"])
def test_two_folders_with_a_notebook_of_one_name_are_two_students_or_a_question(teacher, name):
    def add(student, code):
        folder = notebook(teacher.folder / student / f"{name}.ipynb", code).parent
        grade_here(teacher.course, folder, out=teacher.out, add=True)

    add("cy", WRONG_ONE)
    with contextlib.suppress(Unusable):
        add("dee", ONE)
    assert "1" in scores(teacher.out).values()


def test_a_name_that_the_teacher_gives_is_not_another_students_words_in_another_order(teacher):
    for student, code in (("Li Wei", ONE), ("Wei Li", WRONG_ONE)):
        grade_here(
            teacher.course, notebook(teacher.folder / "one.ipynb", code), out=teacher.out, add=True, student=student
        )
    assert scores(teacher.out) == {"Li Wei": "3", "Wei Li": "1"}
