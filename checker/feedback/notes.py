"""Remarks on a whole notebook, which belong to no one answer."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from checker.explain.errors import about_failed_cell
from checker.feedback.incident_notes import WHAT_WAS_DONE, incident_notes
from checker.feedback.words import sentence
from checker.judge.notebook_run import NotebookRun
from checker.judge.placeholders import comes_from_placeholder
from checker.records.finding import Finding
from checker.records.incident import Incident
from checker.records.notebook import Cell
from checker.records.verdict import Verdict

MAX_FAILED_CELLS = 5
MAX_JUMPS = 3


def notes(run: NotebookRun, verdicts: Sequence[Verdict], calls: Collection[str]) -> list[str]:
    """`calls` are the ids of the questions that a note may name."""
    failed = _failed_cells(run, verdicts)
    findings = [*failed, *(verdict.finding for verdict in verdicts if verdict.finding)]
    told = {incident for finding in findings if isinstance(incident := finding.facts.get("incident"), Incident)}
    return [
        *map(sentence, failed),
        *incident_notes(run, WHAT_WAS_DONE, calls, told),
        *_cells_out_of_order(run, verdicts),
    ]


def _failed_cells(run: NotebookRun, verdicts: Sequence[Verdict]) -> list[Finding]:
    """Those that no answer's message tells of. Limits come before exceptions."""
    told = {v.finding.place.cell for v in verdicts if v.status == "error" and v.finding and v.finding.place}
    cells = [cell for cell in run.notebook.code if cell.number not in told and _is_worth_a_note(cell, run)]
    cells.sort(key=lambda cell: run.observation.failures[cell.number].cause == "exception")
    return [about_failed_cell(cell, run) for cell in cells[:MAX_FAILED_CELLS]]


def _is_worth_a_note(cell: Cell, run: NotebookRun) -> bool:
    failure = run.observation.failures.get(cell.number)
    if failure is None or failure.cause == "not_run" or comes_from_placeholder(failure, cell.source, run):
        return False
    setters = run.setters(failure.missing_name) if failure.missing_name else []
    follows_another_error = any(setter.number < cell.number for setter in setters)
    return not follows_another_error


def _cells_out_of_order(run: NotebookRun, verdicts: Sequence[Verdict]) -> list[str]:
    """This may be why the student saw another value than the check did."""
    if not any(verdict.status in ("wrong", "error") for verdict in verdicts):
        return []
    counts = {cell.number: cell.count for cell in run.notebook.code if cell.count is not None}
    jumps = [
        f"cell {below} ran before cell {above}" for above, below in pairwise(counts) if counts[below] < counts[above]
    ]
    if not jumps:
        return []
    return [
        f"your cells last ran out of order: {'; '.join(jumps[:MAX_JUMPS])}. A check runs them from the top. "
        "Restart the kernel and run all cells to see what it sees."
    ]
