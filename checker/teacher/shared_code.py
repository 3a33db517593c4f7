"""Finds the groups of students who have more code in common than working on one task explains.

Each statement is cut into short pieces that stay the same when code is renamed, reordered or padded. Two students are
alike if a long cell has nearly the same pieces for both, or if one has most of the other's rare pieces.
"""

import ast
import builtins
import functools
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from checker.files import fingerprint
from checker.notebooks.cells import Cell
from checker.notebooks.parsing import statement_fingerprint, statements_of

PIECE_LENGTH = 8  # in tokens
MIN_STATEMENTS = 3  # fewer are a short answer, however long they are
LONG = 21  # pieces, which is about ten lines
SAME_WAY = 0.7  # two cells that have this share of their pieces in common solve a task in the same way
MIN_RARITY = 100  # in bits: 25 pieces that only two of 30 students have, or 100 in a class of two
MIN_SHARE_OF_RARE = 0.7
FEW = 3  # what so few students have is rare in a class of any size
MAX_WITH_RARE = 6  # students, in a large class
_BUILTINS = frozenset(vars(builtins))
KnownPieces = dict[str, tuple[dict[int, set[int]], int]]  # what `_pieces_in` gives, by the fingerprint of a cell


class OwnCode(NamedTuple):
    """The student's own code in one cell."""

    notebook: str
    cell: int
    pieces: Mapping[int, set[int]]  # each with the lines on which it stands
    statements: int

    def lines_shared_with(self, other: "OwnCode") -> set[int]:
        """The lines of which the other cell has at least half of the pieces."""
        total = Counter(line for lines in self.pieces.values() for line in lines)
        shared = Counter(line for piece, lines in self.pieces.items() if piece in other.pieces for line in lines)
        return {line for line in shared if shared[line] >= total[line] / 2}


class SharedCode(NamedTuple):
    students: list[int]
    cells: list[OwnCode]  # those of the first student, the strongest evidence first


class _Match(NamedTuple):
    strength: float
    student: int
    other: int
    cells: Sequence[OwnCode]  # those of `student`


def is_usual(count: int, class_size: int) -> bool:
    """Whether what so many students have is simply the way to write it."""
    return count > max(FEW, class_size / 2)


def shared_code(code: Mapping[int, Sequence[OwnCode]]) -> list[SharedCode]:
    """The groups, the strongest first. Each is two students who are alike, and all who are like both of them."""
    matches: dict[int, dict[int, list[_Match]]] = defaultdict(lambda: defaultdict(list))
    strength: dict[tuple[int, int], float] = defaultdict(float)
    for match in (*_long_cells_alike(code), *_rare_code_in_common(code)):
        if match.student != match.other and sum(cell.statements for cell in match.cells) >= MIN_STATEMENTS:
            matches[match.student][match.other].append(match)
            matches[match.other].setdefault(match.student, [])
            strength[match.student, match.other] += match.strength

    groups, together = [], set[tuple[int, int]]()
    for first, second in sorted(strength, key=lambda pair: (-strength[pair], pair)):
        if (min(first, second), max(first, second)) in together:
            continue
        others = [second, *sorted(matches[first].keys() & matches[second].keys())]
        together.update(combinations(sorted([first, *others]), 2))
        found = sorted((match for other in others for match in matches[first][other]), key=lambda m: -m.strength)
        distinct = {(cell.notebook, cell.cell): cell for match in found for cell in match.cells}
        groups.append(SharedCode([first, *others], list(distinct.values())))
    return groups


