"""What can be wrong only in a live notebook: a value that is left over, out of date, or not there yet.

The live notebook as a submission, for `check.why` to run from the top in a kernel of its own.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.causes.flow import Flow
from checker.errors import Unusable
from checker.judge import diagnoses
from checker.judge.finding import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import DONE, Verdict, Verdicts, not_passed
from checker.notebooks.cells import Cell, Notebook, Submission
from checker.notebooks.folders import Folder, on_disk, with_files
from checker.notebooks.names import settings
from checker.notebooks.reading import read_notebook
from checker.student.live.history import History, Run
from checker.student.live.jupyter import notebook_file


def with_kernel_state(
    verdicts: Verdicts, exercises: Sequence[Exercise], run: NotebookRun, history: History
) -> Verdicts:
    flow = Flow(run)
    return {
        exercise.id: {
            a.key: _in_view_of_state(a, verdicts[exercise.id][a.key], flow, history) for a in exercise.answers
        }
        for exercise in exercises
    }


def _in_view_of_state(answer: Answer, verdict: Verdict, flow: Flow, history: History) -> Verdict:
    if verdict.status == "fault" or not history.runs:
        return verdict
    if verdict.finding and verdict.finding.diagnosis is diagnoses.NOT_SET:
        return replace(verdict, finding=replace(verdict.finding, diagnosis=diagnoses.NOT_SET_YET))
    if verdict.status not in (*DONE, "wrong"):
        return verdict
    finding = _left_over(answer, flow, history)
    if finding is None and verdict.status == "wrong":
        finding = _out_of_date(answer, flow, history)
    return not_passed(finding) if finding else verdict


def _left_over(answer: Answer, flow: Flow, history: History) -> Finding | None:
    """The value comes from a run whose cell has been run again since, and did not set it that time."""
    for name in dict.fromkeys([*answer.names, *sorted(flow.names_read_by(flow.behind(answer)))]):
        setter = history.last_to_set(name)
        if setter is None or history.is_current(setter):
            continue
        latest = history.latest_of(setter)
        if latest.failure and history.is_current(latest):
            place = flow.run.notebook.place(latest.count, latest.failure.line)
            return Finding(diagnoses.LAST_RUN_FAILED, {"variable": name, "failure": latest.failure}, place=place)
        if name in answer.names:
            return Finding(diagnoses.LEFT_OVER, {"variable": name})
    return None


def _out_of_date(answer: Answer, flow: Flow, history: History) -> Finding | None:
    """A line behind it used a name whose cell has been changed and run since."""
    for position in sorted(flow.behind(answer)):
        cell = flow.statements[position].cell
        for name in flow.dependence.reads(position) if not flow.is_definition(position) else ():
            setter = history.last_to_set(name)
            versions = {run.source for run in history.runs if setter and run.cell == setter.cell}
            if setter and setter.cell < cell < setter.count and len(versions) > 1:
                facts = {"used": name, "later": flow.run.notebook.place(setter.count)}
                return Finding(diagnoses.OUT_OF_DATE, facts, place=flow.run.notebook.place(cell))
    return None


_Slot = tuple[Cell, Run | None]  # a cell, and its latest run in this kernel


def as_submission(history: History, course: Course) -> Submission:
    """The saved notebook, with the code that has been run since. Cells keep the numbers that the student sees."""
    slots: list[_Slot] = [(cell, None) for cell in _saved_cells() if not history.is_deleted(cell)]
    position = len(slots) - 1
    for run in sorted(history.current, key=lambda run: run.cell):
        found = _slot_of(run, slots)
        position = position + 1 if found is None else found
        if found is None:  # it is not saved yet, and goes after the cell that first ran before it
            slots.insert(position, (Cell(number=0, source="", marks=run.marks), None))
        slots[position] = (slots[position][0].model_copy(update={"source": run.source, "is_code": True}), run)
    cells = tuple(cell.model_copy(update={"number": n, "count": None}) for n, (cell, _) in enumerate(slots, 1))
    names = {
        n: f"cell {run.count}" if run else f"cell {cell.number} from the top" for n, (cell, run) in enumerate(slots, 1)
    }
    folder = on_disk(Path.cwd(), course.private)
    beside = folder.entries() if isinstance(folder, Folder) else []
    return with_files(Notebook(name="this notebook", cells=cells, cell_names=names), list(beside))


def _saved_cells() -> Sequence[Cell]:
    path = notebook_file()
    with contextlib.suppress(OSError, Unusable):
        return read_notebook(path.name, path.read_bytes()).cells if path else ()
    return ()


def _slot_of(run: Run, slots: Sequence[_Slot]) -> int | None:
    """By its id. A run without one goes by its code, or else by the names that it sets."""
    free = {position: cell for position, (cell, other) in enumerate(slots) if other is None}
    names = settings(run.source).keys()
    matches = [position for position, cell in free.items() if set(run.marks) & set(cell.marks)]
    free = {position: cell for position, cell in free.items() if cell.is_code}
    matches += [position for position, cell in free.items() if cell.source.strip() == run.source.strip()]
    matches += [n for n, cell in free.items() if names and not run.id and settings(cell.source).keys() == names]
    return next(iter(matches), None)
