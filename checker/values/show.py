"""Values as a person would write them."""

from checker.values import Node, Value, is_a, is_missing


def show(value: Value, width: int = 60) -> str:
    """A short form. Structures are described and not printed, as they may hold right values too."""
    if is_a(value, "special"):
        return " ".join(show(item).strip("'") for item in value.items) + f" ({value.type})"
    if isinstance(value, Node):
        return describe(value)
    if isinstance(value, float):
        return "NaN" if is_missing(value) else f"{value:.10g}" if abs(value) >= 100 else f"{value:.7g}"
    return shorten(repr(value), width)


def show_label(label: Value) -> str:
    return f"({', '.join(map(show_label, label.items[:5]))})" if is_a(label, "sequence") else show(label)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def plural(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def describe(value: Value) -> str:
    """What kind of thing it is, without its content."""
    if is_missing(value):
        return "a missing value"
    if not isinstance(value, Node):
        return "True or False" if isinstance(value, bool) else "text" if isinstance(value, str) else "a number"
    if value.kind == "sequence":
        if value.items and all(is_a(item, "sequence") for item in value.items):
            return "a nested list or 2-D array"
        return {"array": "an array", "tuple": "a tuple"}.get(value.type, "a list")
    return {
        "set": "a set",
        "mapping": "a dict",
        "series": "a Series",
        "table": "a DataFrame",
        "placeholder": "...",
        "too_large": "too large",
        "function": "a function",
    }.get(value.kind, f"a value of type {shorten(value.type, 40)}")


def as_python(value: Value) -> str | None:
    """An expression that gives the value back, where plain Python has one."""
    if not isinstance(value, Node):
        finite = not isinstance(value, float) or abs(value) < float("inf")
        return repr(value) if finite else f"float('{value}')"
    if value.kind not in ("sequence", "set", "mapping", "series", "table") or len(value.items) > 50:
        return None
    items, labels, columns = (list(map(as_python, part)) for part in (value.items, value.labels, value.columns))
    if None in (*items, *labels, *columns):
        return None
    listed = ", ".join(map(str, items))
    if value.kind == "sequence":
        return f"({listed},)" if value.type == "tuple" and items else f"[{listed}]"
    if value.kind == "set":
        return f"set([{listed}])"
    if value.kind == "mapping":
        return "{" + ", ".join(f"{key}: {item}" for key, item in zip(labels, items, strict=True)) + "}"
    index = f"index=[{', '.join(map(str, labels))}]"
    names = f".rename_axis({list(value.index_names)!r})" if any(value.index_names) else ""
    if value.kind == "series":
        return f"pd.Series([{listed}], {index}){names}"
    return f"pd.DataFrame([{listed}], {index}, columns=[{', '.join(map(str, columns))}]){names}"
