"""Edits to calls: a similar function, an option, the order of arguments, and a step more or less."""

import ast
from collections.abc import Iterator, Sequence

from checker.causes import table as causes
from checker.causes.edits import FAR_FETCHED, LIKELY, POSSIBLE, Edit, Site, changed, written
from checker.causes.edits import library_tables as tables
from checker.notebooks.dependence import is_in_place, root_of
from checker.notebooks.parsing import called_name

_LIBRARIES = ("np", "pd", "numpy", "pandas", "math", "statistics", "plt")
_ROUNDINGS = ("__import__('math').ceil(_)", "__import__('math').floor(_)")


def similar_functions(site: Site) -> Iterator[Edit]:
    """`xs.mean()` as `xs.median()`."""
    node = site.node
    match node, site.parent:
        case ast.Attribute(attr=name, ctx=ast.Load()), _:
            field = "attr"
        case ast.Name(name), ast.Call(function) if function is node:
            field = "id"
        case ast.Constant(str(name)), ast.Call() | ast.keyword() | ast.Tuple() | ast.Dict() | ast.List():
            field = "value"  # as in agg("mean")
        case _:
            return
    is_plain_python = field == "id" and not site.vocabulary.uses_tables
    rows = tables.SIMILAR_BUILTINS if is_plain_python else tables.SIMILAR
    for other, question in _similar_to(name, rows).items():
        shown = node if field == "value" else name
        yield site.edit(changed(node, **{field: other}), causes.METHOD, LIKELY, code=shown, question=question)


def _similar_to(name: str, rows: Sequence[tables.Similar] = tables.SIMILAR) -> dict[str, str]:
    """The functions that this one is taken for, each with the question of the first row that has both."""
    similar: dict[str, str] = {}
    for row in rows:
        members = row.members.split()
        for other in members if name in members else ():
            similar.setdefault(other, row.question)
    similar.pop(name, None)
    return similar


def other_summaries(site: Site) -> Iterator[Edit]:
    """A function as a method or the reverse: `len(late)` as `late.sum()`."""
    question = "what exactly does it count or add up?"
    match site.node:
        case ast.Call(ast.Name("len"), [counted]) if site.vocabulary.uses_tables:
            for template in ("_.sum()", "_.count()", "_.nunique()"):
                yield site.edit(written(template, counted), causes.METHOD, POSSIBLE, question=question)
        case ast.Call(ast.Attribute(counted, "count" | "sum" as name), []) | ast.Attribute(counted, "size" as name):
            yield site.edit(written("len(_)", counted), causes.METHOD, LIKELY, code=name, question=question)


def roundings(site: Site) -> Iterator[Edit]:
    """`int(x)` or `a // b`, rounded up or down."""
    match site.node:
        case ast.Call(ast.Name("int" | "round"), [number]):
            exact = number
        case ast.BinOp(_, ast.FloorDiv() | ast.Div()) if site.function:
            exact = changed(site.node, op=ast.Div())
        case _:
            return
    yield from (site.edit(written(template, exact), causes.ROUNDING, POSSIBLE) for template in _ROUNDINGS)


def options(site: Site) -> Iterator[Edit]:
    """`sorted(xs)` as `sorted(xs, reverse=True)`, and a call without one of its options."""
    call, name = site.node, called_name(site.node)
    if not isinstance(call, ast.Call) or name is None:
        return
    given = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
    known = [
        row for row in tables.OPTIONS if name in row.functions.split() or (row.name in given and not row.functions)
    ]
    for row in known:
        for value in (value for value in row.values if value != given.get(row.name)):
            yield site.edit(_with(call, row.name, value), causes.OPTION, LIKELY, code=name, question=row.question)
    questions = {row.name: row.question for row in known}
    for keyword in call.keywords:
        question = questions.get(str(keyword.arg), tables.ANY_OPTION)
        without = changed(call, keywords=[other for other in call.keywords if other is not keyword])
        yield site.edit(without, causes.OPTION, POSSIBLE, code=keyword, question=question)


