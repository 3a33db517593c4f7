"""What the kernels of a class have ready."""

from helpers import RIGHT, make_course, notebook

from checker.catalogue.course import open_course
from checker.teacher.kernels import class_imports
from checker.teacher.roster import find_students


def test_no_few_students_choose_what_is_loaded(tmp_path):
    course = open_course(make_course(tmp_path / "course"))
    common = "import this, not_installed, pandas, scipy._lib\nfrom scipy import stats, nothing"
    for number in range(16):
        cells = (
            [common] * (number < 4) + ["import sympy"] * (number < 3) + ["import polars"] * (50 if number == 0 else 0)
        )
        notebook(tmp_path / "class" / f"{number}.ipynb", *RIGHT, *cells)
    students = find_students(course.expected_notebooks, [tmp_path / "class"], tmp_path / "out").students
    assert class_imports(course, students, ["pandas"]) == {"scipy", "scipy.stats"}
