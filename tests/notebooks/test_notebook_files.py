"""A notebook is run however it was saved, and a file that is none is refused."""

import json

import pytest
from helpers import (
    LOAD,
    RIGHT,
    SHARE,
    TOTAL,
    document,
    said,
    write,
)
from notebook_cases import (
    between,
)

from checker.errors import Unusable
from checker.notebooks.reading import read_notebook

FILES = {
    "lab (1).ipynb.txt": b"\xef\xbb\xbf" + document(*RIGHT, kernelspec={"name": "conda-x"}, widgets={"a": {}}).encode(),
    "bare.json": json.dumps({"cells": [{"cell_type": "code", "source": [code]} for code in RIGHT]}),
    "old.ipynb": json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": code} for code in RIGHT]}]}),
    "cells.py": "# %% [markdown]\n# Title\n" + "".join(f"# %%\r\n{code}\r\n" for code in between("1 / 0")),
    "plain.py": "!pip install x\n" + "\n".join(between("if 1:\n\n    1 / 0\nelse:\n    pass")),
    "colab.py": f"{LOAD}\n\n# Commented out IPython magic to ensure Python compatibility.\n# %%time\n# {TOTAL}\n\n{SHARE}",
    "databricks.ipynb": document(
        f"%python\n{LOAD}", "%sql\nSELECT 1", f"%%python\n{TOTAL}", f"\n%py {SHARE}", language_info={"name": "sql"}
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_files_are_read_however_they_were_saved(checked, tmp_path, name):
    assert checked(path=write(tmp_path / "work" / name, FILES[name])).score == 2


DATABRICKS = """# Databricks notebook source
# MAGIC %md
# MAGIC # Rain
# MAGIC
# MAGIC Because.

# COMMAND ----------

# DBTITLE 1,Load
# MAGIC %python
# MAGIC for n in [1]:
# MAGIC     x = n

# COMMAND ----------

# %% is no marker here
display(x)
"""


def test_a_script_from_databricks_has_its_cells_again():
    cells = read_notebook("lab.py", DATABRICKS.replace("\n", "\r\n").encode()).cells
    assert [(cell.number, cell.is_code, cell.source) for cell in cells] == [
        (1, False, "# Rain\n\nBecause."),
        (2, True, "%python\nfor n in [1]:\n    x = n"),
        (3, True, "# %% is no marker here\ndisplay(x)"),
    ]


def test_a_cell_that_names_its_language_keeps_its_line_numbers_and_its_causes(checked):
    result = checked(f"%python\n\n{LOAD}\n1 / 0", "%%python\ntotal = sum(numbers)\nshare = numbers[0] * total")
    assert "cell 1, line 4 stopped with ZeroDivisionError" in said(result)
    assert "Look at the `*` in cell 2, line 3" in said(result)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "is empty"),
        ("\n<!DOCTYPE html><html>", "web page"),
        ('{\n<<<<<<< HEAD\n"a": 1\n=======\n>>>>>>> theirs\n}', "merge-conflict"),
        (document("x <- 1", kernelspec={"name": "ir", "language": "R"}), "notebook in R"),
        (document("x")[:40], "cut off"),
        ("[1]", "no list of cells"),
        ("[" * 10**5, "not a notebook"),
        ("%PDF-1.7", "PDF"),
        (document(*["1"] * 5001), "limit of 5,000 cells"),
    ],
    ids=lambda cause: cause if len(cause) < 30 else "",
)
def test_an_unreadable_file_gets_one_line(content, cause):
    with pytest.raises(Unusable, match=cause) as refusal:
        read_notebook("lab.ipynb", content.encode())
    assert "\n" not in str(refusal.value)
