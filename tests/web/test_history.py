"""Undo, redo, and the page of all changes."""

import pytest
from in_process import Tab, scores

pytestmark = pytest.mark.slow


def test_each_step_is_named_and_can_be_undone_and_redone(out):
    tab = Tab(out).open("ann")
    steps = [lambda: tab.mark(1), lambda: tab.add_item("=Vague.", "-0.5"), lambda: tab.mark(1, 3), lambda: tab.change_item(3, worth="-1"), lambda: tab.change_item(1, remove=True)]  # fmt: skip
    assert [(step(), tab.total)[1] for step in steps] == ["2", "2", "1.5", "1", "0"]
    assert [(tab.undo(), tab.open("ann").total)[1] for _ in steps] == ["1", "1.5", "2", "2", "Not marked"]
    assert tab.text("#steps p") == "Undone: 2 of 3 Names the one large value. for why in exercise 2, bob and 1 more"
    assert tab.undo() == 422
    assert [(tab.undo("redo"), tab.open("ann").total)[1] for _ in steps] == ["2", "2", "1.5", "1", "0"]
    assert tab.undo("redo") == 422


def test_a_new_change_ends_what_can_be_redone(out):
    tab = Tab(out).open("cy")
    assert tab.mark(1) == tab.undo() == tab.mark(2) == 200
    assert tab.undo("redo") == 422 and tab.total == "1"


def test_undo_takes_back_only_the_change_that_the_page_named(out):
    one, two = Tab(out).open("cy"), Tab(out).open("ann")
    assert one.mark(1) == two.mark(2) == 200
    undo = one.form("#undo")
    assert one.send(*undo) == one.send(*undo) == 200 and list(scores(out).values()) == ["6", "6", "5"]


def test_a_change_that_a_later_one_replaced_stays_as_it_is(out):
    one = Tab(out).open("cy")
    assert one.mark(1) == Tab(out).open("cy").mark(2) == 200
    assert one.undo() == 422 and scores(out)["cy"] == "6"


def test_the_history_undoes_an_older_change_and_an_answer_takes_an_older_mark_again(out):
    tab = Tab(out).open("cy")
    assert tab.mark(1, comment="First.") == tab.mark(2, comment="") == tab.press("Use") == 200
    assert (tab.total, tab.text("#comment")) == ("2", "First.")
    tab.open("ann").mark(2)
    assert len(tab.follow("History").html.select("main li")) == 4
    assert tab.send(*tab.form("main li:nth-child(2) form")) == 200 and list(scores(out).values()) == ["6", "6", "6"]
