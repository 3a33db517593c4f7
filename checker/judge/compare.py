"""Compares any two values, by the rules in "What counts as the same" in docs/right-answers.md.

Each comparison returns None if the two are the same, and otherwise a Finding about the first and coarsest difference.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from checker.judge import diagnoses
from checker.judge.diagnoses import Finding, Step
from checker.judge.matching import align, find_stray, has_repeated_labels, wrong_labels
from checker.judge.numbers import Options, same_number, wrong_number
from checker.judge.texts import compare_texts, is_number_as_text
from checker.values import (
    Buffered,
    Items,
    Node,
    Value,
    column_of,
    is_a,
    is_missing,
    is_number,
    items_at,
    rows_of,
    sorts_of_items,
)
from checker.values.show import describe

MAX_ROWS_SEARCHED = 1000  # for the one that a wrong row was meant to be; those around its position
MIN_COMMON_POINTS = 3  # two formulas must both have a value at so many
_TYPE_NAMES = {
    "bool": "True or False",
    "int": "a whole number (int)",
    "float": "a decimal number (float)",
    "str": "text",
    "list": "a list",
    "tuple": "a tuple",
    "set": "a set",
    "dict": "a dict",
    "array": "an array",
    "ndarray": "an array",
    "Series": "a Series",
    "DataFrame": "a DataFrame",
    "NoneType": "None",
}

Noun = Literal["item", "row"]


def difference(given: Value, right: Value, options: Options) -> Finding | None:
    """The first and coarsest difference between two whole answers, or None if they are the same."""
    # Among flags, True is 1. As a whole answer, a count is not a truth value.
    if (isinstance(given, bool) and is_number(right)) or (isinstance(right, bool) and is_number(given)):
        return _wrong_kind(given, right)
    return _compare(given, right, options)


def _compare(given: Value, right: Value, options: Options) -> Finding | None:
    if "types" in options.strict:
        given_type, right_type = _type_of(given), _type_of(right)
        if given_type and right_type and given_type != right_type:
            return wrong_type(given_type, right_type)
    if isinstance(given, Node) and isinstance(right, Node):
        return _compare_nodes(given, right, options)
    if isinstance(given, Node):
        # YAML cannot say whether 2026-05-01 was meant as text or as a date.
        is_that_date = given.type == "date" and given.items == (right,)
        return None if is_that_date else _wrong_kind(given, right)
    return _wrong_kind(given, right) if isinstance(right, Node) else _compare_scalars(given, right, options)


def _compare_scalars(given: Value, right: Value, options: Options) -> Finding | None:
    if is_missing(given):
        return None if is_missing(right) else Finding(diagnoses.MISSING_VALUE, {"given": given})
    if is_missing(right):
        return Finding(diagnoses.VALUE, {"given": given})
    if isinstance(given, int | float) and isinstance(right, int | float):
        if same_number(given, right, options):
            return None
        has_truth_value = isinstance(given, bool) or isinstance(right, bool)
        return Finding(diagnoses.VALUE, {"given": given}) if has_truth_value else wrong_number(given, right, options)
    if isinstance(given, str) and isinstance(right, str):
        return compare_texts(given, right)
    if isinstance(given, str) and is_number(right) and is_number_as_text(given):
        return Finding(diagnoses.NUMBER_AS_TEXT)
    return _wrong_kind(given, right)


def _compare_nodes(given: Node, right: Node, options: Options) -> Finding | None:
    """Chooses the comparison by the two kinds. Where there is none, the one can never stand for the other."""
    if right.kind == "series" and given.kind != "mapping" and _labels_count(right, options):
        return _compare_with_labelled_series(given, right, options)
    if given.fields and set(given.fields) == set(right.fields):  # two named tuples
        return _compare_objects(
            Node("object", given.items, given.fields), Node("object", right.items, right.fields), options
        )
    match given.kind, right.kind:
        case "sequence" | "series" | "table", "sequence" | "series":
            return _compare_sequences(given, right, options)
        case "set", "set":
            return _compare_unordered(given.items, right.items, options, "item")
        case ("set", "sequence") | ("sequence", "set") if options.any_order:
            return _compare_unordered(given.items, right.items, options, "item")
        case ("mapping", "mapping" | "series") | ("series", "mapping"):
            return _compare_mappings(given, right, options)
        case "table", "table":
            return _compare_tables(given, right, options)
        case "object", "object" if given.type == right.type:
            return _compare_objects(given, right, options)
        case "special", "special" if given.type == right.type:  # a date, for one, whose parts are never rounded
            differs = _compare_items(given.items, right.items, options.only_tolerance, "item")
            return Finding(diagnoses.VALUE, {"given": given}) if differs else None
        case "formula", "formula":
            return _compare_formulas(given, right, options)
    return _wrong_kind(given, right)


def _compare_objects(given: Node, right: Node, options: Options) -> Finding | None:
    """Compares by fields. The student's object may have more, such as a result that it remembers."""
    theirs = dict(zip(given.labels, given.items, strict=True))
    for name, item in zip(right.labels, right.items, strict=True):
        if name not in theirs:
            return Finding(diagnoses.MISSING_FIELD, {"label": name})
        if finding := _compare(theirs[name], item, options):
            return replace(finding, path=(Step(name, "."), *finding.path))
    return None


