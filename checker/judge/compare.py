"""Compares any two values, by choosing the comparison that suits their kinds."""

from collections.abc import Callable

from checker.judge.labels import has_labels
from checker.judge.mappings import compare_labelled_rows, compare_list_with_labelled, compare_mappings
from checker.judge.objects import compare_formulas, compare_named_tuples, compare_objects
from checker.judge.options import Compare, Options
from checker.judge.scalars import compare_scalars
from checker.judge.sequences import compare_items, compare_sequences, compare_sets
from checker.judge.tables import compare_tables
from checker.judge.types import other_type
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.values import Node, Value, is_a, is_missing, is_number
from checker.values.show import describe

_Comparison = Callable[[Node, Node, Options, Compare], Finding | None]


def difference(given: Value, right: Value, options: Options) -> Finding | None:
    """The first and coarsest difference between two whole answers, or None if they are the same."""
    # Among flags, True is 1. As a whole answer, a count is not a truth value.
    if (isinstance(given, bool) and is_number(right)) or (isinstance(right, bool) and is_number(given)):
        return _wrong_kind(given, right)
    return _compare(given, right, options)


def _compare(given: Value, right: Value, options: Options) -> Finding | None:
    if "types" in options.strict and (finding := other_type(given, right)):
        return finding
    if not isinstance(given, Node):
        return _wrong_kind(given, right) if isinstance(right, Node) else compare_scalars(given, right, options)
    if not isinstance(right, Node):
        # YAML cannot say whether 2026-05-01 was meant as text or as a date.
        is_that_date = given.type == "date" and given.items == (right,)
        return None if is_that_date else _wrong_kind(given, right)
    comparison = _comparison_for(given, right, options)
    return comparison(given, right, options, _compare) if comparison else _wrong_kind(given, right)


def _comparison_for(given: Node, right: Node, options: Options) -> _Comparison | None:
    """None if the one kind of value can never stand for the other."""
    kinds = (given.kind, right.kind)
    if right.kind == "series" and given.kind != "mapping" and (has_labels(right) or "labels" in options.strict):
        return _comparison_with_labelled(given, right, options)
    if given.fields and set(given.fields) == set(right.fields):
        return compare_named_tuples
    if kinds in (("set", "sequence"), ("sequence", "set")):
        return compare_sets if options.any_order else None
    return _COMPARISONS.get(kinds)


def _comparison_with_labelled(given: Node, right: Node, options: Options) -> _Comparison | None:
    if given.kind == "series":
        return compare_labelled_rows
    is_numbered = given.kind == "sequence" and right.labels == tuple(range(len(right.labels)))
    return compare_list_with_labelled if is_numbered and "labels" not in options.strict else None


def _compare_special(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    """Dates, durations, complex numbers and bytes: their parts are in a fixed order, and are never rounded."""
    if given.type != right.type:
        return _wrong_kind(given, right)
    plain = Options(options.absolute_tolerance, options.relative_tolerance)
    differs = compare_items(given.items, right.items, plain, compare, "item")
    return Finding(diagnoses.VALUE, {"given": given}) if differs else None


# By the kind that the student gave, and the right kind.
_COMPARISONS: dict[tuple[str, str], _Comparison] = {
    ("special", "special"): _compare_special,
    ("object", "object"): compare_objects,
    ("formula", "formula"): compare_formulas,
    ("set", "set"): compare_sets,
    ("table", "table"): compare_tables,
    ("mapping", "mapping"): compare_mappings,
    ("mapping", "series"): compare_mappings,
    ("series", "mapping"): compare_mappings,
    ("sequence", "sequence"): compare_sequences,
    ("sequence", "series"): compare_sequences,
    ("series", "sequence"): compare_sequences,
    ("series", "series"): compare_sequences,
    ("table", "sequence"): compare_sequences,
    ("table", "series"): compare_sequences,
}


def _wrong_kind(given: Value, right: Value) -> Finding:
    if is_a(given, "function"):
        return Finding(diagnoses.NOT_CALLED)
    if is_a(given, "sequence", "series") and len(given.items) == 1 and not isinstance(right, Node):
        return Finding(diagnoses.WRAPPED, {"thing": given})
    return Finding(diagnoses.KIND, {"thing": given, "wanted": _describe_right(right)})


def _describe_right(right: Value) -> str:
    if is_missing(right):  # to say that it is a missing value would be to give the answer
        return "something else"
    return "a Series with labels" if is_a(right, "series") and has_labels(right) else describe(right)
