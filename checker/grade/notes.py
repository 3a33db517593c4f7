"""Notes on a whole notebook, which belong to no one answer: failed cells, files, the network and libraries."""

import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from checker.catalogue.key import Key
from checker.causes.errors import about_failed_cell
from checker.grade.libraries import NOT_LIBRARIES
from checker.grade.sentences import sentence
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun, comes_from_placeholder
from checker.judge.verdict import Verdict
from checker.kernel.observation import Incident, IncidentKind
from checker.notebooks.cells import Cell
from checker.notebooks.file_names import modules_among
from checker.notebooks.names import needed_imports
from checker.run.software import ABSENT, version_of

MAX_FAILED_CELLS = 5
MAX_OF_A_KIND = 3  # of notes on incidents
MAX_JUMPS = 3  # between cells that ran out of order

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


def notes_on_run(run: NotebookRun, verdicts: Sequence[Verdict], calls: Collection[str]) -> list[str]:
    """Notes on what went otherwise than the student may think.

    `calls` are the ids of the questions that a note may name, so no hidden one.
    """
    failed = _failed_cells(run, verdicts)
    findings = [*failed, *(verdict.finding for verdict in verdicts if verdict.finding)]
    told = {incident for finding in findings if isinstance(incident := finding.facts.get("incident"), Incident)}
    return [
        *map(sentence, failed),
        *_incident_notes(run, WHAT_WAS_DONE, calls, told),
        *_cells_out_of_order(run, verdicts),
    ]


def what_grading_lacks(run: NotebookRun, key: Key, calls: Collection[str]) -> list[str]:
    """Warnings of the files, addresses and modules that this run had, and that grading will not have."""
    return [*_incident_notes(run, WHAT_GRADING_LACKS, calls), *_library_warnings(run, key)]


def _failed_cells(run: NotebookRun, verdicts: Sequence[Verdict]) -> list[Finding]:
    """Findings on the failed cells that no answer's message tells of. Limits come before exceptions."""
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
    """A note if the cells last ran out of order, which may be why the student saw another value than the check."""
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


def _incident_notes(
    run: NotebookRun, sentences: Mapping[IncidentKind, str], calls: Collection[str], told: Collection[Incident] = ()
) -> list[str]:
    """A note on each incident that has one of these sentences, unless it has been told already."""
    observation = run.observation
    by_place = [(str(run.notebook.place(cell)), incidents) for cell, incidents in observation.incidents.items()]
    by_place += [(id, reading.incidents) for id, reading in observation.readings.items() if id in calls]
    remarks = []
    seen, counts = set(told), Counter[str]()
    for place, incidents in by_place:
        for incident in incidents:
            if incident.kind in sentences and incident not in seen and counts[incident.kind] < MAX_OF_A_KIND:
                seen.add(incident)
                counts[incident.kind] += 1
                files = {"all_files": ", ".join(incident.course_files), "any_file": " or ".join(incident.course_files)}
                remarks.append(sentences[incident.kind].format(place=place, subject=incident.subject, **files))
    return remarks


def _library_warnings(run: NotebookRun, key: Key) -> list[str]:
    """Warnings of the imported modules that grading will lack, or will have in another version."""
    modules = {module for cell in run.notebook.code for module in needed_imports(cell.source)}
    modules -= {*sys.stdlib_module_names, *NOT_LIBRARIES, *_module_names(run.course_files)}
    students_own = modules & _module_names(run.student_files)
    remarks = [f"this notebook imports your own module {name}. Hand that in with it." for name in sorted(students_own)]
    if not key.libraries:  # only a release knows the teacher's
        return remarks
    imported = sorted(modules - students_own)
    remarks += [
        f"this notebook imports {module}, which your teacher does not have. Code that uses it will fail in grading."
        for module in imported
        if module not in key.libraries
    ]
    libraries = [key.libraries[module] for module in imported if module in key.libraries]
    here = {library: version_of(library.name) for library in libraries if library.name}
    if differing := [library for library, version in here.items() if version not in (library.version, ABSENT)]:
        theirs = " and ".join(f"{library.name} {library.version}" for library in differing)
        yours = " and ".join(here[library] for library in differing)
        remarks.append(
            f"this course was made with {theirs}, and you have {yours}. Your code may give other results in grading."
        )
    return remarks


def _module_names(files: Collection[str]) -> set[str]:
    return modules_among(file for file in files if file.endswith(".py"))
