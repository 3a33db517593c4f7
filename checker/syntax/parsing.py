"""Cells as syntax trees."""

import ast
import re
import threading

_MAGIC_LINE = re.compile(r"^([ \t]*)(?:%%?[A-Za-z]|![^=\n]|\?).*$", re.MULTILINE)
_TIMED = re.compile(r"^([ \t]*)%time[ \t]+", re.MULTILINE)
_CAPTURED_MAGIC = re.compile(r"^([\w, \t]+=)[ \t]*[!%].*$", re.MULTILINE)
_PARSING = threading.Lock()  # two threads in the parser of Python 3.11 can raise a SystemError


def parse(source: str) -> ast.Module:
    """The syntax tree, or an empty one for code that has none."""
    return try_parse(source) or ast.Module([], [])


def try_parse(source: str) -> ast.Module | None:
    """With IPython's own syntax blanked line for line."""
    masked = _CAPTURED_MAGIC.sub(r"\1 magic()", _MAGIC_LINE.sub(r"\1pass", _TIMED.sub(r"\1", source)))
    for text in (source, masked):
        try:
            with _PARSING:
                return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None