def _with(call: ast.Call, option: str, value: str) -> ast.Call:
    others = [keyword for keyword in call.keywords if keyword.arg != option]
    return changed(call, keywords=[*others, ast.keyword(option, written(value, call))])


def axis_everywhere(site: Site) -> Iterator[Edit]:
    """Gives every call in a line an `axis`, since whoever forgets it once forgets it each time."""
    row = tables.AXIS
    parts = ast.walk(site.node) if isinstance(site.node, ast.Assign | ast.Return) else ()
    calls = [node for node in parts if isinstance(node, ast.Call) and called_name(node) in row.functions.split()]
    for value in row.values if len(calls) > 1 else ():
        facts = {"code": called_name(calls[0]), "question": row.question}
        yield Edit([(call, _with(call, row.name, value)) for call in calls], causes.OPTION, LIKELY, calls[0], facts)


def columns_to_look_at(site: Site) -> Iterator[Edit]:
    """`dropna()` as `dropna(subset=['fare'])`, and `fillna(0)` as `fillna({'fare': 0})`."""
    call, name = site.node, called_name(site.node)
    if isinstance(call, ast.Call) and name in ("dropna", "drop_duplicates", "duplicated") and not call.args:
        for column in site.vocabulary.columns:
            edited = _with(call, "subset", repr([column]))
            yield site.edit(edited, causes.OPTION, POSSIBLE, code=name, question="which columns should it look at?")
    elif isinstance(call, ast.Call) and name in ("fillna", "astype", "round") and len(call.args) == 1:
        for column in site.vocabulary.columns:
            edited = changed(call, args=[written(f"{{{column!r}: _}}", call.args[0])])
            yield site.edit(
                edited, causes.OPTION, POSSIBLE, code=name, question="which columns should it change, if any?"
            )


def argument_order(site: Site) -> Iterator[Edit]:
    """`f(a, b)` as `f(b, a)`, and the same for the items of a short list."""
    match site.node:
        case ast.Call(args=[first, second, *rest]) if called_name(site.node) not in ("print", "min", "max"):
            yield site.edit(changed(site.node, args=[second, first, *rest]), causes.ORDER, LIKELY)
        case ast.Call(keywords=[ast.keyword("index"), *_]) | ast.Call(keywords=[_, ast.keyword("index"), *_]):
            other = {"index": "columns", "columns": "index"}
            keywords = [changed(k, arg=other.get(str(k.arg), k.arg)) for k in site.node.keywords]
            question = "what should the rows be, and what the columns?"
            code = called_name(site.node)
            yield site.edit(changed(site.node, keywords=keywords), causes.OPTION, LIKELY, code=code, question=question)
        case ast.Tuple([first, second, *rest]) | ast.List([first, second, *rest]) if len(rest) < 3:
            yield from _reorderings(site, [first, second, *rest])


def _reorderings(site: Site, items: Sequence[ast.expr]) -> Iterator[Edit]:
    orders = [[*items[:n], items[n + 1], items[n], *items[n + 2 :]] for n in range(len(items) - 1)]
    for order in [*orders, list(items[::-1])] if len(items) > 2 else orders:
        question = "which of these should come first?"
        yield site.edit(changed(site.node, elts=order), causes.OPTION, POSSIBLE, question=question)


def a_step_less(site: Site) -> Iterator[Edit]:
    """`xs.dropna()` or `abs(xs)` as `xs`."""
    match site.node:
        case ast.Call(ast.Attribute(ast.Attribute(before, "str" | "dt"), name)):
            yield site.edit(before, causes.EXTRA_STEP, POSSIBLE, code=name)
        case ast.Call(ast.Attribute(before, name)) if ast.unparse(before) not in _LIBRARIES:
            yield site.edit(before, causes.EXTRA_STEP, POSSIBLE, code=name)
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [before, *_]) if name != "print":
            yield site.edit(before, causes.EXTRA_STEP, POSSIBLE, code=name)
        case ast.List([item], ast.Load()) | ast.Tuple([item], ast.Load()):
            question = "do you need the item itself here, or something that holds it?"
            yield site.edit(item, causes.OPTION, POSSIBLE, question=question)
        case ast.Subscript(before, _, ast.Load()):
            cause = causes.EXTRA_TERM if site.vocabulary.uses_tables else causes.WHOLE_OR_PART
            yield site.edit(before, cause, FAR_FETCHED)


