"""Keeps a command from overwriting the teacher's own files, or those of another command that is running."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from checker.errors import Unusable
from checker.output.folder import OutputFolder
from checker.output.written import is_as_written, save_and_remember
from checker.sheets.csv_files import to_csv

GRADE_COLUMNS = ("student", "status", "score", "max_score")  # then one for each exercise


@contextlib.contextmanager
def locked(folder: OutputFolder) -> Iterator[None]:
    """The system frees the lock when a process ends, so a grader that was killed blocks nobody."""
    folder.lock.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder.lock)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise Unusable(
            f"Another `check grade` or `check export` is using {folder.path}. Wait until it ends, then try again."
        ) from None
    try:
        yield
    finally:
        lock.release()


def refuse_foreign_files(folder: OutputFolder, student_files: Iterable[str]) -> None:
    """A folder that we have never graded into must not hold a file with one of our names."""
    if folder.is_used:
        return
    for path in folder.reports(student_files):
        if path.exists():
            raise Unusable(f"{path} would be overwritten, and it is not ours. Move it, or give --out another folder.")


def refuse_changed_grades(folder: OutputFolder) -> None:
    if not folder.grades.exists():
        return
    is_ours = is_as_written(folder.grades)
    if is_ours is None and _has_our_header(folder):
        save_and_remember(folder.grades, folder.grades.read_bytes())
    elif not is_ours:
        raise Unusable(
            f"{folder.grades} was changed after we wrote it, and would be overwritten. Rename or delete it, and run "
            "the command again. To change a score, use marks.csv."
        )


def _has_our_header(folder: OutputFolder) -> bool:
    class_record = folder.class_record()
    header = to_csv([[*GRADE_COLUMNS, *(class_record.exercise_ids if class_record else ())]])
    return folder.grades.read_bytes().splitlines()[:1] == header.encode().splitlines()


def refuse_as_target(folder: OutputFolder, target: Path) -> None:
    """An export must not replace the grades or the marks that it is made from."""
    names = (folder.grades.name, "marks.csv", "marks.xlsx")
    if target.resolve().parent == folder.path.resolve() and target.name.lower() in names:
        raise Unusable(f"{target} belongs to the output folder. Give --to another name.")
