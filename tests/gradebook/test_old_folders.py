"""Output folders of e57aaaf (format_1_class) and 0153662 (format_2_class), each with a made-up class.

The releases made them, and they never change. Each has edits that no command has taken in yet. `expected/` holds what
the release itself then wrote.
"""

import contextlib
import json
import re
import shutil
import sqlite3

import openpyxl
import pytest
from helpers import ROOT, result_of, rows, write
from in_process import Tab, grade_here, printed, publish_here, scores

from checker.errors import Unusable
from checker.gradebook.old_folders import COPY

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_runs")]


SAMPLES = ["format_1_class", "format_2_class"]


def sample(name, tmp_path):
    return shutil.copytree(ROOT / "tests" / name, tmp_path / name)


def marks(out):
    return {(row["student"], row["answer"]): row for row in rows(out / "marks.csv")}


def has_all_of(new, old):
    """Later versions may add fields to a result."""
    if isinstance(old, dict):
        return all(has_all_of(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(has_all_of, new, old)) if isinstance(old, list) else new == old


@pytest.mark.parametrize("name", SAMPLES)
def test_a_folder_opens_with_the_grades_and_results_that_its_release_gives(tmp_path, name):
    stored = sample(name, tmp_path)
    for _ in range(2):
        publish_here(stored / "out")
        assert rows(stored / "out" / "grades.csv") == rows(stored / "expected" / "grades.csv")
    for path in (stored / "expected" / "results").iterdir():
        expected = json.loads(path.read_bytes())
        expected.pop("notes")  # one that only the feedback page had is among them now
        assert has_all_of(result_of(stored / "out", path.stem), expected), path.stem


@pytest.mark.parametrize("name", SAMPLES)
def test_a_copy_is_kept_of_all_that_was_found(tmp_path, name):
    out = sample(name, tmp_path) / "out"
    found = {path.name: path.read_bytes() for path in out.rglob("*.*") if path.is_file() and path.suffix != ".png"}
    publish_here(out)
    assert {path.name: path.read_bytes() for path in (out / COPY).rglob("*") if path.is_file()} == found
    assert not (out / ".check" / "students").exists()


@pytest.mark.parametrize(
    ("name", "returning", "score", "flagged"),
    [("format_1_class", "cy", "5", "bob"), ("format_2_class", "zed", "7", "cy")],
)
@pytest.mark.parametrize("is_opened_first", [True, False])
def test_after_grading_again_every_mark_stands_as_it_did(tmp_path, name, returning, score, flagged, is_opened_first):
    stored = sample(name, tmp_path)
    if is_opened_first:
        publish_here(stored / "out")
    grade_here(stored / "course", stored / "class", stored / "left", out=stored / "out")
    expected = {row["student"]: row["score"] for row in rows(stored / "expected" / "grades.csv")}
    assert scores(stored / "out") == expected | {returning: score}
    flags = {
        student for (student, answer), row in marks(stored / "out").items() if row["flag"] and answer != "the plot"
    }
    assert flags == {flagged}  # a figure may differ with the version of matplotlib


def test_results_that_were_set_aside_come_back(tmp_path):
    stored = sample("format_2_class", tmp_path)
    assert "Brought back the earlier results of zed" in printed(
        grade_here(stored / "course", stored / "class", out=stored / "out", add=True)
    )
    assert scores(stored / "out")["zed"] == "7"


def test_rubric_items_figures_and_the_teachers_column_come_along(tmp_path):
    out = sample("format_2_class", tmp_path) / "out"
    [figure] = out.glob("figures/ann/*.png")
    drawn = figure.read_bytes()
    figure.unlink()
    Tab(out).open("ann").change_item(3, say="Too vague.", worth="-1")
    assert scores(out)["bob"] == "2" and figure.read_bytes() == drawn
    assert marks(out)["bob", "why"]["comment"] == "Names the large value.\nToo vague.\nSay more."
    assert marks(out)["hal", "why"]["Mine"] == "ask"


def test_the_teacher_can_go_on_in_their_old_workbook(tmp_path):
    out = sample("format_2_class", tmp_path) / "out"
    publish_here(out)
    book = openpyxl.load_workbook(out / "marks.xlsx")
    for row in book.active.iter_rows(min_row=2):
        if row[2].value in ("gus", "hal"):
            row[7].value = 3
    book.save(out / "marks.xlsx")
    assert (scores(out)["gus"], scores(out)["hal"]) == ("8", "8")


def test_a_conversion_that_is_stopped_leaves_the_old_folder_whole(tmp_path, monkeypatch):
    stored = sample("format_2_class", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("checker.gradebook.old_folders._keep_least_scores", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            publish_here(stored / "out")
    publish_here(stored / "out")
    assert rows(stored / "out" / "grades.csv") == rows(stored / "expected" / "grades.csv")


def test_a_late_attempt_stays_worth_what_an_earlier_one_earned(tmp_path):
    out = sample("format_2_class", tmp_path) / "out"
    path = out / ".check" / "students" / "dee.json"
    write(path, path.read_bytes().replace(b'"floor":0.0', b'"floor":4.5'))
    assert scores(out)["dee"] == "5.5"


def test_edited_grades_are_not_overwritten(tmp_path):
    out = sample("format_2_class", tmp_path) / "out"
    write(out / "grades.csv", (out / "grades.csv").read_bytes().replace(b"ann,graded,8", b"ann,graded,9"))
    with pytest.raises(Unusable, match="Rename or delete it"):
        publish_here(out)


def test_a_student_is_added_to_a_folder_of_the_first_release(tmp_path):
    stored = shutil.copytree(ROOT / "tests" / "format_1", tmp_path / "stored")
    late = shutil.copy(stored / "ann.ipynb", stored / "zed.ipynb")
    ann, _ = grade_here(stored / "course", late, out=stored / "out", add=True).students
    assert (ann.score, ann.is_final, rows(stored / "out" / "marks.csv")[0]["comment"]) == (2, True, "Say more.")


def test_a_stored_file_of_the_pages_marks_opens_whole(tmp_path):
    out = shutil.copytree(ROOT / "tests" / "format_1" / "out", tmp_path / "out")
    shutil.copy(ROOT / "tests" / "format_2" / "marking.sqlite3", out / ".check")
    assert scores(out) == {"ann": "1.5"} and "Too short." in Tab(out).open("ann").page
    result = result_of(out, "ann")
    assert (result["adjustment"], result["adjustment_reason"]) == (-1, "Handed in on paper.")
    assert result["exercises"][0]["answers"][2]["comment"] == "Right\nSay more."


def test_marks_of_the_first_release_are_on_the_page(tmp_path):
    tab = Tab(sample("format_1", tmp_path) / "out").open("ann")
    assert tab.total == "0.5" and "Say more." in tab.page
    assert "total = 25" in re.sub("<.*?>", "", tab.open("ann", None).page)


def test_a_mark_of_the_page_is_kept_although_the_folder_no_longer_has_its_exercise(tmp_path):
    stored = sample("format_2_class", tmp_path)
    with contextlib.closing(sqlite3.connect(stored / "out" / ".check" / "marking.sqlite3")) as store, store:
        store.execute("""UPDATE entries SET key = '["ida", "4", "why"]' WHERE key = '["ida", "2", "why"]'""")
    catalogue = stored / "course" / "exercises.yaml"
    write(catalogue, catalogue.read_text().replace("id: 2", "id: 4"))
    grade_here(stored / "course", stored / "class", out=stored / "out")
    assert scores(stored / "out")["ida"] == "6"
