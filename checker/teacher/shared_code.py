"""Finds the cells of two students that share code which hardly anyone else in the class has.

Code is cut into short pieces that stay the same when it is renamed, reordered or padded, and the pieces are counted.
"""

import ast
import builtins
import functools
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from checker.notebooks.cells import Cell
from checker.notebooks.parsing import parse, statement_fingerprint

PIECE_LENGTH = 8  # in tokens
MIN_SHARED_IN_CELL = 8  # rare pieces
MIN_SHARED = 16  # in all of a pair's cells together
MIN_SHARE_OF_RARE = 0.6  # of the rare pieces in the cell that has fewer
MIN_SHARE_OF_ALL = 0.7  # the same for all its pieces
_KNOWN_NAMES = frozenset(vars(builtins)) | {"np", "pd", "plt", "math", "self"}


@dataclass(frozen=True)
class OwnCode:
    """The student's own code in one cell."""

    notebook: str
    cell: int
    pieces: dict[int, tuple[int, int]]  # each with its first and its last line


@dataclass(frozen=True)
class SharedCell:
    units: tuple[OwnCode, OwnCode]
    rare_pieces: int

    def lines(self, side: int) -> set[int]:
        """The lines of one side's cell that the other has too."""
        own, other = self.units[side].pieces, self.units[1 - side].pieces
        return {line for piece, (first, last) in own.items() if piece in other for line in range(first, last + 1)}


def shared_code(units: Mapping[str, Sequence[OwnCode]]) -> dict[tuple[str, str], list[SharedCell]]:
    """The shared cells of each pair of students that has enough in common."""
    counts = Counter(piece for own in units.values() for piece in set[int]().union(*(unit.pieces for unit in own)))
    limit = min(max(3, len(units) // 6), 8)  # what more students have is simply a usual way to write it
    rows = [(student, unit) for student, own in units.items() for unit in own]
    rare = [[piece for piece in unit.pieces if counts[piece] <= limit] for _, unit in rows]
    pairs: dict[tuple[str, str], list[SharedCell]] = defaultdict(list)
    for first, second, shared in _overlaps([[piece for piece in row if counts[piece] > 1] for row in rare]):
        (student, unit), (other, its_unit) = rows[first], rows[second]
        is_most_of_rare = shared >= MIN_SHARE_OF_RARE * min(len(rare[first]), len(rare[second]))
        if student != other and is_most_of_rare and _share_of_all(unit, its_unit) >= MIN_SHARE_OF_ALL:
            pairs[student, other].append(SharedCell((unit, its_unit), shared))
    return {pair: cells for pair, cells in pairs.items() if sum(cell.rare_pieces for cell in cells) >= MIN_SHARED}


def _share_of_all(first: OwnCode, second: OwnCode) -> float:
    return len(first.pieces.keys() & second.pieces.keys()) / min(len(first.pieces), len(second.pieces))


def _overlaps(rows: Sequence[Sequence[int]]) -> Iterator[tuple[int, int, int]]:
    """Each two rows that have enough pieces in common, with how many. That is one product of sparse matrices."""
    if sum(len(row) >= MIN_SHARED_IN_CELL for row in rows) < 2:
        return
    from scipy import sparse  # slow to import

    columns: dict[int, int] = {}
    where = [(row, columns.setdefault(piece, len(columns))) for row, pieces in enumerate(rows) for piece in pieces]
    has = sparse.csr_array(([1] * len(where), tuple(zip(*where, strict=True))), shape=(len(rows), len(columns)))
    common = sparse.triu(has @ has.T, k=1, format="coo")
    found = zip(common.row.tolist(), common.col.tolist(), common.data.tolist(), strict=True)
    yield from sorted(entry for entry in found if entry[2] >= MIN_SHARED_IN_CELL)


def own_code_in(notebook: str, cells: Sequence[Cell], given: frozenset[str]) -> list[OwnCode]:
    """The student's own code, cell by cell. `given` holds the fingerprints of the starter's statements."""
    found = (OwnCode(notebook, cell.number, _pieces_in(cell.source, given)) for cell in cells if cell.is_code)
    return [own for own in found if own.pieces]


@functools.lru_cache(maxsize=20_000)  # many of a class's cells are the same, and grading cuts each up ahead of time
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
    """Each piece with its lines. Within a piece, the student's names are numbered as they come."""
    pieces = {}
    for start in range(len(tokens) - PIECE_LENGTH + 1):
        window = tokens[start : start + PIECE_LENGTH]
        numbers: dict[str, int] = {}
        texts = [f"#{numbers.setdefault(text, len(numbers))}" if is_own else text for text, is_own, _ in window]
        pieces[zlib.crc32(" ".join(texts).encode(errors="replace"))] = (window[0][2], window[-1][2])
    return pieces
