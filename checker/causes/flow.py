"""The notebook as a row of top-level statements, and which of them each answer comes from."""

import ast
import bisect
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from checker.catalogue.answers.base import Answer
from checker.catalogue.key import Expected
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import AnswerId, Verdict
from checker.notebooks.cells import Place
from checker.notebooks.dependence import Dependence
from checker.notebooks.parsing import parse

MAX_STATEMENTS = 5000
_EMPTY_ARGUMENT = re.compile(r"""[(,=] *(\[\]|\(\)|\{\}|""|'') *[,)]""")


@dataclass(frozen=True, eq=False)
class Judged:
    answer: Answer
    expected: Expected
    verdict: Verdict

    @property
    def id(self) -> AnswerId:
        return self.answer.exercise, self.answer.key

    @property
    def fails(self) -> bool:
        return self.verdict.status in ("wrong", "error")


@dataclass(frozen=True)
class Statement:
    cell: int
    node: ast.stmt
    has_run: bool  # to its end


@dataclass(eq=False)
class Subject:
    """A variable, a function or a cell's output, with the answers that ask about it. Statements are positions."""

    variable: str | None
    answers: list[Judged]
    end: int  # it is asked just before this statement
    in_own_cells: Sequence[int]  # for a cell's output
    behind: frozenset[int]

    @property
    def failing(self) -> list[Judged]:
        return [judged for judged in self.answers if judged.fails]

    @property
    def has_passed(self) -> bool:
        return all(judged.verdict.status == "passed" for judged in self.answers)

    @cached_property
    def lead(self) -> Judged:
        """The failing answer that is easiest to follow: the variable itself, or else the smallest call."""
        return min(self.failing, key=lambda judged: (judged in self.set_aside, len(judged.answer.code)))

    @cached_property
    def set_aside(self) -> list[Judged]:
        """Failing calls on an empty input, if other calls fail too. They often have a cause of their own."""
        empty = [judged for judged in self.failing if _EMPTY_ARGUMENT.search(judged.answer.code)]
        return empty if len(empty) < len(self.failing) else []


class Flow:
    def __init__(self, run: NotebookRun, is_given: Callable[[ast.stmt], bool] = lambda statement: False) -> None:
        self.run, self._is_given = run, is_given
        cells = [cell for cell in run.notebook.code if cell.number not in run.located.tests]
        self.statements = [
            Statement(cell.number, node, self._has_run(cell.number, node))
            for cell in cells
            for node in parse(run.located.restored.get(cell.number, cell.source)).body
        ][:MAX_STATEMENTS]
        self.dependence = Dependence([statement.node for statement in self.statements])
        self._cells = [statement.cell for statement in self.statements]

    def _has_run(self, cell: int, node: ast.stmt) -> bool:
        failure = self.run.observation.failures.get(cell)
        return failure is None or (node.end_lineno or node.lineno) < (failure.line or 0)

    def place(self, position: int, node: ast.AST | None = None) -> Place:
        statement = self.statements[position]
        return self.run.notebook.place(statement.cell, getattr(node, "lineno", statement.node.lineno))

    def is_own(self, position: int) -> bool:
        statement = self.statements[position]
        is_import = isinstance(statement.node, ast.Import | ast.ImportFrom)
        return not is_import and statement.cell not in self.run.located.given and not self._is_given(statement.node)

    def is_definition(self, position: int) -> bool:
        return isinstance(self.statements[position].node, ast.FunctionDef | ast.ClassDef)

    def end_of(self, answer: Answer) -> int:
        after = self.run.located.at(answer.exercise).after if answer.is_placed else None
        return len(self._cells) if after is None else bisect.bisect_right(self._cells, after)

    def in_cells_of(self, answer: Answer) -> list[int]:
        cells = self.run.located.of_answer(answer.exercise, answer.key).cells if answer.own_cell else ()
        return [position for position, cell in enumerate(self._cells) if cell in cells] if cells else []

    def behind(self, answer: Answer) -> set[int]:
        found = self.dependence.behind(answer.names, self.end_of(answer))
        return found | self.with_all_behind(self.in_cells_of(answer))

    def with_all_behind(self, positions: Collection[int]) -> set[int]:
        needed = (self.dependence.behind(self.dependence.reads(position), position) for position in positions)
        return set(positions).union(*needed)

    def names_read_by(self, positions: Iterable[int]) -> set[str]:
        return {name for position in positions for name in self.dependence.reads(position)}

    def subjects(self, all_judged: Iterable[Judged]) -> list[Subject]:
        """In the order in which the notebook finishes them."""
        groups: dict[object, list[Judged]] = {}
        for judged in all_judged:
            answer = judged.answer
            groups.setdefault((answer.variable or judged.id, self.end_of(answer)), []).append(judged)
        subjects = []
        for group in groups.values():
            first = group[0].answer
            behind = frozenset[int]().union(*(self.behind(judged.answer) for judged in group))
            subjects.append(Subject(first.variable, group, self.end_of(first), self.in_cells_of(first), behind))
        return sorted(subjects, key=lambda subject: (self.last_line_of(subject), len(subject.behind)))

    def last_line_of(self, subject: Subject) -> int:
        """The position of the statement that finishes it, or -1."""
        last = self.dependence.last_change(subject.variable, subject.end) if subject.variable else None
        return max(subject.behind, default=-1) if last is None else last

    def is_computed_from(self, subject: Subject, earlier: Subject) -> bool:
        last = self.last_line_of(earlier)
        if earlier.variable in (None, subject.variable) or last not in subject.behind:
            return False
        is_asked_with_it = any(earlier.variable in judged.answer.names for judged in subject.answers)
        own = subject.behind - earlier.behind
        is_read = earlier.variable in self.names_read_by(own)
        if is_read and self.is_definition(last):  # a function that is only named has no effect
            is_read = any(_calls_or_passes(self.statements[position].node, str(earlier.variable)) for position in own)
        return self.last_line_of(subject) not in earlier.behind and (is_read or is_asked_with_it)


def _calls_or_passes(statement: ast.stmt, name: str) -> bool:
    uses = (
        node for node in ast.walk(statement) if isinstance(node, ast.Call | ast.keyword | ast.ClassDef | ast.Attribute)
    )
    return any(isinstance(part, ast.Name) and part.id == name for use in uses for part in ast.iter_child_nodes(use))
