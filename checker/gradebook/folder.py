"""The output folder of `check grade`: opening its gradebook, and keeping two commands from using it at once."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from checker.errors import Unusable
from checker.gradebook import database
from checker.gradebook.book import DATABASE, Gradebook, not_an_output_folder

SAVED_RUNS = Path(".check", "runs")
OLD_CLASS = Path(".check", "class.json")  # a folder from before the gradebook has this


def is_output_folder(out: Path) -> bool:
    return database.exists(out / DATABASE) or (out / OLD_CLASS).exists()


def open_gradebook(out: Path) -> Gradebook:
    """The gradebook of a folder that has been graded into. A folder of an earlier release is converted."""
    if not is_output_folder(out):
        raise not_an_output_folder(out)
    if not database.exists(out / DATABASE):
        from checker.gradebook.old_folders import convert

        with locked(out):
            if not database.exists(out / DATABASE):  # another command may have got here first
                convert(out)
    return Gradebook(out)


def keep_gradebook_in(out: Path, url: str) -> None:
    """From now on the folder's gradebook is in PostgreSQL, with all that it holds. The folder may be new."""
    if (out / OLD_CLASS).exists():
        open_gradebook(out)
    database.keep_in(out / DATABASE, url)


@contextlib.contextmanager
def locked(out: Path) -> Iterator[None]:
    """Hold the folder for one command. The system frees it when a process ends, so a killed one blocks nobody."""
    (out / ".check").mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(out / ".check" / "lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        problem = f"Another `check grade` or `check export` is using {out}. Wait until it ends, then try again."
        raise Unusable(problem) from None
    try:
        yield
    finally:
        lock.release()
