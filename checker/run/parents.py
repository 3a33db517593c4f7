"""Puts a job's files where its notebook will look for them, and tells the kernel what is there.

Chooses the process that a job's kernel is forked from, and has the server make one for each new opening.
"""

import errno
import shutil
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from checker.files import fingerprint
from checker.notebooks.cells import Files
from checker.notebooks.needs import sets_up_libraries
from checker.run.job import Job, Opening
from checker.run.launcher import PLAIN, Launcher
from checker.run.recorder import CellReply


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


MAX_PARENTS = 16  # in one server; together they may also take no more memory than one notebook may


@dataclass(frozen=True)
class Prepared:
    """What the grader knows of a parent that it has asked for."""

    name: str = PLAIN
    replies: tuple[CellReply, ...] = ()  # of the given cells that it has run
    seconds: float = 0  # that those took
    added_bytes: int = 0
    # If the whole opening could not be shared, there is no such process, and this is the part to try next.
    shorter: Opening | None = None


def parent_for(job: Job, launcher: Launcher) -> Prepared:
    """The one that has done most of the job's opening."""
    opening = Opening() if launcher.is_cold else job.opening
    while opening:
        name = _name_of(opening, job)
        if name not in launcher.parents and _has_room(launcher, job):
            parent = _make(name, opening, job, launcher)
            launcher.parents[name] = parent
        known = launcher.parents.get(name)
        if known and known.shorter is None:
            return known
        opening = known.shorter if known and known.shorter is not None else _without_its_last_part(opening)
    return Prepared()


def _name_of(opening: Opening, job: Job) -> str:
    """It tells apart all that the given cells could depend on."""
    surroundings = (job.course_files.digest, job.urls, job.seeds.variable, job.seeds.default, job.limits)
    return fingerprint(ascii((opening, surroundings) if opening.cells else opening.imports))[:20]


def _has_room(launcher: Launcher, job: Job) -> bool:
    alive = [parent for parent in launcher.parents.values() if parent.shorter is None]
    return len(alive) < MAX_PARENTS and sum(parent.added_bytes for parent in alive) < job.limits.memory_mb * 2**20


def _without_its_last_part(opening: Opening) -> Opening:
    return replace(opening, imports=()) if opening.imports else Opening()


def _with_first_cells(opening: Opening, count: int) -> Opening:
    must_wait = any(sets_up_libraries(cell.code) for cell in opening.cells[count:])
    return replace(opening, cells=opening.cells[:count], imports=() if must_wait else opening.imports)


def _make(name: str, opening: Opening, job: Job, launcher: Launcher) -> Prepared:
    # Nothing of the student's goes to the server.
    bare = Job({}, (), job.limits, course_files=job.course_files, urls=job.urls, seeds=job.seeds)
    memory_bytes = job.limits.memory_mb * 2**20
    order = asdict(opening) | {
        "begin": beginning_of(bare) | {"watch": opening.variables},
        "cell_seconds": job.limits.cell_seconds,
        "seconds": job.limits.notebook_seconds,
        "memory_bytes": memory_bytes,
    }
    report = launcher.open(name, order, partial(lay_out, bare) if opening.cells else lambda box: None)
    done = report["cells"]
    if report["is_whole"]:
        replies = tuple(CellReply.model_validate_json(cell["reply"]) for cell in done)
        return Prepared(name, replies, sum(cell["seconds"] for cell in done), report["added_bytes"])
    if len(done) < len(opening.cells):
        return Prepared(name, shorter=_with_first_cells(opening, len(done)))
    return Prepared(name, shorter=replace(opening, imports=()))
