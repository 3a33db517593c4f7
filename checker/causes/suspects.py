"""The student's statements in which the cause of a wrong answer may lie, and the slips that show in them."""

import ast
import builtins
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from checker.causes import table as causes
from checker.causes.edits import LOOPS
from checker.causes.edits.library_tables import METHODS_THAT_GIVE_NONE, PURE_METHODS
from checker.causes.flow import Flow, Subject
from checker.judge.diagnoses import Diagnosis
from checker.notebooks.cells import Place
from checker.notebooks.dependence import is_in_place, root_of
from checker.notebooks.names import names_bound_by, settings_in
from checker.notebooks.parsing import called_name
from checker.values import is_a

_LIBRARIES = ("np", "numpy", "pd", "pandas", "os", "torch", "jnp", "tf")  # their `sort` and `append` give a value


@dataclass(frozen=True)
class Suspects:
    """The student's own statements in which the cause of a subject's failing answers may lie."""

    flow: Flow
    subject: Subject
    positions: Sequence[int]  # in order
    likely: Sequence[int]  # those of them that no right answer comes from as well

    def nodes(self) -> Iterator[tuple[int, ast.AST]]:
        """Each node of the likely statements, with its statement's position."""
        return ((position, node) for position in self.likely for node in ast.walk(self.flow.nodes[position]))

    def has(self, place: Place | None) -> bool:
        """Whether the line is in one of the likely statements."""
        return place is not None and any(self.flow.spans(n, place.cell, place.line or 0) for n in self.likely)

    def in_cells(self, differing: Collection[int]) -> "Suspects":
        """Suspects these cells, in which the work differs from a right solution, and clears those above them."""
        cell_of = {n: self.flow.statements[n].cell for n in {*self.subject.behind, *self.positions}}
        found = {n for n, cell in cell_of.items() if cell in differing and self.flow.is_own(n)}
        positions, likely = (
            sorted(found.union(n for n in before if cell_of[n] >= min(differing)))
            for before in (self.positions, self.likely)
        )
        return replace(self, positions=positions, likely=likely)


def suspects_for(subject: Subject, subjects: Sequence[Subject], flow: Flow) -> Suspects:
    """Finds the statements to suspect.

    A whole table that is right clears all that it comes from. Any other right answer only makes that less likely.
    """
    right = [other for other in subjects if other.passes and other.variable != subject.variable]
    right = [other for other in right if not flow.is_computed_from(other, subject)]  # it may use only a part
    behind = subject.behind.difference(*(other.behind for other in right if _is_a_table(other)))
    behind |= subject.behind & {subject.last_statement}
    positions = sorted(filter(flow.is_own, {*behind, *_idle_lines(subject, behind, flow)}))
    loops = {position for position in positions if isinstance(flow.nodes[position], LOOPS)}
    unlikely = frozenset[int]().union(*(other.behind for other in right)) - loops - {subject.last_statement}
    return Suspects(flow, subject, positions, [position for position in positions if position not in unlikely])


def _is_a_table(subject: Subject) -> bool:
    readings = (judged.verdict.reading for judged in subject.answers if judged.answer.question.is_variable)
    return any(reading and is_a(reading.value, "table") for reading in readings)


def _idle_lines(subject: Subject, behind: frozenset[int], flow: Flow) -> Iterator[int]:
    """The lines that look as if they changed a value on the way to the subject, and do not."""
    names = {name for position in behind for name, _ in settings_in(flow.nodes[position])}
    names |= flow.names_read_by(behind)
    cells = {flow.statements[position].cell for position in behind}
    for position in range(min(behind, default=subject.end), subject.end):
        statement = flow.statements[position]
        touched = names.intersection(flow.dependence.reads(position)) - {"np", "pd"}
        is_in_time = position < max(behind) or subject.variable in touched
        is_near = statement.cell in cells or subject.variable in touched
        if touched and is_in_time and is_near and statement.has_run and _has_idle_line(statement.node):
            yield position


def _has_idle_line(statement: ast.stmt) -> bool:
    for node in () if isinstance(statement, ast.FunctionDef) else ast.walk(statement):
        match node:
            case ast.Expr(ast.Attribute() | ast.Compare()):
                return True
            case ast.Expr(call) if called_name(call) in PURE_METHODS:
                return True
            case ast.For() if _changes_only_the_loop_variable(node):
                return True
    return False


# Slips


class Slip(NamedTuple):
    """Code that cannot be what its writer meant, whatever the task."""

    cause: Diagnosis
    at: ast.AST
    facts: Mapping[str, object]


def slips_in(statement: ast.stmt, is_displayed: bool) -> Iterator[Slip]:
    """Finds the slips in a statement. One that `is_displayed` need not keep its result."""
    for node in ast.walk(statement):
        for rule in _RULES:
            is_display = node is statement and is_displayed and rule is _result_is_thrown_away
            if not is_display and (slip := rule(node)):
                yield slip


def _result_is_thrown_away(node: ast.AST) -> Slip | None:
    """`table.dropna()` or `xs.sort` on a line of its own."""
    match node:
        case ast.Expr(ast.Call() as call) if called_name(call) in PURE_METHODS and not is_in_place(call):
            is_own_function = isinstance(call.func, ast.Name) and not hasattr(builtins, call.func.id)
            is_library_call = is_own_function or root_of(call) in ("os", "self", "plt")
            return None if is_library_call else Slip(causes.THROWN_AWAY, node, {"code": f"{called_name(call)}()"})
        case ast.Expr(ast.BinOp() as value):
            return Slip(causes.THROWN_AWAY, node, {"code": value})
        case ast.Expr(ast.Attribute(attr=name)) if name in METHODS_THAT_GIVE_NONE | PURE_METHODS:
            return Slip(causes.NOT_CALLED, node, {"code": name})
    return None