def _compare_formulas(given: Node, right: Node, options: Options) -> Finding | None:
    """Compares the first items, which say what sort of formula each is, and their values wherever both have one."""
    pairs = [pair for pair in zip(given.items, right.items, strict=False) if None not in pair]
    if len(pairs) > MIN_COMMON_POINTS and all(_compare(*pair, options.only_tolerance) is None for pair in pairs):
        return None
    return Finding(diagnoses.VALUE, {"given": given})


# Another kind or type of value


def _wrong_kind(given: Value, right: Value) -> Finding:
    if is_a(given, "function"):
        return Finding(diagnoses.NOT_CALLED)
    if is_a(given, "sequence", "series") and len(given.items) == 1 and not isinstance(right, Node):
        return Finding(diagnoses.WRAPPED, {"thing": given})
    if is_missing(right):  # to say that it is a missing value would be to give the answer
        wanted = "something else"
    else:
        wanted = "a Series with labels" if is_a(right, "series") and has_labels(right) else describe(right)
    return Finding(diagnoses.KIND, {"thing": given, "wanted": wanted})


def wrong_type(given: str, *wanted: str) -> Finding:
    """The finding for a value of the type named `given`, where one of those in `wanted` is asked for."""
    choices = " or ".join(dict.fromkeys(_TYPE_NAMES.get(name, f"the type {name}") for name in wanted))
    return Finding(diagnoses.TYPE, {"given_type": _TYPE_NAMES.get(given, f"of type {given}"), "wanted": choices})


def _type_of(value: Value) -> str | None:
    """The name of its outermost type, where `strict` tells that type from others."""
    if not isinstance(value, Node):
        return None if is_missing(value) else type(value).__name__
    if value.kind in ("sequence", "set"):
        return value.type or None  # a row of a table has none
    return {"mapping": "dict", "series": "Series", "table": "DataFrame"}.get(value.kind)


# Lists, arrays and sets. Nothing is ever broadcast.


def _compare_sequences(given: Node, right: Node, options: Options) -> Finding | None:
    if _has_rows(given) and _is_flat(right):
        return Finding(diagnoses.SHAPE, {"shape": "rows and columns", "wanted": "one flat sequence"})
    if _is_flat(given) and _has_rows(right):
        return Finding(diagnoses.SHAPE, {"shape": "one flat sequence", "wanted": "rows and columns"})
    return _compare_items(given.items, right.items, options, "row" if _has_rows(right) else "item")


def _has_rows(value: Node) -> bool:
    return bool(value.items) and all(is_a(item, "sequence", "series") for item in sorts_of_items(value.items))


def _is_flat(value: Node) -> bool:
    return bool(value.items) and not any(isinstance(item, Node) for item in sorts_of_items(value.items))


def _compare_items(given: Sequence[Value], right: Sequence[Value], options: Options, noun: Noun) -> Finding | None:
    if options.any_order:
        return _compare_unordered(given, right, options, noun)
    if len(given) != len(right):
        return _wrong_count(given, right, noun)
    for position in _positions_to_compare(given, right, options):
        if finding := _compare(given[position], right[position], options):
            return finding.inside(position)
    return None


