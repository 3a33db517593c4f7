"""Gets a job's kernel ready: chooses the parent that it is forked from, and puts the job's files into its box."""

import contextlib
import errno
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from checker.files import fingerprint
from checker.notebooks.needs import reached_without_import, sets_up_libraries
from checker.run.job import Job, Opening
from checker.run.launcher import PLAIN, Kernel, Launcher
from checker.run.recorder import CellReply

MAX_PARENTS = 48  # in one server, for the variants; together they may take no more memory than one notebook may


@dataclass(frozen=True)
class KnownParent:
    """What the grader knows of a parent that it has asked for."""

    name: str = PLAIN
    replies: tuple[CellReply, ...] = ()  # of the given cells that it has run
    seconds: float = 0  # that those took
    added_bytes: int = 0
    # If the whole opening could not be shared, there is no such process, and this is the part to try next.
    shorter: Opening | None = None


@contextlib.contextmanager
def kernel_for(job: Job, launcher: Launcher) -> Iterator[tuple[Kernel, KnownParent]]:
    """A new kernel with the job's files in its box, and the parent that it was forked from."""
    parent = _parent_for(job, launcher)
    with launcher.kernel(parent.name) as kernel:
        if not kernel.extra_parts or reached_without_import(job.cells.values()).isdisjoint(kernel.extra_parts):
            if not parent.replies:  # otherwise the files are there, as the given cells left them
                _lay_out(job, kernel.box)
            yield kernel, parent
            return
    # What that kernel had loaded ahead might make up for an import that the notebook lacks.
    with kernel_for(job, launcher.without_imports()) as started:
        yield started


def _parent_for(job: Job, launcher: Launcher) -> KnownParent:
    """The parent that has run most of the job's opening. The server makes one for a new opening, if it has room."""
    opening = Opening() if launcher.is_cold else job.opening
    while opening:
        name = _name_of(opening, job)
        if name not in launcher.parents and _has_room(launcher, job):
            parent = _make(name, opening, job, launcher)
            launcher.parents[name] = parent
        known = launcher.parents.get(name)
        if known is None:  # there is no room for it, but there may be a parent with the same cells
            opening = replace(opening, imports=()) if opening.imports else Opening()
        elif known.shorter is None:
            return known
        else:
            opening = known.shorter
    return KnownParent()


def _name_of(opening: Opening, job: Job) -> str:
    """A fingerprint of the opening, and of all that its cells could depend on."""
    surroundings = (
        job.course_files.digest,
        job.hidden_files.names,
        job.urls,
        job.seeds.variable,
        job.seeds.default,
        job.limits,
    )
    return fingerprint(ascii((opening, surroundings) if opening.cells else opening.imports))[:20]


def _has_room(launcher: Launcher, job: Job) -> bool:
    alive = [parent for parent in launcher.parents.values() if parent.shorter is None]
    return len(alive) < MAX_PARENTS and sum(parent.added_bytes for parent in alive) < job.limits.memory_mb * 2**20


def _make(name: str, opening: Opening, job: Job, launcher: Launcher) -> KnownParent:
    """Has the server run the opening in a new parent."""
    # Nothing of the student's goes to the server.
    bare = Job(
        {}, (), job.limits, course_files=job.course_files, hidden_files=job.hidden_files, urls=job.urls, seeds=job.seeds
    )
    memory_bytes = job.limits.memory_mb * 2**20
    order = asdict(opening) | {
        "begin": beginning_of(bare) | {"watch": opening.variables},
        "cell_seconds": job.limits.cell_seconds,
        "seconds": job.limits.notebook_seconds,
        "memory_bytes": memory_bytes,
    }
    report = launcher.open(name, order, partial(_lay_out, bare) if opening.cells else lambda box: None)
    done = report["cells"]
    if report["is_whole"]:
        replies = tuple(CellReply.model_validate_json(cell["reply"]) for cell in done)
        return KnownParent(name, replies, sum(cell["seconds"] for cell in done), report["added_bytes"])
    # Either the imports were at fault, or they are loaded only if no cell that is left out sets them up.
    left_out = opening.cells[len(done) :]
    imports = opening.imports if left_out and not any(sets_up_libraries(cell.code) for cell in left_out) else ()
    return KnownParent(name, shorter=replace(opening, cells=opening.cells[: len(done)], imports=imports))


def beginning_of(job: Job) -> dict[str, Any]:
    """What a kernel needs to know before the first cell."""
    return {
        "watch": list({question.code: None for question in job.questions if question.is_variable}),
        "seed": job.seeds.default,
        "seed_variable": job.seeds.variable,
        "lists_modules": job.lists_modules,
        "course_files": list(job.files_for_cells),
        "student_files": list(job.student_files.content),
        "urls": job.urls,
        "uploads": _likely_uploads(job),
    }


def _likely_uploads(job: Job) -> list[str]:
    """What Colab's `files.upload()` gives: the data files that the notebook names, or else all of them."""
    code = "\n".join(job.cells.values()).casefold()
    data = [path for path in job.files_for_cells if path.startswith("data/")] if "upload" in code else []
    return [path for path in data if path.rpartition("/")[2].casefold() in code] or data


def _lay_out(job: Job, box: Path) -> None:
    """Writes the course's files into the box, and then those of the student's that do not hide one of them."""
    work, course_files = box / "work", job.files_for_cells
    for name, content in course_files.items():
        _write(work / name, content)
    from_course = {name.split("/")[0] for name in course_files}
    for name, content in job.student_files.content.items():
        hides_course_module = f"{name.split('/')[0]}.py" in from_course  # a package is found before a module
        try:
            if not (work / name).exists() and not hides_course_module:
                _write(work / name, content)
        except OSError as error:  # a name that cannot be written here costs only the cell that needs it
            if error.errno == errno.ENOSPC:
                raise
    # In the course folder, the data is one level above the notebook, so a student may well write ../data.
    for name in from_course - {"work", "tmp", "home"}:
        target = work / name
        try:
            (box / name).symlink_to(Path("work", name), target.is_dir())  # relative, to hold in a copy of the box
        except OSError:  # on Windows, few users may make links
            (shutil.copytree if target.is_dir() else shutil.copy)(target, box / name)


def hand_over_hidden_files(job: Job, box: Path) -> Path:
    """Puts a new folder with the job's hidden files into the box, for the kernel to move beside the notebook.

    The notebook is running, and could lead us elsewhere by a link. So the files are written outside its reach.
    """
    folder = Path(tempfile.mkdtemp(prefix="files-", dir=box.parent))
    for name in job.hidden_files.names:
        _write(folder / name, job.course_files.content[name])
    return folder.rename(box / folder.name)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
