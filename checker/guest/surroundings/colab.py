"""Stands in for google.colab, in a notebook that was written there."""

import re
import sys
import types
from pathlib import Path
from typing import Any

from checker.guest.surroundings.incidents import IncidentLog
from checker.guest.surroundings.paths import Paths

# Only an import at the margin: one under `try` or `if` is the notebook asking where it runs.
IMPORT = re.compile(r"^(from|import) google\.colab\b|^from google import colab", re.MULTILINE)
_MODULES = ("drive", "files", "output", "auth", "userdata", "patches", "data_table")


def imitate_colab(paths: Paths, log: IncidentLog) -> None:
    from unittest.mock import MagicMock

    log.add("colab")
    colab = MagicMock(name="google.colab", __path__=[], __spec__=None)
    colab.files.upload = lambda *args, **kwargs: _Uploaded(paths, log)
    try:
        google: Any = __import__("google")
    except ImportError:
        google = sys.modules["google"] = types.ModuleType("google")
    google.colab = sys.modules["google.colab"] = colab
    for name in _MODULES:
        sys.modules[f"google.colab.{name}"] = getattr(colab, name)


class _Uploaded(dict[str, bytes]):
    """What `files.upload()` returns: as if the student had chosen all of the course's data files."""

    def __init__(self, paths: Paths, log: IncidentLog) -> None:
        files = [path for path in paths.course_files if path.startswith("data/")] or list(paths.course_files)
        super().__init__({path.rpartition("/")[2]: Path(paths.in_work(path)).read_bytes() for path in files})
        log.add("upload", "", files)

    def __missing__(self, name: str) -> bytes:
        return Path(name).read_bytes()  # which finds the file under any spelling, or says why not
