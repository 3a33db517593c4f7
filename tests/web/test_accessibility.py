"""Every kind of page, in light on a desktop and in dark on a phone: axe, the width, and the keyboard."""

import shutil

import pytest
from at_the_keyboard import findings, wait_until_idle
from helpers import needs_posix, write
from in_process import Tab, grade_here
from made_up_class import GOOD, PLOT, make_rainfall, marking, work

pytestmark = [pytest.mark.slow, needs_posix]
COPIED = work(
    f"{GOOD}\n\n$$\\begin{{aligned}} a &= {' + '.join('bcdefghijklmnop')} \\\\ &= z \\end{{aligned}}$$", plot=PLOT
)


@pytest.fixture
def week(tmp_path):
    out = tmp_path / "term" / "week1"
    wrong = work("It is.", "total = sum(numbers[1:])")
    for student, content in {"ann": COPIED, "bob": COPIED, "cy": wrong, "dee": ""}.items():
        write(tmp_path / "in" / f"{student}.ipynb", content)
    grade_here(make_rainfall(tmp_path / "course"), tmp_path / "in", out=out)
    shutil.copytree(out, out.with_name("week2"))
    return out


def test_no_page_has_a_serious_finding(week, tmp_path, browser):
    out = week
    one, two = Tab(out).open("ann"), Tab(out).open("ann")
    assert one.mark(1) == two.mark(2, comment="Two marks.") == 200
    paths = [Tab(out).open(*place).path for place in (("ann", "why"), ("ann", "the plot"), ("cy", "total"), ("dee", None), ("ann", None))]  # fmt: skip
    paths += ["/", "/term", one.follow("Change the items").path]
    paths += [f"/assignment/week1/{name}" for name in ("", "reteach", "students", "similar", "history", "export")]

    page, found = browser.new_page(), {}
    with marking(out.parent) as (_, address):
        for path in paths:
            page.goto(address + path.lstrip("/"))
            wait_until_idle(page)
            found[path] = findings(page)
        page.get_by_label("Gradebook").set_input_files(
            write(tmp_path / "book.csv", "Student,ID,SIS Login ID,Section,Lab (2)\nA,1,ann,,3\n")
        )
        page.get_by_role("button", name="Show what the zip").press("Enter")
        page.wait_for_selector("main:has(#grades-plan table):has(#feedback-plan table)")
        found["the exports' plans"] = findings(page)
    for name in ("report.html", "similar.html", "feedback/ann.html", "feedback/cy.html"):
        page.goto((out / name).as_uri())
        found[name] = findings(page)
    assert {place: each for place, each in found.items() if each} == {}


def test_an_answer_can_be_marked_with_tab_and_space_alone(out, browser):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(selector)

    page = browser.new_page()
    with marking(out) as (_, address):
        page.goto(address)
        for selector, key in ((".todo .action", "Enter"), ("#items input", "Space"), ("#undo button", "Enter")):
            tab_to(selector)
            page.keyboard.press(key)
            wait_until_idle(page)
        assert "Undone: 2 of 3" in page.inner_text("#steps")
