"""System calls that Python does not wrap.

The numbers of Linux's system calls, which differ from one kind of processor to another.
"""

import ctypes
import os
import platform
from typing import NamedTuple

SET_PDEATHSIG, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 1, 36, 38

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *args: int | bytes | None) -> int:
    result: int = getattr(_libc, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in args))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


# By `platform.machine()`: the AUDIT_ARCH constant by which seccomp knows that processor.
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
NEWEST_KNOWN = 452


class _Numbers(NamedTuple):
    x86_64: int
    aarch64: int | None  # None if it has no such call


_NUMBERS = {
    "add_key": _Numbers(248, 217),
    "bpf": _Numbers(321, 280),
    "chmod": _Numbers(90, None),
    "chown": _Numbers(92, None),
    "clone": _Numbers(56, 220),
    "clone3": _Numbers(435, 435),
    "connect": _Numbers(42, 203),
    "fallocate": _Numbers(285, 47),
    "fanotify_init": _Numbers(300, 262),
    "fchmod": _Numbers(91, 52),
    "fchmodat": _Numbers(268, 53),
    "fchmodat2": _Numbers(452, 452),
    "fchown": _Numbers(93, 55),
    "fchownat": _Numbers(260, 54),
    "fcntl": _Numbers(72, 25),
    "fork": _Numbers(57, None),
    "fremovexattr": _Numbers(199, 16),
    "fsetxattr": _Numbers(190, 7),
    "futimesat": _Numbers(261, None),
    "inotify_init": _Numbers(253, None),
    "inotify_init1": _Numbers(294, 26),
    "io_uring_setup": _Numbers(425, 425),
    "ioctl": _Numbers(16, 29),
    "ioprio_set": _Numbers(251, 30),
    "keyctl": _Numbers(250, 219),
    "kill": _Numbers(62, 129),
    "lchown": _Numbers(94, None),
    "lremovexattr": _Numbers(198, 15),
    "lsetxattr": _Numbers(189, 6),
    "memfd_create": _Numbers(319, 279),
    "memfd_secret": _Numbers(447, 447),
    "mq_open": _Numbers(240, 180),
    "mq_unlink": _Numbers(241, 181),
    "msgctl": _Numbers(71, 187),
    "msgget": _Numbers(68, 186),
    "msgrcv": _Numbers(70, 188),
    "msgsnd": _Numbers(69, 189),
    "open": _Numbers(2, None),
    "openat": _Numbers(257, 56),
    "openat2": _Numbers(437, 437),
    "perf_event_open": _Numbers(298, 241),
    "pidfd_getfd": _Numbers(438, 438),
    "pidfd_send_signal": _Numbers(424, 424),
    "prlimit64": _Numbers(302, 261),
    "process_vm_readv": _Numbers(310, 270),
    "process_vm_writev": _Numbers(311, 271),
    "ptrace": _Numbers(101, 117),
    "removexattr": _Numbers(197, 14),
    "request_key": _Numbers(249, 218),
    "rt_sigqueueinfo": _Numbers(129, 138),
    "rt_tgsigqueueinfo": _Numbers(297, 240),
    "sched_setaffinity": _Numbers(203, 122),
    "sched_setattr": _Numbers(314, 274),
    "sched_setparam": _Numbers(142, 118),
    "sched_setscheduler": _Numbers(144, 119),
    "seccomp": _Numbers(317, 277),
    "semctl": _Numbers(66, 191),
    "semget": _Numbers(64, 190),
    "semop": _Numbers(65, 193),
    "semtimedop": _Numbers(220, 192),
    "setns": _Numbers(308, 268),
    "setpgid": _Numbers(109, 154),
    "setpriority": _Numbers(141, 140),
    "setsid": _Numbers(112, 157),
    "setxattr": _Numbers(188, 5),
    "shmat": _Numbers(30, 196),
    "shmctl": _Numbers(31, 195),
    "shmget": _Numbers(29, 194),
    "socket": _Numbers(41, 198),
    "socketpair": _Numbers(53, 199),
    "syslog": _Numbers(103, 116),
    "tgkill": _Numbers(234, 131),
    "tkill": _Numbers(200, 130),
    "truncate": _Numbers(76, 45),
    "unshare": _Numbers(272, 97),
    "userfaultfd": _Numbers(323, 282),
    "utime": _Numbers(132, None),
    "utimensat": _Numbers(280, 88),
    "utimes": _Numbers(235, None),
    "vfork": _Numbers(58, None),
}


def number(name: str) -> int | None:
    """The call's number on this machine, or None if this processor has no such call."""
    found: int | None = getattr(_NUMBERS[name], platform.machine())
    return found
