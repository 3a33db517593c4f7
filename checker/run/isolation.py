"""Whether this machine can confine a notebook, and what to keep from it."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from checker.errors import Unusable
from checker.run.launcher import Sandbox


def require_sandbox(private: Iterable[Path | str], way_out: str) -> Sandbox:
    """`way_out` begins the sentence that says how to do without."""
    if lacking := _what_is_lacking():
        raise Unusable(f"The sandbox needs {lacking}. {way_out} to run notebooks unconfined, if you trust them.")
    return _hiding(private)


def sandbox_if_any(private: Iterable[Path | str]) -> Sandbox | None:
    return None if _what_is_lacking() else _hiding(private)


def _what_is_lacking() -> str | None:
    if sys.platform != "linux":
        return "Linux, whose Landlock and seccomp it is built on"
    from checker.guest.sandbox import shortcoming

    return shortcoming()


def _hiding(private: Iterable[Path | str]) -> Sandbox:
    return Sandbox(tuple(str(Path(path).resolve()) for path in (Path.home(), tempfile.gettempdir(), *private)))