def _none_is_used(node: ast.AST) -> Slip | None:
    """`xs = xs.sort()`."""
    match node:
        case ast.Assign(value=ast.Call() as call) | ast.Return(ast.Call() as call) | ast.Attribute(ast.Call() as call):
            is_method = isinstance(call.func, ast.Attribute) and root_of(call) not in _LIBRARIES
            has_a_value = called_name(call) == "sort" and bool(call.args)  # of a table that is not pandas'
            gives_none = called_name(call) in METHODS_THAT_GIVE_NONE and not has_a_value
            if is_method and (gives_none or is_in_place(call)):
                shown = f"{called_name(call)}({'inplace=True' if is_in_place(call) else ''})"
                return Slip(causes.GIVES_NONE, call, {"code": shown})
    return None


def _compares_with_nan(node: ast.AST) -> Slip | None:
    """`x == np.nan`."""
    match node:
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            sides = [ast.unparse(side).lower() for side in (left, right)]
            is_nan = any(side.endswith(".nan") or side == "float('nan')" for side in sides)
            return Slip(causes.EQUALS_NAN, node, {"code": node}) if is_nan else None
    return None


def _is_always_true(node: ast.AST) -> Slip | None:
    """`x == 'a' or 'b'`."""
    match node:
        case ast.BoolOp(ast.Or(), [ast.Compare(ops=[ast.Eq() | ast.NotEq()]), *_, ast.Constant(value)]) if value:
            return Slip(causes.ALWAYS_TRUE, node, {"code": node})
    return None


def _and_binds_first(node: ast.AST) -> Slip | None:
    """`a > 1 & b > 2`."""
    match node:
        case ast.Compare(_, _, [ast.BinOp(op=ast.BitAnd() | ast.BitOr() as operator), _]):
            return Slip(causes.BINDS_FIRST, node, {"code": "&" if isinstance(operator, ast.BitAnd) else "|"})
    return None


def _loop_returns_at_once(node: ast.AST) -> Slip | None:
    if not isinstance(node, LOOPS) or any(isinstance(part, ast.Continue) for part in ast.walk(node)):
        return None
    return Slip(causes.FIRST_PASS, node, {}) if any(map(_always_returns, node.body)) else None


def _always_returns(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return any(map(_always_returns, statement.body)) and any(map(_always_returns, statement.orelse))
    return isinstance(statement, ast.Return)


def _loop_never_ends(node: ast.AST) -> Slip | None:
    if not isinstance(node, ast.While):
        return None
    inside = [part for statement in node.body for part in ast.walk(statement)]
    changed = {name for part in inside for name in _possibly_changed_by(part)}
    tested = {part.id for part in ast.walk(node.test) if isinstance(part, ast.Name)}
    calls = {called_name(part) for part in ast.walk(node.test)} - {None, "len"}
    may_leave = any(isinstance(part, ast.Break | ast.Return | ast.Raise | ast.Yield) for part in inside)
    return None if may_leave or calls or tested & changed else Slip(causes.NEVER_ENDS, node, {})


def _possibly_changed_by(node: ast.AST) -> list[str | None]:
    match node:
        case ast.Call(ast.Name(name)) if hasattr(builtins, name):
            return []
        case ast.Call(function, arguments):
            return [root_of(part) for part in (function, *arguments)]
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
            return [root_of(node)]
        case ast.Assign(value=ast.Name(name)):  # it may be changed under its other name
            return [name]
    return list(names_bound_by(node))


def _changes_only_the_loop_variable(node: ast.AST) -> Slip | None:
    """The last thing that the loop does is to set its own variable, or an item of a row from `iterrows`."""
    match node:
        case ast.For(
            ast.Name(name), body=[*_, ast.Assign([ast.Name(target)]) | ast.AugAssign(ast.Name(target)) as last]
        ):
            is_lost = target == name
        case ast.For(ast.Tuple([_, ast.Name(name)]), rows, [*_, ast.Assign([ast.Subscript(ast.Name(target))]) as last]):
            is_lost = target == name and called_name(rows) == "iterrows"
        case _:
            return None
    return Slip(causes.ONLY_THE_VARIABLE, last, {"code": name}) if is_lost else None


def _uses_last_item(node: ast.AST) -> Slip | None:
    """`best.append(x)` just after `for x in xs`, where `x` is always the last item."""
    for loop, following in pairwise(getattr(node, "body", []) if isinstance(node, ast.stmt) else []):
        match loop, following:
            case ast.For(ast.Name(name)), ast.Expr(ast.Call(ast.Attribute(), [ast.Name(used)])) if used == name:
                if not any(isinstance(part, ast.Break) for part in ast.walk(loop)):
                    return Slip(causes.LAST_ITEM, following, {"code": name})
    return None


def _code_after_return(node: ast.AST) -> Slip | None:
    lines = node.body if isinstance(node, ast.FunctionDef) else []
    after = [following for line, following in pairwise(lines) if isinstance(line, ast.Return)]
    is_real_work = bool(after) and isinstance(after[0], ast.If | ast.For | ast.While | ast.Assign)
    return Slip(causes.UNREACHABLE, after[0], {}) if is_real_work else None


_RULES: tuple[Callable[[ast.AST], Slip | None], ...] = (
    _none_is_used,
    _compares_with_nan,
    _is_always_true,
    _and_binds_first,
    _loop_returns_at_once,
    _loop_never_ends,
    _result_is_thrown_away,
    _code_after_return,
    _changes_only_the_loop_variable,
    _uses_last_item,
)
