"""Finds the strongest sandbox that works on this Linux, by confining real processes. It prints that as JSON.

A version number is not enough. Some systems claim a Landlock that they have only in part, and only one listener can
hold a process: in WSL 2 with mirrored networking, that is taken.
"""

import contextlib
import json
import os
import platform
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from checker.kernel import Report, landlock
from checker.kernel.linux import ARCHITECTURES
from checker.kernel.sandbox import Confinement


def main() -> None:
    print(json.dumps(_strongest()))


def _strongest() -> Report:
    if platform.machine() not in ARCHITECTURES:
        return {"lacks": f"an x86_64 or aarch64 processor, and this is {platform.machine()}"}
    claimed = landlock.abi()
    if not claimed:
        return {"lacks": "Landlock, which Linux has from version 5.13, and which is absent or turned off here"}
    older = [landlock.SCOPES_ABI - 1, landlock.TRUNCATE_ABI, 1]
    for has_gate in (True, False):
        for abi in [claimed, *(abi for abi in older if abi < claimed)]:
            if _works(abi, has_gate):
                return {"abi": abi, "has_gate": has_gate}
    return {"lacks": "the right to confine a process with Landlock and seccomp, which this system or container denies"}


def _works(abi: int, has_gate: bool) -> bool:
    with tempfile.TemporaryDirectory(prefix="check-") as scratch:
        box, outside = Path(scratch, "box"), Path(scratch, "outside")
        box.mkdir()
        outside.write_bytes(b"kept")
        confinement = Confinement([scratch], abi, has_gate)
        pid = os.fork()
        if pid == 0:
            status = 1
            with contextlib.suppress(BaseException):
                status = 0 if _is_confined_by(confinement, box, outside) else 1
            os._exit(status)
        return os.waitpid(pid, 0)[1] == 0


def _is_confined_by(confinement: Confinement, box: Path, outside: Path) -> bool:
    if listener := confinement.apply(box):
        os.close(listener)  # what the gate would be asked is now refused
    confinement.narrow()
    forbidden: list[Callable[[], object]] = [
        outside.read_bytes,
        partial(os.truncate, outside, 0),
        partial(os.kill, os.getppid(), 0),
    ]
    return _succeeds((box / "own").touch) and not any(map(_succeeds, forbidden))


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


if __name__ == "__main__":
    main()
