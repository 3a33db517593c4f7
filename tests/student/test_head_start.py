"""Which libraries a student's kernel loads ahead of the notebook."""

import sys

import pytest
from helpers import RIGHT, cli, make_course, notebook, write

from checker.catalogue.course import open_course
from checker.student.head_start import libraries_to_load

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks kernels")


@pytest.mark.slow
def test_one_students_kernel_gets_only_the_libraries_that_both_sides_import(tmp_path, monkeypatch):
    write(tmp_path / "site" / "early.py", "import os\nloaded_by = os.getpid()")
    monkeypatch.syspath_prepend(tmp_path / "site")
    course = make_course(tmp_path / "course", reference=["import early, sympy", *RIGHT])
    only_if_early = "import os\nassert early.loaded_by != os.getpid()\n"
    mine = notebook(tmp_path / "mine.ipynb", "import early\nimport polars", only_if_early + "\n".join(RIGHT))
    assert libraries_to_load(open_course(course), [], mine) == ["early"]
    assert cli("all", "--notebook", mine, cwd=course, env={"PYTHONPATH": str(tmp_path / "site")}).returncode == 0
