"""Grades one attempt, and gathers what the gradebook keeps of it."""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.held_out import HeldOutAnswer
from checker.catalogue.answers.review import ReviewAnswer
from checker.catalogue.course import Course
from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.grader import Graded, Grader
from checker.grade.result import AnswerResult
from checker.grade.sentences import sentence
from checker.gradebook.recording import GradedAnswer, GradedAttempt, GradedNotebook
from checker.gradebook.tables import Given, Note
from checker.judge import diagnoses
from checker.judge.verdict import Verdict
from checker.notebooks.cells import Cell, Notebook, Submission
from checker.notebooks.handin import HandIn, hand_in
from checker.notebooks.pictures import without_pictures
from checker.notebooks.reading import read_notebook
from checker.teacher.downloads import FoundAttempt
from checker.teacher.given_values import given_values
from checker.teacher.kernels import Kernels
from checker.teacher.obstacles import obstacles_in, other_work_in
from checker.teacher.variants import for_own_variant, notes_on_variants, values_across_variants
from checker.values.buffers_in_json import Store
from checker.values.show import as_python, shorten, show

MAX_TEXT = 30_000  # a spreadsheet's cell holds no more
MAX_PYTHON = 2000
MAX_NOTEBOOK_CHARACTERS = 1_000_000


def read_starters(course: Course) -> dict[str, Notebook]:
    """The notebooks as students received them. A course that is used only for grading may have none."""
    starters = {}
    for name in course.catalogue.notebooks:
        with contextlib.suppress(OSError, Unusable):
            starters[name] = read_notebook(name, course.starter(name).read_bytes())
    return starters


def fingerprint_of(attempt: FoundAttempt, work: HandIn) -> str:
    """Tells one hand-in from another: by its time, its cells, and the files that they use."""
    parts = [str(attempt.details.submitted), str(attempt.details.is_labelled_late)]
    for name, handed_in in sorted(work.notebooks.items()):
        if isinstance(handed_in, Submission):
            parts += [name, handed_in.files.digest, *(cell.source for cell in handed_in.notebook.cells)]
            parts += [picture for cell in handed_in.notebook.cells for _, picture in cell.attachments]
    return fingerprint(*parts)


def grade_attempt(
    attempt: FoundAttempt,
    doubt: str | None,
    kernels: Kernels,
    starters: Mapping[str, Notebook],
    without: Collection[str] = (),
    variant: int | None = None,
) -> GradedAttempt:
    """With a `doubt`, or after an unexpected error, the attempt has a fault, and everyone else is still graded.

    No file is taken for the notebooks in `without`. `variant` is the student's, if that is known.
    """
    grader = kernels.grader
    work, values, notes = HandIn({}), {}, []
    try:
        work = hand_in(attempt.entries, grader.course.expected_notebooks)
        work = replace(work, notebooks={name: its for name, its in work.notebooks.items() if name not in without})
        if doubt:
            graded = grader.failed(doubt)
        else:
            kernels = for_own_variant(kernels, variant, work)
            grader = kernels.grader
            graded = grader.grade(work.notebooks, kernels.runner, kernels.steps, kernels.openings)
            values = given_values(grader, graded)
            if kernels.of_variant:
                values = values_across_variants(values, kernels, work)
                notes = list(notes_on_variants(kernels, variant, work, graded))
    except Unusable:
        raise
    except Exception as error:
        graded = grader.failed(f"grading failed with {type(error).__name__}: {error}")

    answers = {}
    for exercise, scored in zip(grader.exercises, graded.result.exercises, strict=True):
        for answer, result in zip(exercise.answers, scored.answers, strict=True):
            verdict = graded.verdicts[exercise.id][answer.key]
            kept = _graded_answer(answer, result, verdict)
            if isinstance(answer, HeldOutAnswer) and verdict.reading:
                scores = answer.scores(verdict.reading, grader.key.answers[exercise.id][answer.key])
                text = f"{scores.metric} {scores.own:.4g}" if scores else ""
                kept = kept._replace(given=Given(text=text, scores=scores))
            answers[exercise.id, answer.key] = kept._replace(value=values.get((exercise.id, answer.key)))
    notebooks = []
    for about in graded.result.notebooks:
        notebook, starter = graded.runs[about.notebook].notebook, starters.get(about.notebook)
        is_untouched = starter is not None and _texts_of(notebook) == _texts_of(starter)
        notebooks.append(GradedNotebook(about, _cells_to_keep(notebook), notebook.is_script, is_untouched))
    found = {"passed_over": work.passed_over, "fingerprints": graded.result.fingerprints}
    details = attempt.details.model_copy(
        update=found | {"variant": grader.course.variant and grader.course.variant.number}
    )
    notes += _notes(grader, graded, starters)
    outside = {file for run in graded.runs.values() for file in run.observation.outside_files}
    return GradedAttempt(fingerprint_of(attempt, work), attempt.time, details, answers, notebooks, notes, outside)


