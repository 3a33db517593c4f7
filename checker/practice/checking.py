"""`check exercise` and `check all`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from checker.catalogue.course import Course, open_course
from checker.feedback.result import Result
from checker.grading.cache import key_folder
from checker.grading.one_student import check_work
from checker.practice.progress import record
from checker.run.isolation import require_sandbox
from checker.run.launcher import Launcher
from checker.run.runner import run


def check_and_record(
    launcher: Launcher, ids: Sequence[str], file: Path | None, folder: Path | None, data: Path | None, confined: bool
) -> tuple[Course, Result]:
    course = open_course(folder, data)
    exercises = course.exercises(ids)
    if confined:
        launcher = Launcher(sandbox=require_sandbox([course.root, key_folder()], "Leave out --sandbox"))
    with launcher:
        result = check_work(course, exercises, file, partial(run, launcher=launcher), confined)
    record(course.root, result)
    return course, result
