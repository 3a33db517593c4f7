"""Deadlines and extensions."""

import zipfile
from datetime import datetime, timedelta

import openpyxl
import pytest
from helpers import CATALOGUE, LOAD, RIGHT, TOTAL, document, make_course, notebook, result_of, rows, write
from in_process import Tab, grade_here, printed, publish_here, scores
from made_up_class import blackboard
from teacher_at_work import CATALOGUE as TWO_NOTEBOOKS
from teacher_at_work import ONE, TWO

from checker.errors import Unusable
from checker.gradebook.tables import Student
from checker.teacher.deadlines import lateness_of, set_extensions
from checker.teacher.downloads import FoundAttempt
from checker.teacher.export import export_feedback

pytestmark = pytest.mark.usefixtures("shared_runs")


LATE = "due: 2026-03-01 23:59\nlate: {per_day: 0.2, grace_minutes: 15, at_most: 0.7}\n"


WHOLE, HALF = document(*RIGHT), document(LOAD, TOTAL)


DUE = datetime(2026, 3, 1, 23, 59)


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course", LATE + CATALOGUE)


def test_each_started_day_costs_its_share_and_a_late_attempt_never_does(course, tmp_path):
    attempts = {
        "grace": [("02-00-10", WHOLE)],
        "day": [("02-00-20", WHOLE)],
        "days": [("03-00-00", WHOLE)],
        "weeks": [("30-00-00", HALF)],
        "better": [("01-10-00", HALF), ("02-10-00", WHOLE)],
        "worse": [("01-10-00", WHOLE), ("02-10-00", HALF)],
        "toolate": [("01-10-00", HALF), ("09-10-00", WHOLE)],
    }
    zipped = blackboard(tmp_path / "hw.zip", *((name, name, *one) for name in attempts for one in attempts[name]))
    grade_here(course, zipped, out=tmp_path / "out")
    table = {row["student"]: (row["score"], row["penalty"]) for row in rows(tmp_path / "out" / "grades.csv")}
    assert table == {"grace": ("2", "0"), "day": ("1.6", "0.4"), "days": ("1.2", "0.8"), "weeks": ("0", "1"), "better": ("1.6", "0.4"), "worse": ("2", "0"), "toolate": ("1", "0")}  # fmt: skip
    assert [result_of(tmp_path / "out", name)["late"] for name in ("grace", "day", "worse")] == [False, True, False]
    assert "2 days late, which took 0.8 points off" in (tmp_path / "out" / "feedback" / "days.html").read_text()

    grade_here(
        course, blackboard(tmp_path / "more.zip", ("grace", "grace", "05-10-00", HALF)), out=tmp_path / "out", add=True
    )
    assert result_of(tmp_path / "out", "grace")["score"] == 2


@pytest.mark.parametrize("extension", [None, DUE - timedelta(days=3)])
def test_the_deadlines_own_minute_is_in_time_and_an_extension_never_shortens_it(extension):
    attempts = [FoundAttempt((), DUE + timedelta(seconds=seconds)) for seconds in (59, 60)]
    assert [lateness_of(attempt, DUE, extension, None).days for attempt in attempts] == [None, 1]


def test_an_extension_stays_with_the_folder(course, tmp_path):
    zipped, out = blackboard(tmp_path / "hw.zip", ("ann", "Ann Lee", "04-10-00", WHOLE)), tmp_path / "out"
    summary = grade_here(course, zipped, out=out, extensions=write(tmp_path / "x.csv", "student,days\nANN,2\nzed,1\n"))
    assert result_of(out, "ann")["penalty"] == 0.4 and "fit no student in this command: zed" in printed(summary)
    assert (
        "still count: ann" in printed(grade_here(course, zipped, out=out)) and result_of(out, "ann")["penalty"] == 0.4
    )


def test_without_a_time_nothing_is_guessed(course, tmp_path):
    write(tmp_path / "in" / "doejane_LATE_4821_990017_lab.ipynb", WHOLE)
    write(tmp_path / "in" / "Bo Li_7731_assignsubmission_file_" / "lab.ipynb", WHOLE)
    write(tmp_path / "in" / "5120-8804 - Cy Wu - Mar 1, 2026 905 PM - lab.ipynb", WHOLE)
    said = printed(grade_here(course, tmp_path / "in", out=tmp_path / "out"))
    assert "late, but not by how much" in said and "they lose no points: Bo Li_7731." in said
    assert {row["score"] for row in rows(tmp_path / "out" / "grades.csv")} == {"2"}
    export_feedback(tmp_path / "out", tmp_path / "back.zip")
    assert zipfile.ZipFile(tmp_path / "back.zip").namelist() == [
        "Bo Li_7731_assignsubmission_file_/feedback.html",
        "5120-8804 - Cy Wu - Mar 1, 2026 905 PM - feedback.html",
        "doejane_LATE_4821_990017_feedback.ipynb",
    ]


