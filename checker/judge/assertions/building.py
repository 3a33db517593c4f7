"""Short ways to write the syntax that splitting puts together."""

import ast
from collections.abc import Iterator

from checker.kernel.question import TEST_RECORDER


def call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])


def to_kernel(method: str, *arguments: ast.expr) -> ast.Call:
    """A call of the recorder in kernel/testing.py."""
    return ast.Call(ast.Attribute(ast.Name(TEST_RECORDER, ast.Load()), method, ast.Load()), list(arguments), [])


def negated(condition: ast.expr) -> ast.expr:
    match condition:
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.Compare(left, [ast.NotEq()], others):
            return ast.Compare(left, [ast.Eq()], others)
    return ast.UnaryOp(ast.Not(), condition)


def within(context: ast.expr, body: list[ast.stmt]) -> ast.With:
    return ast.With([ast.withitem(context, None)], body)


def delayed(expression: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), expression)


def names_in(*nodes: ast.AST) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def blocks_of(statement: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """Each list of statements directly inside this one, as its holder and the name of its field."""
    holders = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    for holder in holders:
        yield from ((holder, name) for name in ("body", "orelse", "finalbody") if getattr(holder, name, None))
