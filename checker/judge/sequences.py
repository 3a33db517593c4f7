"""Compares lists, arrays and sets by their items. Nothing is ever broadcast."""

from collections.abc import Iterable, Sequence
from typing import Literal

from checker.judge.matching import find_stray
from checker.judge.options import Compare, Options
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.values import Buffered, Node, Value, is_a, sorts_of_items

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
        from checker.judge.buffered.sameness import doubtful_positions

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
