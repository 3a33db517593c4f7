"""Typing at a person's speed, in a real browser, while the network, another tab or a regrade gets in the way."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from at_the_keyboard import disturb, press, type_text, wait_until_idle
from class_without_kernel import grade
from helpers import needs_posix
from made_up_class import marking
from playwright.sync_api import expect

from checker.gradebook.book import Gradebook
from checker.gradebook.score import scores
from checker.gradebook.tables import SavedRubric

pytestmark = [pytest.mark.slow, needs_posix]
RUBRIC = [{"name": "why", "review": [{"say": "One.", "points": 1}, {"say": "Two.", "points": 2}], "points": 3}]
ALL_KEYS = "un|run 12 chips|\nno, sir "  # nearly every character of it is one of the page's keys


def grade_texts(out, add=False, **texts):
    grade(out, {student: f"why = {text!r}" for student, text in texts.items()}, RUBRIC, "why = 'So.'", add, points=3)


@pytest.fixture
def out(tmp_path):
    grade_texts(tmp_path / "out", ann="ann", bob="bob")
    return tmp_path / "out"


@pytest.fixture
def address(out):
    with marking(out) as (_, address):
        yield address


def first_answer(browser, address):
    """A tab on the first answer, whose text is its student's name."""
    page = browser.new_page()
    page.goto(address)
    press(page, "n")
    return page, page.inner_text("#answer").strip()


def marks(out):
    """Each marked student's points and own comment, and whether their grade is final."""
    book = Gradebook(out)
    with book.transaction():
        found = {
            each.student.name: (each.marks.get(("1", "why")), each.result.is_final)
            for each in scores(book, book.students())
        }
        return {name: (mark.points, mark.row.comment, is_final) for name, (mark, is_final) in found.items() if mark}


def typed(text):
    return text.replace("|", "").strip()


@pytest.mark.parametrize("seed", [1, 2])
def test_slow_and_lost_replies_lose_no_character_and_no_mark(browser, tmp_path, seed):
    out, dice, given = tmp_path / "class", random.Random(seed), {}
    grade_texts(out, ann="ann", bob="bob", cy="cy")
    with marking(out) as (_, address):
        page, _ = first_answer(browser, address)
        saves = iter(["reply", "request", *dice.choices([None, None, None, "request", "reply"], k=200)])
        disturb(page, lambda request: (dice.randrange(900), next(saves) if request.method == "POST" else None))
        for _ in range(3):
            student, key = page.inner_text("#answer").strip(), dice.choice("12")
            type_text(page, f"{key}c{ALL_KEYS}{student}")
            page.keyboard.press("Escape")
            page.keyboard.press("n")
            given[student] = (int(key), typed(ALL_KEYS + student), True)
            page.wait_for_selector("body:not([aria-busy])")
        wait_until_idle(page)
        assert len(given) == 3 and marks(out) == given


def test_keys_that_run_ahead_of_a_slow_page_mark_nothing_unseen(browser, out, address):
    page, student = first_answer(browser, address)
    disturb(page, lambda request: (1000, None), until="#notice:has-text('did nothing')")
    type_text(page, "1n2")
    expect(page.locator("#notice")).to_contain_text("the key 2 did nothing")
    wait_until_idle(page)
    assert marks(out) == {student: (1, "", True)}

    other = page.inner_text("#answer").strip()
    disturb(page, lambda request: (1000, None), until="#comment:focus")
    type_text(page, f"hc{ALL_KEYS}")  # the page with hidden names comes in the middle of the comment
    wait_until_idle(page)
    assert page.input_value("#comment") == ALL_KEYS.replace("|", "")
    assert marks(out) == {student: (1, "", True), other: (None, typed(ALL_KEYS), False)}


def test_words_without_the_key_c_are_a_comment_and_points_replace_points(browser, out, address):
    page, student = first_answer(browser, address)
    type_text(page, "Run 1 or 2")
    press(page, "Escape")
    type_text(page, "p2\n|p1\n")
    wait_until_idle(page)
    assert marks(out) == {student: (1, "Run 1 or 2", True)}

    type_text(page, "p22\n")
    expect(page.locator("#problems")).to_contain_text("from 0 to 3, and not 22")
    page.reload()
    expect(page.get_by_label("Other points")).to_have_value("22")
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_label("Other points")).to_have_value("1")
    assert marks(out) == {student: (1, "Run 1 or 2", True)}


def test_undo_waits_for_the_mark_before_it(browser, out, address):
    page, student = first_answer(browser, address)
    press(page, "1")
    disturb(page, lambda request: (500, None))
    type_text(page, "2u")
    expect(page.locator("#steps")).to_contain_text("Undone: 3 of 3")
    assert marks(out) == {student: (1, "", True)}


