"""A notebook finds the course's files wherever it looks, and writes only in its own folder."""

from functools import partial

import pytest
from helpers import LOAD, SHARE, answers, check, make_course, named, needs_sandbox, notebook, said, write
from notebook_cases import FINDING_THE_DATA, NOT_FINDING_IT, ONLY_AT_HOME, filled_in

from checker.catalogue.course import open_course
from checker.run.runner import run
from checker.student.checking import check_work

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("cells", "note"), **named(FINDING_THE_DATA))
def test_the_courses_file_is_found(checked, machine, cells, note):
    result = checked(*cells)
    assert result.score == 2, said(result)
    assert filled_in(note, machine) in " ".join(result.notes) if note else result.notes == ()


@pytest.mark.parametrize(("cells", "status", "words"), **named(NOT_FINDING_IT))
def test_what_is_not_found_is_named(checked, cells, status, words):
    result = checked(*cells)
    assert answers(result)["total"].status == status
    assert words in said(result)


def test_a_cold_kernel_writes_nothing_outside_its_folder(checked, cold):
    cells, _ = FINDING_THE_DATA["a scratch file by an absolute path"]
    assert checked(*cells, launcher=cold).score == 2


@needs_sandbox
@pytest.mark.parametrize(("cells", "warning", "in_grading"), **named(ONLY_AT_HOME))
def test_what_works_only_at_home_is_warned_of(checked, machine, cold, cells, warning, in_grading):
    at_home, confined = checked(*cells, launcher=cold), checked(*cells)
    assert at_home.score == 2 and warning in said(at_home)
    assert confined.score == 0 and filled_in(in_grading, machine) in said(confined)


def test_a_copy_beside_the_notebook_gives_way_and_another_file_is_to_be_handed_in(checked, tmp_path):
    write(tmp_path / "work" / "numbers.txt", "1\n")
    write(tmp_path / "work" / "extra.txt", "0\n")
    result = checked(LOAD.replace("data/", ""), "total = sum(numbers) + int(open('extra.txt').read())", SHARE)
    assert result.score == 2 and len(result.notes) == 2
    assert "reads 'extra.txt', which is not one of the course's files. Hand it in" in result.notes[1]


def test_a_module_beside_the_notebook_comes_before_a_library_that_was_loaded_early(checked, tmp_path):
    write(tmp_path / "work" / "numpy.py", "add = sum")
    assert checked(LOAD, "import numpy\ntotal = numpy.add(numbers)", SHARE).score == 2


def test_a_path_in_the_authors_own_call_is_taken_exactly(tmp_path, warm):
    text = """
        exercises:
          - id: 1
            notebook: a.ipynb
            answers:
              - {name: "load('gone/numbers.txt')", raises: FileNotFoundError}
              - {name: "load(gone)", raises: FileNotFoundError}
              - {name: "open('gone/a.txt', 'w')", raises: FileNotFoundError}
              - {name: "load_mine('numbers.txt')", expect: "10"}
    """
    cells = [
        "gone = 'old/numbers.txt'\nload = lambda path: open(path).read(2)",
        "load_mine = lambda name: load('C:/' + name)",
    ]
    result = check(make_course(tmp_path / "course", text, None), notebook(tmp_path / "a.ipynb", *cells), warm)
    assert result.score == 1, said(result)


def test_a_hidden_call_shows_no_file_name(tmp_path, warm):
    text = "exercises: [{id: 1, notebook: a.ipynb, answers: [{name: \"f('secret')\", expect: 3, hidden: true}]}]"
    course = open_course(make_course(tmp_path / "course", text, None))
    path = notebook(tmp_path / "a.ipynb", "def f(folder):\n    return len(open(folder + '/numbers.txt').readlines())")
    result = check_work(course, course.exercises(hidden=True), path, partial(run, launcher=warm))
    assert (result.score, result.notes) == (1, ())


def test_the_students_module_is_theirs_and_the_data_is_the_courses(checked, tmp_path):
    write(tmp_path / "work" / "mine_too.py", "from deeper.tools import add")
    write(tmp_path / "work" / "deeper" / "tools.py", "add = sum")
    write(tmp_path / "work" / "data" / "numbers.txt", "1\n")
    assert checked(LOAD, "from mine_too import add\ntotal = add(numbers)", SHARE).score == 2
