"""Marks that a teacher types in marks.csv or marks.xlsx."""

import re
import shutil
import zipfile

import openpyxl
import pytest
from helpers import grades, make_course, notebook, result_of, rows, write
from in_process import Tab, export_here, grade_here, printed, publish_here, scores, type_in_sheet

from checker.errors import Unusable
from checker.gradebook.marks import ANSWER_CHANGED, POINTS_CHANGED, TWO_MARKS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_runs")]


CATALOGUE = """
exercises:
  - id: 1.10
    notebook: lab.ipynb
    points: 2
    answers: [{name: x, expect: 1}, {name: why, review: Mentions the cost.}]
"""


ANSWERS = {"007": "It costs.", "ann": "=HYPERLINK(1)", "bob": "it  costs."}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marks")
    for student, text in ANSWERS.items():
        notebook(folder / "class" / f"{student}.ipynb", f"x, why = 1, {text!r}")
    grade_here(make_course(folder / "course", CATALOGUE, None), folder / "class", out=folder / "out")
    return folder


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "copy") / "out"


def regrade(out, *paths, **options):
    return grade_here(out.parent / "course", *(paths or [out.parent / "class"]), out=out, **options)


def flags(out):
    return {row["student"]: row["flag"] for row in rows(out / "marks.csv") if row["flag"]}


def comment_of(out, student):
    return result_of(out, student)["exercises"][0]["answers"][1]["comment"]


def test_the_sheet_groups_identical_answers_under_their_rubric(out):
    sheet = [(row["student"], row["text"], row["identical"], row["rubric"]) for row in rows(out / "marks.csv")]
    assert [row[:3] for row in sheet] == [
        ("007", "It costs.", "2"),
        ("bob", "it  costs.", "2"),
        ("ann", "'=HYPERLINK(1)", "1"),
    ]
    assert {row[3] for row in sheet} == {"Mentions the cost."}


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "cp1252"), ("\t", "utf-16")])
def test_marks_come_back_from_any_spreadsheet(out, separator, encoding):
    mangled = {"007": {"student": "7", "exercise": "1,1", "points": "0,5", "comment": "Très bien, merci"}}
    override = {"student": "ANN", "exercise": "1.1", "answer": "x", "points": "0"}
    type_in_sheet(out, mangled | {"bob": {"points": "0"}}, [override], separator=separator, encoding=encoding)
    for _ in range(2):  # the second time, from the sheet as we wrote it back
        finals = [student.is_final for student in publish_here(out).students]
        assert ([score for _, score in grades(out).values()], finals) == (["1.5", "0", "1"], [True, False, True])
        assert "Très bien, merci" in (out / "feedback" / "007.html").read_text(encoding="utf-8")


def test_a_mark_survives_and_is_flagged_when_its_answer_changes(out, tmp_path):
    type_in_sheet(out, {"007": {"points": "1"}, "bob": {"points": "1"}})
    regrade(out, out.parent / "class" / "ann.ipynb")
    notebook(out.parent / "class" / "bob.ipynb", "x, why = 1, 'Something else.'")
    assert "Changed since it was marked" in printed(regrade(out))
    assert grades(out)["007"] == grades(out)["bob"] == ("graded", "2")
    assert result_of(out, "bob")["exercises"][0]["answers"][1]["stale_mark"]

    def exported():
        book = write(tmp_path / "book.csv", "Username,Lab Points Grade\n007,\nann,\nbob,\n")
        export_here("brightspace", out, book)
        return [row["Lab Points Grade"] for row in rows(book)]

    assert exported() == ["2", "", ""]
    type_in_sheet(out, {"bob": {"flag": ""}})
    assert exported() == ["2", "", "2"]


def test_a_flag_and_the_teachers_own_column_outlast_a_partial_run(out):
    type_in_sheet(out, {"007": {"points": "1", "flag": ANSWER_CHANGED, "Mine": "ask"}})
    regrade(out, out.parent / "class" / "ann.ipynb")
    regrade(out)
    assert [(row["flag"], row["Mine"]) for row in rows(out / "marks.csv") if row["student"] == "007"] == [
        (ANSWER_CHANGED, "ask")
    ]


