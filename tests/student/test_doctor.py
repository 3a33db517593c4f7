"""`check doctor`."""

import shutil
import sys
from types import SimpleNamespace

import pytest
from helpers import RIGHT, cli, has_sandbox, library, make_course, write

from checker.catalogue.course import open_course
from checker.student import doctor

NEEDS_WEIGH = ["import weigh, json\ntry: import absent\nexcept: pass", *RIGHT]


@pytest.mark.slow
def test_it_names_a_missing_library_unless_the_solution_can_do_without(tmp_path):
    done = cli("doctor", cwd=make_course(tmp_path, reference=NEEDS_WEIGH))
    assert done.returncode == 1 and "pip install weigh`" in done.stdout and "absent" not in done.stdout
    assert done.stdout.endswith("This machine cannot check this course yet.\n")


@pytest.mark.slow
def test_it_names_a_version_that_differs_from_the_teachers(tmp_path):
    course = make_course(tmp_path / "course", reference=NEEDS_WEIGH)
    cli("release", tmp_path / "release", cwd=course, env={"PYTHONPATH": library(tmp_path / "new", "2.0")})
    done = cli("doctor", cwd=tmp_path / "release", env={"PYTHONPATH": library(tmp_path / "old", "1.0")})
    assert done.returncode == 0 and "pip install weigh-lib==2.0" in done.stdout and "weigh-lib 1.0." in done.stdout
    assert ("can check and grade this course" in done.stdout) == has_sandbox()


def test_it_names_what_the_machine_lacks(course, tmp_path, monkeypatch):
    monkeypatch.setenv("CHECK_CACHE_DIR", str(write(tmp_path / "a file", "") / "cache"))
    monkeypatch.setattr("checker.run.launcher.sys", SimpleNamespace(**vars(sys) | {"platform": "darwin"}))
    opened = open_course(course)
    report = list(doctor.examine(opened))
    said = {each.subject: each.text for each in report}
    assert "CHECK_CACHE_DIR" in said["Cache"] and "WSL" in said["Sandbox"]
    assert (
        doctor.conclusion(report, opened)
        == "This machine can check this course, but has no sandbox for grading a class."
    )


def test_a_full_disk_stops_checking(tmp_path, monkeypatch):
    full = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    assert [each.subject for each in doctor.examine(None) if each.state == "stops_checking"] == ["Python", "Space"]
