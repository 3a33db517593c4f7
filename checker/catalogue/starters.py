"""A starter's cells: the reference with placeholders for its solutions, each task above and its check below.

Describes a starter, so that its cells can be found again in a student's notebook.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.test import TestAnswer
from checker.catalogue.course import Course
from checker.catalogue.placing import (
    CODE_PROMPT,
    TEXT_PROMPT,
    GivenCode,
    Placement,
    blank_marked_code,
    blank_marked_text,
    blank_unmarked_code,
    place,
    without_otters_lines,
)
from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.files import fingerprint
from checker.notebooks import markers
from checker.notebooks.cells import MAY_RAISE, READ_ONLY, Part, exercise_tag, nbgrader_mark
from checker.notebooks.check_cells import check_cell, is_check_cell, setup_cell
from checker.notebooks.course_folder import REFERENCES
from checker.notebooks.foreign.reading import read_assignment
from checker.notebooks.layout import KnownCell, Layout, place_of
from checker.notebooks.locating import MAX_PROSE_CHARACTERS
from checker.notebooks.markers import without
from checker.notebooks.names import alters, settings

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
    tags = tuple(tag for tag in part.tags if not (solves_exercise and tag == MAY_RAISE))
    if markers.has_solution(part.source):
        source = blank_marked_code(part.source, variables) if part.is_code else blank_marked_text(part.source)
    elif solves_exercise:
        source = blank_unmarked_code(part.source, variables, given) if part.is_code else TEXT_PROMPT
    else:
        source = without_otters_lines(part.source) if part.is_code else part.source
    attachments = {name: data for name, data in (part.attachments or {}).items() if name in unquote(source)}
    return replace(part, source=source, tags=tags, attachments=attachments)


def _with_marks(cell: StarterCell, counts: Counter[str]) -> StarterCell:
    """An answer cell gets its exercise's tag, and an id if it has none. `counts` has the cells so far, by exercise."""
    if not cell.exercises:
        return cell
    tags = dict.fromkeys([*cell.part.tags, *(exercise_tag(exercise.id) for exercise in cell.exercises)])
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
        code = _answer_code(exercise, placement.unsolved, given) or CODE_PROMPT
        cells.append(StarterCell(Part(code), exercise.solution or "", (exercise,)))
    if "markdown" not in kinds:
        cells += _cells_to_write_in(exercise)
    is_checked = any(answer.own_cell != "markdown" for answer in exercise.visible().answers)
    return [*cells, StarterCell(Part(check_cell(exercise.id)), closes=exercise, is_handed_out=is_checked)]


def _cells_to_write_in(exercise: Exercise) -> list[StarterCell]:
    written = [answer for answer in exercise.answers if answer.own_cell == "markdown"]
    headings = [f"**{answer.label}**\n\n" if len(written) > 1 else "" for answer in written]
    return [StarterCell(Part(heading + TEXT_PROMPT, "markdown"), "", (exercise,)) for heading in headings]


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
    return any(f'"{tag}"'.encode() in text for tag in (MAY_RAISE, READ_ONLY))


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
        may_raise=MAY_RAISE in part.tags,
        is_read_only=READ_ONLY in part.tags and not cell.exercises,
    )


def _test_cells(exercise: Exercise, is_for_students: bool) -> Iterator[KnownCell]:
    """nbgrader's handout has a cell for each test, under the name that the import gave to its answer."""
    for answer in exercise.answers:
        if isinstance(answer, TestAnswer):
            text = "" if answer.hidden else without("HIDDEN TESTS", str(answer.test))
            marks = () if answer.hidden and is_for_students else (nbgrader_mark(answer.name),)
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
