"""A schema in PostgreSQL that behaves as a SQLite file does. Only database.py uses this."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import psycopg
import sqlalchemy
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Engine, MetaData, func, select, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.ext.compiler import compiles

from checker.errors import Unusable

_ENTER = text("SELECT set_config('search_path', nspname, true) FROM pg_namespace WHERE nspname = :name")
_TAKE_TURN = text("SELECT set_config('lock_timeout', :wait, true), pg_advisory_xact_lock(hashtextextended(:name, 0))")
_COPIED_AT_ONCE = 200  # rows, which may be whole notebooks


@dataclass(frozen=True)
class Schema:
    url: str = field(repr=False)
    name: str

    def engine(self, takes_turns: bool, wait_seconds: int) -> Engine:
        def begin(connection: Connection) -> None:
            if takes_turns:
                connection.execute(_TAKE_TURN, {"name": self.name, "wait": f"{wait_seconds}s"})
            self._enter(connection)

        # One who has waited must see what was saved meanwhile. One who has not must see a single state.
        level = "READ COMMITTED" if takes_turns else "REPEATABLE READ"
        engine = _server(self.url).execution_options(isolation_level=level)
        sqlalchemy.event.listen(engine, "begin", begin)
        return engine

    def _enter(self, connection: Connection) -> None:
        """Until the transaction ends, the name of a table means the one in this schema."""
        if connection.scalar(_ENTER, {"name": self.name}) is None:
            raise Unusable(
                f"{_name_of(self.url)} has no schema {self.name}, which held this folder's data. "
                "Restore it from a backup, or give `check serve --database` the database that has it."
            )

    def require(self) -> None:
        with _server(self.url).begin() as connection:
            self._enter(connection)

    @contextlib.contextmanager
    def created(self) -> Iterator[Connection]:
        """A connection in the new schema, which lasts only if the caller commits."""
        with _server(self.url).connect() as connection:
            if connection.scalar(text("SHOW server_encoding")) != "UTF8":
                raise Unusable(f"{_name_of(self.url)} cannot hold all text. Use one with the encoding UTF8.")
            connection.execute(sqlalchemy.schema.CreateSchema(self.name))
            self._enter(connection)
            yield connection

    @staticmethod
    def copy(source: Connection, target: Connection) -> None:
        """Copy all tables of a SQLite file, with their keys, indexes and rows."""
        metadata = MetaData()
        metadata.reflect(source)
        for table in metadata.sorted_tables:
            for column in table.columns:
                column.type, column.server_default = column.type.as_generic(), None
            table.create(target)
            for rows in source.execute(select(table)).mappings().partitions(_COPIED_AT_ONCE):
                target.execute(table.insert(), list(map(dict, rows)))
            if (id := table.autoincrement_column) is not None:
                target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, id.name), func.max(id))))


@functools.cache
def _server(url: str) -> Engine:
    """All schemas share its connections, since a term has many gradebooks and PostgreSQL allows few connections."""
    settings = {"connect_timeout": 10, **_settings_in(url), "client_encoding": "UTF8"}

    def connect() -> psycopg.Connection:
        connection = psycopg.connect(**settings)
        connection.adapters.register_dumper(str, _TextDumper)
        connection.adapters.register_dumper(datetime, _TimeDumper)
        for kind in ("text", "varchar"):
            connection.adapters.register_loader(kind, _TextLoader)
        return connection

    def explain(context: ExceptionContext) -> None:
        error = context.original_exception
        is_our_fault = isinstance(error, psycopg.IntegrityError | psycopg.ProgrammingError)
        if context.is_pre_ping or not isinstance(error, psycopg.DatabaseError):
            return
        if not is_our_fault or context.connection is None or isinstance(error, psycopg.errors.InsufficientPrivilege):
            reason = str(error).partition("\n")[0].rstrip(".")
            raise Unusable(f"{_name_of(url)} cannot be used: {reason}.")

    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=connect, pool_pre_ping=True, max_overflow=-1)
    # The dialect's own type would cast each whole number in a query to 32 bits.
    engine.dialect.colspecs = {**engine.dialect.colspecs, sqlalchemy.Integer: sqlalchemy.Integer}
    sqlalchemy.event.listen(engine, "handle_error", explain)
    return engine


def _settings_in(url: str) -> dict[str, Any]:
    """No message quotes a URL that is wrong, since any part of it may be the password."""
    with contextlib.suppress(psycopg.ProgrammingError):
        settings = conninfo_to_dict(url)
        has_stray_at = any("@" in str(settings.get(part)) for part in ("host", "port", "dbname"))
        if url.startswith(("postgres://", "postgresql://")) and not has_stray_at:
            return settings
    raise Unusable(
        "The database's URL must look like postgresql://USER:PASSWORD@HOST/DATABASE. "
        "In the password, write %40 for @, %2F for / and %25 for %."
    )


def _name_of(url: str) -> str:
    settings = _settings_in(url)
    words = ["The PostgreSQL database", settings.get("dbname"), "on", settings.get("host", "this machine")]
    return " ".join(filter(None, words))


# Where PostgreSQL would differ from SQLite


class _TextDumper(Dumper):
    """PostgreSQL's text cannot hold NUL. So that is stored as U+FFFF and 0, and U+FFFF itself as U+FFFF and 1."""

    def dump(self, text: str) -> bytes:
        return text.replace("\uffff", "\uffff1").replace("\0", "\uffff0").encode()


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace("\uffff0", "\0").replace("\uffff1", "\uffff")


class _TimeDumper(Dumper):
    """A time is stored as its clock shows it, and is not moved to the database's time zone."""

    def dump(self, time: datetime) -> bytes:
        return time.replace(tzinfo=None).isoformat().encode()


@compiles(sqlalchemy.Integer, "postgresql")
def _integer(*_: object, type_expression: object = None, **__: object) -> str:
    """A column has 64 bits."""
    return "BIGINT" if isinstance(type_expression, sqlalchemy.Column) else "INTEGER"


@compiles(sqlalchemy.Text, "postgresql")
def _text(*_: object, type_expression: object = None, **__: object) -> str:
    """A column sorts by code point, whatever the database's language."""
    return 'TEXT COLLATE "C"' if isinstance(type_expression, sqlalchemy.Column) else "TEXT"
