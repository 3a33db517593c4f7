"""Chooses the process that a job's kernel is forked from, and has the server make one for each new opening."""

from dataclasses import asdict, dataclass, replace
from functools import partial

from checker.disk.fingerprint import fingerprint
from checker.records.job import Job
from checker.records.opening import Opening
from checker.run.launcher import PLAIN, Launcher
from checker.run.reports import CellReply
from checker.run.workspace import beginning_of, lay_out
from checker.syntax.modules import sets_up_libraries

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
