"""Watches a kernel's use of memory and disk from outside."""

import contextlib
import os
import re
import sys
import time
from pathlib import Path

import psutil

from checker.run.launcher import Kernel

MAX_FOLDER_BYTES = 2 * 2**30
DISK_SECONDS = 0.5
_BYTES_PER_ENTRY = 2**14  # so that a flood of empty files counts too


class Meter:
    def __init__(self, kernel: Kernel, memory_mb: int) -> None:
        self.process = psutil.Process(kernel.pid)
        self.server = psutil.Process(kernel.server)
        self._parent = psutil.Process(kernel.parent)
        if kernel.parent not in (self.process.pid, self.process.ppid()):
            raise psutil.NoSuchProcess(kernel.pid)  # the kernel is gone, and another process has its id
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

    def over_memory(self, family: list[psutil.Process]) -> bool:
        """The quick measure may be too high, so it is confirmed by the exact one."""
        return all(sum(_memory(process, exact) for process in family) > self.limit for exact in (False, True))

    def over_disk(self) -> bool:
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
    """None where the system does not list them."""
    try:
        lists = [(thread / "children").read_bytes() for thread in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return None
    return [int(child) for listed in lists for child in listed.split()]


def _memory(process: psutil.Process, exact: bool) -> int:
    """The exact figure shares out the pages that forks have in common, and is slow."""
    with contextlib.suppress(psutil.Error):
        if exact and sys.platform == "linux":
            with contextlib.suppress(psutil.AccessDenied):
                return int(process.memory_full_info().pss)
        return int(process.memory_info().rss)
    return 0
