"""Rules for an answer that has a value."""

from checker.answers.test import TEST_FAILED
from checker.answers.value import ValueAnswer
from checker.explain.case import Case
from checker.judge.notebook_run import NotebookRun
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.records.observation import Reading
from checker.syntax.names import roots, settings
from checker.values import is_a, is_missing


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