def test_thirds_add_up(tmp_path):
    course = make_course(
        tmp_path / "course",
        "exercises: [{id: 1, notebook: lab.ipynb, points: 2, answers: [a, b, c]}]",
        ["a = b = c = 1"],
    )
    out = tmp_path / "out"
    grade_here(course, course / "reference" / "lab.ipynb", out=out)
    assert grades(out)["lab"][1] == "2"
    write(out / "marks.csv", "student,exercise,points\nlab,1,1\n")
    assert [round(publish_here(out).students[0].score, 4) for _ in range(2)] == [1, 1]


def test_bad_marks_are_refused_with_their_rows_and_kept(out):
    added = [
        {"student": "zed", "exercise": "1.10", "points": "1"},
        {"student": "ann", "exercise": "1.10", "points": "2"},
    ]
    type_in_sheet(out, {"007": {"points": "5"}, "bob": {"points": "good"}, "ann": {"points": "0"}}, added)
    before = (out / "marks.csv").read_bytes()
    with pytest.raises(Unusable) as refusal:
        publish_here(out)
    assert [problem.partition("row ")[2][0] for problem in refusal.value.args] == ["2", "3", "6", "7"]
    with pytest.raises(Unusable):
        regrade(out)
    assert (out / "marks.csv").read_bytes() == before


@pytest.mark.parametrize(("points", "score"), [("10", "6"), ("1", "1")], ids=["more", "less"])
def test_a_mark_is_flagged_when_its_answer_gets_other_points(out, points, score):
    type_in_sheet(out, {"007": {"points": "1"}})
    write(out.parent / "course" / "exercises.yaml", CATALOGUE.replace("points: 2", f"points: {points}"))
    for _ in range(2):
        assert not regrade(out).students[0].is_final
        assert (flags(out), scores(out)["007"], rows(out / "marks.csv")[0]["points"]) == (
            {"007": POINTS_CHANGED},
            score,
            "1",
        )
    type_in_sheet(out, {"007": {"points": "0.5", "flag": ""}})
    assert publish_here(out).students[0].is_final and not flags(out)


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [("cp1250", "Dobrze, ale źle policzyłeś średnią"), ("cp1250", "Příliš žluťoučký"), ("cp1251", "Хорошо, но мало"), ("gbk", "很好")],
    ids=["Polish", "Czech", "Russian", "Chinese"],
)  # fmt: skip
def test_a_guess_at_the_encoding_never_changes_the_teachers_text(out, encoding, comment):
    type_in_sheet(out, {"007": {"points": "1", "comment": comment}}, encoding=encoding)
    for _ in range(2):
        assert "CSV UTF-8" in publish_here(out).notes[0]
        assert comment in (out / "marks.csv").read_bytes().decode(encoding)


def test_utf8_with_unusual_letters_is_not_taken_for_another_encoding(out):
    type_in_sheet(out, {"007": {"text": "掣绘沥富", "comment": "Très bien, Zoë"}}, encoding="utf-8")
    assert publish_here(out).notes == []
    assert result_of(out, "007")["exercises"][0]["answers"][1]["comment"] == "Très bien, Zoë"


def test_added_columns_are_kept_whatever_their_headers(out):
    header, first, *others = (out / "marks.csv").read_text(encoding="utf-8-sig").splitlines()
    lines = [
        "Week 3",
        f",{header},Note,Note,comment",
        f"left,{first},a,b,c,past the end",
        *(f",{row}" for row in others),
    ]
    write(out / "marks.csv", "\n".join(lines))
    for _ in range(2):
        publish_here(out)
        title, new_header, new_first = (out / "marks.csv").read_text(encoding="utf-8-sig").splitlines()[:3]
        assert (title, new_header, new_first) == (
            "Week 3",
            f"{header},,Note,Note,comment,",
            f"{first},left,a,b,c,past the end",
        )


