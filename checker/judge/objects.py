"""Compares objects and named tuples by their fields, and formulas by their values."""

from dataclasses import replace

from checker.judge.options import Compare, Options
from checker.records import diagnoses
from checker.records.finding import Finding, Step
from checker.values import Node
from checker.values.show import describe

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