def _long_cells_alike(code: Mapping[int, Sequence[OwnCode]]) -> Iterator[_Match]:
    """Two students have a long cell that is nearly the same, and most of the class has nothing like it.

    The more the two differ, and the more students have one as near, the longer they have to be. The formula is fitted
    to benchmarks/copies.py, where honest answers to one task often differ by a single line.
    """
    writers: dict[frozenset[int], dict[int, OwnCode]] = defaultdict(dict)
    for student, cells in code.items():
        for cell in cells:
            if len(cell.pieces) >= LONG:
                writers[frozenset(cell.pieces)][student] = cell
    versions = list(writers)
    sizes = np.array([len(version) for version in versions])
    counts = np.array([len(writers[version]) for version in versions])
    found_in = defaultdict(list)
    for position, version in enumerate(versions):
        for piece in version:
            found_in[piece].append(position)
    positions = {piece: np.array(found) for piece, found in found_in.items()}

    for version in versions:
        shared = np.bincount(np.concatenate([positions[piece] for piece in version]), minlength=len(versions))
        likeness = shared / (len(version) + sizes - shared)
        if is_usual(counts[likeness >= SAME_WAY].sum(), len(code)):
            continue
        weight = shared * likeness**3
        near = np.flatnonzero(weight >= LONG)
        as_near = (likeness[near, None] <= likeness[near]) @ counts[near]  # the students at least as near as each
        strengths = weight[near] / np.sqrt(np.maximum(as_near - 1, 1))
        for position, strength in zip(near[strengths >= LONG], strengths[strengths >= LONG], strict=True):
            for (student, cell), other in product(writers[version].items(), writers[versions[position]]):
                yield _Match(strength, student, other, [cell])


