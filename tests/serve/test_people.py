"""The roster."""

import pytest
from helpers import needs_posix, rows, write

from checker.errors import Unusable
from checker.serve.people import ROSTER, People, read_roster
from checker.serve.store import Store


def roster(tmp_path, text):
    return read_roster(write(tmp_path / "roster.csv", text))


@pytest.mark.parametrize(
    "text",
    [
        "student,name,role\nann,Ann Lee,\ntia,Tia Oak,assistant\n",
        "Class list\n\nRole;Name;STUDENT\nStudent;Ann Lee; ann \n;;\nTA;Tia Oak;tia\n",
    ],
)
def test_a_roster_is_read_as_it_was_saved(tmp_path, text):
    assert [(each.label, each.role) for each in roster(tmp_path, text)] == [
        ("Ann Lee (ann)", "student"),
        ("Tia Oak (tia)", "assistant"),
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("student,role\nann,boss\n", "row 2: the role is 'boss'"),
        ("student\nann\nAnn\n", "row 3: Ann is in the roster twice"),
        ("student,name\n,Ann\n", "row 2: its `student` cell is empty"),
        ("student\nLee, Ann\n", "more cells than the header"),
        ("student\n", "nobody"),
    ],
)
def test_a_doubtful_roster_is_refused(tmp_path, text, problem):
    with pytest.raises(Unusable, match=problem):
        roster(tmp_path, text)


@needs_posix
def test_links_last_until_a_person_leaves_the_roster(tmp_path):
    def start(text):
        people = People(Store(tmp_path), tmp_path, "http://localhost")
        people.enrol(roster(tmp_path, text), ROSTER)
        people.first_teacher()
        return people, {row["student"]: row["link"].rpartition("/")[2] for row in rows(tmp_path / "links.csv")}

    (tmp_path / ".check").mkdir()
    _, before = start("student\nann\nbob\n")
    people, after = start("student\nann\ncy\n")
    assert list(after) == ["ann", "cy", "teacher"] and after["ann"] == before["ann"]
    assert people.with_token(before["bob"]) is None and people.with_token(before["teacher"]).role == "teacher"
    assert (tmp_path / "links.csv").stat().st_mode & 0o077 == 0
