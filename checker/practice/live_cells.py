"""Watches the cells of a live notebook as they run, in a course that seeds them or asks what they put out."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from checker.catalogue.shape import Catalogue
from checker.guest.outputs import CellOutputs
from checker.guest.seeding import Seeder
from checker.records import cell_marks
from checker.run.reports import CellOutput
from checker.syntax.check_cells import is_check_cell
from checker.syntax.names import alters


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
            mark = cell_marks.id_mark(str(getattr(result.info, "cell_id", None)))
            self.latest = self._by_mark[mark] = CellRun(result.execution_count, mark, CellOutput(**outputs.report()))
