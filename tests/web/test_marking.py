"""Marking on the page, without a browser."""

import shutil

import pytest
from class_without_kernel import grade
from helpers import make_course, result_of, write
from in_process import Tab, grade_here, publish_here, scores, type_in_sheet
from made_up_class import blackboard, work

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_runs")]


def totals(out):
    return list(scores(out).values())


def held(out):
    return [student.name for student in publish_here(out).students if not student.is_final]


def test_identical_answers_are_marked_once_unless_one_has_its_own_mark(out):
    tab = Tab(out)
    tab.open("bob", alone=True).mark(points="0,5")
    tab.open("ann").mark(1)
    assert totals(out) == ["7", "5.5", "5"]
    assert tab.mark(points="4") == tab.mark(points="many") == tab.mark(comment="x" * 5001) == 422


def test_a_student_who_is_picked_out_meanwhile_keeps_their_own_mark(out):
    both = Tab(out).open("ann")
    Tab(out).open("bob", alone=True).mark(points="0.5")
    assert both.mark(1) == 200 and (totals(out), held(out)) == (["7", "5.5", "5"], ["cy"])


def test_a_form_that_comes_twice_or_late_changes_nothing(out):
    tab = Tab(out).open("cy")
    early, late = tab.form("#mark", points="1"), tab.form("#mark", points="2")
    assert [tab.send(*form) for form in (late, late, early)] == [200, 200, 200]
    assert tab.total == "2" and len(tab.html.select("#history li")) == 1


def test_a_comment_that_is_saved_as_it_grows_is_one_step(out):
    tab = Tab(out).open("cy")
    for comment in ("Say", "Say why", "Say why not.", "Other words."):
        tab.mark(comment=comment, stay=True)
    assert tab.open("cy").text("#history q") == "Other words. Say why not."


def test_two_tabs_keep_both_marks_and_hold_the_grade_until_one_is_chosen(out):
    one, two = Tab(out).open("cy"), Tab(out).open("cy")
    assert one.mark(1, comment="Mine.", stay=True) == two.mark(2, stay=True) == 200
    assert "two marks" in two.reply and "another tab: 2. Names the one large value.\nMine." in two.reply
    assert two.mark(2, comment="More.") == 200 and "two marks" in two.page and "cy" in held(out)
    assert "two marks" in Tab(out).go("/").follow("Confirm 1 mark").page
    assert two.press("Take the other") == 200 and (totals(out)[2], two.text("#comment")) == ("7", "Mine.")
    assert "cy" not in held(out)


def test_two_tabs_that_agree_need_no_choice(out):
    one, two = Tab(out).open("cy"), Tab(out).open("cy")
    assert one.mark(1) == two.mark(1) == 200 and "cy" not in held(out)


def test_the_sheet_and_the_page_take_turns(out):
    type_in_sheet(out, {"cy": {"points": "1", "comment": "From the sheet."}}, answer="why")
    tab = Tab(out).open("cy")
    assert tab.total == "1" and tab.mark(1) == 200 and tab.undo() == 200 and tab.total == "1"
    tab.mark(1)
    assert totals(out)[2] == "7" and "From the sheet." in result_of(out, "cy")["exercises"][1]["answers"][0]["comment"]
    type_in_sheet(out, {"cy": {"points": "3"}}, answer="why")
    assert tab.mark(2) == 200 and "The other one is in marks.csv: 3." in tab.page and "cy" in held(out)
    assert tab.press("Keep this mark") == tab.press("Remove the mark") == 200
    assert totals(out)[2] == "5" and publish_here(out).notes == []


def test_two_marks_for_one_answer_are_settled_on_the_page(out):
    tab = Tab(out).open("cy")
    tab.mark(1)
    type_in_sheet(out, {"cy": {"points": "1"}}, answer="why")
    assert "The other one is in marks.csv: 1." in tab.open("cy").page and tab.press("Keep this mark") == 200
    assert totals(out)[2] == "7" and "cy" not in held(out)


def test_a_bad_row_in_the_sheet_is_shown_and_marking_goes_on(out):
    type_in_sheet(out, {"cy": {"points": "many"}}, answer="why")
    tab = Tab(out).open("ann")
    assert "points must be a number" in tab.page and tab.mark(1) == 200


