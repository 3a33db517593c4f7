"""A live notebook whose cells are edited, run again and deleted, in a stock kernel that is told their ids."""

import contextlib
import json
import os
import threading
import time

import pytest
from helpers import LOAD, ROOT, cli, make_course, notebook, write
from jupyter_client.manager import KernelManager

from checker.student.progress import Progress

IMPORT = "from checker import check"
CATALOGUE = """
exercises:
  - {id: 1, notebook: lab.ipynb, answers: [total], hints: ["Use `sum` on <all> of them.", Two., Three.]}
  - {id: 2, notebook: lab.ipynb, answers: [mean]}
  - {id: 3, notebook: lab.ipynb, answers: [half(3), half(5)], points: 1}
  - {id: 4, notebook: other.ipynb, solution: far = 1, answers: [far]}
"""
RIGHT = {"total": "total = sum(numbers)", "mean": "mean = total / 3", "half": "half = lambda n: n / 2"}


class Notebook:
    def __init__(self, manager, sends_ids):
        self.manager, self._sends_ids = manager, sends_ids
        self._client = manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(120)

    def run(self, id, code, deleted=()):
        """The text that the cell shows."""
        metadata = {"cellId": id, "deletedCells": list(deleted)} if self._sends_ids else {}
        content = {"code": code, "silent": False, "store_history": True, "allow_stdin": False, "stop_on_error": False}
        request = self._client.session.msg("execute_request", content, metadata=metadata)
        self._client.shell_channel.send(request)
        self.data = {}
        while True:
            message = self._client.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                content = message["content"]
                self.data |= content.get("data") or ({"text/plain": content["text"]} if "text" in content else {})
                if content.get("execution_state") == "idle":
                    return self.data.get("text/plain", "")

    def check(self, id=""):
        return self.run(f"check {id}", f"{IMPORT}\ncheck({id})")


@contextlib.contextmanager
def opened(folder, name="lab.ipynb", sends_ids=True):
    folder.mkdir(exist_ok=True)
    manager = KernelManager()
    manager.start_kernel(cwd=folder, env=os.environ | {"JPY_SESSION_NAME": str(folder / name)})
    try:
        yield Notebook(manager, sends_ids)
    finally:
        manager.shutdown_kernel(now=True)


@pytest.fixture
def lab(tmp_path):
    course = make_course(tmp_path, CATALOGUE, [LOAD, *RIGHT.values()])
    write(course / "exercises" / "data" / "numbers.txt", "10\n15\n7\n")
    return course / "exercises"


@pytest.mark.parametrize("sends_ids", [True, False])
def test_an_edited_cell_is_still_the_same_cell(lab, sends_ids):
    with opened(lab, sends_ids=sends_ids) as book:
        book.run("load", LOAD)
        book.run("total", RIGHT["total"])
        assert book.check(1) == "Check passed: total is right."
        book.run("total", "total = sum(numbers) / nothing")
        assert "the last run of its cell failed: cell 4, line 1 stopped with NameError" in book.check(1)
        book.run("total", "total = sum(numbers[:2])")
        assert book.check(1).startswith("Not yet: total is 25, which is not right.\nNote: run `check.why(1)`")
        book.run("mean", RIGHT["mean"])
        assert "mean is computed from total, which is not right yet. Mend exercise 1 first." in book.check(2)
        assert "Look at `numbers[:2]` in cell 6, line 1" in book.run("why", "check.why(1)")
        assert "<code>numbers[:2]</code>" in book.data["text/html"]
        book.run("total", RIGHT["total"] + "\n1 / 0")
        assert book.check(1).startswith("Check passed")
        assert "cell 8 ran before you changed total in cell 11. Run cell 8 again." in book.check(2)


def test_a_value_whose_cell_is_gone_does_not_pass(lab):
    with opened(lab) as book:
        book.run("setup", f"{IMPORT}\ncheck.setup()")
        book.run("total", "total = 32")
        book.run("total", "totals = 0")
        assert "total is left over" in book.check(1)
        book.run("new", "total = 32")
        book.run("other", "pass", deleted=["new"])
        assert "total is left over" in book.check(1)


def test_a_restart_and_the_other_notebook_keep_their_state(lab):
    cells = [
        {"id": id, "source": code} for id, code in {"load": LOAD, **RIGHT, "total": "total = sum(numbers[:2])"}.items()
    ]
    notebook(lab / "lab.ipynb", *cells)
    Progress(statuses={"1": "passed", "4": "passed"}).save(lab.parent)
    with opened(lab) as book:
        assert book.check(1) == "Not yet: total is not set yet. Run the cells above."
        book.run("half", "half = lambda n: n / 2 if n < 4 else 0")
        everything = book.check()
        assert "Exercise 4" not in everything and everything.endswith("0.5 of 3 points.")
        assert Progress.load(lab.parent).statuses == {"1": "passed", "3": "wrong", "4": "passed"}
        assert "Look at `numbers[:2]` in cell 2 from the top, line 1" in book.run("why", "check.why(1)")


def test_a_search_without_a_result_says_so(lab):
    with opened(lab) as book:
        book.run("load", LOAD)
        book.run("total", "total = len(str(numbers)) * 1009")
        assert "Note: the search found no small slip" in book.run("why", f"{IMPORT}\ncheck.why(1)")


def test_hints_and_help(lab):
    with opened(lab) as book:
        for _ in range(2):  # as with Run All
            book.run("import", IMPORT)
            assert "Hint 2" not in book.run("hint", "check.hint(1)")
        assert book.data["text/markdown"].startswith("Hint 1 of 3: Use `sum` on &lt;all> of them.")
        assert book.run("hint", "check.hint(1)").endswith("Hint 2 of 3: Two.")
        assert "check.why(4)" in book.run("help", "check") and "check.hint(4)" in book.run("help", "check.hint()")


def test_one_interrupt_ends_a_check(lab):
    with opened(lab) as book:
        endless = "def half(n):\n    open('started', 'w').close()\n    for _ in range(600):\n        time.sleep(0.1)"
        book.run("half", f"import time\n{endless}")

        def interrupt():
            deadline = time.monotonic() + 60
            while not (lab / "started").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            book.manager.interrupt_kernel()

        threading.Thread(target=interrupt).start()
        assert book.check(3) == "You stopped the check while half was running. Does it ever end?"


@pytest.mark.slow
def test_the_names_of_exercise_2_may_be_used_again_in_exercise_4(tmp_path):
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
    with opened(course / "exercises", name) as book:
        shown = {cell["source"].rpartition("\n")[2]: book.run(cell["id"], cell["source"]) for cell in cells if cell["cell_type"] == "code"}  # fmt: skip
        assert shown["check(2)"].startswith("Check passed") and shown["check(4)"].startswith("Check passed")
        assert book.check(2) == shown["check(2)"] and shown["check(2)"] in book.check()
