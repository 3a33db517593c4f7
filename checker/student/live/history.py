"""The record of every run of a cell in a live notebook. All that a check knows of the past is read from here.

Front ends send a cell's id with each run. For the runs before the first use of `check`, and where there are no ids, a
run is taken for an edit of an earlier one if it sets just the same names afresh.
"""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from checker.kernel.cells import CellOutputs
from checker.kernel.observation import Failure, Reading
from checker.kernel.reports import describe_error, line_in_cell
from checker.kernel.steps.models import ModelFollower
from checker.kernel.trace import ModelUse
from checker.notebooks.cells import Cell, Notebook, id_mark
from checker.notebooks.check_cells import is_check_cell
from checker.notebooks.names import alters, names_read_first, settings
from checker.notebooks.parsing import parse
from checker.run.recorder import CellOutput
from checker.student.live import jupyter
from checker.values import Value


@dataclass(eq=False)
class CellRun:
    """One run of one cell."""

    count: int  # its execution count, which the student sees beside the cell
    source: str
    id: str | None = None  # of its cell, if the front end tells that
    cell: int = 0  # the count of its cell's first run; 0 until a check has worked that out
    is_latest: bool = True  # of its cell's runs
    file_time: int | None = None  # of the saved notebook as the run began; None before the first use of `check`

    # What it did.
    failure: Failure | None = None
    output: CellOutput | None = None  # only in a course that asks for output
    model_uses: tuple[ModelUse, ...] = ()
    values: dict[str, Value] = field(default_factory=dict)  # of the variables that it set, if a check saw them

    # What it asked of `check`.
    hinted: set[str] = field(default_factory=set)  # the exercises that it wanted a hint for
    checked: set[str] = field(default_factory=set)  # the exercises that it checked one by one
    readings: dict[str, Reading | None] = field(default_factory=dict)  # of their answers that have a place

    @property
    def marks(self) -> tuple[str, ...]:
        return (id_mark(self.id),) if self.id else ()


