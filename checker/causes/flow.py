"""The notebook as a row of top-level statements, and which of them each answer comes from.

A statement is named by its position in that row. Those that an answer is computed from are `behind` it.
"""

import ast
import bisect
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from checker.catalogue.answers.base import Answer
from checker.catalogue.key import Expected
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import AnswerId, Verdict
from checker.kernel.observation import Failure
from checker.notebooks.cells import Place
from checker.notebooks.dependence import Dependence
from checker.notebooks.parsing import parse, statements_of

MAX_STATEMENTS = 5000
_EMPTY_ARGUMENT = re.compile(r"""[(,=] *(\[\]|\(\)|\{\}|""|'') *[,)]""")


@dataclass(frozen=True, eq=False)
class JudgedAnswer:
    answer: Answer
    expected: Expected
    verdict: Verdict

    @property
    def id(self) -> AnswerId:
        return self.answer.exercise, self.answer.key

    @property
    def passes(self) -> bool:
        return self.verdict.status == "passed"

    @property
    def fails(self) -> bool:
        """Whether it was attempted, and did not pass."""
        return self.verdict.status in ("wrong", "error")

    @property
    def finding(self) -> Finding:
        """What is the matter with an answer that fails."""
        assert self.verdict.finding
        return self.verdict.finding

    @property
    def failure(self) -> Failure | None:
        """The exception or the limit that the finding is about."""
        failure = self.finding.facts.get("failure")
        return failure if isinstance(failure, Failure) else None

    @property
    def place(self) -> Place | None:
        """The innermost line that the finding names."""
        inner = self.finding.facts.get("inner")
        return inner if isinstance(inner, Place) else self.finding.place


@dataclass(eq=False)
class Subject:
    """A variable, a function or a cell's output, with the answers that ask about it: `odds(0.2)` and `odds(0.5)`."""

    variable: str | None
    answers: list[JudgedAnswer]
    end: int  # it is asked just before this statement
    in_own_cells: Sequence[int]  # for a cell's output, the statements of that cell
    behind: frozenset[int]
    last_statement: int  # the one that finishes it, or -1

    @property
    def failing(self) -> list[JudgedAnswer]:
        return [judged for judged in self.answers if judged.fails]

    @property
    def passes(self) -> bool:
        return all(judged.passes for judged in self.answers)

    @cached_property
    def simplest(self) -> JudgedAnswer:
        """The failing answer that is easiest to follow: the variable itself, or else the smallest call."""
        return min(self.failing, key=lambda judged: (judged in self.on_empty_input, len(judged.answer.code)))

    @property
    def finding(self) -> Finding:
        """The finding whose cause is looked for."""
        return self.simplest.finding

    @cached_property
    def on_empty_input(self) -> list[JudgedAnswer]:
        """Failing calls on an empty input, if other calls fail too. They often have a cause of their own."""
        empty = [judged for judged in self.failing if _EMPTY_ARGUMENT.search(judged.answer.code)]
        return empty if len(empty) < len(self.failing) else []


@dataclass(frozen=True)
class Statement:
    cell: int
    node: ast.stmt
    has_run: bool  # to its end


