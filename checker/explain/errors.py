"""Rules for an answer that has no value because code stopped."""

import re
from dataclasses import replace

from checker.explain.case import Case
from checker.judge.notebook_run import NotebookRun
from checker.judge.placeholders import comes_from_placeholder, is_blank
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.records.notebook import Cell
from checker.records.observation import Failure
from checker.syntax.names import mentions, settings

_BRINGS_NAMES = re.compile(r"import \*|%run\b")
_PATH_ERRORS = ("FileNotFoundError", "PermissionError", "NotADirectoryError")
_ON_ANOTHER_MACHINE = re.compile(r"/content|/kaggle|[A-Z]:[\\/]|/Users/|/home/")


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


def call_used_wrong_path(case: Case) -> Finding | None:
    failure = case.reading.failure if case.reading else None
    if case.finding.diagnosis is not diagnoses.CALL_FAILED or failure is None:
        return None
    course_file = _course_file_meant(failure, "", case.run)
    return case.finding.with_facts(course_file=course_file) if course_file else None


def about_failed_cell(cell: Cell, run: NotebookRun) -> Finding:
    """What to say of a cell that stopped."""
    failure = run.observation.failures[cell.number]
    finding = Finding(diagnoses.CELL_FAILED, {"failure": failure}, place=run.notebook.place(cell.number, failure.line))
    setters = run.setters(failure.missing_name) if failure.missing_name else []
    if setters and setters[0].number > cell.number:
        finding = finding.with_facts(used=failure.missing_name, later=run.notebook.place(setters[0].number))
        return replace(finding, diagnosis=diagnoses.USED_BEFORE_SET)
    if course_file := _course_file_meant(failure, _line_of(cell, failure.line), run):
        return replace(finding.with_facts(course_file=course_file), diagnosis=diagnoses.WRONG_PATH)
    return finding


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


def _course_file_meant(failure: Failure, line: str, run: NotebookRun) -> str | None:
    """The course's file to suggest, if the failure is about a path that leads to it only on the student's machine."""
    is_about_path = failure.type in _PATH_ERRORS or "unicodeescape" in failure.message  # as in "C:\Users"
    if not is_about_path:
        return None
    evidence = f"{failure.message} {line}"
    named = next((path for path in run.course_files if mentions(evidence, path.rpartition("/")[2])), None)
    if named and f"'{named}'" not in failure.message:
        return named
    return next(iter(run.course_files), None) if _ON_ANOTHER_MACHINE.search(evidence) else None


def _line_of(cell: Cell, number: int | None) -> str:
    lines = cell.source.split("\n")
    return lines[number - 1] if number and 0 < number <= len(lines) else ""
