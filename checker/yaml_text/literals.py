"""What an author means by a YAML scalar. Every scalar is read as text, and typed by where it stands."""

import ast
import contextlib
import re
from typing import Any

_WORDS = {"true": True, "false": False, "null": None, "none": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,300}(_\d+)*)")  # 010 is a label, not eight or ten
_REAL = re.compile(r"[-+]?((0|[1-9][\d_]*)?\.\d+|\d+\.|\d+(?=e))(e[-+]?\d+)?|[-+]?\.inf|\.?nan", re.IGNORECASE)
_NOT_FOR_FLOAT = re.compile(r"\.(?=[inIN])|_")  # the dot of .inf and .nan, and underscores


class Plain(str):
    """A scalar that was written without quotes."""


def is_empty(raw: Any) -> bool:
    return isinstance(raw, Plain) and raw in ("", "~", "null")


def typed(raw: Any) -> Any:
    """The Python value of a piece of YAML.

    Without quotes, numbers, tuples, true, false and null become what they look like. `no` stays a word.
    """
    if _is_set(raw):
        return {typed(key) for key in raw}
    if isinstance(raw, dict):
        return {typed(key): typed(item) for key, item in raw.items()}
    if isinstance(raw, list):
        return [typed(item) for item in raw]
    if isinstance(raw, Plain):
        return _typed_scalar(raw)
    return raw


def _is_set(raw: Any) -> bool:
    """YAML reads `{1, 2}` as a mapping whose values are all empty."""
    if not isinstance(raw, dict) or not raw:
        return False
    return all(isinstance(item, Plain) and item == "" for item in raw.values())


def _typed_scalar(text: Plain) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.startswith("("):
        with contextlib.suppress(ValueError, SyntaxError):
            return ast.literal_eval(text)
    if _INTEGER.fullmatch(text):
        return int(text)
    if _REAL.fullmatch(text):
        return float(_NOT_FOR_FLOAT.sub("", text))
    return str(text)


def as_code(raw: Any) -> str:
    """Python source for a value that YAML may have taken apart, such as `[[tp, fp], [fn, tn]]`.

    Text that is the whole value is code, with or without quotes. Inside a list or a mapping, quotes make a string.
    """
    if isinstance(raw, dict) and not _is_set(raw):
        return "{" + ", ".join(f"{typed(key)!r}: {_item_as_code(item)}" for key, item in raw.items()) + "}"
    if isinstance(raw, list):
        return "[" + ", ".join(_item_as_code(item) for item in raw) + "]"
    value = typed(raw)
    if isinstance(value, str):
        return value.strip()
    if repr(value) in ("nan", "inf", "-inf"):  # Python has no literal for these
        return f"float('{value}')"
    return repr(value)


def _item_as_code(raw: Any) -> str:
    was_quoted = isinstance(raw, str) and not isinstance(raw, Plain)
    return repr(raw) if was_quoted else as_code(raw)
