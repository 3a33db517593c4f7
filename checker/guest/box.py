"""The folder that one kernel lives in."""

import contextlib
import os
import shutil
import stat
from pathlib import Path


def renew(box: Path) -> None:
    remove(box)
    for name in ("work", "tmp", "home"):
        (box / name).mkdir(parents=True)


def remove(folder: Path) -> None:
    """Remove a folder whatever a notebook did to its permissions or its depth."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    pending = [folder] if folder.exists() else []
    while pending:  # each folder is moved to the top first, so that no path grows long
        current = pending.pop()
        current.chmod(stat.S_IRWXU)
        for entry in list(os.scandir(current)):
            path = Path(entry.path)
            if not entry.is_symlink() and (entry.is_dir() or os.name == "nt"):
                path.chmod(stat.S_IRWXU)
            if entry.is_dir(follow_symlinks=False):
                pending.append(path.rename(folder / os.urandom(8).hex()))
            else:
                path.unlink()
        if current != folder:
            current.rmdir()
    shutil.rmtree(folder, ignore_errors=True)
