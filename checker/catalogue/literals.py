"""What an author means by a YAML scalar. Every scalar is read as text, and typed by where it stands."""

import ast
import contextlib
import re
from typing import Any

_WORDS = {"true": True, "false": False, "null": None, "none": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,300}(_\d+)*)")  # 010 is a label, not eight or ten
_REAL = re.compile(r"[-+]?((0|[1-9][\d_]*)?\.\d+|\d+\.|\d+(?=e))(e[-+]?\d+)?|[-+]?\.inf|\.?nan", re.IGNORECASE)


class Plain(str):
    """A scalar that was written without quotes."""


def is_empty(raw: Any) -> bool:
    return isinstance(raw, Plain) and raw in ("", "~", "null")


def typed(raw: Any) -> Any:
    """Plain numbers, true, false and null become what they look like. `no` stays a word."""
    if isinstance(raw, dict) and raw and all(isinstance(item, Plain) and not item for item in raw.values()):
        return {typed(key) for key in raw}  # {1, 2}
    if isinstance(raw, dict):
        return {typed(key): typed(item) for key, item in raw.items()}
    if isinstance(raw, list):
        return [typed(item) for item in raw]
    if not isinstance(raw, Plain):
        return raw
    if raw.lower() in _WORDS:
        return _WORDS[raw.lower()]
    if raw.startswith("("):
        with contextlib.suppress(ValueError, SyntaxError):
            return ast.literal_eval(raw)
    if _INTEGER.fullmatch(raw):
        return int(raw)
    return float(re.sub(r"\.(?=[inIN])|_", "", raw)) if _REAL.fullmatch(raw) else str(raw)


def as_code(raw: Any, top: bool = True) -> str:
    """Python source for a value that YAML may have taken apart, such as `[[tp, fp], [fn, tn]]`."""
    if isinstance(raw, dict) and not isinstance(typed(raw), set):
        return "{" + ", ".join(f"{typed(key)!r}: {as_code(item, False)}" for key, item in raw.items()) + "}"
    if isinstance(raw, list):
        return "[" + ", ".join(as_code(item, False) for item in raw) + "]"
    value = typed(raw)
    if isinstance(value, str) and (top or isinstance(raw, Plain)):
        return value.strip()
    return f"float('{value}')" if repr(value) in ("nan", "inf", "-inf") else repr(value)
