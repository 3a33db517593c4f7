"""Rules for an answer that has no value because code stopped.

Explains a failure by what the code asked of its surroundings: a file, or the network.
"""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from checker.catalogue.answers.choice import ChoiceAnswer
from checker.causes.case import Case
from checker.judge import diagnoses
from checker.judge.finding import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.placeholders import comes_from_placeholder, is_blank
from checker.kernel.observation import Failure, Incident
from checker.notebooks.cells import Cell, Place
from checker.notebooks.file_names import NameIndex, parts_of
from checker.notebooks.names import settings
from checker.notebooks.parsing import lines_before_python

MAX_FILES_LISTED = 4
_QUOTED = re.compile(r"""["']([^"']+)["']""")


def about_surroundings(failure: Failure, incidents: Sequence[Incident], run: NotebookRun) -> Finding | None:
    """The finding has no place. `incidents` are those of the cell or the call that failed."""
    if "OSError" not in failure.bases:
        return None
    for kind in ("ambiguous_file", "missing_file", "network_refused"):
        incident = next((incident for incident in reversed(incidents) if incident.kind == kind), None)
        if incident:
            return _finding_for(incident, run).with_facts(incident=incident, subject=incident.subject)
    return None


def _finding_for(incident: Incident, run: NotebookRun) -> Finding:
    if incident.kind == "network_refused":
        return Finding(diagnoses.NO_NETWORK)
    if incident.kind == "ambiguous_file":
        return Finding(diagnoses.AMBIGUOUS_FILE, {"files": " or ".join(incident.course_files)})
    return Finding(diagnoses.MISSING_FILE, {"files": _likeliest_files(incident.subject, run.course_files)})


def _likeliest_files(asked: str, course_files: Collection[str]) -> str:
    name = "".join(parts_of(asked)[-1:]).casefold()

    def likeness(path: str) -> float:
        return difflib.SequenceMatcher(None, name, path.rpartition("/")[2].casefold()).quick_ratio()

    listed = ", ".join(sorted(course_files, key=likeness, reverse=True)[:MAX_FILES_LISTED])
    return f"{listed} and more" if len(course_files) > MAX_FILES_LISTED else listed or "none"


def about_backslashes(failure: Failure, line: str, run: NotebookRun) -> Finding | None:
    """Python cannot even read a cell with "C:\\Users" in it, so no stand-in can help there."""
    if "unicodeescape" not in failure.message or not run.course_files:
        return None
    index = NameIndex(run.course_files)
    named = [file for text in _QUOTED.findall(line) for file in index.matches(text)]
    return Finding(diagnoses.WRONG_PATH, {"failure": failure, "course_file": [*named, *run.course_files][0]})


_BRINGS_NAMES = re.compile(r"import \*|%run\b")


def its_cell_failed(case: Case) -> Finding | None:
    """The cell that should have set the variable stopped before it did."""
    run, variable = case.run, case.unset_variable
    cell = _failed_setter(variable, run) if variable else None
    if cell is None:
        return None
    cell = _first_to_fail(cell, run)
    failure = run.observation.failures[cell.number]
    if comes_from_placeholder(failure, cell.source, run):
        finding = Finding(diagnoses.UNFINISHED, place=run.notebook.place(cell.number, failure.line))
    else:
        finding = about_failed_cell(cell, run)
    return finding.with_facts(variable=variable)


def answer_cell_failed(case: Case) -> Finding | None:
    """The cell whose output is the answer stopped before its end."""
    answer, run = case.answer, case.run
    written = run.located.of_answer(answer.exercise, answer.key).written if answer.own_cell else ()
    failed = [cell for cell in run.notebook.code if cell.number in written and cell.number in run.observation.failures]
    if not failed or (case.reading and (case.reading.cell or 0) > failed[-1].number):
        return None
    return about_failed_cell(_first_to_fail(failed[-1], run), run)


def call_lacked_something(case: Case) -> Finding | None:
    """A call failed for want of a file or of the network."""
    reading = case.reading
    if case.finding.diagnosis is not diagnoses.CALL_FAILED or reading is None or reading.failure is None:
        return None
    return about_surroundings(reading.failure, reading.incidents, case.run)


