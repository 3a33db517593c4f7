"""Students who may have lost points by accident."""

from helpers import result_of, rows, write
from in_process import Tab, export_here, printed
from teacher_at_work import ONE, STARTER, TWO, WRONG_ONE

from checker.teacher.announce import json_document

ATTENTION = {
    "right": ((ONE, TWO), []),
    "wrong": ((WRONG_ONE, TWO), []),
    "nothing": ((None, None), ["no_notebook"]),
    "one of two": ((ONE, None), ["notebook_missing"]),
    "the starter": ((STARTER, TWO), ["untouched_starter"]),
    "only placeholders": ((ONE, "z = ..."), ["untouched_starter"]),
    "last week": (("a = 'apples'\nprice = 2\nkilos = 3", TWO), ["other_notebook"]),
    "no name in common": (("price = 2", TWO), ["other_notebook"]),
    "only begun": (("import re, os\nn, m = 2, 3\na = n * m\ntrial = 1", TWO), []),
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
    assert [row["Lab Points Grade"] for row in rows(book)] == ["4", "2", "9", "9", "9", "9", "9", "9", "1"]

    write(teacher.out / "marks.csv", "student,exercise,points\none of two,3,0\n")
    export_here("brightspace", teacher.out, book)
    assert teacher.reasons("one of two") == [] and rows(book)[3]["Lab Points Grade"] == "3"


def test_one_skipped_exercise_is_no_untouched_starter_and_its_export_is_partial(teacher):
    teacher.grade({"ann": ("a, b = 1, 2\nc = ...", None)}, exercise_ids=["2"])
    book = write(teacher.folder / "book.csv", "Username,Lab Points Grade\nann,3\n")
    assert "The run was partial" in export_here("brightspace", teacher.out, book)
    assert teacher.reasons("ann") == [] and rows(book)[0]["Lab Points Grade"] == "3"


def test_what_is_settled_is_open_again_for_new_work(teacher):
    teacher.grade({"ann": (ONE, None)})
    Tab(teacher.out).open("ann", None).settle()
    teacher.grade({"ann": (ONE, None)})
    assert teacher.reasons("ann") == [] and result_of(teacher.out, "ann")["settled"][0]["reason"] == "notebook_missing"
    teacher.grade({"ann": (WRONG_ONE, None)})
    assert teacher.reasons("ann") == ["notebook_missing"]
