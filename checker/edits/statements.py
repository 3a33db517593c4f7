"""Edits to whole lines: their indentation, their order, and what a function returns."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from checker.edits.site import (
    FAR_FETCHED,
    LIKELY,
    LOOPS,
    POSSIBLE,
    Edit,
    Replacement,
    Site,
    called_name,
    changed,
    is_docstring,
)
from checker.records import causes
from checker.syntax.flow import names_bound_by

_BLOCKS = (*LOOPS, ast.If)
MAX_LINES_MOVED = 3


def _name_of(block: ast.AST) -> str:
    return "loop" if isinstance(block, LOOPS) else "`if` above it"


def _last_field(block: ast.For | ast.While | ast.If) -> str:
    return "orelse" if block.orelse else "body"


def out_of_blocks(site: Site) -> Iterator[Edit]:
    block = site.node
    if not isinstance(block, _BLOCKS):
        return
    field = _last_field(block)
    lines: list[ast.stmt] = getattr(block, field)
    for count in range(1, min(MAX_LINES_MOVED, len(lines) - (field == "body")) + 1):
        moved = [changed(block, **{field: lines[:-count]}), *lines[-count:]]
        yield Edit([(block, moved)], causes.INDENTATION, LIKELY, lines[-count], {"block": _name_of(block)})
    match block:
        case ast.For(body=[*before, ast.If(orelse=[ast.Return() as fallback]) as choice]):
            moved = [changed(block, body=[*before, changed(choice, orelse=[])]), fallback]
            if isinstance(choice.body[-1], ast.Return):
                yield Edit([(block, moved)], causes.FIRST_PASS, LIKELY, block)
            else:
                yield Edit([(block, moved)], causes.INDENTATION, LIKELY, fallback, {"block": "loop"})
    match block:
        case ast.For(body=[ast.Assign() as first, *rest]) | ast.While(body=[ast.Assign() as first, *rest]) if rest:
            yield Edit([(block, [first, changed(block, body=rest)])], causes.RESET, LIKELY, first, {"code": first})


def between_lines(lines: list[ast.stmt]) -> Iterator[Edit]:
    """For the lines of one block, or of one cell."""
    for position, (line, following) in enumerate(pairwise(lines)):
        if isinstance(line, ast.If) and isinstance(following, ast.If) and not line.orelse:
            joined = changed(line, orelse=[changed(following)])
            yield Edit([(line, joined), (following, [])], causes.BRANCH, LIKELY, following)
        if isinstance(line, _BLOCKS):
            yield from _into_block(line, lines[position + 1 : position + 1 + MAX_LINES_MOVED])
        if isinstance(line, ast.Assign) and isinstance(following, LOOPS):
            inside = changed(following, body=[changed(line), *following.body])
            yield Edit([(line, []), (following, inside)], causes.RESET, POSSIBLE, line, {"code": line})
        if not isinstance(line, ast.FunctionDef) and not is_docstring(line):
            exchanged = [(line, changed(following)), (following, changed(line))]
            yield Edit(exchanged, causes.LINE_ORDER, FAR_FETCHED, line)


def _into_block(block: ast.For | ast.While | ast.If, following: list[ast.stmt]) -> Iterator[Edit]:
    field = _last_field(block)
    for count in range(1, len(following) + 1):
        longer = changed(block, **{field: [*getattr(block, field), *map(changed, following[:count])]})
        replacements: list[Replacement] = [(block, longer), *((line, []) for line in following[:count])]
        yield Edit(replacements, causes.INDENTATION, POSSIBLE, following[0], {"block": _name_of(block)})


def within_blocks(site: Site) -> Iterator[Edit]:
    if isinstance(site.node, ast.stmt):
        for field in ("body", "orelse"):
            yield from between_lines(getattr(site.node, field, []))


def branches(site: Site) -> Iterator[Edit]:
    """An `elif` as an `if` of its own."""
    match site.node:
        case ast.If(orelse=[ast.If() as second]) as first if second.col_offset == first.col_offset:
            yield Edit([(first, [changed(first, orelse=[]), second])], causes.BRANCH, LIKELY, second)


def totals(site: Site) -> Iterator[Edit]:
    match site.node:
        case ast.Assign([ast.Name() | ast.Subscript() as target], value) if site.is_in_loop:
            yield site.edit(ast.AugAssign(target, ast.Add(), value), causes.REPLACES, LIKELY)
        case ast.AugAssign(target, _, value):
            yield site.edit(ast.Assign([target], value, lineno=0), causes.REPLACES, FAR_FETCHED)
        case ast.Expr(ast.Compare(ast.Name() | ast.Subscript() as target, [ast.Eq()], [value])):
            question = "does this line set a value, or only compare two?"
            yield site.edit(ast.Assign([target], value, lineno=0), causes.OPTION, LIKELY, question=question)


def jumps(site: Site) -> Iterator[Edit]:
    match site.node:
        case ast.Break():
            yield site.edit(ast.Continue(), causes.GOES_ON, POSSIBLE)
        case ast.Continue():
            yield site.edit(ast.Break(), causes.GOES_ON, POSSIBLE)
        case ast.If(body=[*_, ast.Assign() | ast.Expr() | ast.AugAssign() as last]) if site.is_in_loop:
            stopping = changed(site.node, body=[*site.node.body, ast.Break()])
            yield Edit([(site.node, stopping)], causes.GOES_ON, FAR_FETCHED, last)


def returns(site: Site) -> Iterator[Edit]:
    match site.node:
        case ast.Expr(ast.Call(ast.Name("print"), [*_, result])) if site.function:
            yield site.edit(ast.Return(result), causes.PRINTS, LIKELY)
        case ast.Return(None | ast.Constant(None)) if site.function:
            for value in _possible_results(site.function):
                yield site.edit(ast.parse(f"return {value}").body[0], causes.RETURNS_NONE, LIKELY)
        case ast.FunctionDef(name, body=[*_, last]) as function if not isinstance(last, ast.Return):
            for value in _possible_results(function):
                longer = changed(function, body=[*function.body, ast.parse(f"return {value}").body[0]])
                end = ast.Pass(lineno=last.end_lineno or last.lineno)
                yield Edit([(function, longer)], causes.FALLS_OFF, POSSIBLE, end, {"code": name})


def _possible_results(function: ast.FunctionDef) -> list[str]:
    parameters = [parameter.arg for parameter in function.args.args]
    variables = [name for line in function.body for node in ast.walk(line) for name in names_bound_by(node)]
    return list(
        dict.fromkeys([*variables, *parameters, *(f"len({name})" for name in parameters), "True", "False", "0"])
    )


def a_line_less(site: Site) -> Iterator[Edit]:
    match site.node:
        case ast.Assign([ast.Name(name)]) if not site.ancestors:
            yield site.edit([ast.Pass()], causes.OVERWRITES, POSSIBLE, code=name)
        case ast.Assign() | ast.AugAssign() | ast.Expr(ast.Call()) | ast.If() | ast.Return() | ast.Break():
            if called_name(getattr(site.node, "value", None)) != "print":
                yield site.edit([ast.Pass()], causes.EXTRA_LINE, FAR_FETCHED)


EDITS = (branches, out_of_blocks, within_blocks, totals, jumps, returns, a_line_less)
