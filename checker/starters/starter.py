"""A starter's cells: the reference with placeholders for its solutions, each task above and its check below."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from checker.answers.choice import ChoiceAnswer
from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.disk.fingerprint import fingerprint
from checker.foreign.reading import read_assignment
from checker.records import cell_marks
from checker.records.course_layout import REFERENCES
from checker.records.part import Part
from checker.starters import placeholders
from checker.starters.placeholders import GivenCode, blank_marked_code, blank_marked_text, blank_unmarked_code
from checker.starters.placing import Placement, place
from checker.syntax import markers
from checker.syntax.check_cells import check_cell, is_check_cell
from checker.syntax.names import settings
from checker.syntax.setup_cell import setup_cell

_TASK_START = "### Exercise "


@dataclass(frozen=True)
class StarterCell:
    part: Part
    solution: str = ""  # what the reference or the catalogue has in its stead
    exercises: tuple[Exercise, ...] = ()  # those that are answered in it
    closes: Exercise | None = None
    is_handed_out: bool = True  # an exercise with only hidden answers has a place, but no check cell

    @property
    def exercise_ids(self) -> list[str]:
        return [exercise.id for exercise in self.exercises]


def starter_parts(course: Course, notebook: str) -> list[Part]:
    return [cell.part for cell in starter_cells(course, notebook) if cell.is_handed_out]


def starter_cells(course: Course, notebook: str) -> list[StarterCell]:
    """Exercises that the reference does not solve come after the reference's cells."""
    exercises = course.catalogue.notebooks[notebook]
    reference = _reference_parts(course, notebook)
    course_files = set(replace(course, is_for_students=True).supplied_paths())
    given = GivenCode(course_files, {answer.code for exercise in exercises for answer in exercise.answers})
    placements = place(exercises, reference, given)

    cells = _blank_reference(reference, placements, given)
    for placement in placements:
        if placement.start is None:
            cells += [_task_cell(placement.exercise), *_closing_cells(placement, reference, given)]
    cells.insert(_setup_position(cells), StarterCell(Part(setup_cell(course.catalogue.title))))
    counts = Counter[str]()
    return [_with_marks(cell, counts) for cell in cells]


def _reference_parts(course: Course, notebook: str) -> list[Part]:
    """The reference's cells, or just a title if there is no reference."""
    path = course.root / REFERENCES / notebook
    return read_assignment(path).parts if path.is_file() else [Part(f"# {course.catalogue.title}", "markdown")]


def _blank_reference(reference: Sequence[Part], placements: Sequence[Placement], given: GivenCode) -> list[StarterCell]:
    """The reference's cells without their solutions, and around them the cells of each exercise that they solve."""
    variables = list(dict.fromkeys(name for placement in placements for name in placement.exercise.variables))
    cells: list[StarterCell] = []
    for index, part in enumerate(reference):
        cells += [_task_cell(p.exercise) for p in placements if p.start == index and _needs_task_cell(p, placements)]
        solved = tuple(placement.exercise for placement in placements if index in placement.cells)
        if not is_check_cell(part.source):
            its_variables = [*variables, *_names_in_tests(solved, variables)]
            cells.append(StarterCell(_blank_cell(part, its_variables, given, bool(solved)), part.source, solved))
        for placement in placements:
            cells += _closing_cells(placement, reference, given) if placement.end == index else []
    return cells


def _names_in_tests(exercises: Sequence[Exercise], known: Sequence[str]) -> list[str]:
    tests = (answer for exercise in exercises for answer in exercise.answers if not answer.name_is_code)
    return list(dict.fromkeys(name for test in tests for name in test.names if name not in known))


def _needs_task_cell(placement: Placement, placements: Sequence[Placement]) -> bool:
    """In a reference with tags, the author's own Markdown introduces an exercise."""
    exercise = placement.exercise
    has_words = bool(exercise.title or exercise.task or _choice_sentences(exercise))
    return has_words or not any(other.is_tagged for other in placements)


def _blank_cell(part: Part, variables: Sequence[str], given: GivenCode, solves_exercise: bool) -> Part:
    tags = tuple(tag for tag in part.tags if not (solves_exercise and tag == cell_marks.MAY_RAISE))
    if markers.has_solution(part.source):
        source = blank_marked_code(part.source, variables) if part.is_code else blank_marked_text(part.source)
    elif solves_exercise:
        source = blank_unmarked_code(part.source, variables, given) if part.is_code else placeholders.TEXT_PROMPT
    else:
        source = placeholders.without_otters_lines(part.source) if part.is_code else part.source
    attachments = {name: data for name, data in (part.attachments or {}).items() if name in unquote(source)}
    return replace(part, source=source, tags=tags, attachments=attachments)


