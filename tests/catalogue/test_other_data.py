"""The other data that is made from a course's files."""

import gzip
import io
import json

import pandas as pd
import pytest

from checker.catalogue.other_data import CHANGES, other_data
from checker.notebooks.cells import Files

TABLE = pd.DataFrame(
    {
        "id": range(1, 25),
        "town": ["Orléans", "Leeds, West", "Orléans", "York", "Bath", "Orléans"] * 4,
        "mm": [(number * 7) % 23 + 0.5 for number in range(24)],
    }
)
NOTES = {"skiprows": 2, "skipfooter": 1, "engine": "python"}


def workbook(**options):
    TABLE.to_excel(stream := io.BytesIO(), index=False, **options)
    return stream.getvalue()


def parquet():
    pytest.importorskip("pyarrow")
    return TABLE.set_index("id").to_parquet()


def text(encoding="utf-8", **options):
    return TABLE.to_csv(index=False, **options).encode(encoding)


# By the file's name: how to write the table, and how to read it.
FORMATS = {
    "a.csv": (lambda: text("utf-8-sig", lineterminator="\r\n"), pd.read_csv),
    "a.tsv": (lambda: text("utf-16", sep="\t"), lambda file: pd.read_csv(file, sep="\t", encoding="utf-16")),
    "german.CSV": (lambda: text("cp1252", sep=";", decimal=","), lambda file: pd.read_csv(file, sep=";", decimal=",", encoding="cp1252")),
    "u.user": (lambda: text(sep="|"), lambda file: pd.read_csv(file, sep="|")),
    "a.txt": (lambda: text(sep=" "), lambda file: pd.read_csv(file, sep=" ")),
    "notes.csv": (lambda: b"Rain\nin 2026\n" + text() + b"Made up\n", lambda file: pd.read_csv(file, **NOTES)),
    "a.csv.gz": (lambda: gzip.compress(text()), lambda file: pd.read_csv(file, compression="gzip")),
    "records.json": (lambda: json.dumps({"rows": TABLE.to_dict("records")}).encode(), lambda file: pd.DataFrame(json.load(file)["rows"])),
    "columns.json": (lambda: json.dumps(TABLE.to_dict("list")).encode(), pd.read_json),
    "a.jsonl": (lambda: TABLE.to_json(orient="records", lines=True).encode(), lambda file: pd.read_json(file, lines=True)),
    "a.xlsx": (lambda: workbook(startrow=2), lambda file: pd.read_excel(file, skiprows=2)),
    "a.parquet": (parquet, lambda file: pd.read_parquet(file).reset_index()),
}  # fmt: skip


def changed(name, data):
    return [other_data(Files({name: data}), change).content[name] for change in CHANGES]


def figures(table):
    town, mm = table["town"], table["mm"]
    return len(table), mm.sum(), mm.max(), mm.min(), town.nunique(), town.mode()[0], table["id"][mm.idxmax()]


@pytest.mark.parametrize("name", FORMATS)
def test_each_figure_moves_and_the_file_reads_as_before(name):
    write, read = FORMATS[name]
    tables = [read(io.BytesIO(data)) for data in changed(name, write())]
    for table in tables:
        assert table.dtypes.equals(TABLE.dtypes) and all(table[c].isin(TABLE[c]).all() for c in TABLE)
    for before, *after in zip(figures(TABLE), *map(figures, tables), strict=True):
        assert set(after) != {before}


def test_one_change_keeps_every_key_and_another_keeps_them_unique():
    ids = [pd.read_csv(io.BytesIO(data))["id"].tolist() for data in changed("a.csv", text())]
    assert set(ids[1]) == set(ids[2]) == set(TABLE["id"]) and len(ids[0]) == len(set(ids[0]))


@pytest.mark.parametrize("data", [b'It was, she said, "late.\nAnd so\nto bed, at last\nThe end\n', b"3,1,4,1,5,9\n"])
def test_other_text_changes_by_its_lines_or_items_and_always_in_the_same_way(data):
    fewer, more, _ = results = changed("a.txt", data)
    assert len(fewer) < len(data) < len(more) and results == changed("a.txt", data)


@pytest.mark.parametrize("name", ["helpers.py", "broken.json", "broken.xlsx", "picture.png", "empty.csv"])
def test_what_is_no_table_stays(name):
    data = {"picture.png": b"\x89PNG\n\0\n1\n2\n", "empty.csv": b""}.get(name, b"a = 1\nb = 2\nc = 3\n")
    assert set(changed(name, data)) == {data}
