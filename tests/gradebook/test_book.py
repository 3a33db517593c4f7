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
from checker.gradebook.tables import Mark, Table


def test_the_migrations_make_the_tables_that_the_code_uses(tmp_path):
    path = write(tmp_path / DATABASE, "")
    with contextlib.closing(sqlite3.connect(path)) as database:  # so that every migration has to run
        database.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
    book = Gradebook(tmp_path)
    with book.transaction():
        assert compare_metadata(MigrationContext.configure(book.session.connection()), Table.metadata) == []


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
    for change in ({"points": "1"}, {"points": "0.5"}, {"clear": ""}, {"to": "/undo"}):
        tab.post(**change)
    with tab.book.transaction():
        assert [(mark.points, mark.is_undone) for mark in tab.book.rows(Mark)] == [
            (1, False),
            (0.5, False),
            (None, True),
        ]
    assert scores(teacher.out)["bob"] == "2.5"
