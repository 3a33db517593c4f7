"""A live notebook in a stock kernel. All tests share the kernel, and each finds it as if it had just started."""

import pytest
from helpers import LOAD, make_course, write
from jupyter_client.manager import KernelManager

CATALOGUE = """
exercises:
  - {id: 1, notebook: lab.ipynb, answers: [total], hints: ["Use `sum` on <all> of them.", Two., Three.]}
  - {id: 2, notebook: lab.ipynb, answers: [mean]}
  - {id: 3, notebook: lab.ipynb, answers: [half(3), half(5)], points: 1}
  - {id: 4, notebook: other.ipynb, solution: far = 1, answers: [far]}
"""
SOLUTION = [LOAD, "total = sum(numbers)", "mean = total / 3", "half = lambda n: n / 2"]
START_AFRESH = """
import os, checker
shell = get_ipython()
for event, callbacks in shell.events.callbacks.items():
    callbacks[:] = [callback for callback in callbacks if not callback.__module__.startswith("checker.")]
os.chdir({folder!r})
shell.starting_dir = {folder!r}
os.environ["JPY_SESSION_NAME"] = {file!r}
checker.check = type(checker.check)()
shell.reset()
"""


class FrontEnd:
    """Sends cells to the kernel as JupyterLab does."""

    def __init__(self, manager):
        self.manager = manager
        self._client = manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(120)

    def open(self, folder, name="lab.ipynb", sends_ids=True):
        folder.mkdir(parents=True, exist_ok=True)
        self._sends_ids = sends_ids
        assert self._execute(START_AFRESH.format(folder=str(folder), file=str(folder / name)), {}, silent=True) == ""
        return self

    def run(self, id, code, deleted=()):
        """Runs the cell with this id, and returns the text that it shows. `data` has that in every format."""
        return self._execute(code, {"cellId": id, "deletedCells": list(deleted)} if self._sends_ids else {})

    def run_all(self, *cells):
        """Runs each as a new cell, and returns what each shows."""
        return [self._execute(code, {}) for code in cells]

    def setup(self):
        return self.run("setup", "from checker import check\ncheck.setup()")

    def check(self, id=""):
        return self.run(f"check {id}", f"from checker import check\ncheck({id})")

    def why(self, id):
        return self.run(f"why {id}", f"from checker import check\ncheck.why({id})")

    def _execute(self, code, metadata, silent=False):
        content = {"code": code, "silent": silent, "allow_stdin": False, "stop_on_error": False}
        request = self._client.session.msg("execute_request", content, metadata=metadata)
        self._client.shell_channel.send(request)
        self.data, text = {}, ""
        while True:
            message = self._client.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                content = message["content"]
                self.data |= content.get("data", {})
                text += content.get("data", {}).get("text/plain") or content.get("text") or content.get("ename", "")
                if content.get("execution_state") == "idle":
                    return text


@pytest.fixture(scope="session")
def jupyter(own_environment):
    manager = KernelManager()
    manager.start_kernel()
    try:
        yield FrontEnd(manager)
    finally:
        manager.shutdown_kernel(now=True)


@pytest.fixture
def lab(tmp_path):
    """The exercises folder of a course that asks for `total`, `mean` and `half`, and in another notebook for `far`."""
    course = make_course(tmp_path, CATALOGUE, SOLUTION)
    write(course / "exercises" / "data" / "numbers.txt", "10\n15\n7\n")
    return course / "exercises"


@pytest.fixture(params=[True, False], ids=["with cell ids", "without cell ids"])
def book(request, jupyter, lab):
    """That course's notebook, in which the set-up and the cell that loads `numbers` have run."""
    jupyter.open(lab, sends_ids=request.param).setup()
    jupyter.run("load", LOAD)
    return jupyter
