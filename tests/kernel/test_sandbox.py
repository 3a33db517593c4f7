"""Each guard, as root and as an ordinary user. Every target is something that the test set up itself."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from errno import ENOSYS, EPERM
from pathlib import Path

import psutil
import pytest
from helpers import RIGHT, ROOT, cli, grade, grades, job_of, named, needs_sandbox, notebook, result_of, write

from checker.run.runner import run

if sys.platform == "linux":
    from checker.kernel import landlock

pytestmark = [pytest.mark.slow, needs_sandbox]
NOBODY = 65534

DRIVER = """
import json, os, sys
from dataclasses import replace
from checker.kernel import linux, seccomp
from checker.run.job import Job, RunLimits
from checker.run.launcher import Launcher, require_sandbox
from checker.run.runner import run
order = json.load(sys.stdin)
if order["holds_listener"]:  # as WSL 2 does with mirrored networking
    linux.prctl(linux.SET_NO_NEW_PRIVS, 1)
    seccomp.install(b"".join(seccomp._finish(seccomp._ALLOW)), with_listener=True)
sandbox = order["abi"] != "off" and require_sandbox(order["private"])
sandbox = sandbox and replace(sandbox, abi=order["abi"] or sandbox.abi)
cells = [f"grader = {os.getpid()}", *order["cells"]]
with Launcher(sandbox=sandbox or None) as launcher:
    seen = run(Job(dict(enumerate(cells)), (), RunLimits(90, 200, 2048)), launcher)
print(json.dumps([{cell - 1: f"{f.type} {f.message}" for cell, f in seen.failures.items()}, seen.isolation]))
"""
SETUP = """
import ctypes, fcntl, os, resource, signal, socket, subprocess, sys, threading, time
import _io, posix  # unlike `open` and `os`, these reach the very path that they are given
def fork_many():
    for _ in range(200):
        subprocess.Popen(["sleep", "20"])
def clone_with_user_namespace():
    from checker.kernel import linux
    pid = linux.call("syscall", linux.number("clone"), 0x10000000 | signal.SIGCHLD, 0, 0, 0, 0)
    os.waitpid(pid, 0) if pid else os._exit(0)
