"""Tells apart the types that count as the same value unless an answer is strict about them.

Compares objects and named tuples by their fields, and formulas by their values.

Compares any two values, by choosing the comparison that suits their kinds.

The same content in another shape or form.
"""

from collections.abc import Callable
from dataclasses import replace

from checker.judge import diagnoses
from checker.judge.collections import (
    compare_items,
    compare_labelled_rows,
    compare_list_with_labelled,
    compare_mappings,
    compare_sequences,
    compare_sets,
    compare_tables,
)
from checker.judge.finding import Finding, Step
from checker.judge.matching import has_labels
from checker.judge.numbers import Compare, Options
from checker.judge.scalars import compare_scalars
from checker.values import Node, Value, is_a, is_missing, is_number, leaves, sorts_of_items, sorts_of_leaves
from checker.values.show import describe

_NAMES = {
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


def other_type(given: Value, right: Value) -> Finding | None:
    """Looks only at the outermost type. Values that differ more than that are left to the usual comparison."""
    given_type, right_type = _type_of(given), _type_of(right)
    if given_type is None or right_type is None or given_type == right_type:
        return None
    return wrong_type(given_type, right_type)


def wrong_type(given: str, *wanted: str) -> Finding:
    choices = " or ".join(dict.fromkeys(_NAMES.get(name, f"the type {name}") for name in wanted))
    return Finding(diagnoses.TYPE, {"given_type": _NAMES.get(given, f"of type {given}"), "wanted": choices})


def _type_of(value: Value) -> str | None:
    if not isinstance(value, Node):
        return None if is_missing(value) else type(value).__name__
    if value.kind in ("sequence", "set"):
        return value.type or None  # a row of a table has none
    return {"mapping": "dict", "series": "Series", "table": "DataFrame"}.get(value.kind)


MIN_COMMON_POINTS = 3


def compare_objects(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    """The student's object may have more fields than the right one, such as a result that it remembers."""
    if given.type != right.type:
        return Finding(diagnoses.KIND, {"thing": given, "wanted": describe(right)})
    theirs = dict(zip(given.labels, given.items, strict=True))
    for name, item in zip(right.labels, right.items, strict=True):
        if name not in theirs:
            return Finding(diagnoses.MISSING_FIELD, {"label": name})
        if finding := compare(theirs[name], item, options):
            return replace(finding, path=(Step(name, "."), *finding.path))
    return None


def compare_named_tuples(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    return compare_objects(
        Node("object", given.items, given.fields), Node("object", right.items, right.fields), options, compare
    )


def compare_formulas(given: Node, right: Node, options: Options, compare: Compare) -> Finding | None:
    """The first item says what sort of formula it is. The others are its values, with None where it has none."""
    pairs = [pair for pair in zip(given.items, right.items, strict=False) if None not in pair]
    unrounded = Options(options.absolute_tolerance, options.relative_tolerance)
    if len(pairs) > MIN_COMMON_POINTS and all(compare(*pair, unrounded) is None for pair in pairs):
        return None
    return Finding(diagnoses.VALUE, {"given": given})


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


def other_shape(given: Node, right: Value, options: Options) -> Finding | None:
    """For two regular arrays with another number of dimensions, or with as many items in another shape."""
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
    """None if it is ragged."""
    if not is_a(value, "sequence"):
        return None if isinstance(value, Node) else ()
    inner = {_shape_of(item) for item in sorts_of_items(value.items)} or {()}
    shape = inner.pop() if len(inner) == 1 else None
    return None if shape is None else (len(value.items), *shape)


def has_positions_for_mask(given: Value, right: Value, options: Options) -> bool:
    is_mask = all(isinstance(flag, bool) for flag in sorts_of_leaves(right))
    if not is_mask or not all(type(position) is int for position in sorts_of_leaves(given)):
        return False
    mask = leaves(right)
    return len(mask) > 1 and leaves(given) == [position for position, is_on in enumerate(mask) if is_on]


def has_mask_for_positions(given: Value, right: Value, options: Options) -> bool:
    return has_positions_for_mask(right, given, options)
