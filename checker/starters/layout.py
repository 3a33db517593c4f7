"""Describes a starter, so that its cells can be found again in a student's notebook."""

from collections.abc import Iterator, Sequence

from checker.answers.test import TestAnswer
from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.records import cell_marks
from checker.records.course_layout import REFERENCES
from checker.records.layout import KnownCell, Layout, place_of
from checker.starters.looks import MAX_PROSE_CHARACTERS
from checker.starters.starter import StarterCell, starter_cells
from checker.syntax import staff_lines
from checker.syntax.names import alters


def layout_of(course: Course, notebook: str) -> Layout:
    """It is empty if nothing in the notebook depends on where its cells are."""
    exercises = course.catalogue.notebooks[notebook]
    if not _needs_layout(course, notebook):
        return Layout()
    try:
        cells = starter_cells(course, notebook)
    except Unusable:
        if any(answer.is_placed for exercise in exercises for answer in exercise.answers):
            raise
        return Layout()  # a course that is only graded need not be fit to build
    known = [known for cell in cells for known in _known_cells(cell, cells, course.is_for_students)]
    return Layout(cells=tuple(known), reused=tuple(e.id for e in exercises if _is_reused(e, cells)))


def _needs_layout(course: Course, notebook: str) -> bool:
    exercises, path = course.catalogue.notebooks[notebook], course.root / REFERENCES / notebook
    if any(e.seed is not None or any(answer.needs_layout for answer in e.answers) for e in exercises):
        return True
    text = path.read_bytes() if path.is_file() else b""
    return any(f'"{tag}"'.encode() in text for tag in (cell_marks.MAY_RAISE, cell_marks.READ_ONLY))


def _known_cells(cell: StarterCell, cells: Sequence[StarterCell], is_for_students: bool) -> Iterator[KnownCell]:
    part = cell.part
    if cell.closes:
        yield from _test_cells(cell.closes, is_for_students)
        yield KnownCell(text=part.source, closes=cell.closes.id)
        return
    variables = [name for exercise in cell.exercises for name in exercise.variables]
    yield KnownCell(
        text=part.source if part.is_code or cell.exercises else part.source[: 2 * MAX_PROSE_CHARACTERS],
        is_code=part.is_code,
        marks=part.marks,
        places=tuple(place for exercise in cell.exercises for place in _places(exercise, cell, cells)),
        variables=tuple(name for name in dict.fromkeys(variables) if alters(cell.solution, [name])),
        may_raise=cell_marks.MAY_RAISE in part.tags,
        is_read_only=cell_marks.READ_ONLY in part.tags and not cell.exercises,
    )


def _test_cells(exercise: Exercise, is_for_students: bool) -> Iterator[KnownCell]:
    """nbgrader's handout has a cell for each test, under the name that the import gave to its answer."""
    for answer in exercise.answers:
        if isinstance(answer, TestAnswer):
            text = "" if answer.hidden else staff_lines.without("HIDDEN TESTS", str(answer.test))
            marks = () if answer.hidden and is_for_students else (cell_marks.nbgrader_mark(answer.name),)
            yield KnownCell(text=text, marks=marks, closes=exercise.id, is_test=True)


def _places(exercise: Exercise, cell: StarterCell, cells: Sequence[StarterCell]) -> list[str]:
    """If an exercise has as many cells of a kind as answers that need one, each answer has its own."""
    alike = [other for other in cells if exercise.id in other.exercise_ids and other.part.kind == cell.part.kind]
    answers = [answer for answer in exercise.answers if answer.own_cell == cell.part.kind]
    if len(answers) == len(alike) > 1:
        position = next(position for position, other in enumerate(alike) if other is cell)
        return [exercise.id, place_of(exercise.id, answers[position].key)]
    return [exercise.id]


def _is_reused(exercise: Exercise, cells: Sequence[StarterCell]) -> bool:
    end = next(position for position, cell in enumerate(cells) if cell.closes is exercise)
    names = {name for answer in exercise.answers if answer.is_placed for name in answer.names}
    mentioning = (cell.solution for cell in cells[end:] if any(name in cell.solution for name in names))
    return any(alters(code, names) for code in mentioning)
