"""A cell's code as a syntax tree."""

import ast
import re
import threading

from checker.disk.fingerprint import fingerprint

_MAGIC_LINE = re.compile(r"^([ \t]*)(?:%%?[A-Za-z]|![^=\n]|\?).*$", re.MULTILINE)  # %pip install x
_TIMED = re.compile(r"^([ \t]*)%time[ \t]+", re.MULTILINE)  # %time x = f()
_CAPTURED_MAGIC = re.compile(r"^([\w, \t]+=)[ \t]*[!%].*$", re.MULTILINE)  # files = !ls
_PARSING = threading.Lock()  # two threads in the parser of Python 3.11 can raise a SystemError


def parse(source: str) -> ast.Module:
    """The syntax tree, or an empty one for code that has a syntax error."""
    return try_parse(source) or ast.Module([], [])


def try_parse(source: str) -> ast.Module | None:
    """The syntax tree, or None. IPython's magics and shell commands count as valid, and keep their lines."""
    return _parse_python(source) or _parse_python(_without_magics(source))


def _without_magics(source: str) -> str:
    source = _TIMED.sub(r"\1", source)
    source = _MAGIC_LINE.sub(r"\1pass", source)
    return _CAPTURED_MAGIC.sub(r"\1 magic()", source)


def _parse_python(source: str) -> ast.Module | None:
    try:
        with _PARSING:
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def lines_before_python(code: str) -> int:
    """IPython numbers from the first line that is neither blank nor a cell magic."""
    body = code.lstrip().partition("\n")[2] if code.lstrip().startswith("%%") else code
    return code[: len(code) - len(body.lstrip())].count("\n")


def statement_fingerprint(statement: ast.stmt) -> str:
    return fingerprint(ast.unparse(statement))[:12]
