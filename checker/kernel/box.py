"""A kernel's box: the folder that holds its `work`, `tmp` and `home`, and the only one that it may write in."""

import contextlib
import os
import shutil
import stat
from pathlib import Path


def renew(box: Path) -> None:
    """Replaces whatever the last kernel left with empty folders."""
    remove(box)
    for name in ("work", "tmp", "home"):
        (box / name).mkdir(parents=True)


def fill(box: Path, template: Path) -> None:
    """Replaces all that is in the box with a copy of the template. The folder stays, as the sandbox's rules name it."""
    box.mkdir(exist_ok=True)
    with contextlib.suppress(OSError, RecursionError):
        for entry in box.iterdir():
            shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    _empty_by_force(box)
    shutil.copytree(template, box, symlinks=True, dirs_exist_ok=True)


def keep_as(box: Path, template: Path) -> None:
    """Makes the template a copy of the box. Raises an OSError if that holds something like a pipe."""
    remove(template)
    shutil.copytree(box, template, symlinks=True)


def remove(folder: Path) -> None:
    """Removes a folder whatever a notebook did to its permissions or its depth."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        _empty_by_force(folder)
    shutil.rmtree(folder, ignore_errors=True)


def _empty_by_force(top: Path) -> None:
    """Deletes all that is in a folder. Each folder inside is moved to the top first, so that no path grows long."""
    pending = [top]
    while pending:
        folder = pending.pop()
        folder.chmod(stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            path = Path(entry.path)
            # A folder needs this to be moved, and on Windows a file to be deleted. A link's target is not ours.
            if not entry.is_symlink() and (entry.is_dir() or os.name == "nt"):
                path.chmod(stat.S_IRWXU)
            if entry.is_dir(follow_symlinks=False):
                unused_name = os.urandom(8).hex()
                pending.append(path.rename(top / unused_name))
            else:
                path.unlink()
        if folder != top:
            folder.rmdir()
