"""The limits that the machine puts on the grader, as opposed to those that the course puts on a notebook.

Tells what the machine did to a run from what the notebook did. An accident is a Fault, and is never saved.
"""

import contextlib
import errno
import os
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from checker.errors import Fault
from checker.kernel import MAX_FILE_BYTES, MAX_OPEN_FILES
from checker.kernel.observation import Failure
from checker.run.job import Job

_OPEN_FILES_FOR_GRADER = 16
_OPEN_FILES_FOR_EACH_JOB = 16


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def jobs_that_fit(wanted: int) -> int:
    """How many notebooks can run at once, with the files that this process may have open."""
    needed = _OPEN_FILES_FOR_GRADER + wanted * _OPEN_FILES_FOR_EACH_JOB
    allowed = _allow_open_files(needed)
    return max(1, min(wanted, (allowed - _OPEN_FILES_FOR_GRADER) // _OPEN_FILES_FOR_EACH_JOB))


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


def _limit(name: str) -> int:
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    soft, _ = resource.getrlimit(getattr(resource, name))
    return sys.maxsize if soft == resource.RLIM_INFINITY else soft


def _allow_open_files(needed: int) -> int:
    """Raises the limit toward `needed`, as far as a process may. Returns the limit."""
    if sys.platform != "win32" and _limit("RLIMIT_NOFILE") < needed:
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            highest = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (highest, hard))
    return _limit("RLIMIT_NOFILE")


MIN_FREE_BYTES = 2**20
_SENDS_SIGNALS = re.compile(
    r"\b(kill|killpg|raise_signal|pthread_kill|interrupt_main|terminate|suspend|send_signal)\("
    r"|\b(kill|pkill|killall|taskkill)[ \"']+[-/$,\w]|raise KeyboardInterrupt|KeyboardInterrupt\("
)
# A process does not get these from its own mistakes, as it may get SIGSEGV or SIGABRT.
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT")
_WINDOWS_CTRL_C = 0xC000013A


def sends_signals(job: Job) -> bool:
    """Whether the notebook could stop or kill itself, as some do to restart their kernel on Colab."""
    modules = (data for name, data in job.student_files.content.items() if name.endswith(".py"))
    sources = (*job.cells.values(), *(data.decode(errors="replace") for data in modules))
    return any(map(_SENDS_SIGNALS.search, sources))


def require_own_crash(exit_status: int | None, may_signal_itself: bool) -> None:
    """`exit_status` is as subprocess gives it. It is None if the kernel went down with its server."""
    if exit_status is None:
        raise Fault("The process that starts kernels was ended from outside.")
    if may_signal_itself:
        return
    name = next((name for name in _FROM_OUTSIDE if getattr(signal, name, None) == -exit_status), None)
    if name or (sys.platform == "win32" and exit_status == _WINDOWS_CTRL_C):
        raise Fault(f"The kernel was ended from outside ({name or 'Ctrl-C'}). The machine may be short of memory.")


def require_own_error(failure: Failure, may_signal_itself: bool) -> None:
    if failure.type == "KeyboardInterrupt" and not may_signal_itself:
        raise Fault("The kernel was interrupted from outside.")
    if limit := name_the_limit(failure.errno):
        raise Fault(limit)


def require_room(box: Path) -> None:
    """With a full disk, a write can fail without any error reaching the notebook."""
    if shutil.disk_usage(box).free < MIN_FREE_BYTES:
        raise Fault(name_the_limit(errno.ENOSPC))
