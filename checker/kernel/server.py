"""The server of kernels, on Linux. It keeps the parents that fork kernels, and has one kernel running at a time.

It is not confined, so it runs no cell and reads no submission. It decides on each fork, and ends all that was started.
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

from checker.kernel import Report, box, linux, parent, sandbox, seccomp
from checker.kernel.kernel import ReportingKernel, load_libraries

MAX_TASKS = 128  # processes and threads together
_REAPING_SECONDS = 0.05  # if a kernel's end takes longer, it may have left processes behind

# From linux/seccomp.h: two ioctls on the listener, and the structures that they take.
_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_REQUEST_BYTES = 80
_REQUEST_START = struct.Struct("QIIiIQi")  # struct seccomp_notif, as far as `_SeccompRequest` goes
_RESPONSE = struct.Struct("QqiI")  # struct seccomp_notif_resp: id, return value, negative errno, flags
_FLAG_CONTINUE = 1  # let the call go ahead

_CALLERS_GROUP = 0  # as the target of a signal


class _SeccompRequest(NamedTuple):
    id: int
    pid: int
    flags: int
    call_number: int
    architecture: int
    instruction_pointer: int
    first_argument: int


class Listener:
    """Answers the seccomp filter: the processes below one parent may have MAX_TASKS, and signal only each other.

    RLIMIT_NPROC would not do: it spares root and counts by user.
    """

    def __init__(self, descriptor: int, parent: int) -> None:
        self.descriptor = descriptor
        self.parent = psutil.Process(parent)
        self.tasks = 0  # at most; counted anew only when it reaches the limit
        self.fork_numbers = {linux.number(name) for name in seccomp.FORKS}

    def decide(self) -> None:
        """Answers one request. The process that made the call waits until then."""
        with contextlib.suppress(FileNotFoundError):  # the caller has died meanwhile
            buffer = bytearray(_REQUEST_BYTES)
            fcntl.ioctl(self.descriptor, _RECEIVE, buffer)
            request = _SeccompRequest(*_REQUEST_START.unpack_from(buffer))
            if request.call_number in self.fork_numbers:
                is_allowed, refusal = self._admit_task(), errno.EAGAIN
            else:
                is_allowed, refusal = self._may_signal(request.first_argument), errno.EPERM
            error, flags = (0, _FLAG_CONTINUE) if is_allowed else (-refusal, 0)
            fcntl.ioctl(self.descriptor, _SEND, _RESPONSE.pack(request.id, 0, error, flags))

    def _admit_task(self) -> bool:
        """Counts one more task, if there is room for it."""
        if self.tasks >= MAX_TASKS:
            self.tasks = 0
            for process in self._descendants():
                with contextlib.suppress(psutil.Error):
                    self.tasks += process.num_threads()
        if self.tasks >= MAX_TASKS:
            return False
        self.tasks += 1
        return True

    def _may_signal(self, target: int) -> bool:
        """Whether the target is below the parent. It is a process id, or a group's id with a minus sign."""
        return target == _CALLERS_GROUP or abs(target) in {process.pid for process in self._descendants()}

    def _descendants(self) -> list[psutil.Process]:
        try:
            return self.parent.children(recursive=True)
        except psutil.NoSuchProcess:
            return []


class _MustStop(Exception):
    """The grader has gone, or a process that we cannot do without has died."""


@dataclass
class _ParentProcess:
    """One parent, as the server knows it."""

    pid: int
    connection: socket.socket
    template: Path  # what each of its kernels finds in the box
    listener: Listener | None = None

    def disconnect(self) -> None:
        """Closes the connection and the listener. From then on, no fork succeeds below a confined parent."""
        self.connection.close()
        if self.listener:
            os.close(self.listener.descriptor)


