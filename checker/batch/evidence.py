"""What is kept from a student's runs, for the marks sheet and the reports."""

from checker.disk.fingerprint import fingerprint
from checker.grading.grader import Graded
from checker.output.stored import GivenAnswer
from checker.records.run import Reading
from checker.records.verdict import Finding
from checker.values.show import as_python, shorten, show

MAX_TEXT = 30_000  # a spreadsheet's cell holds no more
MAX_PYTHON = 2000
MAX_CODE = 5000


def given_answers(graded: Graded) -> dict[str, dict[str, GivenAnswer]]:
    """What the student gave, by exercise and answer."""
    given = {}
    for exercise in graded.result.exercises:
        run = graded.runs.get(exercise.notebook)
        readings = run.observation.readings if run else {}
        verdicts = graded.grade[exercise.id]
        given[exercise.id] = {name: _given(readings.get(name), verdict.finding) for name, verdict in verdicts.items()}
    return given


def _given(reading: Reading | None, finding: Finding | None) -> GivenAnswer:
    """Stored marks hold the digest, so the way it is made must never change."""
    if reading is None or reading.failure:
        return GivenAnswer.nothing()
    python = as_python(reading.value)
    python = python if python and len(python) < MAX_PYTHON else None
    text = shorten(reading.value, MAX_TEXT) if isinstance(reading.value, str) else python or show(reading.value)
    advice = finding.facts.get("say") if finding and finding.code == "known_mistake" else None
    return GivenAnswer(digest=fingerprint(repr(reading.value))[:10], text=text, python=python, advice=advice)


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
    for run in graded.runs.values():
        failures = [*run.observation.failures.values()]
        failures += [reading.failure for reading in run.observation.readings.values() if reading.failure]
        if any(failure.cause != "exception" for failure in failures):
            return True
    return False
