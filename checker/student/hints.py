"""`check hint` and `check solution`: the help that a student can ask for."""

from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.catalogue.starters import starter_cells
from checker.errors import Unusable
from checker.notebooks import markers
from checker.notebooks.names import alters, settings
from checker.student.progress import Progress
from checker.values.show import as_python


def next_hints(exercise: Exercise, progress: Progress) -> list[str]:
    """The hints seen so far and one more, which is counted in `progress`."""
    if not exercise.hints:
        return [f"Exercise {exercise.id} has no hints."]
    seen = progress.hints.get(exercise.id, 0)
    progress.hints[exercise.id] = min(seen + 1, len(exercise.hints))
    shown = hints_so_far(exercise, progress)
    return [*shown, "There are no more hints."] if seen >= len(exercise.hints) else shown


def hints_so_far(exercise: Exercise, progress: Progress) -> list[str]:
    """The hints that the student has seen, each as "Hint 1 of 3: ..."."""
    seen = exercise.hints[: progress.hints.get(exercise.id, 0)]
    return [f"Hint {number} of {len(exercise.hints)}: {hint}" for number, hint in enumerate(seen, 1)]


def solution_code(course: Course, exercise: Exercise) -> str:
    """The code that solves the exercise, with a line such as `n = 3` for each value that the catalogue writes out."""
    pieces = [exercise.solution] if exercise.solution else _cells_that_solve(course, exercise)
    already_set = settings("\n".join(pieces))
    for answer in exercise.answers:
        is_to_be_set = answer.question.is_variable and answer.code not in already_set
        if is_to_be_set and isinstance(answer, ValueAnswer) and answer.is_written_out:
            pieces.append(f"{answer.code} = {as_python(answer.written_value)}")
    if not pieces:
        raise Unusable(f"This course does not include a solution to exercise {exercise.id}.")
    return "\n\n".join(markers.unmarked(piece).strip() for piece in pieces)


def _cells_that_solve(course: Course, exercise: Exercise) -> list[str]:
    """The reference's cells at the exercise's place, or else all those that set its variables."""
    reference = course.reference(exercise.notebook)
    if reference is None:
        return []
    if any(answer.is_placed for answer in exercise.answers):
        cells = starter_cells(course, exercise.notebook)
        return [cell.solution for cell in cells if exercise.id in cell.exercise_ids and cell.solution]
    return [cell.source for cell in reference.notebook.code if alters(cell.source, exercise.variables)]
