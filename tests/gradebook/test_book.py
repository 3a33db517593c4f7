"""The database: its migrations, its history, and files that it cannot use."""

import contextlib
import sqlite3

import pytest
import sqlalchemy
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from helpers import write
from in_process import Tab, scores
from teacher_at_work import CLASS

from checker.errors import Unusable
from checker.gradebook.book import DATABASE, Gradebook
from checker.gradebook.history import last_step
from checker.gradebook.marks import mark_on
from checker.gradebook.rubric import Rubric
from checker.gradebook.tables import Mark, StudentView, Table


def test_the_migrations_make_the_tables_that_the_code_uses(tmp_path):
    path = write(tmp_path / DATABASE, "")
    with contextlib.closing(sqlite3.connect(path)) as database:  # so that every migration has to run
        database.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
    book = Gradebook(tmp_path)
    with book.transaction():
        assert compare_metadata(MigrationContext.configure(book.session.connection()), Table.metadata) == []


def test_the_first_tables_keep_their_marks(tmp_path, monkeypatch):
    path = write(tmp_path / DATABASE, "")
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database, monkeypatch.context() as patch:
        database.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
        patch.setattr("checker.gradebook.book.REVISION", "1")
        Gradebook(tmp_path)
        on_it = {"student_id": 1, "exercise": "1", "answer": "x", "fingerprint": "f", "work": "w"}
        verdict = '{"name": "x", "status": "wrong", "diagnosis": null, "message": "", "score": 0, "max_score": 2}'
        mark = {"max_points": 2, "points": 1.5, "comment": "So.", "flag": "", "is_individual": 0, "is_undone": 0}
        for table, row in {
            "result": on_it
            | {"attempt_id": 1, "status": "wrong", "verdict": verdict, "given": "{}", "standing": "counts"},
            "mark": on_it | mark | {"change_id": 1},
            "change": {"source": "check mark", "time": "2026-03-01 10:00:00.000000", "tab": "one", "place": "/"},
            "student_view": {"student_id": 1, "summary": "{}", "is_current": 1, "are_files_current": 1},
        }.items():
            database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    book = Gradebook(tmp_path)
    with book.transaction():
        [result] = book.results()
        applied = mark_on(result, book.marks()[1, ("1", "x")], Rubric())
        assert (applied.points, applied.comment, applied.flag, result.group_id) == (1.5, "So.", "", None)
        assert not book.rows(StudentView) and last_step(book, None).row.comment == "So."


def test_a_gradebook_of_a_later_release_is_refused(tmp_path):
    book = Gradebook(tmp_path)
    with book.transaction():
        book.session.execute(sqlalchemy.text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(Unusable, match="needs a newer check"):
        Gradebook(tmp_path)


def test_a_damaged_gradebook_is_named_and_left_as_it_is(tmp_path):
    path = write(tmp_path / DATABASE, "not a database" * 100)
    with pytest.raises(Unusable, match=r"gradebook\.sqlite3 cannot be used"):
        Gradebook(tmp_path)
    assert path.read_text() == "not a database" * 100


def test_no_mark_is_overwritten(teacher):
    teacher.grade(CLASS)
    tab = Tab(teacher.out).open("bob", "c")
    for points in ("1", "0.5", ""):
        tab.mark(points=points)
    tab.undo()
    with tab.book.transaction():
        assert [(mark.points, mark.is_undone) for mark in tab.book.rows(Mark)] == [
            (1, False),
            (0.5, False),
            (None, True),
        ]
    assert scores(teacher.out)["bob"] == "2.5"
