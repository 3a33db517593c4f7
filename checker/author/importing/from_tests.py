"""Makes an exercise of a question that has tests, or that is marked by hand.

Makes each test stand by itself. In nbgrader a test is a cell like any other, so later cells may use its names.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from checker.author.importing.draft import DraftExercise, Entry
from checker.judge.assertions.names import imported_by
from checker.judge.assertions.script import read_test
from checker.judge.assertions.splitting import split
from checker.notebooks import markers
from checker.notebooks.cells import Part
from checker.notebooks.foreign.assignment import Assignment, ForeignQuestion, ForeignTest
from checker.notebooks.names import names_read_first, settings_in
from checker.notebooks.parsing import parse, try_parse

MAX_RUBRIC_CHARACTERS = 3000
_MADE_UP_BY_NBGRADER = re.compile(r"cell-[0-9a-f]{8,}")
_DRAWS = re.compile(r"\b(plt|sns|px|pylab|ax|axes|axis|fig)\b|plot|\.(hist|bar|barh|scatter|imshow)\(")


def is_meaningful(name: str | None) -> bool:
    return bool(name and name.strip() and not _MADE_UP_BY_NBGRADER.fullmatch(name))


def add_tests(exercise: DraftExercise, provided: dict[int, list[str]]) -> None:
    """`provided` has the names that each test must leave set, by the test's `id`."""
    exercise.points = exercise.question.points
    names: set[str] = set()
    for number, test in enumerate(exercise.question.tests, 1):
        name = test.name if test.name and test.name not in names else f"test {number}"
        names.add(name)
        answer = _entry(test, name, f"test {number}", provided.get(id(test), []))
        exercise.answers.append(answer)
        try:
            if not split(answer["test"]).can_fail:
                answer["test"] += "assert True  # as in the original, nothing here can fail\n"
        except (ValueError, RecursionError):
            exercise.leave_out(answer, f"{name} is not valid Python 3")


def _entry(test: ForeignTest, name: str, label: str, provides: list[str]) -> Entry:
    keys = {
        "label": None if is_meaningful(name) else label,
        "hidden": test.is_hidden,
        "gives_points": test.gives_points,
        "provides": provides,
        "say_if_wrong": test.say_if_wrong,
        "say_if_right": test.say_if_right,
    }
    points = {} if test.points is None else {"points": test.points}
    return {"name": name, **points, **{key: item for key, item in keys.items() if item}, "test": _as_block(test.code)}


def _as_block(code: str) -> str:
    """YAML keeps lines as they are only if none ends in a space. That must not change a string in the code."""
    tidy = "\n".join(line.rstrip() for line in code.strip("\n").split("\n")) + "\n"
    return tidy if try_parse(code) is None or ast.dump(parse(tidy)) == ast.dump(parse(code)) else code + "\n"


def add_marking_by_hand(exercise: DraftExercise) -> None:
    """Where a question has tests as well, they have its points."""
    question = exercise.question
    answers = list(answers_to_mark(question))
    if question.tests:
        exercise.answers += [answer | {"points": 0} for answer in answers]
    else:
        exercise.answers, exercise.points = answers, question.points or 0


def answers_to_mark(question: ForeignQuestion) -> Iterator[Entry]:
    """One answer, since the question has one mark. It shows the marker all of its cells."""
    code = "\n".join(_solution_in(part.source) for part in question.cells if part.is_code).strip()
    prose = "\n".join(_solution_in(part.source) for part in question.cells if not part.is_code).strip()
    rubric = (question.rubric or prose or code)[:MAX_RUBRIC_CHARACTERS]
    review = {"review": "\n".join(line.rstrip() for line in rubric.split("\n"))} if rubric else {}
    if question.is_task or not question.cells:
        yield {"name": "your work", "cell": "notebook", **review}
    elif not any(part.is_code for part in question.cells):
        yield {"name": "your answer", "cell": "text", **review}
    elif draws(code):
        yield {"name": "your figure", "cell": "figure", **review}
    else:
        yield {"name": "your code", "cell": "code", **review}


def draws(code: str) -> bool:
    return _DRAWS.search(code) is not None


def _solution_in(source: str) -> str:
    return "\n".join(region.text for region in markers.regions(source) if region.is_solution)


_FOR_ASSERTIONS = ("nose", "pytest", "numpy", "pandas", "math", "fractions", "decimal")
_AT_HAND = {"np": "numpy", "pd": "pandas", "math": "math", "pytest": "pytest"}

_Setter = tuple[Part | ForeignTest, ast.stmt]


def share_names(assignment: Assignment) -> dict[int, list[str]]:
    """Adds to each test the imports that it relies on. Returns what each must provide, by the test's `id`."""
    provided: dict[int, list[str]] = defaultdict(list)
    setters: dict[str, _Setter] = {}
    for item in _in_order(assignment):
        statements = _statements(item)
        for name in (name for name in names_read_first(statements) if name in setters):
            if isinstance(item, ForeignTest) and (line := _import_of(name, setters[name])):
                item.code = f">>> {line}\n{item.code}" if item.code.startswith(">>> ") else f"{line}\n{item.code}"
            else:
                _provide(name, setters, provided)
        if isinstance(item, Part) or assignment.is_from_nbgrader:  # otter keeps each test's names to itself
            setters |= {name: (item, statement) for statement in statements for name, _ in settings_in(statement)}
    return provided


def _in_order(assignment: Assignment) -> Iterator[Part | ForeignTest]:
    tests = defaultdict(list)
    for test in (test for question in assignment.questions for test in question.tests):
        tests[test.position].append(test)
    for position, part in enumerate(assignment.parts):
        yield from tests[position]
        yield from [part] if part.is_code else []
    yield from tests[len(assignment.parts)]


def _statements(item: Part | ForeignTest) -> list[ast.stmt]:
    try:
        return parse(item.source).body if isinstance(item, Part) else read_test(item.code)
    except ValueError:
        return []


def _import_of(name: str, setter: _Setter) -> str | None:
    """An assertion can be split only if its test says which library a helper is from."""
    item, statement = setter
    full_name = imported_by(statement).get(name)
    if full_name is None or _AT_HAND.get(name) == full_name:
        return None
    if isinstance(item, Part) and (markers.has_solution(item.source) or not full_name.startswith(_FOR_ASSERTIONS)):
        return None
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    aliases = [alias for alias in statement.names if (alias.asname or alias.name.partition(".")[0]) == name]
    return ast.unparse(
        ast.Import(aliases) if isinstance(statement, ast.Import) else ast.ImportFrom(statement.module, aliases, 0)
    )


def _provide(name: str, setters: dict[str, _Setter], provided: dict[int, list[str]]) -> None:
    """A function needs the names that it reads, too."""
    item, statement = setters[name]
    is_at_hand = name in _AT_HAND and name in imported_by(statement)  # a module that a test imports stays anyway
    if isinstance(item, Part) or name in provided[id(item)] or is_at_hand:
        return
    provided[id(item)].append(name)
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        for needed in (needed for needed in names_read_first([statement]) if needed in setters):
            _provide(needed, setters, provided)
