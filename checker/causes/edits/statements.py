"""Edits to statements: the indentation and order of lines, what they return, and which names and texts they use."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from checker.causes import table as causes
from checker.causes.edits import (
    FAR_FETCHED,
    LIKELY,
    LOOPS,
    POSSIBLE,
    Edit,
    Replacement,
    Site,
    changed,
    is_docstring,
)
from checker.notebooks.names import names_bound_by
from checker.notebooks.parsing import called_name, parse_statements

MAX_LINES_MOVED = 3
MAX_OTHER_NAMES = 40
NEAR_NAMES = 16  # the others rank lower
MAX_OTHER_TEXTS = 15

_BLOCKS = (*LOOPS, ast.If)


# Whole lines


def out_of_blocks(site: Site) -> Iterator[Edit]:
    """Moves a block's last lines to after it, or a loop's first line to before it."""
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
    """Edits neighbouring lines of a block or a cell: joins two `if`s, indents a line, or exchanges two."""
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


def _name_of(block: ast.AST) -> str:
    return "loop" if isinstance(block, LOOPS) else "`if` above it"


def _last_field(block: ast.For | ast.While | ast.If) -> str:
    return "orelse" if block.orelse else "body"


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
    """`total = x` in a loop as `total += x` and the reverse, and `x == 1` on a line of its own as `x = 1`."""
    match site.node:
        case ast.Assign([ast.Name() | ast.Subscript() as target], value) if site.is_in_loop:
            yield site.edit(ast.AugAssign(target, ast.Add(), value), causes.REPLACES, LIKELY)
        case ast.AugAssign(target, _, value):
            yield site.edit(ast.Assign([target], value, lineno=0), causes.REPLACES, FAR_FETCHED)
        case ast.Expr(ast.Compare(ast.Name() | ast.Subscript() as target, [ast.Eq()], [value])):
            question = "does this line set a value, or only compare two?"
            yield site.edit(ast.Assign([target], value, lineno=0), causes.OPTION, LIKELY, question=question)


def jumps(site: Site) -> Iterator[Edit]:
    """`break` as `continue` and the reverse, and a `break` at the end of an `if`."""
    match site.node:
        case ast.Break():
            yield site.edit(ast.Continue(), causes.GOES_ON, POSSIBLE)
        case ast.Continue():
            yield site.edit(ast.Break(), causes.GOES_ON, POSSIBLE)
        case ast.If(body=[*_, ast.Assign() | ast.Expr() | ast.AugAssign() as last]) if site.is_in_loop:
            stopping = changed(site.node, body=[*site.node.body, ast.Break()])
            yield Edit([(site.node, stopping)], causes.GOES_ON, FAR_FETCHED, last)


def returns(site: Site) -> Iterator[Edit]:
    """`print(x)` as `return x`, and a result for a function that gives none."""
    match site.node:
        case ast.Expr(ast.Call(ast.Name("print"), [*_, result])) if site.function:
            yield site.edit(ast.Return(result), causes.PRINTS, LIKELY)
        case ast.Return(None | ast.Constant(None)) if site.function:
            for value in _possible_results(site.function):
                yield site.edit(parse_statements(f"return {value}").body[0], causes.RETURNS_NONE, LIKELY)
        case ast.FunctionDef(name, body=[*_, last]) as function if not isinstance(last, ast.Return):
            for value in _possible_results(function):
                longer = changed(function, body=[*function.body, parse_statements(f"return {value}").body[0]])
                end = ast.Pass(lineno=last.end_lineno or last.lineno)
                yield Edit([(function, longer)], causes.FALLS_OFF, POSSIBLE, end, {"code": name})


def _possible_results(function: ast.FunctionDef) -> list[str]:
    parameters = [parameter.arg for parameter in function.args.args]
    variables = [name for line in function.body for node in ast.walk(line) for name in names_bound_by(node)]
    return list(
        dict.fromkeys([*variables, *parameters, *(f"len({name})" for name in parameters), "True", "False", "0"])
    )


def a_line_less(site: Site) -> Iterator[Edit]:
    """Leaves a line out."""
    match site.node:
        case ast.Assign([ast.Name(name)]) if not site.ancestors:
            yield site.edit([ast.Pass()], causes.OVERWRITES, POSSIBLE, code=name)
        case ast.Assign() | ast.AugAssign() | ast.Expr(ast.Call()) | ast.If() | ast.Return() | ast.Break():
            if called_name(getattr(site.node, "value", None)) != "print":
                yield site.edit([ast.Pass()], causes.EXTRA_LINE, FAR_FETCHED)


# Names, columns and texts


def other_names(site: Site) -> Iterator[Edit]:
    """A variable as another of the student's."""
    node = site.node
    if not isinstance(node, ast.Name) or isinstance(node.ctx, ast.Del) or _is_called(site):
        return
    local = _local_names(site)
    candidates = local if site.function else [*local, *site.vocabulary.names]
    is_stored_on_top = isinstance(node.ctx, ast.Store) and len(site.ancestors) < 2
    if is_stored_on_top or isinstance(site.parent, ast.While) or node.id in ("np", "pd", "math"):
        return
    for position, other in enumerate([name for name in dict.fromkeys(candidates) if name != node.id][:MAX_OTHER_NAMES]):
        rank = POSSIBLE if position < NEAR_NAMES and isinstance(node.ctx, ast.Load) else FAR_FETCHED
        is_likely = other in (*site.vocabulary.tables, *site.vocabulary.unused) and isinstance(node.ctx, ast.Load)
        rank = LIKELY if is_likely else rank
        yield replace(site.edit(changed(node, id=other), causes.VARIABLE, rank), alike=(node.id, other))