class History:
    """Follows the cells as they run. Outside IPython there are none, and `runs` stays empty."""

    def __init__(self) -> None:
        self.runs: list[CellRun] = []  # during a check, the last is that of the check's own cell
        self.output_kinds: Collection[str] = ()  # what to keep of each cell's output, such as "shown"
        self.saved: Notebook | None = None  # as the latest check found it, if there is a file to read
        self._file_time = self._first_file_time = jupyter.time_of_saving()  # as the present cell began, and at first
        self._deleted: dict[str, int] = {}  # by the cell's id, the file's time when that was told
        self._outputs: CellOutputs | None = None  # of the cell that is running
        self._keeping_outputs = contextlib.ExitStack()
        self._models = ModelFollower()

        self._add_new_runs()
        failures = jupyter.errors_so_far()
        for run in self.runs:
            run.failure = failures.get(run.count)
        for run in self.runs[:-1]:
            run.file_time = None
        if shell := jupyter.shell():
            shell.ast_transformers.append(self._models)
            shell.events.register("pre_run_cell", self._before_cell)
            shell.events.register("post_run_cell", self._after_cell)

    def refresh(self) -> None:
        """Reads the saved file, and works out which cell each new run belongs to. Call this at the start of each check.

        It parses code, so it is not done after every cell.
        """
        self._add_new_runs()
        self._file_time, self.saved = jupyter.time_of_saving(), jupyter.read_saved(jupyter.notebook_file())
        if self.saved:  # a deleted cell that has been saved since was put back
            marks = {mark for cell in self.saved.cells for mark in cell.marks}
            deleted = self._deleted.items()
            self._deleted = {id: time for id, time in deleted if time == self._file_time or id_mark(id) not in marks}
        for run in self.runs:
            if run.cell:
                continue
            earlier = self._earlier_run_of_same_cell(run)
            run.cell = earlier.cell if earlier else run.count
            if earlier:
                earlier.is_latest = False
                earlier.output, earlier.values = None, {}  # they may be large, and no check reads them again

    @property
    def current(self) -> list[CellRun]:
        """The latest run of each cell that is still there, in the order in which they ran."""
        return [run for run in self.runs if run.is_latest and run.id not in self._deleted]

    def is_deleted(self, cell: Cell) -> bool:
        """Whether the front end has said so."""
        return any(id_mark(id) in cell.marks for id in self._deleted)

    def is_saved_since(self, run: CellRun) -> bool:
        """Whether the file is known to have been written after this run began."""
        then = self._first_file_time if run.file_time is None else run.file_time
        return self.saved is not None and then != self._file_time

    def latest_of(self, run: CellRun) -> CellRun:
        """The latest run of the same cell."""
        return next(later for later in reversed(self.runs) if later.cell == run.cell)

    def as_notebook(self) -> Notebook:
        """The current runs as a notebook, whose cells are numbered by their execution counts."""
        cells = tuple(Cell(number=run.count, source=run.source, marks=run.marks) for run in self.current)
        return Notebook(name="this notebook", cells=cells)

    def changing(self, names: Collection[str]) -> list[CellRun]:
        """The runs whose code sets or alters one of these names."""
        mentioning = (run for run in self.runs if any(name in run.source for name in names))
        return [run for run in mentioning if alters(run.source, names)]

    def _earlier_run_of_same_cell(self, run: CellRun) -> CellRun | None:
        earlier = [other for other in reversed(self.runs) if other.cell and other.is_latest]
        by_id = (other for other in earlier if run.id and other.id == run.id)
        by_code = (other for other in earlier if not (run.id and other.id) and _is_edit_of(run.source, other.source))
        return next(by_id, None) or next(by_code, None)

    def _add_new_runs(self) -> None:
        if jupyter.number_of_runs() < len(self.runs):  # the shell was reset, and counts from 1 again
            self.runs.clear()
        for count, source in jupyter.inputs_after(len(self.runs)).items():
            self.runs.append(CellRun(count, source, file_time=self._file_time))
        id, deleted = jupyter.cell_of_request()
        self._deleted |= dict.fromkeys(deleted, self._file_time)
        if id and self.runs:
            self._deleted.pop(id, None)
            self.runs[-1].id = id

    def _before_cell(self, cell: Any) -> None:
        self._file_time = jupyter.time_of_saving()
        if self.output_kinds and not is_check_cell(cell.raw_cell):
            self._outputs = CellOutputs(self.output_kinds, is_watched=True)
            self._keeping_outputs.enter_context(jupyter.on_display(self._outputs.displayed))
            self._keeping_outputs.enter_context(self._outputs.keeping(jupyter.shell().user_ns))

    def _after_cell(self, result: Any) -> None:
        self._keeping_outputs.close()
        outputs, self._outputs = self._outputs, None
        if not (result and result.execution_count):  # it was empty, or the front end's own
            return
        self._add_new_runs()
        if not self.runs:
            return
        run = self.runs[-1]
        run.model_uses = tuple(ModelUse(**report) for report in self._models.take(run.source))
        if outputs:
            run.output = CellOutput(**outputs.report())
        if error := result.error_before_exec or result.error_in_exec:
            line = line_in_cell(error, jupyter.shell().user_ns, result.info.raw_cell)
            run.failure = Failure(**describe_error(error, line))


def _is_edit_of(source: str, earlier: str) -> bool:
    """`total = 3` is an edit of `total = 2`, but `total += 1` is another cell."""
    if source.strip() == earlier.strip():
        return True
    names = names_set_in(source)
    return bool(names) and names == names_set_in(earlier) == names_set_anew_in(source)


def names_set_in(source: str) -> set[str]:
    """The names that a cell sets, apart from `check`, which any cell may import."""
    return settings(source).keys() - {"check"}


def names_set_anew_in(source: str) -> set[str]:
    """Those of them whose old values it does not read."""
    return names_set_in(source).difference(names_read_first([parse(source)]))
