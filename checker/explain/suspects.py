"""The student's statements in which the cause of a wrong answer may lie."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checker.edits.library_tables import PURE_METHODS
from checker.edits.site import called_name
from checker.explain.code_rules import changes_only_the_loop_variable
from checker.explain.flow import Flow, Subject
from checker.syntax.names import settings_in
from checker.values import is_a


@dataclass(frozen=True)
class Suspects:
    flow: Flow
    subject: Subject
    positions: Sequence[int]  # in order
    vouched_for: frozenset[int]  # those of them that a right answer comes from as well

    def nodes(self) -> Iterator[tuple[int, ast.AST]]:
        """Each with its statement, without the statements that a right answer vouches for."""
        for position in self.positions:
            if position not in self.vouched_for:
                yield from ((position, node) for node in ast.walk(self.flow.statements[position].node))


def suspects_for(subject: Subject, subjects: Sequence[Subject], flow: Flow) -> Suspects:
    """A whole table that is right clears all that it comes from. Any other right answer only makes that less likely."""
    right = [other for other in subjects if other.has_passed and other.variable != subject.variable]
    right = [other for other in right if not flow.is_computed_from(other, subject)]  # it may use only a part
    cleared = frozenset[int]().union(*(other.behind for other in right if _is_a_table(other)))
    behind = subject.behind - cleared
    positions = sorted(filter(flow.is_own, {*behind, *_idle_lines(subject, behind, flow)}))
    loops = {position for position in positions if isinstance(flow.statements[position].node, ast.For | ast.While)}
    vouched_for = frozenset[int]().union(*(other.behind for other in right)) - loops - {flow.last_line_of(subject)}
    return Suspects(flow, subject, positions, vouched_for)


def _is_a_table(subject: Subject) -> bool:
    readings = (judged.verdict.reading for judged in subject.answers if judged.answer.question.is_variable)
    return any(reading and is_a(reading.value, "table") for reading in readings)


def _idle_lines(subject: Subject, behind: frozenset[int], flow: Flow) -> Iterator[int]:
    """Those that look as if they changed a value on the way, and do not."""
    names = {name for position in behind for name, _ in settings_in(flow.statements[position].node)}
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
            case ast.For() if changes_only_the_loop_variable(node):
                return True
    return False
