"""Small edits to a student's code. They come from general tables and from that code, and never from the solution.

Each kind of edit is a function that takes a `Site`, and yields the edits that can be made there.
"""

import ast
import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from checker.judge.diagnoses import Diagnosis
from checker.notebooks.parsing import parse_expression

LIKELY, POSSIBLE, FAR_FETCHED = 1, 2, 3  # an edit's rank
LOOPS = (ast.For, ast.While)

Replacement = tuple[ast.AST, ast.AST | list[ast.stmt]]  # a node, and what takes its place
_Node = TypeVar("_Node", bound=ast.AST)


@dataclass(frozen=True)
class Vocabulary:
    """The names, columns and texts from the student's own work that an edit may put in."""

    names: Sequence[str] = ()  # that are set above the statement, the nearest first
    tables: Sequence[str] = ()  # those of them that are answers, and hold a table
    unused: Sequence[str] = ()  # those of them that nothing reads
    columns: Sequence[str] = ()
    texts: Sequence[str] = ()
    uses_tables: bool = False  # or arrays


@dataclass(frozen=True)
class Edit:
    """A change to the code, with the cause that it shows if the answer passes with it."""

    replacements: Sequence[Replacement]
    cause: Diagnosis
    rank: int
    at: ast.AST  # its line is the one to look at
    facts: Mapping[str, object] = field(default_factory=dict)  # `code` is a node or text of the student's
    alike: tuple[str, ...] = ()  # names that must hold the same sort of thing


@dataclass(frozen=True)
class Site:
    """A node of a statement, at which edits may be made."""

    node: ast.AST
    ancestors: tuple[ast.AST, ...]  # the top-level statement first
    vocabulary: Vocabulary

    @property
    def parent(self) -> ast.AST | None:
        return self.ancestors[-1] if self.ancestors else None

    @property
    def statement(self) -> ast.AST:
        return self.ancestors[0] if self.ancestors else self.node

    @property
    def function(self) -> ast.FunctionDef | None:
        return next((node for node in reversed(self.ancestors) if isinstance(node, ast.FunctionDef)), None)

    @property
    def is_in_loop(self) -> bool:
        return any(isinstance(node, LOOPS) for node in self.ancestors)

    def edit(self, new: ast.AST | list[ast.stmt] | str, cause: Diagnosis, rank: int, **facts: object) -> Edit:
        """Makes the edit that replaces this node. Text is Python, in which `_` stands for the node as it is."""
        node = written(new, self.node) if isinstance(new, str) else new
        return Edit([(self.node, node)], cause, rank, self.node, {"code": self.node} | facts)


def sites_in(node: ast.AST, vocabulary: Vocabulary, ancestors: tuple[ast.AST, ...] = ()) -> Iterator[Site]:
    """Lists the nodes that may be edited. Assertions, errors and docstrings cannot matter, and are not looked into."""
    yield Site(node, ancestors, vocabulary)
    is_text = isinstance(node, ast.Raise | ast.Assert | ast.arg) or is_docstring(node)
    for child in () if is_text else ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.expr | ast.keyword | ast.comprehension | ast.ExceptHandler):
            yield from sites_in(child, vocabulary, (*ancestors, node))


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def changed(node: _Node, **fields: Any) -> _Node:
    """Copies the node, with other values in these fields."""
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def written(template: str, node: ast.AST) -> ast.expr:
    """Parses Python in which `_` stands for the node: `written("len(_)", node)`."""
    tree = parse_expression(template)
    names = [name for name in ast.walk(tree) if isinstance(name, ast.Name) and name.id == "_"]
    return copy.deepcopy(tree, {id(name): copy.copy(node) for name in names}).body
