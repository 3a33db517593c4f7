"""Tells whether a displayed value gives a reader the right facts, although it has another form than the solution's.

A Series, a table with one column and that table after `reset_index()` all say the same. So do `20` and a count of 20 in
every column. Where one of the two only says more than the other, the task may want either, and a teacher decides.
"""

import bisect
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from checker.judge.compare import columns_to_index, has_labels, with_columns
from checker.judge.leeway import decimals_of, run_of_each
from checker.judge.matching import has_repeated_labels
from checker.notebooks.names import mentions
from checker.values import HOLDING_ITEMS, Node, Value, count_leaves, is_a, is_number, items_at, leaves, rows_of

MAX_FACTS = 5000  # a larger value is data, and no summary of it
MAX_CELLS = 200_000  # of a table whose columns are tried one by one
MAX_AT_A_GLANCE = 3  # values, as in a table's `shape`
MAX_ON_A_SCREEN = 100
MAX_LABEL_COLUMNS = 3
MIN_NUMBERS_OF_LOOP = 8  # so many different ones are not all right by chance
LOOP = "loop"  # the type of a right value that holds all that a loop prints
_NUMBER = re.compile(r"-?\d[\d,]{0,20}(?:\.\d{1,20})?")

Same = Callable[[Value, Value], bool]  # whether the student's value passes for the right one


class Fit(IntEnum):
    """How well a student's value agrees with a right one. A higher one is better."""

    DIFFERENT = 0
    OVERLAPS = 1  # one of the two says all that the other does, and more
    OTHER_FORM = 2
    SAME = 3


def fit(given: Value, right: Value, same: Same, ties: tuple[int, ...], task: str) -> Fit:
    """How well the two agree, where `same` has not passed the one for the other."""
    if not is_a(right, *HOLDING_ITEMS):
        return _fit_of_single_value(given, right, same, task)
    if not is_a(given, *HOLDING_ITEMS):
        return _fit_of_part(given, right, same)
    if max(count_leaves(given), count_leaves(right)) > MAX_CELLS:
        return Fit.DIFFERENT
    given, right = _as_row_of(given, right), _as_row_of(right, given)
    if right.kind == "sequence" and has_labels(given) and same(Node("sequence", given.labels), right):
        return Fit.OTHER_FORM
    if has_labels(given) or has_labels(right) or "mapping" in (given.kind, right.kind):
        found = _fit_of_facts(_labelled(given), _labelled(right), same, ties)
    else:
        found = Fit.DIFFERENT
    return max(found, _fit_of_columns(given, right, same), _fit_of_few_values(given, right, same))


def _as_row_of(value: Node, other: Node) -> Node:
    """A row that was picked out as a Series, as a table of one row, if the other value is such a table."""
    is_row = value.kind == "series" and len(other.items) == 1 and set(value.labels) <= set(other.columns)
    return Node("table", (Node("sequence", value.items),), (0,), tuple(value.labels)) if is_row else value


def has_all_numbers(shown: Sequence[Value], right: Value, same: Same) -> bool:
    """Whether each of many right numbers is shown, wherever it stands. Only a table may hold others too."""
    if max(count_leaves(right), sum(map(count_leaves, shown))) > MAX_FACTS:
        return False
    wanted = {leaf for leaf in leaves(right) if is_number(leaf)}
    own = sorted(part for value in shown for part in _values_and_labels(value) if is_number(part))
    if all(not isinstance(value, Node) for value in shown) and len(own) > sum(
        map(is_number, _values_and_labels(right))
    ):
        return False
    places = ((number, bisect.bisect(own, number)) for number in wanted)
    is_shown = (any(same(near, number) for near in own[max(at - 1, 0) : at + 1]) for number, at in places)
    return sum(map(_is_telling, wanted)) >= MIN_NUMBERS_OF_LOOP and all(is_shown)


# One value against several


