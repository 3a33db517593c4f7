"""The server's side of the seccomp filter: it decides on the forks and signals that the filter asks about.

Linux: keeps the parents that fork kernels, guards one kernel at a time, and ends all that was started.

It runs no cell and reads no submission.
"""

import contextlib
import errno
import fcntl
import json
import os
import select
import signal
import socket
import struct
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, NoReturn

import psutil

from checker.kernel import Report, box, linux, loading, parent, sandbox, seccomp
from checker.kernel.kernel import ReportingKernel
from checker.kernel.linux import number

MAX_TASKS = 128  # processes and threads together

# From linux/seccomp.h: two ioctls on the listener, and the structures that they take.
_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_REQUEST_BYTES = 80
_REQUEST_START = struct.Struct("QIIiIQi")  # struct seccomp_notif, as far as `_Request` goes
_RESPONSE = struct.Struct("QqiI")  # struct seccomp_notif_resp: id, return value, negative errno, flags
_FLAG_CONTINUE = 1  # let the call go ahead

_CALLERS_GROUP = 0  # as the target of a signal


class _Request(NamedTuple):
    id: int
    pid: int
    flags: int
    call_number: int
    architecture: int
    instruction_pointer: int
    first_argument: int


class Gate:
    """Limits the processes below one parent to MAX_TASKS, and their signals to each other.

    RLIMIT_NPROC would not do: it spares root and counts by user.
    """

    def __init__(self, listener: int, parent: int) -> None:
        self.listener = listener
        self.parent = psutil.Process(parent)
        self.tasks = 0  # at most; counted anew only when it reaches the limit
        self.fork_numbers = {number(name) for name in seccomp.FORKS}

    def decide(self) -> None:
        """Answer one request. The process that made the call waits until then."""
        with contextlib.suppress(FileNotFoundError):  # the caller has died meanwhile
            request = self._receive()
            if request.call_number in self.fork_numbers:
                self._respond(request, allowed=self._admit_task(), refusal=errno.EAGAIN)
            else:
                self._respond(request, allowed=self._may_signal(request.first_argument), refusal=errno.EPERM)

    def _receive(self) -> _Request:
        buffer = bytearray(_REQUEST_BYTES)
        fcntl.ioctl(self.listener, _RECEIVE, buffer)
        return _Request(*_REQUEST_START.unpack_from(buffer))

    def _respond(self, request: _Request, allowed: bool, refusal: int) -> None:
        error = 0 if allowed else -refusal
        flags = _FLAG_CONTINUE if allowed else 0
        fcntl.ioctl(self.listener, _SEND, _RESPONSE.pack(request.id, 0, error, flags))

    def _admit_task(self) -> bool:
        """Count one more task, if there is room for it."""
        if self.tasks >= MAX_TASKS:
            self.tasks = self._count_tasks()
        if self.tasks >= MAX_TASKS:
            return False
        self.tasks += 1
        return True

    def _count_tasks(self) -> int:
        count = 0
        for process in self._descendants():
            with contextlib.suppress(psutil.Error):
                count += process.num_threads()
        return count

    def _may_signal(self, target: int) -> bool:
        """`target` is a process id, or a group's id with a minus sign."""
        return target == _CALLERS_GROUP or abs(target) in {process.pid for process in self._descendants()}

    def _descendants(self) -> list[psutil.Process]:
        try:
            return self.parent.children(recursive=True)
        except psutil.NoSuchProcess:
            return []


_REAPING_SECONDS = 0.05  # if a kernel's end takes longer, it may have left processes behind


class _Over(Exception):
    """The grader has gone, or a process that we cannot do without has died."""


@dataclass
class _HeldParent:
    """The server's hold on one parent."""

    pid: int
    line: socket.socket
    template: Path  # what each of its kernels finds in the box
    gate: Gate | None = None

    def hang_up(self) -> None:
        """From here on, no fork succeeds below a confined parent."""
        self.line.close()
        if self.gate:
            os.close(self.gate.listener)


