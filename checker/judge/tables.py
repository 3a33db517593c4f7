"""Compares DataFrames. Neither the order of columns counts, nor whether a named index was kept as a column."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from checker.judge.labels import align, has_labels, wrong_labels
from checker.judge.mappings import compare_labelled_rows
from checker.judge.options import Compare, Options
from checker.judge.sequences import compare_items
from checker.records import diagnoses
from checker.records.finding import Finding, Step
from checker.values import Buffered, Items, Node, Value, rows_of


def compare_tables(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    labels_count = "labels" in options.strict
    given = given if labels_count else _with_index_as_in(given, right)
    columns = align(given.columns, right.columns)
    if finding := wrong_labels(columns, diagnoses.MISSING_COLUMN, diagnoses.EXTRA_COLUMN):
        return finding
    if "column_order" in options.strict and columns.order != sorted(columns.order):
        return Finding(diagnoses.COLUMN_ORDER)
    rows = _select(given, columns.order)
    if labels_count or has_labels(right):
        finding = compare_labelled_rows(Node("series", rows, given.labels), right, options, compare)
    else:
        finding = compare_items(rows, right.items, options, compare, "row")
    return _column_first(finding, right, labels_count) if finding and finding.path else finding


def _with_index_as_in(given: Node, right: Node) -> Node:
    if _has_index_for_columns(given, right):
        return _index_to_columns(given)
    return _columns_to_index(given, right.index_names) if _has_index_for_columns(right, given) else given


def _column_first(finding: Finding, right: Node, labels_count: bool) -> Finding:
    """Rows are compared as lists, which gives a path like `[2][0]`. In pandas that is `['n'].iloc[2]`."""
    row, position, *deeper = finding.path
    assert isinstance(position.label, int)
    column = Step(right.columns[position.label])
    is_label = labels_count or has_labels(right)
    return replace(finding, path=(column, Step(row.label, ".loc" if is_label else ".iloc"), *deeper))


def _has_index_for_columns(table: Node, other: Node) -> bool:
    """Whether `table` has in its index what `other` has as columns."""
    names = table.index_names
    return bool(names) and all(name in other.columns and name not in table.columns for name in names)


def _index_to_columns(table: Node) -> Node:
    """As `reset_index()` does."""
    levels = len(table.index_names)
    if isinstance(table.items, Buffered) and isinstance(table.labels, Buffered) and (table.labels.width or 1) == levels:
        from checker.judge.buffered.reshaping import side_by_side

        joined = side_by_side(table.labels, table.items)
        return Node("table", joined, tuple(range(len(joined))), table.index_names + table.columns)
    labels = [label.items if levels > 1 and isinstance(label, Node) else (label,) for label in table.labels]
    if any(len(label) != levels for label in labels):  # only a forged value can be like this
        return table
    rows = _as_rows((*label, *row) for label, row in zip(labels, rows_of(table), strict=True))
    return Node("table", rows, tuple(range(len(rows))), table.index_names + table.columns)


def _columns_to_index(table: Node, names: tuple[Value, ...]) -> Node:
    """As `set_index(names)` does."""
    moved = [table.columns.index(name) for name in names]
    kept = [position for position in range(len(table.columns)) if position not in moved]
    labels = _select(table, moved) if len(names) > 1 else column_of(table, moved[0])
    return Node("table", _select(table, kept), labels, tuple(table.columns[position] for position in kept))


def _select(table: Node, positions: Sequence[int]) -> Items:
    """Each row, with only the columns at these positions."""
    if isinstance(table.items, Buffered) and positions:
        from checker.judge.buffered.reshaping import selected

        return selected(table.items, positions)
    return _as_rows(tuple(row[position] for position in positions) for row in rows_of(table))


def column_of(table: Node, position: int) -> Items:
    if isinstance(table.items, Buffered):
        from checker.values.buffers import columns_of

        return columns_of(table.items)[position]
    return tuple(row[position] for row in rows_of(table))


def _as_rows(rows: Iterable[tuple[Value, ...]]) -> tuple[Node, ...]:
    return tuple(Node("sequence", row) for row in rows)
