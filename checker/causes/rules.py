"""The rules that look for a cause, in the order in which they are tried.

Rules for a name that is absent or still a placeholder, although no cell failed to set it.

Rules for an answer that has a value.

What the answers of one exercise say about each other.
"""

import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.test import TEST_FAILED
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected
from checker.causes import errors
from checker.causes.case import Case
from checker.judge import diagnoses
from checker.judge.finding import Diagnosis, Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import Verdict
from checker.kernel.observation import Observation, Reading
from checker.notebooks.cells import Cell
from checker.notebooks.names import apparent_settings, mentions, roots, sets, settings
from checker.values import is_a, is_missing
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


def overwritten(case: Case) -> Finding | None:
    """The variable was right after one cell, and a later cell changed it."""
    answer, reading = case.answer, case.reading
    if not isinstance(answer, ValueAnswer) or reading is None or reading.cell is None:
        return None
    right_after = _last_cell_with_right_value(answer, case, before=reading.cell)
    if right_after is None:
        return None
    notebook = case.run.notebook
    finding = Finding(
        diagnoses.OVERWRITTEN,
        {"earlier": notebook.place(right_after)},
        place=notebook.place(reading.cell),
        advice=case.finding.advice,
    )
    # The new value is shown only where a plain comparison would show it: '32' for 32 would give the answer away.
    difference = answer.compare(reading.value, case.expected.value)
    may_be_shown = difference is not None and "given" in difference.facts and not difference.path
    return finding.with_facts(given=reading.value) if may_be_shown else finding


def _last_cell_with_right_value(answer: ValueAnswer, case: Case, before: int) -> int | None:
    for earlier in reversed(case.run.observation.history.get(answer.question.id, ())):
        is_candidate = earlier.cell is not None and earlier.cell < before and not is_missing(earlier.value)
        if is_candidate and answer.compare(earlier.value, case.expected.value) is None:
            return earlier.cell
    return None


def blames_the_other_side(case: Case) -> Finding | None:
    """In `assert b == A @ x`, the given `b` is the right value, and must be neither blamed nor shown."""
    others, run = case.finding.facts.get("compared_with"), case.run
    name = next(iter(roots(case.finding.label or "")), None)
    if not isinstance(others, set) or not others or name is None:
        return None
    is_called = f"{name}(" in str(case.finding.label)
    own = _last_own_setting(name, run)
    is_students = own > (0, 0) and (is_called or all(_last_own_setting(other, run) <= own for other in others))
    return None if is_students else Finding(TEST_FAILED, advice=case.finding.advice)


def _last_own_setting(name: str, run: NotebookRun) -> tuple[int, int]:
    """Its cell and its line, or zeros if the student does not set the name."""
    cells = [cell for cell in run.setters(name) if cell.number not in run.located.given | run.located.tests]
    return (cells[-1].number, settings(cells[-1].source)[name].line) if cells else (0, 0)


def too_large(case: Case) -> Finding | None:
    reading = _unexplained_reading(case)
    return Finding(diagnoses.TOO_LARGE) if reading and is_a(reading.value, "too_large") else None


def gives_none(case: Case) -> Finding | None:
    reading = _unexplained_reading(case)
    if reading is None or reading.value is not None or case.answer.question.kind != "value":
        return None
    if reading.printed:
        return Finding(diagnoses.PRINTS)
    if not case.answer.question.is_variable:
        return Finding(diagnoses.NO_RETURN)
    setting = case.run.last_setting(case.answer.code)
    is_meant = setting is not None and setting.literal == "None"
    return Finding(diagnoses.VALUE, {"given": None}) if is_meant else Finding(diagnoses.IS_NONE)


def _unexplained_reading(case: Case) -> Reading | None:
    """The reading of a value that was compared and is wrong, unless the author has a message for it."""
    is_wrong = case.finding.diagnosis.status == "wrong" and case.finding.advice is None and case.finding.label is None
    return case.reading if is_wrong and isinstance(case.answer, ValueAnswer) else None


Rule = Callable[[Case], Finding | None]

RULES: tuple[Rule, ...] = (
    overwritten,
    blames_the_other_side,
    errors.choice_without_quotes,
    errors.its_cell_failed,
    errors.answer_cell_failed,
    errors.call_lacked_something,
    errors.call_stopped_inside,
    in_markdown,
    misspelt,
    not_reached,
    too_large,
    gives_none,
)


def explain(verdict: Verdict, case: Case) -> Verdict:
    """The verdict with the finding of the first rule that has one.

    Its credit stays. Its status can move only between wrong, error and not attempted.
    """
    for rule in RULES:
        if finding := rule(case):
            cell = finding.place.cell if finding.place else verdict.cell
            return replace(verdict, status=finding.diagnosis.status, finding=finding, cell=cell)
    return verdict


def explain_together(
    answers: Sequence[Answer], verdicts: Mapping[str, Verdict], key: Mapping[str, Expected], observation: Observation
) -> dict[str, Verdict]:
    """The verdicts, by the answer's key, with exchanged answers named and no other answer's value shown."""
    values = _Values(key, observation)
    findings = {name: verdict.finding for name, verdict in verdicts.items() if verdict.finding}
    wrong = [answer for answer in answers if verdicts[answer.key].status == "wrong" and not answer.hidden]
    for answer in wrong:
        findings[answer.key] = _keeping_others_secret(findings[answer.key], answer, answers, values)
    for first, second in combinations(wrong, 2):
        if swapped := _swapped(first, second, findings, values):
            findings[first.key] = findings[second.key] = swapped
    return {name: replace(verdict, finding=findings.get(name)) for name, verdict in verdicts.items()}


@dataclass(frozen=True)
class _Values:
    key: Mapping[str, Expected]
    observation: Observation

    def would_be_right(self, answer: Answer, other: Answer) -> bool:
        """Whether what the student gave for `answer` is the right value of `other`."""
        reading, expected = self.observation.readings.get(answer.question.id), self.key[other.key]
        if reading is None or answer.question.kind in ("test", "inputs"):
            return False
        if reading.failure or expected.fault or not isinstance(other, ValueAnswer) or not other.has_one_right_value:
            return False
        return other.is_right_but_for_rounding(reading.value, expected.value)


def _keeping_others_secret(finding: Finding, answer: Answer, answers: Sequence[Answer], values: _Values) -> Finding:
    """ "precision is 0.29. That is recall." would give away the answer to recall. A choice gives away nothing."""
    others = (other for other in answers if other is not answer and not isinstance(other, ChoiceAnswer))
    says_more = finding.advice is not None or finding.diagnosis is diagnoses.OVERWRITTEN
    if not says_more or not any(values.would_be_right(answer, other) for other in others):
        return finding
    return replace(finding, facts={name: fact for name, fact in finding.facts.items() if name != "given"})


def _swapped(first: Answer, second: Answer, findings: Mapping[str, Finding], values: _Values) -> Finding | None:
    both = (findings[first.key], findings[second.key])
    if not (first.question.is_variable and second.question.is_variable):
        return None
    if any(finding.diagnosis in (diagnoses.SWAPPED, diagnoses.OVERWRITTEN) for finding in both):
        return None
    if not (values.would_be_right(first, second) and values.would_be_right(second, first)):
        return None
    labels = {"first": first.label, "second": second.label}
    return Finding(diagnoses.SWAPPED, labels, advice=both[0].advice or both[1].advice)
