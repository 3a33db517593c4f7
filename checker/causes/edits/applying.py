"""Lists the edits to some statements, and writes out the code that each gives."""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence

from checker.causes.edits import calls, operators, statements
from checker.causes.edits.site import Edit, Replacement, Vocabulary, called_name, sites_in
from checker.causes.edits.statements import WORDS_EDITS
from checker.kernel.question import STEP_COUNTER

MAX_NODES = 1500  # in one top-level statement; a longer one is not edited

_WAYS = (*statements.STATEMENTS_EDITS, *operators.EDITS, *calls.EDITS, *WORDS_EDITS)
_BLOCK_START = re.compile(r"^( *)(?:for|while|def) .*:$", re.MULTILINE)


def edits_to(statement: ast.stmt, vocabulary: Vocabulary) -> Iterator[Edit]:
    if sum(1 for _ in ast.walk(statement)) > MAX_NODES:
        return
    for site in sites_in(statement, vocabulary):
        if not any(called_name(ancestor) == "print" for ancestor in site.ancestors if site.function):
            for way in _WAYS:
                yield from way(site)


def code_of(nodes: Sequence[ast.AST]) -> str:
    """Each loop and function in it counts its passes."""
    return _BLOCK_START.sub(rf"\g<0>\n\1    {STEP_COUNTER}()", "\n".join(map(ast.unparse, nodes))) or "pass"


class Applying:
    """Statements are given by their positions in the list."""

    def __init__(self, top_level: Sequence[ast.stmt]) -> None:
        self._holders = [ast.Module([statement], []) for statement in top_level]
        self._places: dict[ast.AST, tuple[int, ast.AST, str]] = {}  # each node's statement, parent and field
        for position, holder in enumerate(self._holders):
            for parent in ast.walk(holder):
                for field, content in ast.iter_fields(parent):
                    children = content if isinstance(content, list) else [content]
                    self._places |= {
                        child: (position, parent, field) for child in children if isinstance(child, ast.AST)
                    }

    def position_of(self, node: ast.AST) -> int:
        return self._places[node][0]

    def new_code(self, edit: Edit) -> dict[int, str]:
        """For each statement that the edit changes."""
        positions = sorted({self.position_of(old) for old, _ in edit.replacements})
        with contextlib.ExitStack() as undoing:
            for replacement in edit.replacements:
                self._make(replacement, undoing)
            return {position: code_of(self._holders[position].body) for position in positions}

    def _make(self, replacement: Replacement, undoing: contextlib.ExitStack) -> None:
        old, new = replacement
        _, parent, field = self._places[old]
        content = getattr(parent, field)
        undoing.callback(setattr, parent, field, content)
        if isinstance(content, list):
            instead = new if isinstance(new, list) else [new]
            setattr(parent, field, [part for child in content for part in (instead if child is old else [child])])
        else:
            setattr(parent, field, new)