def test_a_clash_of_two_tabs_interrupts_no_typing_and_stays_until_it_is_settled(browser, out, address):
    (one, student), (two, _) = first_answer(browser, address), first_answer(browser, address)
    press(one, "1")
    type_text(two, f"2c{ALL_KEYS}")
    press(two, "Escape")
    assert marks(out) == {student: (2, typed(ALL_KEYS), False)}
    for page in (two, one):
        page.reload()
        expect(page.locator("#flag")).to_contain_text("The other one is in another tab: 1. One.")
    press(two, "y")
    assert marks(out) == {student: (2, typed(ALL_KEYS), True)} and two.inner_text("#flag") == ""


def test_a_regrade_under_way_changes_neither_the_text_nor_the_answer_that_is_marked(browser, out, address):
    page, student = first_answer(browser, address)
    type_text(page, "1cBefore, ")
    with ThreadPoolExecutor() as threads:
        regrade = threads.submit(grade_texts, out, **{"ann": "ann", "bob": "bob"} | {student: "Something else."})
        type_text(page, ALL_KEYS)
        regrade.result()
    type_text(page, "and after.")
    press(page, "Escape", "2")
    expect(page.locator("#flag")).to_contain_text("no longer counts")
    comment = typed(f"Before, {ALL_KEYS}and after.")
    assert page.inner_text("#answer").strip() == student and marks(out) == {student: (3, comment, False)}
    grade_texts(out, ann="ann", bob="bob")
    assert marks(out) == {student: (3, comment, True)}


def test_a_tab_that_is_closed_while_typing_keeps_its_text(browser, out, address):
    page, student = first_answer(browser, address)
    type_text(page, "cHalf a sen")
    page.close()
    page, _ = first_answer(browser, address)
    expect(page.locator("#comment")).to_have_value("Half a sen")
    assert marks(out) == {student: (None, "Half a sen", False)}


def test_what_is_typed_while_the_server_is_down_is_saved_once_it_runs_again(browser, out):
    with marking(out) as (server, address):
        (kept, student), (closed, _) = first_answer(browser, address), first_answer(browser, address)
        press(closed, "n")
        other = closed.inner_text("#answer").strip()
        server.kill()
    for page in (kept, closed):
        type_text(page, "2cNo server.|")
        expect(page.locator("#problems")).to_contain_text("Not saved")
    closed.close()
    with marking(out):
        expect(kept.locator("#problems")).to_be_empty(timeout=20_000)
        assert marks(out) == dict.fromkeys((student, other), (2, "No server.", True))


def test_an_item_is_added_once_and_disturbs_nothing_that_is_being_typed(browser, out, address):
    page, student = first_answer(browser, address)
    disturb(page, lambda request: (600, None))
    type_text(page, "iVague.")
    page.get_by_role("button", name="Add").dblclick()
    type_text(page, "1cStill| here.")
    press(page, "Escape")
    expect(page.locator("#items span")).to_have_text(["One.", "Two.", "Vague.", "None of these"])
    expect(page.get_by_label("One.")).to_be_checked()
    book = Gradebook(out)
    with book.transaction():
        assert len(book.rows(SavedRubric)) == 1

    type_text(page, "iNot yet added")
    page.reload()
    expect(page.get_by_label("A new item")).to_have_value("Not yet added")
    assert marks(out) == {student: (1, "Still here.", True)}


def test_a_word_that_begins_with_u_undoes_nothing_unseen(browser, out, address):
    page, student = first_answer(browser, address)
    press(page, "2", "n")
    disturb(page, lambda request: (400, None), until="#comment:focus")
    with page.expect_response(lambda reply: "/redo/" in reply.url):
        type_text(page, "unclear")
    press(page, "Escape")
    assert marks(out)[student] == (2, "", True)

    type_text(page, "p22\n|u")
    expect(page.locator("#notice")).to_have_text("First mend or discard what is not saved.")
    assert len(marks(out)) == 2


def test_back_from_another_site_brings_no_old_text_into_the_form(browser, out, address):
    one, student = first_answer(browser, address)
    type_text(one, "1cOld.")
    press(one, "Escape")
    two = browser.new_page()
    two.goto(one.url)
    one.goto("about:blank")
    type_text(two, "c New.")
    press(two, "Escape")
    one.go_back()
    wait_until_idle(one)
    type_text(one, "c!")
    press(one, "Escape")
    assert marks(out) == {student: (1, "Old. New.!", True)}


def test_the_other_tabs_mark_can_be_taken_with_its_new_items_and_with_this_tabs_comment(browser, out, address):
    (one, student), (two, _) = first_answer(browser, address), first_answer(browser, address)
    lost = iter(["request"])
    disturb(one, lambda request: (0, next(lost, None)))
    type_text(one, "iNo units.")
    one.keyboard.press("Tab")
    type_text(one, "-1\niLong.\n")
    press(one, "2", "3")
    expect(one.locator("#items span")).to_have_text(["One.", "Two.", "No units.", "Long.", "None of these"])
    type_text(two, "cSee me.")
    two.get_by_role("button", name="Take the other").click()
    wait_until_idle(two)
    assert marks(out) == {student: (1, "See me.", True)}
