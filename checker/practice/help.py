"""Hints and solutions."""

from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.practice.progress import Progress
from checker.syntax import markers
from checker.syntax.names import alters, settings
from checker.values.show import as_python


def next_hints(exercise: Exercise, progress: Progress) -> list[str]:
    """The hints seen so far and one more, which is counted in `progress`."""
    if not exercise.hints:
        return [f"Exercise {exercise.id} has no hints."]
    seen, total = progress.hints.get(exercise.id, 0), len(exercise.hints)
    progress.hints[exercise.id] = min(seen + 1, total)
    shown = [f"Hint {number} of {total}: {hint}" for number, hint in enumerate(exercise.hints[: seen + 1], 1)]
    return shown + ["There are no more hints."] * (seen >= total)


def solution_code(course: Course, exercise: Exercise) -> str:
    reference = course.reference(exercise.notebook)
    cells = [cell.source for cell in reference.notebook.code] if reference else []
    code = [exercise.solution] if exercise.solution else [c for c in cells if alters(c, exercise.variables)]
    found = settings("\n".join(code))
    written = [a for a in exercise.answers if a.has_expect and a.name.isidentifier() and a.name not in found]
    code += [f"{answer.name} = {as_python(answer.expected)}" for answer in written]
    if not code:
        raise Unusable(f"This course does not include a solution to exercise {exercise.id}.")
    return "\n\n".join(markers.unmarked(piece).strip() for piece in code)
