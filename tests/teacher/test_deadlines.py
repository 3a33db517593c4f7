"""Deadlines, extensions, the zip of feedback pages, and a term."""

import json
import zipfile
from datetime import datetime

import openpyxl
import pytest
from helpers import CATALOGUE, LOAD, RIGHT, TOTAL, cli, document, make_course, result_of, rows, write
from in_process import grade_here, printed
from made_up_class import blackboard

from checker.batch.exporting import export_feedback
from checker.batch.extensions import read_extensions
from checker.batch.roster import Student
from checker.errors import Unusable
from checker.student.progress import Progress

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
        "doejane_LATE_4821_990017_feedback.html",
    ]


STUDENTS = [Student("doejane_4821", [], {"name": "Jane Doe", "lms_id": "4821"}), Student("a_1", [], {"name": "Al"}), Student("a_2", [], {"name": "Al"})]  # fmt: skip


@pytest.mark.parametrize(
    "row", ["4821.0,2026-03-04 23:59:59,", '"Doe, Jane",04.03.2026,', "DoeJane_4821,Mar 4 2026,", "4821,2026/3/4,", '4821,"March 4, 2026 11:59:59 pm",']
)  # fmt: skip
def test_extensions_as_teachers_type_them(tmp_path, row):
    path = write(tmp_path / "x.csv", f"Extensions\n\n Student ,DUE,days\n,,\n{row}\n")
    assert read_extensions(path, STUDENTS, DUE) == ({"doejane_4821": datetime(2026, 3, 4, 23, 59, 59)}, [])


def test_an_accent_may_be_stored_apart_from_its_letter(tmp_path):
    path = write(tmp_path / "x.csv", "student,days\nZoe\u0308,0\n")
    assert read_extensions(path, [Student("Zo\u00eb", [], {})], DUE) == ({"Zo\u00eb": DUE}, [])


def test_a_date_in_a_workbook_means_the_end_of_that_day(tmp_path):
    book = openpyxl.Workbook()
    for row in (["student", "due"], [4821, datetime(2026, 3, 4).date()]):
        book.active.append(row)
    book.save(tmp_path / "x.xlsx")
    assert read_extensions(tmp_path / "x.xlsx", STUDENTS, DUE)[0] == {"doejane_4821": datetime(2026, 3, 4, 23, 59, 59)}


@pytest.mark.parametrize(
    ("row", "words"),
    [("4821,3/4/2026,", "more than one date"), ("4821,March 4,", "more than one date"), ("4821,soon,", "not a date"), ("4821,,-1", "days must be"), ("4821,2026-03-04,2", "both"), ("Al,,1", "fits a_1 and a_2"), ("4821,2026-03-04T10:00Z,", "time zone")],
)  # fmt: skip
def test_an_unclear_extension_is_refused_with_its_row(tmp_path, row, words):
    with pytest.raises(Unusable, match=f"row 2: .*{words}"):
        read_extensions(write(tmp_path / "x.csv", f"student,due,days\n{row}\n"), STUDENTS, DUE)


def test_a_term_shows_each_assignment(tmp_path):
    for name in ("lab10", "lab2"):
        make_course(tmp_path / name, f"title: About {name}\n{LATE}{CATALOGUE}")
    write(tmp_path / "lab3" / "exercises.yaml", "exercises: []")
    Progress(statuses={"1": "passed"}).save(tmp_path / "lab2")
    lines = cli(cwd=tmp_path).stdout.splitlines()
    assert lines[0].endswith("1 of 1 done  About lab2, due 2026-03-01 23:59") and "cannot be opened" in lines[1]
    assert lines[-1] == "Next: go into lab10, and run `check` there."
    assert [a["folder"] for a in json.loads(cli("--json", cwd=tmp_path).stdout)["assignments"]] == [
        "lab2",
        "lab3",
        "lab10",
    ]
