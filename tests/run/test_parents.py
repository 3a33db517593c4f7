"""Given cells run once for many notebooks. Each must see what it would have seen in a kernel of its own."""

import sys
from dataclasses import replace

import psutil
import pytest
from helpers import has_sandbox, job_of, write

from checker.notebooks.cells import Files
from checker.run.job import GivenCell, Opening
from checker.run.launcher import Launcher, Sandbox
from checker.run.runner import run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks kernels")]
TOKEN = "import os\ntoken = os.urandom(8).hex()\n"  # it is the same in two runs only if its cell ran once


@pytest.fixture(scope="module")
def launcher():
    with Launcher(["numpy.random"], Sandbox() if has_sandbox() else None) as launcher:
        yield launcher


def opened(given, *own, asking=(), imports=(), seconds=30):
    job = job_of(*given, *own, asking=["token", *asking], seconds=seconds)
    return replace(job, opening=Opening(tuple(GivenCell(code, None) for code in given), imports, ("token", *asking)))


def values(job, launcher):
    observation = run(job, launcher)
    assert observation.failures == {}
    return {id: reading.value for id, reading in observation.readings.items()}


def is_shared(job, launcher):
    return values(job, launcher)["token"] == values(job, launcher)["token"]


STATE = """
import decimal, random, tempfile, warnings, numpy as np
random.seed(1); np.random.seed(2); np.set_printoptions(precision=2); decimal.getcontext().prec = 3
os.mkdir('out'); os.chdir('out'); open('notes.txt', 'w').write('given'); os.environ['MODE'] = 'lab'
scratch = tempfile.mkdtemp(); rows = [1]; warnings.warn('careful')
with open('C:/Users/ann/rain.csv') as file: rain = file.read()
"""
LOOK = """
seen = [random.random(), np.random.rand(), str(np.ones(1) / 3), str(decimal.Decimal(1) / 3), open('notes.txt').read()]
seen += [sorted(os.listdir()), os.environ['MODE'], os.listdir(scratch), rows, rain, open('../data/rain.csv').read()]
seen += [get_ipython().execution_count, In[-1][:5], os.path.exists(os.path.expanduser('~/.left'))]
"""
TRACES = """
rows.append(2); os.environ['MODE'] = 'mine'; random.seed(5); np.set_printoptions(precision=5)
for path in ('notes.txt', 'more.txt', '../data/rain.csv', scratch + '/a', os.path.expanduser('~/.left')):
    open(path, 'w').write('mine')
"""


def test_a_notebook_sees_what_a_cold_one_does_and_no_trace_of_the_last(launcher, cold):
    files = Files({"data/rain.csv": b"3\n"})
    job, meddler = (
        replace(opened([TOKEN, STATE], own, asking=["seen", "rows"]), course_files=files) for own in (LOOK, TRACES)
    )
    first = values(meddler, launcher)
    warm, alone = run(job, launcher), run(job, cold)
    assert warm.readings["token"].value == first["token"]
    for field in ("failures", "incidents", "warnings", "has_read_data"):
        assert getattr(warm, field) == getattr(alone, field)
    assert [(seen.readings["seen"], seen.history["rows"]) for seen in (warm, alone)] == [
        (alone.readings["seen"], alone.history["rows"])
    ] * 2


def test_draws_without_a_seed_still_differ(launcher):
    job = opened([TOKEN], "import random, numpy\na, b = random.random(), numpy.random.rand()", asking=["a", "b"])
    first, second = values(job, launcher), values(job, launcher)
    assert [first[name] == second[name] for name in ("token", "a", "b")] == [True, False, False]


NOT_TO_SHARE = {
    "a thread": "import threading, time\nthreading.Thread(target=time.sleep, args=(30,), daemon=True).start()",
    "a process": "import subprocess\nchild = subprocess.Popen(['sleep', '30'])",
    "an open file": "log = open('log.txt', 'w')",
    "a database": "import sqlite3\nstore = sqlite3.connect('a.db'); store.execute('create table t (a)')",
    "shared memory": "import mmap\nmemory = mmap.mmap(-1, 4096)",
    "a timer": "import signal\nsignal.alarm(500)",
    "a pipe among the files": "os.mkfifo('pipe')",
}


@pytest.mark.parametrize("what", NOT_TO_SHARE)
def test_a_cell_that_leaves_something_behind_runs_in_each_kernel(launcher, what):
    job = opened([TOKEN, f"{NOT_TO_SHARE[what]}\nlater = os.urandom(8).hex()"], "x = 1", asking=["later"])
    first, second = values(job, launcher), values(job, launcher)
    assert first["later"] != second["later"]
    assert first["token"] == second["token"] or what == "a pipe among the files"


def test_a_process_that_a_given_cell_starts_is_ended(launcher):
    run(opened([TOKEN + NOT_TO_SHARE["a process"]]), launcher)
    with launcher.kernel() as kernel:
        assert "sleep" not in [process.name() for process in psutil.Process(kernel.server).children(recursive=True)]


def test_a_file_that_a_later_given_cell_closes_does_no_harm(launcher):
    assert is_shared(opened(["log = open('log.txt', 'w')", TOKEN + "log.close()"]), launcher)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("1 / 0", "exception"),
        ("while True: pass", "timeout"),
        ("os._exit(3)", "crash"),
        ("x = b'x' * 2**30", "memory"),
    ],
)
def test_a_given_cell_that_fails_is_reported_as_ever(launcher, code, cause):
    job = opened([TOKEN, code], "y = 1", asking=["y"], seconds=0.3 if cause == "timeout" else 30)
    observation = run(job, launcher)
    assert ({n: failure.cause for n, failure in observation.failures.items()}, observation.readings["y"].value) == (
        {2: cause},
        1,
    )


