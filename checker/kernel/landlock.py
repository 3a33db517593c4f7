"""Landlock: which files a process may touch, and whom it may signal. The constants are from linux/landlock.h."""

import os
import stat
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from checker.kernel.linux import call

# Landlock's versions, each named for what it was the first to limit.
MOVING_ABI = 2  # before it, no file can move to another folder
TRUNCATE_ABI = 3
_DEVICE_IOCTL_ABI = 5
SCOPES_ABI = 6  # signals and abstract sockets
SOCKET_PATHS_ABI = 9

# Its system calls, which have the same numbers on x86_64 and aarch64, and their options.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_FLAG_GET_VERSION = 1
_RULE_PATH_BENEATH = 1

# Rights, one bit each. Those that are not named here create, remove and move things.
_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
LIST = 1 << 3
_MAKE_CHARACTER_DEVICE = 1 << 6
_MAKE_BLOCK_DEVICE = 1 << 11
_MOVE = 1 << 13
_TRUNCATE = 1 << 14
_IOCTL_DEVICE = 1 << 15
_RESOLVE_SOCKET = 1 << 16

_RIGHTS_BY_ABI = {
    1: _MOVE - 1,  # every bit below that one
    MOVING_ABI: _MOVE,
    TRUNCATE_ABI: _TRUNCATE,
    _DEVICE_IOCTL_ABI: _IOCTL_DEVICE,
    SOCKET_PATHS_ABI: _RESOLVE_SOCKET,
}
_ALL_RIGHTS = sum(_RIGHTS_BY_ABI.values())
_RIGHTS_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEVICE  # the others need a folder
READ = _EXECUTE | _READ_FILE | LIST
READ_WRITE = _ALL_RIGHTS & ~(_MAKE_CHARACTER_DEVICE | _MAKE_BLOCK_DEVICE)

# What a process cannot reach outside its sandbox.
_SCOPE_ABSTRACT_SOCKETS = 1 << 0
_SCOPE_SIGNALS = 1 << 1


class Rule(NamedTuple):
    """Grants rights on a file, or on a folder and everything below it."""

    path: str
    rights: int


def abi() -> int:
    """This system's version of Landlock, or 0 if it has none."""
    try:
        return call("syscall", _CREATE_RULESET, None, 0, _FLAG_GET_VERSION)
    except OSError:
        return 0


def readable(folder: Path, private: Iterable[Path]) -> Iterator[Rule]:
    """Rules to read a folder, except the private paths in it. Landlock can only allow, so it allows their siblings."""
    private_inside = [path for path in private if path.is_relative_to(folder)]
    if not private_inside:
        yield Rule(str(folder), READ)
    elif folder not in private_inside:
        yield Rule(str(folder), LIST)
        for child in folder.iterdir():
            if not child.is_symlink():
                yield from readable(child, private_inside)


def restrict(rules: Iterable[Rule], version: int) -> None:
    """Limits this process and its future children, for good, to what the rules grant."""
    known_rights = sum(rights for since, rights in _RIGHTS_BY_ABI.items() if since <= version)
    network_rights = 0  # the network is left to seccomp
    scopes = (_SCOPE_ABSTRACT_SOCKETS | _SCOPE_SIGNALS) if version >= SCOPES_ABI else 0
    # struct landlock_ruleset_attr: all this is denied wherever no rule grants it.
    attributes = struct.pack("QQQ", known_rights, network_rights, scopes)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for rule in rules:
        _add_rule(ruleset, rule.path, rule.rights & known_rights)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _add_rule(ruleset: int, path: str, rights: int) -> None:
    """Grants rights on a path, unless it is missing or out of reach anyway."""
    try:
        descriptor = call("open", os.fsencode(path), os.O_PATH)  # in a kernel, os.open has a hook
    except (FileNotFoundError, PermissionError):
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _RIGHTS_ON_FILES
    attributes = struct.pack("=Qi", rights, descriptor)  # struct landlock_path_beneath_attr
    call("syscall", _ADD_RULE, ruleset, _RULE_PATH_BENEATH, attributes, 0)
    os.close(descriptor)
