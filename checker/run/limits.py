"""Measures what a kernel uses, and tells what the notebook did from what the machine did to it.

A limit counts against a student only if their own code used it up. An accident is a Fault, and is never saved.
"""

import contextlib
import errno
import os
import re
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from checker.errors import Fault
from checker.kernel import MAX_FILE_BYTES, MAX_OPEN_FILES
from checker.kernel.observation import Failure
from checker.run.job import Job
from checker.run.launcher import Kernel

LONGEST_GAP_SECONDS = 1.0  # between two looks; after a longer one, the grader was stopped or starved
_BUSY_PERCENT = 90
_HELD_UP_ON_LINUX = (b"R", b"D")  # ready to run, or waiting for the disk

MAX_FOLDER_BYTES = 2 * 2**30
DISK_SECONDS = 0.5
_BYTES_PER_ENTRY = 2**14  # so that a flood of empty files counts too
MIN_FREE_BYTES = 2**20

_SENDS_SIGNALS = re.compile(
    r"\b(kill|killpg|raise_signal|pthread_kill|interrupt_main|terminate|suspend|send_signal)\("
    r"|\b(kill|pkill|killall|taskkill)[ \"']+[-/$,\w]|raise KeyboardInterrupt|KeyboardInterrupt\("
)
# A process does not get these from its own mistakes, as it may get SIGSEGV or SIGABRT.
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT")
_WINDOWS_CTRL_C = 0xC000013A

_OPEN_FILES_FOR_GRADER = 16
_OPEN_FILES_FOR_EACH_JOB = 16


class Clock:
    """Counts the time that is the student's: their code computes, or it sleeps or waits by its own choice.

    Time in which it is ready to run and has no core, waits for the disk, or is stopped, is not theirs. Nor is time in
    which the grader itself was stopped. In such stretches, only the processor time that the code really got counts.
    """

    def __init__(self, kernel: psutil.Process, may_stop_itself: bool) -> None:
        self._kernel = kernel
        self._may_stop_itself = may_stop_itself
        self._processor_seconds: dict[int, float] = {}  # by process, at the last look
        self._processor_time_used([kernel])
        self.restart()

    def restart(self) -> None:
        """Starts to count a new step."""
        self.seconds = 0.0  # the student's
        self.waited_seconds = 0.0  # the rest, as far as we were there to see it
        self._computed_seconds = 0.0
        self._last_look = time.monotonic()

    @property
    def has_computed(self) -> bool:
        """Whether the step has spent most of its time computing, and not waiting."""
        return self._computed_seconds > self.seconds / 2

    def look(self, family: Sequence[psutil.Process], server: psutil.Process) -> None:
        """Counts the time since the last look, many times a second. `family` is the kernel with all that it started."""
        passed, used = self._time_passed(), self._processor_time_used(family)
        self._computed_seconds += used
        if passed > LONGEST_GAP_SECONDS:
            self.seconds += min(passed, used)
        elif self._is_held_up(family, server):
            self.seconds += min(passed, used)
            self.waited_seconds += max(passed - used, 0)
        else:
            self.seconds += passed

    def finish(self) -> None:
        """Counts the end of a step. Since the last look, there is only its processor time to go by."""
        self.seconds += min(self._time_passed(), self._processor_time_used([self._kernel]))

    def _time_passed(self) -> float:
        before, self._last_look = self._last_look, time.monotonic()
        return self._last_look - before

    def _processor_time_used(self, processes: Sequence[psutil.Process]) -> float:
        used = 0.0
        for process in processes:
            with contextlib.suppress(psutil.Error):
                times = process.cpu_times()
                total = times.user + times.system + times.children_user + times.children_system
                used += max(total - self._processor_seconds.get(process.pid, 0), 0)
                self._processor_seconds[process.pid] = total
        return used

    def _is_held_up(self, family: Sequence[psutil.Process], server: psutil.Process) -> bool:
        # A confined kernel needs the server's consent to start a thread, so a stopped server holds it up too.
        if not self._may_stop_itself and any(map(_is_stopped, (*family, server))):
            return True
        if sys.platform == "linux":
            return any(map(_has_waiting_thread, family))
        # Other systems do not tell whether a thread is waiting for a core. It may be, if no core has been idle.
        return psutil.cpu_percent() > _BUSY_PERCENT


