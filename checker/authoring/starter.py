"""A starter's cells: the reference with placeholders for its solutions, each task above and its check below."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from checker.answers.choice import ChoiceAnswer
from checker.authoring.foreign import read_solution
from checker.authoring.parts import Part
from checker.authoring.placeholders import GivenCode, blank_marked_code, blank_marked_text, blank_unmarked_code
from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.records.course_layout import REFERENCES
from checker.syntax import markers
from checker.syntax.check_cells import CHECK_IMPORT, is_check_cell
from checker.syntax.names import alters, settings

_SETUP = f"{CHECK_IMPORT}\n\ncheck.setup()  # puts the course's files beside this notebook"
_TASK_START = "### Exercise "
_WHOLE_NUMBER = re.compile(r"[1-9][0-9]*")


@dataclass(frozen=True)
class _Placement:
    """Where the reference solves an exercise."""

    exercise: Exercise
    cells: list[int]  # their indexes, in order; empty if the exercise goes at the end of the starter
    unsolved: list[str]  # the variables that those cells do not work out

    def starts_at(self, index: int) -> bool:
        return bool(self.cells) and self.cells[0] == index

    def ends_at(self, index: int) -> bool:
        return bool(self.cells) and self.cells[-1] == index


def starter_parts(course: Course, notebook: str) -> list[Part]:
    """The cells of one starter. Exercises that the reference does not solve come after the reference's cells."""
    exercises = course.catalogue.notebooks[notebook]
    reference = _reference_parts(course, notebook)
    course_files = set(course.supplied_paths())
    given = GivenCode(course_files, {answer.code for exercise in exercises for answer in exercise.answers})
    placements = _place(exercises, reference, given)

    parts = _blank_reference(reference, placements, given)
    for placement in placements:
        if not placement.cells:
            parts += [_task_cell(placement.exercise), *_closing_cells(placement, given)]
    if course_files:
        parts.insert(_setup_position(parts), Part(_SETUP))
    return parts


def _reference_parts(course: Course, notebook: str) -> list[Part]:
    """The reference's cells without its `check` cells, or just a title if there is no reference."""
    path = course.root / REFERENCES / notebook
    if not path.is_file():
        return [Part(f"# {course.catalogue.title}", "markdown")]
    return [part for part in read_solution(path).parts if not is_check_cell(part.source)]


def _place(exercises: Sequence[Exercise], reference: Sequence[Part], given: GivenCode) -> list[_Placement]:
    code = {index: given.removed_from(part.source) for index, part in enumerate(reference) if part.is_code}
    placements = []
    for exercise in exercises:
        cells: set[int] = set()
        unsolved = []
        for variable in exercise.variables:
            # A `solution` in the catalogue runs after the whole reference, so its exercise belongs at the end.
            solving = [] if exercise.solution else _cells_that_solve(variable, code)
            cells.update(solving)
            if not solving:
                unsolved.append(variable)
        placements.append(_Placement(exercise, sorted(cells), unsolved))
    return placements


def _cells_that_solve(variable: str, code: dict[int, str]) -> list[int]:
    """The indexes of the cells that set or alter a variable. If any of them has markers, the others are given."""
    altering = [index for index, source in code.items() if alters(source, [variable])]
    marked = [index for index in altering if markers.has_solution(code[index])]
    return marked or altering


def _blank_reference(reference: Sequence[Part], placements: Sequence[_Placement], given: GivenCode) -> list[Part]:
    """The reference's cells without their solutions, and around them the cells of each exercise that they solve."""
    variables = _all_variables(placements)
    solving_cells = {index for placement in placements for index in placement.cells}
    parts: list[Part] = []
    for index, part in enumerate(reference):
        for placement in placements:
            if placement.starts_at(index):
                parts.append(_task_cell(placement.exercise))
        parts.append(_blank_cell(part, variables, given, solves_exercise=index in solving_cells))
        for placement in placements:
            if placement.ends_at(index):
                parts += _closing_cells(placement, given)
    return parts


def _all_variables(placements: Sequence[_Placement]) -> list[str]:
    """Each variable once, in the catalogue's order."""
    return list(dict.fromkeys(variable for placement in placements for variable in placement.exercise.variables))


def _blank_cell(part: Part, variables: Sequence[str], given: GivenCode, *, solves_exercise: bool) -> Part:
    if markers.has_solution(part.source):
        source = blank_marked_code(part.source, variables) if part.is_code else blank_marked_text(part.source)
        return Part(source, part.kind, part.attachments)
    if solves_exercise:
        return Part(blank_unmarked_code(part.source, variables, given))
    return part


def _task_cell(exercise: Exercise) -> Part:
    paragraphs = [f"### {exercise.heading}"]
    if exercise.task:
        paragraphs.append(exercise.task)
    paragraphs += _choice_sentences(exercise)
    return Part("\n\n".join(paragraphs), "markdown")


def _choice_sentences(exercise: Exercise) -> list[str]:
    """One sentence for each list of choices. Answers with the same choices share a sentence."""
    names_by_choices: dict[tuple[str, ...], list[str]] = {}
    for answer in exercise.visible().answers:
        if isinstance(answer, ChoiceAnswer):
            names_by_choices.setdefault(answer.choices, []).append(f"`{answer.label}`")
    sentences = []
    for choices, names in names_by_choices.items():
        listed = ", ".join(f'`"{choice}"`' for choice in choices)
        sentences.append(f"Choices for {', '.join(names)}: {listed}.")
    return sentences


def _closing_cells(placement: _Placement, given: GivenCode) -> list[Part]:
    """What ends an exercise: a cell for the variables that have no placeholder yet, then the `check` cell."""
    parts = []
    if placement.unsolved:
        parts.append(_answer_cell(placement.exercise, placement.unsolved, given))
    if placement.exercise.visible().answers:
        parts.append(_check_cell(placement.exercise))
    return parts


def _answer_cell(exercise: Exercise, variables: Sequence[str], given: GivenCode) -> Part:
    """Placeholders for variables that no cell of the reference works out."""
    solution = exercise.solution
    if not solution:
        return Part("\n".join(_plain_placeholder(exercise, name) for name in variables))
    if markers.has_solution(solution):
        code = blank_marked_code(solution, variables)
    else:
        code = blank_unmarked_code(solution, variables, given)
    missing = [name for name in variables if name in settings(solution) and name not in settings(code)]
    lines = [code.rstrip(), *(_plain_placeholder(exercise, name) for name in missing)]
    return Part("\n".join(lines).strip())


def _plain_placeholder(exercise: Exercise, name: str) -> str:
    """`name = ...`, or an empty function if one of the answers calls it."""
    if any(answer.code.startswith(f"{name}(") for answer in exercise.answers):
        return f"def {name}(*arguments):\n    return ..."
    return f"{name} = ..."


def _check_cell(exercise: Exercise) -> Part:
    """The cell that calls `check(4)`, or `check("1.10")` where the id is not a plain number."""
    argument = exercise.id if _WHOLE_NUMBER.fullmatch(exercise.id) else json.dumps(exercise.id, ensure_ascii=False)
    return Part(f"{CHECK_IMPORT}\n\ncheck({argument})")


def _setup_position(parts: Sequence[Part]) -> int:
    """Before the first code or the first task, whichever comes first. In a starter with no code, at the top."""
    if not any(part.is_code for part in parts):
        return 0
    return next(index for index, part in enumerate(parts) if part.is_code or part.source.startswith(_TASK_START))
