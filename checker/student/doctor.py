"""`check doctor`: whether this machine can check and grade a course, and what to do if not."""

import contextlib
import importlib.util
import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from checker.catalogue.course import Course
from checker.catalogue.key import Library
from checker.catalogue.shape import Server
from checker.errors import Fault, Unusable
from checker.grade.libraries import NOT_LIBRARIES, libraries_of
from checker.kernel.question import Question
from checker.notebooks.file_names import modules_among
from checker.notebooks.folders import submission_at
from checker.notebooks.names import needed_imports
from checker.run.job import Job, RunLimits
from checker.run.launcher import WAYS_TO_GRADE, Launcher, Sandbox, require_sandbox
from checker.run.runner import run
from checker.run.saved_runs import key_folder
from checker.run.software import ABSENT, Software, version_of
from checker.student.client import connect
from checker.values.show import plural
from checker.wheel import own_version

MIN_FREE_BYTES = 500 * 2**20
State = Literal["good", "remark", "stops_grading", "stops_checking"]
_INSTALLED_AS = {"sklearn": "scikit-learn", "skimage": "scikit-image", "cv2": "opencv-python", "PIL": "pillow"}
_WEAKER = {
    "weaker-process-limit": "The limit on a notebook's processes is weaker here, and does not hold for root.",
    "weaker-signals": "A notebook can signal your processes that started after it.",
}


@dataclass(frozen=True)
class ReportLine:
    """One line of the doctor's report: what was examined, what was found, and what that stops."""

    subject: str
    text: str
    state: State = "good"


def examine(course: Course | None) -> Iterator[ReportLine]:
    """Tries Python, the course's libraries, the sandbox, the cache and the disk, or the course's server."""
    server = course.catalogue.server if course else None
    yield _interpreter(runs_notebooks=server is None)
    if course:
        exercises = plural(len(course.catalogue.exercises), "exercise")
        yield ReportLine("Course", f"{course.catalogue.title}, with {exercises}.")
        yield from _libraries(course)
    else:
        yield ReportLine("Course", "There is none here, so only the machine is examined. Give --course DIR.", "remark")
    if server:
        yield _server(server)
        return
    yield _sandbox(course)
    yield _cache()
    yield _free_space(course)


def conclusion(report: list[ReportLine], course: Course | None) -> str:
    """The report in one sentence."""
    what, states = "this course" if course else "notebooks", {each.state for each in report}
    if "stops_checking" in states:
        return f"This machine cannot check {what} yet."
    if course and course.catalogue.server:
        return f"This machine can check {what}, and hand it in."
    if "stops_grading" in states:
        return f"This machine can check {what}, but has no sandbox for grading a class."
    return f"This machine can check and grade {what}."


def _interpreter(runs_notebooks: bool) -> ReportLine:
    about = f"{platform.python_version()} at {sys.executable}, with check {own_version()}"
    if not runs_notebooks:
        return ReportLine("Python", f"{about}.")
    try:
        _try_a_kernel(None)
    except Fault as error:
        return ReportLine("Python", f"{about}. {error} Install check again, in a new environment.", "stops_checking")
    return ReportLine("Python", f"{about}. It runs notebooks.")


def _try_a_kernel(sandbox: Sandbox | None) -> tuple[str, ...]:
    """Runs one cell in a new kernel, and returns the guards that were in force."""
    with Launcher(sandbox=sandbox) as launcher:
        seen = run(Job({1: "two = 1 + 1"}, (Question("two", "two"),), RunLimits(60, 60, 2048)), launcher)
    if "two" not in seen.readings:
        raise Fault("A kernel starts, but does not run a cell.")
    return seen.isolation


def _libraries(course: Course) -> Iterator[ReportLine]:
    software, found = Software(), []
    needed = _imported_by_notebooks(course) if course.catalogue.server else libraries_of(course)
    for module, theirs in needed.items():
        name = software.distributions.get(module) or theirs.name or _INSTALLED_AS.get(module, module)
        if importlib.util.find_spec(module) is None:
            yield ReportLine("Libraries", f"{name} is missing. {_how_to_install(name, theirs)}", "stops_checking")
            continue
        version = version_of(name)
        found.append(name if version == ABSENT else f"{name} {version}")
        if theirs.version and version not in (theirs.version, ABSENT):
            advice = f"If an answer differs in grading, use the same. {_how_to_install(name, theirs)}"
            yield ReportLine("Libraries", f"The course was made with {name} {theirs.version}. {advice}", "remark")
    if found:
        yield ReportLine("Libraries", f"{', '.join(found)}.")


def _imported_by_notebooks(course: Course) -> dict[str, Library]:
    """Without a key, only the student's own notebooks say which libraries are needed."""
    modules: set[str] = set()
    for notebook in course.catalogue.notebooks:
        with contextlib.suppress(Unusable):
            work = submission_at(course.starter(notebook))
            imported = {module for cell in work.notebook.code for module in needed_imports(cell.source)}
            modules |= imported - modules_among([*work.files.content, *course.supplied_paths()])
    return dict.fromkeys(sorted(modules - {*sys.stdlib_module_names, *NOT_LIBRARIES}), Library())


def _server(server: Server) -> ReportLine:
    try:
        person = connect(server, ask=lambda _: "").person()
    except Unusable as problem:
        return ReportLine("Server", str(problem), "stops_checking")
    return ReportLine("Server", f"{server.url} runs your checks, and knows you as {person.name}.")


def _how_to_install(name: str, theirs: Library) -> str:
    return f"Run `python -m pip install {name}{'==' if theirs.version else ''}{theirs.version}` with this Python."


def _sandbox(course: Course | None) -> ReportLine:
    is_for_students = course is not None and course.is_release
    ways_out = ["You do not need it to check your own work."] if is_for_students else WAYS_TO_GRADE
    try:
        guards = _try_a_kernel(require_sandbox([key_folder()], *ways_out))
    except Unusable as refusal:
        return ReportLine("Sandbox", " ".join(refusal.args), "stops_grading")
    except Fault as error:
        return ReportLine("Sandbox", " ".join([str(error), *ways_out]), "stops_grading")
    weaker = [_WEAKER[guard] for guard in guards if guard in _WEAKER]
    text = " ".join([f"It works, with {', '.join(guards)}.", *weaker])
    return ReportLine("Sandbox", text, "remark" if weaker else "good")


def _cache() -> ReportLine:
    try:
        key_folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=key_folder()).close()
    except OSError:
        advice = "Each check is slower for that. Set CHECK_CACHE_DIR to a folder of yours."
        return ReportLine("Cache", f"{key_folder()} cannot be written. {advice}", "remark")
    return ReportLine("Cache", f"{key_folder()} can be written.")


def _free_space(course: Course | None) -> ReportLine:
    """Whether there is room for notebooks to run, each with its copy of the course's files."""
    folder = Path(tempfile.gettempdir())
    data = sum(path.stat().st_size for path in course.supplied_paths().values()) if course else 0
    free = shutil.disk_usage(folder).free
    about = f"{free / 2**30:.1f} GB are free in {folder}, where notebooks run."
    if free >= MIN_FREE_BYTES + 4 * data:
        return ReportLine("Space", about)
    state: State = "remark" if free > 2**20 + data else "stops_checking"
    return ReportLine("Space", f"{about} Make room there, or set TMPDIR to another folder.", state)
