"""Stands in for google.colab, in a notebook that was written there."""

import re
import sys
import types
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from checker.guest.surroundings.incidents import IncidentLog
from checker.guest.surroundings.stand_ins import StandIns

_IMPORT = re.compile(r"^([ \t]*)(?:(?:from|import) google\.colab\b|from google import colab)", re.MULTILINE)
_BRANCH = re.compile(r"^[ \t]*(try|if)\b", re.MULTILINE)
_MODULES = ("drive", "files", "output", "auth", "userdata", "patches", "data_table")


def needs_colab(code: str) -> bool:
    """An import under `try` or `if` is only the notebook asking where it runs."""
    return any(not found[1] or not _BRANCH.search(code, 0, found.start()) for found in _IMPORT.finditer(code))


def imitate_colab(stand_ins: StandIns, uploads: Sequence[str], log: IncidentLog) -> None:
    from unittest.mock import MagicMock

    log.add("colab")
    colab = MagicMock(name="google.colab", __path__=[], __spec__=None)
    colab.files.upload = lambda *args, **kwargs: _Uploaded(stand_ins, uploads, log)
    try:
        google: Any = __import__("google")
    except ImportError:
        google = sys.modules["google"] = types.ModuleType("google")
    google.colab = sys.modules["google.colab"] = colab
    for name in _MODULES:
        sys.modules[f"google.colab.{name}"] = getattr(colab, name)


class _Uploaded(dict[str, bytes]):
    """What `files.upload()` returns: as if the student had chosen these files of the course."""

    def __init__(self, stand_ins: StandIns, uploads: Sequence[str], log: IncidentLog) -> None:
        super().__init__({path.rpartition("/")[2]: Path(stand_ins.in_work(path)).read_bytes() for path in uploads})
        log.add("upload", "", uploads)

    def __missing__(self, name: str) -> bytes:
        return Path(name).read_bytes()  # which finds the file under any spelling, or says why not
