"""Finds a starter's `raise NotImplementedError()` that the student has left beside their own work."""

import ast
import re
from collections.abc import Callable, Iterator

from checker.notebooks.parsing import DEFINITIONS, parse, raises_not_implemented, statement_fingerprint, walk_outside

IsGiven = Callable[[ast.stmt], bool]  # whether the starter has this statement, at any depth

_RAISE = re.compile(r"([ \t]*)raise NotImplementedError(\(.*\))?[ \t]*(#.*)?")
_BRANCHES = (ast.If, ast.Match, ast.Try)
_BLOCKS = ("body", "orelse", "finalbody")


def without_leftovers(source: str, is_given: IsGiven) -> str:
    """The cell's code without its leftovers. Every other line keeps its number."""
    lines = source.split("\n")
    for number in leftover_lines(source, is_given):
        indent = lines[number - 1].partition("raise")[0]
        lines[number - 1] = f"{indent}pass" if indent else ""
    return "\n".join(lines)


def leftover_lines(source: str, is_given: IsGiven) -> set[int]:
    """The numbers of the cell's lines that are leftovers."""
    if "NotImplementedError" not in source:
        return set()
    cell = parse(source)
    changed = [statement for statement in cell.body if not is_given(statement)]
    functions = [node for statement in changed for node in ast.walk(statement) if isinstance(node, ast.FunctionDef)]
    worked_in = [function for function in functions if _has_own_work(function.body, is_given)]
    bodies = [function.body for function in worked_in] + ([cell.body] if _has_own_work(changed, is_given) else [])
    lines = dict(enumerate(source.split("\n"), 1))
    found = (statement.lineno for body in bodies for statement in _cannot_be_meant(body))
    return {number for number in found if _RAISE.fullmatch(lines.get(number, ""))}


def fingerprints_within(source: str) -> set[str]:
    """The fingerprints of the code's statements at any depth."""
    return {statement_fingerprint(node) for node in ast.walk(parse(source)) if isinstance(node, ast.stmt)}


def _has_own_work(body: list[ast.stmt], is_given: IsGiven) -> bool:
    for node in (node for statement in body for node in ast.walk(statement)):
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                continue
            case ast.stmt() if not hasattr(node, "body") and not raises_not_implemented(node) and not is_given(node):
                return True
    return False


def _cannot_be_meant(body: list[ast.stmt]) -> Iterator[ast.Raise]:
    """Each `raise` of a function or a cell that has code right below it, or that no run can get around.

    One that ends a branch or follows a `return` may refuse some arguments, and a last one with words may say what is
    still to do.
    """
    nodes = [node for statement in body for node in walk_outside(statement, DEFINITIONS)]
    blocks = [getattr(node, field, None) for node in nodes if not isinstance(node, DEFINITIONS) for field in _BLOCKS]
    for block in (body, *blocks):
        if isinstance(block, list):
            yield from (statement for statement in block[:-1] if isinstance(statement, ast.Raise))
    if not any(isinstance(node, ast.Return) for node in nodes):
        outside_branches = (node for part in body for node in walk_outside(part, (*DEFINITIONS, *_BRANCHES)))
        yield from (node for node in outside_branches if isinstance(node, ast.Raise) and not has_words(node))


def has_words(statement: ast.AST) -> bool:
    """Whether it is a `raise` with a message."""
    return isinstance(statement, ast.Raise) and isinstance(statement.exc, ast.Call) and bool(statement.exc.args)