def _rare_code_in_common(code: Mapping[int, Sequence[OwnCode]]) -> Iterator[_Match]:
    """Another student has most of the rare pieces of a cell, or of all the cells, wherever they stand."""
    # Notebooks or cells with just the same pieces count as one, or a copy would lose its rarity by being passed around.
    writers: dict[frozenset[int], list[int]] = defaultdict(list)
    for student, cells in code.items():
        writers[frozenset(piece for cell in cells for piece in cell.pieces)].append(student)
    found_in = defaultdict(list)
    for version in writers:
        for piece in version:
            found_in[piece].append(version)
    limit = min(max(FEW, len(code) // 4), MAX_WITH_RARE)
    different_cells = {frozenset(cell.pieces) for cells in code.values() for cell in cells}
    cells_with = Counter(piece for pieces in different_cells for piece in pieces)
    rarity = {
        piece: math.log2((len(code) + 2) / max(min(len(versions), cells_with[piece]), 2))
        for piece, versions in found_in.items()
        if len(versions) <= limit and not is_usual(sum(len(writers[each]) for each in versions), len(code))
    }

    for student, cells in code.items():
        for part in (*([cell] for cell in cells), cells):
            rare = {piece for cell in part for piece in cell.pieces if piece in rarity}
            for version, count in Counter(version for piece in rare for version in found_in[piece]).items():
                shared = rare & version if count >= MIN_SHARE_OF_RARE * len(rare) else set()
                if sum(rarity[piece] for piece in shared) >= MIN_RARITY:
                    in_common = [cell for cell in part if not shared.isdisjoint(cell.pieces)]
                    yield from (_Match(count, student, other, in_common) for other in writers[version])


def line_fingerprint(line: str) -> str:
    return fingerprint("line", line.strip())[:12]


@functools.lru_cache(maxsize=20_000)
def own_lines(source: str, is_code: bool, given: frozenset[str]) -> dict[int, str]:
    """The lines that the student wrote, by number. `given` holds the starter's lines and statements."""
    lines = {number: line.strip() for number, line in enumerate(source.split("\n"), 1)}
    for statement in statements_of(source) if is_code else ():
        if _is_given(statement, given):
            lines |= dict.fromkeys(range(statement.lineno, (statement.end_lineno or 0) + 1), "")
    return {number: line for number, line in lines.items() if line and line_fingerprint(line) not in given}


def _is_given(statement: ast.stmt, given: Collection[str]) -> bool:
    try:
        return isinstance(statement, ast.Import | ast.ImportFrom) or statement_fingerprint(statement) in given
    except RecursionError:
        return True


def own_code_in(
    notebook: str, cells: Sequence[Cell], given: frozenset[str], known: KnownPieces | None = None
) -> list[OwnCode]:
    """The student's own code, cell by cell. A cell that is not `known` yet is added to those."""
    known, found = {} if known is None else known, []
    for cell in (cell for cell in cells if cell.is_code):
        name = fingerprint(cell.source)
        if name not in known:
            known[name] = _pieces_in(cell.source, given)
        found.append(OwnCode(notebook, cell.number, *known[name]))
    return [own for own in found if own.pieces]


class _Token(NamedTuple):
    text: str
    is_name: bool = False
    line: int = 0


@functools.lru_cache(maxsize=20_000)  # many of a class's cells are the same, and grading cuts each up ahead of time
def _pieces_in(source: str, given: frozenset[str]) -> tuple[dict[int, set[int]], int]:
    """The pieces, and the number of statements. A piece is a run of tokens, or a statement with the one it is under."""
    tops, own = statements_of(source), own_lines(source, True, given)
    nodes = [node for top in tops for node in ast.walk(top)]
    chosen = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    fixed = _BUILTINS - chosen - {node.arg for node in nodes if isinstance(node, ast.arg)}
    pieces: dict[int, set[int]] = defaultdict(set)
    statements = [each for top in tops for each in _statements_in(top)]
    for above, tokens in statements:
        runs = [tokens[start : start + PIECE_LENGTH] for start in range(max(len(tokens) - PIECE_LENGTH, 0) + 1)]
        for before, run in [(above, tokens), *(([], run) for run in runs)]:
            if lines := {token.line for token in run if token.line in own}:
                pieces[_piece_of(before + run, fixed)] |= lines
    return pieces, sum(tokens[0].line in own for _, tokens in statements)


def _piece_of(tokens: Sequence[_Token], fixed: Collection[str]) -> int:
    """A number for these tokens, in which the student's names count only by the order in which they come."""
    names: dict[str, str] = {}
    texts = [
        names.setdefault(text, f"#{len(names)}") if is_name and text not in fixed else text
        for text, is_name, _ in tokens
    ]
    return zlib.crc32(" ".join(texts).encode(errors="replace"))


def _statements_in(top: ast.stmt) -> Iterator[tuple[list[_Token], list[_Token]]]:
    """The tokens of each statement that is no padding, after those of the statement that it stands under."""
    read = {node.id for node in ast.walk(top) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    statements: list[tuple[list[_Token], ast.AST]] = [([], top)]
    for above, statement in statements:
        if _is_padding(statement, top, read):
            continue
        tokens: list[_Token] = []
        inner, pending = [], [statement]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.stmt) and node is not statement:
                inner.append(node)
            elif not isinstance(node, ast.expr_context):
                tokens.append(_token_of(node))
                pending += reversed(list(ast.iter_child_nodes(node)))
        yield above, tokens
        otherwise = getattr(statement, "orelse", ())
        statements += [([*tokens, _Token("else")] if node in otherwise else tokens, node) for node in inner]


def _is_padding(node: ast.AST, top: ast.stmt, read: Collection[str]) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant() | ast.Name()):
            return True
        case ast.Expr(ast.Call(ast.Name("print" | "display"), shown)):  # an answer may be worked out in there
            return not any(isinstance(part, ast.Call | ast.Subscript) for each in shown for part in ast.walk(each))
        case ast.Assign([ast.Name(name)]):  # outside a function, a later statement may read it
            return name not in read and isinstance(top, ast.FunctionDef)
    return False


def _token_of(node: ast.AST) -> _Token:
    line = getattr(node, "lineno", 0)
    match node:
        case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name):
            return _Token(name, True, line)
        case ast.Attribute(attr=name) | ast.keyword(str(name)):
            return _Token(f".{name}", False, line)
        case ast.Constant(value):
            is_large = isinstance(value, int) and value.bit_length() >= 64  # repr may refuse it
            return _Token("large" if is_large else repr(value)[:40], False, line)
    return _Token(type(node).__name__, False, line)
