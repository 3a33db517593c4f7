"""Students and attempts in an LMS's download. Every name and id is made up."""

import zipfile
from datetime import datetime

import pytest
from helpers import RIGHT, document

from checker.catalogue.course import open_course
from checker.teacher.lms_names import recognise
from checker.teacher.roster import find_students

DOWNLOADS = {
    "canvas": (
        ["doejane_LATE_4821_990017_lab-2.ipynb", "doejane_LATE_4821_990018_my_1_tools.py", "李明_007_990019_a.ipynb",
         "roe_12_text.html", "anon_Xy7_990020_lab.ipynb"],
        {"anon_Xy7": ("anon_Xy7", None, False, ["lab.ipynb"]), "roe_12": ("12", None, False, []),
         "doejane_4821": ("4821", None, True, ["lab-2.ipynb", "my_1_tools.py"]), "李明_007": ("007", None, False, ["a.ipynb"])},
    ),
    "moodle": (
        ["Jane Doe_7731_assignsubmission_file/lab.ipynb", "Jane Doe_7732_assignsubmission_file_/a.ipynb",
         "Al Roe_9_assignsubmission_file_my_lab.ipynb"],
        {"Jane Doe_7731": ("7731", None, None, ["lab.ipynb"]), "Jane Doe_7732": ("7732", None, None, ["a.ipynb"]),
         "Al Roe_9": ("9", None, None, ["my_lab.ipynb"])},
    ),
    "blackboard": (
        ["HW_1_j_doe_attempt_2026-03-01-09-05-09_old.ipynb", "HW_1_j_doe_attempt_2026-03-01-21-05-09_lab.ipynb",
         "HW_1_j_doe_attempt_2026-03-01-21-05-09.txt", "HW_1_007_attempt_2026-02-01-21-05-09_lab.ipynb"],
        {"j_doe": ("j_doe", 2, None, ["lab.ipynb"]), "007": ("007", 1, None, ["lab.ipynb"])},
    ),
    "brightspace": (
        ["index.html", "5120-8804 - Jane Doe - Mar 1, 2026 110 PM - old.ipynb",
         "5120-8804 - Jane Doe - Mar 1, 2026 905 PM - lab - final.ipynb", "51-8804 - Al Roe-Li - Mar 1, 2026 110 PM/a.ipynb"],
        {"Jane Doe_5120": ("5120", 2, None, ["lab - final.ipynb"]), "Al Roe-Li_51": ("51", 1, None, ["a.ipynb"])},
    ),
    "plain": (
        ["hw_1_2026_ann.ipynb", "hw_1_2026_bob.ipynb"],
        {f"hw_1_2026_{name}": (None, None, None, [f"hw_1_2026_{name}.ipynb"]) for name in ("ann", "bob")},
    ),
}  # fmt: skip


def download(path, names):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, "Name: Jane Doe (j_doe)\n" if name.endswith(".txt") else document(*RIGHT))
    return path


def students_in(course, *downloads):
    return find_students(open_course(course).expected_notebooks, downloads, course / "out").students


def files_of(student):
    return [entry.name for entry in student.attempts[-1].entries]


@pytest.mark.parametrize("lms", DOWNLOADS)
def test_downloads_are_recognised(course, tmp_path, lms):
    names, expected = DOWNLOADS[lms]
    roster = find_students(open_course(course).expected_notebooks, [download(tmp_path / "a.zip", names)], tmp_path)
    found = {}
    for student in roster.students:
        details = student.attempts[-1].details
        found[student.name] = (student.lms_id, details.number, details.is_labelled_late, files_of(student))
    assert (found, roster.ignored) == (expected, [])


def test_of_two_downloads_the_later_attempt_is_graded(course, tmp_path):
    newer = download(tmp_path / "a.zip", ["bo_LATE_412_9600_b.ipynb", "bo_LATE_412_9601_tools-1.py"])
    [bo] = students_in(course, newer, download(tmp_path / "b.zip", ["bo_412_9002_a_longer_name.ipynb"]))
    assert files_of(bo) == ["b.ipynb", "tools.py"] and bo.attempts[-1].details.is_labelled_late


