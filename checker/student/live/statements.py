"""Follows names through a row of cells: the runs of a kernel, or the saved notebook from the top."""

import ast
import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from checker.kernel.observation import Failure
from checker.notebooks.dependence import Dependence
from checker.notebooks.names import names_read_first, settings_in
from checker.notebooks.parsing import DEFINITIONS, parse


@dataclass(frozen=True)
class _Parsed:
    node: ast.stmt
    code: str  # without comments and spacing
    reads: tuple[str, ...]


@functools.lru_cache(maxsize=4096)
def _parsed(source: str) -> tuple[_Parsed, ...]:
    statements = parse(source).body
    try:
        return tuple(_Parsed(node, ast.dump(node), tuple(names_read_first([node]))) for node in statements)
    except RecursionError:
        return ()


def code_of(source: str) -> tuple[str, ...]:
    """Something that is equal for two cells that differ only in comments and spacing."""
    return tuple(statement.code for statement in _parsed(source)) or (source.strip(),)


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement at its place in the row."""

    position: int
    cell: int  # its key among the cells
    index: int  # its place in that cell
    node: ast.stmt
    code: str
    reads: tuple[str, ...]
    has_run: bool  # if not, its cell stopped at it or above it

    @property
    def is_definition(self) -> bool:
        """Whether it reads its names only when it is called."""
        return isinstance(self.node, DEFINITIONS) or isinstance(getattr(self.node, "value", None), ast.Lambda)

    def sets_anew(self, name: str) -> bool:
        """Whether it gives the name a value that does not come from its old one."""
        return name not in self.reads and name in dict(settings_in(self.node))


class Statements:
    """The statements of these cells in a row. `failures` says where a cell stops."""

    def __init__(self, cells: Mapping[int, str], failures: Mapping[int, Failure | None]) -> None:
        self.all: list[Statement] = []
        self.of_cell: dict[int, list[Statement]] = {}
        for cell, source in cells.items():
            self.of_cell[cell] = [
                Statement(len(self.all) + n, cell, n, s.node, s.code, s.reads, _has_run(s.node, failures.get(cell)))
                for n, s in enumerate(_parsed(source))
            ]
            self.all += self.of_cell[cell]
        self._changers = _changers(self.all)
        self._code_behind: dict[Statement, frozenset[str]] = {}

    def end_of(self, cell: int | None) -> int:
        """The position just after this cell, or after all of them."""
        return sum(cell is None or statement.cell <= cell for statement in self.all)

    def changes(self, name: str, before: float = math.inf) -> Iterator[Statement]:
        """The statements above this position that set the name or may change its value, the last one first."""
        return (statement for statement in reversed(self._changers.get(name, ())) if statement.position < before)

    def source(self, name: str, before: float = math.inf) -> Statement | None:
        """The statement that left the name as it is at this position, or in the end."""
        return next((statement for statement in self.changes(name, before) if statement.has_run), None)

    def with_globals(self, names: Iterable[str], before: int) -> list[str]:
        """These names, and those that the functions among them read when they are called at this position."""
        found = list(dict.fromkeys(names))
        for name in found:
            source = self.source(name, before)
            if source and source.is_definition:
                found += [read for read in source.reads if read not in found]
        return found

    def uses(self, statement: Statement) -> list[str]:
        """The names whose values the statement takes from the code before it."""
        return [] if statement.is_definition else self.with_globals(statement.reads, statement.position)

    def up_to(self, statement: Statement) -> list[Statement]:
        """The statement and those above it in its cell, any of which can keep it from running."""
        return self.of_cell[statement.cell][: statement.index + 1]

    def has_begun(self, statement: Statement) -> bool:
        """Whether it has run, or is the one at which its cell stopped."""
        return statement.index == 0 or self.all[statement.position - 1].has_run

    def behind(self, statement: Statement) -> set[Statement]:
        """The statement, and all that its values come from."""
        found, pending = {statement}, [statement]
        while pending:
            user = pending.pop()
            sources = {source for name in self.uses(user) if (source := self.source(name, user.position))}
            pending += sources - found
            found |= sources
        return found

    def code_behind(self, statement: Statement) -> frozenset[str]:
        """Something that is equal for two statements that work out their values by the same code."""
        if statement not in self._code_behind:
            self._code_behind[statement] = frozenset(other.code for other in self.behind(statement))
        return self._code_behind[statement]

    def needed_for(self, names: Iterable[str], end: int, statements: Iterable[Statement]) -> list[Statement]:
        """These statements and all that they need, and all that the names need at the position `end`, in order."""
        found: set[Statement] = set()
        new = {*statements, *self._tries_for(self.with_globals(names, end), end)}
        while new:
            found |= new
            above = {other for statement in new for other in self.up_to(statement)}
            new = above.union(*(self._tries_for(self.uses(user), user.position) for user in new)) - found
        return sorted(found, key=lambda statement: statement.position)

    def _tries_for(self, names: Iterable[str], before: int) -> Iterator[Statement]:
        """For each name, the statements that were to change it, back to one that surely did."""
        for name in names:
            for statement in self.changes(name, before):
                yield statement
                if statement.has_run and not isinstance(statement.node, ast.If | ast.For | ast.While | ast.Try):
                    break


def _changers(statements: Sequence[Statement]) -> dict[str, list[Statement]]:
    """For each name, the statements that set it or may change its value, also by calling a function that does."""
    dependence = Dependence([statement.node for statement in statements])
    changers: dict[str, list[Statement]] = defaultdict(list)
    by_calling: dict[str, set[str]] = {}
    modules: set[str] = set()  # `np.sort(xs)` leaves `np` as it is
    for position, statement in enumerate(statements):
        node, assigned = statement.node, set(dict(settings_in(statement.node)))
        changed = {name for name in statement.reads if dependence.last_change(name, position + 1) == position}
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules |= assigned
        elif isinstance(node, ast.FunctionDef):
            body = Dependence(node.body)
            by_calling[node.name] = {n for n in statement.reads if body.last_change(n, len(node.body)) is not None}
        elif not statement.is_definition:
            changed.update(*(by_calling.get(name, ()) for name in statement.reads))
        for name in assigned | (changed - modules):
            changers[name].append(statement)
    return changers


def _has_run(node: ast.stmt, failure: Failure | None) -> bool:
    """A loop that stopped in its body has run, in that it has changed what it changes."""
    if failure is None:
        return True
    if "SyntaxError" in failure.bases:
        return False
    return (node.lineno if hasattr(node, "body") else node.end_lineno or node.lineno) < (failure.line or 0)
