"""A limit counts only when the student's own code used it up. What the machine did is never a zero."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from helpers import (
    CATALOGUE,
    CHECK,
    CONFINEMENT,
    LOAD,
    RIGHT,
    SHARE,
    TOTAL,
    grade,
    grades,
    job_of,
    make_course,
    notebook,
    result_of,
    wait_for,
)

from checker.errors import Fault
from checker.run import limits
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.run.saved_runs import CachedRunner

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="stops and starves processes as only Linux can"),
]


@pytest.fixture(scope="module")
def unconfined():
    with Launcher() as launcher:
        yield launcher


def computing(seconds):
    return f"import time\nend = time.process_time() + {seconds}\nwhile time.process_time() < end:\n    pass"


def marking(path):
    """A line that appends the kernel's process id to a file outside its folder. `open` would not reach it."""
    return f"import _io, os\n_io.open({str(path)!r}, 'a', 1).write(f'{{os.getpid()}}\\n')\n"


def marks(path):
    return list(map(int, path.read_text().split())) if path.exists() else []


def our_kernel(pid):
    kernel = psutil.Process(pid)
    assert psutil.Process() in kernel.parents()
    return kernel


@contextlib.contextmanager
def hogging(core, count):
    """Processes that keep one core busy, for a minute at most."""
    code = f"import os, time\nos.sched_setaffinity(0, [{core}])\nend = time.time() + 60\nwhile time.time() < end: pass"
    hogs = [subprocess.Popen([sys.executable, "-S", "-c", code]) for _ in range(count)]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def test_waiting_for_a_core_is_not_the_students_time(warm):
    core = min(os.sched_getaffinity(0))
    starved = f"import os\nos.sched_setaffinity(0, [{core}])\nos.nice(19)"
    busy = "import subprocess, sys\n" + computing(0.02)
    job = job_of(starved, busy + "\nx = 1", asking=["x"], seconds=0.3)
    with hogging(core, 1):
        assert run(job, warm).failures == {}


@pytest.mark.parametrize("code", ["while True: pass", "import time\ntime.sleep(30)"], ids=["computing", "sleeping"])
def test_the_students_own_time_counts(warm, code):
    assert run(job_of(code, seconds=0.3), warm).failures[1].cause == "timeout"


@pytest.mark.parametrize(("is_busy", "counted"), [(False, True), (True, False)])
def test_on_other_systems_idle_time_counts_unless_the_machine_is_busy(monkeypatch, is_busy, counted):
    monkeypatch.setattr(limits.sys, "platform", "darwin")
    monkeypatch.setattr(limits.psutil, "cpu_percent", lambda: 100 if is_busy else 10)
    with psutil.Popen(["sleep", "30"]) as sleeper:
        stopwatch = limits.Clock(sleeper, may_stop_itself=False)
        time.sleep(0.1)
        stopwatch.look([sleeper], sleeper)
        sleeper.kill()
    assert (stopwatch.seconds >= 0.1) == counted


