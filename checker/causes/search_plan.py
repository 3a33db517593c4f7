"""Makes the program for a search: the statements that matter, the questions at their places, and the edits.

Gathers the names, columns and texts that the student's own work offers for an edit.
"""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from checker.causes.edits.applying import Applying, code_of, edits_to
from checker.causes.edits.library_tables import SUGGESTED_BY
from checker.causes.edits.site import FAR_FETCHED, LIKELY, Edit, Vocabulary
from checker.causes.edits.statements import between_lines
from checker.causes.flow import Flow, Judged, Subject
from checker.causes.suspects import Suspects
from checker.causes.table import COLUMN
from checker.causes.without_running import cause_at
from checker.judge.finding import Finding
from checker.kernel.question import Question, Search, Step, Try
from checker.notebooks.names import settings_in
from checker.run.job import Job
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


MAX_TRIES = 700
MAX_EDITED_STATEMENTS = 25  # the last ones before the answer

_SHOWN = "__shown__"
# What must not run many times, or with other values.
_HAS_EFFECTS = re.compile(
    r"\bos\.(?!path|listdir|getcwd)|from os import|\b(shutil|subprocess|requests|urllib|socket|multiprocessing)\b"
    r"|\.(unlink|rmdir|execute|executemany|commit)\(|\b(sleep|input|exit|quit)\(|Path\(.*\.(rename|replace)\("
)


@dataclass(frozen=True)
class Candidate:
    """An edit, written out."""

    new_code: Mapping[int, str]  # by the statement's position
    cause: Finding
    rank: int
    alike: tuple[str, ...]


@dataclass(frozen=True)
class PlannedSearch:
    search: Search
    asked: Sequence[Judged]  # in the order of the replies
    optional: Sequence[Judged]  # those of them that an edit need not mend
    candidates: Sequence[Candidate]  # in the order of the tries

    def likeliest(self) -> "PlannedSearch":
        """With only the likely edits, which come first."""
        count = sum(candidate.rank == LIKELY for candidate in self.candidates)
        search = replace(self.search, tries=self.search.tries[:count])
        return replace(self, search=search, candidates=self.candidates[:count])


def plan_search(suspects: Suspects, vocabularies: Vocabularies, job: Job) -> PlannedSearch | None:
    """Many edits, tried on the answers of one subject. `job` is the one that ran the notebook."""
    flow, subject = suspects.flow, suspects.subject
    candidates = list(itertools.islice(_candidates(suspects, vocabularies), MAX_TRIES))
    edited = {position for candidate in candidates for position in candidate.new_code}
    repeated = subject.behind | flow.with_all_behind(edited)
    offered = {(name, min(candidate.new_code)) for candidate in candidates for name in candidate.alike}
    further = set[int]().union(*(flow.dependence.behind([name], position) for name, position in offered))
    return _Program(flow, [subject], job, is_a_confirmation=False).planned(candidates, repeated, further)


def plan_confirmation(
    candidates: Sequence[Candidate], mended: Subject, subjects: Sequence[Subject], flow: Flow, job: Job
) -> PlannedSearch | None:
    """A few edits, tried on every answer that they could change."""
    edited = {position for candidate in candidates for position in candidate.new_code}
    offered = [flow.dependence.behind(candidate.alike, min(candidate.new_code)) for candidate in candidates]
    repeated = flow.with_all_behind(edited).union(mended.behind, *offered, *(subject.behind for subject in subjects))
    return _Program(flow, subjects, job, is_a_confirmation=True).planned(candidates, repeated, ())


def _candidates(suspects: Suspects, vocabularies: Vocabularies) -> Iterator[Candidate]:
    """The likeliest first, and among equals the nearest to the answer. Each text of the code is tried once."""
    flow, positions = suspects.flow, suspects.positions[-MAX_EDITED_STATEMENTS:]
    applying, telling = (
        Applying([flow.statements[position].node for position in positions]),
        _about_wrong_column(suspects),
    )
    ranked = []
    for edit in _edits(positions, flow, vocabularies):
        position = positions[applying.position_of(edit.replacements[0][0])]
        rank = _rank_of(edit, suspects) + (position in suspects.vouched_for)
        is_one_of_many = len(edit.alike) > 1 or edit.cause is COLUMN
        ranked.append(((rank, is_one_of_many, position not in telling, -position), position, edit))
    seen: set[object] = {((position, code_of([flow.statements[position].node])),) for position in positions}
    for (rank, *_), position, edit in sorted(ranked, key=lambda entry: entry[0]):
        new_code = {positions[index]: code for index, code in applying.new_code(edit).items()}
        if rank <= FAR_FETCHED and tuple(new_code.items()) not in seen:
            seen.add(tuple(new_code.items()))
            place = flow.place(position, _telling_part(edit.at))
            yield Candidate(new_code, cause_at(edit.cause, place, edit.facts), rank, edit.alike)