def _is_stopped(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def _has_waiting_thread(process: psutil.Process) -> bool:
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{process.pid}/task").iterdir():
            if (thread / "stat").read_bytes().rpartition(b") ")[2].startswith(_HELD_UP_ON_LINUX):
                return True
    return False


class Meter:
    """Watches a kernel's use of memory and disk from outside."""

    def __init__(self, kernel: Kernel, memory_mb: int) -> None:
        self.process = psutil.Process(kernel.pid)
        self.server = psutil.Process(kernel.server)
        self._parent = psutil.Process(kernel.parent)
        if kernel.parent not in (self.process.pid, self.process.ppid()):
            raise psutil.NoSuchProcess(kernel.pid)  # the kernel is gone, and another process has its id
        self._threads_at_start = self.process.num_threads()
        self.box = kernel.box
        self.next_disk_look = time.monotonic() + DISK_SECONDS
        self.limit = memory_mb * 2**20
        if sys.platform == "linux":
            # A backstop between two looks. It counts reserved memory too, so it is set well above the limit.
            cap = self.process.memory_info().data + 2 * self.limit + 2**29
            with contextlib.suppress(psutil.AccessDenied):  # a lower one is in force already
                self.process.rlimit(psutil.RLIMIT_DATA, (cap, cap))

    def is_alive(self) -> bool:
        try:
            return self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def peaked(self) -> bool:
        """Whether the kernel itself has been past the limit, however briefly."""
        with contextlib.suppress(OSError, psutil.Error):
            if sys.platform == "linux":
                peak = re.search(rb"\nVmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_bytes())
                return peak is not None and int(peak[1]) * 1024 > self.limit
            return self.process.memory_info().rss > self.limit
        return False

    def family(self) -> list[psutil.Process]:
        """The kernel, and every process that it has started."""
        if _children_of(self._parent.pid) == [self.process.pid] and _children_of(self.process.pid) == []:
            return [self.process]  # as a rule it is alone, and psutil would read about every process on the machine
        try:
            return list({self.process, *self._parent.children(recursive=True)})
        except psutil.Error:
            return [self.process]

    def has_one_worker(self) -> bool:
        """Whether the notebook has no thread or process of its own, which could use a second core."""
        try:
            return len(self.family()) == 1 and self.process.num_threads() <= self._threads_at_start
        except psutil.Error:
            return False

    def over_memory(self, family: list[psutil.Process]) -> bool:
        """Whether they use too much together. The quick measure may be too high, so the exact one confirms it."""
        return all(sum(_memory(process, exact) for process in family) > self.limit for exact in (False, True))

    def over_disk(self) -> bool:
        """Whether the box holds too much. It is measured only once in DISK_SECONDS."""
        if time.monotonic() < self.next_disk_look:
            return False
        self.next_disk_look = time.monotonic() + DISK_SECONDS
        total, pending = 0, [str(self.box)]
        while pending and total <= MAX_FOLDER_BYTES:
            with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
                for entry in entries:
                    total += _BYTES_PER_ENTRY + entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        return total > MAX_FOLDER_BYTES


def _children_of(pid: int) -> list[int] | None:
    """The ids of a process's children, or None where the system does not list them."""
    try:
        lists = [(thread / "children").read_bytes() for thread in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return None
    return [int(child) for listed in lists for child in listed.split()]


def _memory(process: psutil.Process, exact: bool) -> int:
    """The bytes that a process uses. The exact figure shares out the pages that forks have in common, and is slow."""
    with contextlib.suppress(psutil.Error):
        if exact and sys.platform == "linux":
            with contextlib.suppress(psutil.AccessDenied):
                return int(process.memory_full_info().pss)
        return int(process.memory_info().rss)
    return 0


def sends_signals(job: Job) -> bool:
    """Whether the notebook could stop or kill itself, as some do to restart their kernel on Colab."""
    sources = (*job.cells.values(), *job.student_files.modules.values())
    return any(map(_SENDS_SIGNALS.search, sources))


def require_own_crash(exit_status: int | None, may_signal_itself: bool) -> None:
    """Raises a Fault if the kernel was ended from outside.

    `exit_status` is as subprocess gives it. It is None if the kernel went down with its server.
    """
    if exit_status is None:
        raise Fault("The process that starts kernels was ended from outside.")
    if may_signal_itself:
        return
    name = next((name for name in _FROM_OUTSIDE if getattr(signal, name, None) == -exit_status), None)
    if name or (sys.platform == "win32" and exit_status == _WINDOWS_CTRL_C):
        raise Fault(f"The kernel was ended from outside ({name or 'Ctrl-C'}). The machine may be short of memory.")


def require_own_error(failure: Failure, may_signal_itself: bool) -> None:
    """Raises a Fault if the error came from outside, or from a limit of the machine."""
    if failure.type == "KeyboardInterrupt" and not may_signal_itself:
        raise Fault("The kernel was interrupted from outside.")
    if limit := name_the_limit(failure.errno):
        raise Fault(limit)


def require_room(box: Path) -> None:
    """Raises a Fault if the disk is full, since a write can then fail without any error reaching the notebook."""
    if shutil.disk_usage(box).free < MIN_FREE_BYTES:
        raise Fault(name_the_limit(errno.ENOSPC))


def name_the_limit(code: int | None) -> str | None:
    """For an error number that means a limit of this machine, a sentence that names it."""
    if code in (errno.ENOSPC, errno.EDQUOT):
        return f"The temporary folder, {tempfile.gettempdir()}, is full. Make room there, or set TMPDIR to another."
    if code == errno.ENFILE:
        return "This machine has too many files open."
    # Where the machine allows as much as the sandbox does, it is the notebook that went too far.
    if code == errno.EMFILE and (files := _limit("RLIMIT_NOFILE")) < MAX_OPEN_FILES:
        return f"This machine allows only {files} open files. Raise that limit with `ulimit -n`."
    if code == errno.EFBIG and (size := _limit("RLIMIT_FSIZE")) < MAX_FILE_BYTES:
        return f"This machine allows no file larger than {size / 2**20:.3g} MB. Raise that limit with `ulimit -f`."
    return None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def jobs_that_fit(wanted: int) -> int:
    """How many notebooks can run at once, with the files that this process may have open."""
    needed = _OPEN_FILES_FOR_GRADER + wanted * _OPEN_FILES_FOR_EACH_JOB
    if sys.platform != "win32" and _limit("RLIMIT_NOFILE") < needed:
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):  # the limit is raised as far as a process may
            highest = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (highest, hard))
    allowed = _limit("RLIMIT_NOFILE")
    return max(1, min(wanted, (allowed - _OPEN_FILES_FOR_GRADER) // _OPEN_FILES_FOR_EACH_JOB))


def _limit(name: str) -> int:
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    soft, _ = resource.getrlimit(getattr(resource, name))
    return sys.maxsize if soft == resource.RLIM_INFINITY else soft
