"""What the tables need of Python and of SQLAlchemy."""

import os
import subprocess
import sys

import pytest

COLLECTING_ROWS = """
import gc, pathlib, random, sys
import sqlalchemy
from checker.gradebook.book import Gradebook
from checker.gradebook.tables import Content

book, dice = Gradebook(pathlib.Path(sys.argv[1])), random.Random(1)
with book.transaction():
    book.session.execute(sqlalchemy.insert(Content), [{"fingerprint": str(number), "text": ""} for number in range(300)])
    held = book.rows(Content)
    for number in range(40):  # as after long use, states have no room for another attribute without a dict
        setattr(sqlalchemy.orm.state.InstanceState.__new__(sqlalchemy.orm.state.InstanceState), f"other_{number}", 1)
for _ in range(150):
    gc.set_threshold(dice.randint(5, 2900), 1, 1)
    with book.transaction():
        rows = list(book.rows(Content))
        rows.append(rows)
        del rows
"""


@pytest.mark.slow
def test_rows_that_are_collected_as_a_transaction_ends_do_not_crash_python(tmp_path):
    command = [sys.executable, "-c", COLLECTING_ROWS, tmp_path]
    assert subprocess.run(command, env=os.environ | {"PYTHONMALLOC": "debug"}, timeout=120).returncode == 0
