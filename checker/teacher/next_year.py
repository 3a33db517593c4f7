"""The YAML that makes a teacher's decision on a group part of the course."""

import ast
import math

import yaml

from checker.gradebook.assignment import AskedAnswer
from checker.gradebook.marks import ROUNDING, AppliedMark
from checker.gradebook.tables import Result
from checker.notebooks.cells import Cell
from checker.notebooks.parsing import parse

_TO_WRITE = "Write what went wrong."


def yaml_for(asked: AskedAnswer, mark: AppliedMark, result: Result, cell: Cell | None) -> str:
    """The answer's entry, with this value as another right one or as a known mistake. Empty if it cannot be listed."""
    value = result.given.python or (_expression_for(asked.name, cell) if cell else None)
    is_listed = result.verdict.diagnosis == "known_mistake"
    if value is None or mark.row is None:
        return ""
    credit = (mark.points or 0) / asked.points if asked.points else 0
    entry: dict[str, object] = {"name": asked.name}
    if credit >= 1 - ROUNDING and "also_right" in result.given.lists:
        entry["also_right"] = [value]
    elif credit < 1 - ROUNDING and "mistakes" in result.given.lists:
        say = mark.row.comment or result.given.advice or _TO_WRITE
        entry["mistakes"] = [{"value": value, "say": say} | ({"credit": round(credit, 4)} if credit else {})]
    else:
        return ""
    text = yaml.safe_dump([entry], sort_keys=False, allow_unicode=True, width=math.inf)
    return f"# In place of the mistake that has this value now:\n{text}" if is_listed else text


def _expression_for(name: str, cell: Cell) -> str | None:
    """For a value that is too long to write out: what the cell assigns to the answer, or else what it shows last."""
    for statement in reversed(parse(cell.source).body):
        if isinstance(statement, ast.Assign) and name in map(ast.unparse, statement.targets):
            return ast.unparse(statement.value)
    last = parse(cell.source).body[-1:]
    return ast.unparse(last[0].value) if last and isinstance(last[0], ast.Expr) and not name.isidentifier() else None
