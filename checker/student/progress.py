"""What a student has passed, and how many hints they have seen."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, NonNegativeInt

from checker.catalogue.shape import Exercise
from checker.files import save
from checker.grade.result import Result
from checker.judge.verdict import DONE, Status

FILE = ".check-progress.json"


class Progress(BaseModel):
    format: Literal[1] = 1
    statuses: dict[str, Status] = {}
    hints: dict[str, NonNegativeInt] = {}

    @classmethod
    def load(cls, root: Path) -> Self:
        try:
            return cls.model_validate_json((root / FILE).read_bytes())
        except (OSError, ValueError):
            return cls()

    def save(self, root: Path) -> None:
        if self != self.load(root):
            with contextlib.suppress(OSError):  # a course that cannot be written to still checks
                save(root / FILE, self.model_dump_json(indent=1))

    def status(self, exercise: Exercise) -> Status:
        return self.statuses.get(exercise.id, "not_attempted")

    def is_done(self, exercise: Exercise) -> bool:
        return self.status(exercise) in DONE

    def next_of(self, exercises: Sequence[Exercise]) -> Exercise | None:
        return next((exercise for exercise in exercises if not self.is_done(exercise)), None)


def record(root: Path, result: Result) -> None:
    progress = Progress.load(root)
    progress.statuses |= {exercise.id: exercise.status for exercise in result.exercises if exercise.status != "fault"}
    progress.save(root)
