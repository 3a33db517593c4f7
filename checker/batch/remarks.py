"""Remarks for the teacher about one student, under "Who needs a look"."""

from collections.abc import Iterator, Sequence

from checker.judge.diagnoses import NOT_YOUR_DOING
from checker.output.stored import StudentRecord
from checker.output.student_result import StudentResult
from checker.reports.excerpts import lines_that_set
from checker.values.show import plural, shorten

MAX_FILES_NAMED = 5
MAX_QUOTED = 80
MAX_STUDENTS_NAMED = 3


def remarks_on(record: StudentRecord, result: StudentResult) -> list[str]:
    """`result` is the record's result with the teacher's marks in it."""
    return [
        *_on_the_run(record, result),
        *_on_typed_in(record),
        *_on_the_answers(result),
        *_on_the_submission(record, result),
    ]


def _on_the_run(record: StudentRecord, result: StudentResult) -> Iterator[str]:
    faults = [answer.message for answer in result.all_answers if answer.diagnosis == "fault"]
    if faults:
        advice = " Run `check validate` for the details." if "course's own solution" in faults[0] else ""
        yield faults[0].removesuffix(NOT_YOUR_DOING) + advice
    if record.over_limit:
        yield "A cell went over a limit, or crashed the kernel"


def _on_typed_in(record: StudentRecord) -> Iterator[str]:
    for exercise in record.result.exercises:
        for answer in (answer for answer in exercise.answers if answer.typed_in):
            cell = record.cell(exercise.notebook, answer.cell)
            numbers = lines_that_set(answer.name, cell) if cell else ()
            code = shorten(cell.source.split("\n")[min(numbers) - 1].strip(), MAX_QUOTED) if cell and numbers else None
            evidence = f" Cell {answer.cell} has `{code}`." if code else ""
            yield f"{answer.called} is right, but stays the same on other data, so it may be typed in.{evidence}"


def _on_the_answers(result: StudentResult) -> Iterator[str]:
    changed = [answer.name for answer in result.all_answers if answer.stale_mark]
    if changed:
        yield f"Changed since it was marked, so see the flag column of your marks: {', '.join(changed)}"


def _on_the_submission(record: StudentRecord, result: StudentResult) -> Iterator[str]:
    if record.has_weaker_late_attempt:
        yield "A later attempt was late and worth no more, so an earlier one counts"
    elif result.attempt != result.attempts:
        yield f"Attempt {result.attempt} of {result.attempts} was graded, the last with a notebook"
    if result.late:
        days = record.lateness.days if record.lateness else None
        cost = f", which cost {plural(round(result.penalty, 2), 'point')}" if result.penalty else ""
        yield f"Late by {plural(days, 'day')}{cost}" if days else "The work came after the deadline"
    if result.passed_over:
        yield f"Also handed in, not graded: {', '.join(result.passed_over[:MAX_FILES_NAMED])}"


def identical_code(student: str, group: Sequence[str]) -> str:
    """`group` holds everyone who handed in the same code, with this student among them."""
    named = [other for other in group[: MAX_STUDENTS_NAMED + 1] if other != student][:MAX_STUDENTS_NAMED]
    unnamed = len(group) - 1 - len(named)
    return f"Identical code to {', '.join(named)}" + (f" and {unnamed} more" if unnamed else "")
