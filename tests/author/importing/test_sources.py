import pytest
from assignments import graded, imported, nbgrader_cell, otter_question, raw, solution, solution_notebook
from helpers import CONFINEMENT, LOAD, notebook, snapshot, write

from checker.author.importing.sources import read_sources
from checker.author.new import draft_course
from checker.author.release import write_release
from checker.catalogue.course import open_course
from checker.errors import Unusable


def test_a_handout_is_refused_as_a_source(tmp_path):
    handout = solution_notebook(tmp_path, nbgrader_cell("# YOUR CODE HERE", "q", solution=True, checksum="1"))
    with pytest.raises(Unusable, match="handout without solutions"):
        read_sources(handout, remarks=[])


def test_an_nbgrader_folder_keeps_its_modules_and_its_own_markers(tmp_path):
    settings = "c.ClearSolutions.begin_solution_delimeter = 'OURS'\nc.ClearSolutions.end_solution_delimeter = 'YOURS'"
    write(tmp_path / "old" / "nbgrader_config.py", settings)
    folder = tmp_path / "old" / "source" / "ps1"
    write(folder / "helper.py", "base = 40")
    code = "import helper\n# OURS\nx = helper.base + 2\n# YOURS"
    notebook(folder / "one.ipynb", solution(code, "q"), graded("assert x == 42", "t"))

    draft_course(tmp_path / "new", folder)
    assert write_release(open_course(tmp_path / "new"), tmp_path / "out", confined=not CONFINEMENT).problems == []

    files = snapshot(tmp_path / "out")
    assert "helper.py" in files
    assert b"import helper" in files["exercises/one.ipynb"]
    assert b"base + 2" not in files["exercises/one.ipynb"]


def test_one_file_of_a_folder_does_not_bring_the_others(tmp_path, warm):
    for name in ("data/key.csv", "data/expected.txt", "util/helpers.py", "util/solutions.py"):
        write(tmp_path / "old" / name, "32")
    hidden_test = "# HIDDEN\nassert total == int(open('data/expected.txt').read())"
    course = imported(
        tmp_path,
        warm,
        raw("# ASSIGNMENT CONFIG\nfiles: [data/numbers.txt]\nautograder_files: [data/expected.txt]"),
        f"import util.helpers\n{LOAD}",
        *otter_question("q", ["total = sum(numbers) # SOLUTION"], [hidden_test]),
    )
    assert set(course.course.as_students_get_it().supplied.content) == {"data/numbers.txt", "util/helpers.py"}
    assert course.said.endswith("1 of 1 question carried over.")
    assert course.scores("total = 32") == {"q": 1}
