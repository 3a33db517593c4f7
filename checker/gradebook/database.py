"""A database is named by the path of its SQLite file. If there is a pointer beside that path, it is in PostgreSQL."""

import importlib
import os
import secrets
import sqlite3
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy
from pydantic import Field, ValidationError
from sqlalchemy import Connection, Engine, MetaData, text
from sqlalchemy.engine import ExceptionContext

from checker.errors import Unusable
from checker.values.record import Record

if TYPE_CHECKING:
    from checker.gradebook.postgresql import Schema

_WAIT_SECONDS = 60  # for another process to end its transaction


class _Pointer(Record):
    url: str
    schema_name: str = Field(pattern=r"^[a-z0-9_]+$")


def _pointer_for(file: Path) -> Path:
    return file.with_suffix(".postgresql.json")


def exists(file: Path) -> bool:
    return file.exists() or _pointer_for(file).exists()


def engine_for(file: Path, *, takes_turns: bool = True) -> Engine:
    """The database's engine. It raises Unusable where the database is at fault, and not our SQL.

    If it `takes_turns`, a transaction takes the lock as it begins, so that what it has read is still true when it
    writes. Otherwise it is for quick reads, which wait for nobody's turn.
    """
    if _pointer_for(file).exists():
        engine = _schema(_read_pointer(file)).engine(takes_turns, _WAIT_SECONDS)
    else:
        engine = _sqlite_engine(file, takes_turns)
    engine.update_execution_options(file=file)
    return engine


def _sqlite_engine(file: Path, takes_turns: bool) -> Engine:
    def connect() -> sqlite3.Connection:
        return sqlite3.connect(file, _WAIT_SECONDS, isolation_level=None)

    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if takes_turns else "BEGIN")
        if _pointer_for(file).exists():
            raise Unusable(f"The database {file} has moved to PostgreSQL. Start this command again.")

    def explain(context: ExceptionContext) -> None:
        error = context.original_exception
        is_our_fault = isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError)
        if isinstance(error, sqlite3.DatabaseError) and not is_our_fault:
            raise Unusable(f"The database {file} cannot be used: {error}.")

    file.parent.mkdir(parents=True, exist_ok=True)
    # No connection outlasts its transaction, since Windows cannot move or delete a folder with an open file.
    engine = sqlalchemy.create_engine("sqlite://", creator=connect, poolclass=sqlalchemy.NullPool)
    sqlalchemy.event.listen(engine, "begin", begin)
    sqlalchemy.event.listen(engine, "handle_error", explain)
    return engine


def _schema(pointer: _Pointer) -> "Schema":
    try:
        from checker.gradebook.postgresql import Schema
    except ImportError:
        raise Unusable('PostgreSQL needs a library. Run `python -m pip install "psycopg[binary]"`.') from None
    return Schema(pointer.url, pointer.schema_name)


def _read_pointer(file: Path) -> _Pointer:
    path = _pointer_for(file)
    try:
        return _Pointer.model_validate_json(path.read_bytes())
    except ValidationError:
        raise Unusable(f"{path} is damaged. Put a copy from a backup in its place.") from None


def _write_pointer(file: Path, pointer: _Pointer) -> None:
    """Only its owner can read a temporary file, so nobody else ever sees the password."""
    with tempfile.NamedTemporaryFile(dir=file.parent, suffix=".draft", delete=False) as draft:
        draft.write(pointer.model_dump_json(indent=2).encode())
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(_pointer_for(file))


def keep_in(file: Path, url: str) -> None:
    """From now on the database is in PostgreSQL at this URL, in a schema of its own.

    What the SQLite file holds is copied there, and the file is renamed. If the database is in PostgreSQL already,
    its schema must be at this URL too.
    """
    if _pointer_for(file).exists():
        pointer = _read_pointer(file).model_copy(update={"url": url})
        _schema(pointer).require()
        _write_pointer(file, pointer)
        return
    pointer = _Pointer(url=url, schema_name=f"check_{secrets.token_hex(8)}")
    schema = _schema(pointer)
    with schema.created() as target, _sqlite_engine(file, takes_turns=True).begin() as source:
        has_tables = bool(sqlalchemy.inspect(source).get_table_names())
        try:
            schema.copy(source, target)
        except sqlalchemy.exc.IntegrityError as error:  # SQLite does not enforce foreign keys
            raise Unusable(f"{file} could not be copied to PostgreSQL, and is as it was: {error.orig}") from None
        target.commit()
        _write_pointer(file, pointer)  # while the file is locked, so that nothing is written to it after the copy
    if has_tables:
        file.replace(file.with_suffix(".before-postgresql"))
    else:
        file.unlink()


def upgrade(connection: Connection, metadata: MetaData, revision: str, script_location: str) -> None:
    """A new database gets today's tables directly, and an older one goes through the migrations."""
    if not sqlalchemy.inspect(connection).has_table("alembic_version"):
        metadata.create_all(connection, checkfirst=False)
        connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
        connection.execute(text("INSERT INTO alembic_version VALUES (:revision)"), {"revision": revision})
    if connection.scalar(text("SELECT version_num FROM alembic_version")) == revision:
        return
    import alembic.command  # slow to import, and seldom needed
    import alembic.config

    config = alembic.config.Config(attributes={"connection": connection})
    config.set_main_option("script_location", script_location)
    try:
        alembic.command.upgrade(config, revision)
    except alembic.util.CommandError:
        file = connection.get_execution_options()["file"]
        raise Unusable(f"The database {file} needs a newer check. Upgrade it.") from None


def put(connection: Connection, table: sqlalchemy.Table, rows: Sequence[dict[str, Any]]) -> None:
    """Write rows, each in place of any with its primary key."""
    insert = importlib.import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table)
    others = {column.name: column for column in insert.excluded if not table.columns[column.name].primary_key}
    connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=others), rows)