class Server:
    def __init__(
        self,
        kernel: ReportingKernel,
        extra_parts: list[str],
        root: Path,
        policy: dict[str, Any] | None,
        orders: int,
        replies: int,
    ) -> None:
        self._extra_parts = extra_parts
        self._kernel, self._root, self._box = kernel, root, root / "box"
        self._confinement = sandbox.Confinement(**policy) if policy else None
        self._orders: BinaryIO = os.fdopen(orders, "rb")
        self._replies: BinaryIO = os.fdopen(replies, "wb")
        self._parents: dict[str, _HeldParent] = {}  # by the name of its template

    def serve(self) -> NoReturn:
        """Each order is a line of JSON. When their pipe closes, even by the grader's death, all ends."""
        linux.prctl(linux.SET_CHILD_SUBREAPER, 1)
        try:
            with contextlib.suppress(_Over, BrokenPipeError):
                for line in self._orders:
                    self._obey(json.loads(line))
        finally:
            for held in self._parents.values():
                held.hang_up()
            _end_all()
            box.remove(self._root)
        os._exit(0)

    def _obey(self, order: dict[str, Any]) -> None:
        match order:
            case {"load": modules}:
                with loading.for_good():
                    self._extra_parts += loading.load(modules)
            case {"open": name, "opening": opening}:
                self._reply(self._open(name, opening))
            case {"kernel": name}:
                if name not in self._parents:  # the plain one, which has run nothing
                    box.renew(self._root / name)
                    if not self._start_parent(name, None, None):
                        raise _Over
                self._run_kernel(self._parents[name])

    def _reply(self, message: Report) -> None:
        self._replies.write(json.dumps(message).encode() + b"\n")
        self._replies.flush()

    def _open(self, name: str, opening: dict[str, Any]) -> Report:
        """Has a new parent run the opening. It stays only if all of that can be shared."""
        report: Report = {"cells": [], "is_whole": False}
        if self._start_parent(name, opening, opening["seconds"]):
            with contextlib.suppress(OSError, ValueError):
                found = json.loads((self._box / parent.REPORT_FILE).read_bytes())
                (self._box / parent.REPORT_FILE).unlink()
                if found["is_whole"]:
                    box.keep_as(self._box, self._root / name)
                report = found
        if not report["is_whole"]:
            self._parents.pop(name).hang_up()
            _end_all_but([held.pid for held in self._parents.values()])
            box.remove(self._root / name)
        return report

    def _start_parent(self, name: str, opening: dict[str, Any] | None, seconds: float | None) -> bool:
        """Returns whether it was ready in time."""
        box.fill(self._box, self._root / name)
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        pid = os.fork()
        if pid == 0:
            for own in (ours, self._orders, self._replies):
                own.close()
            for other in self._parents.values():
                other.hang_up()
            parent.Parent(self._kernel, self._box, self._confinement, theirs).live(opening)
        theirs.close()
        held = self._parents[name] = _HeldParent(pid, ours, self._root / name)
        if self._confinement and self._confinement.has_gate:
            _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
            held.gate = Gate(descriptors[0], pid) if descriptors else None
        return self._receive(ours, held.gate, seconds) == parent.READY

    def _run_kernel(self, held: _HeldParent) -> None:
        """Serves one kernel until the grader's next line says that it is done with it."""
        box.fill(self._box, held.template)
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours:
            with theirs:
                socket.send_fds(held.line, [parent.FORK], [theirs.fileno()])
            message = self._receive(ours, held.gate, None)
        if not message:  # it died while starting
            raise _Over
        announced = json.loads(message)
        self._reply(announced | {"parent": held.pid, "extra_parts": self._extra_parts})
        _wait_for([self._orders.fileno()], held.gate, None)
        if not self._orders.readline():
            raise _Over
        _end_kernel(announced["pid"], held)

    def _receive(self, line: socket.socket, gate: Gate | None, seconds: float | None) -> bytes:
        """Empty if the other side has died, or the time is up. The grader says nothing meanwhile, unless it goes."""
        ready = _wait_for([line.fileno(), self._orders.fileno()], gate, seconds)
        if ready == self._orders.fileno():
            raise _Over
        return b"" if ready is None else line.recv(4096)


def _wait_for(descriptors: list[int], gate: Gate | None, seconds: float | None) -> int | None:
    """The first of them with something to read, or None when the time is up. The gate is answered meanwhile."""
    poller = select.poll()
    for descriptor in [*descriptors, *([gate.listener] if gate else [])]:
        poller.register(descriptor, select.POLLIN)
    deadline = None if seconds is None else time.monotonic() + seconds
    while deadline is None or time.monotonic() < deadline:
        for descriptor, event in poller.poll(deadline and max(1000 * (deadline - time.monotonic()), 0)):
            if descriptor in descriptors:
                return descriptor
            if gate and event & select.POLLIN:
                gate.decide()
            else:  # every confined process has ended
                poller.unregister(descriptor)
    return None


def _end_kernel(kernel: int, held: _HeldParent) -> None:
    """The gate gives no answer meanwhile, so nothing new can start."""
    # The kernel is a child of our child, which has not reaped it. If that has died, the kernel is ours, and neither
    # have we. So its pid, and a group of that id, can only be its own.
    os.kill(kernel, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(kernel, signal.SIGKILL)
    held.line.send(parent.REAP)
    while _wait_for([held.line.fileno()], None, _REAPING_SECONDS) is None:
        _kill(psutil.Process(held.pid).children(recursive=True))
    with contextlib.suppress(ConnectionResetError):
        if held.line.recv(1) == parent.REAPED:
            return
    raise _Over


def _end_all_but(spared: Collection[int]) -> None:
    while others := [process for process in psutil.Process().children() if process.pid not in spared]:
        _kill(others)
        for process in others:  # their own children are then ours
            os.waitpid(process.pid, 0)


def _end_all() -> None:
    with contextlib.suppress(ChildProcessError):  # the proof that nothing is left
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                _kill(psutil.Process().children(recursive=True))


def _kill(descendants: list[psutil.Process]) -> None:
    """psutil makes sure that a pid has not passed to another process since it was listed."""
    for process in descendants:
        with contextlib.suppress(psutil.Error):
            process.kill()
