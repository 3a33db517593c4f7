"""Cuts a student's code into short pieces that stay the same when it is renamed, reordered or padded."""

import ast
import builtins
import functools
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from checker.notebooks.cells import Cell
from checker.notebooks.parsing import parse, statement_fingerprint

PIECE_LENGTH = 8  # in tokens
_KNOWN_NAMES = frozenset(vars(builtins)) | {"np", "pd", "plt", "math", "self"}


@dataclass(frozen=True)
class Unit:
    """The student's own code in one cell."""

    notebook: str
    cell: int
    pieces: dict[int, tuple[int, int]]  # each with its first and its last line


def units_of(notebook: str, cells: Sequence[Cell], given: frozenset[str]) -> Iterator[Unit]:
    """`given` holds the fingerprints of the starter's statements."""
    for cell in cells:
        if cell.is_code and (pieces := _pieces_in(cell.source, given)):
            yield Unit(notebook, cell.number, pieces)


@functools.lru_cache(maxsize=512)  # many of a class's cells are the same
def _pieces_in(source: str, given: frozenset[str]) -> dict[int, tuple[int, int]]:
    own = [statement for statement in parse(source).body if not _is_given(statement, given)]
    return _pieces_of([token for statement in own for token in _tokens_of(statement)])


def _is_given(statement: ast.stmt, given: Collection[str]) -> bool:
    try:
        return isinstance(statement, ast.Import | ast.ImportFrom) or statement_fingerprint(statement) in given
    except RecursionError:
        return True


_Token = tuple[str, bool, int]  # its text, whether that is a name of the student's choosing, and its line


def _tokens_of(statement: ast.stmt) -> Iterator[_Token]:
    """The syntax tree from left to right, without padding."""
    read = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    pending: list[tuple[ast.AST, int]] = [(statement, statement.lineno)]
    while pending:
        node, line = pending.pop()
        line = getattr(node, "lineno", line)
        if not isinstance(node, ast.expr_context) and not _is_padding(node, statement, read):
            yield *_text_of(node), line
            pending += [(child, line) for child in reversed(list(ast.iter_child_nodes(node)))]


def _is_padding(node: ast.AST, statement: ast.stmt, read: Collection[str]) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant() | ast.Name() | ast.Call(ast.Name("print" | "display"))):
            return True
        case ast.Assign([ast.Name(name)], ast.Constant()):
            return name not in read
        case ast.Assign([ast.Name(name)]):  # outside a function, a later statement may read it
            return name not in read and isinstance(statement, ast.FunctionDef)
    return False


def _text_of(node: ast.AST) -> tuple[str, bool]:
    match node:
        case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name):
            return name, name not in _KNOWN_NAMES
        case ast.Attribute(attr=name) | ast.keyword(str(name)):
            return f".{name}", False
        case ast.Constant(value):
            return (repr(value)[:40] if not isinstance(value, int) or value.bit_length() < 64 else "large"), False
    return type(node).__name__, False


def _pieces_of(tokens: Sequence[_Token]) -> dict[int, tuple[int, int]]:
    """Within a piece, the student's names are numbered as they come."""
    pieces = {}
    for start in range(len(tokens) - PIECE_LENGTH + 1):
        window = tokens[start : start + PIECE_LENGTH]
        numbers: dict[str, int] = {}
        texts = [f"#{numbers.setdefault(text, len(numbers))}" if is_own else text for text, is_own, _ in window]
        pieces[zlib.crc32(" ".join(texts).encode(errors="replace"))] = (window[0][2], window[-1][2])
    return pieces
