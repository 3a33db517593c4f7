"""The server's database."""

import contextlib
import sqlite3

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from helpers import write

from checker.serve.store import DATABASE, Store
from checker.serve.tables import Table


def test_the_migrations_make_the_tables_that_the_code_uses(tmp_path):
    with contextlib.closing(
        sqlite3.connect(write(tmp_path / DATABASE, ""))
    ) as database:  # so that every one has to run
        database.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
    with Store(tmp_path).change() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), Table.metadata) == []
