"""Drafts the answers of a question that has tests, or that is marked by hand.

In nbgrader a test is a cell like any other, so later cells may use its names. Here each test stands by itself, and
`share_names` makes up for that.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from checker.author.importing.draft import DraftAnswer, DraftExercise
from checker.judge.assertions import names_in
from checker.judge.assertions.names import imported_by
from checker.judge.assertions.script import read_test
from checker.judge.assertions.splitting import split
from checker.notebooks import markers
from checker.notebooks.cells import EditableCell
from checker.notebooks.foreign import ForeignQuestion, ForeignTest, SolutionNotebook
from checker.notebooks.names import names_bound_by, names_read_first, settings_in
from checker.notebooks.parsing import parse, try_parse

MAX_RUBRIC_CHARACTERS = 3000
_MADE_UP_BY_NBGRADER = re.compile(r"cell-[0-9a-f]{8,}")
_DRAWS = re.compile(
    r"\b(plt|sns|px|pylab)\b|\.mark_\w+\(|\b(ax|axes|axis|fig)[.\[]|plot|\.(hist|bar|barh|scatter|imshow)\("
)

_FOR_ASSERTIONS = ("nose", "pytest", "numpy", "pandas", "math", "fractions", "decimal")
_AT_HAND = {"np": "numpy", "pd": "pandas", "math": "math", "pytest": "pytest"}

_Setter = tuple[EditableCell | ForeignTest, ast.stmt]  # the cell or test that last set a name, and its statement


def is_meaningful(name: str | None) -> bool:
    """Whether an author chose this name for a question or a test."""
    return bool(name and name.strip() and not _MADE_UP_BY_NBGRADER.fullmatch(name))


def add_tests(exercise: DraftExercise) -> None:
    """Gives the exercise an answer for each test of its question."""
    exercise.points = exercise.question.points
    names: set[str] = set()
    for number, test in enumerate(exercise.question.tests, 1):
        name = test.name if test.name and test.name not in names else f"test {number}"
        names.add(name)
        options = {
            "label": None if is_meaningful(name) else f"test {number}",
            "hidden": test.is_hidden,
            "gives_points": test.gives_points,
            "provides": [*test.provides, *(name for name in _idle_helpers(test.code) if name not in test.provides)],
            "say_if_wrong": test.say_if_wrong,
            "say_if_right": test.say_if_right,
        }
        answer: DraftAnswer = {"name": name} if test.points is None else {"name": name, "points": test.points}
        answer |= {key: option for key, option in options.items() if option}
        answer["test"] = _as_block(test.code)
        exercise.answers.append(answer)
        try:
            if not split(answer["test"]).can_fail:
                answer["test"] += "assert True  # as in the original, nothing here can fail\n"
        except (ValueError, RecursionError):
            exercise.leave_out(answer, f"{name} is not valid Python 3")


def _idle_helpers(code: str) -> list[str]:
    """The functions with parameters that a test defines and never uses. In nbgrader they are there for later cells."""
    statements = parse(code).body
    functions = [part for part in statements if isinstance(part, ast.FunctionDef) and not part.decorator_list]
    helpers = [function.name for function in functions if function.args.args and not function.name.startswith("test")]
    return [name for name in helpers if name not in names_in(*statements)]


def _as_block(code: str) -> str:
    """The code without spaces at the ends of lines, so that YAML shows it as a block, unless that changes a string."""
    tidy = "\n".join(line.rstrip() for line in code.strip("\n").split("\n")) + "\n"
    return tidy if try_parse(code) is None or ast.dump(parse(tidy)) == ast.dump(parse(code)) else code + "\n"


def answer_to_mark(question: ForeignQuestion) -> DraftAnswer:
    """The one answer by which a question is marked by hand. It shows the marker all of the question's cells."""
    code = _solution_in(cell for cell in question.cells if cell.is_code)
    prose = _solution_in(cell for cell in question.cells if not cell.is_code)
    if question.is_task or not question.cells:
        answer = {"name": "your work", "cell": "notebook"}
    elif not any(cell.is_code for cell in question.cells):
        answer = {"name": "your answer", "cell": "text"}
    elif draws(code):
        answer = {"name": "your figure", "cell": "figure"}
    else:
        answer = {"name": "your code", "cell": "code"}
    if rubric := (question.rubric or prose or code)[:MAX_RUBRIC_CHARACTERS]:
        answer["review"] = "\n".join(line.rstrip() for line in rubric.split("\n"))
    return answer


def draws(code: str) -> bool:
    """Whether the code looks as if it makes a figure."""
    return _DRAWS.search(code) is not None


def _solution_in(cells: Iterable[EditableCell]) -> str:
    return "\n".join("\n".join(markers.solutions_in(cell.source)) for cell in cells).strip()


def share_names(assignment: SolutionNotebook) -> None:
    """Adds to each test the imports that it relies on, and notes the names that it provides to later code."""
    setters: dict[str, _Setter] = {}
    for item in _in_order(assignment):
        try:
            statements = parse(item.source).body if isinstance(item, EditableCell) else read_test(item.code)
        except ValueError:
            continue
        for name in (name for name in names_read_first(statements) if name in setters):
            if isinstance(item, ForeignTest) and (line := _import_of(name, setters[name])):
                item.code = f">>> {line}\n{item.code}" if item.code.startswith(">>> ") else f"{line}\n{item.code}"
            else:
                _provide(name, setters)
        if isinstance(item, EditableCell) or assignment.is_from_nbgrader:  # otter keeps each test's names to itself
            setters |= {name: (item, statement) for statement in statements for name, _ in settings_in(statement)}


def _in_order(assignment: SolutionNotebook) -> Iterator[EditableCell | ForeignTest]:
    """The code cells and the tests, as they followed one another in the solution notebook."""
    tests = defaultdict(list)
    for test in (test for question in assignment.questions for test in question.tests):
        tests[test.position].append(test)
    for position, cell in enumerate(assignment.cells):
        yield from tests[position]
        if cell.is_code:
            yield cell
    yield from tests[len(assignment.cells)]


def _import_of(name: str, setter: _Setter) -> str | None:
    """The import that a test needs for this name, if any. An assertion is split only if its helper's origin shows."""
    item, statement = setter
    full_name = imported_by(statement).get(name)
    if full_name is None or _AT_HAND.get(name) == full_name:
        return None
    if isinstance(item, EditableCell) and (
        markers.has_solution(item.source) or not full_name.startswith(_FOR_ASSERTIONS)
    ):
        return None
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    aliases = [alias for alias in statement.names if name in names_bound_by(alias)]
    if isinstance(statement, ast.Import):
        return ast.unparse(ast.Import(aliases))
    return ast.unparse(ast.ImportFrom(statement.module, aliases, 0))


def _provide(name: str, setters: dict[str, _Setter]) -> None:
    """Makes the test that set this name provide it. For a function, that goes for the names that it reads too."""
    item, statement = setters[name]
    is_at_hand = name in _AT_HAND and name in imported_by(statement)  # a module that a test imports stays anyway
    if isinstance(item, EditableCell) or name in item.provides or is_at_hand:
        return
    item.provides.append(name)
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        for needed in (needed for needed in names_read_first([statement]) if needed in setters):
            _provide(needed, setters)
