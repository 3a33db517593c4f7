"""Puts a job's files where its notebook will look for them."""

import errno
import shutil
from pathlib import Path

from checker.records.run import Job


def lay_out(job: Job, box: Path) -> None:
    work = box / "work"
    claimed = {name.split("/")[0] for name in job.supplied.content}
    for name, content in job.supplied.content.items():
        _write(work / name, content)
    for name, content in job.own.content.items():
        try:
            # What the course supplies is the course's. A package would go before its module of that name.
            if not (work / name).exists() and f"{name.split('/')[0]}.py" not in claimed:
                _write(work / name, content)
        except OSError as error:  # a name that cannot be written here costs only the cell that needs it
            if error.errno == errno.ENOSPC:
                raise
    # In the course folder, the data is one level above the notebook; a student may well write ../data.
    for name in claimed - {"work", "tmp", "home"}:
        try:
            (box / name).symlink_to(work / name, (work / name).is_dir())
        except OSError:  # Windows grants links to few
            (shutil.copytree if (work / name).is_dir() else shutil.copy)(work / name, box / name)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
