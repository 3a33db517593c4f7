"""The usual ways in which a wrong list or table is related to the right one."""

from dataclasses import replace

from checker.judge.compare import difference
from checker.judge.options import Options
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.values import Node, Value, leaves, rows_of


def diagnose(given: Value, right: Value, options: Options) -> Finding | None:
    """Like `difference`, but it names a relation between the whole values where there is one."""
    finding = difference(given, right, options)
    if finding is None or not isinstance(given, Node) or finding.diagnosis in _SAYS_ENOUGH:
        return finding
    return next((Finding(diagnosis) for diagnosis, holds in _RELATIONS if holds(given, right, options)), finding)


def _is_transposed(given: Node, right: Value, options: Options) -> bool:
    rows = rows_of(given)
    is_rectangle = len(rows) == len(given.items) and len({len(row) for row in rows}) == 1
    if not is_rectangle:
        return False
    columns = tuple(Node("sequence", column) for column in zip(*rows, strict=True))
    turned = Node("table", columns, given.columns, given.labels) if given.kind == "table" else Node("sequence", columns)
    return difference(turned, right, options) is None


def _is_in_other_order(given: Node, right: Value, options: Options) -> bool:
    return not options.any_order and difference(given, right, replace(options, any_order=True)) is None


def _has_inverted_flags(given: Node, right: Value, options: Options) -> bool:
    flags, right_flags = leaves(given), leaves(right)
    if len(flags) != len(right_flags) or len(flags) < 2:
        return False
    return all(set(pair) == {0, 1} for pair in zip(flags, right_flags, strict=True))


_SAYS_ENOUGH = (diagnoses.NOT_ROUNDED, diagnoses.KIND, diagnoses.TYPE)
_RELATIONS = (
    (diagnoses.TRANSPOSED, _is_transposed),
    (diagnoses.ORDER, _is_in_other_order),
    (diagnoses.INVERTED, _has_inverted_flags),
)
