"""The marking page's guards, and how its marks meet those of the sheet and of a regrade. No browser is needed."""

import csv
import html
import re
import shutil

import pytest
from helpers import ROOT, grades, result_of, rows, write
from in_process import grade_here
from made_up_class import make_rainfall, work

from checker.batch.publish import publish
from checker.errors import Unusable
from checker.marking_page.app import make_app
from checker.marking_page.desk import Desk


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


class Tab:
    def __init__(self, out, name="one"):
        self.desk, self.name = Desk(out), name
        self.client = make_app(self.desk, "secret", list).test_client()

    def open(self, student, answer="why", alone=False):
        question = next(q for q in self.desk.questions.values() if q.asked.answer == answer)
        group = next(g for g in question.groups if any(member.id.student == student for member in g.members))
        self.path = f"/question/{question.token}/{self.desk.students[student].token if alone else group.token}"
        self.page = self.client.get(f"{self.path}?token=secret").text
        return self

    def post(self, to=None, **fields):
        to = to or self.path
        state = re.search(rf'action="{to}\?token=secret" method="post" data-state="(\w+)"', self.page)
        form = {"state": state and state[1], "tab": self.name, "place": self.path, **fields}
        response = self.client.post(f"{to}?token=secret", data=form, follow_redirects=True)
        self.page = response.text if response.status_code == 200 else self.page
        return response.status_code

    @property
    def total(self):
        return re.search(r'id="total".*?<strong>(.*?)<', self.page)[1]


def scores(out):
    publish(out)
    return [score for _, score in grades(out).values()]


def type_in_sheet(out, student, **cells):
    table = [
        row | (cells if row["student"] == student and row["answer"] == "why" else {}) for row in rows(out / "marks.csv")
    ]
    with (out / "marks.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows(table)


@pytest.mark.parametrize(
    ("address", "headers"),
    [("/", {}), ("/?token=wrong", {}), ("/assets/marking.js", {}), ("/?token=secret", {"Origin": "http://localhost:1"}), ("/?token=secret", {"Origin": "null"}), ("/?token=secret", {"Host": "other.invalid"})],
)  # fmt: skip
def test_a_stranger_is_refused(out, address, headers):
    client = Tab(out).client
    assert client.get("/?token=secret").status_code == 200
    assert {client.open(address, method=method, headers=headers).status_code for method in ("GET", "POST")} <= {
        400,
        403,
    }


def test_identical_answers_are_marked_once_unless_one_has_its_own_mark(out):
    tab = Tab(out)
    tab.open("bob", alone=True).post(points="0,5")
    tab.open("ann").post(toggle=1)
    assert scores(out) == ["7", "5.5", "5"]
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
    assert scores(out) == ["8", "8", "5"]


def test_the_sheet_and_the_page_take_turns(out):
    type_in_sheet(out, "cy", points="1", comment="From the sheet.")
    tab = Tab(out).open("cy")
    assert tab.total == "1" and tab.post(toggle=1) == 200 and tab.post("/undo") == 200 and tab.total == "1"
    tab.post(toggle=1)
    assert scores(out)[2] == "7" and "From the sheet." in result_of(out, "cy")["exercises"][1]["answers"][0]["comment"]
    type_in_sheet(out, "cy", points="3")
    assert tab.post(toggle=2) == 409
    assert "replace 1 mark from `check mark`: cy" in publish(out).notes[0] and scores(out)[2] == "8"
    tab.open("cy").post(clear="")
    assert scores(out)[2] == "5" and publish(out).notes == []


def test_an_old_copy_of_the_sheet_erases_no_mark(out):
    old = (out / "marks.csv").read_bytes()
    Tab(out).open("cy").post(toggle=1)
    publish(out)
    write(out / "marks.csv", old)
    assert "older state" in publish(out).notes[0] and scores(out)[2] == "7"


def test_a_change_in_both_must_be_settled(out):
    tab = Tab(out).open("cy")
    tab.post(toggle=1)
    type_in_sheet(out, "cy", points="1")
    with pytest.raises(Unusable, match=r"marks.csv, row \d: this answer was given another mark"):
        publish(out)
    assert "another mark, 1." in tab.open("cy").page and tab.post(confirm="") == 200
    assert scores(out)[2] == "7"


def test_a_regrade_flags_the_mark_of_a_changed_answer(graded, out, tmp_path):
    tab = Tab(out).open("cy")
    tab.post(toggle=1)
    tab.post(comment="About the old text.")
    grade_here(graded / "course", write(tmp_path / "cy.ipynb", work("New.")), out=out, add=True)
    assert tab.post(toggle=2) == 404 and "has changed since this mark" in tab.open("cy").page
    assert "old text" not in (out / "feedback" / "cy.html").read_text(encoding="utf-8")
    type_in_sheet(out, "cy", flag="")
    publish(out)
    assert not result_of(out, "cy")["exercises"][1]["answers"][0]["stale_mark"]
    assert "has changed" not in tab.open("cy").page


def test_marks_of_the_first_release_open_whole(tmp_path):
    out = shutil.copytree(ROOT / "tests" / "format_1" / "out", tmp_path / "out")
    [marked] = [row for row in rows(out / "marks.csv") if row["points"]]
    tab = Tab(out).open("ann", marked["answer"])
    assert tab.total == marked["points"] and marked["comment"] in html.unescape(tab.page)
    assert tab.client.get(f"/student/{tab.desk.students['ann'].token}?token=secret").status_code == 200
    assert scores(out) == ["2"]


def test_a_stored_file_of_the_pages_marks_opens_whole(tmp_path):
    out = shutil.copytree(ROOT / "tests" / "format_1" / "out", tmp_path / "out")
    shutil.copy(ROOT / "tests" / "format_2" / "marking.sqlite3", out / ".check")
    assert scores(out) == ["1.5"] and "Too short." in Tab(out).open("ann").page
    result = result_of(out, "ann")
    assert (result["adjustment"], result["adjustment_reason"]) == (-1, "Handed in on paper.")
    assert result["exercises"][0]["answers"][2]["comment"] == "Right\nSay more."


def test_similar_answers_come_one_after_another(graded, tmp_path):
    topics = ("the mean is pulled up by one", "rain falls on wet days in spring")
    for number in range(6):
        write(tmp_path / "in" / f"s{number}.ipynb", work(f"{number} {topics[number % 2]}"))
    grade_here(graded / "course", tmp_path / "in", out=tmp_path / "out")
    question = next(q for q in Desk(tmp_path / "out").questions.values() if q.asked.answer == "why")
    assert len({"rain" in group.members[0].given.text for group in question.groups[:3]}) == 1
