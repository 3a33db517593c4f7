import csv
import re
import shutil
import zipfile

import openpyxl
import pytest
from helpers import grades, make_course, notebook, result_of, rows, write
from in_process import export_here, grade_here, printed

from checker.batch.publish import publish
from checker.errors import Unusable
from checker.files import fingerprint
from checker.marking.marks import ANSWER_CHANGED, POINTS_CHANGED, AnswerId
from checker.values import Node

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


def edit(out, changes, added=(), separator=",", encoding="utf-8-sig"):
    sheet = [row | changes.get(row["student"], {}) for row in rows(out / "marks.csv")]
    with (out / "marks.csv").open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, sheet[0], delimiter=separator)
        writer.writeheader()
        writer.writerows([*sheet, {}, *added])


def regrade(out, *paths, **options):
    return grade_here(out.parent / "course", *(paths or [out.parent / "class"]), out=out, **options)


def flags(out):
    return {row["student"]: row["flag"] for row in rows(out / "marks.csv") if row["flag"]}


def scores(out):
    return [score for _, score in grades(out).values()]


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
    edit(out, mangled | {"bob": {"points": "0"}}, [override], separator, encoding)
    for _ in range(2):  # the second time, from the sheet as we wrote it back
        finals = [student.is_final for student in publish(out).students]
        assert ([score for _, score in grades(out).values()], finals) == (["1.5", "0", "1"], [True, False, True])
        assert "Très bien, merci" in (out / "feedback" / "007.html").read_text(encoding="utf-8")


def test_a_mark_survives_and_is_flagged_when_its_answer_changes(out, tmp_path):
    edit(out, {"007": {"points": "1"}, "bob": {"points": "1"}})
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
    edit(out, {"bob": {"flag": ""}})
    assert exported() == ["2", "", "2"]


def test_a_flag_and_the_teachers_own_column_outlast_a_partial_run(out):
    edit(out, {"007": {"points": "1", "flag": ANSWER_CHANGED, "Mine": "ask"}})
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
    assert [round(publish(out).students[0].score, 4) for _ in range(2)] == [1, 1]


def test_bad_marks_are_refused_with_their_rows_and_kept(out):
    added = [
        {"student": "zed", "exercise": "1.10", "points": "1"},
        {"student": "ann", "exercise": "1.10", "points": "2"},
    ]
    edit(out, {"007": {"points": "5"}, "bob": {"points": "good"}, "ann": {"points": "0"}}, added)
    before = (out / "marks.csv").read_bytes()
    with pytest.raises(Unusable) as refusal:
        publish(out)
    assert [problem.partition("row ")[2][0] for problem in refusal.value.args] == ["2", "3", "6", "7"]
    with pytest.raises(Unusable):
        regrade(out)
    assert (out / "marks.csv").read_bytes() == before


@pytest.mark.parametrize(("points", "score"), [("10", "6"), ("1", "1")], ids=["more", "less"])
def test_a_mark_is_flagged_when_its_answer_gets_other_points(out, points, score):
    edit(out, {"007": {"points": "1"}})
    write(out.parent / "course" / "exercises.yaml", CATALOGUE.replace("points: 2", f"points: {points}"))
    for _ in range(2):
        assert not regrade(out).students[0].is_final
        assert (flags(out), scores(out)[0], rows(out / "marks.csv")[0]["points"]) == (
            {"007": POINTS_CHANGED},
            score,
            "1",
        )
    edit(out, {"007": {"points": "0.5", "flag": ""}})
    assert publish(out).students[0].is_final and not flags(out)


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [("cp1250", "Dobrze, ale źle policzyłeś średnią"), ("cp1250", "Příliš žluťoučký"), ("cp1251", "Хорошо, но мало"), ("gbk", "很好")],
    ids=["Polish", "Czech", "Russian", "Chinese"],
)  # fmt: skip
def test_a_guess_at_the_encoding_never_changes_the_teachers_text(out, encoding, comment):
    edit(out, {"007": {"points": "1", "comment": comment}}, encoding=encoding)
    for _ in range(2):
        assert "CSV UTF-8" in publish(out).notes[0]
        assert comment in (out / "marks.csv").read_bytes().decode(encoding)


def test_utf8_with_unusual_letters_is_not_taken_for_another_encoding(out):
    edit(out, {"007": {"text": "掣绘沥富", "comment": "Très bien, Zoë"}}, encoding="utf-8")
    assert publish(out).notes == []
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
        publish(out)
        title, new_header, new_first = (out / "marks.csv").read_text(encoding="utf-8-sig").splitlines()[:3]
        assert (title, new_header, new_first) == (
            "Week 3",
            f"{header},,Note,Note,comment,",
            f"{first},left,a,b,c,past the end",
        )


