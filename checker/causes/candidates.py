"""Chooses the edits that a search tries on the suspect statements, ranks them, and writes out the code of each."""

import ast
import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from checker.causes.edits import (
    FAR_FETCHED,
    LIKELY,
    Edit,
    Vocabulary,
    calls,
    operators,
    sites_in,
    statements,
)
from checker.causes.edits.library_tables import SUGGESTED_BY
from checker.causes.flow import Flow
from checker.causes.suspects import Suspects
from checker.causes.table import COLUMN, cause_at
from checker.judge.diagnoses import Finding
from checker.kernel.question import STEP_COUNTER
from checker.notebooks.names import settings_in
from checker.notebooks.parsing import called_name
from checker.values import is_a

MAX_EDITED_STATEMENTS = 25  # the last ones before the answer
MAX_NODES = 1500  # in one top-level statement; a longer one is not edited
MAX_COLUMNS = 16
MAX_ASKED_NAMES = 12
MAX_UNUSED = 4

_ALL_EDITS = (*statements.LINE_EDITS, *operators.EDITS, *calls.EDITS, *statements.NAME_EDITS)
_BLOCK_START = re.compile(r"^( *)(?:for|while|def) .*:$", re.MULTILINE)
_TABLE_LIBRARIES = re.compile(r"\b(np|pd|numpy|pandas|polars|datascience)\b")


@dataclass(frozen=True)
class CandidateEdit:
    """An edit that is ready to be tried, with what to tell the student if it works."""

    new_code: Mapping[int, str]  # by the statement's position
    cause: Finding
    rank: int
    alike: tuple[str, ...]  # names that must hold the same sort of thing


def candidate_edits(suspects: Suspects) -> Iterator[CandidateEdit]:
    """Lists the edits to try: the likeliest first, and among equals the nearest to the answer."""
    flow, finding = suspects.flow.editable, suspects.subject.finding
    positions = suspects.positions[-MAX_EDITED_STATEMENTS:]
    editor = _Editor({position: flow.nodes[position] for position in positions})
    suggested_question = SUGGESTED_BY.get(finding.diagnosis.code)
    column = finding.path[0].label if finding.path else None
    naming_the_wrong_column = {
        position
        for position, node in suspects.nodes()
        if isinstance(column, str) and column in (getattr(node, "value", None), getattr(node, "attr", None))
    }

    ranked = []
    for edit in _edits(positions, flow):
        position = editor.position_of(edit.replacements[0][0])
        # A step is likelier to be missing if the finding is about just that.
        is_suggested = suggested_question == edit.facts.get("question", "")
        rank = max(LIKELY, edit.rank - is_suggested) + (position not in suspects.likely)
        is_one_of_many = len(edit.alike) > 1 or edit.cause is COLUMN
        if rank <= FAR_FETCHED:
            ranked.append(((rank, is_one_of_many, position not in naming_the_wrong_column, -position), position, edit))

    seen: set[object] = {((position, code_of([flow.nodes[position]])),) for position in positions}
    for (rank, *_), position, edit in sorted(ranked, key=lambda entry: entry[0]):
        new_code = editor.code_after(edit)
        if tuple(new_code.items()) not in seen:
            seen.add(tuple(new_code.items()))
            place = flow.place(position, _line_to_look_at(edit.at))
            yield CandidateEdit(new_code, cause_at(edit.cause, place, edit.facts), rank, edit.alike)


def code_of(nodes: Sequence[ast.AST]) -> str:
    """Writes out statements as code in which each loop and function counts its passes."""
    return _BLOCK_START.sub(rf"\g<0>\n\1    {STEP_COUNTER}()", "\n".join(map(ast.unparse, nodes))) or "pass"


def _edits(positions: Sequence[int], flow: Flow) -> Iterator[Edit]:
    """Every edit within one of these statements, and then those between the statements of a cell."""
    for position, vocabulary in _vocabularies(positions, flow):
        if sum(1 for _ in ast.walk(flow.nodes[position])) > MAX_NODES:
            continue
        for site in sites_in(flow.nodes[position], vocabulary):
            is_only_printed = site.function and any(called_name(ancestor) == "print" for ancestor in site.ancestors)
            if not is_only_printed:
                for edits_at in _ALL_EDITS:
                    yield from edits_at(site)
    for _, in_cell in itertools.groupby(positions, lambda position: flow.statements[position].cell):
        yield from statements.between_lines([flow.nodes[position] for position in in_cell])


