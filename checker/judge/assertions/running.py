"""Sees to it that all of a test runs: its test functions are called, and a runner's result counts.

What may still not run, a function or a loop with assertions in it, gets a mark that the solution's run must pass.
"""

import ast
import re
from collections.abc import Collection, Iterator

from checker.judge.assertions import call, names_in, to_kernel
from checker.judge.assertions.script import EXAMPLE

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_OWN_RUNNER = {"TextTestRunner", "TestLoader", "TestResult"}
_RUNS_ALL = re.compile(r"unittest\.main\(|(pytest\.main|ipytest\.run)\((\[?('-[^']*',? ?)*\]?)\)")  # with no file
_GIVES_A_RESULT = {"run", "main", "testmod", "testfile"}
_FIXTURES = {"capsys", "capfd", "caplog", "monkeypatch", "recwarn", "request", "subtests", "tmp_path", "tmpdir"}
_SETS_UP = re.compile(r"(setup|teardown)_(module|function)|(setUp|tearDown)Module")
_CHECKS = re.compile(r"assert.*|raises|warns|fail|eq_|ok_")


def with_tests_called(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Adds calls for the test functions and classes that nothing calls. Unless all are plain, pytest runs them."""
    mentioned = names_in(*(statement for statement in statements if not _RUNS_ALL.search(ast.unparse(statement))))
    definitions = [part for part in statements if isinstance(part, ast.FunctionDef | ast.ClassDef)]
    unnamed = [part for part in definitions if part.name not in mentioned]
    fixtures = [part for part in definitions if _is_fixture(part)]
    tests: list[ast.FunctionDef | ast.ClassDef] = [part for part in unnamed if _is_test_function(part, fixtures)]
    if not has_own_runner(statements):
        tests += filter(_is_test_class, unnamed)
    statements = [_Runners(are_replaced=bool(tests)).visit(statement) for statement in statements]

    if not tests or (not fixtures and all(map(_is_plain, tests))):
        return statements + [ast.copy_location(ast.Expr(call(test.name)), test) for test in tests]
    run = to_kernel("run_with_pytest")
    names = dict.fromkeys(part.name for part in definitions if part in tests or part in fixtures)
    run.keywords = [ast.keyword(name, ast.Name(name, ast.Load())) for name in names]
    # An error in it may come from any line.
    return [*statements, ast.Expr(run, lineno=1, end_lineno=statements[-1].end_lineno)]


def _is_fixture(definition: ast.FunctionDef | ast.ClassDef) -> bool:
    is_decorated = any("fixture" in ast.unparse(decorator) for decorator in definition.decorator_list)
    return is_decorated or _SETS_UP.fullmatch(definition.name) is not None


def _is_test_function(definition: ast.stmt, fixtures: Collection[ast.FunctionDef | ast.ClassDef]) -> bool:
    """False for a helper such as `test_sorting(function)`, whose argument pytest could not supply."""
    if not isinstance(definition, ast.FunctionDef) or not definition.name.startswith("test"):
        return False
    parameters = definition.args.args
    required = {parameter.arg for parameter in parameters[: len(parameters) - len(definition.args.defaults)]}
    return bool(definition.decorator_list) or required <= _FIXTURES | {fixture.name for fixture in fixtures}


def _is_test_class(definition: ast.stmt) -> bool:
    if not isinstance(definition, ast.ClassDef):
        return False
    has_tests = any(isinstance(part, _Function) and part.name.startswith("test") for part in definition.body)
    is_unittest = any("TestCase" in ast.unparse(base) for base in definition.bases)
    return has_tests and (is_unittest or definition.name.startswith("Test"))


def _is_plain(test: ast.stmt) -> bool:
    """Whether a call is all that it needs, which is much quicker than pytest."""
    return isinstance(test, ast.FunctionDef) and not test.decorator_list and not test.args.args


def has_own_runner(statements: list[ast.stmt]) -> bool:
    """Whether the test runs unittest's cases by itself."""
    return any(_last_name(node) in _OWN_RUNNER for statement in statements for node in ast.walk(statement))


def with_unread_result(statements: list[ast.stmt]) -> set[str]:
    """The names of the test functions whose result nothing looks at."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    dropped = {node.value.func for node in nodes if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)}
    runs = (node for node in nodes if isinstance(node, ast.Call) and _last_name(node.func) == "run_with_pytest")
    dropped |= {keyword.value for run in runs for keyword in run.keywords}
    read = {_last_name(node) for node in nodes if node not in dropped}
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef) and not _is_fixture(node))
    return {function.name for function in functions if function.name.startswith("test")} - read


def _last_name(node: ast.AST) -> str:
    """`main` for both `main` and `unittest.main`."""
    return getattr(node, "attr", getattr(node, "id", ""))


class _Runners(ast.NodeTransformer):
    """Has the kernel look at a runner's result that the test would drop, as that of `doctest.testmod()`.

    A call that would search for the test's own functions and classes goes, if they `are_replaced` by our calls.
    """

    def __init__(self, are_replaced: bool) -> None:
        self._are_replaced = are_replaced

    def visit_With(self, node: ast.With) -> ast.AST:
        return node if EXAMPLE in names_in(*node.items) else self.generic_visit(node)  # a doctest looks at the result

    def visit_Assign(self, node: ast.Assign | ast.Expr) -> ast.stmt:
        if self._are_replaced and _RUNS_ALL.search(ast.unparse(node)):
            return ast.copy_location(ast.Pass(), node)
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        if isinstance(node.value, ast.Call) and _last_name(node.value.func) in _GIVES_A_RESULT:
            node.value = to_kernel("require_success", node.value)
        return self.visit_Assign(node)


# Functions and loops that may never run


def mark_blocks(statements: list[ast.stmt], provides: Collection[str]) -> tuple[int, ...]:
    """Puts a mark into each function and loop that a right answer must get into, and returns their lines.

    That is each one with an assertion in it, unless it is there for later tests or for only some answers.
    """
    nodes = [node for statement in statements for node in ast.walk(statement)]
    in_branches = [part for node in nodes for part in _branches(node)]
    optional = {*provides, *(_last_name(node) for part in in_branches for node in ast.walk(part))}
    blocks = list(_required_blocks(statements, optional, names_in(*statements)))
    for block in blocks:
        block.body.insert(0, ast.copy_location(ast.Expr(to_kernel("entered", ast.Constant(block.lineno))), block))
    return tuple(block.lineno for block in blocks)


def _branches(node: ast.AST) -> list[ast.stmt]:
    """The statements directly inside this one that run only for some answers."""
    is_branch = isinstance(node, ast.If | ast.ExceptHandler | ast.match_case)
    otherwise = getattr(node, "orelse", []) if isinstance(node, ast.stmt) else []
    return [*(getattr(node, "body", []) if is_branch else []), *otherwise]


def _required_blocks(
    statements: list[ast.stmt], optional: Collection[str], mentioned: Collection[str]
) -> Iterator[_Function | ast.For | ast.While]:
    for statement in filter(_has_a_check, statements):
        inside: list[ast.stmt] = []
        match statement:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if name not in optional:
                yield statement
                inside = statement.body
            case ast.For() | ast.While() if not any(map(_always_fails, statement.body)):  # `for bad in found: raise`
                yield statement
                inside = statement.body
            case ast.ClassDef(name) if name not in optional:
                # The test may hand such a class to the student's code, which need not call every method.
                is_a_tool = name in mentioned and not _is_test_class(statement)
                inside = [] if is_a_tool else statement.body
            case ast.With() | ast.Try():
                inside = statement.body
        yield from _required_blocks(inside, optional, mentioned)


def _has_a_check(statement: ast.stmt) -> bool:
    nodes = list(ast.walk(statement))
    calls = (_last_name(node.func) for node in nodes if isinstance(node, ast.Call))
    return any(isinstance(node, ast.Assert | ast.Raise) for node in nodes) or any(map(_CHECKS.fullmatch, calls))


def _always_fails(statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise() | ast.Assert(ast.Constant(False | 0)) | ast.Expr(ast.Call(ast.Attribute(attr="fail"))):
            return True
    return False
