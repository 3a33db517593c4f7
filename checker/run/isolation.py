"""Whether this machine can confine a notebook, and what to keep from it."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from checker.errors import Unusable
from checker.run.launcher import Sandbox


def require_sandbox(private: Iterable[Path | str], way_out: str) -> Sandbox:
    lacking: str | None = "Linux, whose Landlock and seccomp it is built on"
    if sys.platform == "linux":
        from checker.guest.sandbox import shortcoming

        lacking = shortcoming()
    if lacking:
        raise Unusable(f"The sandbox needs {lacking}. {way_out} to run notebooks unconfined, if you trust them.")
    return Sandbox(tuple(str(Path(path).resolve()) for path in (Path.home(), tempfile.gettempdir(), *private)))
