"""Remarks for the teacher about one student, under "Who needs a look"."""

from collections.abc import Iterator, Sequence

from checker.output.stored import StudentRecord
from checker.output.student_result import StudentResult

MAX_FILES_NAMED = 5
MAX_STUDENTS_NAMED = 3


def remarks_on(record: StudentRecord, result: StudentResult) -> list[str]:
    """`result` is the record's result with the teacher's marks in it."""
    return [*_on_the_run(record, result), *_on_the_answers(result), *_on_the_submission(result)]


def _on_the_run(record: StudentRecord, result: StudentResult) -> Iterator[str]:
    faults = [answer.message for answer in result.all_answers if answer.diagnosis == "fault"]
    if faults:
        yield f"Fault of the checker. {faults[0]}"
    if record.over_limit:
        yield "Over a limit, or crashed the kernel"


def _on_the_answers(result: StudentResult) -> Iterator[str]:
    typed_in = [answer.name for answer in result.all_answers if answer.typed_in]
    if typed_in:
        yield f"Typed in: {', '.join(typed_in)}"
    changed = [answer.name for answer in result.all_answers if answer.stale_mark]
    if changed:
        yield f"Changed since it was marked, so see the flag column of your marks: {', '.join(changed)}"


def _on_the_submission(result: StudentResult) -> Iterator[str]:
    if result.attempt != result.attempts:
        yield f"Attempt {result.attempt} of {result.attempts} was graded, the last with a notebook"
    if result.late:
        yield "Late"
    if result.passed_over:
        yield f"Also handed in, not graded: {', '.join(result.passed_over[:MAX_FILES_NAMED])}"


def identical_code(student: str, group: Sequence[str]) -> str:
    """`group` holds everyone who handed in the same code, with this student among them."""
    named = [other for other in group[: MAX_STUDENTS_NAMED + 1] if other != student][:MAX_STUDENTS_NAMED]
    unnamed = len(group) - 1 - len(named)
    return f"Identical code to {', '.join(named)}" + (f" and {unnamed} more" if unnamed else "")
