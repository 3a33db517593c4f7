"""Who is one person across assignments, and who is falling behind."""

import pytest

from checker.teacher.summary import ExerciseSummary, StudentSummary
from checker.teacher.term import term_table


def student(name, share=0.8, **more):
    exercise = ExerciseSummary("wrong", 10 * share, 10 - 10 * share, 10, 0)
    return StudentSummary(id=1, name=name, score=0, max_score=10, is_final=True, exercises=(exercise,), **more)


@pytest.mark.parametrize(
    ("shares", "why"),
    [
        ((0.8, 0.8, 0.7), ""),
        ((0.3, 0.3, 0.8), ""),
        ((0.8, None, 0.8), ""),
        ((0.7, 0.7, 0.55), ""),
        ((0.8, 0.6, 0.5), "Well below the class twice in a row"),
        ((0.8, None, 0.5), "Well below the class, after missing one"),
        ((1, 1, 0.5), "A sharp fall in the last assignment"),
        ((0.8, 0.8, None), "No work in the last assignment"),
        ((0.8, None, None), "No work in the last two assignments"),
    ],
)
def test_a_student_is_behind_by_how_the_class_did(shares, why):
    weeks = [[student("ann"), student("bob"), *([student("zed", share)] if share else [])] for share in shares]
    assert {row.work[0].name: row.why_behind for row in term_table(weeks)} == {"ann": "", "bob": "", "zed": why}


def test_an_assignment_that_few_have_handed_in_puts_nobody_behind():
    assert not any(row.why_behind for row in term_table([list(map(student, "abc")), [student("a")]]))


def test_a_hard_week_puts_nobody_behind():
    assert not any(
        row.why_behind for row in term_table([[student(name, share) for name in "abc"] for share in (1, 0.3)])
    )


@pytest.mark.parametrize(
    ("lms", "first", "second", "people"),
    [
        ("canvas", [("leeann", "101")], [("smithann", "101")], 1),
        ("canvas", [("leeann", "101")], [("leeann", "102")], 2),
        ("canvas", [("leeann", "101"), ("leeann", "102")], [("leeann", "102"), ("leeann", "101")], 2),
        ("moodle", [("Ann Lee", "7"), ("Bo Li", "8")], [("Ann Lee", "8"), ("Bo Li", "9")], 2),
    ],
)
def test_one_person_has_one_row(lms, first, second, people):
    weeks = [
        [student(f"{name}_{id}", full_name=name, lms=lms, lms_id=id) for name, id in week] for week in (first, second)
    ]
    rows = term_table(weeks)
    assert len(rows) == people
    assert all(
        len({each.lms_id if lms == "canvas" else each.full_name for each in row.work if each}) == 1 for row in rows
    )
