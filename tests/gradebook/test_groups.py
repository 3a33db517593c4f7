"""A class that corrects the key: groups, disputes and decisions, in the files, the sheet and the page. No kernel runs."""

import csv
import math
import re
import shutil

import pytest
from class_without_kernel import KEY, grade
from helpers import result_of, rows, write
from in_process import Tab, export_here, printed, publish_here, scores

from checker.catalogue.answers.shown import OTHER_FORM
from checker.catalogue.answers.value import ValueAnswer
from checker.errors import Unusable
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import Turnout, is_much_of_the_class
from checker.gradebook.score import scores as scores_in
from checker.judge.diagnoses import Finding
from checker.judge.verdict import not_passed
from checker.teacher.announce import json_document
from checker.teacher.feedback_in_work import feedback_notebook, feedback_script

pytestmark = pytest.mark.slow

OTHER, NOISY = "x = 41.3", "x = 41.1 + 0.2000000000001"  # the key has 16.37
CLASS = {"ann": OTHER, "bob": NOISY, "cy": OTHER, "di": KEY, "ed": "x = 7"}


@pytest.fixture
def out(tmp_path, tmp_path_factory):
    """Three of five students give one value that is not the key's."""
    graded = tmp_path_factory.getbasetemp() / "disputed"
    if not graded.exists():
        grade(graded, CLASS)
    return shutil.copytree(graded, tmp_path / "out")


