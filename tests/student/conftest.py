"""A live notebook in a stock kernel. All tests share the kernel, and each finds it as if it had just started."""

import os
from functools import partial

import pytest
from helpers import LOAD, make_course, notebook, write
from jupyter_client.manager import KernelManager
from stand_in_server import StandIn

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
        self.typing = []  # the answers to the next prompts; without any, nobody is there to be asked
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
        content = {"code": code, "silent": silent, "allow_stdin": bool(self.typing), "stop_on_error": False}
        request = self._client.session.msg("execute_request", content, metadata=metadata)
        self._client.shell_channel.send(request)
        while self.typing:
            self._client.get_stdin_msg(timeout=30)
            self._client.input(self.typing.pop(0))
        self.data, text = {}, ""
        while True:
            message = self._client.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                content = message["content"]
                self.data |= content.get("data", {})
                text += content.get("data", {}).get("text/plain") or content.get("text") or content.get("ename", "")
                if content.get("execution_state") == "idle":
                    return text


class Editor:
    """A notebook that is open in a front end, and that has been saved. Its cells can be edited without being run."""

    def __init__(self, front_end, file, cells, ids="saved"):
        """`ids` are "saved" as in JupyterLab, "own" as in VS Code, which sends others than it saves, or "none"."""
        self.file, self.cells, self._front_end, self.ids, self._saves = file, dict(cells), front_end, ids, 0
        self.save()
        self.restart()

    def restart(self, set_up=True):
        self._front_end.open(self.file.parent, self.file.name, sends_ids=self.ids != "none")
        self._deleted, self.ran, self.counts = [], {}, {}
        if set_up:
            self._send("setup", "from checker import check\ncheck.setup()")

    def save(self):
        self.saved = dict(self.cells)
        notebook(self.file, *({"id": id, "source": code} for id, code in self.cells.items()))
        self._saves += 1
        os.utime(self.file, (self._saves, self._saves))  # the file's clock is not the kernel's

    def add(self, id, code, position):
        cells = list(self.cells.items())
        self.cells = dict([*cells[:position], (id, code), *cells[position:]])

    def delete(self, id):
        del self.cells[id]
        self._deleted.append(id)

    def run(self, *ids, **edits):
        self.cells |= edits
        for id in (*ids, *edits):
            self._send(id, self.cells[id])
            self.ran[id] = self.cells[id]

    def ask(self, call):
        return self._send("check", f"from checker import check\n{call}")

    def _send(self, id, code):
        self.counts[len(self.counts) + 1] = id
        deleted, self._deleted = self._deleted, []
        if self.ids == "saved":
            return self._front_end.run(id, code, deleted)
        return self._front_end.run(f"vscode-notebook-cell:{id}", code)


@pytest.fixture
def editor(jupyter):
    return partial(Editor, jupyter)


@pytest.fixture(scope="session")
def jupyter(own_environment):
    manager = KernelManager()
    manager.start_kernel()
    try:
        yield FrontEnd(manager)
    finally:
        manager.shutdown_kernel(now=True)


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_config_path", lambda name, appauthor: tmp_path / "config" / name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("JUPYTERHUB_API_TOKEN", raising=False)
    with StandIn(tmp_path / "release") as server:
        yield server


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