def test_a_regrade_flags_the_mark_of_a_changed_answer(graded, out, tmp_path):
    Tab(out).open("cy").mark(1, comment="About the old text.")
    grade_here(graded / "course", write(tmp_path / "cy.ipynb", work("New.")), out=out, add=True)
    tab = Tab(out).open("cy")
    assert "has changed since this mark" in tab.page and "has a flagged mark" in Tab(out).open("cy", None).page
    assert "old text" not in (out / "feedback" / "cy.html").read_text(encoding="utf-8")
    assert tab.press("Keep this mark") == 200 and "cy" not in held(out)


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("add", [True, False])
def test_a_mark_belongs_to_the_answer_that_was_on_the_screen(graded, out, tmp_path, alone, add):
    tab = Tab(out).open("cy", alone=alone)
    grade_here(graded / "course", write(tmp_path / "new" / "cy.ipynb", work("New.")), out=out, add=add)
    Tab(out).open("cy").mark(2, comment="On the new text.")
    assert tab.mark(1, comment="On the old text.", stay=True) == 200 and "no longer counts" in tab.reply
    assert scores(out)["cy"] == "6" and "cy" not in held(out)
    grade_here(graded / "course", graded / "in" / "cy.ipynb", out=out)
    assert scores(out)["cy"] == "7" and held(out) == [] and tab.open("cy").text("#comment") == "On the old text."


def test_a_mark_for_an_answer_that_was_replaced_never_makes_the_new_ones_grade(graded, out, tmp_path):
    tab = Tab(out).open("ann")
    grade_here(graded / "course", write(tmp_path / "bob.ipynb", work("New.")), out=out, add=True)
    assert tab.mark(1) == 200 and held(out) == ["bob", "cy"]


def test_what_was_said_of_an_earlier_answer_goes_to_no_other(tmp_path):
    def grade_texts(**texts):
        answers = [{"name": "why", "review": "Says why."}]
        grade(tmp_path, {student: f"why = {text!r}" for student, text in texts.items()}, answers, "why = 'So.'")

    grade_texts(ann="Rain.", bob="Off topic.", cy="Empty.")
    Tab(tmp_path).open("bob").mark(comment="For Bob.")
    Tab(tmp_path).open("cy").mark(3, comment="For Cy.")
    grade_texts(ann="Rain.", bob="Rain.", cy="Rain.")
    tab = Tab(tmp_path).open("ann")
    assert tab.mark(1) == 200 and held(tmp_path) == ["bob", "cy"]
    comments = [result_of(tmp_path, name)["exercises"][0]["answers"][0]["comment"] for name in ("ann", "bob")]
    assert comments == ["Right", "On an earlier version of this answer: For Bob."]
    assert tab.follow("Next unmarked").mark(1) == 200 and "has changed" in tab.follow("Next unmarked").page
    assert tab.follow("Next unmarked").text("h1") == "What needs you now"


def test_a_folder_that_is_graded_anew_under_a_running_server_is_read_anew(tmp_path):
    answers, out = [{"name": "why", "review": "Says why."}], tmp_path / "out"
    grade(out, {"ann": "why = 'Ann.'", "bob": "why = 'Bob.'"}, answers, "why = 'So.'")
    tab = Tab(out).open("ann")
    shutil.rmtree(out)
    grade(out, {"abe": "why = 'Abe.'", "ann": "why = 'Ann.'"}, answers, "why = 'So.'")
    assert tab.open("ann").mark(1) == 200 and scores(out) == {"abe": "0", "ann": "2"}


def test_a_late_attempt_comes_up_for_marking_once_it_could_be_worth_more(graded, tmp_path):
    attempts = [("kit", "Kit", "01-20-00", work("In time.")), ("kit", "Kit", "02-20-00", work("A day late."))]
    out = tmp_path / "out"
    grade_here(graded / "course", blackboard(tmp_path / "hw.zip", *attempts), out=out)
    tab = Tab(out).open("kit")
    assert "In time." in tab.page and tab.mark(0) == 200
    assert "A day late." in tab.follow("Next unmarked").page and tab.mark(points="3") == 200
    assert "Nothing needs you now" in tab.follow("Next unmarked").page
    assert scores(out) == {"kit": "7"}


def test_a_long_answer_is_shown_whole(graded, out, tmp_path):
    grade_here(graded / "course", write(tmp_path / "cy.ipynb", work("Rain. " * 7000 + "The end.")), out=out, add=True)
    assert Tab(out).open("cy").text("#answer") == "Rain. " * 7000 + "The end."


def test_similar_answers_come_one_after_another(tmp_path):
    topics = ("the mean is pulled up by one", "rain falls on wet days in spring")
    for number in range(6):
        write(tmp_path / "in" / f"s{number}.ipynb", work(f"{number} {topics[number % 2]}"))
    catalogue = "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: why, review: Says why.}]}]"
    grade_here(make_course(tmp_path / "course", catalogue, None), tmp_path / "in", out=tmp_path / "out")
    tab = Tab(tmp_path / "out").go("/").follow("Mark 6 answers")
    first_three = [tab.text("#answer"), *(tab.follow("Next unmarked").text("#answer") for _ in range(2))]
    assert len({"rain falls" in answer for answer in first_three}) == 1
