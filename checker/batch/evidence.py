"""What is kept from a student's runs, for the marks sheet and the reports."""

import re

from checker.disk.fingerprint import fingerprint
from checker.grading.grader import Graded
from checker.output.stored import GivenAnswer
from checker.records import diagnoses
from checker.records.verdict import Verdict
from checker.values.show import as_python, shorten, show

MAX_TEXT = 30_000  # a spreadsheet's cell holds no more
MAX_PYTHON = 2000
MAX_CODE = 5000


def given_answers(graded: Graded) -> dict[str, dict[str, GivenAnswer]]:
    """What the student gave, by exercise and answer."""
    return {
        exercise: {
            key: _given(verdict).model_copy(update={"cause": _cause_of(verdict)}) for key, verdict in verdicts.items()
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


def _given(verdict: Verdict) -> GivenAnswer:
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
    digest = fingerprint(repr(reading.value), *filter(None, [reading.output]))[:10]
    return GivenAnswer(digest=digest, text=text, python=python, advice=advice, figures=figures)


def cited_code(graded: Graded) -> dict[str, dict[int, str]]:
    """The cells that the messages point to, by notebook and cell number."""
    code: dict[str, dict[int, str]] = {}
    for exercise in graded.result.exercises:
        run = graded.runs.get(exercise.notebook)
        cells = run.notebook.cells if run else ()
        cited = {answer.cell for answer in exercise.answers}
        sources = {cell.number: shorten(cell.source, MAX_CODE) for cell in cells if cell.number in cited}
        code.setdefault(exercise.notebook, {}).update(sources)
    return code


def is_over_limit(graded: Graded) -> bool:
    """Whether a cell or an answer was stopped by a limit or a crash, and not by an ordinary exception."""
    return any(run.observation.met_a_limit for run in graded.runs.values())