def unused_names(site: Site) -> Iterator[Edit]:
    """A number as a variable that was worked out and never used."""
    is_number = isinstance(site.node, ast.Constant) and type(site.node.value) in (int, float)
    for name in site.vocabulary.unused if is_number and site.ancestors and not site.function else ():
        yield replace(site.edit(name, causes.NUMBER, POSSIBLE), alike=(name,))


def other_name_throughout(site: Site) -> Iterator[Edit]:
    """`raw[raw.late]` as `clean[clean.late]`, where the same wrong table stands twice."""
    if site.ancestors or isinstance(site.node, ast.FunctionDef | ast.ClassDef):
        return
    used = [node for node in ast.walk(site.node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    for name in dict.fromkeys(node.id for node in used if node.id in site.vocabulary.names):
        nodes = [node for node in used if node.id == name]
        for other in site.vocabulary.names[:MAX_OTHER_NAMES] if len(nodes) > 1 else ():
            replacements = [(node, changed(node, id=other)) for node in nodes]
            rank = LIKELY if other in site.vocabulary.tables else POSSIBLE
            yield Edit(replacements, causes.VARIABLE, rank, nodes[0], {"code": name}, (name, other))


def _is_called(site: Site) -> bool:
    return isinstance(site.parent, ast.Call) and site.parent.func is site.node


def _local_names(site: Site) -> list[str]:
    """The names that are set in the same function or top-level statement."""
    nodes = list(ast.walk(site.function or site.statement))
    parameters = [node.arg for node in nodes if isinstance(node, ast.arg)]
    targets = [part for node in nodes if isinstance(node, ast.comprehension) for part in ast.walk(node.target)]
    inner = nodes[1:] if site.function or site.is_in_loop else targets
    return [*parameters, *(name for node in inner for name in names_bound_by(node))]


def other_columns(site: Site) -> Iterator[Edit]:
    """`table['fare']` or `table.fare` as another column."""
    match site.node:
        case ast.Constant(str(name)) if name in site.vocabulary.columns:
            field = "value"
        case ast.Attribute(attr=name) if name in site.vocabulary.columns and not _is_called(site):
            field = "attr"
        case _:
            return
    for other in site.vocabulary.columns:
        if other != name and (field == "value" or other.isidentifier()):
            yield site.edit(changed(site.node, **{field: other}), causes.COLUMN, POSSIBLE, code=repr(name))


def other_texts(site: Site) -> Iterator[Edit]:
    """A text in another letter case or as another text, and a date format with day and month exchanged."""
    text = site.node.value if isinstance(site.node, ast.Constant) else None
    if not isinstance(text, str) or text in site.vocabulary.columns or isinstance(site.parent, ast.Assign):
        return
    if re.search("%[dm].%[dm]", text):
        exchanged = re.sub("%[dm]", lambda code: "%m" if code[0] == "%d" else "%d", text)
        question = "which number is the day, and which the month?"
        yield site.edit(ast.Constant(exchanged), causes.OPTION, LIKELY, question=question)
    elif isinstance(site.parent, ast.Compare | ast.List | ast.Tuple) or called_name(site.parent) == "contains":
        others = (text.lower(), text.title(), text.upper(), text.strip(), *site.vocabulary.texts[:MAX_OTHER_TEXTS])
        yield from (site.edit(ast.Constant(other), causes.TEXT, POSSIBLE) for other in dict.fromkeys(others))


def parts_of_items(site: Site) -> Iterator[Edit]:
    """`a > b` as `a[1] > b[1]`."""
    node = site.node
    if not isinstance(node, ast.Compare) or site.vocabulary.uses_tables or len(node.ops) > 1:
        return
    sides = [side for side in (node.left, *node.comparators) if isinstance(side, ast.Name | ast.Subscript)]
    for index in (0, 1):
        parts = [(side, ast.Subscript(changed(side), ast.Constant(index), ast.Load())) for side in sides]
        for chosen in ([part] for part in parts):
            yield Edit(chosen, causes.WHOLE_OR_PART, FAR_FETCHED, node, {"code": chosen[0][0]})
        if len(parts) == 2:
            yield Edit(parts, causes.WHOLE_OR_PART, POSSIBLE, node, {"code": node})


LINE_EDITS = (branches, out_of_blocks, within_blocks, totals, jumps, returns, a_line_less)
NAME_EDITS = (unused_names, other_name_throughout, other_names, other_columns, other_texts, parts_of_items)
