"""Edits that put in another of the student's own names, columns or texts."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from checker.edits.site import FAR_FETCHED, LIKELY, POSSIBLE, Edit, Site, called_name, changed
from checker.records import causes
from checker.syntax.flow import names_bound_by

MAX_OTHER_NAMES = 40
NEAR_NAMES = 16  # the others rank lower
MAX_OTHER_TEXTS = 15


def other_names(site: Site) -> Iterator[Edit]:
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
    """What was worked out and never used may belong where a number stands."""
    is_number = isinstance(site.node, ast.Constant) and type(site.node.value) in (int, float)
    for name in site.vocabulary.unused if is_number and site.ancestors and not site.function else ():
        yield replace(site.edit(name, causes.NUMBER, POSSIBLE), alike=(name,))


def other_name_throughout(site: Site) -> Iterator[Edit]:
    """As in `raw[raw.late]`, where the same wrong table stands twice."""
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
    """Those that are set in the same function or top-level statement."""
    nodes = list(ast.walk(site.function or site.statement))
    parameters = [node.arg for node in nodes if isinstance(node, ast.arg)]
    targets = [part for node in nodes if isinstance(node, ast.comprehension) for part in ast.walk(node.target)]
    inner = nodes[1:] if site.function or site.is_in_loop else targets
    return [*parameters, *(name for node in inner for name in names_bound_by(node))]


def other_columns(site: Site) -> Iterator[Edit]:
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
    """`a > b` for `a[1] > b[1]`."""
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


EDITS = (unused_names, other_name_throughout, other_names, other_columns, other_texts, parts_of_items)
