"""Finds the statements that an answer depends on, by the names that each statement reads and changes."""

import ast
import bisect
import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from checker.notebooks.names import names_bound_by, names_read_first, settings_in
from checker.notebooks.parsing import DEFINITIONS, walk_outside

_CHANGING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "update", "add", "discard"),
    *("setdefault", "appendleft", "popleft", "fill", "resize", "fit", "fit_transform", "fit_predict", "seed"),
}
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)
_CHANGING_FUNCTIONS = {"shuffle", "heapify", "heappush", "heappop", "insort", "fill_diagonal"}  # their first argument


class Dependence:
    """Tells which of a notebook's top-level statements a value comes from. Each is given by its position."""

    def __init__(self, statements: Sequence[ast.stmt]) -> None:
        self._statements = statements
        self._changers = _changers(statements)

    def last_change(self, name: str, before: int) -> int | None:
        """The last statement above the position `before` that may change the name."""
        changers = self._changers.get(name, [])
        earlier = bisect.bisect_left(changers, before)
        return changers[earlier - 1] if earlier else None

    def reads(self, position: int) -> Sequence[str]:
        """The names that the statement takes from the code before it."""
        return _names_read_by(self._statements[position])

    def behind(self, names: Iterable[str], end: int) -> set[int]:
        """The statements that these names' values come from, as they are just before the position `end`."""
        included: set[int] = set()
        pending = [(name, end) for name in names]
        followed: set[tuple[str, int]] = set()
        while pending:
            name, before = pending.pop()
            position = self.last_change(name, before)
            if position is None or (name, position) in followed:
                continue
            followed.add((name, position))
            if not _sets_anew(self._statements[position], name):
                pending.append((name, position))
            if position not in included:
                is_run_later = _is_run_later(self._statements[position])
                pending += [(read, end if is_run_later else position) for read in self.reads(position)]
            included.add(position)
        return included


def depended_on(statements: Sequence[ast.stmt], names: Iterable[str]) -> list[ast.stmt]:
    """Those of a notebook's top-level statements that the final values of these names come from, in order."""
    return [statements[position] for position in sorted(Dependence(statements).behind(names, len(statements)))]


def _is_run_later(statement: ast.stmt) -> bool:
    """Whether it defines code that reads its names only when it is called."""
    return isinstance(statement, DEFINITIONS) or isinstance(getattr(statement, "value", None), ast.Lambda)


@functools.lru_cache(maxsize=2048)
def _names_read_by(statement: ast.stmt) -> Sequence[str]:
    return names_read_first([statement])


def _changers(statements: Sequence[ast.stmt]) -> dict[str, list[int]]:
    """For each name, the positions of the statements that may change it."""
    effects = list(map(_effects_of, statements))
    own_functions = {name for each in effects for name in each.defines}
    changers: dict[str, list[int]] = defaultdict(list)
    for position, each in enumerate(effects):
        passed = (name for function, name in each.passes if function in own_functions)
        for name in ({*each.changes, *passed} - own_functions).union(each.sets):
            changers[name].append(position)
    return changers


class _Effects(NamedTuple):
    """What a statement does to names."""

    sets: list[str]
    defines: list[str]  # functions, at any depth
    changes: list[str]  # in place: `xs` for `xs.sort()`, but not for `xs.count(3)`
    passes: list[tuple[str, str]]  # to a function whose result is not used: ("tidy", "xs") for `tidy(xs)`


@functools.lru_cache(maxsize=2048)
def _effects_of(statement: ast.stmt) -> _Effects:
    nodes = list(ast.walk(statement))
    changed: list[ast.expr] = []
    passes = []
    for node in () if isinstance(statement, DEFINITIONS) else nodes:
        match node:
            case ast.Subscript(holder, _, ast.Store() | ast.Del()) | ast.Attribute(holder, _, ast.Store()):
                changed.append(holder)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments) if name in _CHANGING_FUNCTIONS:
                changed += arguments[:1]
            case ast.Call(ast.Attribute(holder, name)) if name in _CHANGING_METHODS or is_in_place(node):
                changed.append(holder)
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name)) as call):
                passes += [(name, root) for root in map(root_of, [call.func, *call.args]) if root]
    sets = [name for name, _ in settings_in(statement)]
    defines = [node.name for node in nodes if isinstance(node, ast.FunctionDef)]
    return _Effects(sets, defines, [root for root in map(root_of, changed) if root], passes)


def names_changed_by(statement: ast.stmt) -> list[str]:
    """The variables that the statement sets or changes. Imports, definitions and loop variables are none."""
    assignments = [node for node in walk_outside(statement, DEFINITIONS) if isinstance(node, _ASSIGNMENTS)]
    assigned = [name for assignment in assignments for name, _ in settings_in(assignment)]
    return list(dict.fromkeys([*assigned, *_effects_of(statement).changes]))


def is_in_place(call: ast.Call) -> bool:
    """Whether the call has pandas' option `inplace`."""
    return any(option.arg == "inplace" and ast.unparse(option.value) != "False" for option in call.keywords)


def root_of(expression: ast.expr) -> str | None:
    """The name that an expression begins with: `trips` in `trips.loc[late].head()`."""
    while isinstance(expression, ast.Attribute | ast.Subscript | ast.Call):
        expression = expression.func if isinstance(expression, ast.Call) else expression.value
    return expression.id if isinstance(expression, ast.Name) else None


def _sets_anew(statement: ast.stmt, name: str) -> bool:
    match statement:
        case ast.Assign(targets):
            return any(name in names_bound_by(node) for target in targets for node in ast.walk(target))
        case ast.AnnAssign(ast.Name(target), _, ast.expr()):
            return target == name
        case ast.FunctionDef() | ast.ClassDef() | ast.Import() | ast.ImportFrom():
            return True
    return False
