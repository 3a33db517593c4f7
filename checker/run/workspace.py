"""Puts a job's files where its notebook will look for them."""

import errno
import shutil
from collections.abc import Collection
from pathlib import Path

from checker.records.job import Job
from checker.records.notebook import Files


def lay_out(job: Job, box: Path) -> None:
    work = box / "work"
    for name, content in job.course_files.content.items():
        _write(work / name, content)
    from_course = {name.split("/")[0] for name in job.course_files.content}
    _add_student_files(job.student_files, work, from_course)
    # In the course folder, the data is one level above the notebook, so a student may well write ../data.
    for name in from_course - {"work", "tmp", "home"}:
        _link(work / name, box / name)


def _add_student_files(files: Files, work: Path, from_course: Collection[str]) -> None:
    for name, content in files.content.items():
        hides_course_module = f"{name.split('/')[0]}.py" in from_course  # a package is found before a module
        try:
            if not (work / name).exists() and not hides_course_module:
                _write(work / name, content)
        except OSError as error:  # a name that cannot be written here costs only the cell that needs it
            if error.errno == errno.ENOSPC:
                raise


def _link(target: Path, link: Path) -> None:
    try:
        link.symlink_to(target, target.is_dir())
    except OSError:  # on Windows, few users may make links
        (shutil.copytree if target.is_dir() else shutil.copy)(target, link)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
