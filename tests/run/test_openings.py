"""Which cells and libraries make up a notebook's opening."""

import json
import sys
from dataclasses import replace

import pytest
from helpers import cli, grade, grades, job_of, make_course, notebook, result_of, write

from checker.catalogue.course import open_course
from checker.grade.openings import Openings, given_openings
from checker.notebooks.cells import Files
from checker.notebooks.needs import reached_without_import
from checker.student.head_start import libraries_to_load
from checker.teacher.kernels import class_imports
from checker.teacher.roster import find_students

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


def test_a_release_knows_its_openings(tmp_path):
    course = make_course(tmp_path / "course", reference=CELLS)
    assert cli("release", tmp_path / "release", cwd=course).returncode == 0
    assert given_openings(open_course(tmp_path / "release")) == given_openings(open_course(course))


def test_no_few_students_choose_what_is_loaded(tmp_path):
    course = open_course(make_course(tmp_path / "course"))
    common = "import this, not_installed, pandas, scipy._lib\nfrom scipy import stats, nothing"
    for number in range(16):
        cells = (
            [common] * (number < 4) + ["import sympy"] * (number < 3) + ["import polars"] * (50 if number == 0 else 0)
        )
        notebook(tmp_path / "class" / f"{number}.ipynb", *CELLS, *cells)
    students = find_students(course.outline, [tmp_path / "class"], tmp_path / "out").students
    assert class_imports(course, students, ["pandas"]) == {"scipy", "scipy.stats"}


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


def test_one_students_kernel_gets_only_the_libraries_that_both_sides_import(tmp_path, monkeypatch):
    write(tmp_path / "site" / "early.py", "import os\nloaded_by = os.getpid()")
    monkeypatch.syspath_prepend(tmp_path / "site")
    course = make_course(tmp_path / "course", reference=["import early, sympy", *CELLS])
    only_if_early = "import os\nassert early.loaded_by != os.getpid()\n"
    mine = notebook(tmp_path / "mine.ipynb", "import early\nimport polars", only_if_early + "\n".join(CELLS))
    assert libraries_to_load(open_course(course), [], mine) == ["early"]
    assert cli("all", "--notebook", mine, cwd=course, env={"PYTHONPATH": str(tmp_path / "site")}).returncode == 0


@pytest.mark.parametrize(
    ("cells", "is_reached"),
    [
        (["import scipy as sp", "sp.stats.norm"], True),
        (["import scipy", "scipy.stats.norm", "import scipy.stats"], True),
        (["import scipy", "from scipy.stats import norm", "scipy.stats.t"], False),
        (["import scipy", "from scipy import stats", "scipy.stats.t"], False),
        (["import scipy", "table.scipy.stats, other.stats"], False),
    ],
)
def test_a_forgotten_import_is_read_from_the_code(cells, is_reached):
    assert ("scipy.stats" in reached_without_import(cells)) == is_reached
