"""Makes the system calls that Python does not wrap, and knows their numbers on each kind of processor."""

import ctypes
import os
import platform
from typing import NamedTuple

SET_PDEATHSIG, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 1, 36, 38  # options of prctl


# By `platform.machine()`: the AUDIT_ARCH constant by which seccomp knows that processor.
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
NEWEST_KNOWN = 452  # the number of the newest call that the seccomp filter was written for


class _CallNumbers(NamedTuple):
    x86_64: int
    aarch64: int | None  # None if it has no such call


_NUMBERS = {
    "add_key": _CallNumbers(248, 217),
    "bpf": _CallNumbers(321, 280),
    "chmod": _CallNumbers(90, None),
    "chown": _CallNumbers(92, None),
    "clone": _CallNumbers(56, 220),
    "clone3": _CallNumbers(435, 435),
    "connect": _CallNumbers(42, 203),
    "fallocate": _CallNumbers(285, 47),
    "fanotify_init": _CallNumbers(300, 262),
    "fchmod": _CallNumbers(91, 52),
    "fchmodat": _CallNumbers(268, 53),
    "fchmodat2": _CallNumbers(452, 452),
    "fchown": _CallNumbers(93, 55),
    "fchownat": _CallNumbers(260, 54),
    "fcntl": _CallNumbers(72, 25),
    "fork": _CallNumbers(57, None),
    "fremovexattr": _CallNumbers(199, 16),
    "fsetxattr": _CallNumbers(190, 7),
    "futimesat": _CallNumbers(261, None),
    "inotify_init": _CallNumbers(253, None),
    "inotify_init1": _CallNumbers(294, 26),
    "io_uring_setup": _CallNumbers(425, 425),
    "ioctl": _CallNumbers(16, 29),
    "ioprio_set": _CallNumbers(251, 30),
    "keyctl": _CallNumbers(250, 219),
    "kill": _CallNumbers(62, 129),
    "lchown": _CallNumbers(94, None),
    "lremovexattr": _CallNumbers(198, 15),
    "lsetxattr": _CallNumbers(189, 6),
    "memfd_create": _CallNumbers(319, 279),
    "memfd_secret": _CallNumbers(447, 447),
    "mq_open": _CallNumbers(240, 180),
    "mq_unlink": _CallNumbers(241, 181),
    "msgctl": _CallNumbers(71, 187),
    "msgget": _CallNumbers(68, 186),
    "msgrcv": _CallNumbers(70, 188),
    "msgsnd": _CallNumbers(69, 189),
    "open": _CallNumbers(2, None),
    "openat": _CallNumbers(257, 56),
    "openat2": _CallNumbers(437, 437),
    "perf_event_open": _CallNumbers(298, 241),
    "pidfd_getfd": _CallNumbers(438, 438),
    "pidfd_send_signal": _CallNumbers(424, 424),
    "prlimit64": _CallNumbers(302, 261),
    "process_vm_readv": _CallNumbers(310, 270),
    "process_vm_writev": _CallNumbers(311, 271),
    "ptrace": _CallNumbers(101, 117),
    "removexattr": _CallNumbers(197, 14),
    "request_key": _CallNumbers(249, 218),
    "rt_sigqueueinfo": _CallNumbers(129, 138),
    "rt_tgsigqueueinfo": _CallNumbers(297, 240),
    "sched_setaffinity": _CallNumbers(203, 122),
    "sched_setattr": _CallNumbers(314, 274),
    "sched_setparam": _CallNumbers(142, 118),
    "sched_setscheduler": _CallNumbers(144, 119),
    "seccomp": _CallNumbers(317, 277),
    "semctl": _CallNumbers(66, 191),
    "semget": _CallNumbers(64, 190),
    "semop": _CallNumbers(65, 193),
    "semtimedop": _CallNumbers(220, 192),
    "setns": _CallNumbers(308, 268),
    "setpgid": _CallNumbers(109, 154),
    "setpriority": _CallNumbers(141, 140),
    "setsid": _CallNumbers(112, 157),
    "setxattr": _CallNumbers(188, 5),
    "shmat": _CallNumbers(30, 196),
    "shmctl": _CallNumbers(31, 195),
    "shmget": _CallNumbers(29, 194),
    "socket": _CallNumbers(41, 198),
    "socketpair": _CallNumbers(53, 199),
    "syslog": _CallNumbers(103, 116),
    "tgkill": _CallNumbers(234, 131),
    "tkill": _CallNumbers(200, 130),
    "truncate": _CallNumbers(76, 45),
    "unshare": _CallNumbers(272, 97),
    "userfaultfd": _CallNumbers(323, 282),
    "utime": _CallNumbers(132, None),
    "utimensat": _CallNumbers(280, 88),
    "utimes": _CallNumbers(235, None),
    "vfork": _CallNumbers(58, None),
}


_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *args: int | bytes | None) -> int:
    """Calls a function of the C library, and raises an OSError if it fails."""
    result: int = getattr(_libc, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in args))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def number(name: str) -> int | None:
    """The call's number on this machine, or None if this processor has no such call."""
    found: int | None = getattr(_NUMBERS[name], platform.machine())
    return found
