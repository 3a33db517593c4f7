import csv
import shutil

import pytest
from helpers import cli, grade, grades, make_course, notebook, result_of, rows, write

from checker.batch.publish import publish
from checker.errors import Unusable
from checker.marking.marks import ANSWER_CHANGED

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
    grade(make_course(folder / "course", CATALOGUE, None), folder / "class", out=folder / "out")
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


def regrade(out, *paths):
    return grade(out.parent / "course", *(paths or [out.parent / "class"]), out=out)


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
    assert "Changed since it was marked" in regrade(out).stdout
    assert grades(out)["007"] == grades(out)["bob"] == ("graded", "2")
    assert result_of(out, "bob")["exercises"][0]["answers"][1]["stale_mark"]

    def exported():
        book = write(tmp_path / "book.csv", "Username,Lab Points Grade\n007,\nann,\nbob,\n")
        cli("export", "brightspace", out, "--gradebook", book, "--to", book)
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
    grade(course, course / "reference" / "lab.ipynb", out=out)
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
    assert regrade(out).returncode == 2 and (out / "marks.csv").read_bytes() == before
