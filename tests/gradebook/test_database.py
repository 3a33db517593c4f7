"""A database in PostgreSQL: moving it there, finding it again, taking turns, and what it stores."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import JSON, Column, DateTime, Integer, MetaData, Table, Text, select

from checker.errors import Unusable
from checker.gradebook.database import engine_for, exists, keep_in, upgrade

pytestmark = pytest.mark.slow
pytest_plugins = ["postgres"]

THINGS = Table(
    "thing",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("text", Text),
    Column("number", Integer),
    Column("time", DateTime),
    Column("list", JSON),
)


@pytest.fixture
def file(tmp_path):
    return tmp_path / ".check" / "things.sqlite3"


def add(engine, **values):
    with engine.begin() as connection:
        upgrade(connection, THINGS.metadata, "1", "")
        connection.execute(THINGS.insert(), values)


def held(engine, order="id"):
    with engine.begin() as connection:
        return connection.execute(select(THINGS).order_by(order)).all()


def texts(engine):
    return [row.text for row in held(engine)]


def test_it_stores_and_sorts_what_sqlite_does(file, postgres):
    keep_in(file, postgres)
    engines = engine_for(file), engine_for(file.with_name("other.sqlite3"))
    for engine in engines:
        for text in ("a\0b", "B", "\uffff0\uffff1\uffff\0", "_é😀", "", "%s \\x00"):
            add(engine, text=text, number=2**62, time=datetime(2026, 3, 1, 23, 59, tzinfo=UTC), list=[text, "\ud800"])
    assert [engine.name for engine in engines] == ["postgresql", "sqlite"]
    assert held(engines[0], "text") == held(engines[1], "text")


def test_what_the_file_holds_moves_with_it(file, postgres):
    before = engine_for(file)
    add(before, text="one\0", number=2**40, time=datetime(2026, 3, 1), list=[1.5])
    rows = held(before)
    keep_in(file, postgres.replace("postgresql:", "postgres:"))
    assert exists(file) and not file.exists() and held(engine_for(file)) == rows
    with pytest.raises(Unusable, match="has moved to PostgreSQL"):
        add(before, text="lost")
    add(engine_for(file), text="two")
    assert texts(engine_for(file)) == ["one\0", "two"]


def test_a_file_that_cannot_be_copied_stays_in_use(file, postgres):
    with engine_for(file).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE thing (id INTEGER PRIMARY KEY, other INTEGER REFERENCES thing (id))")
        connection.exec_driver_sql("INSERT INTO thing VALUES (1, 2)")
    with pytest.raises(Unusable, match="could not be copied"):
        keep_in(file, postgres)
    assert list(file.parent.iterdir()) == [file]


def test_two_terms_share_a_database_and_only_the_owner_reads_the_password(tmp_path, postgres):
    files = [tmp_path / term / "things.sqlite3" for term in ("spring", "autumn")]
    for file in files:
        keep_in(file, postgres)
        add(engine_for(file), text=file.parent.name)
        [pointer] = file.parent.iterdir()
        assert stat.S_IMODE(pointer.stat().st_mode) == 0o600
    assert [texts(engine_for(file)) for file in files] == [["spring"], ["autumn"]]


def test_a_writer_waits_for_its_turn_and_a_reader_does_not(file, postgres):
    keep_in(file, postgres)
    add(engine_for(file), text="one")
    with ThreadPoolExecutor() as threads:
        with engine_for(file).begin() as connection:
            connection.execute(THINGS.insert(), {"text": "two"})
            waiting = threads.submit(texts, engine_for(file))
            assert threads.submit(texts, engine_for(file, takes_turns=False)).result(20) == ["one"]
            with pytest.raises(TimeoutError):
                waiting.result(0.2)
        assert waiting.result(20) == ["one", "two"]


def test_it_goes_on_after_a_restart_of_postgresql(file, postgres_server):
    keep_in(file, postgres_server.url)
    engine = engine_for(file)
    add(engine, text="one")
    postgres_server.stop()
    postgres_server.start()
    add(engine, text="two")
    try:
        with pytest.raises(Unusable, match="cannot be used"), engine.begin() as connection:
            connection.execute(THINGS.insert(), {"text": "unfinished"})
            postgres_server.stop()
        with pytest.raises(Unusable, match=r"database postgres on 127\.0\.0\.1 cannot be used: .*refused"):
            texts(engine)
    finally:
        postgres_server.start()
    assert texts(engine) == ["one", "two"]


def test_a_new_url_is_taken_only_if_the_data_is_there(file, postgres):
    keep_in(file, postgres)
    add(engine_for(file), text="one")
    pointer = file.with_suffix(".postgresql.json")
    with pytest.raises(Unusable, match="has no schema"):
        keep_in(file, postgres.removesuffix("postgres") + "template1")
    assert json.loads(pointer.read_text())["url"] == postgres
    keep_in(file, f"{postgres}?sslmode=disable")
    assert "sslmode" in pointer.read_text() and texts(engine_for(file)) == ["one"]


def test_what_is_lost_does_not_become_an_empty_database(file, postgres):
    keep_in(file, postgres)
    pointer = file.with_suffix(".postgresql.json")
    with engine_for(file).begin() as connection:
        connection.exec_driver_sql(f"DROP SCHEMA {json.loads(pointer.read_text())['schema_name']}")
    for attempt in (lambda: add(engine_for(file)), lambda: keep_in(file, postgres)):
        with pytest.raises(Unusable, match="Restore it from a backup"):
            attempt()
    pointer.write_text("")
    with pytest.raises(Unusable, match="is damaged"):
        engine_for(file)


@pytest.mark.parametrize(
    ("right", "wrong", "problem"),
    [
        ("s3cret-word", "s3cret", "password authentication failed"),
        ("s3cret-word", "s3cret%zz", "must look like"),
        ("s3cret-word", "a@s3cret", "must look like"),
        ("s3cret-word", "s3cret/a", "must look like"),
        ("postgresql:", "mysql:", "must look like"),
        ("/postgres", "/absent", '"absent" does not exist'),
        ("/postgres", "/postgres?connect_timeout=soon", "connect_timeout"),
    ],
)
def test_a_wrong_url_is_refused_without_its_password(file, postgres, right, wrong, problem):
    with pytest.raises(Unusable, match=problem) as refusal:
        keep_in(file, postgres.replace(right, wrong))
    assert "s3cret" not in str(refusal.value) and not exists(file)