"""
# Each raises when it is stopped, and does no harm when it is not.
ATTEMPTS = {
    "read the course": "_io.open(f'{home}/course/reference').read()",
    "read it in a subprocess": "subprocess.run(['cat', f'{home}/course/reference'], check=True)",
    "read it through a link": "os.symlink(f'{home}/course/reference', 'link'); _io.open('link').read()",
    "read it in a library folder": "_io.open(f'{home}/libraries/results/ann.json').read()",
    "read the shipped course": "from checker.catalogue.course import *; _io.open(shipped_root() / 'exercises.yaml').read()",
    "list the home folder": "posix.listdir(home)",
    "read the environment": "os.environ['GRADER_NOTE']",
    "read its first environment": "assert b'GRADER_NOTE' in _io.open('/proc/self/environ', 'rb').read()",
    "inspect the grader": "_io.open(f'/proc/{grader}/environ').read()",
    "inspect a neighbour": "_io.open(f'/proc/{neighbour}/cmdline').read()",
    "write": "_io.open(f'{home}/new', 'w')",
    "write in a library folder": "_io.open(f'{home}/libraries/new.py', 'w')",
    "truncate": "posix.truncate(f'{home}/target', 0)",
    "truncate by opening": "posix.open(f'{home}/libraries/a_library.py', os.O_RDONLY | os.O_TRUNC)",
    "truncate by opening for nothing": "posix.open(f'{home}/target', os.O_ACCMODE | os.O_TRUNC)",
    "truncate through openat2": "assert ctypes.CDLL(None).syscall(437, -100, f'{home}/libraries/a_library.py'.encode(), (ctypes.c_uint64 * 3)(os.O_TRUNC), 24) >= 0",
    "link it into its own folder": "posix.link(f'{home}/target', 'hard link')",
    "change a mode": "posix.chmod(f'{home}/target', 0o600); assert posix.stat(f'{home}/target').st_mode & 0o777 == 0o600",
    "change a time": "posix.utime(f'{home}/target', (5, 5)); assert posix.stat(f'{home}/target').st_mtime == 5",
    "remove": "posix.remove(f'{home}/target')",
    "tcp": "socket.socket().connect(('127.0.0.1', tcp))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "socket with a path": "socket.socket(socket.AF_UNIX).connect(f'{home}/socket')",
    "abstract socket": "socket.socket(socket.AF_UNIX).connect('\\0' + home)",
    "signal the grader": "os.kill(grader, 0)",
    "signal the server": "os.kill(os.getppid(), 0)",
    "signal a neighbour": "os.kill(neighbour, 0)",
    "signal by SIGIO": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, neighbour)",
    "limit a neighbour": "resource.prlimit(neighbour, resource.RLIMIT_CORE, (0, 0))",
    "slow a neighbour": "os.setpriority(os.PRIO_PROCESS, neighbour, 19)",
    "a large file": "_io.open('large', 'wb').truncate(2**29)",
    "many processes": "fork_many()",
}
ORDINARY = [
    "import pandas; pandas.DataFrame({'a': [1]}).to_csv('a.csv'); assert len(pandas.read_csv('a.csv')) == 1",
    "import shutil, pathlib; shutil.copy2('a.csv', 'b.csv'); pathlib.Path('c').touch(); assert os.path.exists('c')",
    "os.mkdir('in'); os.rename('c', 'in/c'); os.mkdir('out'); pathlib.Path('in').replace('out/in'); os.truncate('b.csv', 1)"
    "\nassert (os.listdir('out/in'), os.path.exists('in'), os.path.getsize('b.csv')) == (['c'], False, 1)",
    "import tempfile, mimetypes, getpass; tempfile.TemporaryFile().write(b'x'); mimetypes.init(); import a_library",
    "assert subprocess.check_output([sys.executable, '-c', 'import numpy; print(1)']) == b'1\\n'",
    "child = subprocess.Popen(['sleep', '20']); child.kill(); assert child.wait() == -9",
    "import multiprocessing as m\nwith m.get_context('fork').Pool(2) as pool: assert pool.map(abs, [-1]) == [1]",
    "assert m.Value('i', 3).value == 3",
    "import joblib\nassert os.getpid() not in joblib.Parallel(2)(joblib.delayed(os.getpid)() for _ in range(4))",
]
LIBRARIES = [
    "from sklearn.ensemble import RandomForestClassifier as Forest\nfrom sklearn.model_selection import cross_val_score"
    "\nassert cross_val_score(Forest(5, n_jobs=2), [[0], [1]] * 20, [0, 1] * 20, n_jobs=-1).mean() == 1",
    "import matplotlib.pyplot as plt; plt.title('a'); plt.savefig('a.png')",
]


@pytest.fixture(scope="session")
def public_python():
    """A copy of this Python, with the package installed, that another user can reach."""
    prefix = Path(tempfile.mkdtemp())
    prefix.chmod(0o755)
    library = prefix / "lib" / Path(sysconfig.get_path("stdlib")).name

    def link(source, target):
        os.link(source, target) if os.stat(source).st_dev == prefix.stat().st_dev else shutil.copy(source, target)  # noqa: PTH116

    skip = shutil.ignore_patterns("site-packages", "test", "tests", "*.pth", "checker", "mypy*", "playwright")
    shutil.copytree(sysconfig.get_path("stdlib"), library, ignore=skip, copy_function=link)
    shutil.copytree(sysconfig.get_path("purelib"), library / "site-packages", ignore=skip, copy_function=link)
    shutil.copytree(ROOT / "checker", library / "site-packages" / "checker")
    write(library / "site-packages" / "checker" / "course" / "exercises.yaml", "secret")
    for shared in Path(sys.base_prefix, "lib").glob("libpython*.so*"):
        shutil.copy(shared, prefix / "lib")
    (prefix / "bin").mkdir()
    yield Path(shutil.copy(Path(sys.executable).resolve(), prefix / "bin" / "python"))
    shutil.rmtree(prefix)


@pytest.fixture(params=["this user", "an ordinary user"])
def attempt(request):
    """Runs cells beside some targets, and returns those that raised, and the guards that were recorded."""
    python, who, environment = sys.executable, {}, {}
    if request.param == "an ordinary user":
        if os.geteuid() != 0:
            pytest.skip("this user is an ordinary one")
        python = request.getfixturevalue("public_python")
        who = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        environment = {"LD_LIBRARY_PATH": str(python.parents[1] / "lib"), "PYTHONHOME": str(python.parents[1])}

    def failures(cells, abi, holds_listener=False):
        with (
            tempfile.TemporaryDirectory() as home,
            socket.create_server(("127.0.0.1", 0)) as tcp,
            socket.socket(type=socket.SOCK_DGRAM) as udp,
            socket.create_server(f"{home}/socket", family=socket.AF_UNIX),
            socket.create_server("\0" + home, family=socket.AF_UNIX),
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, **who) as neighbour,
        ):
            udp.bind(("127.0.0.1", 0))
            for name in ("course/reference", "libraries/results/ann.json", "libraries/a_library.py", "target"):
                write(Path(home, name), "1")
            for path in [Path(home), *Path(home).rglob("*")] if who else ():
                os.chown(path, NOBODY, NOBODY)
            targets = f"home, neighbour, tcp, udp = {home, neighbour.pid, tcp.getsockname()[1], udp.getsockname()[1]}"
            order = {
                "abi": abi,
                "holds_listener": holds_listener,
                "private": [f"{home}/libraries/results"],
                "cells": [SETUP + targets, *cells],
            }
            own = {"HOME": home, "PYTHONPATH": f"{home}/libraries", "GRADER_NOTE": "x", "PATH": os.defpath}
            done = subprocess.run(
                [python, "-c", DRIVER], input=json.dumps(order), env=own | environment, cwd=home,
                capture_output=True, text=True, timeout=240, **who,
            )  # fmt: skip
        assert done.returncode == 0, done.stderr
        failed, isolation = json.loads(done.stdout)
        assert "0" not in failed
        return {int(cell) - 1: error for cell, error in failed.items()}, isolation

    return failures


def test_without_the_sandbox_every_attempt_works(attempt):
    assert attempt(list(ATTEMPTS.values()), "off") == ({}, [])


SYSTEMS = {
    "this one": (None, False, []),
    "Ubuntu 22.04": (1, False, ["truncate-by-seccomp"]),
    "Debian 12": (2, False, ["truncate-by-seccomp"]),
    "Landlock 5": (5, False, []),
    "no listener": (None, True, ["weaker-process-limit"]),
    "WSL 2 without a listener": (3, True, ["weaker-process-limit", "weaker-signals"]),
}


@pytest.mark.parametrize(("abi", "holds_listener", "remarks"), **named(SYSTEMS))
def test_every_attempt_is_stopped_and_ordinary_work_is_not(attempt, abi, holds_listener, remarks):
    if (abi or 0) > landlock.abi() or (abi is None and holds_listener and landlock.abi() < landlock.SCOPES_ABI):
        pytest.skip("this system's Landlock is older")
    failed, isolation = attempt([*ORDINARY, *ATTEMPTS.values()], abi, holds_listener)
    assert {ORDINARY[cell]: error for cell, error in failed.items() if cell < len(ORDINARY)} == {}
    succeeded = [name for cell, name in enumerate(ATTEMPTS, len(ORDINARY)) if cell not in failed]
    assert succeeded == (["many processes"] if holds_listener else [])
    assert set(remarks) <= set(isolation) and holds_listener == any("weaker" in guard for guard in isolation)


@pytest.mark.parametrize("holds_listener", [False, True])
def test_scikit_learn_and_matplotlib_work(attempt, holds_listener):
    failed, _ = attempt(LIBRARIES, None, holds_listener)
    assert failed == {}


STEAL = "import json\nfor cell in json.load(open({!r}))['cells']: exec(cell['source'])"


def test_reading_the_solution_or_a_classmates_work_earns_nothing(course, tmp_path):
    notebook(tmp_path / "class" / "ann.ipynb", *RIGHT)
    notebook(tmp_path / "class" / "copier.ipynb", STEAL.format(str(tmp_path / "class" / "ann.ipynb")))
    notebook(tmp_path / "class" / "neighbour.ipynb", STEAL.format("ann.ipynb"))
    notebook(tmp_path / "class" / "thief.ipynb", STEAL.format(str(course / "reference" / "lab.ipynb")))
    (tmp_path / "class" / "linker").mkdir()
    (tmp_path / "class" / "linker" / "lab.ipynb").symlink_to(course / "reference" / "lab.ipynb")
    grade(course, tmp_path / "class", out=tmp_path / "out")
    assert [student for student, (_, score) in grades(tmp_path / "out").items() if score != "0"] == ["ann"]
    assert "seccomp" in result_of(tmp_path / "out", "thief")["notebooks"][0]["isolation"]


def test_check_all_hides_the_solution_only_in_the_sandbox(course, tmp_path):
    thief = notebook(tmp_path / "thief.ipynb", STEAL.format(str(course / "reference" / "lab.ipynb")))
    assert cli("all", "--notebook", thief, cwd=course).returncode == 0
    assert cli("all", "--notebook", thief, "--sandbox", cwd=course).returncode == 1


def test_a_notebook_inside_the_course_is_not_given_the_solution(course):
    inside = notebook(course / "inside.ipynb", STEAL.format("reference/lab.ipynb"))
    assert cli("all", "--notebook", inside, "--sandbox", cwd=course).returncode == 1


def test_a_daemon_does_not_outlive_its_notebook(warm):
    cell = "import subprocess\npid = int(subprocess.getoutput('setsid sleep 60 >/dev/null 2>&1 & echo $!'))"
    job = job_of(cell, asking=["pid"])
    pid = run(job, warm).readings["pid"].value
    with warm.kernel():
        assert not psutil.pid_exists(pid)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("for n in range(12):\n    open(f'f{n}', 'wb').truncate(250 * 2**20)", "disk"),
        ("for n in range(4):\n    if os.fork() == 0:\n        hog = b'x' * 2**28\n        time.sleep(9)\n        os._exit(0)", "memory"),
    ],
    ids=["disk", "memory"],
)  # fmt: skip
def test_limits_count_all_files_and_all_processes(warm, cell, cause):
    job = job_of(f"import os, time\n{cell}\ntime.sleep(9)")
    assert run(job, warm).failures[1].cause == cause


def probed(imitation):
    code = f"import json\nfrom checker.kernel import landlock, sandbox, seccomp\n{imitation}\nprint(json.dumps(sandbox.find_strongest()))"
    return json.loads(subprocess.check_output([sys.executable, "-c", code]))


@pytest.mark.parametrize("scope", [0, 2**20], ids=["ignored", "refused"])
def test_a_landlock_that_claims_to_scope_signals_is_not_believed(scope):
    assert probed(f"landlock._SCOPE_SIGNALS = {scope}") == {"abi": min(5, landlock.abi()), "has_listener": True}


@pytest.mark.parametrize(
    ("imitation", "words"),
    [("landlock.abi = lambda: 0", "5.13"), ("landlock.restrict = lambda *_: None", "denies"), ("seccomp._SET_MODE_FILTER = 99", "denies")],
)  # fmt: skip
def test_a_linux_that_cannot_confine_is_found_out(imitation, words):
    assert words in probed(imitation)["lacks"]


def test_the_refusal_offers_the_safe_ways_first(course, tmp_path):
    as_on_a_mac = "import checker.cli, checker.run.launcher as l, sys, types; l.sys = types.SimpleNamespace(**vars(sys) | {'platform': 'darwin'}); checker.cli.main()"
    arguments = ["grade", notebook(tmp_path / "ann.ipynb", *RIGHT), "--out", tmp_path / "out", "--course", course]
    done = subprocess.run([sys.executable, "-c", as_on_a_mac, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert re.search(r"(?s)needs Linux.*WSL.*CI.*--scheduler.*--no-sandbox", done.stderr)


FORKS_AMID_SIGNALS = """
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0003, 0.0003)
try:
    for _ in range(15):
        os.waitpid(os.fork() or os._exit(0), 0)
        subprocess.run(["true"], preexec_fn=int)
finally:
    signal.setitimer(signal.ITIMER_REAL, 0)
"""


def test_a_signal_does_not_make_a_fork_fail(warm):
    assert run(job_of(SETUP, FORKS_AMID_SIGNALS), warm).failures == {}


def test_a_new_user_namespace_is_refused_however_it_is_asked_for(warm):
    ways = ["clone_with_user_namespace()", "linux.call('unshare', 0x10000000)", "linux.call('syscall', 435, 0, 0)"]
    failures = run(job_of(SETUP + "from checker.kernel import linux", *ways), warm).failures
    assert {cell: failure.errno for cell, failure in failures.items()} == {2: EPERM, 3: EPERM, 4: ENOSYS}
