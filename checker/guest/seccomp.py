"""seccomp: what Landlock leaves open. That is the network, other processes, metadata and forks."""

import contextlib
import ctypes
import errno
import fcntl
import platform
import socket
import struct
from collections.abc import Iterable

import psutil

from checker.guest.linux import call

MAX_TASKS = 128  # processes and threads together

MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column below, audit architecture
_Numbers = dict[str, tuple[int, int | None]]
_SECCOMP, _SOCKET, _SOCKETPAIR, _CONNECT = (317, 277), (41, 198), (53, 199), (42, 203)
_FCNTL, _IOCTL, _SETPRIORITY = (72, 25), (16, 29), (141, 140)
_NEWEST_KNOWN = 452  # later calls, and the x32 ones, are reported as absent

# Libraries fall back on something else when these are absent.
_ABSENT: _Numbers = {
    "clone3": (435, 435), "io_uring_setup": (425, 425), "memfd_create": (319, 279), "memfd_secret": (447, 447),
    "pidfd_send_signal": (424, 424), "inotify_init": (253, None), "inotify_init1": (294, 26),
    "fanotify_init": (300, 262),
}  # fmt: skip
_REFUSED: _Numbers = {
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438), "unshare": (272, 97), "setns": (308, 268), "bpf": (321, 280),
    "perf_event_open": (298, 241), "userfaultfd": (323, 282), "syslog": (103, 116), "ioprio_set": (251, 30),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "semget": (64, 190), "semop": (65, 193),
    "semctl": (66, 191), "semtimedop": (220, 192), "msgget": (68, 186), "msgsnd": (69, 189),
    "msgrcv": (70, 188), "msgctl": (71, 187), "mq_open": (240, 180), "mq_unlink": (241, 181),
}  # fmt: skip
_UNSUPPORTED: _Numbers = {"fallocate": (285, 47)}  # it fills a disk faster than we can look
# Landlock cannot limit these to a folder. They report success, because copying a file calls them.
_IGNORED: _Numbers = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
}  # fmt: skip
_PRLIMIT = (302, 261)
# Ignored unless aimed at the caller. ZeroMQ aims them at its own threads, and aborts on a refusal.
_SCHEDULING: _Numbers = {
    "sched_setaffinity": (203, 122), "sched_setparam": (142, 118), "sched_setscheduler": (144, 119),
    "sched_setattr": (314, 274),
}  # fmt: skip
_FORKS: _Numbers = {"clone": (56, 220), "fork": (57, None), "vfork": (58, None)}
_SIGNALS: _Numbers = {
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
}  # fmt: skip
_SET_OWNER_FCNTLS = (8, 15)  # both direct SIGIO at another process
_REFUSED_IOCTLS = (0x8901, 0x8902, 0x40086602, 0x401C5820)  # the same two, and two that set a file's flags

_ALLOW, _ASK, _ERRNO, _KILL = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000
_REFUSE = _ERRNO | errno.EPERM
_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_RECEIVE, _SEND = 0xC0502100, 0xC0182101


def _step(code: int, value: int, then: int = 0, otherwise: int = 0) -> list[bytes]:
    return [struct.pack("HBBI", code, then, otherwise, value)]


def _when(value: int | None, steps: list[bytes]) -> list[bytes]:
    return [] if value is None else _step(_IF_EQUAL, value, 0, len(steps)) + steps


def _argument(index: int) -> list[bytes]:
    return _step(_LOAD, 16 + 8 * index)


def _among(values: Iterable[int], then: list[bytes], otherwise: int) -> list[bytes]:
    return [step for value in values for step in _when(value, then)] + _step(_RETURN, otherwise)


