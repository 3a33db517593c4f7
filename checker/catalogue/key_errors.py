"""Says in an author's words what pydantic found wrong with a key."""

import difflib

from pydantic_core import ErrorDetails

from checker.catalogue.schema import keys_at
from checker.records.course_layout import CATALOGUE
from checker.yaml_text.literals import is_empty

# By the first word of pydantic's code for the error.
_WANTED = {
    "tuple": "a list. Put it in [ ], or start each item's line with '- '",
    "string": "text. If it has ': ' or starts with a bracket, put it in quotes",
    "model": "keys with values, such as `name: total`. If this is text with ': ', put it in quotes",
    "dict": "keys with values, one to a line, such as `https://example.org/rain: data/rain.csv`",
    "float": "a number, such as 2 or 0.5",
    "finite": "a number, such as 2 or 0.5",
    "int": "a whole number",
    "bool": "true or false",
}


def explain_error(detail: ErrorDetails) -> str:
    *parents, key = [step for step in detail["loc"] if isinstance(step, str)] or [CATALOGUE]
    if detail["type"] == "extra_forbidden":
        return _unknown_key(key, parents, detail["input"])
    if detail["type"] == "missing":
        return f"The key `{key}` is missing here. Add it."
    return _bad_value("tolerance" if key == "absolute" else key, detail)  # `tolerance: 1` is read as `absolute: 1`


def _unknown_key(key: str, parents: list[str], value: object) -> str:
    if is_empty(value) and not key.isidentifier():
        return f"`{key}` is cut off from the text before it by a comma. Inside {{ }}, put such text in quotes."
    known = keys_at(parents)
    if nearest := difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.55):
        return f"Unknown key `{key}`. Did you mean `{nearest[0]}`?"
    return f"Unknown key `{key}`. Remove it, or use one of: {', '.join(sorted(known))}."


def _bad_value(key: str, detail: ErrorDetails) -> str:
    if detail["type"] == "value_error":
        return f"In `{key}`, {detail['msg'].removeprefix('Value error, ')}."
    if detail["type"] == "string_too_short":
        return f"`{key}` has an empty text. Fill it in or remove it."
    wanted = _WANTED.get(detail["type"].partition("_")[0]) or detail["msg"].removeprefix("Input should be ")
    subject = f"Each item of `{key}`" if isinstance(detail["loc"][-1], int) else f"`{key}`"
    return f"{subject} must be {wanted}."