def test_a_crash_that_comes_from_the_fork_costs_nothing(launcher):
    job = opened([TOKEN + "born = os.getpid()"], "if os.getpid() != born: os.abort()\nx = 1", asking=["x"])
    assert values(job, launcher)["x"] == 1


def test_other_data_gets_its_own_run(launcher):
    job = opened([TOKEN + "rain = open('data/rain.csv').read()"], asking=["rain"])
    jobs = [replace(job, course_files=Files({"data/rain.csv": data})) for data in (b"1", b"2", b"1")]
    assert [values(job, launcher)["rain"] for job in jobs] == ["1", "2", "1"]


def test_past_the_last_parent_notebooks_run_from_their_top(monkeypatch):
    monkeypatch.setattr("checker.run.parents.MAX_PARENTS", 2)
    with Launcher() as launcher:
        shared = [is_shared(opened([f"{TOKEN}n = {n}"]), launcher) for n in (1, 2, 3, 1)]
    assert shared == [True, True, False, True]


REACHING_OUT = """
import _io, signal
def works(attempt):
    try:
        return attempt() or True
    except OSError:
        return False
"""


@pytest.mark.skipif(not has_sandbox(), reason="needs Linux with Landlock")
@pytest.mark.parametrize("abi", [None, 3])
def test_given_cells_are_confined_and_a_kernel_cannot_reach_its_parent(tmp_path, abi):
    secret = write(tmp_path / "secret", "1")
    given = f"{TOKEN}{REACHING_OUT}parent = os.getpid()\nread = works(lambda: _io.open({str(secret)!r}).read())"
    attempts = ["os.kill(parent, 0)", "_io.open(f'/proc/{parent}/mem', 'rb')", "_io.open(f'/proc/{parent}/cmdline')"]
    own = f"reached = any([{', '.join(f'works(lambda: {attempt})' for attempt in attempts)}])"
    job = opened([given], own, "is_fork = parent == os.getppid()", asking=["read", "reached", "is_fork"])
    with Launcher(sandbox=Sandbox((str(tmp_path),), abi)) as launcher:
        seen = values(job, launcher)
    assert (seen["read"], seen["reached"], seen["is_fork"]) == (False, False, True)


def test_a_library_is_loaded_once_unless_it_starts_a_thread(tmp_path, monkeypatch):
    write(tmp_path / "quiet.py", TOKEN)
    write(tmp_path / "busy.py", TOKEN + NOT_TO_SHARE["a thread"])
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Launcher() as launcher:
        shared = [
            is_shared(opened([], f"from {name} import token", imports=(name,)), launcher) for name in ("quiet", "busy")
        ]
    assert shared == [True, False]


def test_what_a_server_loads_later_reaches_every_kernel_from_then_on(tmp_path, monkeypatch):
    write(tmp_path / "quiet.py", TOKEN)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    jobs = [opened(given, "from quiet import token") for given in ([], ["x = 1"])]
    with Launcher() as running, Launcher() as not_started:
        assert [is_shared(job, running) for job in jobs] == [False, False]
        for launcher in (running, not_started):
            launcher.load(["quiet", "not_installed"])
            assert [is_shared(job, launcher) for job in jobs] == [True, True]


WITH_A_LAZY_PART = """
import importlib, kit.core.inner
def __getattr__(name):
    if name != 'lazy':
        raise AttributeError(name)
    return importlib.import_module('kit.lazy')
"""


@pytest.mark.parametrize("is_cold", [False, True])
def test_a_library_that_is_loaded_ahead_does_not_make_up_for_a_forgotten_import(tmp_path, monkeypatch, is_cold):
    write(tmp_path / "kit" / "__init__.py", WITH_A_LAZY_PART)
    write(tmp_path / "kit" / "core" / "__init__.py", "")
    for part in ("extra", "lazy", "core/inner"):
        write(tmp_path / "kit" / f"{part}.py", "import sys\nis_ahead = not hasattr(sys, 'has_begun')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Launcher(["kit.extra", "kit.lazy"], cold=is_cold) as launcher:

        def job(*cells):
            return job_of("import sys\nsys.has_begun = True", *cells, asking=["ahead"])

        forgotten = run(job("import kit as k", "ahead = k.extra.is_ahead"), launcher)
        assert [failure.type for failure in forgotten.failures.values()] == ["AttributeError"]
        assert values(job("import kit.extra", "ahead = kit.extra.is_ahead"), launcher) == {"ahead": True}
        assert values(job("import kit", "ahead = kit.lazy.is_ahead"), launcher) == {"ahead": True}
        assert values(job("import kit", "ahead = kit.core.inner.is_ahead"), launcher) == {"ahead": True}


def test_no_library_is_loaded_before_the_given_cell_that_sets_it_up(tmp_path, monkeypatch):
    write(tmp_path / "moody.py", "import os\nmode = os.environ.get('MODE')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    given = [TOKEN, "log = open('log.txt', 'w')\nos.environ['MODE'] = 'lab'"]
    with Launcher() as launcher:
        seen = values(opened(given, "from moody import mode", asking=["mode"], imports=("moody",)), launcher)
    assert seen["mode"] == "lab"


def test_an_upload_works_after_a_given_cell_has_imported_colab(launcher):
    job = opened([TOKEN + "from google.colab import files"], "names = [*files.upload()]", asking=["names"])
    job = replace(job, course_files=Files({"data/rain.csv": b"3\n"}))
    assert is_shared(job, launcher) and values(job, launcher)["names"].items == ("rain.csv",)
