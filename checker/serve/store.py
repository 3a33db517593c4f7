"""The server's own database."""

import contextlib
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from sqlalchemy import ColumnExpressionArgument, select
from sqlalchemy.orm import Session

import checker.serve.lti.tables  # noqa: F401  # it adds its tables to those of `Table`
from checker.gradebook.database import engine_for, upgrade
from checker.serve.tables import REVISION, Secret, Table

DATABASE = Path(".check", "server.sqlite3")
_Row = TypeVar("_Row", bound=Table)


class Store:
    """Any thread may use it. Rows that it gives stay readable, and change only inside `change`."""

    def __init__(self, out: Path) -> None:
        self._writer = engine_for(out / DATABASE)
        self._reader = engine_for(out / DATABASE, takes_turns=False)
        self._turn = threading.Lock()  # SQLite would have those who wait sleep for longer and longer
        with self.change() as session:
            upgrade(session.connection(), Table.metadata, REVISION, "checker.serve:migrations")

    @contextlib.contextmanager
    def change(self) -> Iterator[Session]:
        """One transaction, in which what has been read stays true."""
        with self._turn, Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def rows(self, table: type[_Row], *conditions: ColumnExpressionArgument[bool]) -> Sequence[_Row]:
        with Session(self._reader) as session:
            return session.scalars(select(table).where(*conditions)).all()

    def row(self, table: type[_Row], key: object) -> _Row | None:
        with Session(self._reader) as session:
            return session.get(table, key)

    def secret(self, name: str, make: Callable[[], str] = secrets.token_urlsafe) -> str:
        """The secret of this name, which is made the first time."""
        with self.change() as session:
            return (session.get(Secret, name) or session.merge(Secret(name=name, value=make()))).value
