"""Makes each test stand by itself. In nbgrader a test is a cell like any other, so later cells may use its names."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from checker.assertions.libraries import imported_by
from checker.assertions.script import read_test
from checker.foreign.assignment import Assignment, ForeignTest
from checker.records.part import Part
from checker.syntax import markers
from checker.syntax.flow import names_read_first
from checker.syntax.names import settings_in
from checker.syntax.parsing import parse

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
