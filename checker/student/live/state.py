"""Compares the kernel's state with the notebook that the student sees.

A value in a live notebook can be left over, out of date or not there yet, and the saved file can differ from what ran.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.marked_cell import MarkedCellAnswer
from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.causes.flow import Flow
from checker.errors import Unusable
from checker.grade.grader import Grader
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import DONE, Verdict, Verdicts, not_passed
from checker.notebooks.cells import Cell, Notebook, Submission
from checker.notebooks.folders import Folder, on_disk, with_files
from checker.notebooks.names import settings
from checker.notebooks.reading import read_notebook
from checker.student.live.history import CellRun, History
from checker.student.live.jupyter import notebook_file

_CellAndRun = tuple[Cell, CellRun | None]  # a cell as it was saved, and its latest run in this kernel


def live_verdicts(grader: Grader, exercises: Sequence[Exercise], run: NotebookRun, history: History) -> Verdicts:
    """Judges as in a headless run, and corrects the verdicts that mislead in a live notebook."""
    verdicts, flow = grader.judge(exercises, run), Flow(run)
    for exercise in exercises:
        by_answer = verdicts[exercise.id]
        for answer in exercise.answers:
            if answer.is_marked_cell:
                by_answer[answer.key] = _verdict_on_saved(exercise, answer, grader)
            else:
                by_answer[answer.key] = _corrected(by_answer[answer.key], answer, flow, history)
    return verdicts


def _corrected(verdict: Verdict, answer: Answer, flow: Flow, history: History) -> Verdict:
    if verdict.finding and verdict.finding.diagnosis is diagnoses.NO_CELL:
        return not_passed(Finding(diagnoses.NOT_RUN_YET))
    if not history.runs:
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
    """Finds a value behind the answer whose cell has since been deleted, or has run again without setting it."""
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
    """Finds a line behind the answer that used a name whose cell has been changed and run since."""
    for position in sorted(flow.behind(answer)):
        if flow.is_definition(position):
            continue
        cell = flow.statements[position].cell
        for name in flow.dependence.reads(position):
            setter = history.last_to_set(name)
            if setter is None or not setter.cell < cell < setter.count:
                continue
            if any(run.cell == setter.cell and run.source != setter.source for run in history.runs):
                facts = {"used": name, "later": flow.run.notebook.place(setter.count)}
                return Finding(diagnoses.OUT_OF_DATE, facts, place=flow.run.notebook.place(cell))
    return None


def _verdict_on_saved(exercise: Exercise, answer: Answer, grader: Grader) -> Verdict:
    """Looks in the saved notebook for an answer that is marked by hand, since a kernel does not see Markdown."""
    if isinstance(answer, MarkedCellAnswer) and answer.cell == "notebook":
        return Verdict("needs_review")
    file = notebook_file() or grader.course.starter(exercise.notebook)
    saved = _saved_notebook(file)
    # If the notebook is saved somewhere else, as on Colab, there is no telling.
    if saved is None or grader.locate(saved, [exercise]).of_answer(exercise.id, answer.key).written:
        return Verdict("needs_review")
    # Not every front end tells the notebook's file, so the message names the one that was read.
    return not_passed(Finding(diagnoses.NOT_SAVED, {"file": f"{file.parent.name}/{file.name}"}))


def as_submission(history: History, course: Course) -> Submission:
    """The saved notebook with the code that has been run since, for `check.why` to run from the top."""
    cells, names = [], {}  # cells keep the names that the student knows them by
    for number, (saved, run) in enumerate(_saved_cells_and_runs(history), 1):
        as_run = {"source": run.source, "is_code": True} if run else {}
        cells.append(saved.model_copy(update={"number": number, "count": None, **as_run}))
        names[number] = f"cell {run.count}" if run else f"cell {saved.number} from the top"
    folder = on_disk(Path.cwd(), course.private)
    beside = folder.entries() if isinstance(folder, Folder) else []
    return with_files(Notebook(name="this notebook", cells=tuple(cells), cell_names=names), list(beside))


def _saved_cells_and_runs(history: History) -> list[_CellAndRun]:
    """Pairs the saved cells with the current runs. A cell that is not saved yet stands there as an empty one."""
    saved = _saved_notebook(notebook_file())
    pairs: list[_CellAndRun] = [(cell, None) for cell in (saved.cells if saved else ()) if not history.is_deleted(cell)]
    position = len(pairs) - 1
    for run in sorted(history.current, key=lambda run: run.cell):
        found = _position_of(run, pairs)
        if found is None:  # it goes after the cell that first ran before it
            position += 1
            pairs.insert(position, (Cell(number=0, source="", marks=run.marks), run))
        else:
            position = found
            pairs[position] = (pairs[position][0], run)
    return pairs


def _position_of(run: CellRun, pairs: Sequence[_CellAndRun]) -> int | None:
    """Finds a run's saved cell by its id, by its code, or else by the names that it sets."""
    free = {position: cell for position, (cell, other) in enumerate(pairs) if other is None}
    code = {position: cell.source for position, cell in free.items() if cell.is_code}
    matches = [position for position, cell in free.items() if set(run.marks) & set(cell.marks)]
    matches += [position for position, source in code.items() if source.strip() == run.source.strip()]
    if not run.id and (names := settings(run.source).keys()):
        matches += [position for position, source in code.items() if settings(source).keys() == names]
    return matches[0] if matches else None


def _saved_notebook(file: Path | None) -> Notebook | None:
    try:
        return read_notebook(file.name, file.read_bytes()) if file else None
    except (OSError, Unusable):
        return None
