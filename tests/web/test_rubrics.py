"""Adding and changing a rubric's items."""

import shutil

import pytest
from in_process import Tab, grade_here, scores

pytestmark = pytest.mark.slow


def test_an_item_is_added_once_however_often_it_is_sent(out):
    tab = Tab(out).open("ann")
    assert tab.add_item("Vague.", "-0,5") == tab.add_item("Vague.", "-0.5") == 200
    assert tab.add_item(" ", "1") == tab.add_item("Much.", "4") == 422
    assert tab.text("#items span").endswith("ignores it. Vague. None of these")


def test_items_that_another_tab_has_changed_are_replaced_only_on_request(out):
    one = Tab(out).open("cy")
    one.mark(1)
    address, fields = one.follow("Change the items").form("main form")
    fields[next(name for name in fields if name.startswith("worth"))] = "1"
    Tab(out).open("cy").change_item(1, worth="3")
    assert one.send(address, fields) == 409 and scores(out)["cy"] == "8"
    assert one.send(address, fields | {"anyway": ""}) == 200 and scores(out)["cy"] == "6"


def test_a_tick_never_goes_to_an_item_that_a_regrade_put_in_its_place(graded, out, tmp_path, shared_runs):
    tab, course = Tab(out).open("cy"), shutil.copytree(graded / "course", tmp_path / "course")
    catalogue = course / "exercises.yaml"
    catalogue.write_text(catalogue.read_text().replace("Names the one large value.", "Draws a picture."))
    grade_here(course, graded / "in", out=out)
    assert tab.mark(1) == 422 and "rubric has changed" in tab.reply and scores(out)["cy"] == "5"


def test_a_new_item_never_takes_the_place_of_one_that_was_undone(out):
    tab = Tab(out).open("cy")
    assert tab.add_item("Nice.", "1") == tab.mark(1, 3) == 200
    assert tab.send(*tab.follow("History").form("main li:nth-child(2) form")) == 200 and scores(out)["cy"] == "7"
    assert tab.open("ann").add_item("Copied.", "-1") == 200 and scores(out)["cy"] == "7"


def test_a_mark_whose_only_item_is_removed_outlasts_a_comment(out):
    tab = Tab(out).open("cy")
    assert tab.mark(1) == tab.change_item(1, remove=True) == tab.mark(comment="So.") == 200 and tab.total == "0"
