"""The seccomp filter, which guards what Landlock leaves open: the network, other processes, metadata and forks.

A filter is a program in the classic BPF language, and sees one system call at a time. It loads a number into its only
register, compares it, and returns an action. The functions at the end of this file each give a list of instructions,
and `+` joins them. This allows a call if its first argument is 0:

    _load_argument(0) + _if_equal(0, _finish(_ALLOW)) + _fail(errno.EPERM)
"""

import contextlib
import ctypes
import errno
import os
import platform
import socket
import struct
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from checker.kernel import landlock, linux

Code = list[bytes]

# What a filter can return (SECCOMP_RET_* in linux/seccomp.h).
_ALLOW = 0x7FFF0000
_ASK_LISTENER = 0x7FC00000
_KILL_PROCESS = 0x80000000
_RETURN_ERRNO = 0x00050000
_PRETEND_SUCCESS = _RETURN_ERRNO  # with an error number of 0: the call does nothing, and returns 0

# struct sock_filter: the operation, how many instructions to skip if true and if false, and the operand.
_INSTRUCTION = struct.Struct("HBBI")
_LOAD = 0x20
_AND = 0x54
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_ABOVE = 0x25
_RETURN = 0x06

# Where things are in struct seccomp_data.
_CALL_NUMBER_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
_ARGUMENTS_OFFSET = 16
_ARGUMENT_BYTES = 8


# Libraries fall back on something else when these are absent. A filter could not see the flags of clone3.
_ABSENT = (
    "clone3", "io_uring_setup", "memfd_create", "memfd_secret", "pidfd_send_signal",
    "inotify_init", "inotify_init1", "fanotify_init",
)  # fmt: skip
_UNSUPPORTED = ("fallocate",)  # it fills a disk faster than we can look
_REFUSED = (
    "ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd",
    "unshare", "setns", "bpf", "perf_event_open", "userfaultfd", "syslog", "ioprio_set",
    "add_key", "request_key", "keyctl",
    "shmget", "shmat", "shmctl", "semget", "semop", "semctl", "semtimedop",
    "msgget", "msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink",
)  # fmt: skip
# Landlock cannot limit these to a folder. They report success, because copying a file calls them.
_IGNORED = (
    "chmod", "fchmod", "fchmodat", "fchmodat2",
    "chown", "fchown", "lchown", "fchownat",
    "setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr",
    "utime", "utimes", "futimesat", "utimensat",
)  # fmt: skip
# Ignored unless aimed at the caller. ZeroMQ aims them at its own threads, and aborts on a refusal.
_SCHEDULING = ("sched_setaffinity", "sched_setparam", "sched_setscheduler", "sched_setattr")
FORKS = ("clone", "fork", "vfork")
_SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")

# Both direct SIGIO at another process.
_REFUSED_FCNTLS = {"F_SETOWN": 8, "F_SETOWN_EX": 15}
# The first two do the same. The others set a file's flags.
_REFUSED_IOCTLS = {
    "FIOSETOWN": 0x8901,
    "SIOCSPGRP": 0x8902,
    "FS_IOC_SETFLAGS": 0x40086602,
    "FS_IOC_FSSETXATTR": 0x401C5820,
}
_THE_CALLER = 0  # as a process id
_HIGHEST_PID = 2**22  # a negative number, which names a group, is above this too
_SOCKET_TYPE_BITS = 0xF  # the others are flags, such as SOCK_CLOEXEC
_NEW_USER_NAMESPACE = 0x10000000  # CLONE_NEWUSER. Every other kind needs a capability, which only this would give

# An operation and the flags of the seccomp call itself.
_SET_MODE_FILTER = 1
_FLAG_NEW_LISTENER = 8
_FLAG_WAIT_KILLABLE = 32  # once the listener has a request, no signal interrupts the wait for its answer


class _CallRule(NamedTuple):
    calls: Sequence[str]
    response: Code


def program(abi: int, has_listener: bool) -> bytes:
    """The filter for a parent and all its kernels. It also stands in for what this version of Landlock lacks."""
    rules = _rules_for_every_system()
    if abi < landlock.TRUNCATE_ABI:
        rules += _against_truncating()
    if abi < landlock.SOCKET_PATHS_ABI:
        rules.append(_CallRule(["connect"], _fail(errno.EPERM)))
    as_fork = _finish(_ASK_LISTENER if has_listener else _ALLOW)
    by_flags = _keep_bits(_NEW_USER_NAMESPACE) + _if_among([_NEW_USER_NAMESPACE], _fail(errno.EPERM), as_fork)
    rules.append(_CallRule(["clone"], _load_argument(0) + by_flags))
    rules.append(_CallRule(["fork", "vfork"], as_fork))
    if has_listener and abi < landlock.SCOPES_ABI:
        rules.append(_CallRule(_SIGNALS, _finish(_ASK_LISTENER)))
    return _compiled(rules)


def program_without_listener(abi: int) -> bytes:
    """A further filter for this very process, which leads a group, where the server cannot be asked about its forks.

    Nothing can leave the group, so one signal ends it all. Processes that are older than it cannot be signalled.
    """
    rules = [_CallRule(["setsid", "setpgid"], _finish(_PRETEND_SUCCESS))]
    if abi < landlock.SCOPES_ABI:
        allow, refuse, pid = _finish(_ALLOW), _fail(errno.EPERM), os.getpid()
        by_age = _if_above(_HIGHEST_PID, refuse) + _if_above(pid - 1, allow) + refuse
        rules.append(_CallRule(_SIGNALS, _if_argument(0, [_THE_CALLER, -pid % 2**32], then=allow, otherwise=by_age)))
    return _compiled(rules)