def type_in(out, added=(), row=0, **cells):
    table = rows(out / "marks.csv")
    table[row] |= cells
    with (out / "marks.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows([*table, *added])


def totals(out):
    return " ".join(scores(out).values())


def held(out):
    return [student.name for student in publish_here(out).students if not student.is_final]


def feedback(out, student):
    return (out / "feedback" / f"{student}.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "agreeing, attempted, passed, expected",
    [
        (2, 2, 0, False), (3, 5, 2, True), (9, 30, 20, False), (10, 30, 20, True), (4, 30, 3, True), (4, 30, 4, False),
        (333, 1000, 600, False), (334, 1000, 600, True), (100, 1000, 5, True), (99, 1000, 5, False),
    ],
)  # fmt: skip
def test_what_is_much_of_a_class(agreeing, attempted, passed, expected):
    assert is_much_of_the_class(agreeing, Turnout(attempted, passed)) == expected


def test_a_dispute_is_told_first_and_holds_those_grades(out, tmp_path):
    summary = publish_here(out)
    assert printed(summary).splitlines()[:4] == [
        "Decide first: 1 group of equal answers.",
        "  Exercise 1, x: 3 of 5 students give this value, and 1 the key's.",
        "    They have   41.3",
        "    The key has 16.37",
    ]
    [told] = json_document(summary)["undecided"]
    assert (told["reason"], told["key"], told["students"]) == ("disputed", "16.37", ["ann", "bob", "cy"])
    assert re.search("<h2>(.*)</h2>", (out / "report.html").read_text(encoding="utf-8"))[1] == "What needs you now"
    assert [row["undecided"] for row in rows(out / "grades.csv")] == ["2", "2", "2", "", ""]
    assert "which is not right. Your teacher will look at this answer" in feedback(out, "ann")
    assert "16.37" not in feedback(out, "ann") + str(result_of(out, "ann"))

    lms = write(tmp_path / "lms.csv", "Username,Lab [Total Pts: 2 Score] |1\nann,\ned,\n")
    assert "until you decide 1 group" in export_here("blackboard", out, lms)
    assert lms.read_text().splitlines()[1:] == ["ann,", "ed,0"]


def test_one_row_of_the_sheet_decides_and_can_be_changed_or_removed(out):
    [row] = rows(out / "marks.csv")
    assert (row["student"], row["text"], row["identical"]) == ("(group)", "41.3", "3")
    assert row["rubric"].startswith("The key has 16.37\n")
    type_in(out, points="2", comment="That reading is fine.")
    assert (totals(out), held(out)) == ("2 2 2 2 0", [])
    assert "That reading is fine." in feedback(out, "bob") and "undecided" not in (out / "grades.csv").read_text()
    type_in(out, points="0,5")
    assert totals(out) == "0.5 0.5 0.5 2 0"
    type_in(out, points="0")
    assert (totals(out), held(out)) == ("0 0 0 2 0", []) and "which is not right" in feedback(out, "ann")
    type_in(out, points="")
    assert held(out) == ["ann", "bob", "cy"]


def test_a_decision_holds_for_whoever_gives_that_value_later(out):
    type_in(out, points="1.5")
    grade(out, {"ann": "x = 8", "ed": NOISY, "flo": OTHER}, add=True)
    assert (totals(out), held(out)) == ("0 1.5 1.5 2 1.5 1.5", [])
    grade(out, {"gus": KEY})
    grade(out, CLASS)
    assert totals(out) == "1.5 1.5 1.5 2 0"
    grade(out, CLASS, solution=OTHER)  # the teacher has mended the key
    assert totals(out) == "2 2 2 0 0"


def test_a_students_own_mark_wins(out):
    own = {"exercise": "1", "answer": "x"}
    type_in(out, [own | {"student": "ann", "points": "0.5"}, own | {"student": "bob", "comment": "See me."}])
    assert held(out) == ["bob", "cy"] and "which is not right" in feedback(out, "ann")
    type_in(out, points="2", comment="Fine.")
    assert totals(out) == "0.5 2 2 2 0" and "Fine.\nSee me." in feedback(out, "bob")


def test_nothing_waits_once_each_student_has_a_mark(out):
    Tab(out).open("ann", "x", alone=True).mark(points="1")
    assert held(out) == ["bob", "cy"]
    for student in ("bob", "cy"):
        Tab(out).open(student, "x", alone=True).mark(points="1")
    assert held(out) == [] and not publish_here(out).undecided


@pytest.mark.parametrize("cells, problem", [({"student": "anne"}, "no student 'anne'"), ({"ref": ""}, "has no `ref`")])
def test_a_damaged_row_decides_nothing(out, cells, problem):
    type_in(out, points="2", **cells)
    with pytest.raises(Unusable, match=problem):
        publish_here(out)


def test_the_page_shows_the_different_answers_beside_the_key_and_the_largest_group_first(out):
    tab = Tab(out).go("/").follow("Decide on a group")
    assert [each.text for each in tab.html.select(".different strong")] == ["3 students", "1 student", "1 student"]
    assert tab.text(".different pre mark") == "41.3 16.37 7 16.37" and "x = 41.3" in tab.text("#answer .code")


def test_the_page_decides_removes_and_undoes(out):
    tab = Tab(out).open("ann", "x")
    assert (tab.mark(points="3"), tab.mark(1)) == (422, 200)
    assert Tab(out).open("ed", "x").mark(2) == 200 and totals(out) == "2 2 2 2 1"
    assert tab.press("Remove the mark") == 200 and "Decide on a group" in Tab(out).go("/").page
    assert tab.undo() == 200 and "Nothing needs you now" in tab.go("/").page
    assert totals(out) == "2 2 2 2 1"


def test_a_changed_item_scores_the_groups_that_have_it_again(out):
    tab = Tab(out).open("ann", "x")
    assert tab.mark(2) == 200 and totals(out) == "1 1 1 2 0"
    assert tab.change_item(2, worth="1.5") == 200 and totals(out) == "1.5 1.5 1.5 2 0"


def test_two_decisions_on_a_group_hold_its_grades_until_one_is_chosen(out):
    one, two = Tab(out).open("ann", "x"), Tab(out).open("ann", "x")
    assert one.mark(1) == two.mark(3) == 200 and held(out) == ["ann", "bob", "cy"]
    assert two.press("Take the other") == 200 and (totals(out), held(out)) == ("2 2 2 2 0", [])


def test_a_students_page_leads_to_the_group_that_their_answer_waits_for(out):
    tab = Tab(out).open("ann", None)
    assert "which is not right" in tab.page
    assert tab.follow("your decision on its group").mark(3) == 200 and "waits for" not in tab.open("ann", None).page


def test_a_conflict_or_a_new_worth_holds_the_group_until_it_is_settled(out):
    tab = Tab(out).open("ann", "x")
    tab.mark(points="2")
    type_in(out, points="1")
    assert held(out) == ["ann", "bob", "cy"] and "two marks" in rows(out / "marks.csv")[0]["flag"]
    type_in(out, flag="")
    assert (totals(out), held(out)) == ("2 2 2 2 0", [])
    assert grade(out, CLASS, points=4).undecided and "worth has changed" in tab.open("ann", "x").page
    assert tab.mark(points="4") == 200 and totals(out) == "4 4 4 4 0"


def test_no_feedback_shows_a_hidden_or_withheld_answer_while_its_group_waits_or_once_it_is_decided(tmp_path):
    test = "assert f(2) == 4\n### BEGIN HIDDEN TESTS\nassert f(4711) == 9422\n### END HIDDEN TESTS"
    answers = [{"name": "first", "test": test}, "f(3)", {"name": "f(31337)", "hidden": True}]
    keeps = (
        "seen = []\ndef f(n):\n    seen.append(n)\n    return 2 * n if n in (2, max(seen)) and n < 9999 else max(seen)"
    )
    summary = grade(tmp_path, dict.fromkeys("abc", keeps), answers, "def f(n): return 2 * n")
    assert [shown.group.text for shown in summary.undecided] == ["4711", "31337"]

    def all_feedback():
        book = Gradebook(tmp_path)
        with book.transaction():
            [score] = scores_in(book, book.students()[:1])
            texts = [feedback(tmp_path, "a"), feedback_script(book, score), feedback_notebook(book, score)]
        for text in (*texts, str(result_of(tmp_path, "a"))):
            assert not re.search("4711|9422|31337", text)
        return texts

    assert all("f(3) does not pass. The details are left out" in text for text in all_feedback())
    type_in(tmp_path, row=0, points="1")
    type_in(tmp_path, row=1, points="0.5", comment="Try large numbers.")
    publish_here(tmp_path)
    texts = all_feedback()
    assert all("gave f(3) 1 of 2." in text and "gave a hidden check 0.5 of 2." in text for text in texts)
    assert all("Try large numbers." in text for text in texts)


def test_a_workflows_log_has_neither_the_key_nor_a_hidden_call(tmp_path, monkeypatch):
    hidden = {"name": "f(31337)", "hidden": True}
    summary = grade(tmp_path, dict.fromkeys("abc", "f = lambda n: n"), [hidden], "f = lambda n: 2 * n")
    assert "f(31337)" in printed(summary) and "62674" in printed(summary)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert "a hidden check: 3 of 3 students" in printed(summary) and not re.search("31337|62674", printed(summary))


def test_a_listed_mistake_is_no_surprise_and_keeps_its_credit(tmp_path):
    answer = {"name": "x", "mistakes": [{"value": "41.3", "say": "No.", "credit": 0.5}]}
    assert not grade(tmp_path, CLASS, [answer]).undecided
    type_in(tmp_path, points="0")
    assert totals(tmp_path) == "1 1 1 2 0"


def test_an_answer_without_points_holds_nobody(tmp_path):
    assert not grade(tmp_path, CLASS, [{"name": "x", "points": 0}], points=0).undecided


NO_GROUP = {
    "not attempted": ("x", "x = ..."),
    "an error": ("x", "x = 1 / 0"),
    "nothing returned": ("f(1)", "def f(n): print(n)"),
    "a value that cannot be read": ("x", "x = iter(rain)"),
    "a failed test": ({"name": "it works", "test": "assert f(1) == 2\nassert f(2) == 4"}, "def f(n): return n"),
}


@pytest.mark.parametrize("answer, code", NO_GROUP.values(), ids=NO_GROUP)
def test_answers_that_only_share_a_message_form_no_group(tmp_path, answer, code):
    assert not grade(tmp_path, dict.fromkeys("abc", code), [answer], f"{KEY}\ndef f(n): return 2 * n").groups


TWO_AND_ONE = {
    "all inputs count": ({"name": "f", "inputs": "[(1,), (5,)]"}, "f = lambda n: n", "f = lambda m: m + 0.0", "f = lambda n: 1"),
    "printed text": ({"name": "f(1)", "printed": True}, "f = lambda n: print(0.3)", "f = lambda n: print(0.1 + 0.2)", "f = lambda n: print(0.4)"),
    "choices": ({"name": "x", "choices": ["a", "b", "c"], "expect": "a"}, "x = 'b'", "x = ' B'", "x = 'c'"),
    "one sum is not enough": ("x", "x = [2, 3]", "x = [2.0, 3.0]", f"x = [2 * {math.e ** 0.143037873}, 3 / {math.e ** 0.109762701}]"),
    "a broken rule": ({"name": "x", "avoids": ["max"]}, "x = rain[-1]", "x = rain[3]", "x = max(rain)"),
}  # fmt: skip


@pytest.mark.parametrize("case", TWO_AND_ONE.values(), ids=TWO_AND_ONE)
def test_each_kind_groups_by_what_it_judges(tmp_path, case):
    answer, *codes = case
    summary = grade(
        tmp_path, dict(zip("abc", codes, strict=True)), [answer], f"{KEY}\ndef f(n): print(n); return 2 * n"
    )
    assert [shown.students for shown in summary.groups] == [[1, 2]]


def test_answers_that_follow_from_a_disputed_one_need_no_decision_unless_their_step_is_in_doubt(tmp_path):
    first, steps = "x = min(rain)\n", "\ny = x * 2"
    students = dict.fromkeys("abc", first + steps) | {"d": first + "y = x * 77 + 5"}
    [shown] = grade(tmp_path, students, ["x", "y"], "x = max(rain)" + steps).undecided
    assert shown.asked.name == "x" and feedback(tmp_path, "a").count("its points may change") == 2
    assert rows(tmp_path / "marks.csv")[1]["flag"] == "It comes from x in exercise 1. Decide that first."
    type_in(tmp_path, points="0")
    assert (totals(tmp_path), held(tmp_path)) == ("0 0 0 0", [])
    type_in(tmp_path, points="2")
    assert (totals(tmp_path), held(tmp_path)) == ("4 4 4 2", [])
    assert result_of(tmp_path, "d")["exercises"][0]["answers"][1]["message"] == "Not yet: y is not right."

    grade(tmp_path, dict.fromkeys("abc", "x = 1" + steps), ["x", "y"], "x = max(rain)" + steps)
    assert (totals(tmp_path), held(tmp_path)) == ("2 2 2", ["a", "b", "c"])


def test_a_group_waits_as_long_as_an_answer_that_follows_from_it_does(tmp_path):
    grade(tmp_path, dict.fromkeys("abc", "x = 1\ny = x * 2"), ["x", "y"], f"{KEY}\ny = x * 2")
    Tab(tmp_path).open("a", "x", alone=True).mark(points="2")
    assert held(tmp_path) == ["a", "b", "c"] and publish_here(tmp_path).undecided


def test_an_answer_waits_with_its_source_though_another_exercise_has_an_answer_of_that_name(tmp_path):
    further = [{"answers": ["x"], "notebook": "other.ipynb"}]
    code = "x = min(rain)\ny = x * 2"
    summary = grade(tmp_path, dict.fromkeys("abc", code), ["x", "y"], "x = max(rain)\ny = x * 2", further=further)
    [shown] = summary.undecided
    assert shown.asked.id == ("1", "x")


def test_accepting_a_group_restores_an_exercise_that_is_all_or_nothing(tmp_path):
    grade(tmp_path, dict.fromkeys("abc", f"{OTHER}\ny = 1"), ["x", "y"], f"{KEY}\ny = 1", all_or_nothing=True)
    assert totals(tmp_path) == "0 0 0"
    type_in(tmp_path, points="2")
    assert totals(tmp_path) == "4 4 4"


def test_a_value_that_the_checker_leaves_open_waits_however_few_give_it(tmp_path, monkeypatch):
    judge, other_form = ValueAnswer.judge, not_passed(Finding(OTHER_FORM))
    monkeypatch.setattr(ValueAnswer, "judge", lambda *facts: other_form if facts[1].value == 7 else judge(*facts))
    summary = grade(tmp_path, {"ann": "x = 7", "bob": KEY})
    assert "1 of 2 students gives this value, and 1 the key's" in printed(summary) and "To read" not in printed(summary)
    type_in(tmp_path, points="1")
    grade(tmp_path, {"cy": "x = 7.0"}, add=True)
    assert (totals(tmp_path), held(tmp_path)) == ("1 2 1", []) and "typed in" not in feedback(tmp_path, "cy")


def test_all_that_seem_typed_in_are_one_group_that_waits(tmp_path):
    summary = grade(tmp_path, {"ann": "x = 16.37 # typed", "bob": "x = 16.370001 # typed", "cy": KEY})
    assert "2 of 3 students seem to have typed in" in printed(summary) and "To read" not in printed(summary)
    [row] = rows(tmp_path / "marks.csv")
    assert "x = 16.37 # typed" in row["text"] and held(tmp_path) == ["ann", "bob"]
    tab = Tab(tmp_path).open("ann", "x")
    assert tab.mark(3) == 200 and (totals(tmp_path), held(tmp_path)) == ("0 0 2", [])
    assert "Compute it from the data" in feedback(tmp_path, "ann") and "Nothing needs" in Tab(tmp_path).go("/").page
    tab.mark(points="2")
    grade(tmp_path, {"di": "x = 32.74 / 2 # typed"}, add=True)
    assert (totals(tmp_path), held(tmp_path)) == ("2 2 2 2", [])
