"""Which cells and libraries make up a notebook's opening."""

import json
import sys
from dataclasses import replace

import pytest
from helpers import grade, grades, job_of, make_course, notebook, result_of, write

from checker.catalogue.course import open_course
from checker.grade.starters import Openings, given_openings
from checker.notebooks.cells import Files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks kernels")

GIVEN = "numbers = [int(line) for line in open('data/numbers.txt')]"
CELLS = [GIVEN, "count = len(numbers)", "total = sum(numbers)", "share = numbers[0] / total"]


def test_only_the_starters_own_text_is_an_opening(tmp_path):
    course = open_course(make_course(tmp_path / "course", reference=CELLS))
    setup, *given = given_openings(course)["lab.ipynb"]
    assert given == CELLS[:2]
    openings = Openings.in_course(course, frozenset({"scipy.stats", "sympy"}))

    def opening_of(*cells, **changes):
        opening = openings.of(replace(job_of(*cells, asking=["total"]), **changes), ["lab.ipynb"])
        return len(opening.cells), opening.imports

    assert opening_of(setup, GIVEN + "\n", *CELLS[1:]) == (3, ())
    assert opening_of(setup, GIVEN + "\nimport evil", *CELLS[1:]) == (1, ())
    assert opening_of(GIVEN, setup) == (0, ())
    assert opening_of(setup, *CELLS, student_files=Files({"a.py": b""})) == (0, ())
    assert opening_of(setup, *CELLS, "from scipy import stats\nimport polars") == (3, ("scipy.stats",))
    assert opening_of(setup, *CELLS, "import scipy") == (3, ())
    assert opening_of(setup, *CELLS, "import scipy as sp\nsp.stats.norm", "import scipy.stats") == (3, ())
    assert opening_of(setup, *CELLS, "import weakref") == (0, ())


@pytest.mark.slow
def test_a_class_gets_the_verdicts_and_causes_of_cold_kernels(tmp_path):
    given = [GIVEN, "scale = 1\ndef scaled(xs):\n    return [scale * x * 1.37 for x in xs]"]
    course = make_course(tmp_path / "course", reference=[*given, "total = sum(scaled(numbers))", CELLS[-1]])
    write(course / "reference" / "second" / "numbers.txt", "4\n5\n")
    write(course / "exercises.yaml", "second_data: reference/second\n" + (course / "exercises.yaml").read_text())
    opening = given_openings(open_course(course))["lab.ipynb"]
    answers = {
        "right": ["total = sum(scaled(numbers))", CELLS[-1]],
        "typed": ["total = 43.84", CELLS[-1]],
        "slip": ["total = max(scaled(numbers))", CELLS[-1]],
        "global": ["scale = 2\ntotal = sum(scaled(numbers)) * 2", CELLS[-1]],
        "meddler": ["numbers.pop()\ntotal = sum(scaled(numbers))", CELLS[-1]],
    }
    for name, cells in answers.items():
        notebook(tmp_path / "class" / f"{name}.ipynb", *opening, *cells)
    for launcher in ("warm", "cold"):
        grade(course, tmp_path / "class", out=tmp_path / launcher, env={"CHECK_LAUNCHER": launcher})
    assert grades(tmp_path / "warm")["right"] == ("graded", "2")
    assert "the `*` in cell 4, line 2" in json.dumps(result_of(tmp_path / "warm", "global"))
    for name in answers:
        assert result_of(tmp_path / "warm", name)["exercises"] == result_of(tmp_path / "cold", name)["exercises"], name
