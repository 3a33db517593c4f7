"""Remarks on a whole notebook: failed cells that no answer explains, and signs of hidden state."""

from itertools import pairwise

from checker.feedback import words
from checker.judge.causes import Run
from checker.records.verdict import Verdict

MAX_FAILED_CELLS = 5


def notes(run: Run, verdicts: list[Verdict]) -> list[str]:
    notebook, observation = run.notebook, run.observation
    explained = {verdict.finding.cell for verdict in verdicts if verdict.finding and verdict.status == "error"}
    failed = [
        (failure.cause == "exception", words.failure(run.failure_facts(failure, cell)))
        for cell in notebook.code
        if (failure := observation.failures.get(cell.number))
        and cell.number not in explained
        and failure.cause != "not_run"
        and not run.is_unfinished(failure, cell)
        and not (failure.name and any(c.number < cell.number for c in run.setters(failure.name)))  # a knock-on
    ]
    remarks = [text for _, text in sorted(failed, key=lambda entry: entry[0])[:MAX_FAILED_CELLS]]
    first_skipped = {what: cell for cell, what in sorted(observation.skipped.items(), reverse=True)}
    remarks += [words.SKIPPED[what].format(place=notebook.place(cell)) for what, cell in first_skipped.items()]
    if any(verdict.status in ("wrong", "error") for verdict in verdicts):
        counted = [(cell.count, cell.number) for cell in notebook.code if cell.count is not None]
        jumps = [f"cell {b[1]} ran before cell {a[1]}" for a, b in pairwise(counted) if b[0] < a[0]]
        if jumps:
            remarks.append(
                f"your cells last ran out of order: {'; '.join(jumps[:3])}. A check runs them from the top. "
                "Restart the kernel and run all cells to see what it sees."
            )
    return remarks
