"""Tells a path into a student's own files from one into the system or a library."""

import os
import re
import sys
from pathlib import Path

from checker.records.file_names import parts_of

_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\\w")
_SYSTEM = re.compile(
    r"/(usr|etc|proc|sys|dev|bin|sbin|lib\w*|nix|snap|System|Library|Applications|(private/)?var/(cache|lib|db|run))(/|$)"
    r"|[a-z]:/(Windows|Program Files|ProgramData)|//\./",
    re.IGNORECASE,
)
# Below the home folder, where libraries keep their settings and caches.
_SETTINGS = re.compile(r"\.|AppData/(?!Local/Temp/)|Library/(Caches|Application Support|Fonts|Preferences)")
_PERSONAL = re.compile(r"(content|kaggle|home|users|root|mnt|volumes|[a-z]:)", re.IGNORECASE)


def is_spelled_for_another_system(path: str) -> bool:
    """Whether it is meant as an absolute path, although this system would not take it for one."""
    return path.startswith(("~/", "~\\")) or (os.name != "nt" and _ON_WINDOWS.match(path) is not None)


def looks_like_personal_folder(path: str) -> bool:
    """Such as /content/drive/MyDrive. A shorter path, like /content, is how notebooks ask whether they are on Colab."""
    parts = parts_of(path)
    return len(parts) > 2 and bool(_PERSONAL.fullmatch(parts[0])) and "." not in parts[-1]


def is_within(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class Places:
    """Make this before the notebook runs, since the notebook may add its own folders to sys.path."""

    def __init__(self) -> None:
        self.home = str(Path.home())
        self.installation = (sys.prefix, sys.base_prefix, *(path for path in sys.path if path.endswith("-packages")))
        self._importable = {path for path in sys.path if os.path.isabs(path)}

    def is_system(self, path: str) -> bool:
        """Whether this absolute path belongs to the system, to Python's installation, or to a library's settings."""
        if _SYSTEM.match(path.replace(os.sep, "/")) or any(is_within(path, folder) for folder in self.installation):
            return True
        below_home = path[len(self.home) + 1 :].replace(os.sep, "/") if is_within(path, self.home) else ""
        return _SETTINGS.match(below_home) is not None

    def is_importable(self, path: str) -> bool:
        """Whether it lies where libraries are looked for, as on PYTHONPATH."""
        return any(is_within(path, folder) for folder in self._importable)