def test_points_for_a_whole_exercise_are_shared_by_what_its_answers_are_worth(tmp_path):
    answers = "[{name: a, expect: 1, points: 3}, {name: b, expect: 1, points: 1}]"
    course = make_course(tmp_path / "course", f"exercises: [{{id: 1, notebook: lab.ipynb, answers: {answers}}}]", None)
    grade_here(course, notebook(tmp_path / "ann.ipynb", "a = b = 0"), out=tmp_path / "out")
    write(tmp_path / "out" / "marks.csv", "student,exercise,points\nann,1,4\n")
    assert scores(tmp_path / "out") == {"ann": "4"}
    write(tmp_path / "out" / "marks.csv", "student,exercise,points\nann,1,2\n")
    assert scores(tmp_path / "out") == {"ann": "2"}
    assert [row["points"] for row in rows(tmp_path / "out" / "marks.csv")] == ["1.5", "0.5"]


def test_a_copied_row_with_other_names_marks_the_answer_that_it_names(out):
    copy = rows(out / "marks.csv")[0] | {"student": "bob", "answer": "x", "points": "0"}
    type_in_sheet(out, added=[copy])
    assert scores(out) == {"007": "1", "ann": "1", "bob": "0"}


def test_a_row_may_name_a_student_whom_the_command_brings(out):
    type_in_sheet(out, added=[{"student": "cy", "exercise": "1.10", "answer": "why", "points": "1"}])
    regrade(out, notebook(out.parent / "cy.ipynb", "x, why = 1, 'It costs.'"), add=True)
    assert scores(out)["cy"] == "2"


def test_editing_only_the_comment_keeps_the_rubric_items(out):
    tab = Tab(out).open("ann")
    tab.mark(2)
    publish_here(out)
    type_in_sheet(out, {"ann": {"comment": "Partly right\nSay which cost."}})
    tab.open("ann").change_item(2, say="Nearly right", worth="0.75")
    assert scores(out)["ann"] == "1.75" and comment_of(out, "ann") == "Nearly right\nSay which cost."


@pytest.mark.parametrize("answer", ["It costs.", "Something else."])
def test_a_comment_without_points_outlasts_a_regrade(out, answer):
    type_in_sheet(out, {"007": {"comment": "Come and see me."}})
    notebook(out.parent / "class" / "007.ipynb", f"x, why = 1, {answer!r}")
    regrade(out)
    assert "Come and see me." in (out / "feedback" / "007.html").read_text(encoding="utf-8")


def test_emptying_a_mark_removes_it_and_deleting_its_row_does_not(out):
    type_in_sheet(out, {"007": {"points": "1"}, "bob": {"points": "1"}})
    publish_here(out)
    type_in_sheet(out, {"007": {"points": ""}})
    assert scores(out) == {"007": "1", "ann": "1", "bob": "2"}
    (out / "marks.csv").unlink()
    assert scores(out) == {"007": "1", "ann": "1", "bob": "2"}


def test_a_sheet_that_stays_open_can_be_saved_again_and_again(out):
    as_opened = (out / "marks.csv").read_bytes()
    for points, score in (("1", "2"), ("0.5", "1.5"), ("1", "2")):
        write(out / "marks.csv", as_opened)
        type_in_sheet(out, {"bob": {"points": points}})
        assert scores(out)["bob"] == score and not flags(out)
    write(out / "marks.csv", as_opened)
    assert "Nothing was removed" in publish_here(out).notes[0] and scores(out)["bob"] == "2"


def test_an_old_copy_of_the_sheet_erases_no_mark_of_the_page(out):
    old = (out / "marks.csv").read_bytes()
    Tab(out).open("ann").mark(1)
    publish_here(out)
    write(out / "marks.csv", old)
    assert scores(out)["ann"] == "2"


def test_a_later_edit_replaces_a_mark_of_the_page_and_says_so(out):
    Tab(out).open("ann").mark(1)
    publish_here(out)
    type_in_sheet(out, {"ann": {"points": "0.25"}})
    assert publish_here(out).notes == ["Your changes in marks.csv replace 1 mark: ann in exercise 1.10 (row 4)."]
    assert scores(out)["ann"] == "1.25"