def interfering(job, launcher, log, act, times):
    """Runs the job, and does something to its kernel in each of its first passes."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run, job, launcher)
        for count in range(1, times + 1):
            wait_for(lambda count=count: len(marks(log)) >= count)
            act(our_kernel(marks(log)[count - 1]))
        return running.result(60)


def stop_for_a_while(kernel):
    kernel.suspend()
    time.sleep(2)
    kernel.resume()


INTERFERENCE = {
    "the kernel is stopped": stop_for_a_while,
    "the kernel is killed": psutil.Process.kill,
    "the kernel is terminated": psutil.Process.terminate,
    "Ctrl-C reaches the kernel": lambda kernel: kernel.send_signal(signal.SIGINT),
    "its server is killed": lambda kernel: our_kernel(kernel.ppid()).kill(),
}


@pytest.mark.parametrize("what", INTERFERENCE)
def test_what_is_done_to_a_kernel_costs_nothing(tmp_path, unconfined, what):
    job = job_of(marking(tmp_path / "log") + "import time\ntime.sleep(0.8)\nx = 1", asking=["x"], seconds=1.5)
    observation = interfering(job, unconfined, tmp_path / "log", INTERFERENCE[what], times=1)
    assert (observation.failures, observation.readings["x"].value) == ({}, 1)


@pytest.mark.parametrize("cold", [False, True], ids=["fork", "cold"])
def test_a_kernel_that_is_killed_every_time_is_a_fault(tmp_path, cold):
    job = job_of(marking(tmp_path / "log") + "import time\ntime.sleep(20)")
    with Launcher(cold=cold) as launcher, pytest.raises(Fault, match=r"ended from outside \(SIGKILL\)"):
        interfering(job, launcher, tmp_path / "log", psutil.Process.kill, times=3)


def test_a_kernel_that_kills_itself_has_crashed(warm):
    observation = run(job_of("import os\nos.kill(os.getpid(), 9)", "x = 1", asking=["x"]), warm)
    assert (observation.failures[1].cause, observation.readings["x"].value) == ("crash", 1)


def test_a_crash_that_does_not_come_again_does_not_count(tmp_path, unconfined):
    log = tmp_path / "log"
    job = job_of(
        marking(log) + f"if len(_io.open({str(log)!r}).readlines()) == 1:\n    os.abort()\nx = 1", asking=["x"]
    )
    assert run(job, unconfined).failures == {}


def test_a_full_disk_is_a_fault_and_is_not_saved(warm, tmp_path):
    job = job_of("raise OSError(28, 'No space left on device')")
    with pytest.raises(Fault, match=r"temporary folder.*is full"):
        CachedRunner(lambda job: run(job, warm), tmp_path, confined=True)(job)
    assert list(tmp_path.iterdir()) == []


def grading(course, work, out, *options, before=(), **more):
    command = [*before, *CHECK, "grade", work, "--out", out, "--course", course, *CONFINEMENT, *options]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **more)


@pytest.mark.parametrize("limit", ["-f 204800", "-n 50"])
def test_it_works_within_the_machines_limits(course, tmp_path, limit):
    for number in range(4):
        notebook(tmp_path / "class" / f"{number}.ipynb", f"# {number}", *RIGHT)
    limited = ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh"]
    with grading(course, tmp_path / "class", tmp_path / "out", "--jobs", "4", before=limited) as grader:
        assert grader.wait(120) == 0, grader.stdout.read()
    assert set(grades(tmp_path / "out").values()) == {("graded", "2")}


def test_a_limit_of_the_machine_is_named(course, tmp_path):
    path = notebook(tmp_path / "ann.ipynb", "open('large', 'wb').truncate(2**27)", *RIGHT)
    with grading(course, path, tmp_path / "out", before=["sh", "-c", 'ulimit -f 204800 && exec "$@"', "sh"]) as grader:
        assert "allows no file larger than" in grader.communicate(timeout=120)[0]
    assert grades(tmp_path / "out") == {"ann": ("fault", "")}


def test_sixteen_at_once_on_one_core(tmp_path):
    course = make_course(tmp_path / "course", CATALOGUE)
    for number in range(16):
        notebook(tmp_path / "class" / f"{number}.ipynb", f"# {number}\n{computing(0.5)}\n{LOAD}", TOTAL, SHARE)
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    with grading(course, tmp_path / "class", tmp_path / "out", "--jobs", "16", before=one_core) as grader:
        assert grader.wait(230) == 0
    assert set(grades(tmp_path / "out").values()) == {("graded", "2")}


@pytest.fixture
def small_disk(tmp_path):
    """A temporary folder of 16 MB that can really be filled."""
    folder = tmp_path / "small"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder], capture_output=True).returncode:
        assert not os.environ.get("CI"), "cannot mount a small disk"
        pytest.skip("needs the right to mount a small disk")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


class Mishaps:
    """Each method does one thing to the grader, or to processes that descend from it."""

    def __init__(self, grader, disk, dice):
        self.grader, self.disk, self.dice = grader, disk, dice

    def some_descendants(self):
        family = self.grader.children(recursive=True)
        return self.dice.sample(family, min(len(family), self.dice.randint(1, 2)))

    def stop(self, processes):
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()
        time.sleep(3)  # longer than a cell's limit
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()

    def stop_the_grader(self):
        self.stop([self.grader])

    def stop_everything(self):
        self.stop([self.grader, *self.grader.children(recursive=True)])

    def stop_kernels(self):
        self.stop(self.some_descendants())

    def kill_kernels(self):
        for _ in range(4):
            for process in self.some_descendants():
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.send_signal(self.dice.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
            time.sleep(0.4)

    def starve(self):
        with hogging(self.grader.cpu_affinity()[0], 12):
            time.sleep(4)

    def fill_the_disk(self):
        with contextlib.suppress(OSError), (self.disk / "ballast").open("wb", buffering=0) as ballast:
            for _ in range(17 * 16):
                ballast.write(bytes(2**16))
        time.sleep(self.dice.choice([0.5, 2]))
        (self.disk / "ballast").unlink(missing_ok=True)


@pytest.mark.parametrize("seed", [1, 2])
def test_whatever_befalls_the_grader_one_more_run_gives_everyone_full_marks(tmp_path, small_disk, seed):
    dice = random.Random(seed)
    course = make_course(tmp_path / "course", CATALOGUE.replace("cell_seconds: 3", "cell_seconds: 2"))
    through_a_file = "with open('scratch', 'w') as file:\n    file.write(open('data/numbers.txt').read())\n"
    for number in range(60):
        pause = dice.choice([computing(0.4), "import time\ntime.sleep(0.4)"])
        load = through_a_file + LOAD.replace("data/numbers.txt", "scratch")
        notebook(tmp_path / "class" / f"{number}.ipynb", f"# {number}\n{pause}\n{load}", TOTAL, SHARE)
    out, environment = tmp_path / "out", os.environ | {"TMPDIR": str(small_disk)}
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    names = ["stop_the_grader", "stop_everything", "stop_kernels", "kill_kernels", "kill_kernels", "starve"]
    with grading(course, tmp_path / "class", out, "--jobs", "3", before=one_core, env=environment) as grader:
        try:
            wait_for(lambda: list(out.glob("results/*.json")))
            mishaps = Mishaps(grader, small_disk, dice)
            # A full disk turns the rest of the class into faults at once, so it comes last.
            for name in [*dice.sample(names, len(names)), "fill_the_disk"]:
                assert grader.poll() is None, f"the grading ended before {name}"
                getattr(mishaps, name)()
                time.sleep(dice.uniform(0.2, 1))
            assert grader.wait(200) in (0, 3), grader.stdout.read()
        finally:
            if grader.poll() is None:
                grader.kill()
    assert set(grades(out).values()) <= {("graded", "2"), ("fault", "")}
    assert grade(course, tmp_path / "class", out=out, env={"TMPDIR": str(small_disk)}).returncode == 0
    assert list(grades(out).values()) == [("graded", "2")] * 60
    assert not any(result_of(out, student)["notes"] for student in grades(out))
