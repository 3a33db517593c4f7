"""What is kept from a student's runs, for the marks sheet and the reports."""

import re
from collections.abc import Mapping

from checker.files import fingerprint
from checker.grade.grader import Graded
from checker.judge import diagnoses
from checker.judge.verdict import AnswerId, Verdict
from checker.notebooks.cells import Cell
from checker.output.stored import GivenAnswer
from checker.values import Value, without_buffers
from checker.values.show import as_python, shorten, show

MAX_TEXT = 30_000  # a spreadsheet's cell holds no more
MAX_PYTHON = 2000
MAX_NOTEBOOK_CHARACTERS = 1_000_000


def given_answers(graded: Graded, marked: Mapping[AnswerId, str]) -> dict[str, dict[str, GivenAnswer]]:
    """What the student gave, by exercise and answer. `marked` has the digest that each of their marks holds."""
    return {
        exercise: {
            key: _given(verdict, marked.get((exercise, key))).model_copy(update={"cause": _cause_of(verdict)})
            for key, verdict in verdicts.items()
        }
        for exercise, verdicts in graded.verdicts.items()
    }


def _cause_of(verdict: Verdict) -> str | None:
    """With the student's function or operator, where that is what it is about."""
    if verdict.cause is None or not verdict.cause.diagnosis.for_teachers:
        return None
    name, code = verdict.cause.diagnosis.for_teachers, verdict.cause.facts.get("code")
    is_named = verdict.cause.diagnosis.code in ("method", "option", "discarded", "gives_none")
    return f"{name}: {str(code).strip('`')}" if is_named and re.fullmatch(r"`[\w()=]+`", str(code)) else name


def _given(verdict: Verdict, marked: str | None) -> GivenAnswer:
    """Stored marks hold the digest, so the way it is made must never change."""
    reading, finding = verdict.reading, verdict.finding
    if reading is None or reading.failure:
        return GivenAnswer.nothing()
    if reading.value is None and reading.parts:  # of a test, or of many calls
        return GivenAnswer(digest=fingerprint(reading.model_dump_json(include={"parts"}))[:10], text="")
    python = as_python(reading.value)
    python = python if python and len(python) < MAX_PYTHON else None
    text = shorten(reading.value, MAX_TEXT) if isinstance(reading.value, str) else python or show(reading.value)
    advice = finding.advice if finding and finding.diagnosis is diagnoses.KNOWN_MISTAKE else None
    figures = tuple(str(part.value) for part in reading.parts) if verdict.status == "needs_review" else ()
    digest = _digest_of(reading.value, reading.output)
    # A mark of format 1 holds the digest of the value without buffers, which takes seconds to make.
    if marked and marked != digest and marked == _digest_of(without_buffers(reading.value), reading.output):
        digest = marked
    return GivenAnswer(digest=digest, text=text, python=python, advice=advice, figures=figures)


def _digest_of(value: Value, output: str | None) -> str:
    return fingerprint(repr(value), *filter(None, [output]))[:10]


def notebook_cells(graded: Graded) -> dict[str, tuple[Cell, ...]]:
    """Each of a huge notebook's cells is cut to the same length."""
    kept = {}
    for name, run in graded.runs.items():
        cells = run.notebook.cells
        is_huge = sum(len(cell.source) for cell in cells) > MAX_NOTEBOOK_CHARACTERS
        width = MAX_NOTEBOOK_CHARACTERS // (len(cells) if is_huge else 1)
        kept[name] = tuple(Cell(number=c.number, source=shorten(c.source, width), is_code=c.is_code) for c in cells)
    return kept


def is_over_limit(graded: Graded) -> bool:
    """Whether a cell or an answer was stopped by a limit or a crash, and not by an ordinary exception."""
    return any(run.observation.met_a_limit for run in graded.runs.values())