def test_points_from_the_page_and_a_comment_from_the_sheet_both_count(out):
    Tab(out).open("ann").mark(points="1")
    type_in_sheet(out, {"ann": {"comment": "Good."}})
    assert (scores(out)["ann"], comment_of(out, "ann"), flags(out)) == ("2", "Good.", {})


def test_two_marks_for_one_answer_are_flagged_until_the_teacher_chooses(out):
    Tab(out).open("ann").mark(1)
    type_in_sheet(out, {"ann": {"points": "0.5"}})
    summary = publish_here(out)
    assert "marks.csv disagrees with 1 mark made elsewhere: ann in exercise 1.10 (row 4)" in summary.notes[0]
    assert not summary.students[1].is_final and flags(out) == {"ann": f"{TWO_MARKS}marks.csv: 0.5."}
    type_in_sheet(out, {"ann": {"points": "0.5", "flag": ""}})
    assert publish_here(out).students[1].is_final and scores(out)["ann"] == "1.5"


def test_a_sheet_that_is_saved_during_a_command_is_not_overwritten(out, monkeypatch):
    def save_meanwhile(*arguments, **content):
        type_in_sheet(out, {"ann": {"points": "1"}})
        return ""

    with monkeypatch.context() as patch:
        patch.setattr("checker.teacher.publish.render", save_meanwhile)
        assert "was saved meanwhile" in publish_here(out).notes[0]
    assert scores(out)["ann"] == "2"


def test_a_sheet_brings_its_marks_to_a_new_output_folder(out):
    type_in_sheet(out, {student: {"points": "1"} for student in ANSWERS})
    publish_here(out)
    new = write(out.parent / "new" / "marks.csv", (out / "marks.csv").read_bytes()).parent
    notebook(out.parent / "class" / "bob.ipynb", "x, why = 1, 'Something else.'")
    regrade(new, out.parent / "class" / "007.ipynb")
    regrade(new)
    assert (scores(new), flags(new)) == (dict.fromkeys(ANSWERS, "2"), {"bob": ANSWER_CHANGED})


def test_a_comment_that_the_sheets_encoding_cannot_hold_is_not_spoilt(out):
    Tab(out).open("ann").mark(comment="很好")
    type_in_sheet(out, {"bob": {"comment": "Très bien, déjà vu"}}, encoding="cp1252")
    for _ in range(2):
        publish_here(out)
        assert (comment_of(out, "ann"), comment_of(out, "bob")) == ("很好", "Très bien, déjà vu")


def save_as_workbook(out, **marks):
    book = openpyxl.Workbook()
    sheet = [row | marks.get(row["student"], {}) for row in rows(out / "marks.csv")]
    book.active.append([*sheet[0], "Mine"])
    for row in sheet:
        book.active.append([*row.values(), "=1+1"])
    book.create_sheet("Notes")["A1"] = "Keep me"
    book.save(out / "marks.xlsx")


def test_marks_in_a_workbook_count_and_the_workbook_is_never_written(out):
    save_as_workbook(out, bob={"points": 0.5, "comment": "Хорошо"})
    as_saved = (out / "marks.xlsx").read_bytes()
    type_in_sheet(out, {"007": {"points": "1"}})
    notebook(out.parent / "class" / "cy.ipynb", "x, why = 1, '=A1 \\x1b\\x00'")
    regrade(out)
    assert scores(out) == {"007": "2", "ann": "1", "bob": "1.5", "cy": "1"} and comment_of(out, "bob") == "Хорошо"
    assert (out / "marks.xlsx").read_bytes() == as_saved
    assert not set((out / "marks.csv").read_bytes()) & {0, 0x1B}


def test_a_workbook_counts_only_where_it_has_been_edited_since(out):
    save_as_workbook(out, bob={"points": 0.5})
    publish_here(out)
    book = openpyxl.load_workbook(out / "marks.xlsx")
    book.worksheets[0]["H3"] = 0
    book.save(out / "marks.xlsx")
    assert scores(out)["bob"] == "1"
    Tab(out).open("bob", alone=True).mark(points="1")
    assert scores(out)["bob"] == "2" and not flags(out)


