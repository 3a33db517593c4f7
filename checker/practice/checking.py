"""`check exercise` and `check all`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from checker.catalogue.course import Course
from checker.feedback.result import Result
from checker.grading.cache import key_folder
from checker.grading.one_student import check_work
from checker.practice.progress import record
from checker.run.isolation import require_sandbox
from checker.run.launcher import Launcher
from checker.run.runner import run

_WAYS_OUT = "Use WSL 2 on Windows, or CI. If you trust the notebook, leave out --sandbox."


def check_and_record(
    launcher: Launcher, course: Course, ids: Sequence[str], work: Path | None, confined: bool
) -> Result:
    """Checks the notebook or folder `work`, and saves the student's progress."""
    exercises = course.exercises(ids)
    if confined:
        launcher = Launcher(sandbox=require_sandbox([course.root, key_folder()], _WAYS_OUT))
    with launcher:
        result = check_work(course, exercises, work, partial(run, launcher=launcher), confined)
    record(course.root, result)
    return result


def checked_files(course: Course, result: Result, work: Path | None) -> dict[str, Path]:
    """The file that stood for each of the course's notebooks."""
    if work is None or not work.is_dir():
        return {name: work or course.starter(name) for name in course.catalogue.notebooks}
    found = {entry.notebook: entry.file for entry in result.notebooks}
    return {name: work / found.get(name, name) for name in course.catalogue.notebooks}
