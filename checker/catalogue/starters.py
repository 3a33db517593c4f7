"""Makes a starter's cells, and the layout by which they are found again in a student's notebook.

A starter is the reference with placeholders for its solutions, each task above its cells, and its check below them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.inputs import InputsAnswer
from checker.catalogue.answers.test import HIDDEN, TestAnswer
from checker.catalogue.course import Course
from checker.catalogue.placing import Placement, place
from checker.catalogue.shape import Exercise
from checker.catalogue.variants import PARAMETERS
from checker.errors import Unusable
from checker.files import fingerprint
from checker.notebooks import markers
from checker.notebooks.blanking import CODE_PROMPT, TEXT_PROMPT, GivenCode, blank_code, blank_text, without_otters_lines
from checker.notebooks.cells import MAY_RAISE, READ_ONLY, EditableCell, exercise_tag, nbgrader_mark
from checker.notebooks.check_cells import check_cell, is_check_cell, setup_cell
from checker.notebooks.file_names import REFERENCES
from checker.notebooks.foreign.reading import read_assignment
from checker.notebooks.layout import KnownCell, Layout, place_of
from checker.notebooks.locating import MAX_PROSE_CHARACTERS
from checker.notebooks.names import alters, settings

_TASK_START = "### Exercise "


@dataclass(frozen=True)
class StarterCell:
    """A cell of a starter, with what it is for."""

    content: EditableCell
    solution: str = ""  # what the reference or the catalogue has in its stead
    exercises: tuple[Exercise, ...] = ()  # those that are answered in it
    closes: Exercise | None = None
    is_handed_out: bool = True  # an exercise with only hidden answers has a place, but no check cell

    @property
    def exercise_ids(self) -> list[str]:
        return [exercise.id for exercise in self.exercises]


def handed_out_cells(course: Course, notebook: str) -> list[EditableCell]:
    """The cells that students are handed."""
    return [cell.content for cell in starter_cells(course, notebook) if cell.is_handed_out]


def starter_cells(course: Course, notebook: str) -> list[StarterCell]:
    """Makes the starter of one notebook. Exercises that the reference does not solve come after its cells."""
    exercises, title = course.catalogue.notebooks[notebook], course.catalogue.title
    reference = _reference_cells(course, notebook)
    course_files = set(replace(course, is_for_students=True).supplied_paths())
    given = GivenCode(course_files, {answer.code for exercise in exercises for answer in exercise.answers})
    placements = place(exercises, reference, given)
    variables = [name for exercise in exercises for name in exercise.variables]
    has_tags = any(placement.is_tagged for placement in placements)

    cells: list[StarterCell] = []
    for index, cell in enumerate(reference):
        for exercise in (placement.exercise for placement in placements if placement.start == index):
            # In a reference with tags, the author's own Markdown introduces an exercise that has no words of its own.
            if not has_tags or exercise.title or exercise.task or _choice_sentences(exercise):
                cells.append(_task_cell(exercise))
        if not is_check_cell(cell.source):
            solved = tuple(placement.exercise for placement in placements if index in placement.cells)
            cells.append(StarterCell(_blanked(cell, solved, variables, given), cell.source, solved))
        for placement in placements:
            if placement.end == index:
                cells += _closing_cells(placement, reference, given)
    for placement in placements:
        if placement.start is None:
            cells += [_task_cell(placement.exercise), *_closing_cells(placement, reference, given)]

    cells.insert(_setup_position(cells), StarterCell(EditableCell(setup_cell(title))))
    _mark_answer_cells(cells)
    return cells


def _reference_cells(course: Course, notebook: str) -> list[EditableCell]:
    path = course.root / REFERENCES / notebook
    if not path.is_file():
        parameters = [EditableCell(course.parameters_cell, tags=(PARAMETERS,))] if course.parameters_cell else []
        return [EditableCell(f"# {course.catalogue.title}", "markdown"), *parameters]
    cells = read_assignment(path).cells
    if variant := course.variant:
        is_tagged = [cell.is_code and PARAMETERS in cell.tags for cell in cells]
        code = variant.in_cells([cell.source if cell.is_code else "" for cell in cells], is_tagged)
        for cell, source in zip(cells, code, strict=True):
            cell.source = source if cell.is_code else variant.filled_in(cell.source)
    return cells


def _blanked(
    cell: EditableCell, solved: Sequence[Exercise], variables: Sequence[str], given: GivenCode
) -> EditableCell:
    """The reference's cell as students get it. `solved` are the exercises that it solves."""
    if not solved and not markers.has_solution(cell.source):
        source = without_otters_lines(cell.source) if cell.is_code else cell.source
    elif cell.is_code:
        tests = [answer for exercise in solved for answer in exercise.answers if not answer.name_is_code]
        names = [*variables, *(name for test in tests for name in test.names)]
        source = blank_code(cell.source, list(dict.fromkeys(names)), given)
    else:
        source = blank_text(cell.source)
    tags = tuple(tag for tag in cell.tags if not (solved and tag == MAY_RAISE))
    attachments = {name: data for name, data in (cell.attachments or {}).items() if name in unquote(source)}
    return replace(cell, source=source, tags=tags, attachments=attachments)


def _mark_answer_cells(cells: Sequence[StarterCell]) -> None:
    """Gives each answer cell the tags of its exercises. It gets an id if it has none, and so does a read-only cell."""
    counts = Counter[str]()
    for number, cell in enumerate(cells, 1):
        if READ_ONLY in cell.content.tags and not cell.exercises:
            cell.content.id = cell.content.id or f"cell-{number - sum(not c.is_handed_out for c in cells[:number])}"
        if ids := cell.exercise_ids:
            counts[ids[0]] += 1
            cell.content.id = cell.content.id or f"answer-{fingerprint(ids[0])[:8]}-{counts[ids[0]]}"
            cell.content.tags = tuple(dict.fromkeys([*cell.content.tags, *map(exercise_tag, ids)]))


