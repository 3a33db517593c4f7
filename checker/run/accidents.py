"""Tells what the machine did to a run from what the notebook did. An accident is a Fault, and is never saved."""

import errno
import re
import shutil
import signal
import sys
from pathlib import Path

from checker.errors import Fault
from checker.records.job import Job
from checker.records.observation import Failure
from checker.run.system_limits import name_the_limit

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
