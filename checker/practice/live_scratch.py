"""The live notebook as a submission, for `check.why` to run from the top in a kernel of its own."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from checker.catalogue.course import Course
from checker.errors import Unusable
from checker.practice.jupyter import notebook_file
from checker.practice.live_history import History, Run
from checker.records.notebook import Cell, Notebook, Submission
from checker.submissions.notebooks import read_notebook
from checker.submissions.tree import Folder, on_disk, with_files
from checker.syntax.names import settings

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