def _fit_of_single_value(given: Value, right: Value, same: Same, task: str) -> Fit:
    """The solution shows one value, which the student's table, list or sentence may hold."""
    if isinstance(right, bool) or not is_a(given, *HOLDING_ITEMS):
        return Fit.OVERLAPS if any(same(part, right) for part in _in_words(given, right)) else Fit.DIFFERENT
    if count_leaves(given) > MAX_FACTS:
        return Fit.OVERLAPS if same(len(given.items), right) else Fit.DIFFERENT
    values = leaves(given)
    holds = [same(value, right) for value in values]
    if any(holds) and given.kind == "sequence" and any(isinstance(item, Node) for item in given.items[:1]):
        return Fit.OVERLAPS if _is_summary(given) else Fit.DIFFERENT  # a matrix for a number may be the very mistake
    is_few = len(values) <= MAX_AT_A_GLANCE and (has_labels(given) or given.type == "tuple")
    is_at_a_glance = is_few and is_number(right) and not mentions(task, f"{right:g}")
    is_in_only_row = len(given.items) == 1 and _is_telling(right)
    is_statistic = len(values) <= MAX_ON_A_SCREEN and decimals_of(right) > MAX_AT_A_GLANCE
    if any(holds) and (all(holds) or is_at_a_glance or is_in_only_row or is_statistic):
        return Fit.OTHER_FORM
    if has_labels(given) and given.labels and is_ranking(given) and same(given.labels[0], right):
        return Fit.OTHER_FORM
    if given.kind == "series" and len(values) == len(given.labels) <= MAX_ON_A_SCREEN:
        labels = (label for label, is_right in zip(given.labels, holds, strict=True) if is_right)
        if any(isinstance(label, str) and mentions(task.casefold(), label.casefold()) for label in labels):
            return Fit.OTHER_FORM
    return Fit.OVERLAPS if (any(holds) and _is_summary(given)) or same(len(given.items), right) else Fit.DIFFERENT


def _fit_of_part(given: Value, right: Node, same: Same) -> Fit:
    """The student shows one value, where the solution shows several."""
    if count_leaves(right) > MAX_FACTS or not _is_summary(right):
        return Fit.DIFFERENT
    holds = [same(given, value) for value in leaves(right)]
    labels = [part for label in right.labels for part in leaves(label)] if has_labels(right) else []
    is_said = any(same(part, value) for value in (*leaves(right), *labels) for part in _in_words(given, value))
    return Fit.OVERLAPS if any(holds) or given in labels or is_said else Fit.DIFFERENT


def _fit_of_few_values(given: Node, right: Node, same: Same) -> Fit:
    """Compares a few values without regard to where they stand, such as a top row with some of its columns."""
    if max(count_leaves(given), count_leaves(right)) > MAX_FACTS or not given.items or not right.items:
        return Fit.DIFFERENT
    if len(right.items) > 1 and has_labels(given) and has_labels(right):  # then each value must have its own label
        return Fit.DIFFERENT
    if len(right.items) == 1 and is_ranking(given):
        given = rows_at(given, [0])
    elif not (_is_summary(given) or given.kind in ("sequence", "set")) or not _is_summary(right):
        return Fit.DIFFERENT
    own, wanted = _values_and_labels(given), _values_and_labels(right)
    if len(own) > MAX_ON_A_SCREEN or not all(any(same(one, other) for other in wanted) for one in own):
        return Fit.DIFFERENT
    says_which_and_how_much = any(isinstance(one, str) for one in own) and any(map(is_number, own))
    return Fit.OTHER_FORM if len(right.items) == 1 and says_which_and_how_much else Fit.OVERLAPS


def _values_and_labels(value: Value) -> list[Value]:
    labels = value.labels if isinstance(value, Node) and has_labels(value) else ()
    return [*leaves(value), *(part for label in labels for part in leaves(label))]


def _in_words(text: Value, right: Value) -> Iterator[Value]:
    """The numbers in a sentence, or the right text if the sentence has it."""
    if isinstance(text, str) and isinstance(right, str) and _is_telling(right) and right in text:
        yield right
    elif isinstance(text, str) and is_number(right):
        yield from (float(number.replace(",", "")) for number in _NUMBER.findall(text[:1000]))


def _is_telling(value: Value) -> bool:
    """Whether it is unlikely to turn up by chance, unlike 1 or "F"."""
    return len(str(value)) >= MAX_AT_A_GLANCE


def _is_summary(value: Node) -> bool:
    """Whether it is one row, a few values or a result with labels, as opposed to rows of data."""
    return len(value.items) == 1 or count_leaves(value) <= MAX_AT_A_GLANCE or has_labels(value) or value.type == LOOP


def is_ranking(value: Node) -> bool:
    """Whether its first row stands out: it is the only one, or the rows are sorted by their last number."""
    numbers = [leaves(item)[-1:] for item in value.items]
    if len(numbers) == 1 or not all(last and is_number(last[0]) for last in numbers):
        return len(numbers) == 1
    return numbers[:1] != numbers[1:2] and numbers in (sorted(numbers), sorted(numbers, reverse=True))


