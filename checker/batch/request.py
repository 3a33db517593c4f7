"""What one `check grade` command asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from checker.catalogue.course import Course


@dataclass(frozen=True)
class Request:
    course: Course
    paths: Sequence[Path]  # the submissions
    out: Path
    exercise_ids: Sequence[str] = ()  # none means all
    jobs: int | None = None
    scheduler: str | None = None
    confined: bool = True
    due: datetime | None = None
    extensions: Path | None = None
    add: bool = False  # keep the results that the folder holds
    rerun: bool = False  # ignore saved runs and keys
