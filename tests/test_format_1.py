"""What users stored with the first release. These files never change; a new format gets a new folder."""

import shutil

import pytest
from helpers import ROOT, cli, grade, grades, result_of

from checker.gradebook.score import StudentResult


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(ROOT / "tests" / "format_1", tmp_path / "stored")


def test_a_release_and_its_progress_open(stored):
    release = stored / "release"
    (stored / "progress.json").rename(release / ".check-progress.json")
    assert "not yet" in cli(cwd=release).stdout and "Hint 2 of 2" in cli("hint", 1, cwd=release).stdout
    done = cli("all", "--notebook", stored / "ann.ipynb", cwd=release)
    assert "Check passed: table is right." in done.stdout and "You left out the last row." in done.stdout


@pytest.mark.slow
def test_results_and_marks_open_and_outlast_a_regrade(stored):
    out, book = stored / "out", stored / "book.csv"
    assert StudentResult.model_validate(result_of(out, "ann")).score == 2
    book.write_text("Username,Lab Points Grade\nann,\n")
    cli("export", "brightspace", out, "--gradebook", book, "--to", book)
    assert book.read_text().endswith("ann,2\n")
    grade(stored / "course", stored / "ann.ipynb", out=out)
    assert grades(out) == {"ann": ("graded", "2")} and StudentResult.model_validate(result_of(out, "ann")).is_final


@pytest.mark.slow
def test_a_release_whose_calls_change_each_other_gives_the_same_results(tmp_path):
    release = shutil.copytree(ROOT / "tests" / "format_1_calls", tmp_path / "release")
    assert cli("all", "--notebook", release / "solved.py", cwd=release).returncode == 0
    assert cli("exercise", 2, "--notebook", release / "solved.py", cwd=release).returncode == 0
