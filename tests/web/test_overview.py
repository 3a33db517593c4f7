"""The pages about the whole class and the term."""

import shutil

import pytest
from in_process import Tab, grade_here

from checker.errors import Unusable

pytestmark = pytest.mark.slow


def test_every_link_leads_to_a_page_and_none_shows_a_hidden_name(out):
    tab = Tab(out).open("ann")
    tab.mark(1)
    assert tab.send(*tab.form("[action*=names]")) == 200
    seen, waiting = set(), ["/"]
    while waiting and len(seen) < 100:
        tab.go(waiting.pop())
        assert not {"ann", "bob", "cy"} & set(tab.html.get_text(" ").split()), tab.path
        links = {link["href"].partition("#")[0] for link in tab.html.select("a[href^='/']")} - seen
        seen |= links
        waiting += sorted(links)
    assert 20 < len(seen) < 100


def test_a_page_about_the_class_says_when_it_lags_behind_a_change(out, monkeypatch):
    monkeypatch.setattr("checker.web.folders._SCORED_FOR_A_PAGE", 1)
    monkeypatch.setattr("checker.web.folders._SMALL_CLASS", 1)
    tab = Tab(out).go("/")
    tab.folder.has_background = True
    tab.open("ann").mark(1)
    assert "still being added up for 2 students" in tab.go("/").page and tab.client.get("/lagging").text == "2"
    assert not tab.html.select("[data-key=n]")  # it would lead back to what was just marked
    list(tab.folder.catch_up())
    assert "added up" not in tab.go("/").page and "Mark 1 answer" in tab.page and tab.client.get("/lagging").text == "0"


def test_a_term_has_one_list_and_shows_who_is_falling_behind(graded, tmp_path, shared_runs):
    shutil.copytree(graded / "out", tmp_path / "term" / "week2")
    grade_here(
        graded / "course",
        *(graded / "in" / f"{name}.ipynb" for name in ("ann", "cy")),
        out=tmp_path / "term" / "week10",
    )
    tab = Tab(tmp_path / "term").go("/")
    assert tab.text(".todo .action") == "Mark 3 answers to why Mark 2 answers to why"
    assert tab.follow("Students").text("h1") == "1 of 3 students is falling behind"
    assert tab.text("thead th") == "Student week2 week10 Falling behind"
    assert "No work in the last" in tab.text("tbody tr:first-child")
    assert tab.follow("bob").path.startswith("/assignment/week2/students/")


def test_a_folder_without_grades_is_refused(tmp_path):
    with pytest.raises(Unusable, match="not an output folder"):
        Tab(tmp_path)
