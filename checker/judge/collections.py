"""Compares lists, arrays and sets by their items. Nothing is ever broadcast.

Compares dicts, and Series whose labels count.

Compares DataFrames. Neither the order of columns counts, nor whether a named index was kept as a column.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from checker.judge import diagnoses
from checker.judge.finding import Finding, Step
from checker.judge.matching import align, find_stray, has_labels, identity, wrong_labels
from checker.judge.numbers import Compare, Options
from checker.values import Buffered, Items, Node, Value, is_a, items_at, rows_of, sorts_of_items

Noun = Literal["item", "row"]
MAX_ROWS_SEARCHED = 1000  # for the one that a wrong row was meant to be; those around its position


def compare_sequences(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    if _has_rows(given) and _is_flat(right):
        return Finding(diagnoses.SHAPE, {"shape": "rows and columns", "wanted": "one flat sequence"})
    if _is_flat(given) and _has_rows(right):
        return Finding(diagnoses.SHAPE, {"shape": "one flat sequence", "wanted": "rows and columns"})
    return compare_items(given.items, right.items, options, compare, "row" if _has_rows(right) else "item")


def compare_sets(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    return compare_unordered(given.items, right.items, options, compare, "item")


def compare_items(
    given: Sequence[Value], right: Sequence[Value], options: Options, compare: Compare, noun: Noun
) -> Finding | None:
    if options.any_order:
        return compare_unordered(given, right, options, compare, noun)
    if len(given) != len(right):
        return wrong_count(given, right, noun)
    for position in positions_to_compare(given, right, options):
        if finding := compare(given[position], right[position], options):
            return finding.inside(position)
    return None


def positions_to_compare(given: Sequence[Value], right: Sequence[Value], options: Options) -> Iterable[int]:
    if isinstance(given, Buffered) and isinstance(right, Buffered):
        from checker.judge.large import doubtful_positions

        return doubtful_positions(given, right, options)
    return range(len(given))


def compare_unordered(
    given: Sequence[Value], right: Sequence[Value], options: Options, compare: Compare, noun: Noun
) -> Finding | None:
    if len(given) != len(right):
        return wrong_count(given, right, noun)
    stray = find_stray(given, right, options.for_items, compare)
    if stray is None:
        return None
    item = given[stray]
    if is_a(item, "mapping") or (noun == "row" and isinstance(item, Node)):
        first = max(min(stray - MAX_ROWS_SEARCHED // 2, len(right) - MAX_ROWS_SEARCHED), 0)
        nearest = _nearest(item, right[first : first + MAX_ROWS_SEARCHED], options.for_items, compare)
        finding = compare(item, nearest, options.for_items) if nearest else None
        if finding:
            return finding.inside(stray)
    is_plain = not isinstance(item, Node) or item.kind in ("sequence", "special")
    return Finding(diagnoses.STRAY, {"item": item, "noun": noun} if is_plain else {"thing": item})


def _nearest(row: Node, right: Sequence[Value], options: Options, compare: Compare) -> Node | None:
    """The one right row that shares most of its parts, if there is such a row."""

    def shared(other: Node) -> int:
        theirs = dict(zip(other.labels or range(len(other.items)), other.items, strict=True))
        mine = zip(row.labels or range(len(row.items)), row.items, strict=True)
        return sum(label in theirs and compare(item, theirs[label], options) is None for label, item in mine)

    alike = [other for other in right if is_a(other, row.kind) and len(other.items) == len(row.items)]
    counts = list(map(shared, alike))
    most = max(counts, default=0)
    return alike[counts.index(most)] if 2 * most >= len(row.items) > 0 and counts.count(most) == 1 else None


def wrong_count(given: Sequence[Value], right: Sequence[Value], noun: Noun) -> Finding:
    if len(given) < len(right):
        diagnosis = diagnoses.MISSING_ROWS if noun == "row" else diagnoses.MISSING_ITEMS
    else:
        diagnosis = diagnoses.EXTRA_ROWS if noun == "row" else diagnoses.EXTRA_ITEMS
    return Finding(diagnosis, {"count": len(given)})


def _has_rows(value: Node) -> bool:
    return bool(value.items) and all(is_a(item, "sequence", "series") for item in sorts_of_items(value.items))


def _is_flat(value: Node) -> bool:
    return bool(value.items) and not any(isinstance(item, Node) for item in sorts_of_items(value.items))


def compare_mappings(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    """The order of keys never counts, so `any_order` applies to the items under them."""
    alignment = align(given.labels, right.labels)
    wrong_keys = wrong_labels(alignment, diagnoses.MISSING_KEY, diagnoses.EXTRA_KEY)
    return wrong_keys or _compare_by_label(given, right, alignment.order, options, compare)


def compare_labelled_rows(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    alignment = align(given.labels, right.labels)
    if alignment.extra:
        return Finding(diagnoses.EXTRA_ROW, {"label": alignment.extra[0]})
    if alignment.missing:  # it is not named, since which rows belong is often the very question
        return wrong_count(given.labels, right.labels, "row")
    if options.any_order and _has_repeated_labels(right):
        return compare_unordered(_label_and_item(given), _label_and_item(right), options, compare, "row")
    if finding := _compare_by_label(given, right, alignment.order, options.for_items, compare):
        return finding
    is_in_order = alignment.order == sorted(alignment.order)
    return None if is_in_order or options.any_order else Finding(diagnoses.ORDER)


def compare_list_with_labelled(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    """A list will do for a Series whose labels are 0, 1, 2 and so on."""
    numbered = Node("series", given.items, tuple(range(len(given.items))))
    return compare_labelled_rows(numbered, right, options, compare)


def _compare_by_label(
    given: Node, right: Node, order: Sequence[int], options: Options, compare: Compare
) -> Finding | None:
    items = items_at(given.items, order)
    for position in positions_to_compare(items, right.items, options):
        if finding := compare(items[position], right.items[position], options):
            return finding.inside(given.labels[order[position]])
    return None


def _has_repeated_labels(value: Node) -> bool:
    if isinstance(value.labels, Buffered) and not any(map(_is_float, value.labels.sorts_of_leaves())):
        from checker.judge.large import first_of_each

        if (distinct := first_of_each(value.labels)) is not None:
            return len(distinct) < len(value.labels)
    return len(set(map(identity, value.labels))) < len(value.labels)


def _is_float(label: Value) -> bool:
    return isinstance(label, float)


def _label_and_item(value: Node) -> list[Node]:
    return [Node("sequence", pair) for pair in zip(value.labels, value.items, strict=True)]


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
        from checker.judge.large import side_by_side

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
        from checker.judge.large import selected

        return selected(table.items, positions)
    return _as_rows(tuple(row[position] for position in positions) for row in rows_of(table))


def column_of(table: Node, position: int) -> Items:
    if isinstance(table.items, Buffered):
        from checker.values.buffers import columns_of

        return columns_of(table.items)[position]
    return tuple(row[position] for row in rows_of(table))


def _as_rows(rows: Iterable[tuple[Value, ...]]) -> tuple[Node, ...]:
    return tuple(Node("sequence", row) for row in rows)
