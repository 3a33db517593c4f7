"""An output folder whose gradebook is in PostgreSQL works as any other does."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from class_without_kernel import KEY, grade
from helpers import rows
from in_process import Tab, publish_here, scores, type_in_sheet

from checker.gradebook.book import DATABASE, Gradebook
from checker.gradebook.database import engine_for
from checker.gradebook.folder import keep_gradebook_in, open_gradebook
from checker.gradebook.tables import Mark, Table

pytestmark = pytest.mark.slow
pytest_plugins = ["postgres"]

TESTS = Path(__file__).parents[1]
CLASS = {"ann": "x = 41.3", "Bob": "x = 41.3", "cy": "x = 41.3", "di": KEY, "éd": r"x = 'a\0b\ud800'", "fay": "x = 7"}
ADDING_POINTS = """
import pathlib, sys
from checker.gradebook.folder import open_gradebook
from checker.gradebook.tables import Change, Decision

book = open_gradebook(pathlib.Path(sys.argv[1]))
print(flush=True)
input()
for _ in range(25):
    with book.transaction():
        so_far = max((decision.adjustment for decision in book.rows(Decision)), default=0)
        book.record(Change(source="a test"), [Decision(student_id=1, adjustment=so_far + 1)])
"""


def files_in(out):
    publish_here(out)
    paths = [*out.glob("*.csv"), *out.glob("*.html"), *out.glob("results/*"), *out.glob("feedback/*")]
    return {path.relative_to(out): path.read_text(encoding="utf-8") for path in paths}


def a_teachers_work(out):
    """It pauses after each step."""
    grade(out, CLASS)
    yield
    [group] = rows(out / "marks.csv")
    type_in_sheet(out, {group["student"]: {"points": "2", "comment": "The key is wrong."}})
    yield
    tab = Tab(out).open("éd", "x", alone=True)
    assert tab.mark(points="1", comment="Half\0way.") == 200
    yield
    tab = Tab(out).open("fay", "x", alone=True)
    assert tab.mark(points="2") == tab.undo() == 200
    assert tab.open("di", None).adjust("-0.5", "Late.") == 200
    yield
    grade(out, {"gus": "x = 41.3", "Bob": KEY}, add=True)
    yield
    grade(out, CLASS | {"gus": "x = 41.3"})
    yield


@pytest.mark.parametrize("steps_before_the_move", [0, 3])
def test_the_same_work_gives_the_same_files(tmp_path, postgres, steps_before_the_move):
    usual, moved = tmp_path / "usual" / "out", tmp_path / "moved" / "out"
    work = a_teachers_work(moved)
    for step, _ in enumerate(a_teachers_work(usual)):
        if step == steps_before_the_move:
            keep_gradebook_in(moved, postgres)
        next(work)
        assert files_in(moved) == files_in(usual)
    assert scores(moved) == {"ann": "2", "Bob": "2", "cy": "2", "di": "1.5", "fay": "0", "gus": "2", "éd": "1"}
    assert not (moved / DATABASE).exists()


def test_two_processes_that_write_at_once_lose_nothing(tmp_path, postgres):
    keep_gradebook_in(tmp_path, postgres)
    grade(tmp_path, {"ann": KEY})
    command = [sys.executable, "-c", ADDING_POINTS, tmp_path]
    writers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    for writer in writers:
        writer.communicate(timeout=60)
    assert scores(tmp_path) == {"ann": "52"}


@pytest.mark.parametrize("sample", ["format_1_class", "format_2_class"])
def test_a_folder_of_an_earlier_release_moves_whole(tmp_path, postgres, sample):
    usual, moved = (shutil.copytree(TESTS / sample / "out", tmp_path / name / "out") for name in ("usual", "moved"))
    keep_gradebook_in(moved, postgres)
    assert files_in(moved) == files_in(usual)
    book = open_gradebook(moved)
    with book.transaction():
        assert book.session.connection().dialect.name == "postgresql" and book.rows(Mark)


def test_the_migrations_run(tmp_path, postgres):
    keep_gradebook_in(tmp_path, postgres)
    with engine_for(tmp_path / DATABASE).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
    book = Gradebook(tmp_path)
    with book.transaction():
        context = MigrationContext.configure(book.session.connection(), opts={"compare_type": False})
        assert compare_metadata(context, Table.metadata) == []