def _with_marks(cell: StarterCell, counts: Counter[str]) -> StarterCell:
    """An answer cell gets its exercise's tag, and an id if it has none. `counts` has the cells so far, by exercise."""
    if not cell.exercises:
        return cell
    tags = dict.fromkeys([*cell.part.tags, *(cell_marks.exercise_tag(exercise.id) for exercise in cell.exercises)])
    first = cell.exercises[0].id
    counts[first] += 1
    id = cell.part.id or f"answer-{fingerprint(first)[:8]}-{counts[first]}"
    return replace(cell, part=replace(cell.part, tags=tuple(tags), id=id))


def _task_cell(exercise: Exercise) -> StarterCell:
    paragraphs = [f"### {exercise.heading}"]
    if exercise.task:
        paragraphs.append(exercise.task)
    paragraphs += _choice_sentences(exercise)
    return StarterCell(Part("\n\n".join(paragraphs), "markdown"))


def _choice_sentences(exercise: Exercise) -> list[str]:
    """One sentence for each list of choices. Answers with the same choices share a sentence."""
    names_by_choices: dict[tuple[str, ...], list[str]] = {}
    for answer in exercise.visible().answers:
        if isinstance(answer, ChoiceAnswer):
            names_by_choices.setdefault(answer.choices, []).append(f"`{answer.name}`")
    sentences = []
    for choices, names in names_by_choices.items():
        listed = ", ".join(f'`"{choice}"`' for choice in choices)
        sentences.append(f"Choices for {', '.join(names)}: {listed}.")
    return sentences


def _closing_cells(placement: Placement, reference: Sequence[Part], given: GivenCode) -> list[StarterCell]:
    """What ends an exercise: cells for the answers that have none yet, then the `check` cell."""
    exercise, cells = placement.exercise, []
    kinds = [reference[index].kind for index in placement.cells]
    if placement.unsolved or ("code" not in kinds and any(answer.own_cell == "code" for answer in exercise.answers)):
        code = _answer_code(exercise, placement.unsolved, given) or placeholders.CODE_PROMPT
        cells.append(StarterCell(Part(code), exercise.solution or "", (exercise,)))
    if "markdown" not in kinds:
        cells += _cells_to_write_in(exercise)
    is_checked = any(answer.own_cell != "markdown" for answer in exercise.visible().answers)
    return [*cells, StarterCell(Part(check_cell(exercise.id)), closes=exercise, is_handed_out=is_checked)]


def _cells_to_write_in(exercise: Exercise) -> list[StarterCell]:
    written = [answer for answer in exercise.answers if answer.own_cell == "markdown"]
    headings = [f"**{answer.label}**\n\n" if len(written) > 1 else "" for answer in written]
    return [StarterCell(Part(heading + placeholders.TEXT_PROMPT, "markdown"), "", (exercise,)) for heading in headings]


def _answer_code(exercise: Exercise, variables: Sequence[str], given: GivenCode) -> str:
    """Placeholders for variables that no cell of the reference works out."""
    solution = exercise.solution
    if not solution:
        return "\n".join(_plain_placeholder(exercise, name) for name in variables)
    if markers.has_solution(solution):
        code = blank_marked_code(solution, variables)
    else:
        code = blank_unmarked_code(solution, variables, given)
    missing = [name for name in variables if name in settings(solution) and name not in settings(code)]
    lines = [code.rstrip(), *(_plain_placeholder(exercise, name) for name in missing)]
    return "\n".join(lines).strip()


def _plain_placeholder(exercise: Exercise, name: str) -> str:
    """`name = ...`, or an empty function if one of the answers calls it."""
    about_it = [answer for answer in exercise.answers if answer.variable == name]
    if any(f"{name}(" in answer.code or answer.question.kind == "inputs" for answer in about_it):
        return f"def {name}(*arguments):\n    return ..."
    return f"{name} = ..."


def _setup_position(cells: Sequence[StarterCell]) -> int:
    """Before the first code or the first task, whichever comes first. In a starter with no code, at the top."""
    parts = [cell.part for cell in cells]
    if not any(part.is_code for part in parts):
        return 0
    return next(index for index, part in enumerate(parts) if part.is_code or part.source.startswith(_TASK_START))