def _graded_answer(answer: Answer, result: AnswerResult, verdict: Verdict) -> GradedAnswer:
    reading, finding, cause = verdict.reading, verdict.finding, _cause_for_teachers(verdict)
    if reading is None or reading.failure:
        return GradedAnswer(result, Given(cause=cause))
    if isinstance(answer, ReviewAnswer):
        reading = answer.for_reading(reading)
    given, is_to_read = Given(cause=cause), isinstance(answer, ReviewAnswer) and verdict.status == "needs_review"
    if reading.value is not None or not reading.parts:  # a test, or many calls, has only parts
        python = as_python(reading.value)
        python = python if python and len(python) < MAX_PYTHON else None
        given = Given(
            text=shorten(reading.value, MAX_TEXT) if isinstance(reading.value, str) else python or show(reading.value),
            python=python,
            advice=finding.advice if finding and finding.diagnosis is diagnoses.KNOWN_MISTAKE else None,
            cause=cause,
            figures=tuple(str(part.value) for part in reading.parts) if isinstance(answer, ReviewAnswer) else (),
        )
    if is_to_read and given.text == reading.value:
        return GradedAnswer(result, given)
    if is_to_read:
        given = given.model_copy(update={"whole_text": reading.value})
    by_fingerprint = Store(keep=fingerprint, fetch=str.encode)  # large buffers need not be written out
    content = reading.model_dump_json(
        include={"value", "output", "parts"}, exclude_defaults=True, context=by_fingerprint
    )
    return GradedAnswer(result, given, fingerprint(content))


def _cause_for_teachers(verdict: Verdict) -> str | None:
    """What the class report calls the cause, with the student's function or operator if it is about one."""
    if verdict.cause is None or not verdict.cause.diagnosis.for_teachers:
        return None
    name, code = verdict.cause.diagnosis.for_teachers, verdict.cause.facts.get("code")
    is_named = verdict.cause.diagnosis.code in ("method", "option", "discarded", "gives_none")
    return f"{name}: {str(code).strip('`')}" if is_named and re.fullmatch(r"`[\w()=]+`", str(code)) else name


def _notes(grader: Grader, graded: Graded, starters: Mapping[str, Notebook]) -> Iterator[Note]:
    for message in graded.result.notes:
        yield Note(kind="feedback", message=message)
    for notebook, run in graded.runs.items():
        for mistake in grader.mistakes_of_method([e for e in grader.exercises if e.notebook == notebook], run):
            yield Note(kind="method", notebook=notebook, reason=mistake.diagnosis.code, message=sentence(mistake))
        for reason, message in obstacles_in(graded.shown_runs[notebook]):
            yield Note(kind="attention", notebook=notebook, reason=reason, message=message)
        if run.observation.met_a_limit:
            yield Note(kind="look", notebook=notebook, message="A cell went over a limit, or crashed the kernel")
        answers = [answer for each in graded.result.exercises if each.notebook == notebook for answer in each.answers]
        for reason, message in other_work_in(run, answers, starters.get(notebook)):
            yield Note(kind="attention", notebook=notebook, reason=reason, message=message)


def _texts_of(notebook: Notebook) -> list[str]:
    return [cell.source.strip() for cell in notebook.cells if cell.source.strip()]


def _cells_to_keep(notebook: Notebook) -> tuple[Cell, ...]:
    """The text of each cell, without pasted pictures. In a huge notebook, all are cut to the same length."""
    texts = {cell.number: cell.source if cell.is_code else without_pictures(cell.source) for cell in notebook.cells}
    is_huge = sum(map(len, texts.values())) > MAX_NOTEBOOK_CHARACTERS
    width = MAX_NOTEBOOK_CHARACTERS // (len(notebook.cells) if is_huge else 1)
    return tuple(
        Cell(number=c.number, source=shorten(texts[c.number], width), is_code=c.is_code) for c in notebook.cells
    )
