"""Works out the exercises and answers of a new course from a solution notebook, without running it."""

import ast
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from checker.authoring.foreign import ForeignExercise, ForeignTest, Solution
from checker.errors import Unusable
from checker.syntax import markers
from checker.syntax.names import mentions, roots, settings, settings_in
from checker.syntax.parsing import parse, try_parse


@dataclass(frozen=True)
class DraftAnswer:
    name: str  # a variable, or an expression such as `half(4)`
    is_hidden: bool = False


@dataclass(frozen=True)
class DraftExercise:
    id: str | int
    answers: list[DraftAnswer]
    points: float = 0


@dataclass
class Draft:
    exercises: list[DraftExercise] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # each name that did not become an answer, and why


@dataclass(frozen=True)
class _Definition:
    """A name that a solution region sets."""

    name: str
    is_function: bool


def draft_from_names(solution: Solution, arguments: Sequence[str]) -> Draft:
    """A draft with the answers named after --answers. Those that one cell is the last to set make one exercise."""
    variables_by_cell = [settings(part.source) for part in solution.parts if part.is_code]
    answers_by_cell: dict[int, list[DraftAnswer]] = {}
    for name in _answer_names(arguments):
        variable = re.split(r"\W", name)[0]  # `model` in `model.score(X, y)`
        cells = [index for index, variables in enumerate(variables_by_cell) if variable in variables]
        if not cells or try_parse(name) is None:
            raise Unusable(f"The notebook never sets {name}. Check the names after --answers.")
        answers_by_cell.setdefault(cells[-1], []).append(DraftAnswer(name))
    return Draft(
        [DraftExercise(number, answers_by_cell[cell]) for number, cell in enumerate(sorted(answers_by_cell), 1)]
    )


def _answer_names(arguments: Sequence[str]) -> list[str]:
    """Each name once. `a,b` is two names, but a call such as `f(1,2)` is one."""
    names = []
    for argument in arguments:
        names += [argument] if "(" in argument else argument.split(",")
    return [name for name in dict.fromkeys(names) if name]


def draft_from_markers(solution: Solution) -> Draft:
    """A draft with an exercise for each of nbgrader's or otter's, unless it has no answer."""
    draft = Draft()
    exercise_names = [exercise.name for exercise in solution.exercises]
    definitions = [_definitions(exercise) for exercise in solution.exercises]
    for index, exercise in enumerate(solution.exercises):
        exercise_id: str | int = index + 1
        if exercise.name and exercise_names.count(exercise.name) == 1:
            exercise_id = exercise.name
        set_later = {definition.name for later in definitions[index + 1 :] for definition in later}
        answers = _choose_answers(exercise_id, definitions[index], exercise.tests, set_later, draft.left_out)
        if answers:
            draft.exercises.append(DraftExercise(exercise_id, answers, exercise.points))
    return draft


def _choose_answers(
    exercise_id: str | int,
    definitions: Sequence[_Definition],
    tests: Sequence[ForeignTest],
    set_later: Collection[str],
    left_out: list[str],
) -> list[DraftAnswer]:
    """The answers of one exercise. For each definition that gives none, the reason is added to `left_out`."""
    tested = _tested_names(definitions, tests)
    answers = []
    for definition in definitions:
        name = definition.name
        if name in set_later:
            left_out.append(f"{name} in exercise {exercise_id}: a later solution sets it again")
        elif tested and name not in tested:
            left_out.append(f"{name}: no test uses it, so it is taken for a working variable")
        elif definition.is_function:
            calls = _calls_in_tests(name, tests)
            answers += calls
            if not calls:
                left_out.append(f"{name}: a function; list calls to it as answers, such as {name}(2)")
        else:
            answers.append(DraftAnswer(name))
    return answers


def _tested_names(definitions: Sequence[_Definition], tests: Sequence[ForeignTest]) -> set[str]:
    code = "\n".join(test.code for test in tests)
    return {definition.name for definition in definitions if mentions(code, definition.name)}


def _definitions(exercise: ForeignExercise) -> list[_Definition]:
    """What the exercise's solution regions set. Of two definitions of one name, the last counts."""
    by_name = {}
    for code in exercise.solution_cells:
        for statement in _solution_statements(code):
            for definition in _defined_by(statement):
                by_name[definition.name] = definition
    return list(by_name.values())


def _solution_statements(code: str) -> list[ast.stmt]:
    """The cell's top-level statements that have at least one line in a solution region."""
    line_is_solution = [region.is_solution for region in markers.regions(code) for _ in region.text.split("\n")]
    statements = parse(markers.unmarked(code)).body
    return [statement for statement in statements if any(line_is_solution[statement.lineno - 1 : statement.end_lineno])]


def _defined_by(statement: ast.stmt) -> list[_Definition]:
    """The function that a statement defines, or the variables that it assigns, except those like `_this`."""
    if isinstance(statement, ast.FunctionDef):
        return [_Definition(statement.name, is_function=True)]
    if isinstance(statement, ast.ClassDef):
        return []
    definitions = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            is_lambda = isinstance(node.value, ast.Lambda)
            definitions += [_Definition(name, is_lambda) for name, _ in settings_in(node) if not name.startswith("_")]
    return definitions


def _calls_in_tests(function: str, tests: Sequence[ForeignTest]) -> list[DraftAnswer]:
    """An answer for each call with written-out arguments. It is hidden if only hidden tests make that call."""
    answers: dict[str, DraftAnswer] = {}
    for test in sorted(tests, key=lambda test: test.is_hidden):  # the visible ones first
        for node in ast.walk(parse(test.code)):
            if _is_written_out_call(node, function):
                call = ast.unparse(node)
                answers.setdefault(call, DraftAnswer(call, test.is_hidden))
    return list(answers.values())


def _is_written_out_call(node: ast.AST, function: str) -> bool:
    """True for `half(4)`. False for `half(x)`, which needs a variable of the test."""
    is_call = isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == function
    return is_call and roots(ast.unparse(node)) == (function,)
