"""An author's progress is not handed out, and a student's goes where their folder goes."""

import shutil

import pytest
from helpers import RIGHT, cli, notebook, write

from checker.grade.progress_file import keep_progress_out_of
from checker.student.progress import Progress

SOME = Progress(statuses={"1": "passed"}, hints={"1": 2})


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_an_authors_progress_is_kept_outside_the_release(tmp_path, monkeypatch):
    monkeypatch.setenv("CHECK_CACHE_DIR", str(tmp_path / "author"))
    key = write(tmp_path / "release" / "exercises.key", "a key\n")
    SOME.save(key.parent)  # from an earlier release in this folder
    keep_progress_out_of(key.parent)
    assert Progress.load(key.parent) == Progress()
    SOME.save(key.parent)
    assert list(files_in(key.parent)) == [key]
    renamed = key.parent.rename(tmp_path / "week 1")
    assert Progress.load(renamed) == SOME
    anns = shutil.copytree(renamed, tmp_path / "ann")
    assert Progress.load(anns) == Progress()

    monkeypatch.setenv("CHECK_CACHE_DIR", str(tmp_path / "ann at home"))
    SOME.save(anns)
    monkeypatch.setenv("CHECK_CACHE_DIR", str(tmp_path / "ann at school"))
    assert Progress.load(shutil.copytree(anns, tmp_path / "stick" / "labs")) == SOME


@pytest.mark.slow
def test_trying_a_release_leaves_it_as_it_was(course, tmp_path):
    release, env = tmp_path / "release", {"CHECK_CACHE_DIR": str(tmp_path / "author")}
    assert cli("release", release, "--no-sandbox", cwd=course, env=env).returncode == 0
    before = files_in(release)
    assert cli("all", "--notebook", notebook(tmp_path / "try.ipynb", *RIGHT), cwd=release, env=env).returncode == 0
    assert "Hint 2 of 2" in [cli("hint", 1, cwd=release, env=env).stdout for _ in range(2)][-1]
    assert "1 of 1 done" in cli(cwd=release, env=env).stdout
    assert files_in(release) == before
