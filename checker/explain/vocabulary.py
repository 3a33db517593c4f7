"""Gathers the names, columns and texts that the student's own work offers for an edit."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from checker.edits.site import Vocabulary
from checker.explain.flow import Flow
from checker.syntax.names import settings_in
from checker.values import is_a

MAX_COLUMNS = 16
MAX_ASKED_NAMES = 12
MAX_UNUSED = 4
_TABLES = re.compile(r"\b(np|pd|numpy|pandas|polars|datascience)\b")


class Vocabularies:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow

    def at(self, position: int, suspects: Sequence[int]) -> Vocabulary:
        above = [statement.node for statement in self._flow.statements[:position] if statement.has_run]
        variables = (node for node in reversed(above) if isinstance(node, ast.Assign))
        names = list(dict.fromkeys(name for node in variables for name, _ in settings_in(node)))
        asked = [name for name in names if name in self._flow.run.asked]
        asked = sorted(asked, key=lambda name: name not in self._tables)[:MAX_ASKED_NAMES]
        near = {text for other in suspects for text in _texts_in(self._flow.statements[other].node)}
        columns = [*sorted(near & set(self._columns)), *self._columns]
        return Vocabulary(
            names=list(dict.fromkeys([*asked, *names])),
            tables=[name for name in asked if name in self._tables],
            unused=[name for name in names if name not in self._read and name not in self._flow.run.asked][:MAX_UNUSED],
            columns=list(dict.fromkeys(columns))[:MAX_COLUMNS],
            texts=self._compared_texts,
            uses_tables=any(_TABLES.search(cell.source) for cell in self._flow.run.notebook.code),
        )

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return [node for statement in self._flow.statements for node in ast.walk(statement.node)]

    @cached_property
    def _read(self) -> set[str]:
        """Looking at a value is not using it."""
        working = (n for n, statement in enumerate(self._flow.statements) if not isinstance(statement.node, ast.Expr))
        return self._flow.names_read_by(working)

    @cached_property
    def _tables(self) -> set[str]:
        return {id for id, reading in self._flow.run.observation.readings.items() if is_a(reading.value, "table")}

    @cached_property
    def _columns(self) -> list[str]:
        """Those of the student's own tables, and any text that they use as an index. The commonest come first."""
        tables = (reading.value for reading in self._flow.run.observation.readings.values())
        counts = Counter(c for table in tables if is_a(table, "table") for c in table.columns if isinstance(c, str))
        for node in self._nodes:
            if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Compare | ast.BinOp):
                counts.update(_plain_texts(node.slice))
        return [column for column, _ in counts.most_common()]

    @cached_property
    def _compared_texts(self) -> list[str]:
        sides = (side for node in self._nodes if isinstance(node, ast.Compare) for side in node.comparators)
        return list(dict.fromkeys(text for side in sides for text in _plain_texts(side)))


def _plain_texts(node: ast.expr) -> list[str]:
    """A text, or those in a list."""
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    return [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]


def _texts_in(statement: ast.stmt) -> list[str]:
    return [text for node in ast.walk(statement) if isinstance(node, ast.Constant) for text in _plain_texts(node)]
