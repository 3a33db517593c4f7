"""Files in the output folder that must not be lost."""

from pathlib import Path

import pytest
from helpers import grades, snapshot, write
from in_process import Tab, export_here, publish_here
from teacher_at_work import CLASS, LATE

from checker.errors import Unusable
from checker.gradebook.folder import locked


def test_a_folder_in_use_is_refused(teacher):
    teacher.grade(CLASS)
    before = snapshot(teacher.out)
    with locked(teacher.out):
        with pytest.raises(Unusable, match="is using"):
            teacher.grade(LATE)
        with pytest.raises(Unusable, match="is using"):
            export_here("canvas", teacher.out, teacher.folder / "book.csv")
    assert snapshot(teacher.out) == before


@pytest.mark.parametrize("name", ["grades.csv", "report.html", "feedback/ann.html"])
def test_a_file_of_the_teachers_own_is_not_overwritten(teacher, name):
    write(teacher.out / name, "mine")
    with pytest.raises(Unusable, match="not ours"):
        teacher.grade(CLASS)
    assert snapshot(teacher.out) == {name: b"mine"}


def test_grades_that_the_teacher_edited_are_not_overwritten(teacher):
    teacher.grade(CLASS)
    with pytest.raises(Unusable, match="belongs to the output folder"):
        export_here("canvas", teacher.out, teacher.out / "marks.csv")
    path = teacher.out / "grades.csv"
    edited = write(path, path.read_bytes().replace(b"bob,graded,2", b"bob,graded,3")).read_bytes()
    with pytest.raises(Unusable, match="Rename or delete it"):
        teacher.grade(CLASS)
    assert path.rename(teacher.out / "mine.csv").read_bytes() == edited
    teacher.grade(CLASS)
    assert grades(teacher.out)["bob"] == ("graded", "2")


def test_a_sheet_that_is_open_in_excel_is_named(teacher, monkeypatch):
    replace = Path.replace

    def as_on_windows(draft, target):
        if target.name == "grades.csv":
            raise PermissionError(13, "Access is denied", str(draft))
        return replace(draft, target)

    teacher.grade(CLASS)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.raises(OSError, match="Close it") as refusal:
            teacher.grade(LATE, add=True)
    assert refusal.value.filename == str(teacher.out / "grades.csv")
    teacher.grade(LATE, add=True)
    assert len(teacher.table()) == 3


def test_a_folder_that_is_not_ours_is_left_untouched(tmp_path):
    with pytest.raises(Unusable, match="not an output folder"):
        publish_here(tmp_path)
    assert not list(tmp_path.iterdir())


def test_only_the_files_that_a_mark_changes_are_written_again(teacher):
    def times():
        return {name: (teacher.out / name).stat().st_mtime_ns for name in snapshot(teacher.out)}

    teacher.grade(CLASS)
    before = times()
    Tab(teacher.out).open("bob", "c").mark(points="1")
    publish_here(teacher.out)
    changed = {name for name, time in times().items() if time != before[name]}
    assert changed == {"grades.csv", "marks.csv", "report.html", "junit.xml", "results/bob.json", "feedback/bob.html"}


def test_a_view_that_was_deleted_comes_back(teacher):
    teacher.grade(CLASS)
    before = snapshot(teacher.out)
    for name in before:
        (teacher.out / name).unlink()
    publish_here(teacher.out)
    assert snapshot(teacher.out) == before
