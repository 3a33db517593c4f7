"""The first and coarsest difference between two values: kind, columns, shape, labels, then items."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from checker.catalogue.shape import Options
from checker.judge.matching import identity, positions, unmatched
from checker.judge.numbers import number_diagnosis, same_number
from checker.records.verdict import Finding
from checker.values import Node, Value, is_a, is_missing, is_number
from checker.values.show import describe, plural, show, show_label

_NUMBER_TEXT = re.compile(r"\s*[-+]?(\d[\d,]*\.?\d*|\.\d+)(e[-+]?\d+)?\s*%?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Difference:
    code: str
    facts: dict[str, str]
    steps: tuple[str, ...] = ()  # the way to it, as Python: ['recall'], [0]

    def at(self, label: Value) -> "Difference":
        return replace(self, steps=(f"[{show_label(label)}]", *self.steps))

    def finding(self) -> Finding:
        return Finding(code=self.code, where="".join(self.steps), facts=self.facts)


def _differs(code: str, **facts: str) -> Difference:
    return Difference(code, facts)


def difference(got: Value, want: Value, options: Options) -> Difference | None:
    # Among flags, True is 1. As a whole answer, a count is not a truth value.
    if (isinstance(got, bool) and is_number(want)) or (isinstance(want, bool) and is_number(got)):
        return _kind(got, want)
    return _compare(got, want, options, options.any_order)


def _compare(got: Value, want: Value, options: Options, any_order: bool) -> Difference | None:
    if is_a(got, "special") and got.type == "date" and got.items == (want,):  # YAML cannot say which was meant
        return None
    if not isinstance(want, Node):
        return _kind(got, want) if isinstance(got, Node) else _scalars(got, want, options)
    if not isinstance(got, Node):
        return _kind(got, want)
    if want.kind == got.kind == "special" and want.type == got.type:
        exact = Options(tolerance=options.tolerance)
        same = _items(got.items, want.items, exact, False, "item") is None
        return None if same else _differs("value", value=show(got))
    if want.kind == got.kind == "table":
        return _tables(got, want, options, any_order)
    if want.kind == got.kind == "set" or (any_order and {want.kind, got.kind} == {"set", "sequence"}):
        return _items(got.items, want.items, options, True, "item")
    if {want.kind, got.kind} in ({"mapping"}, {"mapping", "series"}):
        return _labels(got.labels, want.labels, "key") or _by_label(got, want, options, any_order)
    if want.kind == "series" and _has_labels(want):
        if got.kind == "series" or (got.kind == "sequence" and want.labels == tuple(range(len(want.labels)))):
            labels = got.labels if got.kind == "series" else tuple(range(len(got.items)))
            return _labelled(Node("series", got.items, labels), want, options, any_order)
    elif want.kind in ("sequence", "series") and got.kind in ("sequence", "series", "table"):
        return _depth(got, want) or _items(
            got.items, want.items, options, any_order, "row" if _nested(want) else "item"
        )
    return _kind(got, want)


def _kind(got: Value, want: Value) -> Difference:
    if is_a(got, "function"):
        return _differs("not_called")
    if is_a(got, "sequence", "series") and len(got.items) == 1 and not isinstance(want, Node):
        return _differs("wrapped", got=describe(got))
    wanted = "a Series with labels" if is_a(want, "series") and _has_labels(want) else describe(want)
    # That the answer is a missing value would be the answer itself.
    return _differs("kind", got=describe(got), want="something else" if is_missing(want) else wanted)


def _scalars(got: Value, want: Value, options: Options) -> Difference | None:
    if is_missing(got) or is_missing(want):
        if is_missing(got) and is_missing(want):
            return None
        return _differs("missing_value" if is_missing(got) else "value", value=show(got))
    if isinstance(got, int | float) and isinstance(want, int | float):
        if same_number(got, want, options):
            return None
        is_flag = isinstance(got, bool) or isinstance(want, bool)
        code = "value" if is_flag else number_diagnosis(got, want, options)
        if code in ("not_rounded", "unrounded"):  # the student's digits begin with the right ones
            return _differs(code, decimals=plural(options.decimals or 0, "decimal"))
        return _differs(code, value=show(got))
    if isinstance(got, str) and isinstance(want, str):
        if got == want:
            return None
        alike = got.casefold().split() == want.casefold().split()
        return _differs("spelling") if alike else _differs("value", value=show(got))
    if isinstance(got, str) and is_number(want) and len(got) < 100 and _NUMBER_TEXT.fullmatch(got):
        return _differs("number_as_text")
    return _kind(got, want)


def _nested(value: Node) -> bool:
    return bool(value.items) and all(is_a(item, "sequence", "series") for item in value.items)


def _depth(got: Node, want: Node) -> Difference | None:
    """Rows where single items belong, or the reverse. Nothing is ever broadcast."""
    flat = [bool(side.items) and not any(isinstance(item, Node) for item in side.items) for side in (got, want)]
    if _nested(got) and flat[1]:
        return _differs("shape", got="rows and columns", want="one flat sequence")
    if _nested(want) and flat[0]:
        return _differs("shape", got="one flat sequence", want="rows and columns")
    return None


def _in_order(got: Sequence[Value], want: Sequence[Value], options: Options) -> Difference | None:
    for index, (mine, right) in enumerate(zip(got, want, strict=True)):
        if problem := _compare(mine, right, options, False):
            return problem.at(index)
    return None


def _count(got: Sequence[Value], want: Sequence[Value], noun: str) -> Difference:
    return _differs(f"{'missing' if len(got) < len(want) else 'extra'}_{noun}s", count=plural(len(got), noun))


def _items(
    got: Sequence[Value], want: Sequence[Value], options: Options, any_order: bool, noun: str
) -> Difference | None:
    if len(got) != len(want):
        return _count(got, want, noun)
    if not any_order:
        return _in_order(got, want, options)
    strays = unmatched(got, want, lambda mine, right: _compare(mine, right, options, False) is None)
    return _differs("stray", item=show_label(strays[0]), noun=noun) if strays else None


def _has_labels(value: Node) -> bool:
    """Unnamed whole numbers are row numbers, perhaps left over from a filter or a sort."""
    return any(name is not None for name in value.index_names) or any(type(x) is not int for x in value.labels)


def _labels(got: Sequence[Value], want: Sequence[Value], noun: str) -> Difference | None:
    mine, right = positions(got), positions(want)
    extra = [got[position] for label, position in mine.items() if label not in right]
    for label, position in right.items():
        if label not in mine:
            if noun == "row":  # which rows belong is often the very question
                return _differs("extra_row", label=show_label(extra[0])) if extra else _count(got, want, noun)
            lacking = show_label(want[position])
            own = {show_label(label).casefold(): show_label(label) for label in extra[:200]}
            near = difflib.get_close_matches(lacking.casefold(), own, 1, 0.5)
            facts = {"label": lacking} | ({"near": own[near[0]]} if near else {})
            return Difference(f"missing_{noun}", facts)
    return _differs(f"extra_{noun}", label=show_label(extra[0])) if extra else None


def _by_label(got: Node, want: Node, options: Options, any_order: bool) -> Difference | None:
    mine = positions(got.labels)
    for label, position in positions(want.labels).items():
        if problem := _compare(got.items[mine[label]], want.items[position], options, any_order):
            return problem.at(got.labels[mine[label]])
    return None


def _labelled(got: Node, want: Node, options: Options, any_order: bool) -> Difference | None:
    if problem := _labels(got.labels, want.labels, "row"):
        return problem
    if any_order and len(set(map(identity, want.labels))) < len(want.labels):
        rows = ([Node("sequence", row) for row in zip(s.labels, s.items, strict=True)] for s in (got, want))
        return _items(next(rows), next(rows), options, True, "row")
    problem = _by_label(got, want, options, False)
    if problem or any_order or list(positions(got.labels)) == list(positions(want.labels)):
        return problem
    return _differs("order")


def _tables(got: Node, want: Node, options: Options, any_order: bool) -> Difference | None:
    got = _indexed_like(got, want)
    if problem := _labels(got.columns, want.columns, "column"):
        return problem
    own = positions(got.columns)
    order = [own[column] for column in positions(want.columns)]
    rows = tuple(Node("sequence", tuple(row.items[i] for i in order)) for row in got.items if isinstance(row, Node))
    if _has_labels(want):
        problem = _labelled(Node("series", rows, got.labels), want, options, any_order)
    else:
        problem = _items(rows, want.items, options, any_order, "row")
    if not problem or len(problem.steps) < 2:
        return problem
    row, column, *rest = problem.steps
    steps = (".loc" if _has_labels(want) else ".iloc", row, *rest)
    return replace(problem, steps=steps).at(want.columns[int(column.strip("[]"))])


def _indexed_like(got: Node, want: Node) -> Node:
    """The same table, whether its labels were kept as the index or as columns."""
    rows = [row.items for row in got.items if isinstance(row, Node)]
    if got.index_names and all(name in want.columns and name not in got.columns for name in got.index_names):
        many = len(got.index_names) > 1
        labels = [label.items if many and isinstance(label, Node) else (label,) for label in got.labels]
        if all(len(label) == len(got.index_names) for label in labels):
            items = tuple(Node("sequence", label + row) for label, row in zip(labels, rows, strict=True))
            return Node("table", items, tuple(range(len(rows))), got.index_names + got.columns)
    if want.index_names and all(name in got.columns and name not in want.columns for name in want.index_names):
        moved = [got.columns.index(name) for name in want.index_names]
        kept = [i for i in range(len(got.columns)) if i not in moved]
        index = (row[moved[0]] if len(moved) == 1 else Node("sequence", tuple(row[i] for i in moved)) for row in rows)
        items = tuple(Node("sequence", tuple(row[i] for i in kept)) for row in rows)
        return Node("table", items, tuple(index), tuple(got.columns[i] for i in kept), want.index_names)
    return got
