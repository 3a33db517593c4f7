"""Puts together one student's record from exercises that different commands graded."""

from collections.abc import Collection, Sequence

from checker.grade.result import ExerciseResult, NotebookResult, total
from checker.output.stored import StudentRecord
from checker.output.student_result import StudentStatus


def only_exercises(record: StudentRecord, ids: Collection[str]) -> StudentRecord:
    return with_exercises(record, [exercise for exercise in record.result.exercises if exercise.id in ids])


def combined(earlier: StudentRecord, later: StudentRecord) -> StudentRecord:
    """The later record, with the exercises that only the earlier one has."""
    ids = {exercise.id for exercise in earlier.result.exercises} - {exercise.id for exercise in later.result.exercises}
    if not ids:
        return later
    earlier = only_exercises(earlier, ids)
    run_again = {notebook.notebook for notebook in later.result.notebooks}
    not_run_again = [notebook for notebook in earlier.result.notebooks if notebook.notebook not in run_again]
    result = later.result.model_copy(update={"notebooks": (*not_run_again, *later.result.notebooks)})
    record = later.model_copy(
        update={
            "result": result,
            "given": earlier.given | later.given,
            "code": _combined_code(earlier, later),
            "cells": earlier.cells | later.cells,
            "scripts": tuple({*(set(earlier.scripts) - later.cells.keys()), *later.scripts}),
            "obstacles": earlier.obstacles | later.obstacles,
        }
    )
    if not_run_again:
        record = _with_run_notes(record, earlier, not_run_again)
    return with_exercises(record, [*earlier.result.exercises, *later.result.exercises])


def _combined_code(earlier: StudentRecord, later: StudentRecord) -> dict[str, dict[int, str]]:
    notebooks = earlier.code | later.code
    return {notebook: earlier.code.get(notebook, {}) | later.code.get(notebook, {}) for notebook in notebooks}


def _with_run_notes(
    record: StudentRecord, earlier: StudentRecord, notebooks: Sequence[NotebookResult]
) -> StudentRecord:
    """Keep what the earlier record says about notebooks that were not run again."""
    notes = tuple(dict.fromkeys(earlier.result.notes + record.result.notes))
    untouched = [notebook.notebook for notebook in notebooks if notebook.notebook in earlier.untouched]
    return record.model_copy(
        update={
            "result": record.result.model_copy(update={"notes": notes}),
            "over_limit": record.over_limit or earlier.over_limit,
            "untouched": (*untouched, *record.untouched),
        }
    )


def with_exercises(record: StudentRecord, exercises: Sequence[ExerciseResult]) -> StudentRecord:
    """The record with these exercises in place of its own, and its totals and status worked out again."""
    in_use = {exercise.notebook for exercise in exercises}
    notebooks = tuple(notebook for notebook in record.result.notebooks if notebook.notebook in in_use)
    result = record.result.model_copy(
        update={
            "exercises": tuple(exercises),
            "notebooks": notebooks,
            "score": total(exercises),
            "max_score": sum(exercise.max_score for exercise in exercises),
            "status": _status(exercises, has_run=bool(notebooks)),
        }
    )
    return record.model_copy(update={"result": result})


def _status(exercises: Sequence[ExerciseResult], has_run: bool) -> StudentStatus:
    if total(exercises) is None:
        return "fault"
    if has_run:
        return "graded"
    return "unreadable" if any(exercise.status == "error" for exercise in exercises) else "missing"