def _positions_to_compare(given: Sequence[Value], right: Sequence[Value], options: Options) -> Iterable[int]:
    """All positions, or for two large values only those that NumPy does not find to be the same."""
    if isinstance(given, Buffered) and isinstance(right, Buffered):
        from checker.judge.large import doubtful_positions

        return doubtful_positions(given, right, options)
    return range(len(given))


def _compare_unordered(given: Sequence[Value], right: Sequence[Value], options: Options, noun: Noun) -> Finding | None:
    if len(given) != len(right):
        return _wrong_count(given, right, noun)
    stray = find_stray(given, right, options.for_items, _compare)
    if stray is None:
        return None
    item = given[stray]
    if is_a(item, "mapping") or (noun == "row" and isinstance(item, Node)):  # it may differ in just one part
        first = max(min(stray - MAX_ROWS_SEARCHED // 2, len(right) - MAX_ROWS_SEARCHED), 0)
        nearest = _nearest(item, right[first : first + MAX_ROWS_SEARCHED], options.for_items)
        finding = _compare(item, nearest, options.for_items) if nearest else None
        if finding:
            return finding.inside(stray)
    is_plain = not isinstance(item, Node) or item.kind in ("sequence", "special")
    return Finding(diagnoses.STRAY, {"item": item, "noun": noun} if is_plain else {"thing": item})


def _nearest(row: Node, right: Sequence[Value], options: Options) -> Node | None:
    """The one right row that shares most of its parts, if there is such a row."""

    def shared(other: Node) -> int:
        theirs = dict(zip(other.labels or range(len(other.items)), other.items, strict=True))
        mine = zip(row.labels or range(len(row.items)), row.items, strict=True)
        return sum(label in theirs and _compare(item, theirs[label], options) is None for label, item in mine)

    alike = [other for other in right if is_a(other, row.kind) and len(other.items) == len(row.items)]
    counts = list(map(shared, alike))
    most = max(counts, default=0)
    return alike[counts.index(most)] if 2 * most >= len(row.items) > 0 and counts.count(most) == 1 else None


def _wrong_count(given: Sequence[Value], right: Sequence[Value], noun: Noun) -> Finding:
    if len(given) < len(right):
        diagnosis = diagnoses.MISSING_ROWS if noun == "row" else diagnoses.MISSING_ITEMS
    else:
        diagnosis = diagnoses.EXTRA_ROWS if noun == "row" else diagnoses.EXTRA_ITEMS
    return Finding(diagnosis, {"count": len(given)})


# Dicts, and Series whose labels count


def _compare_mappings(given: Node, right: Node, options: Options) -> Finding | None:
    """Compares by key. The order of keys never counts, so `any_order` applies to the items under them."""
    alignment = align(given.labels, right.labels)
    wrong_keys = wrong_labels(alignment, diagnoses.MISSING_KEY, diagnoses.EXTRA_KEY)
    return wrong_keys or _compare_by_label(given, right, alignment.order, options)


def _compare_with_labelled_series(given: Node, right: Node, options: Options) -> Finding | None:
    """Accepts a Series, and also a list if the right labels are 0, 1, 2 and so on."""
    if given.kind == "series":
        return _compare_labelled_rows(given, right, options)
    if given.kind == "sequence" and "labels" not in options.strict and right.labels == tuple(range(len(right.labels))):
        return _compare_labelled_rows(Node("series", given.items, tuple(range(len(given.items)))), right, options)
    return _wrong_kind(given, right)


def _compare_labelled_rows(given: Node, right: Node, options: Options) -> Finding | None:
    alignment = align(given.labels, right.labels)
    if alignment.extra:
        return Finding(diagnoses.EXTRA_ROW, {"label": alignment.extra[0]})
    if alignment.missing:  # it is not named, since which rows belong is often the very question
        return _wrong_count(given.labels, right.labels, "row")
    if options.any_order and has_repeated_labels(right.labels):
        return _compare_unordered(_label_and_item(given), _label_and_item(right), options, "row")
    if finding := _compare_by_label(given, right, alignment.order, options.for_items):
        return finding
    is_in_order = alignment.order == sorted(alignment.order)
    return None if is_in_order or options.any_order else Finding(diagnoses.ORDER)


def _compare_by_label(given: Node, right: Node, order: Sequence[int], options: Options) -> Finding | None:
    items = items_at(given.items, order)
    for position in _positions_to_compare(items, right.items, options):
        if finding := _compare(items[position], right.items[position], options):
            return finding.inside(given.labels[order[position]])
    return None


def _label_and_item(value: Node) -> list[Node]:
    return [Node("sequence", pair) for pair in zip(value.labels, value.items, strict=True)]


def _labels_count(right: Node, options: Options) -> bool:
    return "labels" in options.strict or has_labels(right)


def has_labels(value: Value) -> bool:
    """Whether its index means something. Whole numbers without a name are row numbers, perhaps left by a filter."""
    if not isinstance(value, Node):
        return False
    is_named = any(name is not None for name in value.index_names)
    return is_named or any(type(label) is not int for label in sorts_of_items(value.labels))


# Tables


def _compare_tables(given: Node, right: Node, options: Options) -> Finding | None:
    """Unless the options are strict, neither the order of columns counts, nor whether an index was kept as a column."""
    if "labels" not in options.strict:
        if _has_index_for_columns(given, right):
            given = _index_to_columns(given)
        elif _has_index_for_columns(right, given):
            given = columns_to_index(given, right.index_names)
    columns = align(given.columns, right.columns)
    if finding := wrong_labels(columns, diagnoses.MISSING_COLUMN, diagnoses.EXTRA_COLUMN):
        return finding
    if "column_order" in options.strict and columns.order != sorted(columns.order):
        return Finding(diagnoses.COLUMN_ORDER)

    rows, is_by_label = _select(given, columns.order), _labels_count(right, options)
    if is_by_label:
        finding = _compare_labelled_rows(Node("series", rows, given.labels), right, options)
    else:
        finding = _compare_items(rows, right.items, options, "row")
    if finding is None or not finding.path:
        return finding

    # Rows are compared as lists, which gives a path like `[2][0]`. In pandas that is `['n'].iloc[2]`.
    row, position, *deeper = finding.path
    assert isinstance(position.label, int)
    column = Step(right.columns[position.label])
    return replace(finding, path=(column, Step(row.label, ".loc" if is_by_label else ".iloc"), *deeper))


def _has_index_for_columns(table: Node, other: Node) -> bool:
    """Whether `table` has in its index what `other` has as columns."""
    names = table.index_names
    return bool(names) and all(name in other.columns and name not in table.columns for name in names)


def _index_to_columns(table: Node) -> Node:
    """The table after `reset_index()`."""
    levels = len(table.index_names)
    if isinstance(table.items, Buffered) and isinstance(table.labels, Buffered) and (table.labels.width or 1) == levels:
        from checker.values.buffers import Rows

        joined = Rows([*table.labels.columns, *table.items.columns])
        return Node("table", joined, tuple(range(len(joined))), table.index_names + table.columns)
    labels = [label.items if levels > 1 and isinstance(label, Node) else (label,) for label in table.labels]
    if any(len(label) != levels for label in labels):  # only a forged value can be like this
        return table
    rows = tuple(Node("sequence", (*label, *row)) for label, row in zip(labels, rows_of(table), strict=True))
    return Node("table", rows, tuple(range(len(rows))), table.index_names + table.columns)


def columns_to_index(table: Node, names: tuple[Value, ...]) -> Node:
    """The table after `set_index(names)`."""
    moved = [table.columns.index(name) for name in names]
    kept = [position for position in range(len(table.columns)) if position not in moved]
    labels = _select(table, moved) if len(names) > 1 else column_of(table, moved[0])
    return Node("table", _select(table, kept), labels, tuple(table.columns[position] for position in kept))


def with_columns(table: Node, names: Sequence[Value]) -> Node:
    """The table with only these columns."""
    return replace(table, items=_select(table, list(map(table.columns.index, names))), columns=tuple(names))


def _select(table: Node, positions: Sequence[int]) -> Items:
    """Each row, with only the columns at these positions."""
    if isinstance(table.items, Buffered) and positions:
        from checker.values.buffers import Rows

        return Rows([table.items.columns[position] for position in positions])
    return tuple(Node("sequence", tuple(row[position] for position in positions)) for row in rows_of(table))