def test_an_attempt_without_a_notebook_is_passed_over(course, tmp_path):
    names = ["1-8 - Al - Mar 1, 2026 905 PM - a.ipynb", "1-8 - Al - Mar 1, 2026 907 PM - plot.png"]
    [al] = students_in(course, download(tmp_path / "a.zip", names))
    [attempt] = al.attempts
    assert (files_of(al), attempt.details.number, attempt.details.of) == (["a.ipynb"], 1, 2)


def test_attempts_whose_dates_cannot_be_read_are_not_guessed_at(course, tmp_path):
    names = ["2-8 - Cy - 2 mars 2026 2105 - a.ipynb", "2-8 - Cy - 10 mars 2026 2105 - a.ipynb"]
    [cy] = students_in(course, download(tmp_path / "a.zip", names))
    assert "cannot be read" in cy.doubt


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("1 March 2026 905 PM", "2026-03-01T21:05"),
        ("01 Mar, 2026 110\u202fpm", "2026-03-01T13:10"),
        ("Sept. 3, 2026 1205 a.m.", "2026-09-03T00:05"),
        ("Sunday, March 1, 2026 9_05PM", "2026-03-01T21:05"),
        ("1 September 2026 005", "2026-09-01T00:05"),
        ("2026-03-01 2105", "2026-03-01T21:05"),
        ("1 March 2026", None),
        ("01 03 2026 2105", None),
    ],
)
def test_brightspaces_dates_are_read_unless_they_leave_a_doubt(written, time):
    [label] = recognise([f"1-8 - Al - {written} - a.ipynb"]).values()
    assert label.time == (time and datetime.fromisoformat(time))


WHOSE_FILES = {
    "numbers in Canvas file names": (
        [["roebob_LATE_4822_99001713_hw_1_202654321_Bob.ipynb", "wuli_4823_99001714_hw_1_202677777_Li.ipynb"]],
        ["roebob_4822", "wuli_4823"],
    ),
    "Canvas groups": (
        [["team_1_4821_990017_lab.ipynb", "team_2_LATE_4830_990018_lab.ipynb", "3_4840_990019_lab.ipynb",
          "roebob_4822_990020_202654321_lab.ipynb", "al_7_990021_lab.ipynb"]],
        ["3_4840", "al_7", "roebob_4822", "team_1_4821", "team_2_4830"],
    ),
    "Devanagari": ([["शर्माप्रिया_4824_99001715_lab.ipynb", "wuli_4823_99001714_lab.ipynb"]], ["wuli_4823", "शर्माप्रिया_4824"]),
    "plain files with student numbers": (
        [["hw_1_202654321_Bob.ipynb", "hw_1_202677777_Li.ipynb", "HW_1_202611111_Al.ipynb"]],
        ["HW_1_202611111_Al", "hw_1_202654321_Bob", "hw_1_202677777_Li"],
    ),
    "plain files with a course number": (
        [["cs_101_202654321_Bob.ipynb", "cs_101_202677777_Li.ipynb"]], ["cs_101_202654321_Bob", "cs_101_202677777_Li"],
    ),
    "one Canvas student with several files": (
        [["wuli_4823_9901_lab.ipynb", "wuli_4823_9902_lab-1.ipynb", "wuli_4823_9903_data.zip"]], ["wuli_4823"],
    ),
    "a Moodle team with a participant's number": (
        [["Team Red_12_assignsubmission_file/a.ipynb"], ["Ann Ash_12_assignsubmission_file/a.ipynb"]],
        ["Ann Ash_12", "Team Red_12"],
    ),
    "a new name between two downloads": (
        [["leeann_101_9001_lab.ipynb"], ["smithann_101_9007_lab.ipynb"]], ["smithann_101"],
    ),
    "Blackboard usernames that end alike": (
        [["HW_j_doe_attempt_2026-03-01-21-05-09_a.ipynb", "HW_j_doe_attempt_2026-03-01-21-05-09.txt"],
         ["HW_m_doe_attempt_2026-03-02-21-05-09_a.ipynb"]],
        ["doe", "j_doe"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", WHOSE_FILES)
def test_each_person_in_a_download_is_one_student(course, tmp_path, case):
    downloads, expected = WHOSE_FILES[case]
    paths = [download(tmp_path / f"{number}.zip", names) for number, names in enumerate(downloads)]
    assert [student.name for student in students_in(course, *paths)] == expected
