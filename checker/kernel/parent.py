"""A parent of kernels, on Linux: a confined process that runs an opening once, and then forks a kernel for each job.

It never reads a submission.
"""

import contextlib
import gc
import importlib
import json
import os
import pickle
import random
import resource
import signal
import socket
import sys
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

import psutil

from checker.kernel import Report, linux, sandbox
from checker.kernel.kernel import ReportingKernel
from checker.kernel.shell import HeadlessShell
from checker.kernel.surroundings.paths import SystemFolders

_TIMERS = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)


# What the server and a parent say to each other.
LISTENER, READY, FORK, REAP, REAPED = b"g", b"r", b"f", b"w", b"e"
REPORT_FILE = "opening.json"  # in the box; it may be too long for a message


class Parent:
    """The work of one parent process, which is a fresh fork of the server."""

    def __init__(
        self, kernel: ReportingKernel, box: Path, confinement: sandbox.Confinement | None, server: socket.socket
    ) -> None:
        self._kernel, self._box, self._confinement, self._server = kernel, box, confinement, server
        # A generator that the opening has seeded or drawn from goes on from there. Any other is seeded afresh.
        self._python_random_state: tuple[Any, ...] | None = None
        self._keeps_numpy_random_state = False

    def serve(self, opening: dict[str, Any] | None) -> NoReturn:
        """Confines this process, runs the opening if there is one, and then forks kernels as the server asks."""
        try:
            _start_own_session()
            linux.prctl(linux.SET_CHILD_SUBREAPER, 1)  # a kernel's orphans come to us, so none can slip away
            if self._confinement and (listener := self._confinement.apply(self._box)):
                socket.send_fds(self._server, [LISTENER], [listener])
                os.close(listener)
            os.chdir(self._box / "work")
            _reseed_numpy()
            if opening:
                self._run_opening(opening)
            self._folder = Path.cwd()
            HeadlessShell.instance().surroundings.note_modules(SystemFolders())
            self._server.send(READY)
            self._follow_orders()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _run_opening(self, opening: dict[str, Any]) -> None:
        """Runs it within its memory limit, and leaves a report in the box."""
        report_file = os.open(self._box / REPORT_FILE, os.O_WRONLY | os.O_CREAT)
        log = os.dup(2)
        os.dup2(1, 2)  # as in a kernel
        memory_before = psutil.Process().memory_info()
        _limit_memory(memory_before.data + opening["memory_bytes"])
        python_before, numpy_before = random.getstate(), _numpy_random_state()
        report = self._run_given_cells(opening)
        report["added_bytes"] = max(psutil.Process().memory_info().rss - memory_before.rss, 0)
        _limit_memory(None)
        self._python_random_state = None if random.getstate() == python_before else random.getstate()
        self._keeps_numpy_random_state = _numpy_random_state() != numpy_before
        gc.freeze()
        os.dup2(log, 2)
        os.close(log)
        with os.fdopen(report_file, "wb") as file:
            file.write(json.dumps(report).encode())

    def _run_given_cells(self, opening: dict[str, Any]) -> Report:
        """Returns the outcome of those `cells` that can be shared, and whether the opening `is_whole`."""
        held_at_start = _files_and_memory(self._box)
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
            if _is_safe_to_fork(self._box, held_at_start):
                shareable = len(outcomes)
        is_whole = False
        if shareable == len(opening["cells"]):
            with contextlib.suppress(Exception):  # each notebook is to meet this error by itself
                for module in opening["imports"]:
                    importlib.import_module(module)
                is_whole = _is_safe_to_fork(self._box, held_at_start)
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
            isolation = self._confinement.guards if self._confinement else []
            server.send(json.dumps({"connection": connection, "pid": os.getpid(), "isolation": isolation}).encode())
            server.close()

        self._server.close()
        _start_own_session()
        if self._confinement:
            self._confinement.narrow()
        if self._python_random_state:  # at a fork, Python seeds its own generator afresh
            random.setstate(self._python_random_state)
        if not self._keeps_numpy_random_state:
            _reseed_numpy()
        linux.call("chdir", bytes(self._folder))  # its copy is a new folder, and os.chdir has a hook by now
        self._kernel.serve(self._box, True, announce)
        os._exit(1)


def _start_own_session() -> None:
    """Gives this process a group of its own, and has it killed when its parent dies."""
    os.setsid()
    linux.prctl(linux.SET_PDEATHSIG, signal.SIGKILL)


def _limit_memory(limit: int | None) -> None:
    """Limits the opening, which nothing watches from outside. One that needs more is run and judged in each kernel."""
    _, highest = resource.getrlimit(resource.RLIMIT_DATA)
    is_lower = limit is not None and (highest == resource.RLIM_INFINITY or limit < highest)
    resource.setrlimit(resource.RLIMIT_DATA, (limit if limit and is_lower else highest, highest))


def _is_safe_to_fork(box: Path, held_at_start: set[str]) -> bool:
    """Whether the opening has left nothing that forks would have in common, or would lose."""
    gc.collect()  # a file that nothing refers to any more is closed by this
    with contextlib.suppress(ChildProcessError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return False  # there is a child process
    return (
        len(list(Path("/proc/self/task").iterdir())) == 1  # thread
        and _files_and_memory(box) == held_at_start
        and not any(signal.getitimer(timer)[0] for timer in _TIMERS)
        and signal.getsignal(signal.SIGCHLD) == signal.SIG_DFL  # or the parent could not wait for its kernels
    )


def _files_and_memory(box: Path) -> set[str]:
    """This process's open files, the files of the box that it has mapped, and memory that a fork would share."""
    links = list(Path("/proc/self/fd").iterdir())
    held = {f"{link.name} {link.readlink()}" for link in links if link.is_symlink()}
    for mapping in Path("/proc/self/maps").read_text(errors="replace").splitlines():
        permissions = mapping.split()[1]
        # Memory without a file is listed as deleted. It can be made writable later, which a library's file cannot.
        is_shared = permissions.endswith("s") and ("w" in permissions or mapping.endswith("(deleted)"))
        if is_shared or str(box) in mapping:
            held.add(mapping)
    return held


def _numpy_random_state() -> bytes | None:
    numpy_random = sys.modules.get("numpy.random")
    return pickle.dumps(numpy_random.get_state(legacy=False)) if numpy_random else None


def _reseed_numpy() -> None:
    """Seeds NumPy afresh. Otherwise every fork would draw the same numbers, and a missing seed would not show."""
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
