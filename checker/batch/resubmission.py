"""With --add: a student who is in the output folder already, and is graded again."""

from checker.grade.result import ExerciseResult, total
from checker.output.combining import combined, only_exercises
from checker.output.stored import StudentRecord


def updated(earlier: StudentRecord, later: StudentRecord) -> StudentRecord:
    """Each notebook that is handed in now replaces its earlier results. One that is not handed in keeps them."""
    graded_before = {exercise.id for exercise in earlier.result.exercises}
    replacing = [
        exercise.id
        for exercise in later.result.exercises
        if exercise.id not in graded_before or not _has_no_notebook(exercise)
    ]
    record = combined(earlier, only_exercises(later, replacing))
    return record.model_copy(update={"replaced_score": _higher_score_replaced(earlier, record)})


def has_other_work(earlier: StudentRecord, later: StudentRecord) -> bool:
    """Whether the later record has a notebook whose code the earlier one does not have."""
    return bool(_code(later) - _code(earlier))


def _higher_score_replaced(earlier: StudentRecord, later: StudentRecord) -> float | None:
    """Without an id from an LMS, other work under the same name may be another person's."""
    if later.result.lms_id or _code(earlier) <= _code(later):
        return earlier.replaced_score
    ids = {exercise.id for exercise in earlier.result.exercises}
    before = earlier.replaced_score or earlier.result.score or 0
    now = total([exercise for exercise in later.result.exercises if exercise.id in ids])
    return before if (now or 0) < before - 1e-4 else None


def _code(record: StudentRecord) -> set[str]:
    return {notebook.fingerprint for notebook in record.result.notebooks}


def _has_no_notebook(exercise: ExerciseResult) -> bool:
    return all(answer.diagnosis == "no_notebook" for answer in exercise.answers)