def test_points_that_a_formula_gives_count(out):
    save_as_workbook(out, bob={"points": "=1/2"})
    with zipfile.ZipFile(out / "marks.xlsx") as saved, zipfile.ZipFile(out / "with result", "w") as copy:
        for name in saved.namelist():  # Excel saves a formula's result, and openpyxl does not
            copy.writestr(name, re.sub(rb"<f>1/2</f><v ?(/>|></v>)", b"<f>1/2</f><v>0.5</v>", saved.read(name)))
    (out / "marks.xlsx").unlink()
    (out / "with result").rename(out / "Marks.XLSX")
    assert [publish_here(out).students[2].score for _ in range(2)] == [1.5, 1.5]


def test_two_different_new_marks_in_the_two_files_are_flagged(out):
    save_as_workbook(out, bob={"points": 0.5})
    type_in_sheet(out, {"bob": {"points": "1"}})
    assert "marks.xlsx disagrees" in publish_here(out).notes[0] and list(flags(out)) == ["bob"]


def test_a_mark_in_a_workbook_is_about_the_answer_that_the_workbook_shows(out):
    save_as_workbook(out)
    notebook(out.parent / "class" / "bob.ipynb", "x, why = 1, '=HYPERLINK(1)'")
    regrade(out)
    book = openpyxl.load_workbook(out / "marks.xlsx")
    book.worksheets[0]["H3"] = 1
    book.save(out / "marks.xlsx")
    assert scores(out)["bob"] == "2" and flags(out) == {"bob": ANSWER_CHANGED}


def test_an_edit_about_an_older_answer_flags_the_mark_of_the_new_one(out):
    save_as_workbook(out)
    notebook(out.parent / "class" / "bob.ipynb", "x, why = 1, 'Something else.'")
    regrade(out)
    Tab(out).open("bob").mark(points="0.25")
    book = openpyxl.load_workbook(out / "marks.xlsx")
    book.worksheets[0]["H3"] = 1
    book.save(out / "marks.xlsx")
    assert scores(out)["bob"] == "1.25" and flags(out) == {"bob": f"{TWO_MARKS}marks.xlsx: 1."}


def test_of_two_copies_of_a_row_a_blank_one_gives_way_and_another_mark_is_refused(out):
    type_in_sheet(out, added=[rows(out / "marks.csv")[0] | {"points": "1"}])
    assert scores(out)["007"] == "2"
    type_in_sheet(out, added=[rows(out / "marks.csv")[0] | {"points": "0.5"}])
    with pytest.raises(Unusable, match="row 6: this answer has another mark in row 2"):
        publish_here(out)


def test_an_old_copy_with_only_a_comment_removes_no_points(out):
    type_in_sheet(out, {"ann": {"comment": "Hm."}})
    old = (out / "marks.csv").read_bytes()
    type_in_sheet(out, {"ann": {"points": "1"}})
    publish_here(out)
    write(out / "marks.csv", old)
    assert scores(out)["ann"] == "2"


def test_a_row_that_is_added_again_counts_again(out):
    for _ in range(2):
        write(out / "marks.csv", "student,exercise,answer,points\nbob,1.10,x,0\n")
        assert scores(out)["bob"] == "0"
        type_in_sheet(out, {"bob": {"points": ""}})
        assert scores(out)["bob"] == "1"


def test_a_comment_for_one_student_does_not_spread_to_an_identical_answer(out):
    notebook(out.parent / "class" / "bob.ipynb", "x, why = 1, 'It costs.'")
    regrade(out)
    type_in_sheet(out, {"007": {"comment": "See me."}})
    Tab(out).open("bob").mark(1)
    assert scores(out)["bob"] == "2" and (comment_of(out, "007"), comment_of(out, "bob")) == ("See me.", "Right")


def test_other_points_and_another_comment_replace_the_rubric_items(out):
    Tab(out).open("ann").mark(3)
    publish_here(out)
    type_in_sheet(out, {"ann": {"points": "1", "comment": "Fine after all."}})
    assert scores(out)["ann"] == "2" and comment_of(out, "ann") == "Fine after all."
