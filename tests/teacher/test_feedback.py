"""What a teacher's mark does to the feedback page and the report."""

from xml.etree import ElementTree

import pytest
from helpers import LOAD, notebook, write
from in_process import grade_here, publish_here, scores

pytestmark = pytest.mark.usefixtures("shared_runs")


@pytest.fixture
def out(course, tmp_path):
    """Two students have the known mistake in `total`, and the same unexplained `share`."""
    for student in ("ann", "bob"):
        notebook(tmp_path / "class" / f"{student}.ipynb", LOAD, f"total = 25  # {student}", "share = 0.77")
    grade_here(course, tmp_path / "class", out=tmp_path / "out")
    return tmp_path / "out"


def test_an_answer_that_the_teacher_accepts_is_accepted_everywhere(out):
    write(out / "marks.csv", "student,exercise,points\nann,1,2\n")
    summary = publish_here(out)
    page = (out / "feedback" / "ann.html").read_text(encoding="utf-8")
    assert "Not yet" not in page and "Fix this first" not in page and "Your teacher gave this exercise 2 of 2." in page
    assert [who.name for who in summary.students if who.losses] == ["bob"]
    assert summary.exercises["1"].statuses == {"passed": 1, "wrong": 1}
    assert [case.get("classname") for case in ElementTree.parse(out / "junit.xml").iter("testcase") if len(case)] == [
        "bob"
    ]


def test_beside_a_part_of_the_points_the_mistake_is_still_named(out):
    write(out / "marks.csv", "student,exercise,answer,points\nann,1,total,0.5\n")
    assert [who.losses[0].mistake for who in publish_here(out).students] == ["You left out the last row."] * 2
    page = (out / "feedback" / "ann.html").read_text(encoding="utf-8")
    assert "You left out the last row." in page and "Your teacher gave total 0.5 of 1." in page


def test_the_reports_totals_are_those_of_the_grades_even_for_work_on_paper(course, out):
    grade_here(course, write(out.parent / "cy.ipynb", ""), out=out, add=True)
    write(out / "marks.csv", "student,exercise,points\nann,1,0.25\ncy,1,1.5\n")
    summary = publish_here(out)
    assert summary.scores == sorted(map(float, scores(out).values())) == [0, 0.25, 1.5]
    assert summary.exercises["1"].possible - summary.exercises["1"].lost == 1.75
    assert ">0.25 of 2 points" in (out / "report.html").read_text(encoding="utf-8")
