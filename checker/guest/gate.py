"""The server's side of the seccomp filter: it decides on the forks and signals that the filter asks about."""

import contextlib
import errno
import fcntl
import struct
from typing import NamedTuple

import psutil

from checker.guest import seccomp, syscalls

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
        self.fork_numbers = {syscalls.number(name) for name in seccomp.FORKS}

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
