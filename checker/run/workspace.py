"""Puts a job's files where its notebook will look for them, and tells the kernel what is there."""

import errno
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

from checker.records.job import Job
from checker.records.notebook import Files


def beginning_of(job: Job) -> dict[str, Any]:
    """What a kernel needs to know before the first cell."""
    return {
        "watch": list({question.code: None for question in job.questions if question.is_variable}),
        "seed": job.seeds.default,
        "seed_variable": job.seeds.variable,
        "lists_modules": job.lists_modules,
        "course_files": list(job.course_files.content),
        "student_files": list(job.student_files.content),
        "urls": job.urls,
        "uploads": _likely_uploads(job),
    }


def _likely_uploads(job: Job) -> list[str]:
    """What Colab's `files.upload()` gives: the data files that the notebook names, or else all of them."""
    code = "\n".join(job.cells.values()).casefold()
    data = [path for path in job.course_files.content if path.startswith("data/")] if "upload" in code else []
    return [path for path in data if path.rpartition("/")[2].casefold() in code] or data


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
        link.symlink_to(target.relative_to(link.parent), target.is_dir())  # so that it holds in a copy of the box
    except OSError:  # on Windows, few users may make links
        (shutil.copytree if target.is_dir() else shutil.copy)(target, link)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
