"""`check(4)`, `check.why(4)`, `check.hint(4)` and `check.setup()`."""

import subprocess
import sys

import pytest
from helpers import LOAD, RIGHT, ROOT, notebook

from checker.student.progress import Progress

IMPORT = "from checker import check"
SETUP = f"{IMPORT}\ncheck.setup()"


def test_a_check_shows_a_line_for_each_answer_and_saves_the_progress(jupyter, course):
    book = jupyter.open(course / "exercises")
    assert book.run_all(SETUP, "\n".join(RIGHT), "check(1)")[-1] == "Check passed: (total, share) is right."
    assert Progress.load(course).statuses == {"1": "passed"}
    assert "total was right after cell 2, but cell 4 changed it" in book.run_all("total = '<b>'", "check(1)")[-1]
    assert book.data["text/html"].count("<div") == 2
    assert Progress.load(course).statuses == {"1": "wrong"}


def test_a_check_leaves_no_name_and_no_process(book):
    book.run("names", "import psutil\ntotal = 25\nnames = set(globals()) | {'names'}")
    book.check(1)
    assert (
        book.run("left", "[n for n in set(globals()) - names if n[0] != '_'], psutil.Process().children()")
        == "([], [])"
    )


def test_the_course_is_found_after_a_change_of_directory(book):
    book.run("total", "import os\nos.chdir('/')\ntotal = sum(numbers)")
    assert book.check(1) == "Check passed: total is right."


def test_an_exercise_that_does_not_exist_gets_a_message_and_no_exception(book):
    assert "no exercise 9" in book.check(9)


def test_an_answer_that_is_computed_from_a_wrong_one_points_there(book):
    book.run("total", "total = sum(numbers[:2])")
    book.run("mean", "mean = total / 3")
    assert "mean is computed from total, which is not right yet. Mend exercise 1 first." in book.check(2)


def test_after_a_restart_exercises_keep_their_state_until_their_cells_run(jupyter, lab):
    notebook(lab / "lab.ipynb", LOAD)
    Progress(statuses={"1": "passed", "4": "passed"}).save(lab.parent)
    jupyter.open(lab).run("half", "half = lambda n: n / 2 if n < 4 else 0")
    everything = jupyter.check()
    assert "Exercise 4" not in everything and everything.endswith("0.5 of 3 points.")
    assert Progress.load(lab.parent).statuses == {"1": "passed", "3": "wrong", "4": "passed"}


def test_a_search_without_a_result_says_so(jupyter, lab):
    jupyter.open(lab).run_all(LOAD, "total = len(str(numbers)) * 1009")
    assert "Note: the search found no small slip" in jupyter.why(1)


def test_running_all_cells_again_uses_up_no_hint(book):
    for _ in range(2):
        book.run("import", IMPORT)
        assert "Hint 2" not in book.run("hint", "check.hint(1)")
    assert book.data["text/markdown"].startswith("Hint 1 of 3: Use `sum` on &lt;all> of them.")


def test_running_a_hints_cell_twice_in_a_row_gives_the_next(book):
    assert book.run("hint", "check.hint(1)") == "Hint 1 of 3: Use `sum` on <all> of them."
    assert book.run("hint", "check.hint(1)").endswith("Hint 2 of 3: Two.")


def test_check_alone_and_a_hint_without_an_exercise_say_how_to_call_them(book):
    assert "check.why(4)" in book.run("help", "check")
    assert "check.hint(4)" in book.run("help", "check.hint()")
    assert "which one exercise" in book.run("help", "check.hint(1, 2)")


def test_far_from_any_course_the_shipped_one_serves(jupyter, tmp_path):
    assert "uses the one that comes with it" in jupyter.open(tmp_path).setup()
    assert len((tmp_path / "data" / "valid.csv").read_text().splitlines()) == 1 + 1179


@pytest.mark.slow
def test_the_shipped_course_checks_and_hints_and_keeps_no_progress(jupyter, tmp_path):
    before, book = Progress.load(ROOT), jupyter.open(tmp_path)
    book.setup()
    assert "percentage" in book.run_all("precision_3 = 45.7", "check(4)")[-1]
    assert "Hint 2 of 3" in book.run_all("check.hint(4)", "check.hint(4)")[-1]
    assert Progress.load(ROOT) == before


@pytest.mark.slow
def test_outside_jupyter_it_prints_and_with_a_key_it_starts_nothing(course):
    script = "from checker import check\ntotal, share = 32, 31.25\ncheck(1)"
    guard = "import subprocess\nsubprocess.Popen.__init__ = None\n"
    for code in (script, guard + script):
        done = subprocess.run([sys.executable, "-c", code], cwd=course, capture_output=True, text=True)
        assert done.stdout.endswith("share is 31.25. That is a percentage; give a share between 0 and 1.\n"), (
            done.stderr
        )
