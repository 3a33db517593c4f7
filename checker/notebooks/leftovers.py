"""Finds a starter's `raise NotImplementedError()` that the student has left beside their own work."""

import ast
import re
from collections.abc import Collection, Iterator

from checker.notebooks.parsing import DEFINITIONS, parse, statement_fingerprint, walk_outside

_RAISE = re.compile(r"([ \t]*)raise NotImplementedError(\(.*\))?[ \t]*(#.*)?")
_BRANCHES = (ast.If, ast.Match, ast.Try)
_BLOCKS = ("body", "orelse", "finalbody")


def without_leftovers(source: str, given: Collection[str]) -> str:
    """The cell's code without such lines. Every other line keeps its number."""
    lines = source.split("\n")
    for number in leftover_lines(source, given):
        indent = lines[number - 1].partition("raise")[0]
        lines[number - 1] = f"{indent}pass" if indent else ""
    return "\n".join(lines)


def leftover_lines(source: str, given: Collection[str]) -> set[int]:
    """The numbers of such lines in a cell. `given` has the fingerprints of the starter's statements."""
    if "NotImplementedError" not in source:
        return set()
    cell = parse(source)
    changed = [statement for statement in cell.body if statement_fingerprint(statement) not in given]
    functions = [node for statement in changed for node in ast.walk(statement) if isinstance(node, ast.FunctionDef)]
    worked_in = [function for function in functions if _has_own_work(function.body, given)]
    bodies = [function.body for function in worked_in] + ([cell.body] if _has_own_work(changed, given) else [])
    lines = dict(enumerate(source.split("\n"), 1))
    found = (statement.lineno for body in bodies for statement in _cannot_be_meant(body))
    return {number for number in found if _RAISE.fullmatch(lines.get(number, ""))}


def fingerprints_within(source: str) -> set[str]:
    """The fingerprints of the code's statements at any depth."""
    return {statement_fingerprint(node) for node in ast.walk(parse(source)) if isinstance(node, ast.stmt)}


def _has_own_work(body: list[ast.stmt], given: Collection[str]) -> bool:
    for node in (node for statement in body for node in ast.walk(statement)):
        match node:
            case ast.Pass() | ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
                continue
            case ast.Expr(ast.Constant()):
                continue
            case ast.stmt() if not hasattr(node, "body") and statement_fingerprint(node) not in given:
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
        yield from (node for node in outside_branches if isinstance(node, ast.Raise) and not _has_words(node))


def _has_words(statement: ast.Raise) -> bool:
    return isinstance(statement.exc, ast.Call) and bool(statement.exc.args)
