"""Where progress is kept: in the course's folder, so that it moves with that, unless this user has released it.

An author who tries their release would otherwise hand out their passes and their hints with it.
"""

import contextlib
from pathlib import Path

from checker.files import fingerprint
from checker.notebooks.file_names import CATALOGUE, KEY
from checker.run.saved_runs import key_folder

_IN_COURSE = ".check-progress.json"


def progress_file(root: Path) -> Path:
    """The file with this user's progress in the course at `root`."""
    with contextlib.suppress(OSError):
        if (own := _authors_folder(root)).is_dir():
            return own / f"{root.stat().st_ino}.json"  # one for each copy, under whatever name
    return root / _IN_COURSE


def keep_progress_out_of(release: Path) -> None:
    """Notes that this user has made the release. Its folder may still have the progress from an earlier one."""
    (release / _IN_COURSE).unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # a release does not need a cache that can be written
        _authors_folder(release).mkdir(parents=True, exist_ok=True)


def _authors_folder(release: Path) -> Path:
    known_by = release / KEY if (release / KEY).exists() else release / CATALOGUE  # one for a server has no key
    content = known_by.read_bytes().replace(b"\r", b"")  # git may change the ends of its lines
    return key_folder() / "releases" / fingerprint(content)