def call_stopped_inside(case: Case) -> Finding | None:
    """The student's own line that raised."""
    failure = case.finding.facts.get("failure")
    inner = own_line(failure, case.run) if isinstance(failure, Failure) else None
    return case.finding.with_facts(inner=inner) if inner else None


def own_line(failure: Failure, run: NotebookRun) -> Place | None:
    """The innermost line of the student's functions and modules that was running."""
    for frame in reversed(failure.frames):
        if frame.owner in run.student_files:
            return Place(0, frame.line, False, frame.owner)
        cells = run.setters(frame.owner)
        if cells and cells[-1].number not in run.located.given:
            return run.notebook.place(cells[-1].number, frame.line + lines_before_python(cells[-1].source))
    return None


def about_unfinished(number: int, run: NotebookRun) -> Finding | None:
    """For a value that this failed cell should have worked on. None if the cell only met a placeholder."""
    cell = _first_to_fail(next(cell for cell in run.notebook.code if cell.number == number), run)
    if comes_from_placeholder(run.observation.failures[cell.number], cell.source, run):
        return None
    finding = about_failed_cell(cell, run)
    return (
        replace(finding, diagnosis=diagnoses.LEFT_UNFINISHED) if finding.diagnosis is diagnoses.CELL_FAILED else finding
    )


def choice_without_quotes(case: Case) -> Finding | None:
    variable, run = case.unset_variable, case.run
    if not isinstance(case.answer, ChoiceAnswer) or variable is None:
        return None
    for cell in (cell for cell in run.notebook.code if cell.number in run.observation.failures):
        for number, line in enumerate(cell.source.split("\n"), 1):
            name, _, value = line.partition("#")[0].partition("=")
            if name.strip() == variable and case.answer.choice_for(value):
                return Finding(
                    diagnoses.UNQUOTED, {"variable": variable}, place=run.notebook.place(cell.number, number)
                )
    return None


def about_failed_cell(cell: Cell, run: NotebookRun) -> Finding:
    """What to say of a cell that stopped."""
    failure = run.observation.failures[cell.number]
    finding = (
        _used_before_set(failure, cell, run)
        or about_surroundings(failure, run.observation.incidents.get(cell.number, ()), run)
        or about_backslashes(failure, _line_of(cell, failure.line), run)
        or Finding(diagnoses.CELL_FAILED, {"failure": failure})
    )
    place, inner = run.notebook.place(cell.number, failure.line), own_line(failure, run)
    return replace(finding.with_facts(inner=inner) if inner and inner != place else finding, place=place)


def _used_before_set(failure: Failure, cell: Cell, run: NotebookRun) -> Finding | None:
    setters = run.setters(failure.missing_name) if failure.missing_name else []
    if not setters or setters[0].number <= cell.number:
        return None
    facts = {"used": failure.missing_name, "later": run.notebook.place(setters[0].number)}
    return Finding(diagnoses.USED_BEFORE_SET, facts)


def _failed_setter(variable: str, run: NotebookRun) -> Cell | None:
    """The cell with the student's last attempt at the variable, if it failed and no later cell set the variable."""
    failures, setters = run.observation.failures, run.setters(variable)
    if not setters:
        return _failed_import(run)
    attempts = [cell for cell in setters if not is_blank(variable, settings(cell.source)[variable], run)]
    if not attempts or attempts[-1].number not in failures:
        return None
    reading = run.observation.readings.get(variable)
    is_set_later = reading is not None and reading.cell is not None and reading.cell > attempts[-1].number
    return None if is_set_later else attempts[-1]


def _failed_import(run: NotebookRun) -> Cell | None:
    """A name that no cell sets may have been due from the student's module."""
    failed = (cell for cell in run.notebook.code if cell.number in run.observation.failures)
    return next((cell for cell in failed if _BRINGS_NAMES.search(cell.source)), None)


def _first_to_fail(cell: Cell, run: NotebookRun) -> Cell:
    """A NameError is only a symptom. This follows it back to the cell that should have set that name."""
    failures = run.observation.failures
    while missing := failures[cell.number].missing_name:
        earlier = [
            setter for setter in run.setters(missing) if setter.number < cell.number and setter.number in failures
        ]
        if not earlier:
            break
        cell = earlier[-1]
    return cell


def _line_of(cell: Cell, number: int | None) -> str:
    lines = cell.source.split("\n")
    return lines[number - 1] if number and 0 < number <= len(lines) else ""
