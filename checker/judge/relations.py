"""Names the way in which a wrong list or table is related to the right one, as when it is transposed or has repeats."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from checker.judge import diagnoses
from checker.judge.compare import difference
from checker.judge.diagnoses import Finding
from checker.judge.numbers import NUMBER_RELATIONS, Options
from checker.values import (
    Buffered,
    Items,
    Node,
    Value,
    column_of,
    count_leaves,
    each_leaf,
    is_a,
    is_missing,
    is_number,
    items_at,
    leaves,
    rows_of,
    sorts_of_items,
    sorts_of_leaves,
)

MAX_TELLING_ITEMS = 2000  # a relation that holds for so many is no chance
_AMBIGUOUS_DATE = re.compile(r"^(\d{4})-(\d\d)-(0\d|1[0-2])")
_SAYS_ENOUGH = (diagnoses.NOT_ROUNDED, diagnoses.KIND, diagnoses.TYPE)


def diagnose(given: Value, right: Value, options: Options) -> Finding | None:
    """Like `difference`, but it names a relation between the whole values where there is one."""
    finding = difference(given, right, options)
    if finding is None or not isinstance(given, Node) or finding.diagnosis in _SAYS_ENOUGH:
        return finding
    related = next((Finding(diagnosis) for diagnosis, holds in _RELATIONS if holds(given, right, options)), None)
    if related:
        return related.with_facts(noun="row" if _some_rows(given) else "item")
    return _other_shape(given, right, options) or _only_if_for_all(finding, given, right, options)


def _other_shape(given: Node, right: Value, options: Options) -> Finding | None:
    """The finding for two regular arrays with another number of dimensions, or with as many items in another shape."""
    shape, right_shape = _shape_of(given), _shape_of(right)
    if not shape or not right_shape or shape == right_shape or min(len(shape), len(right_shape)) < 2:
        return None
    items, right_items = (Node("sequence", tuple(leaves(value))) for value in (given, right))
    facts = {"shape": " by ".join(map(str, shape))}
    if difference(items, right_items, options) is None:
        return Finding(diagnoses.RESHAPED, facts)
    is_no_matter_of_count = len(shape) != len(right_shape) or len(items.items) == len(right_items.items)
    return Finding(diagnoses.OTHER_SHAPE, facts) if is_no_matter_of_count else None


def _shape_of(value: Value) -> tuple[int, ...] | None:
    """The length of each dimension, or None if it is ragged."""
    if not is_a(value, "sequence"):
        return None if isinstance(value, Node) else ()
    inner = {_shape_of(item) for item in sorts_of_items(value.items)} or {()}
    shape = inner.pop() if len(inner) == 1 else None
    return None if shape is None else (len(value.items), *shape)


def _only_if_for_all(finding: Finding, given: Node, right: Value, options: Options) -> Finding:
    """Keeps a finding such as "a percentage" only if it holds for all items, or in a table for the whole column."""
    if finding.diagnosis not in NUMBER_RELATIONS or not finding.path:
        return finding
    pairs = zip(*(_in_column(value, finding.path[0].label) for value in (given, right)), strict=False)
    telling = ((mine, wanted) for mine, wanted in pairs if is_number(wanted) and wanted not in (0, 0.5))
    found = (difference(mine, wanted, options) for mine, wanted in itertools.islice(telling, MAX_TELLING_ITEMS))
    holds = given.kind in ("mapping", "object") or all(f and f.diagnosis is finding.diagnosis for f in found)
    return finding if holds else replace(finding, diagnosis=diagnoses.VALUE)


def _in_column(value: Value, column: Value) -> Iterable[Value]:
    """That column of a table, or all leaves of any other value."""
    if is_a(value, "table") and column in value.columns:
        return column_of(value, value.columns.index(column))
    return each_leaf(value)


def _some_rows(value: Node) -> list[Node]:
    """Some of its rows, among them one of each length."""
    return [row for row in sorts_of_items(value.items) if is_a(row, "sequence")]


# The relations


def _is_transposed(given: Node, right: Value, options: Options) -> bool:
    if not isinstance(right, Node) or any(len(row.items) != len(right.items) for row in _some_rows(given)):
        return False
    rows = rows_of(given) if _some_rows(given) else []
    is_rectangle = len(rows) == len(given.items) and len({len(row) for row in rows}) == 1
    if not is_rectangle or not rows[0]:
        return False
    columns = tuple(Node("sequence", column) for column in zip(*rows, strict=True))
    turned = (
        Node("table", columns, given.columns, tuple(given.labels))
        if given.kind == "table"
        else Node("sequence", columns)
    )
    return difference(turned, right, options) is None


def _is_in_other_order(given: Node, right: Value, options: Options) -> bool:
    return not options.any_order and difference(given, right, replace(options, any_order=True)) is None


def _has_inverted_flags(given: Node, right: Value, options: Options) -> bool:
    if not 2 <= count_leaves(given) == count_leaves(right):
        return False
    return all(set(pair) == {0, 1} for pair in zip(each_leaf(given), each_leaf(right), strict=True))


def _has_repeats(given: Node, right: Value, options: Options) -> bool:
    if not isinstance(right, Node) or len(given.items) <= len(right.items) or given.kind == "mapping":
        return False
    kept = _first_of_each(given.items)
    items, labels = items_at(given.items, kept), items_at(given.labels, kept) if given.labels else ()
    return difference(replace(given, items=items, labels=labels, fields=()), right, options) is None


def _first_of_each(items: Items) -> Sequence[int]:
    if isinstance(items, Buffered):
        from checker.judge.large import first_of_each

        if (positions := first_of_each(items)) is not None:
            return positions
    return sorted({repr(item): position for position, item in reversed(list(enumerate(items)))}.values())


def _has_missing_for_zero(given: Node, right: Value, options: Options) -> bool:
    has_missing = any(map(is_missing, sorts_of_leaves(given)))
    return (
        has_missing
        and difference(with_each_leaf(given, lambda leaf: 0 if is_missing(leaf) else leaf), right, options) is None
    )


def _has_day_for_month(given: Node, right: Value, options: Options) -> bool:
    has_dates = any(getattr(leaf, "type", "") == "date" for leaf in sorts_of_leaves(given))
    return has_dates and difference(with_each_leaf(given, _day_for_month), right, options) is None


def _day_for_month(leaf: Value) -> Value:
    if not isinstance(leaf, Node) or leaf.type != "date":
        return leaf
    return replace(leaf, items=(_AMBIGUOUS_DATE.sub(r"\1-\3-\2", str(leaf.items[0])), *leaf.items[1:]))


def with_each_leaf(value: Value, change: Callable[[Value], Value]) -> Value:
    """The value with `change` made to each leaf."""
    if not is_a(value, "sequence", "mapping", "series", "table"):
        return change(value)
    if isinstance(value.items, Buffered):
        from checker.judge.large import changed

        return replace(value, items=changed(value.items, change))
    return replace(value, items=tuple(with_each_leaf(item, change) for item in value.items))


def _has_positions_for_mask(given: Value, right: Value, options: Options) -> bool:
    is_mask = all(isinstance(flag, bool) for flag in sorts_of_leaves(right))
    if not is_mask or not all(type(position) is int for position in sorts_of_leaves(given)):
        return False
    mask = leaves(right)
    return len(mask) > 1 and leaves(given) == [position for position, is_on in enumerate(mask) if is_on]


def _has_mask_for_positions(given: Value, right: Value, options: Options) -> bool:
    return _has_positions_for_mask(right, given, options)


_RELATIONS = (
    (diagnoses.TRANSPOSED, _is_transposed),
    (diagnoses.ORDER, _is_in_other_order),
    (diagnoses.INVERTED, _has_inverted_flags),
    (diagnoses.REPEATED, _has_repeats),
    (diagnoses.MISSING_FOR_ZERO, _has_missing_for_zero),
    (diagnoses.DAY_AND_MONTH, _has_day_for_month),
    (diagnoses.POSITIONS, _has_positions_for_mask),
    (diagnoses.MASK, _has_mask_for_positions),
)
