"""Writes values for people: in short for a message, by their kind, or as Python."""

import math
from collections.abc import Sequence

from checker.values import Node, Value, is_a, is_missing, sorts_of_items

MAX_SHOWN_CHARACTERS = 60
MAX_WRITTEN_ITEMS = 50


def show(value: Value) -> str:
    """A short form, such as `0.4568966`. A structure is only described, as it may hold right values too."""
    if is_a(value, "special"):
        return " ".join(show(item).strip("'") for item in value.items) + f" ({value.type})"
    if isinstance(value, Node):
        return shorten(value.type, MAX_SHOWN_CHARACTERS) if value.kind == "formula" else describe(value)
    if isinstance(value, float):
        digits = 10 if abs(value) >= 100 else 7
        return "NaN" if is_missing(value) else f"{value:.{digits}g}"
    return shorten(repr(value), MAX_SHOWN_CHARACTERS)


def show_label(label: Value) -> str:
    """The same for a key or a row, whose first few parts are shown."""
    return f"({', '.join(map(show_label, label.items[:5]))})" if is_a(label, "sequence") else show(label)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def plural(number: float, noun: str) -> str:
    """A count with its noun: "1 row" or "3 rows"."""
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def describe(value: Value) -> str:
    """What kind of thing it is, without its content."""
    if is_missing(value):
        return "a missing value"
    if not isinstance(value, Node):
        return {bool: "True or False", str: "text"}.get(type(value), "a number")
    if value.kind == "sequence":
        if value.items and all(is_a(item, "sequence") for item in sorts_of_items(value.items)):
            return "a nested list or 2-D array"
        return {"array": "an array", "tuple": "a tuple"}.get(value.type, "a list")
    return {
        "set": "a set",
        "mapping": "a dict",
        "series": "a Series",
        "table": "a DataFrame",
        "formula": "a formula",
        "placeholder": "...",
        "too_large": "too large",
        "function": "a function",
    }.get(value.kind, f"a value of type {shorten(value.type, 40)}")


def as_python(value: Value) -> str | None:
    """An expression that gives the value back, or None if plain Python and pandas have no short one."""
    try:
        return _expression(value)
    except _NoExpression:
        return None


class _NoExpression(Exception):
    pass


def _expression(value: Value) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if not isinstance(value, Node):
        return repr(value)
    if len(value.items) > MAX_WRITTEN_ITEMS:
        raise _NoExpression
    items = _listed(value.items)
    match value.kind:
        case "sequence":
            return f"({items},)" if value.type == "tuple" and items else f"[{items}]"
        case "set":
            return f"set([{items}])"
        case "mapping":
            pairs = zip(value.labels, value.items, strict=True)
            return "{" + ", ".join(f"{_expression(key)}: {_expression(item)}" for key, item in pairs) + "}"
        case "series":
            return f"pd.Series([{items}], index=[{_listed(value.labels)}]){_naming_of_index(value)}"
        case "table":
            labels = f"index=[{_listed(value.labels)}], columns=[{_listed(value.columns)}]"
            return f"pd.DataFrame([{items}], {labels}){_naming_of_index(value)}"
    raise _NoExpression


def _listed(values: Sequence[Value]) -> str:
    return ", ".join(map(_expression, values))


def _naming_of_index(value: Node) -> str:
    return f".rename_axis({list(value.index_names)!r})" if any(value.index_names) else ""
