"""Rewrites a test's statements into plainer ones that mean the same, before they are split."""

import ast
import copy
import re
from collections.abc import Iterator

from checker.assertions import building
from checker.assertions.constants import Constants

MAX_UNROLLED = 100
_SWALLOWING_CONTEXT = re.compile(r"suppress|raises\((AssertionError|Exception|BaseException)")
_CATCH_ASSERTIONS = {"AssertionError", "Exception", "BaseException"}
_OWN_RUNNER = {"TextTestRunner", "TestLoader", "TestResult"}


def with_tests_called(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Adds a call for each test function and TestCase that nothing calls, as pytest and unittest would."""
    if _has_own_runner(statements):
        return statements
    kept = [statement for statement in statements if "unittest.main(" not in ast.unparse(statement)]
    mentioned = building.names_in(*kept)
    calls: list[ast.stmt] = []
    for statement in kept:
        match statement:
            case ast.FunctionDef(name, ast.arguments(args=[])) if name.startswith("test") and name not in mentioned:
                calls.append(ast.copy_location(ast.Expr(building.call(name)), statement))
            case ast.ClassDef(name) if _is_test_class(statement) and name not in mentioned:
                run = building.to_kernel("run_class", ast.Name(name, ast.Load()))
                calls.append(ast.copy_location(ast.Expr(run), statement))
    return kept + calls


def _is_test_class(node: ast.ClassDef) -> bool:
    has_tests = any(isinstance(part, ast.FunctionDef) and part.name.startswith("test") for part in node.body)
    return has_tests and (node.name.startswith("Test") or any("TestCase" in ast.unparse(base) for base in node.bases))


def _has_own_runner(statements: list[ast.stmt]) -> bool:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return any(getattr(node, "attr", getattr(node, "id", None)) in _OWN_RUNNER for node in nodes)


def may_swallow_anywhere(statements: list[ast.stmt]) -> bool:
    """If so, an assertion in a function may be meant to fail now and then."""
    nodes = (node for statement in statements for node in ast.walk(statement))
    return _has_own_runner(statements) or any(map(swallows, nodes))


def swallows(node: ast.AST) -> bool:
    """Whether a failed assertion in this statement's body could go unnoticed."""
    if isinstance(node, ast.With):
        return any(_SWALLOWING_CONTEXT.search(ast.unparse(item)) for item in node.items)
    handler = assertion_handler(node)
    return handler is not None and not isinstance(handler.body[-1], ast.Raise)


def assertion_handler(node: ast.AST) -> ast.ExceptHandler | None:
    handlers = node.handlers if isinstance(node, ast.Try) else []
    return next((h for h in handlers if h.type is None or building.names_in(h.type) & _CATCH_ASSERTIONS), None)


def unrolled(loop: ast.For, constants: Constants) -> list[ast.stmt] | None:
    """A loop over a table of cases as one case after another, so that its right values need not enter the kernel."""
    has_jumps = any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(loop))
    rows = _rows(loop.iter, constants)
    if has_jumps or loop.orelse or rows is None or not 0 < len(rows) <= MAX_UNROLLED:
        return None
    if building.names_in(*loop.body) & building.names_in(loop.iter) & constants.values.keys():
        return None
    constants.used_outside |= building.names_in(loop.iter, loop.target)
    statements: list[ast.stmt] = []
    for row in rows:
        for target, value in paired(loop.target, row):
            statements.append(ast.copy_location(ast.Assign([target], value), loop))
        statements += copy.deepcopy(loop.body)
    return statements


def _rows(table: ast.expr, constants: Constants) -> list[ast.expr] | None:
    match constants.written_out(table):
        case ast.List(rows) | ast.Tuple(rows) if constants.is_constant(table):
            return rows
        case ast.Call(ast.Attribute(ast.Dict(keys, values) as pairs, "items"), []) if constants.is_constant(pairs):
            return (
                [ast.Tuple([k, v], ast.Load()) for k, v in zip(keys, values, strict=True) if k] if all(keys) else None
            )
        case ast.Call(ast.Name("zip"), tables, []):
            columns = [_rows(column, constants) or [] for column in tables]
            return [ast.Tuple(list(row), ast.Load()) for row in zip(*columns, strict=False)]
    return None


def paired(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    """`a, b = 1, 2` as `a = 1` and `b = 2`. The value must be a constant that is written out."""
    match target, value:
        case ast.Tuple(targets) | ast.List(targets), ast.Tuple(values) | ast.List(values) if _fit(targets, values):
            for pair in zip(targets, values, strict=True):
                yield from paired(*pair)
        case _:
            yield target, value


def _fit(targets: list[ast.expr], values: list[ast.expr]) -> bool:
    return len(targets) == len(values) and not any(isinstance(target, ast.Starred) for target in targets)


def can_fail(statement: ast.stmt) -> bool:
    """False for what only comments, imports, prints words, or sets a name to a literal."""
    match statement:
        case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.FunctionDef() | ast.Expr(ast.Constant()):
            return False
        case ast.Expr(ast.Call(ast.Name("print"), words)):
            return bool(building.names_in(*words))
        case ast.Assign(_, value):
            return bool(building.names_in(value))
    return True
