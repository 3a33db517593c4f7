"""Which cell each run of a live notebook belongs to, across edits and reruns.

Front ends send a cell's id with each run. For the runs before the first check, and where there are no ids, a run is
taken for an edit of an earlier one if it sets just the same names afresh.

Watches the cells of a live notebook as they run, in a course that seeds them or asks what they put out.
"""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from checker.catalogue.shape import Catalogue
from checker.kernel.cells import CellOutputs
from checker.kernel.failures import describe_error, line_in_cell
from checker.kernel.observation import Failure
from checker.kernel.seeding import Seeder
from checker.notebooks.cells import Cell, Notebook, id_mark
from checker.notebooks.check_cells import is_check_cell
from checker.notebooks.names import alters, names_read_first, settings
from checker.notebooks.parsing import parse
from checker.run.recorder import CellOutput
from checker.student.live import jupyter


@dataclass(frozen=True)
class Run:
    count: int  # its execution count, which the student sees beside the cell
    cell: int  # the count of that cell's first run
    source: str
    id: str | None
    failure: Failure | None

    @property
    def marks(self) -> tuple[str, ...]:
        return (id_mark(self.id),) if self.id else ()


class History:
    def __init__(self, shell: Any) -> None:
        """`shell` is None outside IPython."""
        self._shell = shell
        self._ids: dict[int, str] = {}  # by execution count
        self._failures: dict[int, Failure] = {}
        self._deleted: set[str] = set()
        self._cell_of: dict[int, int] = {}
        self._latest: dict[int, Run] = {}  # by cell
        self.runs: list[Run] = []
        self._failures_before = jupyter.errors_so_far()
        if shell:
            shell.events.register("post_run_cell", self._after_cell)

    def _after_cell(self, result: Any) -> None:
        if result and result.execution_count:
            self._note_request(result.execution_count)
            if error := result.error_before_exec or result.error_in_exec:
                line = line_in_cell(error, self._shell.user_ns, result.info.raw_cell)
                self._failures[result.execution_count] = Failure(**describe_error(error, line))

    def _note_request(self, count: int) -> None:
        id, deleted = jupyter.cell_of_request()
        self._deleted = (self._deleted | set(deleted)) - {id}
        self._ids |= {count: id} if id else {}

    def refresh(self) -> None:
        """Call this at the start of each check."""
        inputs, failures = jupyter.inputs_so_far(), self._failures_before | self._failures
        self._note_request(max(inputs, default=0))
        self.runs, self._latest = [], {}
        for count, source in inputs.items():
            id = self._ids.get(count)
            if count not in self._cell_of:
                self._cell_of[count] = self._earlier_cell(source, id) or count
            self.runs.append(Run(count, self._cell_of[count], source, id, failures.get(count)))
            self._latest[self._cell_of[count]] = self.runs[-1]

    def _earlier_cell(self, source: str, id: str | None) -> int | None:
        earlier = sorted(self._latest.values(), key=lambda run: -run.count)
        by_id = (run for run in earlier if id and run.id == id)
        by_code = (run for run in earlier if not (id and run.id) and _is_edit_of(source, run.source))
        found = next(by_id, None) or next(by_code, None)
        return found.cell if found else None

    @property
    def current(self) -> list[Run]:
        """The latest run of each cell that is still there, in the order in which they ran."""
        return [run for run in self.runs if self.is_current(run)]

    def is_current(self, run: Run) -> bool:
        return self._latest[run.cell] is run and run.id not in self._deleted

    def is_deleted(self, cell: Cell) -> bool:
        return any(id_mark(id) in cell.marks for id in self._deleted)

    def latest_of(self, run: Run) -> Run:
        return self._latest[run.cell]

    def as_notebook(self) -> Notebook:
        cells = tuple(Cell(number=run.count, source=run.source, marks=run.marks) for run in self.current)
        return Notebook(name="this notebook", cells=cells)

    def last_to_set(self, name: str) -> Run | None:
        """The run that gave the name its present value. If it is not known where a run stopped, it may be that one."""
        setters = [run for run in self.runs if name in run.source and name in settings(run.source)]
        sure = [run for run in setters if not run.failure or settings(run.source)[name].line < (run.failure.line or 0)]
        sure = [run for run in sure if not run.failure or "SyntaxError" not in run.failure.bases]
        return _last(sure) or _last(setters)


def _last(runs: Iterable[Run]) -> Run | None:
    return max(runs, key=lambda run: run.count, default=None)


def _is_edit_of(source: str, earlier: str) -> bool:
    if source.strip() == earlier.strip():
        return True
    names = settings(source).keys() - {"check"}
    is_afresh = not names & set(names_read_first([parse(source)]))
    return bool(names) and names == settings(earlier).keys() - {"check"} and is_afresh


@dataclass(frozen=True)
class CellRun:
    count: int  # its execution count
    mark: str  # of its id, which not every front end tells
    output: CellOutput


def needs_watching(catalogue: Catalogue) -> bool:
    has_seed = catalogue.seed is not None or any(exercise.seed is not None for exercise in catalogue.exercises)
    return has_seed or any(answer.own_cell == "code" for exercise in catalogue.exercises for answer in exercise.answers)


class LiveCells:
    def __init__(self, catalogue: Catalogue, shell: Any) -> None:
        self._catalogue, self._shell = catalogue, shell
        self.seeder = Seeder(catalogue.seed_variable)
        answers = [answer for exercise in catalogue.exercises for answer in exercise.answers]
        self._kinds = {answer.question.kind for answer in answers} & {"shown", "printed"}
        self._outputs: CellOutputs | None = None
        self._keeping = contextlib.ExitStack()
        self._by_mark: dict[str, CellRun] = {}
        self.latest: CellRun | None = None

    def watch(self) -> None:
        self._shell.events.register("pre_run_cell", self._before_cell)
        self._shell.events.register("post_run_cell", self._after_cell)

    def stop(self) -> None:
        self._keeping.close()
        self._shell.events.unregister("pre_run_cell", self._before_cell)
        self._shell.events.unregister("post_run_cell", self._after_cell)

    def runs_of(self, marks: Sequence[str]) -> list[CellRun]:
        return [self._by_mark[mark] for mark in marks if mark in self._by_mark]

    def _before_cell(self, cell: Any) -> None:
        seeded = (e for e in self._catalogue.exercises if e.seed is not None and alters(cell.raw_cell, e.variables))
        self.seeder.begin(next((exercise.seed for exercise in seeded), self._catalogue.seed), self._shell.user_ns)
        if self._kinds and not is_check_cell(cell.raw_cell):
            self._outputs = outputs = CellOutputs(self._kinds, is_watched=True)
            formatter, real_format = self._shell.display_formatter, self._shell.display_formatter.format

            def noting_format(thing: object, *args: object, **kwargs: object) -> object:
                outputs.displayed(thing)
                return real_format(thing, *args, **kwargs)

            formatter.format = noting_format
            self._keeping.callback(setattr, formatter, "format", real_format)
            self._keeping.enter_context(outputs.keeping())

    def _after_cell(self, result: Any) -> None:
        self._keeping.close()
        outputs, self._outputs = self._outputs, None
        if outputs and result.execution_count:
            mark = id_mark(str(getattr(result.info, "cell_id", None)))
            self.latest = self._by_mark[mark] = CellRun(result.execution_count, mark, CellOutput(**outputs.report()))