def rows_at(value: Node, positions: list[int]) -> Node:
    labels = items_at(value.labels, positions) if value.labels else ()
    return replace(value, items=items_at(value.items, positions), labels=labels, fields=())


# The same rows, with other columns


def _fit_of_columns(given: Node, right: Node, same: Same) -> Fit:
    """Compares two tables whose columns differ in name or number. A Series counts as a table with one column."""
    if not is_a(given, "series", "table") or not is_a(right, "series", "table"):
        return Fit.DIFFERENT
    if len(given.items) != len(right.items) or (given.kind, right.kind) == ("series", "series"):
        return Fit.DIFFERENT
    if "series" in (given.kind, right.kind):
        pairs = [(own, wanted) for own in _columns_of(given) for wanted in _columns_of(right)]
        if not any(same(*pair) for pair in pairs):
            return Fit.DIFFERENT
        return Fit.OTHER_FORM if len(pairs) == 1 else Fit.OVERLAPS

    shared = [name for name in right.columns if name in given.columns]
    other_names = iter(name for name in right.columns if name not in shared)
    renamed = tuple(name if name in shared else next(other_names, name) for name in given.columns)
    if same(replace(given, columns=renamed), right):
        return Fit.OTHER_FORM
    is_within = len(shared) == min(len(given.columns), len(right.columns)) > 0
    return (
        Fit.OVERLAPS if is_within and same(with_columns(given, shared), with_columns(right, shared)) else Fit.DIFFERENT
    )


def _columns_of(value: Node) -> list[Node]:
    if value.kind == "series":
        return [value]
    columns = zip(*rows_of(value), strict=True)
    return [Node("series", column, tuple(value.labels), index_names=value.index_names) for column in columns]


# The same values under the same labels, however those are laid out


@dataclass(frozen=True)
class _Fact:
    """One value, with all the labels that say what it is, and the row that it is in."""

    labels: frozenset[Value]
    value: Value
    row: int


def _fit_of_facts(given: Node | None, right: Node | None, same: Same, ties: tuple[int, ...]) -> Fit:
    """Pairs each of the student's values with the right one whose labels it has, perhaps among others."""
    if given is None or right is None:
        return Fit.DIFFERENT
    wanted = _facts(right, names_columns=len(right.columns) > 1)
    by_label: dict[Value, list[_Fact]] = defaultdict(list)
    for fact in wanted:
        by_label[min(fact.labels, key=repr, default=None)].append(fact)
    if len({fact.labels for fact in wanted}) < len(wanted):  # such as (0, 1) and (1, 0) in a confusion matrix
        return Fit.DIFFERENT

    own = _facts(given, names_columns=True)
    pairs = [
        (one, other) for one in own for label in one.labels for other in by_label[label] if other.labels <= one.labels
    ]
    agreeing = [(one, other) for one, other in pairs if same(one.value, other.value)]
    has_all = len({other.labels for _, other in agreeing}) == len(wanted) > 0
    has_no_other = len({one.labels for one, _ in agreeing}) == len(own) > 0
    runs = run_of_each(ties) if sum(ties) == len(right.items) else range(len(right.items))
    order = [runs[other.row] for _, other in agreeing]
    if has_all and has_no_other and order == sorted(order):
        return Fit.OTHER_FORM
    return Fit.OVERLAPS if has_all or has_no_other else Fit.DIFFERENT


def _labelled(value: Node) -> Node | None:
    """The value with its labels in its index. Those of a table with numbered rows are in its first columns."""
    if count_leaves(value) > MAX_FACTS or not is_a(value, "mapping", "series", "table"):
        return None
    if value.kind == "mapping" or has_labels(value):
        return value
    counts = range(1, min(len(value.columns), MAX_LABEL_COLUMNS + 1))
    indexed = (columns_to_index(value, value.columns[:count]) for count in counts)
    return next((table for table in indexed if not has_repeated_labels(table.labels)), None)


def _facts(value: Node, names_columns: bool) -> list[_Fact]:
    rows = rows_of(value) if value.kind == "table" else [(item,) for item in value.items]
    columns = [leaves(name) if names_columns else [] for name in value.columns] or [[]]
    return [
        _Fact(frozenset([*leaves(label), *column]), cell, position)
        for position, (label, row) in enumerate(zip(value.labels, rows, strict=True))
        for column, cell in zip(columns, row, strict=False)
    ]
