"""Finds what a process holds that its forks would have in common, or would lose. Linux only.

Linux: a confined process that runs an opening once, and then forks kernels. It never reads a submission.
"""

import contextlib
import gc
import importlib
import json
import os
import resource
import signal
import socket
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

import psutil

from checker.kernel import Report, linux, sandbox
from checker.kernel.kernel import ReportingKernel
from checker.kernel.seeding import Generators, seed_afresh
from checker.kernel.shell import HeadlessShell
from checker.kernel.surroundings.paths import Places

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


# What the server and a parent say to each other.
GATE, READY, FORK, REAP, REAPED = b"g", b"r", b"f", b"w", b"e"
REPORT_FILE = "opening.json"  # in the box; it may be too long for a message


class Parent:
    def __init__(
        self, kernel: ReportingKernel, box: Path, confinement: sandbox.Confinement | None, server: socket.socket
    ) -> None:
        self._kernel, self._box, self._confinement, self._server = kernel, box, confinement, server

    def live(self, opening: dict[str, Any] | None) -> NoReturn:
        """Call this in a fresh fork of the server."""
        try:
            _stand_apart()
            linux.prctl(linux.SET_CHILD_SUBREAPER, 1)  # a kernel's orphans come to us, so none can slip away
            if self._confinement and (listener := self._confinement.apply(self._box)):
                socket.send_fds(self._server, [GATE], [listener])
                os.close(listener)
            os.chdir(self._box / "work")
            seed_afresh()
            self._generators = Generators()
            if opening:
                self._open(opening)
            self._folder = Path.cwd()
            HeadlessShell.instance().surroundings.note_modules(Places())
            self._server.send(READY)
            self._follow_orders()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _open(self, opening: dict[str, Any]) -> None:
        report_file = os.open(self._box / REPORT_FILE, os.O_WRONLY | os.O_CREAT)
        log = os.dup(2)
        os.dup2(1, 2)  # as in a kernel
        memory_before = psutil.Process().memory_info()
        _limit_memory(memory_before.data + opening["memory_bytes"])
        report = self._run(opening)
        report["added_bytes"] = max(psutil.Process().memory_info().rss - memory_before.rss, 0)
        _limit_memory(None)
        self._generators.note_changes()
        gc.freeze()
        os.dup2(log, 2)
        os.close(log)
        with os.fdopen(report_file, "wb") as file:
            file.write(json.dumps(report).encode())

    def _run(self, opening: dict[str, Any]) -> Report:
        """`cells` has the outcome of those cells that can be shared, and `is_whole` says whether that holds for all."""
        leftovers = Leftovers(self._box)
        outcomes: list[Report] = []
        shareable = 0
        if opening["cells"]:
            self._kernel.begin(self._box, opening["begin"])
        for cell in opening["cells"]:
            began, used = time.monotonic(), time.process_time()
            reply = self._kernel.run_given_cell(cell["code"], cell["seed"])
            if reply is None or time.monotonic() - began > opening["cell_seconds"]:
                break
            outcomes.append({"reply": reply, "seconds": time.process_time() - used})
            shareable = shareable if leftovers.are_there_any() else len(outcomes)
        is_whole = shareable == len(opening["cells"]) and _load(opening["imports"]) and not leftovers.are_there_any()
        return {"cells": outcomes[:shareable], "is_whole": is_whole}

    def _follow_orders(self) -> None:
        while True:
            order, descriptors, _, _ = socket.recv_fds(self._server, 1, 1)
            if order == FORK:
                if os.fork() == 0:
                    self._become_kernel(socket.socket(fileno=descriptors[0]))
                os.close(descriptors[0])
            elif order == REAP:
                with contextlib.suppress(ChildProcessError):  # the proof that nothing is left
                    while True:
                        os.wait()
                self._server.send(REAPED)
            else:
                return

    def _become_kernel(self, server: socket.socket) -> NoReturn:
        def announce(connection: dict[str, Any]) -> None:
            os.dup2(1, 2)
            isolation = self._confinement.applied if self._confinement else []
            server.send(json.dumps({"connection": connection, "pid": os.getpid(), "isolation": isolation}).encode())
            server.close()

        self._server.close()
        _stand_apart()
        if self._confinement:
            self._confinement.narrow()
        self._generators.after_fork()
        linux.call("chdir", bytes(self._folder))  # its copy is a new folder, and os.chdir has a hook by now
        self._kernel.serve(self._box, True, announce)
        os._exit(1)


def _stand_apart() -> None:
    """A group of its own, and no life after its parent's."""
    os.setsid()
    linux.prctl(linux.SET_PDEATHSIG, signal.SIGKILL)


def _limit_memory(limit: int | None) -> None:
    """Nothing watches an opening from outside. One that meets this limit runs in each kernel, where it is judged."""
    _, highest = resource.getrlimit(resource.RLIMIT_DATA)
    is_lower = limit is not None and (highest == resource.RLIM_INFINITY or limit < highest)
    resource.setrlimit(resource.RLIMIT_DATA, (limit if limit and is_lower else highest, highest))


def _load(modules: list[str]) -> bool:
    try:
        for module in modules:
            importlib.import_module(module)
    except Exception:  # each notebook is to meet this error by itself
        return False
    return True