def _telling_part(node: ast.AST) -> ast.AST:
    """In a chain of several lines, every step begins in the first. What matters is the line of its own name."""
    match node:
        case ast.Call(ast.Attribute() as step) | (ast.Attribute() as step):
            return ast.Pass(lineno=step.end_lineno or step.lineno)
    return node


def _rank_of(edit: Edit, suspects: Suspects) -> int:
    """A step is likelier to be missing if the finding is about just that."""
    finding = suspects.subject.lead.verdict.finding
    suggested = finding is not None and SUGGESTED_BY.get(finding.diagnosis.code) == edit.facts.get("question", "")
    return max(LIKELY, edit.rank - suggested)


def _about_wrong_column(suspects: Suspects) -> set[int]:
    """The statements that name the column in which the answer differs."""
    finding = suspects.subject.lead.verdict.finding
    column = finding.path[0].label if finding and finding.path else None
    naming = (
        position
        for position, node in suspects.nodes()
        if column in (getattr(node, "value", ...), getattr(node, "attr", ...))
    )
    return set(naming) if isinstance(column, str) else set()


def _edits(positions: Sequence[int], flow: Flow, vocabularies: Vocabularies) -> Iterator[Edit]:
    for position in positions:
        yield from edits_to(flow.statements[position].node, vocabularies.at(position, positions))
    for _, in_cell in itertools.groupby(positions, lambda position: flow.statements[position].cell):
        yield from between_lines([flow.statements[position].node for position in in_cell])


class _Program:
    def __init__(self, flow: Flow, subjects: Sequence[Subject], job: Job, is_a_confirmation: bool) -> None:
        self._flow, self._seeds, self._is_a_confirmation = flow, job.seeds, is_a_confirmation
        self._in_opening = {cell: n for n, cell in enumerate(list(job.cells)[: len(job.opening.cells)], 1)}
        self._waiting = sorted(subjects, key=lambda subject: subject.end)
        self._printing = {position for subject in subjects for position in subject.in_own_cells}
        self._showing = {subject.in_own_cells[-1] for subject in subjects if _asks_what_is_shown(subject)}
        self._steps: list[Step] = []
        self._asked: list[Judged] = []
        self._optional = [judged for subject in subjects for judged in subject.set_aside]
        self._step_of: dict[int, int] = {}  # by the statement's position

    def planned(
        self, candidates: Sequence[Candidate], repeated: Collection[int], further: Collection[int]
    ) -> PlannedSearch | None:
        """`further` statements run only once."""
        brings_names = (n for n, statement in enumerate(self._flow.statements) if _is_star_import(statement.node))
        for position in sorted({*repeated, *further, *brings_names}):
            self._ask_before(position)
            self._add_statement(position, position in repeated)
        self._ask_before(len(self._flow.statements))
        if not candidates or any(_HAS_EFFECTS.search(step.code) for step in self._steps):
            return None
        tries = [Try(self._replacements(candidate), candidate.alike) for candidate in candidates]
        return PlannedSearch(
            Search(self._steps, tries, self._is_a_confirmation), self._asked, self._optional, candidates
        )

    def _replacements(self, candidate: Candidate) -> list[tuple[int, str]]:
        return [(self._step_of[n], self._keeping_shown(n, code)) for n, code in sorted(candidate.new_code.items())]

    def _add_statement(self, position: int, is_repeated: bool) -> None:
        statement = self._flow.statements[position]
        starts_cell = not self._step_of or self._flow.statements[max(self._step_of)].cell != statement.cell
        seed = self._seeds.by_cell.get(statement.cell, self._seeds.default) if starts_cell else None
        code = self._keeping_shown(position, code_of([statement.node]))
        self._step_of[position] = len(self._steps)
        # A given function is defined again, so that it counts its passes.
        given_cell = 0 if isinstance(statement.node, ast.FunctionDef) else self._in_opening.get(statement.cell, 0)
        self._steps.append(Step(code, None, seed, is_repeated, position in self._printing, given_cell))

    def _keeping_shown(self, position: int, code: str) -> str:
        is_shown = position in self._showing and isinstance(self._flow.statements[position].node, ast.Expr)
        return f"{_SHOWN} = {code}" if is_shown else code

    def _ask_before(self, position: int) -> None:
        while self._waiting and self._waiting[0].end <= position:
            subject = self._waiting.pop(0)
            for judged in subject.answers:
                question = judged.answer.question_for_student(judged.expected)
                step = Step(question=Question("", _SHOWN) if question.kind == "shown" else question)
                if not self._is_a_confirmation and judged not in subject.set_aside:
                    step = replace(step, must="stay" if judged.verdict.status == "passed" else "change")
                self._steps.append(replace(step, seed=self._seeds.default))
                self._asked.append(judged)


def _asks_what_is_shown(subject: Subject) -> bool:
    return bool(subject.in_own_cells) and subject.answers[0].answer.question.kind == "shown"


def _is_star_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"