def _line_to_look_at(node: ast.AST) -> ast.AST:
    """A node on the line of the step's own name. In a chain of several lines, every step begins in the first."""
    match node:
        case ast.Call(ast.Attribute() as step) | (ast.Attribute() as step):
            return ast.Pass(lineno=step.end_lineno or step.lineno)
    return node


def _vocabularies(positions: Sequence[int], flow: Flow) -> Iterator[tuple[int, Vocabulary]]:
    """For each of these statements, the names, columns and texts that the student's own work offers to put in."""
    run = flow.run
    readings = run.observation.readings
    tables = {id: reading.value for id, reading in readings.items() if is_a(reading.value, "table")}
    uses_tables = any(_TABLE_LIBRARIES.search(cell.source) for cell in run.notebook.code)
    # Looking at a value is not using it.
    used = flow.names_read_by(position for position, node in enumerate(flow.nodes) if not isinstance(node, ast.Expr))

    # A column is one of the student's own tables, or any text that they use as an index.
    counts = Counter(column for table in tables.values() for column in table.columns if isinstance(column, str))
    compared_texts = []
    for node in itertools.chain.from_iterable(map(ast.walk, flow.nodes)):
        if isinstance(node, ast.Subscript):
            counts.update(_plain_texts(node.slice))
        elif isinstance(node, ast.Compare):
            compared_texts += [text for side in node.comparators for text in _plain_texts(side)]
    near = {text for position in positions for node in ast.walk(flow.nodes[position]) for text in _plain_texts(node)}
    columns = [*sorted(near & counts.keys()), *(column for column, _ in counts.most_common() if column not in near)]

    for position in positions:
        above = [statement.node for statement in flow.statements[:position] if statement.has_run]
        assignments = (node for node in reversed(above) if isinstance(node, ast.Assign))
        names = list(dict.fromkeys(name for node in assignments for name, _ in settings_in(node)))
        asked = [name for name in names if name in run.asked]
        asked = sorted(asked, key=lambda name: name not in tables)[:MAX_ASKED_NAMES]
        vocabulary = Vocabulary(
            names=list(dict.fromkeys([*asked, *names])),
            tables=[name for name in asked if name in tables],
            unused=[name for name in names if name not in used and name not in run.asked][:MAX_UNUSED],
            columns=columns[:MAX_COLUMNS],
            texts=list(dict.fromkeys(compared_texts)),
            uses_tables=uses_tables,
        )
        yield position, vocabulary


def _plain_texts(node: ast.AST) -> list[str]:
    """The text that the node is, or the texts in a list."""
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    return [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]


class _Editor:
    """Makes an edit in the statements' own trees and takes it back, which is far quicker than copying them."""

    def __init__(self, by_position: Mapping[int, ast.stmt]) -> None:
        self._modules = {position: ast.Module([statement], []) for position, statement in by_position.items()}
        self._holders: dict[ast.AST, tuple[int, ast.AST, str]] = {}  # each node's statement, parent and field
        for position, module in self._modules.items():
            for parent in ast.walk(module):
                for field, content in ast.iter_fields(parent):
                    for child in content if isinstance(content, list) else [content]:
                        if isinstance(child, ast.AST):
                            self._holders[child] = position, parent, field

    def position_of(self, node: ast.AST) -> int:
        return self._holders[node][0]

    def code_after(self, edit: Edit) -> dict[int, str]:
        """The new code of each statement that the edit changes."""
        with contextlib.ExitStack() as undoing:
            for old, new in edit.replacements:
                _, parent, field = self._holders[old]
                content = getattr(parent, field)
                undoing.callback(setattr, parent, field, content)
                if isinstance(content, list):
                    instead = new if isinstance(new, list) else [new]
                    setattr(parent, field, [part for item in content for part in (instead if item is old else [item])])
                else:
                    setattr(parent, field, new)
            positions = sorted({self.position_of(old) for old, _ in edit.replacements})
            return {position: code_of(self._modules[position].body) for position in positions}
