"""Marking on the page, without a browser."""

import shutil

import pytest
from helpers import make_course, result_of, write
from in_process import Tab, grade_here, publish_here, scores, type_in_sheet
from made_up_class import blackboard, make_rainfall, work

pytestmark = pytest.mark.usefixtures("shared_runs")


@pytest.fixture(scope="module")
def graded(tmp_path_factory, own_environment):
    folder = tmp_path_factory.mktemp("marking")
    for student, why in (("ann", "Same."), ("bob", "Same."), ("cy", "Other.")):
        write(folder / "in" / f"{student}.ipynb", work(why))
    grade_here(make_rainfall(folder / "course"), folder / "in", out=folder / "out")
    return folder


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded / "out", tmp_path / "out")


def totals(out):
    return list(scores(out).values())


def test_identical_answers_are_marked_once_unless_one_has_its_own_mark(out):
    tab = Tab(out)
    tab.open("bob", alone=True).post(points="0,5")
    tab.open("ann").post(toggle=1)
    assert totals(out) == ["7", "5.5", "5"]
    assert tab.post(points="4") == tab.post(points="many") == tab.post(comment="x" * 5001) == 422


def test_an_item_can_be_added_changed_and_removed_and_each_step_undone(out):
    tab = Tab(out).open("ann")
    rubric = tab.path.rpartition("/")[0] + "/rubric"
    steps = [{"toggle": 1}, {"to": rubric, "say": "=Vague.", "worth": "-0.5"}, {"toggle": 3}, {"to": rubric, "item": 3, "say": "Vague.", "worth": "-1"}, {"to": rubric, "item": 1, "remove": ""}]  # fmt: skip
    assert [(tab.post(**step), tab.total)[1] for step in steps] == ["2", "2", "1.5", "1", "0"]
    assert [(tab.post("/undo"), tab.total)[1] for _ in steps] == ["1", "1.5", "2", "2", "Not marked"]
    assert tab.post("/undo") == 422


def test_two_tabs_never_overwrite_each_other(out):
    one, two = Tab(out).open("ann"), Tab(out, "two").open("ann")
    assert (one.post(toggle=1), two.post(toggle=2)) == (200, 409)
    assert two.open("ann").post(toggle=2) == 200 and one.post("/undo") == 409
    assert totals(out) == ["8", "8", "5"]


def test_the_sheet_and_the_page_take_turns(out):
    type_in_sheet(out, {"cy": {"points": "1", "comment": "From the sheet."}}, answer="why")
    tab = Tab(out).open("cy")
    assert tab.total == "1" and tab.post(toggle=1) == 200 and tab.post("/undo") == 200 and tab.total == "1"
    tab.post(toggle=1)
    assert totals(out)[2] == "7" and "From the sheet." in result_of(out, "cy")["exercises"][1]["answers"][0]["comment"]
    type_in_sheet(out, {"cy": {"points": "3"}}, answer="why")
    assert tab.post(toggle=2) == 409 and totals(out)[2] == "8"
    tab.open("cy").post(clear="")
    assert totals(out)[2] == "5" and publish_here(out).notes == []


def test_two_marks_for_one_answer_are_settled_on_the_page(out):
    tab = Tab(out).open("cy")
    tab.post(toggle=1)
    type_in_sheet(out, {"cy": {"points": "1"}}, answer="why")
    assert "The other one is in marks.csv: 1." in tab.open("cy").page and tab.post(confirm="") == 200
    assert totals(out)[2] == "7" and publish_here(out).students[2].is_final


def test_a_bad_row_in_the_sheet_is_shown_and_marking_goes_on(out):
    type_in_sheet(out, {"cy": {"points": "many"}}, answer="why")
    tab = Tab(out).open("ann")
    assert "points must be a number" in tab.page and tab.post(toggle=1) == 200


@pytest.mark.slow
def test_a_regrade_flags_the_mark_of_a_changed_answer(graded, out, tmp_path):
    tab = Tab(out).open("cy")
    tab.post(toggle=1)
    tab.post(comment="About the old text.")
    alone = Tab(out).open("cy", alone=True)
    grade_here(graded / "course", write(tmp_path / "cy.ipynb", work("New.")), out=out, add=True)
    assert (tab.post(toggle=2), alone.post(toggle=2)) == (404, 409)
    assert "has changed since this mark" in tab.open("cy").page
    assert "old text" not in (out / "feedback" / "cy.html").read_text(encoding="utf-8")
    type_in_sheet(out, {"cy": {"flag": ""}}, answer="why")
    assert publish_here(out).students[2].is_final and "has changed" not in tab.open("cy").page


def test_a_late_attempt_comes_up_for_marking_once_it_could_be_worth_more(graded, tmp_path):
    attempts = [("kit", "Kit", "01-20-00", work("In time.")), ("kit", "Kit", "02-20-00", work("A day late."))]
    out = tmp_path / "out"
    grade_here(graded / "course", blackboard(tmp_path / "hw.zip", *attempts), out=out)
    tab = Tab(out).open("kit")
    assert "In time." in tab.page and tab.post(none="") == 200 and "In time." in tab.page
    assert "A day late." in tab.go(f"{tab.path}/next").page and tab.post(points="3") == 200
    assert "Nothing is left to mark" in tab.go(f"{tab.path}/next").page
    assert scores(out) == {"kit": "7"}


def test_every_page_and_file_shows_one_score(out):
    tab = Tab(out)
    tab.open("ann").post(toggle=2)
    tab.open("ann", "total", alone=True).post(points="2.25")
    assert tab.open("ann", None).post(adjustment="-0.5", reason="On paper.") == 200
    assert "2.75 of 10" in tab.page and ">2.75<" in tab.go("/students").page
    assert scores(out)["ann"] == "2.75" and result_of(out, "ann")["score"] == 2.75
    assert "2.75 of 10 points" in (out / "feedback" / "ann.html").read_text(encoding="utf-8")
    assert ">2.75<" in (out / "report.html").read_text(encoding="utf-8")


def test_an_override_that_is_taken_back_needs_attention_again(graded, out, tmp_path):
    dee = write(tmp_path / "dee.ipynb", work(total="import no_such_module\ntotal = no_such_module.total"))
    grade_here(graded / "course", dee, out=out, add=True)
    type_in_sheet(out, added=[{"student": "dee", "exercise": id, "points": "0"} for id in "13"])
    assert not publish_here(out).need_attention
    tab = Tab(out).open("dee", "total")
    assert tab.post(clear="") == 200 and "no_such_module" in tab.go("/").page


def test_similar_answers_come_one_after_another(tmp_path):
    topics = ("the mean is pulled up by one", "rain falls on wet days in spring")
    for number in range(6):
        write(tmp_path / "in" / f"s{number}.ipynb", work(f"{number} {topics[number % 2]}"))
    catalogue = "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: why, review: Says why.}]}]"
    grade_here(make_course(tmp_path / "course", catalogue, None), tmp_path / "in", out=tmp_path / "out")
    tab = Tab(tmp_path / "out").open("s0")
    first_three = [tab.go(tab.path.rpartition("/")[0] + "/").page, *(tab.go(f"{tab.path}/next").page for _ in range(2))]
    assert len({"rain falls" in page for page in first_three}) == 1
