"""How a class's models score on the held-out rows, beside the solution and a trivial baseline."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from checker.gradebook.assignment import AskedAnswer, AskedExercise
from checker.teacher.summary import StudentSummary

_POSITIONS = {"highest": 1, "upper quartile": 0.75, "median": 0.5, "lower quartile": 0.25, "lowest": 0}


class ScoreRow(NamedTuple):
    name: str
    score: float
    student: int | None = None  # who has this score


class ClassScores(NamedTuple):
    asked: AskedAnswer
    metric: str
    rows: Sequence[ScoreRow]  # the highest score first

    @property
    def ends(self) -> tuple[float, float]:
        """Of a scale that has room for every score."""
        return min(0, self.rows[-1].score), max(0, self.rows[0].score)


def class_scores(exercise: AskedExercise, students: Sequence[StudentSummary]) -> list[ClassScores]:
    """A table for each of the exercise's models that anyone has a score for."""
    tables = []
    for asked in exercise.answers:
        found = [(scores, student.id) for student in students for id, scores in student.models if id == asked.id]
        if not found:
            continue
        found.sort(key=lambda pair: pair[0].own)
        rows = []
        for name, position in _POSITIONS.items():
            if len(found) >= len(_POSITIONS) or (position in (0, 1) and len(found) > 1) or name == "median":
                scores, student = found[round(position * (len(found) - 1))]
                rows.append(ScoreRow(f"The class's {name}", scores.own, student))
        if solutions := [scores.solution for scores, _ in found if scores.solution is not None]:
            rows.append(ScoreRow("Your solution", median(solutions)))  # each variant has its own
        rows.append(ScoreRow("One guess for all rows", found[0][0].baseline))
        tables.append(ClassScores(asked, found[0][0].metric, sorted(rows, key=lambda row: -row.score)))
    return tables
