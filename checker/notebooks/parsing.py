"""Parses a cell's code, and recognises code that only holds a place for a student's work."""

import ast
import functools
import re
import threading
from collections.abc import Iterator
from typing import Any

from checker.files import fingerprint

MAX_LITERAL_CHARACTERS = 100

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
PREVIEWS = ("head", "tail", "sample")  # methods that give a few rows to look at
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

_MAGIC_LINE = re.compile(r"^([ \t]*)(?:%%?[A-Za-z]|![^=\n]|\?).*$", re.MULTILINE)  # %pip install x
_TIMED = re.compile(r"^([ \t]*)%time[ \t]+", re.MULTILINE)  # %time x = f()
_CAPTURED_MAGIC = re.compile(r"^([\w, \t]+=)[ \t]*[!%].*$", re.MULTILINE)  # files = !ls
_SAYS_PYTHON = re.compile(r"\A(\s*)(?:%(?:python|py)(?:[ \t]+|$)|%%(?:python3?|pyspark)[ \t]*$)", re.MULTILINE)
_PARSING = threading.Lock()  # two threads in the parser of Python 3.11 can raise a SystemError


def parse(source: str) -> ast.Module:
    """The syntax tree, or an empty one for code that has a syntax error."""
    return try_parse(source) or ast.Module([], [])


@functools.lru_cache(maxsize=512)  # a class has many cells in common, and each is read several times
def statements_of(source: str) -> tuple[ast.stmt, ...]:
    """The top-level statements. All callers get the same ones, so one that changes any must use `parse`."""
    return tuple(parse(source).body)


def try_parse(source: str) -> ast.Module | None:
    """The syntax tree, or None. IPython's magics and shell commands count as valid, and keep their lines."""
    return _parse_python(source) or _parse_python(_without_magics(source))


def without_language(source: str) -> str:
    """The code without a `%python` at its top, by which Databricks says what a cell is written in. Its lines stay."""
    return _SAYS_PYTHON.sub(r"\1", source)


def _without_magics(source: str) -> str:
    source = _TIMED.sub(r"\1", without_language(source))
    source = _MAGIC_LINE.sub(r"\1pass", source)
    return _CAPTURED_MAGIC.sub(r"\1 magic()", source)


def _parse_python(source: str) -> ast.Module | None:
    try:
        return parse_statements(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parse_statements(code: str) -> ast.Module:
    """`ast.parse`, for any thread."""
    with _PARSING:
        return ast.parse(code)


def parse_expression(code: str) -> ast.Expression:
    """`ast.parse` of one expression, for any thread."""
    with _PARSING:
        return ast.parse(code, mode="eval")


def literal_value(code: str | ast.expr) -> Any:
    """`ast.literal_eval`, for any thread."""
    with _PARSING:
        return ast.literal_eval(code)


def walk_outside(tree: ast.AST, closed: tuple[type[ast.AST], ...]) -> Iterator[ast.AST]:
    """Like `ast.walk`, but it does not go into nodes of the `closed` types, such as DEFINITIONS."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, closed):
            pending += ast.iter_child_nodes(node)


def called_name(node: ast.AST | None) -> str | None:
    """The name of what is called: `mean` for both `mean(xs)` and `xs.mean()`."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return None


def lines_before_python(code: str) -> int:
    """Counts the blank lines and the cell magic at the top, which IPython leaves out of its line numbers."""
    code = without_language(code)
    body = code.lstrip().partition("\n")[2] if code.lstrip().startswith("%%") else code
    return code[: len(code) - len(body.lstrip())].count("\n")


def statement_fingerprint(statement: ast.stmt) -> str:
    """A short name for a statement, which its spacing and its comments do not change."""
    return fingerprint(ast.unparse(statement))[:12]


def is_stub(statement: ast.AST | None) -> bool:
    """Whether this is an assignment of `...`, or a function or class whose body does no work."""
    match statement:
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            return value is None or _is_dots(value)
        case ast.FunctionDef(body=body) | ast.AsyncFunctionDef(body=body) | ast.ClassDef(body=body):
            return all(map(_does_no_work, body))
    return False


def _is_dots(node: ast.AST) -> bool:
    if isinstance(node, ast.Tuple):
        return bool(node.elts) and all(map(_is_dots, node.elts))
    return isinstance(node, ast.Constant) and node.value is Ellipsis


def _does_no_work(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant(None)):
            return True
        case ast.Return(ast.expr() as result):
            return _is_dots(result) or _written_out(result) == "None"
    return raises_not_implemented(statement)


def raises_not_implemented(node: ast.AST) -> bool:
    match node:
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def literal_of(statement: ast.AST | None) -> str | None:
    """The literal that an assignment gives, or that is all a function returns: "0" for `total = 0`."""
    match statement:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            return _written_out(value)
        case ast.FunctionDef(body=[ast.Return(ast.expr() as value)]):
            return _written_out(value)
        case ast.FunctionDef(body=[ast.Expr(ast.Constant()), ast.Return(ast.expr() as value)]):  # with a docstring
            return _written_out(value)
    return None


def _written_out(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(value=value) if not isinstance(value, int) or value.bit_length() < 64:
            return repr(value)[:MAX_LITERAL_CHARACTERS]
        case ast.List(elts=[]) | ast.Tuple(elts=[]) | ast.Dict(keys=[]):
            return ast.unparse(node)
        case ast.Tuple(elts=items) if {_written_out(item) for item in items} == {"None"}:  # a, b = None, None
            return "None"
    return None


@functools.lru_cache(maxsize=512)
def has_placeholder(source: str) -> bool:
    """Whether the code still has a `...` or a `raise NotImplementedError`. The dots in `a[..., 0]` are an index."""
    nodes = list(ast.walk(parse(source)))
    indexes = [node.slice for node in nodes if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple)]
    in_indexes = {part for index in indexes for part in ast.walk(index)}
    return any(raises_not_implemented(node) or (_is_dots(node) and node not in in_indexes) for node in nodes)
