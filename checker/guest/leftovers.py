"""Finds what a process holds that its forks would have in common, or would lose. Linux only."""

import gc
import os
import signal
from pathlib import Path

_TIMERS = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)


class Leftovers:
    """Make this before the code in question runs."""

    def __init__(self, box: Path) -> None:
        self._box = str(box)
        self._descriptors = _open_descriptors()
        self._mappings = self._common_mappings()

    def are_there_any(self) -> bool:
        gc.collect()  # a file that nothing refers to any more is closed by this
        return (
            _has_threads()
            or _has_children()
            or _open_descriptors() != self._descriptors
            or self._common_mappings() != self._mappings
            or any(signal.getitimer(timer)[0] for timer in _TIMERS)
            or signal.getsignal(signal.SIGCHLD) != signal.SIG_DFL  # the parent could not wait for its kernels
        )

    def _common_mappings(self) -> list[str]:
        """Memory that a fork could write to for all, and files of the box, which each kernel gets a copy of."""
        lines = Path("/proc/self/maps").read_text(errors="replace").splitlines()
        return [line for line in lines if self._box in line or _is_shared_memory(line)]


def _is_shared_memory(mapping: str) -> bool:
    """Memory without a file is listed as deleted. It can be made writable later, which a library's file cannot."""
    permissions = mapping.split()[1]
    return permissions.endswith("s") and ("w" in permissions or mapping.endswith("(deleted)"))


def _has_threads() -> bool:
    return len(list(Path("/proc/self/task").iterdir())) > 1


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _open_descriptors() -> dict[str, Path]:
    links = list(Path("/proc/self/fd").iterdir())
    return {link.name: link.readlink() for link in links if link.is_symlink()}