def install(code: bytes, with_listener: bool = False) -> int:
    """Applies the filter for good. Returns the listener, if any: the descriptor on which its requests arrive."""
    buffer = ctypes.create_string_buffer(code)
    header = struct.pack("HP", len(code) // _INSTRUCTION.size, ctypes.addressof(buffer))  # struct sock_fprog
    set_filter = partial(linux.call, "syscall", linux.number("seccomp"), _SET_MODE_FILTER)
    if not with_listener:
        return set_filter(0, header)
    with contextlib.suppress(OSError):  # Linux has this flag from version 5.19
        return set_filter(_FLAG_NEW_LISTENER | _FLAG_WAIT_KILLABLE, header)
    return set_filter(_FLAG_NEW_LISTENER, header)


def _rules_for_every_system() -> list[_CallRule]:
    allow = _finish(_ALLOW)
    refuse = _fail(errno.EPERM)
    ignore = _finish(_PRETEND_SUCCESS)

    allow_on_the_caller = _if_argument(1, [_THE_CALLER], then=allow, otherwise=refuse)
    # Not datagram sockets, which can send to a path without connecting.
    allow_streams = (
        _load_argument(1)
        + _keep_bits(_SOCKET_TYPE_BITS)
        + _if_among([socket.SOCK_STREAM, socket.SOCK_SEQPACKET], then=allow, otherwise=refuse)
    )
    return [
        _CallRule(_ABSENT, _fail(errno.ENOSYS)),
        _CallRule(_UNSUPPORTED, _fail(errno.EOPNOTSUPP)),
        _CallRule(_REFUSED, refuse),
        _CallRule(_IGNORED, ignore),
        _CallRule(_SCHEDULING, _if_argument(0, [_THE_CALLER], then=allow, otherwise=ignore)),
        _CallRule(["prlimit64"], _if_argument(0, [_THE_CALLER], then=allow, otherwise=refuse)),
        _CallRule(["setpriority"], _if_argument(0, [os.PRIO_PROCESS], then=allow_on_the_caller, otherwise=refuse)),
        _CallRule(["socket", "socketpair"], _if_argument(0, [socket.AF_UNIX], then=allow_streams, otherwise=refuse)),
        _CallRule(["fcntl"], _if_argument(1, _REFUSED_FCNTLS.values(), then=refuse, otherwise=allow)),
        _CallRule(["ioctl"], _if_argument(1, _REFUSED_IOCTLS.values(), then=refuse, otherwise=allow)),
    ]


def _against_truncating() -> list[_CallRule]:
    """Lets a file be shortened only by opening it for writing, which every version of Landlock limits."""
    refuse = _fail(errno.EACCES)
    without_writing = [os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE]
    by_flags = _keep_bits(os.O_TRUNC | os.O_ACCMODE) + _if_among(without_writing, refuse, _finish(_ALLOW))
    return [
        _CallRule(["truncate"], refuse),
        _CallRule(["open"], _load_argument(1) + by_flags),
        _CallRule(["openat"], _load_argument(2) + by_flags),
        _CallRule(["openat2"], _fail(errno.ENOSYS)),  # a filter cannot see its flags
    ]


def _compiled(rules: Iterable[_CallRule]) -> bytes:
    """The rules as one filter, which allows every call that they do not name."""
    architecture = linux.ARCHITECTURES[platform.machine()]
    # Under another architecture the same numbers would mean other calls.
    code = _instruction(_LOAD, _ARCHITECTURE_OFFSET) + _if_not_equal(architecture, _finish(_KILL_PROCESS))
    # Later calls, and the x32 ones, are reported as absent.
    code += _instruction(_LOAD, _CALL_NUMBER_OFFSET) + _if_above(linux.NEWEST_KNOWN, _fail(errno.ENOSYS))
    for rule in rules:
        for name in rule.calls:
            number = linux.number(name)
            if number is not None:
                code += _if_equal(number, rule.response)
    return b"".join(code + _finish(_ALLOW))


def _if_argument(index: int, values: Iterable[int], then: Code, otherwise: Code) -> Code:
    return _load_argument(index) + _if_among(values, then, otherwise)


def _load_argument(index: int) -> Code:
    """Loads the low 32 bits of an argument. The first has index 0."""
    return _instruction(_LOAD, _ARGUMENTS_OFFSET + _ARGUMENT_BYTES * index)


def _keep_bits(mask: int) -> Code:
    return _instruction(_AND, mask)


def _if_equal(value: int, then: Code) -> Code:
    return _instruction(_JUMP_IF_EQUAL, value, skip_if_false=len(then)) + then


def _if_not_equal(value: int, then: Code) -> Code:
    return _instruction(_JUMP_IF_EQUAL, value, skip_if_true=len(then)) + then


def _if_above(value: int, then: Code) -> Code:
    return _instruction(_JUMP_IF_ABOVE, value, skip_if_false=len(then)) + then


def _if_among(values: Iterable[int], then: Code, otherwise: Code) -> Code:
    """Runs `then` if the register holds one of the values. That must return, or it would run on into `otherwise`."""
    code: Code = []
    for value in values:
        code += _if_equal(value, then)
    return code + otherwise


def _fail(error_number: int) -> Code:
    """Makes the call fail with this `errno`."""
    return _finish(_RETURN_ERRNO | error_number)


def _finish(action: int) -> Code:
    return _instruction(_RETURN, action)


def _instruction(operation: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> Code:
    return [_INSTRUCTION.pack(operation, skip_if_true, skip_if_false, operand)]