def test_canvass_label_gives_way_to_an_extension(course, tmp_path):
    download, out = write(tmp_path / "in" / "doejane_LATE_4821_990017_lab.ipynb", WHOLE).parent, tmp_path / "out"
    summary = grade_here(course, download, out=out, extensions=write(tmp_path / "x.csv", "student,days\n4821,2\n"))
    result = result_of(out, "doejane_4821")
    assert (result["late"], result["attention"]) == (None, [])
    assert "Has an extension until 2026-03-03 23:59" in printed(summary)
    assert "handed in late" not in (out / "feedback" / "doejane_4821.html").read_text()


def test_an_adjustment_does_not_settle_lateness(course, tmp_path):
    out = tmp_path / "out"
    grade_here(course, write(tmp_path / "in" / "doejane_LATE_4821_990017_lab.ipynb", WHOLE).parent, out=out)
    tab = Tab(out).open("doejane_4821", None)
    tab.adjust("1", "For the talk.")
    assert [each.reason for each in publish_here(out).students[0].attention] == ["late_unknown"]
    tab.settle()
    assert publish_here(out).students[0].attention == ()


def test_a_deadline_that_is_given_with_add_is_for_the_added_students(course, tmp_path):
    out = tmp_path / "out"
    grade_here(course, blackboard(tmp_path / "a.zip", ("ann", "Ann", "02-10-00", WHOLE)), out=out)
    later = blackboard(tmp_path / "b.zip", ("bob", "Bob", "02-10-00", WHOLE))
    grade_here(course, later, out=out, add=True, due=datetime(2026, 3, 9))
    assert scores(out) == {"ann": "1.6", "bob": "2"}


def extensions_in(path):
    students = [
        Student(name="doejane_4821", full_name="Jane Doe", lms_id="4821", file=""),
        Student(name="a_1", full_name="Al", file=""),
        Student(name="a_2", full_name="Al", file=""),
        Student(name="Zo\u00eb", file=""),
    ]
    assert set_extensions(path, students, DUE) == []
    return {student.name: student.extension for student in students if student.extension}


@pytest.mark.parametrize(
    "row", ["4821.0,2026-03-04 23:59:59,", '"Doe, Jane",04.03.2026,', "DoeJane_4821,Mar 4 2026,", "4821,2026/3/4,", '4821,"March 4, 2026 11:59:59 pm",']
)  # fmt: skip
def test_extensions_as_teachers_type_them(tmp_path, row):
    path = write(tmp_path / "x.csv", f"Extensions\n\n Student ,DUE,days\n,,\n{row}\n")
    assert extensions_in(path) == {"doejane_4821": datetime(2026, 3, 4, 23, 59, 59)}


def test_an_accent_may_be_stored_apart_from_its_letter(tmp_path):
    path = write(tmp_path / "x.csv", "student,days\nZoe\u0308,0\n")
    assert extensions_in(path) == {"Zo\u00eb": DUE}


def test_a_date_in_a_workbook_means_the_end_of_that_day(tmp_path):
    book = openpyxl.Workbook()
    for row in (["student", "due"], [4821, datetime(2026, 3, 4).date()]):
        book.active.append(row)
    book.save(tmp_path / "x.xlsx")
    assert extensions_in(tmp_path / "x.xlsx") == {"doejane_4821": datetime(2026, 3, 4, 23, 59, 59)}


@pytest.mark.parametrize(
    ("row", "words"),
    [("4821,3/4/2026,", "more than one date"), ("4821,March 4,", "more than one date"), ("4821,soon,", "not a date"), ("4821,,-1", "days must be"), ("4821,2026-03-04,2", "both"), ("Al,,1", "fits a_1 and a_2"), ("4821,2026-03-04T10:00Z,", "time zone")],
)  # fmt: skip
def test_an_unclear_extension_is_refused_with_its_row(tmp_path, row, words):
    with pytest.raises(Unusable, match=f"row 2: .*{words}"):
        extensions_in(write(tmp_path / "x.csv", f"student,due,days\n{row}\n"))


def test_adding_to_a_students_work_keeps_the_penalty_for_the_rest(teacher):
    write(teacher.course / "exercises.yaml", "late: {per_day: 0.25}" + TWO_NOTEBOOKS)
    late = notebook(teacher.folder / "download" / "HW_ann_attempt_2026-03-02-10-00-00_one.ipynb", ONE).parent
    grade_here(teacher.course, late, out=teacher.out, due=DUE)
    grade_here(teacher.course, notebook(teacher.folder / "two.ipynb", TWO), out=teacher.out, add=True, student="ann")
    assert scores(teacher.out) == {"ann": "3"}
