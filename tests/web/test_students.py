"""A student's page, and the table of them all."""

import pytest
from helpers import result_of, write
from in_process import Tab, grade_here, publish_here, scores, type_in_sheet
from made_up_class import work

pytestmark = pytest.mark.slow


def test_every_page_and_file_shows_one_score(out):
    tab = Tab(out)
    tab.open("ann").mark(2)
    tab.open("ann", "total", alone=True).mark(points="2.25")
    assert tab.open("ann", None).adjust("-0.5", "On paper.") == 200
    assert "2.75 of 10" in tab.page and ">2.75<" in tab.follow("Students").page
    assert scores(out)["ann"] == "2.75" and result_of(out, "ann")["score"] == 2.75
    assert "2.75 of 10 points" in (out / "feedback" / "ann.html").read_text(encoding="utf-8")
    assert ">2.75<" in (out / "report.html").read_text(encoding="utf-8")


def test_a_total_above_full_marks_is_asked_about(out):
    tab = Tab(out).open("ann", None)
    assert (
        tab.adjust("7", "") == 422 and tab.adjust("7", "A talk.") == 409 and tab.reply == "That makes 12 of 10 points."
    )
    assert scores(out)["ann"] == "5"
    assert tab.adjust("7", "A talk.", anyway="") == 200 and scores(out)["ann"] == "12"


def test_another_tabs_adjustment_is_replaced_only_on_request(out):
    one, two = Tab(out).open("ann", None), Tab(out).open("ann", None)
    assert (one.adjust("1", "A talk."), two.adjust("-1", "Late.")) == (200, 409) and "A talk." in two.reply
    assert scores(out)["ann"] == "6"


def test_an_override_that_is_taken_back_needs_attention_again(graded, out, tmp_path, shared_runs):
    dee = write(tmp_path / "dee.ipynb", work(total="import no_such_module\ntotal = no_such_module.total"))
    grade_here(graded / "course", dee, out=out, add=True)
    type_in_sheet(out, added=[{"student": "dee", "exercise": id, "points": "0"} for id in "13"])
    assert not publish_here(out).need_attention
    tab = Tab(out).open("dee", "total")
    assert tab.press("Remove the mark") == 200 and "no_such_module" in tab.go("/").page
    stale = Tab(out).open("dee", None)
    assert tab.follow("Look at dee").settle() == stale.settle() == 200 and "no_such_module" not in tab.go("/").text(
        ".todo"
    )
