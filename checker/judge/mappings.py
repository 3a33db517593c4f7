"""Compares dicts, and Series whose labels count."""

from collections.abc import Sequence

from checker.judge.labels import align, identity, wrong_labels
from checker.judge.options import Compare, Options
from checker.judge.sequences import compare_unordered, positions_to_compare, wrong_count
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.values import Buffered, Node, Value, items_at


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
        from checker.judge.buffered.groups import first_of_each

        if (distinct := first_of_each(value.labels)) is not None:
            return len(distinct) < len(value.labels)
    return len(set(map(identity, value.labels))) < len(value.labels)


def _is_float(label: Value) -> bool:
    return isinstance(label, float)


def _label_and_item(value: Node) -> list[Node]:
    return [Node("sequence", pair) for pair in zip(value.labels, value.items, strict=True)]
