"""The autograder for Gradescope, and what it reports."""

import json
import subprocess
import sys
import zipfile

import pytest
from helpers import CATALOGUE, CONFINEMENT, RIGHT, cli, make_course, named, needs_posix, notebook, write
from in_process import grade_here

from checker.catalogue.course import open_course
from checker.teacher.gradescope import results_document

DUE = {"assignment": {"due_date": "2026-03-02T07:00:00+00:00"}}
TWO_DAYS_LATER = {"created_at": "2026-03-03T00:00:00-08:00"}
LATE = {
    "on time": (DUE | {"created_at": "2026-03-01T22:00:00-08:00"}, 2, ""),
    "late": (DUE | TWO_DAYS_LATER, 1.2, "This submission came after the due date. That costs 40% of the full score, for 2 days."),
    "with an extension": (DUE | TWO_DAYS_LATER | {"users": [{"assignment": {"due_date": "2026-03-05T07:00:00+00:00"}}]}, 2, ""),
    "by the catalogue's deadline": (TWO_DAYS_LATER, 1.6, "This submission came after the due date. That costs 20% of the full score, for 1 day."),
    "without a time": ({}, 2, ""),
}  # fmt: skip


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradescope")
    course = make_course(folder / "course", "due: 2026-03-02 12:00\nlate: {per_day: 0.2}\n" + CATALOGUE)
    grade_here(course, notebook(folder / "student.ipynb", *RIGHT), out=folder / "out")
    return folder


@pytest.mark.parametrize(("metadata", "score", "output"), **named(LATE))
def test_lateness_costs_what_the_catalogue_says(graded, metadata, score, output):
    results = results_document(graded / "out", open_course(graded / "course").catalogue, metadata)
    assert (results["score"], results["output"]) == (score, output)


def test_a_typed_in_answer_has_no_points_yet_and_the_student_is_told(graded, tmp_path):
    grade_here(graded / "course", notebook(tmp_path / "student.ipynb", *RIGHT, "total = 32"), out=tmp_path / "out")
    results = results_document(tmp_path / "out", open_course(graded / "course").catalogue, {})
    assert results["score"] == 1 and "no points until your teacher" in results["output"]
    assert "does not seem to come from the data" in results["tests"][0]["output"]


@needs_posix
@pytest.mark.slow
def test_the_gradescope_scripts_run_in_the_documented_layout(course, tmp_path):
    root = tmp_path / "autograder"
    assert cli("export", "gradescope", course, "--to", tmp_path / "a.zip", *CONFINEMENT).returncode == 0
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(root / "source")
        write(root / "run_autograder", archive.read("run_autograder")).chmod(0o755)
    subprocess.run(["bash", root / "source" / "setup.sh"], check=True, timeout=400)
    times = {"created_at": "2026-03-02T00:00:00-08:00", "assignment": {"due_date": "2026-03-02T07:00:00+00:00"}}
    write(root / "submission_metadata.json", json.dumps(times))

    def results():
        subprocess.run([root / "run_autograder"], cwd=root, timeout=120)
        return json.loads((root / "results" / "results.json").read_bytes())

    notebook(root / "submission" / "mine.ipynb", *RIGHT, "total = 25")
    graded = results()
    assert (graded["score"], graded["tests"][0]["status"], graded["output_format"]) == (1, "failed", "text")
    assert "last row" in graded["tests"][0]["output"] and "after the due date" in graded["output"]
    extended = {"users": [{"assignment": {"due_date": "2026-03-05T07:00:00+00:00"}}]}
    write(root / "submission_metadata.json", json.dumps(times | extended))
    assert "after the due date" not in results()["output"]
    version = subprocess.check_output([root / "source" / ".venv" / "bin" / "python", "-V"], text=True)
    assert version.startswith(f"Python {sys.version_info.major}.{sys.version_info.minor}.")
    notebook(root / "source" / "course" / "reference" / "lab.ipynb", "1 / 0")
    assert "score" not in results()
