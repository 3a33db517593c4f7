"""The file in which the marking page saves each change at once. SQLite keeps it whole if the server is killed."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from checker.errors import Unusable
from checker.values.record import Record

FORMAT = 1
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS entries (kind TEXT, key TEXT, content TEXT, PRIMARY KEY (kind, key));
    CREATE TABLE IF NOT EXISTS changes (id INTEGER PRIMARY KEY, tab TEXT, place TEXT, entries TEXT);
    CREATE TABLE IF NOT EXISTS version AS SELECT 0 AS number;
    PRAGMA user_version = {FORMAT};
"""
_WAIT_SECONDS = 30  # for another process to finish its change

Key = tuple[str, ...]
_Entry = TypeVar("_Entry", bound=Record)


class Conflict(Exception):
    """Someone else has changed it meanwhile."""


class Store:
    """An entry is a record from entries.py, under the name of its class and a key."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._changed: list[tuple[str, str, str | None, str | None]] = []  # kind, key, before and after

    def get(self, kind: type[_Entry], key: Key) -> _Entry | None:
        content = self._content(kind.__name__, json.dumps(key))
        return kind.model_validate_json(content) if content else None

    @property
    def version(self) -> int:
        """It goes up with each change."""
        return int(self._connection.execute("SELECT number FROM version").fetchone()[0])

    def all(self, kind: type[_Entry]) -> dict[Key, _Entry]:
        rows = self._connection.execute("SELECT key, content FROM entries WHERE kind = ?", (kind.__name__,))
        return {tuple(json.loads(key)): kind.model_validate_json(content) for key, content in rows}

    def put(self, kind: type[_Entry], entries: Mapping[Key, _Entry | None], can_be_undone: bool = True) -> None:
        for key, entry in entries.items():
            where = (kind.__name__, json.dumps(key))
            before, after = self._content(*where), entry.model_dump_json() if entry else None
            if before != after:
                self._changed += [(*where, before, after)] if can_be_undone else []
                self._write(*where, after)

    def remember_for_undo(self, tab: str, place: str) -> None:
        """What has been put so far is one step of this tab's. `place` is where the teacher was."""
        if self._changed:
            row = (tab, place, json.dumps(self._changed))
            self._connection.execute("INSERT INTO changes (tab, place, entries) VALUES (?, ?, ?)", row)

    def undo(self, tab: str) -> str | None:
        """Takes back the tab's last step, and returns its place. A step that has been overwritten is forgotten."""
        query = "SELECT id, place, entries FROM changes WHERE tab = ? ORDER BY id DESC LIMIT 1"
        step = self._connection.execute(query, (tab,)).fetchone()
        if step is None:
            return None
        self._connection.execute("DELETE FROM changes WHERE id = ?", (step[0],))
        changed: Sequence[tuple[str, str, str | None, str | None]] = json.loads(step[2])
        if any(self._content(kind, key) != after for kind, key, _, after in changed):
            self._connection.commit()
            raise Conflict
        for kind, key, before, _ in changed:
            self._write(kind, key, before)
        return str(step[1])

    def _content(self, kind: str, key: str) -> str | None:
        row = self._connection.execute("SELECT content FROM entries WHERE kind = ? AND key = ?", (kind, key)).fetchone()
        return str(row[0]) if row else None

    def _write(self, kind: str, key: str, content: str | None) -> None:
        self._connection.execute("UPDATE version SET number = number + 1")
        self._connection.execute("DELETE FROM entries WHERE kind = ? AND key = ?", (kind, key))
        if content:
            self._connection.execute("INSERT INTO entries VALUES (?, ?, ?)", (kind, key, content))


def store_path(out: Path) -> Path:
    return out / ".check" / "marking.sqlite3"


@contextlib.contextmanager
def opened(out: Path) -> Iterator[Store]:
    """One transaction: all of it is saved or none, and nobody else writes meanwhile."""
    try:
        with contextlib.closing(sqlite3.connect(store_path(out), _WAIT_SECONDS)) as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise Unusable(f"The marks in {out} need a newer check. Upgrade it.")
            if version < FORMAT:
                connection.executescript(_TABLES)
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                yield Store(connection)
    except sqlite3.Error as error:
        raise Unusable(f"The marks in {store_path(out)} cannot be used: {error}.") from None
