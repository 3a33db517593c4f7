"""Causes and follow-through with real kernels, in `check grade`."""

import pandas as pd
import pytest
from helpers import answers, check, grade, make_course, notebook, result_of, write
from in_process import publish_here, type_in_sheet

pytestmark = pytest.mark.slow

CATALOGUE = """
follow_through: 0.5
exercises:
  - {id: 1, notebook: lab.ipynb, answers: [long]}
  - {id: 2, notebook: lab.ipynb, answers: [mean, most]}
  - {id: 3, notebook: lab.ipynb, follow_through: 0.25, answers: [twice]}
"""
CELLS = {
    "load": "import pandas as pd\ntrips = pd.DataFrame({'mins': [5, 30, 41, 30, 77], 'fare': [1.5, 2.25, 9.75, None, 4.1]})",
    "long": "long = trips[trips.mins >= 30]",
    "mean": "mean = long.fare.mean()\nmost = long.mins.sum()",
    "twice": "twice = mean * 2",
}
SLIP = {"long": "long = trips[trips.mins > 30]"}
STUDENTS = {
    "right": {},
    "slip": SLIP,
    "same_slip": {"long": "keep = 30 < trips.mins\nlong = trips[keep]"},
    "two_slips": SLIP | {"mean": "mean = long.fare.max()\nmost = long.mins.sum()"},
    "typed": SLIP | {"mean": "mean, most = 6.925, 118"},
    "nothing": {"long": "long = trips[trips.mins > 300]"},
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory, own_environment):
    folder = tmp_path_factory.mktemp("class")
    for student, changes in STUDENTS.items():
        notebook(folder / "in" / f"{student}.ipynb", *(CELLS | changes).values())
    grade(make_course(folder / "course", CATALOGUE, list(CELLS.values())), folder / "in", out=folder / "out")
    type_in_sheet(folder / "out", {"(group)": {"points": "0"}}, answer="long")  # most of the class has this slip
    publish_here(folder / "out")
    return folder / "out"


def by_name(out, student):
    return {
        answer["name"]: answer for exercise in result_of(out, student)["exercises"] for answer in exercise["answers"]
    }


@pytest.mark.parametrize(
    ("student", "scores"),
    [("right", [1, 0.5, 0.5, 1]), ("slip", [0, 0.25, 0.25, 0.25]), ("two_slips", [0, 0, 0.25, 0.25]), ("typed", [0, 0, 0, 0.25]), ("nothing", [0, 0, 0, 0])],
)  # fmt: skip
def test_only_a_right_step_on_an_earlier_value_earns_its_share(graded, student, scores):
    assert [answer["score"] for answer in by_name(graded, student).values()] == scores


def test_the_result_and_the_report_tell_the_cause(graded):
    slip = by_name(graded, "slip")
    assert slip["long"]["cause"] == {"cell": 2, "line": 1, "kind": "comparison"}
    assert (slip["mean"]["status"], slip["mean"]["follows_from"]) == ("wrong", "long")
    assert "Your step here is right and earns points" in slip["mean"]["message"]
    row = next(
        row for row in (graded / "report.html").read_text().split("<li")[1:] if "boundary of a comparison" in row
    )
    assert "4 students" in row and "slip.html" in row


@pytest.mark.parametrize("launcher", ["warm", "cold"])
def test_the_search_works_with_either_launcher_and_changes_no_file(tmp_path, request, launcher):
    course = make_course(tmp_path / "course", CATALOGUE, list(CELLS.values()))
    path = notebook(tmp_path / "mine" / "a.ipynb", *(CELLS | SLIP).values())
    before = path.read_bytes()
    found = answers(check(course, path, request.getfixturevalue(launcher)))
    assert "what about a value of exactly 30?" in found["long"].message and "looks right" in found["twice"].message
    assert found["mean"].score == 0 and [file.read_bytes() for file in path.parent.iterdir()] == [before]


@pytest.mark.skipif(pd.__version__ < "3", reason="the line works before pandas 3")
def test_a_librarys_warning_is_the_cause_and_deprecation_is_not(tmp_path, warm):
    text = "exercises: [{id: 1, notebook: lab.ipynb, answers: [trips]}]"
    course = make_course(tmp_path / "course", text, [CELLS["load"], "trips = trips.fillna(0)"])
    noise = "import warnings\nwarnings.warn('old', FutureWarning)"
    path = notebook(tmp_path / "a.ipynb", CELLS["load"], noise, "\ntrips['fare'].fillna(0, inplace=True)")
    result = check(course, path, warm)
    assert "In cell 3, line 2, pandas warns that the change may go to" in answers(result)["trips"].message
    assert result.notes == ()


def test_an_error_in_the_students_module_has_its_line(tmp_path, warm):
    course = make_course(
        tmp_path / "course",
        "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: 'first([])', expect: 0}]}]",
        None,
    )
    write(tmp_path / "mine" / "tools.py", "def first(xs):\n    return xs[0]\n")
    path = notebook(tmp_path / "mine" / "a.ipynb", "from tools import first")
    assert "That happened in tools.py, line 2." in answers(check(course, path, warm))["first([])"].message
