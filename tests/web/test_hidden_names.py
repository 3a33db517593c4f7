"""Names that are hidden in what a student wrote."""

import pytest

from checker.gradebook.tables import Student
from checker.web.hidden_names import HIDDEN, without_name

CANVAS = Student(name="leeann_48211", full_name="leeann", lms_id="48211", file="")
MOODLE = Student(name="José García_12", full_name="José García", lms_id="12", file="")


@pytest.mark.parametrize(
    ("student", "text", "shown"),
    [
        (CANVAS, "By Ann LEE (48211)", "By _ _ (_)"),
        (CANVAS, "leeann_lab.ipynb", "__lab.ipynb"),
        (CANVAS, "the annual mean, 482", "the annual mean, 482"),
        (MOODLE, "C:/Users/jose/a.csv, garcia", "C:/Users/_/a.csv, _"),
        (MOODLE, "x = 12", "x = 12"),
        (
            MOODLE,
            'NAME = "Pepe"\n**Student name:** Pepe\nname = row.name',
            "NAME = _\n**Student name: _\nname = row.name",
        ),
    ],
)
def test_only_the_name_is_hidden(student, text, shown):
    assert without_name(text, student).replace(HIDDEN, "_") == shown
