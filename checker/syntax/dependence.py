"""The statements that an answer depends on, going by the names that each reads and changes."""

import ast
import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from checker.syntax.flow import names_bound_by, names_read_first
from checker.syntax.names import settings_in

_CHANGING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "update", "add", "discard"),
    *("setdefault", "appendleft", "popleft", "fill", "resize", "fit", "shuffle", "heapify", "heappush", "insort"),
}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def depended_on(statements: Sequence[ast.stmt], names: Iterable[str]) -> list[ast.stmt]:
    """Those of a notebook's top-level statements that the final values of these names come from, in order."""
    changers = _changers(statements)
    included: set[int] = set()
    pending = [(name, len(statements)) for name in names]
    followed: set[tuple[str, int]] = set()
    while pending:
        name, before = pending.pop()
        earlier = changers[name][: bisect.bisect_left(changers[name], before)][-1:]
        if not earlier or (name, earlier[0]) in followed:
            continue
        position, statement = earlier[0], statements[earlier[0]]
        followed.add((name, position))
        if not _sets_anew(statement, name):
            pending.append((name, position))
        if position not in included:
            is_run_later = any(isinstance(node, _DEFINITIONS) for node in ast.walk(statement))
            pending += [(read, len(statements) if is_run_later else position) for read in names_read_first([statement])]
        included.add(position)
    return [statements[position] for position in sorted(included)]


def _changers(statements: Sequence[ast.stmt]) -> dict[str, list[int]]:
    """For each name, the positions of the statements that may change it."""
    defined = {node.name for part in statements for node in ast.walk(part) if isinstance(node, ast.FunctionDef)}
    changers: dict[str, list[int]] = defaultdict(list)
    for position, statement in enumerate(statements):
        for name in {*dict(settings_in(statement)), *_changed_in_place(statement, defined)}:
            changers[name].append(position)
    return changers


def _changed_in_place(statement: ast.stmt, own_functions: Collection[str]) -> list[str]:
    """A line that only looks, such as `xs.count(3)` or `print(sorted(xs))`, changes nothing."""
    changed: list[ast.AST] = []
    for node in () if isinstance(statement, _DEFINITIONS) else ast.walk(statement):
        match node:
            case ast.Subscript(holder, _, ast.Store()) | ast.Attribute(holder, _, ast.Store()):
                changed.append(holder)
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name)) as call):
                is_in_place = any(keyword.arg == "inplace" for keyword in call.keywords)
                changed += [call] if is_in_place or name in _CHANGING_METHODS or name in own_functions else []
    return [name for name in names_read_first(changed) if name not in own_functions]


def _sets_anew(statement: ast.stmt, name: str) -> bool:
    match statement:
        case ast.Assign(targets):
            return any(name in names_bound_by(node) for target in targets for node in ast.walk(target))
        case ast.FunctionDef() | ast.ClassDef() | ast.Import() | ast.ImportFrom():
            return True
    return False
