"""Who is meant by a name, and what a student's files are called."""

import pytest

from checker.gradebook.names import NameLookup, file_name, has_the_same_id
from checker.teacher.downloads import FoundStudent

CLASS = {"doejane_4821": ["4821", "Jane Doe"], "ann_lee": [], "lee_ann": [], "007": [], "राम": [], "रीमा": []}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Doe, Jane", ["doejane_4821"]),
        ("#4821.0", ["doejane_4821"]),
        ("7", ["007"]),
        ("ann_lee", ["ann_lee"]),
        ("Ann Lee", ["ann_lee", "lee_ann"]),
        ("राम", ["राम"]),
        ("Jane", []),
        ("", []),
    ],
)
def test_a_name_is_found_however_it_is_typed(typed, meant):
    assert NameLookup((name, [name, *others]) for name, others in CLASS.items()).find(typed) == meant


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (("leeann", "canvas", "101"), ("smithann", "canvas", "101"), True),
        (("leeann", "canvas", "101"), ("leeann", "canvas", "102"), False),
        (("Ann Lee", "moodle", "101"), ("Ann Lee", "brightspace", "101"), False),
        (("Ann Lee", "moodle", "12"), ("Ann Smith", "moodle", "12"), True),
        (("Ann Lee", "moodle", "120"), ("Team Red", "moodle", "120"), False),
        (("hw", "canvas", "1"), ("lab", "canvas", "1"), False),
        ((None, "moodle", "12"), (None, "moodle", "12"), True),
        ((None, None, None), (None, None, None), False),
    ],
)
def test_an_lms_id_shows_who_is_one_person(one, other, is_same):
    assert has_the_same_id(FoundStudent("a", (), *one), FoundStudent("b", (), *other)) == is_same


def test_each_student_gets_a_file_name_of_their_own_that_every_system_accepts():
    names = {}
    for student in ["ann", "Ann", "a/b", "a:b", "CON", "..", "é" * 300, "bob"]:
        names[student] = file_name(student, {name.casefold() for name in names.values()})
    assert len({name.lower() for name in names.values()}) == 8 and names["bob"] == "bob"
    for name in names.values():
        assert not set(name) & set("/:") and name != "CON" and name[0] != "." and len(name.encode()) <= 200
