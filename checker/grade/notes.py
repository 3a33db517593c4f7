"""Remarks on a whole notebook, which belong to no one answer.

Notes on what a notebook asked of its surroundings: files, the network and libraries.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from checker.causes.errors import about_failed_cell
from checker.grade.sentences import sentence
from checker.judge.finding import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.placeholders import comes_from_placeholder
from checker.judge.verdict import Verdict
from checker.kernel.observation import Incident, IncidentKind
from checker.notebooks.cells import Cell

MAX_OF_A_KIND = 3

# What was done differently from the student's own machine.
WHAT_WAS_DONE: dict[IncidentKind, str] = {
    "install": "{place} installs packages. Nothing is installed during a check; the rest of the cell ran.",
    "colab": "{place} uses google.colab, which does nothing during a check; the rest of the cell ran.",
    "upload": "{place} asks for an upload. The course's data was used instead.",
    "course_file_used": "{place} reads '{subject}'. The course's {all_files} was used for it.",
    "folder_not_entered": "{place} changes to the folder '{subject}'. A check stays beside the course's files instead.",
    "import_failed": "{place} cannot import {subject}, as it is not installed here. The rest of the cell ran.",
    "network_refused": "{place} needs the network for '{subject}', and there is none during grading.",
    "ambiguous_file": "{place} reads '{subject}', which could be {any_file}. Say which one.",
}
# What worked on the student's machine, and will not in grading.
WHAT_GRADING_LACKS: dict[IncidentKind, str] = {
    "network_used": "{place} uses the network for '{subject}'. Grading has no network, so this will fail there.",
    "outside_file_read": "{place} reads '{subject}', which is not one of the course's files. "
    "Grading cannot see your computer, so this will fail there.",
    "student_file_read": "{place} reads '{subject}', which is not one of the course's files. "
    "Hand it in with your notebook, or this will fail in grading.",
}


def incident_notes(
    run: NotebookRun, sentences: Mapping[IncidentKind, str], calls: Collection[str], told: Collection[Incident] = ()
) -> list[str]:
    """Each thing is said once. `calls` are the ids of the questions that may be named, so no hidden one."""
    remarks = []
    seen, counts = set(told), Counter[str]()
    for place, incident in _with_places(run, calls):
        if incident.kind in sentences and incident not in seen and counts[incident.kind] < MAX_OF_A_KIND:
            seen.add(incident)
            counts[incident.kind] += 1
            files = {"all_files": ", ".join(incident.course_files), "any_file": " or ".join(incident.course_files)}
            remarks.append(sentences[incident.kind].format(place=place, subject=incident.subject, **files))
    return remarks


def _with_places(run: NotebookRun, calls: Collection[str]) -> Iterator[tuple[str, Incident]]:
    for cell, incidents in run.observation.incidents.items():
        yield from ((str(run.notebook.place(cell)), incident) for incident in incidents)
    for id, reading in run.observation.readings.items():
        yield from ((id, incident) for incident in reading.incidents if id in calls)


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