class Flow:
    """The flow of data through one run of a notebook. `is_given` tells the starter's statements from the student's."""

    def __init__(
        self,
        run: NotebookRun,
        is_given: Callable[[ast.stmt], bool] = lambda statement: False,
        read: Callable[[str], Sequence[ast.stmt]] = statements_of,
    ) -> None:
        self.run, self._is_given = run, is_given
        cells = [cell for cell in run.notebook.code if cell.number not in run.located.tests]
        self.statements = [
            Statement(cell.number, node, self._has_run(cell.number, node))
            for cell in cells
            for node in read(run.located.restored.get(cell.number, cell.source))
        ][:MAX_STATEMENTS]
        self.nodes = [statement.node for statement in self.statements]
        self.dependence = Dependence(self.nodes)
        self._cells = [statement.cell for statement in self.statements]

    @cached_property
    def editable(self) -> "Flow":
        """The same flow with statements of its own, which may be changed."""
        return Flow(self.run, self._is_given, lambda source: parse(source).body)

    def _has_run(self, cell: int, node: ast.stmt) -> bool:
        failure = self.run.observation.failures.get(cell)
        return failure is None or (node.end_lineno or node.lineno) < (failure.line or 0)

    def place(self, position: int, node: ast.AST | None = None) -> Place:
        """The cell and the line of a statement, or of a node in it."""
        statement = self.statements[position]
        return self.run.notebook.place(statement.cell, getattr(node, "lineno", statement.node.lineno))

    def spans(self, position: int, cell: int, line: int) -> bool:
        """Whether the statement has this line in it."""
        node = self.nodes[position]
        return self._cells[position] == cell and node.lineno <= line <= (node.end_lineno or node.lineno)

    def is_own(self, position: int) -> bool:
        """Whether the student wrote the statement, and it is no import."""
        statement = self.statements[position]
        is_import = isinstance(statement.node, ast.Import | ast.ImportFrom)
        return not is_import and statement.cell not in self.run.located.given and not self._is_given(statement.node)

    def is_definition(self, position: int) -> bool:
        return isinstance(self.nodes[position], ast.FunctionDef | ast.ClassDef)

    def end_of(self, answer: Answer) -> int:
        """The position before which the answer is asked."""
        after = self.run.located.at(answer.exercise).after if answer.is_placed else None
        return len(self._cells) if after is None else bisect.bisect_right(self._cells, after)

    def in_cells_of(self, answer: Answer) -> list[int]:
        """The statements of the cells whose output is the answer."""
        cells = self.run.located.of_answer(answer.exercise, answer.key).cells if answer.own_cell else ()
        return [position for position, cell in enumerate(self._cells) if cell in cells] if cells else []

    def behind(self, answer: Answer) -> set[int]:
        """The statements that the answer is computed from."""
        found = self.dependence.behind(answer.names, self.end_of(answer))
        return found | self.with_all_behind(self.in_cells_of(answer))

    def with_all_behind(self, positions: Collection[int]) -> set[int]:
        """These statements, and all that they need."""
        needed = (self.dependence.behind(self.dependence.reads(position), position) for position in positions)
        return set(positions).union(*needed)

    def names_read_by(self, positions: Iterable[int]) -> set[str]:
        return {name for position in positions for name in self.dependence.reads(position)}

    def subjects(self, answers: Iterable[JudgedAnswer]) -> list[Subject]:
        """Groups the answers by what they ask about, in the order in which the notebook finishes those."""
        groups: dict[tuple[object, int], list[JudgedAnswer]] = {}
        for judged in answers:
            groups.setdefault((judged.answer.variable or judged.id, self.end_of(judged.answer)), []).append(judged)
        subjects = []
        for (_, end), group in groups.items():
            first = group[0].answer
            behind = frozenset[int]().union(*(self.behind(judged.answer) for judged in group))
            last_change = self.dependence.last_change(first.variable, end) if first.variable else None
            last = max(behind, default=-1) if last_change is None else last_change
            subjects.append(Subject(first.variable, group, end, self.in_cells_of(first), behind, last))
        return sorted(subjects, key=lambda subject: (subject.last_statement, len(subject.behind)))

    def is_computed_from(self, subject: Subject, earlier: Subject) -> bool:
        """Whether the subject uses the finished value of the earlier one."""
        name = earlier.variable
        if name is None or name == subject.variable:
            return False
        if earlier.last_statement not in subject.behind or subject.last_statement in earlier.behind:
            return False
        if any(name in judged.answer.names for judged in subject.answers):
            return True
        own = subject.behind - earlier.behind
        if name not in self.names_read_by(own):
            return False
        # A function that is only named has no effect.
        is_function = self.is_definition(earlier.last_statement)
        return not is_function or any(_calls_or_passes(self.nodes[position], name) for position in own)


def _calls_or_passes(statement: ast.stmt, name: str) -> bool:
    uses = (
        node for node in ast.walk(statement) if isinstance(node, ast.Call | ast.keyword | ast.ClassDef | ast.Attribute)
    )
    return any(isinstance(part, ast.Name) and part.id == name for use in uses for part in ast.iter_child_nodes(use))