def save_as_workbook(out, **marks):
    book = openpyxl.Workbook()
    sheet = [row | marks.get(row["student"], {}) for row in rows(out / "marks.csv")]
    book.active.append([*sheet[0], "Mine"])
    for row in sheet:
        book.active.append([*row.values(), "=1+1"])
    book.create_sheet("Notes")["A1"] = "Keep me"
    book.save(out / "marks.xlsx")


def test_marks_in_a_workbook_count_and_the_workbook_is_brought_up_to_date(out):
    save_as_workbook(out, bob={"points": 0.5, "comment": "Хорошо"})
    edit(out, {"007": {"points": "1"}})
    notebook(out.parent / "class" / "cy.ipynb", "x, why = 1, '=A1 \\x1b\\x00'")
    assert "Copied 1 mark" in printed(regrade(out)) and scores(out) == ["2", "1", "1.5", "1"]
    book = openpyxl.load_workbook(out / "marks.xlsx")
    table = [(row[2], row[7], row[8], row[11]) for row in book.worksheets[0].values]
    assert table[1:] == [
        ("007", 1, None, "=1+1"), ("bob", 0.5, "Хорошо", "=1+1"), ("ann", None, None, "=1+1"), ("cy", None, None, None),
    ]  # fmt: skip
    text = book.worksheets[0]["D5"]
    assert (text.value, text.data_type, book["Notes"]["A1"].value) == (r"=A1 \x1b\x00", "s", "Keep me")
    assert not set((out / "marks.csv").read_bytes()) & {0, 0x1B}

    book.worksheets[0]["H3"] = 0
    book.save(out / "marks.xlsx")
    before = (out / "marks.xlsx").read_bytes()
    publish(out)
    assert scores(out)[2] == "1" and (out / "marks.xlsx").read_bytes() == before


def test_points_that_a_formula_gives_outlast_our_saving(out):
    save_as_workbook(out, bob={"points": "=1/2"})
    with zipfile.ZipFile(out / "marks.xlsx") as saved, zipfile.ZipFile(out / "with result", "w") as copy:
        for name in saved.namelist():  # Excel saves a formula's result, and openpyxl does not
            copy.writestr(name, re.sub(rb"<f>1/2</f><v ?(/>|></v>)", b"<f>1/2</f><v>0.5</v>", saved.read(name)))
    (out / "marks.xlsx").unlink()
    (out / "with result").rename(out / "Marks.XLSX")
    assert [publish(out).students[2].score for _ in range(2)] == [1.5, 1.5]


def test_two_different_new_marks_for_one_answer_are_refused(out):
    save_as_workbook(out, bob={"points": 0.5})
    edit(out, {"bob": {"points": "1"}})
    with pytest.raises(Unusable, match=r"row 3: this answer has another mark in row 3 of marks\.xlsx"):
        publish(out)


def test_a_changed_answer_is_flagged_in_the_workbook_and_confirmed_there(out):
    save_as_workbook(out, bob={"points": 1})
    notebook(out.parent / "class" / "bob.ipynb", "x, why = 1, '=HYPERLINK(1)'")
    assert not regrade(out).students[2].is_final
    book = openpyxl.load_workbook(out / "marks.xlsx")
    assert book.worksheets[0]["J3"].value == ANSWER_CHANGED
    book.worksheets[0]["J3"] = None
    book.save(out / "marks.xlsx")
    assert publish(out).students[2].is_final


def test_a_large_answer_is_saved_once_and_keeps_a_mark_of_format_1(tmp_path):
    catalogue = "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: xs, expect: [1]}]}]"
    course, out = make_course(tmp_path / "course", catalogue, None), tmp_path / "out"
    for student in ("ann", "bob"):
        notebook(tmp_path / "class" / f"{student}.ipynb", f"xs = list(range(6000))  # {student}")
    grade_here(course, tmp_path / "class", out=out)
    assert len(list(out.glob(".check/runs/buffers/*"))) == 1
    digest = fingerprint(repr(Node("sequence", tuple(range(6000)), type="list")))[:10]
    with (out / "marks.csv").open("a", encoding="utf-8") as sheet:
        sheet.write(f"1,xs,ann,,,,1,1,,,{AnswerId('ann', '1', 'xs').ref(digest)}\n")
    next(out.glob(".check/runs/buffers/*")).write_bytes(bytes(48_000))  # a damaged one is made again
    regrade(out)
    assert (flags(out), scores(out)) == ({}, ["1", "0"])
