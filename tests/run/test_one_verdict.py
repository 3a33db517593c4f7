"""What passes at home passes in class: every everyday notebook gets one verdict, whichever way it is run."""

import pytest
from helpers import check, grade, notebook, result_of, snapshot
from notebook_cases import (
    ENDLESS,
    FINDING_THE_DATA,
    FULL_MARKS,
    MISTAKES,
    NOT_FINDING_IT,
    everyday_course,
    filled_in,
    students_machine,
)

from checker.run.launcher import Launcher

pytestmark = pytest.mark.slow
TABLES = (ENDLESS, FULL_MARKS, FINDING_THE_DATA, MISTAKES, NOT_FINDING_IT)


def test_a_students_check_and_cold_and_warm_grading_agree(tmp_path):
    with students_machine(tmp_path / "disk") as machine:
        course, disk = everyday_course(tmp_path / "course", machine), snapshot(tmp_path / "disk")
        cases = [(name, cells) for table in TABLES for name, (cells, *_) in table.items()]
        paths = [
            notebook(tmp_path / "class" / str(number) / "lab.ipynb", *(filled_in(cell, machine) for cell in cells))
            for number, (_, cells) in enumerate(cases)
        ]
        grade(course, tmp_path / "class", out=tmp_path / "warm")
        grade(
            course, tmp_path / "class", out=tmp_path / "cold", options=["--no-sandbox"], env={"CHECK_LAUNCHER": "cold"}
        )
        with Launcher(["pandas"]) as launcher:
            at_home = [check(course, path, launcher).model_dump(mode="json") for path in paths]
    assert snapshot(tmp_path / "disk") == disk
    for number, (name, _) in enumerate(cases):
        warm, cold = (result_of(tmp_path / out, str(number))["exercises"] for out in ("warm", "cold"))
        assert warm == cold == at_home[number]["exercises"], name
