"""Tells apart the types that count as the same value unless an answer is strict about them."""

from checker.records import diagnoses
from checker.records.finding import Finding
from checker.values import Node, Value, is_missing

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
