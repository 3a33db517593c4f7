"""The cells of a live notebook: each as it was saved, with its runs in this kernel.

A kernel is told of a cell only when that runs, and the file only when the student saves. Either can be the newer one.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from checker.notebooks.cells import Cell, Notebook
from checker.notebooks.check_cells import without_installing
from checker.notebooks.names import names_read_first, settings
from checker.notebooks.parsing import parse
from checker.student.live.history import CellRun, History, names_set_anew_in
from checker.student.live.statements import code_of


@dataclass(eq=False)
class LiveCell:
    saved: Cell | None  # None if the file lacks it, or there is no file
    runs: list[CellRun] = field(default_factory=list)
    is_saved_since: bool = False  # the file was written after its latest run began
    is_deleted: bool = False

    @property
    def run(self) -> CellRun | None:
        """Its latest run."""
        return self.runs[-1] if self.runs else None

    @property
    def name(self) -> str:
        """What the student knows it by."""
        if self.saved and not self.runs:
            return f"cell {self.saved.number} from the top"
        return f"cell {self.runs[-1].count}"

    @property
    def is_guessed(self) -> bool:
        """Whether nothing but their code says that its runs are those of one cell."""
        return self.saved is None and not all(run.id for run in self.runs)

    @property
    def is_as_saved(self) -> bool:
        """Whether the file has it, with the code that it last ran. Comments and spacing do not count."""
        if self.saved is None or self.is_deleted:
            return False
        return self.run is None or code_of(self.run.source) == code_of(code_in(self.saved))

    @property
    def newest(self) -> Cell:
        """The cell as it was last saved or run."""
        if self.saved and (self.is_saved_since or not self.runs):
            return self.saved
        run = self.runs[-1]
        return Cell(number=0, source=run.source, marks=self.saved.marks if self.saved else run.marks)


def live_cells(history: History) -> list[LiveCell]:
    """The saved cells in their order. Any other cell stands after the one that ran before its first run."""
    cells = [LiveCell(saved) for saved in (history.saved.cells if history.saved else ())]
    found = _saved_cells_of(history, cells)
    unsaved: dict[int, LiveCell] = {}
    position = -1
    for run in history.runs:
        if run not in found and run.cell not in unsaved:
            unsaved[run.cell] = LiveCell(None)
            cells.insert(position + 1, unsaved[run.cell])
        cell = found.get(run) or unsaved[run.cell]
        cell.runs.append(run)
        position = cells.index(cell)

    for cell in cells:
        cell.is_saved_since = cell.run is not None and history.is_saved_since(cell.run)
        is_left_out_of_file = cell.saved is None and cell.is_saved_since
        cell.is_deleted = is_left_out_of_file or history.is_deleted(cell.newest)
    return cells


def _saved_cells_of(history: History, cells: Sequence[LiveCell]) -> dict[CellRun, LiveCell]:
    """Finds each run's saved cell by its id. Without one that the file could have, it goes by the code."""
    by_mark = {mark: cell for cell in cells for mark in cell.newest.marks}
    found = {run: by_mark[mark] for run in history.runs for mark in run.marks if mark in by_mark}
    has_ids = bool(found)  # an old format of notebook has none, and VS Code sends others than it saves
    by_code: dict[tuple[str, ...], list[LiveCell]] = defaultdict(list)
    for cell in cells:
        by_code[code_of(code_in(cell.newest))].append(cell)

    edited = []
    last = 0  # the number of the cell that ran before
    for run in history.runs:
        if not (run.id and has_ids):
            if same := by_code[code_of(run.source)]:
                others = {cell for other, cell in found.items() if run.id and other.id not in (None, run.id)}
                same = [cell for cell in same if cell not in others] or same
                found[run] = next((cell for cell in same if cell.newest.number > last), same[-1])
            else:
                edited.append(run)
        last = found[run].newest.number if run in found else last

    for run in reversed(edited):
        by_other_run = [found[other] for other in reversed(history.runs) if other.cell == run.cell and other in found]
        names, taken = names_set_anew_in(run.source), set(found.values())
        by_names = [cell for cell in cells if cell not in taken and names & names_set_anew_in(code_in(cell.newest))]
        if likely := by_other_run or by_names:
            found[run] = likely[0]

    # A cell that has since been emptied, or turned into Markdown, cannot be run again. Its code counts as deleted.
    return {run: cell for run, cell in found.items() if code_in(cell.newest) or not history.is_saved_since(run)}


def code_in(cell: Cell) -> str:
    """What the history holds of this cell once it has run."""
    return without_installing(cell.source) if cell.is_code and cell.source.strip() else ""


def newest_notebook(cells: Sequence[LiveCell]) -> Notebook:
    """The notebook as the student has it, as far as can be told. Its cells keep the names that they know them by."""
    ordered = dict(enumerate(_in_working_order([cell for cell in cells if not cell.is_deleted]), 1))
    return Notebook(
        name="this notebook",
        cells=tuple(cell.newest.model_copy(update={"number": n, "count": None}) for n, cell in ordered.items()),
        cell_names={number: cell.name for number, cell in ordered.items()},
    )


def _in_working_order(cells: Sequence[LiveCell]) -> list[LiveCell]:
    """Moves each cell whose place is not known to below what it needs, and above what needs it."""
    sources = {cell: code_in(cell.newest) for cell in cells}
    lacking = {cell: set(names_read_first([parse(source)])) for cell, source in sources.items()}
    pending, ordered = list(cells), []

    def has_to_wait(cell: LiveCell) -> bool:
        others = (other for other in pending if other is not cell and not (other.saved and cell.saved))
        return any(lacking[cell] & settings(sources[other]).keys() for other in others)

    while pending:
        next_saved = next((cell for cell in pending if cell.saved), None)
        free = (cell for cell in pending if cell.saved is None or cell is next_saved)
        cell = next((cell for cell in free if not has_to_wait(cell)), next_saved or pending[0])
        pending.remove(cell)
        ordered.append(cell)
        for names in lacking.values():
            names.difference_update(settings(sources[cell]))
    return ordered