def _task_cell(exercise: Exercise) -> StarterCell:
    paragraphs = [f"### {exercise.heading}"]
    if exercise.task:
        paragraphs.append(exercise.task)
    paragraphs += _choice_sentences(exercise)
    return StarterCell(EditableCell("\n\n".join(paragraphs), "markdown"))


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


def _closing_cells(placement: Placement, reference: Sequence[EditableCell], given: GivenCode) -> list[StarterCell]:
    """What ends an exercise: cells for the answers that have none yet, then the `check` cell."""
    exercise, cells = placement.exercise, []
    kinds = [reference[index].kind for index in placement.cells]
    if placement.unsolved or ("code" not in kinds and any(answer.own_cell == "code" for answer in exercise.answers)):
        code = _answer_code(exercise, placement.unsolved, given) or CODE_PROMPT
        cells.append(StarterCell(EditableCell(code), exercise.solution or "", (exercise,)))
    if "markdown" not in kinds:
        written = [answer for answer in exercise.answers if answer.own_cell == "markdown"]
        for answer in written:
            heading = f"**{answer.label}**\n\n" if len(written) > 1 else ""
            cells.append(StarterCell(EditableCell(heading + TEXT_PROMPT, "markdown"), "", (exercise,)))
    is_checked = any(answer.own_cell != "markdown" for answer in exercise.visible().answers)
    return [*cells, StarterCell(EditableCell(check_cell(exercise.id)), closes=exercise, is_handed_out=is_checked)]


def _answer_code(exercise: Exercise, variables: Sequence[str], given: GivenCode) -> str:
    """Placeholders for variables that no cell of the reference works out."""
    solution = exercise.solution
    if not solution:
        return "\n".join(_plain_placeholder(exercise, name) for name in variables)
    code = blank_code(solution, variables, given)
    missing = [name for name in variables if name in settings(solution) and name not in settings(code)]
    lines = [code.rstrip(), *(_plain_placeholder(exercise, name) for name in missing)]
    return "\n".join(lines).strip()


def _plain_placeholder(exercise: Exercise, name: str) -> str:
    """`name = ...`, or an empty function if one of the answers calls it."""
    about_it = [answer for answer in exercise.answers if answer.variable == name]
    if any(f"{name}(" in answer.code or isinstance(answer, InputsAnswer) for answer in about_it):
        return f"def {name}(*arguments):\n    return ..."
    return f"{name} = ..."


def _setup_position(cells: Sequence[StarterCell]) -> int:
    """Where the set-up cell goes: before the first code or task. In a starter with no code, at the top."""
    if not any(cell.content.is_code for cell in cells):
        return 0
    contents = (cell.content for cell in cells)
    return next(index for index, cell in enumerate(contents) if cell.is_code or cell.source.startswith(_TASK_START))


def layout_of(course: Course, notebook: str) -> Layout:
    """Describes the notebook's starter for `locate`. It is empty if nothing depends on where a student's cells are."""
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
    content = cell.content
    if cell.closes:
        yield from _test_cells(cell.closes, is_for_students)
        yield KnownCell(text=content.source, closes=cell.closes.id)
        return
    variables = [name for exercise in cell.exercises for name in exercise.variables]
    yield KnownCell(
        text=content.source if content.is_code or cell.exercises else content.source[: 2 * MAX_PROSE_CHARACTERS],
        is_code=content.is_code,
        marks=content.marks,
        places=tuple(place for exercise in cell.exercises for place in _places(exercise, cell, cells)),
        variables=tuple(name for name in dict.fromkeys(variables) if alters(cell.solution, [name])),
        may_raise=MAY_RAISE in content.tags,
        is_read_only=READ_ONLY in content.tags and not cell.exercises,
    )


def _test_cells(exercise: Exercise, is_for_students: bool) -> Iterator[KnownCell]:
    """The cells that nbgrader's handout has for the exercise's tests. The import named each answer after its cell."""
    for answer in exercise.answers:
        if isinstance(answer, TestAnswer):
            text = "" if answer.hidden else markers.without(HIDDEN, str(answer.test))
            marks = () if answer.hidden and is_for_students else (nbgrader_mark(answer.name),)
            yield KnownCell(text=text, marks=marks, closes=exercise.id, is_test=True)


def _places(exercise: Exercise, cell: StarterCell, cells: Sequence[StarterCell]) -> list[str]:
    """The places that the cell is of: its exercise's, and an answer's if each answer of its kind has one cell."""
    alike = [other for other in cells if exercise.id in other.exercise_ids and other.content.kind == cell.content.kind]
    answers = [answer for answer in exercise.answers if answer.own_cell == cell.content.kind]
    if len(answers) == len(alike) > 1:
        position = next(position for position, other in enumerate(alike) if other is cell)
        return [exercise.id, place_of(exercise.id, answers[position].key)]
    return [exercise.id]


def _is_reused(exercise: Exercise, cells: Sequence[StarterCell]) -> bool:
    """Whether the solution changes the exercise's variables again after its check."""
    end = next(position for position, cell in enumerate(cells) if cell.closes is exercise)
    names = {name for answer in exercise.answers if answer.is_placed for name in answer.names}
    mentioning = (cell.solution for cell in cells[end:] if any(name in cell.solution for name in names))
    return any(alters(code, names) for code in mentioning)
