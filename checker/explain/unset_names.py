"""Rules for a name that is absent or still a placeholder, although no cell failed to set it."""

import difflib
import re

from checker.explain.case import Case
from checker.judge.notebook_run import NotebookRun
from checker.records import diagnoses
from checker.records.finding import Diagnosis, Finding
from checker.records.notebook import Cell
from checker.syntax.names import apparent_settings, mentions, sets, settings
from checker.values.show import MAX_SHOWN_CHARACTERS, shorten

# How alike two names must be. If the right name is in the notebook too, another one is less likely a slip.
_ALIKE, _VERY_ALIKE = 0.8, 0.88
_MAX_CELLS_USING_A_SLIP = 2


def in_markdown(case: Case) -> Finding | None:
    variable = case.unset_variable
    if variable is None:
        return None
    for cell in case.run.notebook.cells:
        setting = apparent_settings(cell.source).get(variable) if not cell.is_code and variable in cell.source else None
        if setting and not setting.is_placeholder:
            return _found_in(cell, diagnoses.IN_MARKDOWN, case)
    return None


def misspelt(case: Case) -> Finding | None:
    variable, run = case.unset_variable, case.run
    if variable is None:
        return None
    is_present = bool(run.setters(variable))
    names = _names_by_bare_spelling(run)
    for spelling in difflib.get_close_matches(
        _bare(variable), names, n=5, cutoff=_VERY_ALIKE if is_present else _ALIKE
    ):
        for name in names[spelling]:
            if _is_slip(name, variable, is_present, run):
                finding = _found_in(run.setters(name)[-1], diagnoses.MISSPELT, case)
                return finding.with_facts(similar=shorten(name, MAX_SHOWN_CHARACTERS))
    return None


def not_reached(case: Case) -> Finding | None:
    """A line sets the variable, but is in a function or in a branch that did not run."""
    variable = case.unset_variable
    if variable is None or case.finding.diagnosis is not diagnoses.NOT_SET:
        return None
    for cell in reversed(case.run.notebook.code):
        if variable in cell.source and (sets(cell.source, variable) or variable in apparent_settings(cell.source)):
            return _found_in(cell, diagnoses.NOT_REACHED, case)
    return None


def _found_in(cell: Cell, diagnosis: Diagnosis, case: Case) -> Finding:
    return Finding(diagnosis, {"variable": case.unset_variable}, place=case.run.notebook.place(cell.number))


def _is_slip(name: str, variable: str, is_present: bool, run: NotebookRun) -> bool:
    """Whether the student's `name` was meant to be `variable`, and is not simply another quantity."""
    if name in run.asked:
        return False
    digits = re.findall(r"\d+", name)
    if digits != re.findall(r"\d+", variable) and (digits or is_present):  # precision_2 is not precision_3
        return False
    cells_using_it = sum(mentions(cell.source, name) for cell in run.notebook.code)
    return _bare(name) == _bare(variable) or cells_using_it <= _MAX_CELLS_USING_A_SLIP


def _names_by_bare_spelling(run: NotebookRun) -> dict[str, list[str]]:
    """The names that the student has set to more than a placeholder."""
    names: dict[str, list[str]] = {}
    for cell in run.notebook.code:
        for name, setting in settings(cell.source).items():
            if not setting.is_placeholder:
                names.setdefault(_bare(name), []).append(name)
    return names


def _bare(name: str) -> str:
    return name.casefold().replace("_", "")
