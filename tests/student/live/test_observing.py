"""What a live check reads: variables, calls, answers that have a place, and the output of cells."""

import json
import threading

import pytest
from helpers import ROOT, cli, make_course, notebook, wait_for

REUSED = """
exercises:
  - {id: 1, notebook: lab.ipynb, solution: "xs = [1, 2]", answers: [{name: xs, at: cell}]}
  - {id: 2, notebook: lab.ipynb, solution: "xs = [3]\\nsize = 1", answers: [size]}
"""
SHOWN = "exercises: [{id: 1, notebook: lab.ipynb, solution: 2 + 3, answers: [{name: the sum, cell: shown}]}, {id: 2, notebook: lab.ipynb, solution: n = 1, answers: [n]}]"


def test_checking_twice_is_like_checking_once(jupyter, tmp_path):
    exercises = "".join(f"- {{id: {n}, notebook: lab.ipynb, answers: [stack.pop() + {n}]}}\n" for n in (1, 2))
    book = jupyter.open(make_course(tmp_path, f"exercises:\n{exercises}", ["stack = [10, 20, 30]"]) / "exercises")
    book.run("stack", "stack = [10, 20, 30]")
    assert [book.check(id).partition(":")[0] for id in (2, 1, 1, 2)] == ["Check passed"] * 4
    assert book.run("show", "stack") == "[10, 20, 30]"


def test_one_interrupt_ends_a_check(jupyter, lab):
    endless = "def half(n):\n    open('started', 'w').close()\n    for _ in range(600):\n        time.sleep(0.1)"
    jupyter.open(lab).run("half", f"import time\n{endless}")

    def interrupt():
        wait_for((lab / "started").exists)
        jupyter.manager.interrupt_kernel()

    threading.Thread(target=interrupt).start()
    assert jupyter.check(3) == "You stopped the check while half was running. Does it ever end?"


@pytest.mark.parametrize("sends_ids", [True, False])
def test_an_answer_with_a_place_keeps_its_value_until_its_own_cell_runs_again(jupyter, tmp_path, sends_ids):
    book = jupyter.open(make_course(tmp_path, REUSED, None) / "exercises", sends_ids=sends_ids)
    book.run("first", "xs = [1, 2]")
    assert book.check(1) == "Check passed: xs is right."
    book.run("second", "xs = [3]\nsize = 1")
    assert book.check(1) == "Check passed: xs is right."
    book.run("first", "xs = [2, 1]")
    assert book.check(1).startswith("Not yet")


def test_a_displayed_answer_comes_from_the_cell_before_its_check(jupyter, tmp_path):
    book = jupyter.open(make_course(tmp_path, SHOWN, None) / "exercises")
    book.setup()
    assert "run the cell for the sum" in book.check(1)
    book.run("sum", "3 + 2")
    assert [book.run("check", "check(1)") for _ in range(2)] == ["Check passed: the sum is right."] * 2


def test_a_displayed_answer_follows_its_cell_through_an_edit(jupyter, tmp_path):
    book = jupyter.open(make_course(tmp_path, SHOWN, None) / "exercises")
    book.setup()
    book.run("sum", "3 + 4")
    assert book.check(1).startswith("Not yet: the sum is 7")
    book.run("sum", "3 + 2")
    assert "Check passed: the sum is right." in book.check()


@pytest.mark.slow
def test_the_names_of_exercise_2_may_be_used_again_in_exercise_4(jupyter, tmp_path):
    course = tmp_path / "course"
    cli("init", course)
    name = "classification_metrics.ipynb"
    cells = json.loads((ROOT / "exercises" / name).read_bytes())["cells"]
    counts = "caught, false_alarms, missed, correctly_left = confusion_matrix({}).ravel()[[3, 1, 2, 0]]"
    shares = "precision_3 = round(caught / (caught + false_alarms), 3)\nrecall_3 = round(caught / (caught + missed), 3)"
    work = {"exercise-2": counts.format("ten.escalated, ten.points >= 3"), "exercise-4": f"{counts.format('y, points >= 3')}\n{shares}"}  # fmt: skip
    for cell in cells:
        cell["source"] = next(
            (work[tag] for tag in cell["metadata"].get("tags", ()) if tag in work), "".join(cell["source"])
        )
    notebook(course / "exercises" / name, *cells)
    assert cli("exercise", 2, 4, cwd=course).returncode == 0
    book = jupyter.open(course / "exercises", name)
    shown = {cell["source"].rpartition("\n")[2]: book.run(cell["id"], cell["source"]) for cell in cells if cell["cell_type"] == "code"}  # fmt: skip
    assert shown["check(2)"].startswith("Check passed") and shown["check(4)"].startswith("Check passed")
    assert book.check(2) == shown["check(2)"] and shown["check(2)"] in book.check()
