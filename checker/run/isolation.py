"""Whether this machine can confine a notebook, and what to keep from it."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from checker.errors import Fault, Unusable
from checker.run.launcher import Sandbox

PROBE_SECONDS = 120
WAYS_TO_GRADE = (
    "To grade safely, use WSL 2 on Windows, or CI, or a Linux machine through --scheduler.",
    "If you trust every notebook, --no-sandbox runs them here with your own rights.",
)


def require_sandbox(private: Iterable[Path | str], *ways_out: str) -> Sandbox:
    """The strongest sandbox that works here, which hides the `private` paths too.

    If there is none, it raises Unusable, with the `ways_out` as the sentences that say what to do.
    """
    if sys.platform != "linux":
        raise Unusable("The sandbox needs Linux.", *ways_out)
    command = [sys.executable, "-P", "-m", "checker.kernel.sandbox"]
    try:
        probe = subprocess.run(command, capture_output=True, text=True, timeout=PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        raise Fault(f"The sandbox could not be tried within {PROBE_SECONDS} seconds.") from None
    if probe.returncode:
        last_words = probe.stderr.strip().rpartition("\n")[2]
        raise Fault(f"The sandbox could not be tried. {last_words}")
    found = json.loads(probe.stdout)
    if "lacks" in found:
        raise Unusable(f"The sandbox needs {found['lacks']}.", *ways_out)
    hidden = (Path.home(), tempfile.gettempdir(), *private)
    return Sandbox(tuple(str(Path(path).resolve()) for path in hidden), **found)


def sandbox_if_any(private: Iterable[Path | str]) -> Sandbox | None:
    try:
        return require_sandbox(private)
    except Unusable:
        return None