def program(guard_signals: bool, guard_connect: bool) -> bytes:
    """The filter. The two guards stand in for what older versions of Landlock lack."""
    column, architecture = MACHINES[platform.machine()]
    allow, refuse = _step(_RETURN, _ALLOW), _step(_RETURN, _REFUSE)
    # A datagram socket can send to a path without connecting.
    streams = _argument(1) + _step(_AND, 0xF) + _among([socket.SOCK_STREAM, socket.SOCK_SEQPACKET], allow, _REFUSE)
    local_streams = _argument(0) + _among([socket.AF_UNIX], streams, _REFUSE)
    steps = _step(_LOAD, 4) + _step(_IF_EQUAL, architecture, 1) + _step(_RETURN, _KILL)
    steps += _step(_LOAD, 0) + _step(_IF_ABOVE, _NEWEST_KNOWN, 0, 1) + _step(_RETURN, _ERRNO | errno.ENOSYS)
    for calls, outcome in (
        (_ABSENT.values(), _step(_RETURN, _ERRNO | errno.ENOSYS)),
        (_UNSUPPORTED.values(), _step(_RETURN, _ERRNO | errno.EOPNOTSUPP)),
        (_REFUSED.values(), refuse),
        (_IGNORED.values(), _step(_RETURN, _ERRNO)),
        (_SCHEDULING.values(), _argument(0) + _among([0], allow, _ERRNO)),
        ([_PRLIMIT], _argument(0) + _among([0], allow, _REFUSE)),
        ([_SETPRIORITY], _argument(0) + _among([0], _argument(1) + _among([0], allow, _REFUSE), _REFUSE)),
        ([_SOCKET, _SOCKETPAIR], local_streams),
        ([_FCNTL], _argument(1) + _among(_SET_OWNER_FCNTLS, refuse, _ALLOW)),
        ([_IOCTL], _argument(1) + _among(_REFUSED_IOCTLS, refuse, _ALLOW)),
        ([*_FORKS.values(), *(_SIGNALS.values() if guard_signals else ())], _step(_RETURN, _ASK)),
        ([_CONNECT] if guard_connect else [], refuse),
    ):
        for numbers in calls:
            steps += _when(numbers[column], outcome)
    return b"".join(steps + allow)


def is_available() -> bool:
    try:
        call("syscall", _SECCOMP[MACHINES[platform.machine()][0]], 2, 0, struct.pack("I", _ASK))
    except OSError:
        return False
    return True


def install(steps: bytes) -> int:
    """Apply the filter for good. Returns the descriptor on which its questions arrive."""
    code = ctypes.create_string_buffer(steps)
    header = struct.pack("HP", len(steps) // 8, ctypes.addressof(code))
    return call("syscall", _SECCOMP[MACHINES[platform.machine()][0]], 1, 8, header)


class Gate:
    """The server's answers to those questions. RLIMIT_NPROC would not do: it spares root and counts by user."""

    def __init__(self, listener: int) -> None:
        self.listener = listener
        self.tasks = 1  # at most; counted anew only when it reaches the limit
        self.forks = {numbers[MACHINES[platform.machine()][0]] for numbers in _FORKS.values()}

    def decide(self) -> None:
        question = bytearray(80)
        with contextlib.suppress(FileNotFoundError):  # the caller has died meanwhile
            fcntl.ioctl(self.listener, _RECEIVE, question)
            ticket, _, _, number, _, _, target = struct.unpack_from("QIIiIQi", question)
            error = self._admit() if number in self.forks else self._may_signal(target)
            fcntl.ioctl(self.listener, _SEND, struct.pack("QqiI", ticket, 0, -error, 0 if error else 1))

    def _admit(self) -> int:
        if self.tasks >= MAX_TASKS:
            self.tasks = 0
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    self.tasks += process.num_threads()
        if self.tasks >= MAX_TASKS:
            return errno.EAGAIN
        self.tasks += 1
        return 0

    def _may_signal(self, target: int) -> int:
        family = {process.pid for process in psutil.Process().children(recursive=True)}
        return 0 if target == 0 or abs(target) in family else errno.EPERM
