"""Finds which of the student's keys, columns or row labels stands for which of the right ones."""

import difflib
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from checker.records.finding import Diagnosis, Finding
from checker.values import Buffered, Node, Value, is_missing, sorts_of_items
from checker.values.show import show_label

_MAX_LABELS_SEARCHED = 200


@dataclass(frozen=True)
class Alignment:
    order: list[int]  # for each right label that the student has, its position among theirs
    missing: Sequence[Value]
    extra: Sequence[Value]


def align(given: Sequence[Value], right: Sequence[Value]) -> Alignment:
    if isinstance(given, Buffered) and isinstance(right, Buffered):
        from checker.judge.buffered.pairing import pair_labels

        if found := pair_labels(given, right):
            order, missing, extra = found
            return Alignment(order, right.take(missing), given.take(extra))
    given, right = tuple(given), tuple(right)
    given_at, right_at = _positions(given), _positions(right)
    return Alignment(
        order=[given_at[label] for label in right_at if label in given_at],
        missing=[right[position] for label, position in right_at.items() if label not in given_at],
        extra=[given[position] for label, position in given_at.items() if label not in right_at],
    )


def wrong_labels(alignment: Alignment, if_missing: Diagnosis, if_extra: Diagnosis) -> Finding | None:
    """The first missing label, with the student's label that looks most like it, or else the first extra one."""
    if not alignment.missing:
        return Finding(if_extra, {"label": alignment.extra[0]}) if alignment.extra else None
    finding = Finding(if_missing, {"label": alignment.missing[0]})
    extra = {show_label(label).casefold(): label for label in alignment.extra[:_MAX_LABELS_SEARCHED]}
    similar = difflib.get_close_matches(show_label(alignment.missing[0]).casefold(), extra, cutoff=0.5)
    return finding.with_facts(similar=extra[similar[0]]) if similar else finding


def has_labels(value: Node) -> bool:
    """Whether its index means something. Whole numbers without a name are row numbers, perhaps left by a filter."""
    is_named = any(name is not None for name in value.index_names)
    return is_named or any(type(label) is not int for label in sorts_of_items(value.labels))


def identity(label: Value) -> Hashable:
    """Equal for two labels that are the same, whatever their types or float noise."""
    if isinstance(label, Node):
        return tuple(map(identity, label.items))
    if isinstance(label, float) and not label.is_integer():
        return None if is_missing(label) else float(f"{label:.7g}")
    return label


def _positions(labels: Sequence[Value]) -> dict[tuple[Hashable, int], int]:
    """Where each label stands. The second "a" is told from the first by its count."""
    seen: Counter[Hashable] = Counter()
    positions = {}
    for position, label in enumerate(map(identity, labels)):
        seen[label] += 1
        positions[label, seen[label]] = position
    return positions