class Server:
    """Follows the orders of run/launcher.py: to load libraries, to run an opening, or to start a kernel."""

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
        self._parents: dict[str, _ParentProcess] = {}  # by the name of its template

    def serve(self) -> NoReturn:
        """Follows orders, each a line of JSON. When their pipe closes, even by the grader's death, all ends."""
        linux.prctl(linux.SET_CHILD_SUBREAPER, 1)
        try:
            with contextlib.suppress(_MustStop, BrokenPipeError):
                for line in self._orders:
                    self._obey(json.loads(line))
        finally:
            for process in self._parents.values():
                process.disconnect()
            _end_all()
            box.remove(self._root)
        os._exit(0)

    def _obey(self, order: dict[str, Any]) -> None:
        match order:
            case {"load": modules}:
                for name in list(self._parents):  # they were forked without these
                    self._end_parent(name)
                self._extra_parts += load_libraries(modules)
            case {"open": name, "opening": opening}:
                self._reply(self._open(name, opening))
            case {"kernel": name}:
                if name not in self._parents:  # the plain one, which has run nothing
                    box.renew(self._root / name)
                    if not self._start_parent(name, None, None):
                        raise _MustStop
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
            self._end_parent(name)
        return report

    def _end_parent(self, name: str) -> None:
        self._parents.pop(name).disconnect()
        _end_all_but([other.pid for other in self._parents.values()])
        box.remove(self._root / name)

    def _start_parent(self, name: str, opening: dict[str, Any] | None, seconds: float | None) -> bool:
        """Forks a parent, and returns whether it was ready in time."""
        box.fill(self._box, self._root / name)
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        pid = os.fork()
        if pid == 0:
            for own in (ours, self._orders, self._replies):
                own.close()
            for other in self._parents.values():
                other.disconnect()
            parent.Parent(self._kernel, self._box, self._confinement, theirs).serve(opening)
        theirs.close()
        process = self._parents[name] = _ParentProcess(pid, ours, self._root / name)
        if self._confinement and self._confinement.has_listener:
            _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
            process.listener = Listener(descriptors[0], pid) if descriptors else None
        return self._receive(ours, process.listener, seconds) == parent.READY

    def _run_kernel(self, process: _ParentProcess) -> None:
        """Serves one kernel until the grader's next line says that it is done with it."""
        box.fill(self._box, process.template)
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours:
            with theirs:
                socket.send_fds(process.connection, [parent.FORK], [theirs.fileno()])
            message = self._receive(ours, process.listener, None)
        if not message:  # it died while starting
            raise _MustStop
        announced = json.loads(message)
        self._reply(announced | {"parent": process.pid, "extra_parts": self._extra_parts})
        _wait_for([self._orders.fileno()], process.listener, None)
        if not self._orders.readline():
            raise _MustStop
        _end_kernel(announced["pid"], process)

    def _receive(self, connection: socket.socket, listener: Listener | None, seconds: float | None) -> bytes:
        """The next message. It is empty if the other side has died, or the time is up."""
        ready = _wait_for([connection.fileno(), self._orders.fileno()], listener, seconds)
        if ready == self._orders.fileno():  # the grader says nothing meanwhile, unless it goes
            raise _MustStop
        return b"" if ready is None else connection.recv(4096)


def _wait_for(descriptors: list[int], listener: Listener | None, seconds: float | None) -> int | None:
    """The first descriptor with something to read, or None when the time is up. The filter is answered meanwhile."""
    poller = select.poll()
    for descriptor in [*descriptors, *([listener.descriptor] if listener else [])]:
        poller.register(descriptor, select.POLLIN)
    deadline = None if seconds is None else time.monotonic() + seconds
    while deadline is None or time.monotonic() < deadline:
        for descriptor, event in poller.poll(deadline and max(1000 * (deadline - time.monotonic()), 0)):
            if descriptor in descriptors:
                return descriptor
            if listener and event & select.POLLIN:
                listener.decide()
            else:  # every confined process has ended
                poller.unregister(descriptor)
    return None


def _end_kernel(kernel: int, process: _ParentProcess) -> None:
    """Ends a kernel and all its processes. The listener gives no answer meanwhile, so nothing new can start."""
    # The kernel is a child of our child, which has not reaped it. If that has died, the kernel is ours, and neither
    # have we. So its pid, and a group of that id, can only be its own.
    os.kill(kernel, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(kernel, signal.SIGKILL)
    process.connection.send(parent.REAP)
    while _wait_for([process.connection.fileno()], None, _REAPING_SECONDS) is None:
        _kill(psutil.Process(process.pid).children(recursive=True))
    with contextlib.suppress(ConnectionResetError):
        if process.connection.recv(1) == parent.REAPED:
            return
    raise _MustStop


def _end_all_but(spared: Collection[int]) -> None:
    """Ends every process below the server, except these children and what is below them."""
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
    """Kills each process. psutil makes sure that a pid has not passed to another since it was listed."""
    for process in descendants:
        with contextlib.suppress(psutil.Error):
            process.kill()