def a_step_more(site: Site) -> Iterator[Edit]:
    """`xs` as `sorted(xs)` or `xs.dropna()`."""
    if not isinstance(site.node, ast.expr) or not any(isinstance(part, ast.Name) for part in ast.walk(site.node)):
        return
    for row in _steps_to_add(site):
        rank = POSSIBLE if isinstance(site.parent, ast.Assign | ast.Return) else FAR_FETCHED
        yield from (site.edit(template, causes.MISSING_STEP, rank, question=row.question) for template in row.templates)


def _steps_to_add(site: Site) -> Sequence[tables.MissingStep]:
    node = site.node
    of_whole_values = (*tables.LAST_STEPS, *(tables.LAST_STEPS_FOR_TABLES if site.vocabulary.uses_tables else ()))
    match site.parent:
        case ast.Assign(value=value) | ast.Return(value) | ast.ListComp(value) if value is node:
            return of_whole_values
        case ast.Expr() if len(site.ancestors) == 1:  # what the cell displays
            return of_whole_values
        case ast.Call(ast.Attribute(attr="append"), [value]) if value is node:
            return tables.LAST_STEPS
        case ast.For() if site.function:
            return ()  # to sort what it goes through would do the function's work, and hide its fault
        case ast.Call(args=[value, *_]) | ast.Attribute(value) | ast.For(iter=value) if value is node:
            return () if root_of(value) in _LIBRARIES else tables.EARLY_STEPS
        case ast.Compare(left=value) if value is node and site.vocabulary.uses_tables:
            return (tables.DROP_MISSING, tables.CLEAN_TEXT)
    return ()


def as_one_item(site: Site) -> Iterator[Edit]:
    """`result += item` as `result += [item]`."""
    match site.parent:
        case ast.AugAssign(_, ast.Add(), value) | ast.BinOp(_, ast.Add(), value) if value is site.node:
            if isinstance(value, ast.Name | ast.Subscript) and (site.function or site.is_in_loop):
                question = "do you add one item here, or a list of items?"
                yield from (site.edit(t, causes.OPTION, POSSIBLE, question=question) for t in ("[_]", "(_,)"))


def kept_results(site: Site) -> Iterator[Edit]:
    """`table.dropna()` as `table = table.dropna()`, and `xs.mean` as `xs.mean()`."""
    match site.node:
        case ast.Expr(ast.Call() as call) if called_name(call) in tables.PURE_METHODS and not is_in_place(call):
            for holder in _holders(call):
                kept = ast.Assign([holder], call, lineno=0)
                yield site.edit(kept, causes.THROWN_AWAY, LIKELY, code=f"{called_name(call)}()")
        case ast.Expr(ast.Attribute(attr=name) as method):
            yield site.edit(ast.Expr(ast.Call(method, [], [])), causes.NOT_CALLED, LIKELY, code=name)
        case ast.Attribute(attr=name, ctx=ast.Load()) if _similar_to(name) and not isinstance(site.parent, ast.Call):
            yield site.edit("_()", causes.NOT_CALLED, POSSIBLE, code=name)


def _holders(call: ast.Call) -> Iterator[ast.expr]:
    """Where a call's result may belong: in what the call starts from."""
    part: ast.expr = call.args[0] if root_of(call) in (*_LIBRARIES, called_name(call)) and call.args else call
    while isinstance(part, ast.Call | ast.Attribute | ast.Subscript):
        if isinstance(part, ast.Subscript):
            yield part
        part = part.func if isinstance(part, ast.Call) else part.value
    yield part if isinstance(part, ast.Name) else ast.Name("_")


EDITS = (
    kept_results, similar_functions, other_summaries, roundings, options, axis_everywhere, columns_to_look_at,
    argument_order, a_step_less, a_step_more, as_one_item,
)  # fmt: skip
