"""Landlock: which files a process may touch, and whom it may signal."""

import os
import stat
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

from checker.guest.linux import call

MIN_ABI = 3  # the first that stops truncation
SCOPES_ABI = 6  # signals and abstract sockets
SOCKET_PATHS_ABI = 9

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, LIST = 1, 2, 4, 8
_MAKE_DEVICE = 1 << 6 | 1 << 11
_TRUNCATE, _IOCTL_DEVICE, _RESOLVE_SOCKET = 1 << 14, 1 << 15, 1 << 16
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEVICE
READ = _EXECUTE | _READ_FILE | LIST
READ_WRITE = (1 << 17) - 1 & ~_MAKE_DEVICE

Rule = tuple[str, int]


def abi() -> int:
    try:
        return call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def readable(folder: Path, private: Iterable[Path]) -> Iterator[Rule]:
    """Rules for a folder less the private paths in it. Landlock can only allow, so it allows their siblings."""
    inside = [path for path in private if path.is_relative_to(folder)]
    if not inside:
        yield str(folder), READ
    elif folder not in inside:
        yield str(folder), LIST
        for child in folder.iterdir():
            if not child.is_symlink():
                yield from readable(child, inside)


def restrict(rules: Iterable[Rule], version: int) -> None:
    handled = _IOCTL_DEVICE - 1
    handled |= (_IOCTL_DEVICE if version >= 5 else 0) | (_RESOLVE_SOCKET if version >= SOCKET_PATHS_ABI else 0)
    attributes = struct.pack("QQQ", handled, 0, 0b11 if version >= SCOPES_ABI else 0)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, access in rules:
        try:
            target = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        allowed = access & handled & (-1 if stat.S_ISDIR(os.fstat(target).st_mode) else _ON_FILES)
        call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, target), 0)
        os.close(target)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
