"""What a mark is about, and so when it is flagged."""

import pytest
from helpers import make_course, notebook, rows, write
from in_process import Tab, grade_here, publish_here
from made_up_class import PLOT, make_rainfall, work

from checker.gradebook.marks import ANSWER_CHANGED

pytestmark = pytest.mark.usefixtures("shared_runs")


def flags(out):
    return [row["flag"] for row in rows(out / "marks.csv") if row["points"]]


@pytest.mark.slow
def test_the_same_cell_that_draws_another_figure_is_flagged(tmp_path):
    course, out = make_rainfall(tmp_path / "course"), tmp_path / "out"
    grade_here(course, write(tmp_path / "ann.ipynb", work(plot=PLOT)), out=out)
    Tab(out).open("ann", "the plot").mark(1)
    grade_here(course, write(tmp_path / "ann.ipynb", work("Other words.", plot=PLOT)), out=out)
    assert flags(out) == [""]
    grade_here(course, write(tmp_path / "ann.ipynb", work(total="numbers.reverse()", plot=PLOT)), out=out)
    assert flags(out) == [ANSWER_CHANGED]


def flags_after_grading(tmp_path, answer, code):
    """The first time, the teacher overrides the answer."""
    course = make_course(
        tmp_path / "course", f"exercises: [{{id: 1, notebook: lab.ipynb, answers: [{answer}]}}]", ["xs = [1]"]
    )
    grade_here(course, notebook(tmp_path / "ann.ipynb", code), out=tmp_path / "out")
    if not rows(tmp_path / "out" / "marks.csv"):
        write(tmp_path / "out" / "marks.csv", "student,exercise,points\nann,1,1\n")
        publish_here(tmp_path / "out")
    return flags(tmp_path / "out")


@pytest.mark.slow
def test_a_large_value_is_known_by_its_content(tmp_path):
    assert flags_after_grading(tmp_path, "xs", "xs = list(range(6000))") == [""]
    assert flags_after_grading(tmp_path, "xs", "xs = [n for n in range(6000)]") == [""]
    assert flags_after_grading(tmp_path, "xs", "xs = [*range(5999), 0]") == [ANSWER_CHANGED]


@pytest.mark.slow
def test_a_change_to_the_authors_test_flags_no_mark(tmp_path):
    assert flags_after_grading(tmp_path, "{name: it, test: 'assert len(xs) == 1'}", "xs = [2, 3]") == [""]
    assert flags_after_grading(tmp_path, "{name: it, test: 'assert xs[1:] == []'}", "xs = [2, 3]") == [""]


@pytest.mark.slow
def test_a_mark_on_code_that_failed_is_flagged_when_it_fails_otherwise(tmp_path):
    assert flags_after_grading(tmp_path, "xs", "xs = [1] + typo") == [""]
    assert flags_after_grading(tmp_path, "xs", "ys = 0") == [ANSWER_CHANGED]
